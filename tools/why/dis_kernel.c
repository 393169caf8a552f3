// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "libktrace/libktrace.h"
#include "symbols/atlas.h"
#include "symbols/body.h"
#include "symbols/isa.h"
#include "symbols/kcore.h"
#include "why/dis.h"
#include "why/report.h"

#define KPROBES "/sys/kernel/debug/kprobes/list"
#define KPROBE_EVENTS "/sys/kernel/tracing/kprobe_events"
#define FTRACE_HOOKS "/sys/kernel/tracing/enabled_functions"

struct kernel_function {
	const struct ktrace_symbol *symbol;
	struct ktrace_build_id id;
	struct ktrace_image *file;
};

/* ftrace lists a function, then where its call leads, with tabs and on further lines. */
static void note_ftrace(const char *name)
{
	char *text, *rest, *line, *part;
	bool found = false;

	if (ktrace_file_read(FTRACE_HOOKS, &text))
		return;
	for (rest = text; (line = strsep(&rest, "\n"));) {
		if (line[0] != '\t')
			found = !strncmp(line, name, strlen(name)) && line[strlen(name)] == ' ';
		/* Without trampolines for each hook, it names no handler. */
		if (found && !strchr(line, '\t') && (!rest || rest[0] != '\t'))
			ktrace_dis_note("ftrace: its common entry looks up the handlers");
		for (strsep(&line, "\t"); found && (part = strsep(&line, "\t"));)
			ktrace_dis_note("ftrace: %s", part + strspn(part, " "));
	}
	free(text);
}

static int note_kprobes(const struct ktrace_symbol *symbol, uint64_t address, bool is_entry)
{
	char *hex = ktrace_format("%016" PRIx64, address);
	char *place =
		is_entry ? ktrace_strdup(symbol->name)
			 : ktrace_format("%s+%" PRIu64, symbol->name, address - symbol->address);
	int count = ktrace_dis_note_lines("kprobe: ", KPROBES, hex);

	if (count)
		ktrace_dis_note_lines("tracefs event: ", KPROBE_EVENTS, place);
	free(place);
	free(hex);
	return count;
}

static void explain(const struct ktrace_dis *dis, const struct ktrace_code_insn *live, bool changed)
{
	const struct ktrace_symbol *symbol = ((struct kernel_function *)dis->context)->symbol;
	const struct ktrace_isa *isa = ktrace_isa_of(dis->live.image);
	bool is_entry =
		live->address - symbol->address <= isa->hook_reach && live->size == isa->call_size;
	bool leaves = live->target && !ktrace_image_symbol_at(dis->live.image, live->target);
	int owners;

	if (!changed && (dis->original.bytes ||
			 !(leaves || (is_entry && live->target) || live->op == KTRACE_INSN_TRAP)))
		return;
	if (is_entry && live->op == KTRACE_INSN_NOP) {
		ktrace_dis_note(live->writes ? "this keeps the return address for ftrace's hook"
					     : "ftrace's hook, switched off");
		return;
	}
	if (is_entry && live->op == KTRACE_INSN_CALL)
		note_ftrace(symbol->name);
	owners = note_kprobes(
		symbol, live->address,
		is_entry && (live->address == symbol->address || live->op != KTRACE_INSN_TRAP));
	if (owners && live->op == KTRACE_INSN_TRAP)
		ktrace_dis_note(
			"the breakpoint traps to the probe's handler, then steps a copy of the instruction%s",
			dis->original.bytes ? "" : ", whose rest is misread below");
	else if (owners && live->op == KTRACE_INSN_JUMP)
		ktrace_dis_note(
			"the jump leads to a detour, which calls the handler and runs the instructions");
	owners += ktrace_dis_note_owners(live->address, false);
	if (!owners && changed && !is_entry)
		ktrace_dis_note(
			"no probe: the kernel's own patching (an alternative, a static key or call)");
}

