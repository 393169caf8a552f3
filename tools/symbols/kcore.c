// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/kcore.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/pattern.h"
#include "libktrace/libktrace.h"
#include "symbols/image.h"
#include "symbols/sorted.h"

/* kallsyms gives no sizes, and nothing bounds the last function of a piece of text. */
#define LAST_FUNCTION_BYTES 4096
#define MAX_FUNCTION_BYTES (128 << 10)

int ktrace_kcore_read(int fd, uint64_t address, void *bytes, size_t size)
{
	Elf64_Ehdr header;
	Elf64_Phdr load;

	if (pread(fd, &header, sizeof(header), 0) != sizeof(header))
		return ktrace_fail(-EIO, KTRACE_KCORE " has no header");
	for (size_t i = 0; i < header.e_phnum; i++) {
		if (pread(fd, &load, sizeof(load), header.e_phoff + i * sizeof(load)) !=
		    sizeof(load))
			break;
		if (load.p_type == PT_LOAD && address - load.p_vaddr < load.p_memsz &&
		    pread(fd, bytes, size, load.p_offset + address - load.p_vaddr) == (ssize_t)size)
			return 0;
	}
	return ktrace_fail(-EFAULT, KTRACE_KCORE " has nothing at %#" PRIx64, address);
}

static void measure_symbols(struct ktrace_image *image)
{
	ktrace_array_for_each(symbol, &image->symbols) {
		const struct ktrace_image_symbol *end = image->symbols.items + image->symbols.count;
		const struct ktrace_image_symbol *next = symbol;

		while (symbol->address && next < end && next->address == symbol->address)
			next++;
		if (next < end && next->address - symbol->address < MAX_FUNCTION_BYTES)
			symbol->size = next->address - symbol->address;
		else
			symbol->size = LAST_FUNCTION_BYTES - symbol->address % LAST_FUNCTION_BYTES;
	}
}

void ktrace_image_read_live(struct ktrace_image *image, const struct ktrace_kallsyms *kallsyms,
			    const char *module)
{
	image->bounds.count = 0;
	image->memory = open(KTRACE_KCORE, O_RDONLY | O_CLOEXEC);
	ktrace_array_for_each(symbol, &kallsyms->symbols) {
		struct ktrace_image_symbol entry = { symbol->address, .name = symbol->name };

		if (!ktrace_matches(module ?: "", symbol->module ?: ""))
			continue;
		*ktrace_array_add(&image->symbols) = entry;
		if (symbol->name[0] == '_')
			*ktrace_array_add(&image->bounds) = entry;
	}
	if (module)
		ktrace_array_sort(&image->symbols, ktrace_address_compare);
	measure_symbols(image);
}
