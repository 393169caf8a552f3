// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "libktrace/libktrace.h"
#include "symbols/mappings.h"
#include "why/dis.h"
#include "why/report.h"

#define UPROBE_EVENTS "/sys/kernel/tracing/uprobe_events"

/* A file that the process runs code from. */
struct mapping {
	const struct ktrace_mapping *where;
	struct ktrace_image *image; /* opened when first needed */
	uint64_t bias;		    /* from the file's addresses to the process's */
};

struct process {
	pid_t pid;
	int memory;
	struct ktrace_mappings all;
	KTRACE_ARRAY(struct mapping) mappings;
	const struct mapping *shown;
};

static bool is_named(const struct ktrace_image_symbol *symbol, const char *function)
{
	size_t length = strlen(function);

	return !strncmp(symbol->name, function, length) && strchr(".@", symbol->name[length]);
}

static int read_maps(struct process *process)
{
	int error = ktrace_mappings_read(&process->all, process->pid);

	ktrace_array_for_each(where, &process->all)
		if (where->inode)
			ktrace_array_add(&process->mappings)->where = where;
	return error;
}

static struct ktrace_image *open_mapping(const struct process *process, struct mapping *mapping)
{
	const struct ktrace_mapping *where = mapping->where;
	int fd = mapping->image ? -1 : ktrace_mapping_open(where, process->pid);
	GElf_Phdr load;

	if (fd < 0)
		return mapping->image;
	ktrace_image_open_symbols(&mapping->image, fd, where->path, NULL);
	close(fd);
	for (int i = 0; mapping->image && gelf_getphdr(mapping->image->elf, i, &load); i++)
		if (load.p_type == PT_LOAD && load.p_flags & PF_X)
			mapping->bias = where->start - where->offset + load.p_offset - load.p_vaddr;
	return mapping->image;
}

/* Where the dynamic linker has pointed a @slot of the GOT, or NULL if that is in no file's code. */
static struct mapping *follow_slot(struct process *process, uint64_t slot, uint64_t *address)
{
	if (pread(process->memory, address, sizeof(*address), slot) != sizeof(*address))
		return NULL;
	ktrace_array_for_each(mapping, &process->mappings)
		if (*address >= mapping->where->start && *address < mapping->where->end)
			return open_mapping(process, mapping) ? mapping : NULL;
	return NULL;
}

static const struct ktrace_image_symbol *symbol_at(const struct mapping *mapping, uint64_t address)
{
	return mapping ? ktrace_image_symbol_at(mapping->image, address - mapping->bias) : NULL;
}

static void note_import(struct process *process, const struct ktrace_reloc *slot)
{
	uint64_t address = 0;
	const struct mapping *target =
		follow_slot(process, process->shown->bias + slot->address, &address);
	const struct ktrace_image_symbol *symbol = symbol_at(target, address);

	if (target == process->shown && !symbol)
		ktrace_dis_note("not bound yet: the first call goes to the dynamic linker");
	else if (target)
		ktrace_dis_note("leads to %#" PRIx64 ", %s in %s", address,
				symbol ? symbol->name : "code", target->where->path);
}

static void note_breakpoint(const struct process *process, uint64_t address)
{
	const struct mapping *mapping = process->shown;
	char *place = ktrace_format("%s:0x%016" PRIx64, basename(mapping->where->path),
				    address + mapping->bias - mapping->where->start +
					    mapping->where->offset);
	char *path = ktrace_format("/proc/%d/status", process->pid), *status, *field;
	long tracer = 0;

	if (!ktrace_file_read(path, &status) && (field = strstr(status, "\nTracerPid:")))
		tracer = strtol(strchr(field, ':') + 1, NULL, 10);
	if (ktrace_dis_note_lines("a uprobe, of the tracefs event ", UPROBE_EVENTS, place))
		ktrace_dis_note(
			"it traps to the kernel, which then steps a copy of the instruction");
	else if (tracer)
		ktrace_dis_note("a breakpoint, probably of the debugger that is process %ld",
				tracer);
	else
		ktrace_dis_note("a uprobe: it traps to the kernel, which does not list its owner");
	free(status);
	free(path);
	free(place);
}

static void explain(const struct ktrace_dis *dis, const struct ktrace_code_insn *live, bool changed)
{
	const struct ktrace_reloc *slot = ktrace_insn_slot(dis->live.image, live);

	if (changed && live->op == KTRACE_INSN_TRAP)
		note_breakpoint(dis->context, live->address);
	else if (slot)
		note_import(dis->context, slot);
}

