// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cpuhotplug.h>
#include <linux/nospec.h>
#include <linux/poll.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "kmod/compat/kernel.h"
#include "kmod/rings.h"

static enum cpuhp_state hotplug_state;

/* NULL for a CPU that cannot exist. */
static struct ktrace_ring *ring_of(struct ktrace_rings *rings, unsigned int index)
{
	if (index == nr_cpu_ids)
		return &rings->waited;
	return cpu_possible(index) ? per_cpu_ptr(rings->percpu, index) : NULL;
}

/* Moves *@index on to a ring, and returns that, or NULL after the last. */
static struct ktrace_ring *ring_from(struct ktrace_rings *rings, unsigned int *index)
{
	while (*index < nr_cpu_ids && !cpu_possible(*index))
		++*index;
	return *index < ktrace_rings_count() ? ring_of(rings, *index) : NULL;
}

#define for_each_ring(ring, index, rings) \
	for ((index) = 0; ((ring) = ring_from(rings, &(index))); (index)++)

static void free_ring_pages(struct page **pages)
{
	for (struct page **page = pages; page && *page; page++)
		__free_page(*page);
	kvfree(pages);
}

static int fill_ring(struct ktrace_ring *ring, u32 bytes, int node)
{
	unsigned int count = bytes >> PAGE_SHIFT;
	struct page **pages = kvcalloc(2 * count, sizeof(*pages), KTRACE_GFP);

	if (!pages)
		return -ENOMEM;
	for (unsigned int i = 0; i < count; i++) {
		pages[i] = alloc_pages_node(node, KTRACE_GFP | __GFP_ZERO, 0);
		if (!pages[i] || fatal_signal_pending(current))
			goto free;
		pages[count + i] = pages[i];
		cond_resched();
	}
	ring->data = vmap(pages, 2 * count, VM_MAP, PAGE_KERNEL);
	if (!ring->data)
		goto free;
	pages[count] = NULL;
	ring->pages = pages;
	ring->mask = bytes - 1;
	/* Pairs with the acquire in data_at(). */
	smp_store_release(&ring->state->size, bytes);
	return 0;

free:
	pages[count] = NULL;
	free_ring_pages(pages);
	return -ENOMEM;
}

/* Runs before @cpu does. Its ring stays when it goes offline. */
static int prepare_cpu(unsigned int cpu, struct hlist_node *node)
{
	struct ktrace_rings *rings = container_of(node, struct ktrace_rings, hotplug);
	struct ktrace_ring *ring = ring_of(rings, cpu);
	struct mem_cgroup *outer = set_active_memcg(rings->memcg);
	int error = ring->data ? 0 : fill_ring(ring, rings->ring_bytes, cpu_to_node(cpu));

	set_active_memcg(outer);
	return READ_ONCE(rings->late) ? 0 : error;
}

static void wake_readers(struct irq_work *work)
{
	struct ktrace_rings *rings = container_of(work, struct ktrace_rings, wake);

	wake_up_interruptible_all(&rings->readers);
}

static size_t states_bytes(void)
{
	return PAGE_ALIGN(ktrace_rings_count() * sizeof(struct ktrace_ring_state));
}

static size_t tails_bytes(void)
{
	return PAGE_ALIGN(ktrace_rings_count() * sizeof(u64));
}

static void free_rings(struct ktrace_rings *rings)
{
	struct ktrace_ring *ring;
	unsigned int index;

	if (rings->percpu) {
		for_each_ring(ring, index, rings) {
			vunmap(ring->data);
			free_ring_pages(ring->pages);
		}
	}
	free_percpu(rings->percpu);
	vfree(rings->tails);
	vfree(rings->states);
}

static u32 waited_bytes(u32 ring_bytes)
{
	return min(ring_bytes, clamp_t(u32, ring_bytes / 4, SZ_64K, SZ_1M));
}

int ktrace_rings_create(struct ktrace_rings *rings, u32 ring_bytes, bool may_wait,
			struct mem_cgroup *memcg)
{
	struct ktrace_ring *ring;
	unsigned int index;

	*rings = (struct ktrace_rings){ .memcg = memcg, .ring_bytes = ring_bytes };
	init_irq_work(&rings->wake, wake_readers);
	init_waitqueue_head(&rings->readers);
	rings->states = __vmalloc(states_bytes(), KTRACE_GFP | __GFP_ZERO);
	rings->tails = __vmalloc(tails_bytes(), KTRACE_GFP | __GFP_ZERO);
	rings->percpu = alloc_percpu_gfp(struct ktrace_ring, KTRACE_GFP);
	if (!rings->states || !rings->tails || !rings->percpu)
		goto free;