static bool accept_file(const char *path, void *context)
{
	struct kernel_function *function = context;

	if (!ktrace_image_open(&function->file, path) &&
	    strcmp(function->file->build_id.text, function->id.text) != 0) {
		ktrace_image_close(function->file);
		function->file = NULL;
	}
	return function->file;
}

/* A boot image has no symbols, but its code lies as the running kernel's does. */
static void find_original(struct ktrace_dis *dis, struct kernel_function *function)
{
	struct ktrace_search search = { &function->id, accept_file, function };
	const struct ktrace_symbol *symbol = function->symbol;
	struct ktrace_image *file;

	ktrace_build_id_running(&function->id, symbol->module);
	if (!function->id.text[0] || !(ktrace_search_kernel(&search, symbol->module) ||
				       (!symbol->module && ktrace_search_boot_image(&search))))
		return;
	file = function->file;
	ktrace_array_for_each(section, &file->sections) {
		uint64_t text = ktrace_image_bound(dis->live.image, "_stext");

		if (symbol->module || strcmp(section->name, ".text") != 0)
			continue;
		dis->original = dis->live;
		dis->original.bytes = ktrace_image_bytes(
			file, symbol->address - text + section->address, dis->size);
	}
	ktrace_array_for_each(own, &file->symbols) {
		if (strcmp(own->name, symbol->name) != 0 || own->size > dis->size ||
		    (!symbol->module && (own->address - symbol->address) % 4096))
			continue;
		dis->size = own->size;
		if (symbol->module)
			dis->original =
				(struct ktrace_dis_side){ file, own->address,
							  ktrace_image_bytes(file, own->address,
									     own->size) };
	}
}

static int show(struct ktrace_image *live, const struct ktrace_symbol *symbol)
{
	const struct ktrace_image_symbol *extent = ktrace_image_symbol_at(live, symbol->address);
	struct kernel_function function = { symbol };
	struct ktrace_dis dis = {
		.live = { live, symbol->address }, extent ? extent->size : 0, explain, &function
	};

	if (!symbol->address || live->memory < 0)
		return ktrace_fail(-EPERM,
				   "reading the kernel's code takes root, and " KTRACE_KCORE);
	dis.live.bytes = ktrace_image_bytes(live, symbol->address, dis.size);
	if (!dis.live.bytes)
		return ktrace_fail(-EFAULT, "%s cannot be read from " KTRACE_KCORE, symbol->name);
	find_original(&dis, &function);

	ktrace_print_line("%s%s%s at %#" PRIx64 "%s%s", symbol->module ?: "",
			  symbol->module ? ":" : "", symbol->name, symbol->address,
			  dis.original.bytes ? ", against "
					     : ", live only: no file of this build was found",
			  dis.original.bytes ? function.file->path : "");
	ktrace_dis_print(&dis);
	ktrace_image_close(function.file);
	return 0;
}

int ktrace_dis_kernel(const char *module, const char *function)
{
	struct ktrace_image *live =
		ktrace_image_empty(KTRACE_KCORE, &(struct ktrace_build_id){}, 0);
	struct ktrace_kallsyms kallsyms;
	int error = ktrace_kallsyms_get(&kallsyms), shown = 0;

	ktrace_image_read_live(live, &kallsyms, KTRACE_ALL_MODULES);
	ktrace_array_for_each(symbol, &kallsyms.symbols) {
		if (error || !ktrace_name_derives(symbol->name, function) ||
		    (module && strcmp(module, symbol->module ?: "vmlinux") != 0) ||
		    ktrace_kallsyms_is_freed(&kallsyms, symbol))
			continue;
		if (shown++)
			putchar('\n');
		error = show(live, symbol);
	}
	if (!error && !shown)
		error = ktrace_fail(
			-ENOENT,
			"no symbol '%s' has code in the running kernel; 'ktrace why' can tell where its calls went",
			function);
	ktrace_image_close(live);
	ktrace_kallsyms_free(&kallsyms);
	return error;
}
