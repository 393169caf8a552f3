// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/reach.h"

#include <dwarf.h>
#include <string.h>
#include <sys/param.h>

#include "symbols/libraries.h"
#include "symbols/sorted.h"

/* What linkers write: a version, three encodings, a pointer, a count, and pairs of offsets. */
static const uint8_t table_head[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
				      DW_EH_PE_datarel | DW_EH_PE_sdata4 };

#define COUNT_AT 8
#define PAIRS_AT 12
#define PAIR_BYTES 8
/* In an entry of .eh_frame, after its length and its link to the common part. */
#define START_AT 8
#define SIZE_AT 12

static struct ktrace_extent find_unwind_entry(struct ktrace_image *image, uint64_t address)
{
	const struct ktrace_section *table = ktrace_image_section_named(image, ".eh_frame_hdr");
	uint64_t low = 0, high, pairs, start, entry, end;

	if (!table || !table->bytes || table->size < PAIRS_AT ||
	    memcmp(table->bytes, table_head, sizeof(table_head)) != 0)
		return (struct ktrace_extent){};
	pairs = table->address + PAIRS_AT;
	high = (uint32_t)ktrace_image_offset_at(image, table->address + COUNT_AT, 0);
	while (low + 1 < high) {
		uint64_t middle = (low + high) / 2;

		if (ktrace_image_offset_at(image, pairs + middle * PAIR_BYTES, table->address) <=
		    address)
			low = middle;
		else
			high = middle;
	}
	start = ktrace_image_offset_at(image, pairs + low * PAIR_BYTES, table->address);
	entry = ktrace_image_offset_at(image, pairs + low * PAIR_BYTES + 4, table->address);
	end = ktrace_image_offset_at(image, entry + SIZE_AT, start);
	/* If the start is not where it usually is, neither is the size. */
	if (address < start || address >= end ||
	    ktrace_image_offset_at(image, entry + START_AT, entry + START_AT) != start)
		return (struct ktrace_extent){};
	return (struct ktrace_extent){ start, end };
}

struct ktrace_extent ktrace_extent_at(struct ktrace_image *image, uint64_t address)
{
	const struct ktrace_image_symbol *symbol = ktrace_image_symbol_at(image, address);
	const struct ktrace_section *section = ktrace_image_section_at(image, address);
	struct ktrace_extent extent = {};
	size_t next;

	if (!section || !section->code || strstr(section->name, "plt"))
		return extent;
	/* A symbol that states no size has 1, and may go on as far as the next. */
	if (!symbol || symbol->size == 1)
		extent = find_unwind_entry(image, address);
	if (!symbol || extent.end)
		return extent;
	if (symbol->size > 1)
		return (struct ktrace_extent){ symbol->address, symbol->address + symbol->size };
	next = ktrace_array_rank(&image->symbols, address + 1);
	extent = (struct ktrace_extent){ address, section->address + section->size };
	if (next < image->symbols.count)
		extent.end = MIN(extent.end, image->symbols.items[next].address);
	return extent;
}

const struct ktrace_extent *ktrace_reach_extent(const struct ktrace_reach *reach, uint64_t address)
{
	ktrace_array_for_each(extent, &reach->extents)
		if (address >= extent->start && address < extent->end)
			return extent;
	return NULL;
}

static bool add_extent(struct ktrace_reach *reach, uint64_t address)
{
	struct ktrace_extent extent;

	if (ktrace_reach_extent(reach, address))
		return false;
	extent = ktrace_extent_at(reach->flow.image, address);
	ktrace_array_for_each(other, &reach->extents)
		if (other->start < extent.end && extent.start < other->end)
			return false;
	if (!extent.end || !ktrace_flow_decode(&reach->flow, extent.start, extent.end))
		return false;
	*ktrace_array_add(&reach->extents) = extent;
	return true;
}

/* Hand-written code can run on, through any padding, into the function that follows. */
static void run_on(struct ktrace_reach *reach, size_t index)
{
	struct ktrace_image *image = reach->flow.image;
	uint64_t end = reach->extents.items[index].end, next = end;
	struct ktrace_code_insn insn;

	while (!ktrace_extent_at(image, next).end && ktrace_insn_read(image, next, &insn) &&
	       insn.op == KTRACE_INSN_NOP)
		next += insn.size;
	if (ktrace_extent_at(image, next).start != next)
		return;
	if (next > end && ktrace_flow_decode(&reach->flow, end, next))
		reach->extents.items[index].end = next;
	add_extent(reach, next);
}

/*
 * A library reaches its own public functions through its PLT. Programs put their
 * own in place of libc's, but hardly of others. Returns zero for any other jump.
 */
static uint64_t pass_through_plt(struct ktrace_image *image, const struct ktrace_code_insn *jump)
{
	const struct ktrace_reloc *slot = ktrace_insn_slot(image, jump);
	uint64_t found = 0;
	size_t length;

	if (!slot || !slot->import || ktrace_libc_find(slot->import))
		return 0;
	length = strlen(slot->import);
	ktrace_array_for_each(symbol, &image->symbols) {
		if (!symbol->global || strncmp(symbol->name, slot->import, length) != 0 ||
		    !strchr("@", symbol->name[length]))
			continue;
		if (symbol->indirect || (found && found != symbol->address))
			return 0;
		found = symbol->address;
	}
	return found;
}

static void follow_jump(struct ktrace_reach *reach, struct ktrace_code_insn jump)
{
	struct ktrace_flow *flow = &reach->flow;
	uint64_t own;

	if (ktrace_reach_extent(reach, jump.target) || add_extent(reach, jump.target))
		return;
	own = pass_through_plt(flow->image, &jump);
	if (ktrace_reach_extent(reach, own) || add_extent(reach, own))
		flow->nodes.items[ktrace_flow_find(flow, jump.address)].insn.target = own;
}

static void follow_jumps(struct ktrace_reach *reach, size_t index, size_t most)
{
	struct ktrace_extent extent = reach->extents.items[index];
	bool falls = false;

	for (uint64_t at = extent.start; at < extent.end && reach->extents.count < most;) {
		struct ktrace_code_insn insn =
			reach->flow.nodes.items[ktrace_flow_find(&reach->flow, at)].insn;

		at += insn.size;
		if (insn.op == KTRACE_INSN_JUMP || insn.op == KTRACE_INSN_BRANCH)
			follow_jump(reach, insn);
		if (insn.op != KTRACE_INSN_NOP)
			falls = ktrace_insn_runs_on(&insn);
	}
	if (falls && reach->extents.count < most)
		run_on(reach, index);
}

bool ktrace_insn_runs_on(const struct ktrace_code_insn *insn)
{
	return insn->op <= KTRACE_INSN_STORE && !insn->halts && !insn->is_syscall;
}

bool ktrace_reach_find(struct ktrace_reach *reach, struct ktrace_image *image, uint64_t address,
		       size_t most)
{
	*reach = (struct ktrace_reach){ .flow.image = image };
	if (!add_extent(reach, address))
		return false;
	for (size_t i = 0; i < reach->extents.count; i++)
		follow_jumps(reach, i, most);
	ktrace_flow_connect(&reach->flow, reach->extents.items[0].start);
	return true;
}

void ktrace_reach_free(struct ktrace_reach *reach)
{
	ktrace_flow_free(&reach->flow);
	free(reach->extents.items);
}