	for_each_ring(ring, index, rings) {
		ring->state = &rings->states[index];
		ring->tail = &rings->tails[index];
		ring->wake = &rings->wake;
	}
	if (may_wait && fill_ring(&rings->waited, waited_bytes(ring_bytes), NUMA_NO_NODE))
		goto free;
	if (cpuhp_state_add_instance(hotplug_state, &rings->hotplug))
		goto free;
	WRITE_ONCE(rings->late, true);
	return 0;

free:
	free_rings(rings);
	return -ENOMEM;
}

void ktrace_rings_destroy(struct ktrace_rings *rings)
{
	cpuhp_state_remove_instance_nocalls(hotplug_state, &rings->hotplug);
	irq_work_sync(&rings->wake);
	free_rings(rings);
}

static void *data_at(struct ktrace_rings *rings, u64 offset)
{
	u64 stride = 2ULL * rings->ring_bytes;
	struct ktrace_ring *ring;

	ring = ring_of(rings, array_index_nospec(offset / stride, ktrace_rings_count()));
	/* Pairs with the release in fill_ring(). */
	if (!ring || offset % stride >= 2ULL * smp_load_acquire(&ring->state->size))
		return NULL;
	return ring->data + offset % stride;
}

/* Pages are mapped as they are touched, since a CPU's ring can come after the mapping. */
static vm_fault_t map_page(struct vm_fault *vmf)
{
	struct ktrace_rings *rings = vmf->vma->vm_private_data;
	u64 offset = (u64)vmf->pgoff << PAGE_SHIFT;
	void *address;

	if (offset >= KTRACE_MMAP_DATA)
		address = data_at(rings, offset - KTRACE_MMAP_DATA);
	else if (offset >= KTRACE_MMAP_TAILS)
		address = (void *)rings->tails + (offset - KTRACE_MMAP_TAILS);
	else
		address = (void *)rings->states + offset;
	if (!address)
		return VM_FAULT_SIGBUS;
	vmf->page = vmalloc_to_page(address);
	get_page(vmf->page);
	return 0;
}

static const struct vm_operations_struct ring_vm_ops = { .fault = map_page };

static bool is_within(struct vm_area_struct *vma, u64 offset, u64 bytes)
{
	u64 first = vma->vm_pgoff - (offset >> PAGE_SHIFT), pages = bytes >> PAGE_SHIFT;

	return first < pages && vma_pages(vma) <= pages - first;
}

int ktrace_rings_mmap(struct ktrace_rings *rings, struct vm_area_struct *vma)
{
	u64 data_bytes = 2ULL * rings->ring_bytes * ktrace_rings_count();
	bool writable = is_within(vma, KTRACE_MMAP_TAILS, tails_bytes());
	/* Without these, mprotect() cannot undo the refusal below. */
	vm_flags_t denied = VM_MAYEXEC | (writable ? 0 : VM_MAYWRITE);

	if (!(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;
	if (!writable && !is_within(vma, KTRACE_MMAP_STATES, states_bytes()) &&
	    !is_within(vma, KTRACE_MMAP_DATA, data_bytes))
		return -EINVAL;
	if (vma->vm_flags & (VM_EXEC | (writable ? 0 : VM_WRITE)))
		return -EPERM;

	vm_flags_mod(vma, VM_DONTEXPAND | VM_DONTDUMP, denied);
	vma->vm_ops = &ring_vm_ops;
	vma->vm_private_data = rings;
	return 0;
}

bool ktrace_rings_are_ready(struct ktrace_rings *rings)
{
	struct ktrace_ring *ring;
	unsigned int index;

	for_each_ring(ring, index, rings)
		if (ktrace_ring_is_ready(ring))
			return true;
	return false;
}

/* Makes all that is written so far worth a wake-up, however little it is. */
void ktrace_rings_age(struct ktrace_rings *rings)
{
	struct ktrace_ring *ring;
	unsigned int index;

	for_each_ring(ring, index, rings)
		WRITE_ONCE(ring->aged, READ_ONCE(ring->state->head));
	if (ktrace_rings_are_ready(rings))
		wake_up_interruptible_all(&rings->readers);
}

int __init ktrace_rings_init(void)
{
	int state = cpuhp_setup_state_multi(CPUHP_BP_PREPARE_DYN, "trace/ktrace:prepare",
					    prepare_cpu, NULL);

	if (state < 0)
		return state;
	hotplug_state = state;
	return 0;
}

void ktrace_rings_exit(void)
{
	cpuhp_remove_multi_state(hotplug_state);
}
