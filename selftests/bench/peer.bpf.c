// SPDX-License-Identifier: GPL-2.0-only
/*
 * The fastest peer: BPF programs written for the one job, with a ring buffer
 * that never wakes its reader. They record what ktrace does.
 */
#include <linux/bpf.h>
#include <linux/types.h>

#include <bpf/bpf_helpers.h>

struct pt_regs {
	unsigned long di, si, dx, r10, r8, r9;
} __attribute__((preserve_access_index));

struct header {
	__u64 time;
	__u32 tid, what;
};

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4 << 20);
} events SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} calls SEC(".maps");

__u32 target;

static __always_inline __u64 *begin(__u32 what, int words)
{
	__u64 ids = bpf_get_current_pid_tgid();
	struct header *header;

	if (ids >> 32 != target)
		return NULL;
	header = bpf_ringbuf_reserve(&events, sizeof(*header) + words * sizeof(__u64), 0);
	if (!header)
		return NULL;
	*header = (struct header){ bpf_ktime_get_ns(), ids, what };
	return (__u64 *)(header + 1);
}

static __always_inline int end(__u64 *words)
{
	bpf_ringbuf_submit((struct header *)words - 1, BPF_RB_NO_WAKEUP);
	return 0;
}

static __always_inline int record_word(__u64 word)
{
	__u64 *words = begin(-1, 1);

	if (!words)
		return 0;
	words[0] = word;
	return end(words);
}

SEC("tp_btf/sys_enter")
int syscall_entry(const __u64 *context)
{
	const struct pt_regs *regs = (void *)context[0];
	__u64 *words = begin(context[1], 6);

	if (!words)
		return 0;
	words[0] = regs->di;
	words[1] = regs->si;
	words[2] = regs->dx;
	words[3] = regs->r10;
	words[4] = regs->r8;
	words[5] = regs->r9;
	return end(words);
}

SEC("tp_btf/sys_exit")
int syscall_exit(const __u64 *context)
{
	return record_word(context[1]);
}

SEC("fentry/__task_pid_nr_ns")
int function_entry(const __u64 *context)
{
	__u64 *words = begin(0, 3);

	if (!words)
		return 0;
	words[0] = context[0];
	words[1] = context[1];
	words[2] = context[2];
	return end(words);
}

SEC("fexit/__task_pid_nr_ns")
int function_return(const __u64 *context)
{
	return record_word(context[3]);
}

SEC("fentry/__task_pid_nr_ns")
int count(const __u64 *context)
{
	__u32 key = 0;
	__u64 *total;

	if (bpf_get_current_pid_tgid() >> 32 != target)
		return 0;
	total = bpf_map_lookup_elem(&calls, &key);
	if (total)
		++*total;
	return 0;
}

char terms[] SEC("license") = "GPL";
