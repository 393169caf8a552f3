// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/exits.h"

#include <dwarf.h>
#include <gnu/lib-names.h>

#include "base/pattern.h"
#include "symbols/body.h"
#include "symbols/breakpoint.h"
#include "symbols/isa.h"
#include "symbols/libraries.h"
#include "symbols/reach.h"

#define MOST_EXTENTS 64

/* These of libc run none of the caller's code, and no thread is cancelled in them. */
static const char *const leaves[] = {
	"mem*",	     "str[cdlnprst]*", "stp*",	 "wcs*",   "wmem*",	      "__mem*_chk",
	"__st*_chk", "ato[il]*",       "malloc", "calloc", "realloc",	      "reallocarray",
	"free",	     "aligned_alloc",  "get*id", "getenv", "pthread_mutex_*", "pthread_rwlock_*",
};

/* These look at their return address, come back twice or not at all, or call back. */
static const char *const hazards[] = {
	"_Unwind_*",	"__cxa_*throw*",  "__gxx_personality*", "*context", "backtrace*", "dl*open",
	"dl*sym",	"*setjmp",	  "*longjmp*",		"vfork",    "clone",	  "syscall",
	"pthread_exit", "pthread_cancel",
};

static bool is_listed(const char *name, const char *const *patterns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (ktrace_matches(patterns[i], name))
			return true;
	return false;
}

static bool needs_only_libc(const struct ktrace_image *image)
{
	struct ktrace_strings needed = {}, own = {};
	bool is_so;

	ktrace_library_read_dynamic(image, DT_NEEDED, &needed);
	ktrace_library_read_dynamic(image, DT_SONAME, &own);
	is_so = ktrace_image_section_named(image, ".interp") && !own.count;
	ktrace_array_for_each(name, &needed)
		is_so &=
			!strcmp(*name, LIBC_SO) || !strcmp(*name, LIBM_SO) || !strcmp(*name, LD_SO);
	ktrace_strings_free(&needed);
	ktrace_strings_free(&own);
	return is_so;
}

/* All that such a program can run is in view, and none of it unwinds or switches stacks. */
static bool is_plain_program(const struct ktrace_image *image)
{
	const struct ktrace_isa *isa = ktrace_isa_of(image);

	if (!isa->may_switch_stacks || ktrace_image_section_named(image, ".gcc_except_table") ||
	    !needs_only_libc(image))
		return false;
	ktrace_array_for_each(reloc, &image->relocs)
		if (reloc->import && is_listed(reloc->import, hazards, ARRAY_SIZE(hazards)))
			return false;
	ktrace_array_for_each(section, &image->sections)
		if (section->code && section->bytes &&
		    isa->may_switch_stacks(section->bytes, section->size))
			return false;
	return true;
}

static bool can_follow(struct ktrace_image *image, const struct ktrace_code_insn *jump)
{
	const struct ktrace_reloc *slot = ktrace_insn_slot(image, jump);

	/* This is how libc reaches its own string functions. */
	if (slot && !slot->import && jump->target)
		return true;
	if (slot && slot->import && ktrace_libc_find(slot->import) &&
	    is_listed(slot->import, leaves, ARRAY_SIZE(leaves)))
		return true;
	return is_plain_program(image);
}

/* Returns 1 if the stack is as the call left it, 0 if it is not, and -1 if unknown. */
static int is_frameless(const struct ktrace_image *image, uint64_t address)
{
	const struct ktrace_arch_facts *arch = &ktrace_arches[image->arch];
	Dwarf_Frame *frame = ktrace_image_frame_at(image, address);
	int result = -1;
	Dwarf_Op *ops;
	size_t count;

	if (frame && !dwarf_frame_cfa(frame, &ops, &count) && count)
		result = count == 1 && ops->atom == DW_OP_bregx && ops->number == arch->sp[0] &&
			 ops->number2 == arch->call_bytes;
	free(frame);
	return result;
}

static void add(struct ktrace_exits *exits, struct ktrace_image *image, uint64_t address,
		enum ktrace_user_role role)
{
	if (ktrace_breakpoint_fits(image, address))
		*ktrace_array_add(exits) = (struct ktrace_exit){ address, role };
	else
		exits->lacking = address;
}

static void add_jump(struct ktrace_exits *exits, struct ktrace_image *image,
		     const struct ktrace_code_insn *jump)
{
	int frameless = is_frameless(image, jump->address);

	if (frameless > 0 && can_follow(image, jump))
		add(exits, image, jump->address, KTRACE_USER_FOLLOW);
	else if (frameless && jump->op == KTRACE_INSN_JUMP)
		add(exits, image, jump->address, KTRACE_USER_LEAVE);
	else if (frameless)
		exits->lacking = jump->address;
}

