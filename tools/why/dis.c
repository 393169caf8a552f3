// SPDX-License-Identifier: GPL-2.0-only
#include "why/dis.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "base/arch.h"
#include "base/file.h"
#include "libktrace/libktrace.h"
#include "syscalls/names.h"
#include "why/report.h"

#define SITES "/sys/kernel/debug/ktrace/sites"
#define COLUMN 44

void ktrace_dis_note(const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	ktrace_print_line("%10s^ %s", "", text);
}

int ktrace_dis_note_lines(const char *prefix, const char *path, const char *text)
{
	char *all, *rest, *line;
	int count = 0;

	if (ktrace_file_read(path, &all))
		return 0;
	for (rest = all; (line = strsep(&rest, "\n"));) {
		const char *found = strstr(line, text);

		/* The text must end a word, so that "read" does not find "readv". */
		if (found && strchr(" (", found[strlen(text)]) && ++count)
			ktrace_dis_note("%s%s", prefix, line);
	}
	free(all);
	return count;
}

static void note_owner(unsigned long kind, unsigned long probe, long pid)
{
	static const char *const kinds[] = { "", "entry", "return", "syscall entry", "syscall" };
	char *path = ktrace_format("/proc/%ld/cmdline", pid), command[200] = "";
	FILE *file = fopen(path, "re");
	size_t length = file ? fread(command, 1, sizeof(command) - 1, file) : 0;

	while (length--)
		command[length] = command[length] ?: ' ';
	ktrace_dis_note("ktrace's %s probe number %lu, of process %ld: %s",
			kinds[kind % ARRAY_SIZE(kinds)], probe, pid, command);
	if (file)
		fclose(file);
	free(path);
}

int ktrace_dis_note_owners(uint64_t hook, bool syscall)
{
	int count = 0;
	char *text;

	if (ktrace_file_read(SITES, &text))
		return 0;
	for (char *at = text; *at; at += *at != '\0') {
		uint64_t address = strtoull(at, &at, 16);
		unsigned long kind = strtoul(at, &at, 10), probe = strtoul(at, &at, 10);
		long pid = strtol(at, &at, 10);

		if (address == hook && syscall == (kind >= KTRACE_PROBE_SYSCALL_ENTRY) && ++count)
			note_owner(kind, probe, pid);
	}
	free(text);
	return count;
}

struct line {
	struct ktrace_code_insn insn;
	char text[KTRACE_INSN_TEXT_BYTES];
};

static void read_line(const struct ktrace_dis *dis, const struct ktrace_dis_side *side,
		      uint64_t offset, struct line *line)
{
	ktrace_insn_decode(side->image, side->bytes + offset, dis->size - offset,
			   side->address + offset, &line->insn);
	ktrace_insn_text(side->image, side->bytes + offset, &line->insn, line->text);
}

/* An address that the loader filled in is no patch. */
static bool is_same(const struct ktrace_dis *dis, uint64_t offset, const struct line *original,
		    const struct line *live)
{
	if (!memcmp(dis->original.bytes + offset, dis->live.bytes + offset, original->insn.size))
		return true;
	if (original->insn.size != live->insn.size || original->insn.opcode != live->insn.opcode)
		return false;
	return !ktrace_insn_transfers(&live->insn) || !live->insn.target ||
	       !strcmp(original->text, live->text);
}

static void print_one_side(const struct ktrace_dis *dis, const struct ktrace_dis_side *side)
{
	struct line line;

	for (uint64_t offset = 0; offset < dis->size; offset += line.insn.size) {
		read_line(dis, side, offset, &line);
		ktrace_print_line("  +0x%-5" PRIx64 "%s", offset, line.text);
		if (side == &dis->live)
			dis->explain(dis, &line.insn, false);
	}
}

void ktrace_dis_print(const struct ktrace_dis *dis)
{
	struct line original, live;
	uint64_t covered = 0;

	if (!dis->original.bytes || !dis->live.bytes) {
		print_one_side(dis, dis->live.bytes ? &dis->live : &dis->original);
		return;
	}
	printf("%10s%-*s %s\n", "", COLUMN, "ORIGINAL", "LIVE, WHERE IT DIFFERS");
	for (uint64_t offset = 0; offset < dis->size; offset += original.insn.size) {
		bool changed;

		read_line(dis, &dis->original, offset, &original);
		read_line(dis, &dis->live, offset, &live);
		changed = offset >= covered && !is_same(dis, offset, &original, &live);
		ktrace_print_line("  +0x%-5" PRIx64 "%-*s %s", offset, COLUMN, original.text,
				  changed	     ? live.text
				  : offset < covered ? "(under the one above)"
						     : "");
		if (offset >= covered)
			dis->explain(dis, &live.insn, changed);
		if (changed)
			covered = offset + live.insn.size;
	}
}

int ktrace_dis_syscall(const char *probe)
{
	struct ktrace_resolution resolution = {};
	struct ktrace_probe_name name;
	int error = ktrace_probe_name_parse(&name, probe), owners = 0;

	error = error ?: ktrace_resolve_syscall(&name, &resolution);
	if (!error)
		ktrace_print_line("%s: no instruction of the syscall is patched.", probe);
	if (!error)
		puts("\nktrace hooks the sys_enter and sys_exit tracepoints. While they are in use, the\n"
		     "kernel sets a flag on every task, which sends each syscall through the tracepoints\n"
		     "on its way in and out. There the module looks the number up in a table of sites:\n");
	for (size_t i = 0; !error && i < resolution.places.count; i++) {
		uint64_t place = resolution.places.items[i].where;
		uint64_t compat = KTRACE_SYSCALL_PLACE(KTRACE_SYSCALL_COMPAT, 0);

		ktrace_print_line("  %-7s %3" PRIu64 "  %s", ktrace_abi_name(place >= compat),
				  place % compat, resolution.origins.items[i].name);
		owners += ktrace_dis_note_owners(place, true);
	}
	if (!error && !owners)
		puts("\nNo ktrace probe is known to be on it now.");
	ktrace_resolution_free(&resolution);
	ktrace_probe_name_free(&name);
	return error;
}
