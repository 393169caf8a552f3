// SPDX-License-Identifier: GPL-2.0-only
/* Makes an image of an ELF file. libdwfl unpacks it and relocates a module's DWARF. */
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "libktrace/libktrace.h"
#include "symbols/image.h"
#include "symbols/notes.h"
#include "symbols/sorted.h"
#include "symbols/symbol_name.h"

struct debug_search {
	struct ktrace_image *image;
	struct ktrace_build_id id;
	GElf_Word checksum; /* identifies the debug file of a program with no build ID */
	char *path;
	int fd;
};

Elf_Scn *ktrace_elf_next_section(Elf *elf, Elf_Scn *section, const char *name)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((section = elf_nextscn(elf, section))) {
		GElf_Shdr header;

		if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
		    !strcmp(elf_strptr(elf, names, header.sh_name) ?: "", name))
			break;
	}
	return section;
}

static bool has_dwarf(Elf *elf)
{
	return ktrace_elf_next_section(elf, NULL, ".debug_info") ||
	       ktrace_elf_next_section(elf, NULL, ".zdebug_info");
}

static bool is_same_build(const struct debug_search *search, Elf *elf)
{
	struct ktrace_build_id id;
	const void *bytes = NULL;
	ssize_t length;
	size_t size;

	if (!search->id.text[0]) {
		bytes = elf_rawfile(elf, &size);
		return bytes && crc32_z(0, bytes, size) == search->checksum;
	}
	length = dwelf_elf_gnu_build_id(elf, &bytes);
	ktrace_build_id_set(&id, bytes, length > 0 ? length : 0);
	return !strcmp(id.text, search->id.text);
}

static bool accept_debug_file(const char *path, void *context)
{
	struct debug_search *search = context;
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	bool same = elf && is_same_build(search, elf);

	if (elf && !same && !search->image->rejected)
		search->image->rejected = ktrace_strdup(path);
	if (same && has_dwarf(elf)) {
		search->path = ktrace_strdup(path);
		search->fd = fd;
	} else if (fd >= 0) {
		close(fd);
	}
	elf_end(elf);
	return search->path;
}

static int find_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			  const char *file, const char *link, GElf_Word checksum, char **path)
{
	struct debug_search context = { .image = *data, .checksum = checksum, .fd = -1 };
	struct ktrace_search search = { &context.id, accept_debug_file, &context }, inside;
	Dwarf_Addr bias;

	/* A second call is for the file that dwz shares among a package's programs. */
	dwfl_module_info(module, NULL, NULL, NULL, &bias, NULL, NULL, NULL);
	if (bias != (Dwarf_Addr)-1)
		return dwfl_standard_find_debuginfo(module, data, name, base, file, link, checksum,
						    path);
	context.id = context.image->build_id;
	inside = search;
	inside.root = context.image->root;
	if (!(inside.root && ktrace_search_debug_file(&inside, context.image->path, link)) &&
	    !ktrace_search_debug_file(&search, context.image->path, link))
		ktrace_search_servers(&search);
	*path = context.path;
	return context.fd;
}

static void read_symbols(struct ktrace_image *image, GElf_Addr bias)
{
	int count = dwfl_module_getsymtab(image->module);

	for (int i = 1; i < count; i++) {
		struct ktrace_image_symbol symbol;
		GElf_Word section;
		GElf_Addr address;
		GElf_Sym raw;
		const char *name = dwfl_module_getsym_info(image->module, i, &raw, &address,
							   &section, NULL, NULL);
		int type = name ? GELF_ST_TYPE(raw.st_info) : STT_FILE;

		if (type == STT_FILE || section == SHN_UNDEF || ktrace_name_is_padding(name))
			continue;
		symbol = (struct ktrace_image_symbol){ address - bias, raw.st_size, name,
						       GELF_ST_BIND(raw.st_info) != STB_LOCAL,
						       type == STT_GNU_IFUNC };
		if (type == STT_FUNC || type == STT_GNU_IFUNC) {
			symbol.size = symbol.size ?: 1;
			*ktrace_array_add(&image->symbols) = symbol;
		} else if (type == STT_NOTYPE && symbol.global && name[0] == '_') {
			*ktrace_array_add(&image->bounds) = symbol;
		}
	}
	ktrace_array_sort(&image->symbols, ktrace_address_compare);
}

static uint64_t section_address(Elf *elf, size_t index)
{
	GElf_Shdr header;

	return gelf_getshdr(elf_getscn(elf, index), &header) ? header.sh_addr : 0;
}

/* A module's relocations that libdwfl has left, or a program's dynamic ones. */
static void read_relocs(struct ktrace_image *image, Elf_Scn *section, const GElf_Shdr *header)
{
	uint64_t base = image->relocatable ? section_address(image->elf, header->sh_info) : 0;
	Elf_Scn *table = elf_getscn(image->elf, header->sh_link);
	Elf_Data *symbols = elf_getdata(table, NULL), *data;
	GElf_Shdr table_header;
	GElf_Rela rela;
	GElf_Sym symbol;

	if (!(image->relocatable ? base : header->sh_flags & SHF_ALLOC) ||
	    !gelf_getshdr(table, &table_header))
		return;
	data = elf_getdata(section, NULL);
	for (int i = 0; gelf_getrela(data, i, &rela); i++) {
		struct ktrace_reloc reloc = { base + rela.r_offset, rela.r_addend };

		if (!rela.r_info || !gelf_getsym(symbols, GELF_R_SYM(rela.r_info), &symbol))
			continue;
		if (symbol.st_name && (symbol.st_shndx == SHN_UNDEF || !image->relocatable))
			reloc.import = elf_strptr(image->elf, table_header.sh_link, symbol.st_name);
		else if (image->relocatable)
			reloc.value +=
				section_address(image->elf, symbol.st_shndx) + symbol.st_value;
		*ktrace_array_add(&image->relocs) = reloc;
	}
}

