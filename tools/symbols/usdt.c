// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/usdt.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "libktrace/libktrace.h"
#include "symbols/sorted.h"

#define NOTE_OWNER "stapsdt"
#define NOTE_TYPE 3

static const char *take_string(const uint8_t **at, const uint8_t *end)
{
	const uint8_t *string = *at, *nul = memchr(string, 0, end - string);

	*at = nul ? nul + 1 : end;
	return nul ? (const char *)string : NULL;
}

static bool add_note(struct ktrace_usdts *usdts, const uint8_t *at, size_t size, uint64_t base)
{
	struct {
		uint64_t address, base, semaphore;
	} linked;
	const uint8_t *end = at + size;
	struct ktrace_usdt usdt;
	uint64_t moved;

	if (size < sizeof(linked))
		return false;
	memcpy(&linked, at, sizeof(linked));
	at += sizeof(linked);
	/* A tool that moves a linked file leaves its notes as they were. */
	moved = base && linked.base ? base - linked.base : 0;
	usdt.address = linked.address + moved;
	usdt.semaphore = linked.semaphore ? linked.semaphore + moved : 0;
	usdt.provider = take_string(&at, end);
	usdt.name = take_string(&at, end);
	usdt.args = take_string(&at, end);
	if (!usdt.args || !*usdt.name)
		return false;
	/* The linker has dropped the code of one with no address. */
	if (linked.address)
		*ktrace_array_add(usdts) = usdt;
	return true;
}

int ktrace_usdts_parse(struct ktrace_usdts *usdts, const uint8_t *notes, size_t size, uint64_t base)
{
	for (size_t at = 0; at < size;) {
		size_t name = at + sizeof(Elf64_Nhdr), body;
		Elf64_Nhdr note = {};
		bool is_whole;

		if (name <= size)
			memcpy(&note, notes + at, sizeof(note));
		body = name + roundup((size_t)note.n_namesz, 4);
		is_whole = body + note.n_descsz <= size;
		if (is_whole && note.n_type == NOTE_TYPE && note.n_namesz == sizeof(NOTE_OWNER) &&
		    !memcmp(notes + name, NOTE_OWNER, sizeof(NOTE_OWNER)))
			is_whole = add_note(usdts, notes + body, note.n_descsz, base);
		if (!is_whole)
			return ktrace_fail(-ENOEXEC,
					   "the USDT note at byte %zu of .note.stapsdt is damaged",
					   at);
		at = body + roundup((size_t)note.n_descsz, 4);
	}
	return 0;
}

int ktrace_usdts_read(struct ktrace_usdts *usdts, const struct ktrace_image *image)
{
	const struct ktrace_section *base = ktrace_image_section_named(image, ".stapsdt.base");
	Elf_Scn *section = NULL;
	int error = 0;

	while (!error &&
	       (section = ktrace_elf_next_section(image->elf, section, ".note.stapsdt"))) {
		Elf_Data *data = elf_rawdata(section, NULL);

		error = data ? ktrace_usdts_parse(usdts, data->d_buf, data->d_size,
						  base ? base->address : 0)
			     : ktrace_fail(-ENOEXEC, "the USDT notes are cut short or damaged");
	}
	ktrace_array_for_each(usdt, usdts)
		usdt->arch = image->arch;
	ktrace_array_sort(usdts, ktrace_address_compare);
	return error ? ktrace_fail(error, "%s: %s", image->path, ktrace_error()) : 0;
}