/*
 * The flow does not reach the handlers of exceptions. Other bytes that it does
 * not reach may be a table, as in hand-written code, which a breakpoint would change.
 */
static bool has_only_code(const struct ktrace_reach *reach, const struct ktrace_extent *extent)
{
	bool calls = extent != reach->extents.items;

	ktrace_array_for_each(node, &reach->flow.nodes) {
		if (node->insn.address < extent->start || node->insn.address >= extent->end)
			continue;
		if (node->insn.op == KTRACE_INSN_UNKNOWN)
			return false;
		calls |= node->ins && ktrace_insn_transfers(&node->insn) &&
			 (node->insn.op == KTRACE_INSN_CALL || !node->insn.target);
	}
	return calls;
}

static bool is_own(const struct ktrace_reach *reach, const struct ktrace_extent *extent)
{
	const struct ktrace_image *image = reach->flow.image;
	const struct ktrace_image_symbol *part = ktrace_image_symbol_at(image, extent->start);
	const struct ktrace_image_symbol *function =
		ktrace_image_symbol_at(image, reach->extents.items[0].start);

	return extent == reach->extents.items ||
	       (part && function && ktrace_name_is_cold(part->name) &&
		ktrace_name_derives(part->name, function->name));
}

static bool is_exit(const struct ktrace_reach *reach, const struct ktrace_node *node)
{
	if (node->insn.op != KTRACE_INSN_JUMP && node->insn.op != KTRACE_INSN_BRANCH)
		return node->insn.op == KTRACE_INSN_RETURN;
	return !ktrace_reach_extent(reach, node->insn.target) && (!node->ins || node->leaves);
}

static void add_exits(struct ktrace_exits *exits, const struct ktrace_reach *reach)
{
	ktrace_array_for_each(node, &reach->flow.nodes) {
		const struct ktrace_code_insn *insn = &node->insn;
		const struct ktrace_extent *extent = ktrace_reach_extent(reach, insn->address);

		/* It runs on into code that nothing tells the bounds of. */
		if (node->ins && !node->outs &&
		    (ktrace_insn_runs_on(insn) || insn->op == KTRACE_INSN_UNKNOWN))
			exits->lacking = insn->address;
		if (!is_exit(reach, node) || (!node->ins && !has_only_code(reach, extent)))
			continue;
		if (insn->op != KTRACE_INSN_RETURN)
			add_jump(exits, reach->flow.image, insn);
		else
			add(exits, reach->flow.image, insn->address,
			    is_own(reach, extent) ? KTRACE_USER_EXIT : KTRACE_USER_SHARED_EXIT);
	}
}

/* Such a function cannot fork or block, and if it is written by hand, others may jump into it. */
static bool is_leaf(const struct ktrace_reach *reach)
{
	ktrace_array_for_each(node, &reach->flow.nodes)
		if ((node->insn.op == KTRACE_INSN_CALL || node->insn.is_syscall) &&
		    ktrace_reach_extent(reach, node->insn.address) == reach->extents.items)
			return false;
	return true;
}

/* Each turn of a loop at the very start would pass for another call. */
static bool opens_with_loop(const struct ktrace_reach *reach, const struct ktrace_exits *exits)
{
	ktrace_array_for_each(exit, exits)
		if (exit->role != KTRACE_USER_EXIT)
			return false;
	return reach->flow.nodes.items[reach->flow.entry].ins > 1;
}

void ktrace_exits_find(struct ktrace_exits *exits, struct ktrace_image *image, uint64_t entry,
		       bool can_pair)
{
	struct ktrace_reach reach;
	bool is_shared;
	size_t kept = 0;

	*exits = (struct ktrace_exits){};
	if (!ktrace_reach_find(&reach, image, entry, MOST_EXTENTS)) {
		exits->lacking = entry;
		return;
	}
	add_exits(exits, &reach);
	exits->are_paired = can_pair && !opens_with_loop(&reach, exits);
	is_shared = exits->are_paired && is_leaf(&reach);
	ktrace_array_for_each(exit, exits) {
		if (is_shared && exit->role == KTRACE_USER_EXIT)
			exit->role = KTRACE_USER_SHARED_EXIT;
		if (exits->are_paired || exit->role == KTRACE_USER_EXIT)
			exits->items[kept++] = *exit;
		else
			exits->lacking = exit->address;
	}
	exits->count = kept;
	ktrace_reach_free(&reach);
}
