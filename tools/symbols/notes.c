// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/notes.h"

#include <stdio.h>
#include <string.h>

#include "symbols/isa.h"
#include "symbols/sorted.h"

#define BUGFLAG_WARNING 1

/* A module keeps each table in a section; vmlinux has it between two labels. */
static const struct table {
	const char *section, *label;
	enum ktrace_note_kind kind;
	unsigned int entry_bytes;
} tables[] = {
	{ NULL, "mcount_loc", KTRACE_NOTE_FTRACE, 8 },
	{ "__jump_table", "__jump_table", KTRACE_NOTE_JUMP_LABEL, 16 },
	{ "__ex_table", "__ex_table", KTRACE_NOTE_FIXUP, 12 },
	{ ".static_call_sites", "static_call_sites", KTRACE_NOTE_PATCHED, 8 },
	{ "__bug_table", "__bug_table", KTRACE_NOTE_WARNING, 12 },
	{ "_kprobe_blacklist", "kprobe_blacklist", KTRACE_NOTE_BLACKLIST, 8 },
};

static const char *const forbidden_text[] = { "kprobes", "noinstr", "entry", "cpuidle" };

struct ktrace_note ktrace_notes_span(const struct ktrace_image *image, const char *name,
				     const char *start, const char *end)
{
	const struct ktrace_section *section = ktrace_image_section_named(image, name);

	if (section)
		return (struct ktrace_note){ section->address, section->address + section->size };
	return (struct ktrace_note){ ktrace_image_bound(image, start),
				     ktrace_image_bound(image, end) };
}

/* struct bug_entry has optional fields, so its size is where the next entry makes sense. */
static unsigned int bug_entry_bytes(struct ktrace_image *image, const struct ktrace_note *span)
{
	for (uint64_t at = span->address + 8; at < span->target && at <= span->address + 16;
	     at += 4) {
		if (ktrace_image_has(image, ktrace_image_offset_at(image, at, at),
				     ktrace_isa_of(image)->bug))
			return at - span->address;
	}
	return span->target - span->address;
}

static void read_entry(struct ktrace_image *image, enum ktrace_note_kind kind, uint64_t at,
		       const uint8_t *bytes, unsigned int size)
{
	struct ktrace_note note = { .kind = kind };
	const struct ktrace_image_symbol *symbol;

	if (kind == KTRACE_NOTE_FTRACE || kind == KTRACE_NOTE_BLACKLIST)
		note.address = ktrace_image_pointer_at(image, at);
	else
		note.address = ktrace_image_offset_at(image, at, at);
	if (kind == KTRACE_NOTE_FTRACE && ktrace_isa_of(image)->ftrace_call)
		note.address = ktrace_isa_of(image)->ftrace_call(image, note.address);
	if (kind == KTRACE_NOTE_JUMP_LABEL || kind == KTRACE_NOTE_FIXUP)
		note.target = ktrace_image_offset_at(image, at + 4, at + 4);

	if (kind == KTRACE_NOTE_BLACKLIST) {
		symbol = ktrace_image_symbol_at(image, note.address);
		note.target = note.address + (symbol ? symbol->size : 1);
		*ktrace_array_add(&image->blacklist) = note;
	} else if (kind != KTRACE_NOTE_WARNING ||
		   bytes[size > 8 ? size - 2 : 4] & BUGFLAG_WARNING) {
		*ktrace_array_add(&image->notes) = note;
	}
}

static void read_table(struct ktrace_image *image, const struct table *table)
{
	unsigned int size = table->entry_bytes;
	struct ktrace_note span;
	char start[64], end[64];
	const uint8_t *bytes;

	snprintf(start, sizeof(start), "__start_%s", table->label);
	snprintf(end, sizeof(end), "__stop_%s", table->label);
	span = ktrace_notes_span(image, table->section ?: ktrace_isa_of(image)->ftrace_section,
				 start, end);
	bytes = ktrace_image_bytes(image, span.address, span.target - span.address);
	if (table->kind == KTRACE_NOTE_WARNING)
		size = bug_entry_bytes(image, &span);
	for (uint64_t at = span.address; bytes && size >= 8 && at + size <= span.target; at += size)
		read_entry(image, table->kind, at, bytes + (at - span.address), size);
}

void ktrace_notes_read(struct ktrace_image *image)
{
	char section[32], start[32], end[32];

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		read_table(image, &tables[i]);
	if (ktrace_isa_of(image)->read_notes)
		ktrace_isa_of(image)->read_notes(image);
	ktrace_array_sort(&image->notes, ktrace_address_compare);

	for (size_t i = 0; i < ARRAY_SIZE(forbidden_text); i++) {
		snprintf(section, sizeof(section), ".%s.text", forbidden_text[i]);
		snprintf(start, sizeof(start), "__%s_text_start", forbidden_text[i]);
		snprintf(end, sizeof(end), "__%s_text_end", forbidden_text[i]);
		*ktrace_array_add(&image->blacklist) =
			ktrace_notes_span(image, section, start, end);
	}
}

uint64_t ktrace_notes_ftrace(const struct ktrace_image *image,
			     const struct ktrace_image_symbol *symbol)
{
	uint64_t last = symbol->address + ktrace_isa_of(image)->hook_reach;

	for (size_t i = ktrace_array_rank(&image->notes, symbol->address);
	     i < image->notes.count && image->notes.items[i].address <= last; i++)
		if (image->notes.items[i].kind == KTRACE_NOTE_FTRACE &&
		    (symbol->size <= 1 ||
		     image->notes.items[i].address < symbol->address + symbol->size))
			return image->notes.items[i].address;
	return 0;
}

bool ktrace_notes_blacklisted(const struct ktrace_image *image, uint64_t address)
{
	ktrace_array_for_each(span, &image->blacklist)
		if (address >= span->address && address < span->target)
			return true;
	return false;
}

bool ktrace_notes_freed(const struct ktrace_image *image, uint64_t address)
{
	const struct ktrace_section *section = ktrace_image_section_at(image, address);

	if (!image->kernel)
		return false;
	if (!image->elf)
		return address >= ktrace_image_bound(image, "_sinittext") &&
		       address < ktrace_image_bound(image, "_einittext");
	/* Built-in code never exits, so vmlinux frees that text too. */
	return section && (!strncmp(section->name, ".init", 5) ||
			   (!image->relocatable && !strcmp(section->name, ".exit.text")));
}
