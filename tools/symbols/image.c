// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/image.h"

#include <string.h>
#include <unistd.h>

#include "symbols/kcore.h"
#include "symbols/sorted.h"

struct ktrace_image *ktrace_image_empty(const char *path, const struct ktrace_build_id *id,
					uint64_t text)
{
	struct ktrace_image *image = ktrace_calloc(1, sizeof(*image));

	*image = (struct ktrace_image){ ktrace_strdup(path), *id, .kernel = true,
					.arch = KTRACE_HOST, .memory = -1 };
	*ktrace_array_add(&image->bounds) = (struct ktrace_image_symbol){ text, .name = "_stext" };
	return image;
}

void ktrace_image_close(struct ktrace_image *image)
{
	if (!image)
		return;
	if (image->dwfl)
		dwfl_end(image->dwfl);
	else
		ktrace_array_for_each(section, &image->sections)
			free((void *)section->bytes);
	if (image->memory >= 0)
		close(image->memory);
	free(image->symbols.items);
	free(image->bounds.items);
	free(image->sections.items);
	free(image->relocs.items);
	free(image->notes.items);
	free(image->blacklist.items);
	free(image->rejected);
	free(image->root);
	free(image->path);
	free(image);
}

static bool holds(const struct ktrace_section *section, uint64_t address, uint64_t size)
{
	return address - section->address < section->size &&
	       size <= section->size - (address - section->address);
}

const struct ktrace_section *ktrace_image_section_at(const struct ktrace_image *image,
						     uint64_t address)
{
	ktrace_array_for_each(section, &image->sections)
		if (holds(section, address, 1))
			return section;
	return NULL;
}

const struct ktrace_section *ktrace_image_section_named(const struct ktrace_image *image,
							const char *name)
{
	ktrace_array_for_each(section, &image->sections)
		if (!strcmp(section->name, name))
			return section;
	return NULL;
}

GElf_Phdr ktrace_image_segment_at(const struct ktrace_image *image, uint64_t address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
			return segment;
	return (GElf_Phdr){};
}

uint64_t ktrace_image_address_of(const struct ktrace_image *image, uint64_t file_offset)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && file_offset - segment.p_offset < segment.p_filesz)
			return file_offset - segment.p_offset + segment.p_vaddr;
	return 0;
}

/* .eh_frame comes first: to reach .debug_frame, libdw unpacks all of the debug info. */
Dwarf_Frame *ktrace_image_frame_at(const struct ktrace_image *image, uint64_t address)
{
	Dwarf_Frame *frame;
	Dwarf_Addr bias;

	if (!dwarf_cfi_addrframe(dwfl_module_eh_cfi(image->module, &bias), address, &frame) ||
	    !dwarf_cfi_addrframe(dwfl_module_dwarf_cfi(image->module, &bias), address, &frame))
		return frame;
	return NULL;
}

const uint8_t *ktrace_image_bytes(struct ktrace_image *image, uint64_t address, uint64_t size)
{
	uint8_t *bytes;

	ktrace_array_for_each(section, &image->sections)
		if (section->bytes && holds(section, address, size))
			return section->bytes + (address - section->address);
	if (image->memory < 0)
		return NULL;
	bytes = ktrace_calloc(size, 1);
	if (ktrace_kcore_read(image->memory, address, bytes, size)) {
		free(bytes);
		return NULL;
	}
	*ktrace_array_add(&image->sections) = (struct ktrace_section){ address, size, "", bytes };
	return bytes;
}

const struct ktrace_image_symbol *ktrace_image_symbol_at(const struct ktrace_image *image,
							 uint64_t address)
{
	size_t rank = ktrace_array_rank(&image->symbols, address + 1);
	const struct ktrace_image_symbol *best = NULL;
	uint64_t start;

	if (!rank)
		return NULL;
	start = image->symbols.items[rank - 1].address;
	ktrace_array_for_each_at(symbol, &image->symbols, start)
		if (address - start < symbol->size && (!best || symbol->global > best->global))
			best = symbol;
	return best;
}

const struct ktrace_reloc *ktrace_image_reloc_in(const struct ktrace_image *image, uint64_t address,
						 uint64_t size)
{
	size_t rank = ktrace_array_rank(&image->relocs, address);

	if (rank == image->relocs.count || image->relocs.items[rank].address - address >= size)
		return NULL;
	return &image->relocs.items[rank];
}

uint64_t ktrace_image_bound(const struct ktrace_image *image, const char *name)
{
	ktrace_array_for_each(bound, &image->bounds)
		if (!strcmp(bound->name, name))
			return bound->address;
	return 0;
}

uint64_t ktrace_image_offset_at(struct ktrace_image *image, uint64_t address, uint64_t base)
{
	const struct ktrace_reloc *reloc = ktrace_image_reloc_in(image, address, 1);
	const uint8_t *bytes = ktrace_image_bytes(image, address, sizeof(int32_t));
	int32_t offset;

	if (reloc)
		return reloc->import ? 0 : reloc->value - address + base;
	if (!bytes)
		return 0;
	memcpy(&offset, bytes, sizeof(offset));
	return base + offset;
}

uint64_t ktrace_image_pointer_at(struct ktrace_image *image, uint64_t address)
{
	const struct ktrace_reloc *reloc = ktrace_image_reloc_in(image, address, 1);
	const uint8_t *bytes = ktrace_image_bytes(image, address, sizeof(uint64_t));
	uint64_t pointer = 0;

	if (reloc)
		return reloc->import ? 0 : reloc->value;
	if (bytes)
		memcpy(&pointer, bytes, sizeof(pointer));
	return pointer;
}

bool ktrace_image_has_namesake(const struct ktrace_image *image, const char *name, uint64_t address)
{
	ktrace_array_for_each(symbol, &image->symbols)
		if (symbol->name[0] == name[0] && symbol->address != address &&
		    !strcmp(symbol->name, name))
			return true;
	return false;
}