static int show(struct process *process, const struct mapping *mapping,
		const struct ktrace_image_symbol *symbol)
{
	struct ktrace_dis dis = { .size = symbol->size, .explain = explain, .context = process };
	uint8_t *bytes;
	int error = 0;

	dis.original = (struct ktrace_dis_side){ mapping->image, symbol->address,
						 ktrace_image_bytes(mapping->image, symbol->address,
								    symbol->size) };
	if (!dis.original.bytes)
		return ktrace_fail(-ENOEXEC, "%s lacks the code of %s", mapping->where->path,
				   symbol->name);
	bytes = ktrace_calloc(symbol->size, 1);
	dis.live = (struct ktrace_dis_side){ mapping->image, symbol->address, bytes };
	if (pread(process->memory, bytes, dis.size, mapping->bias + symbol->address) !=
	    (ssize_t)dis.size) {
		error = ktrace_fail(-EIO, "cannot read the memory of process %d", process->pid);
	} else {
		ktrace_print_line("%s at %#" PRIx64 " in process %d, against %s", symbol->name,
				  mapping->bias + symbol->address, process->pid,
				  mapping->where->path);
		process->shown = mapping;
		ktrace_dis_print(&dis);
	}
	free(bytes);
	return error;
}

/* Returns 1 if it showed the code that the imported @function is bound to. */
static int show_import(struct process *process, const struct mapping *mapping, const char *function)
{
	ktrace_array_for_each(slot, &mapping->image->relocs) {
		const struct ktrace_image_symbol *symbol;
		const struct mapping *target;
		uint64_t address;

		if (!slot->import || strcmp(slot->import, function) != 0)
			continue;
		target = follow_slot(process, mapping->bias + slot->address, &address);
		symbol = symbol_at(target, address);
		if (!symbol)
			continue;
		ktrace_print_line("%s calls %s through its PLT and the GOT slot at %#" PRIx64
				  ", which leads to",
				  mapping->where->path, function, mapping->bias + slot->address);
		return show(process, target, symbol) ?: 1;
	}
	return 0;
}

static int find_and_show(struct process *process, const char *file, const char *function)
{
	ktrace_array_for_each(mapping, &process->mappings) {
		uint64_t last = 0;
		int result = 0;

		if ((file && strncmp(basename(mapping->where->path), basename(file),
				     strlen(basename(file))) != 0) ||
		    !open_mapping(process, mapping))
			continue;
		ktrace_array_for_each(symbol, &mapping->image->symbols)
			if (result >= 0 && is_named(symbol, function) && symbol->address != last) {
				result = show(process, mapping, symbol) ?: 1;
				last = symbol->address;
			}
		result = result ?: show_import(process, mapping, function);
		if (result)
			return result < 0 ? result : 0;
	}
	return ktrace_fail(-ENOENT, "process %d has no symbol '%s'%s%s", process->pid, function,
			   file ? " in " : "", file ?: "");
}

int ktrace_dis_process(pid_t pid, const char *file, const char *function)
{
	char *path = ktrace_format("/proc/%d/mem", pid), *real = file ? realpath(file, NULL) : NULL;
	struct process process = { pid, open(path, O_RDONLY | O_CLOEXEC) };
	int error;

	if (process.memory < 0) {
		error = ktrace_fail(-errno, "cannot read process %d: %m", pid);
	} else {
		error = read_maps(&process) ?: find_and_show(&process, real ?: file, function);
		close(process.memory);
	}
	ktrace_array_for_each(mapping, &process.mappings)
		ktrace_image_close(mapping->image);
	free(process.mappings.items);
	ktrace_mappings_free(&process.all);
	free(real);
	free(path);
	return error;
}

int ktrace_dis_file(const char *path, const char *function)
{
	struct ktrace_image *image;
	int error = ktrace_image_open(&image, path), shown = 0;

	if (error)
		return error;
	ktrace_array_for_each(symbol, &image->symbols) {
		struct ktrace_dis dis = { { image, symbol->address }, .size = symbol->size };

		if (is_named(symbol, function))
			dis.original.bytes =
				ktrace_image_bytes(image, symbol->address, symbol->size);
		if (!dis.original.bytes)
			continue;
		if (shown++)
			putchar('\n');
		ktrace_print_line("%s at %#" PRIx64 " in %s", symbol->name, symbol->address, path);
		ktrace_dis_print(&dis);
	}
	ktrace_image_close(image);
	return shown ? 0 : ktrace_fail(-ENOENT, "%s has no code for a symbol '%s'", path, function);
}