static int read_sections(struct ktrace_image *image)
{
	Elf_Scn *section = NULL;
	size_t names;

	if (elf_getshdrstrndx(image->elf, &names) || !elf_nextscn(image->elf, NULL))
		return ktrace_fail(-ENOEXEC, "%s is truncated, or has no section table",
				   image->path);
	while ((section = elf_nextscn(image->elf, section))) {
		const char *name = NULL;
		Elf_Data *data = NULL;
		GElf_Shdr header;

		if (gelf_getshdr(section, &header))
			name = elf_strptr(image->elf, names, header.sh_name);
		if (name && header.sh_type == SHT_RELA)
			read_relocs(image, section, &header);
		if (name && !(header.sh_flags & SHF_ALLOC && header.sh_addr))
			continue;
		if (name)
			data = elf_getdata(section, NULL);
		if (!data)
			return ktrace_fail(-ENOEXEC, "%s is truncated or damaged: %s", image->path,
					   elf_errmsg(-1));
		*ktrace_array_add(&image->sections) =
			(struct ktrace_section){ header.sh_addr, data->d_size, name, data->d_buf,
						 header.sh_flags & SHF_EXECINSTR };
		if (!strcmp(name, ".gnu.linkonce.this_module") || !strcmp(name, ".init.data"))
			image->kernel = true;
	}
	ktrace_array_sort(&image->relocs, ktrace_address_compare);
	return 0;
}

/* Takes @fd. */
static int report_file(struct ktrace_image *image, int fd)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = find_debuginfo,
		.section_address = dwfl_offline_section_address,
	};
	struct stat status;
	void **data;

	image->dwfl = dwfl_begin(&callbacks);
	if (!fstat(fd, &status) && S_ISREG(status.st_mode))
		image->module = dwfl_report_offline(image->dwfl, "", image->path, fd);
	if (!image->module) {
		close(fd);
		return ktrace_fail(-ENOEXEC, "%s is not an ELF file, or is truncated", image->path);
	}
	dwfl_report_end(image->dwfl, NULL, NULL);
	dwfl_module_info(image->module, &data, NULL, NULL, NULL, NULL, NULL, NULL);
	*data = image;
	return 0;
}

void ktrace_image_read_dwarf(struct ktrace_image *image)
{
	Dwarf_Addr bias;

	image->dwarf = dwfl_module_getdwarf(image->module, &bias);
}

static int read_file(struct ktrace_image *image, bool wants_dwarf)
{
	const unsigned char *id = NULL;
	GElf_Addr bias, unused;
	GElf_Ehdr header;
	int error, length;

	length = dwfl_module_build_id(image->module, &id, &unused);
	ktrace_build_id_set(&image->build_id, id, length > 0 ? length : 0);
	image->elf = dwfl_module_getelf(image->module, &bias);
	if (!image->elf || !gelf_getehdr(image->elf, &header))
		return ktrace_fail(-ENOEXEC, "%s is truncated or damaged: %s", image->path,
				   dwfl_errmsg(-1));
	while (image->arch < KTRACE_ARCHES &&
	       ktrace_arches[image->arch].elf_machine != header.e_machine)
		image->arch++;
	if (image->arch == KTRACE_ARCHES || header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    header.e_ident[EI_DATA] != ELFDATA2LSB)
		return ktrace_fail(-ENOEXEC,
				   "%s is not x86-64 or arm64 code, the kinds ktrace reads",
				   image->path);
	image->relocatable = header.e_type == ET_REL;
	error = read_sections(image);
	if (error)
		return error;
	if (wants_dwarf)
		ktrace_image_read_dwarf(image);
	read_symbols(image, bias);
	if (image->kernel)
		ktrace_notes_read(image);
	return 0;
}

static int open_image(struct ktrace_image **image, int fd, const char *path, const char *root,
		      bool wants_dwarf)
{
	int error;

	*image = NULL;
	if (fd < 0)
		return ktrace_fail(-errno, "%s: %m", path);
	*image = ktrace_calloc(1, sizeof(**image));
	(*image)->path = ktrace_strdup(path);
	(*image)->root = root ? ktrace_strdup(root) : NULL;
	(*image)->memory = -1;
	error = report_file(*image, fd) ?: read_file(*image, wants_dwarf);
	if (error) {
		ktrace_image_close(*image);
		*image = NULL;
	}
	return error;
}

int ktrace_image_open(struct ktrace_image **image, const char *path)
{
	return open_image(image, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), path, NULL, true);
}

int ktrace_image_open_symbols(struct ktrace_image **image, int fd, const char *path,
			      const char *root)
{
	return open_image(image, fcntl(fd, F_DUPFD_CLOEXEC, 0), path, root, false);
}
