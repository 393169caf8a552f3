/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An image is one body of code with its symbols: a program, a library,
 * vmlinux, a module's file, or the memory of the running kernel. Addresses are
 * the file's own. A module's sections are laid out one after another.
 */
#ifndef KTRACE_SYMBOLS_IMAGE_H
#define KTRACE_SYMBOLS_IMAGE_H

#include <elfutils/libdwfl.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/arch.h"
#include "base/memory.h"
#include "symbols/buildid.h"
#include "symbols/kallsyms.h"

/* Items of the sorted arrays below start with their address. */
struct ktrace_image_symbol {
	uint64_t address, size;
	const char *name;
	bool global;
	bool indirect; /* an IFUNC: the address is its resolver's */
};

struct ktrace_section {
	uint64_t address, size;
	const char *name;
	const uint8_t *bytes;
	bool code;
};

/* A word that the loader fills in: with the address of @import, or else from @value. */
struct ktrace_reloc {
	uint64_t address, value;
	const char *import;
};

/* What the kernel's tables say of an instruction. */
enum ktrace_note_kind {
	KTRACE_NOTE_FTRACE,
	KTRACE_NOTE_JUMP_LABEL, /* may be patched to jump to @target */
	KTRACE_NOTE_FIXUP,	/* a fault continues at @target */
	KTRACE_NOTE_PATCHED,	/* a static call, or an alternative */
	KTRACE_NOTE_WARNING,	/* a trap that returns */
	KTRACE_NOTE_BLACKLIST,	/* kprobes stay out from here to @target */
};

struct ktrace_note {
	uint64_t address, target;
	enum ktrace_note_kind kind;
};

struct ktrace_image {
	char *path;
	struct ktrace_build_id build_id;
	bool kernel; /* or one of its modules */
	bool relocatable;
	enum ktrace_arch arch;
	KTRACE_ARRAY(struct ktrace_image_symbol) symbols; /* of code, by address */
	KTRACE_ARRAY(struct ktrace_image_symbol) bounds;  /* the linker script's labels */
	KTRACE_ARRAY(struct ktrace_section) sections;
	KTRACE_ARRAY(struct ktrace_reloc) relocs;
	KTRACE_ARRAY(struct ktrace_note) notes, blacklist;
	Dwfl *dwfl;
	Dwfl_Module *module;
	Elf *elf;
	Dwarf *dwarf;	/* NULL without debug info */
	char *rejected; /* a debug file that turned out to be of another build */
	char *root;	/* of the process that it was found in, if that is not ours */
	int memory;	/* /proc/kcore, in a live image */
};

int ktrace_image_open(struct ktrace_image **image, const char *path);

/*
 * Reads only the symbols, of a file that is open as @fd. @root is NULL, or the
 * folder in which @path and perhaps a debug file are to be found.
 */
int ktrace_image_open_symbols(struct ktrace_image **image, int fd, const char *path,
			      const char *root);
void ktrace_image_read_dwarf(struct ktrace_image *image);

/* A kernel of which nothing is known but, unless that is zero, where its @text starts. */
struct ktrace_image *ktrace_image_empty(const char *path, const struct ktrace_build_id *id,
					uint64_t text);

#define KTRACE_ALL_MODULES "*" /* and the kernel proper */

/*
 * Fills an empty image with the running kernel's code, or one @module's. Names
 * are borrowed from @kallsyms. The code is unreadable without privilege.
 */
void ktrace_image_read_live(struct ktrace_image *image, const struct ktrace_kallsyms *kallsyms,
			    const char *module);
void ktrace_image_close(struct ktrace_image *image);

/* Returns @size bytes that last as long as the image, or NULL. */
const uint8_t *ktrace_image_bytes(struct ktrace_image *image, uint64_t address, uint64_t size);

/* These return NULL if there is none. Of a function's names, a global one is preferred. */
const struct ktrace_image_symbol *ktrace_image_symbol_at(const struct ktrace_image *image,
							 uint64_t address);
const struct ktrace_section *ktrace_image_section_at(const struct ktrace_image *image,
						     uint64_t address);
const struct ktrace_reloc *ktrace_image_reloc_in(const struct ktrace_image *image, uint64_t address,
						 uint64_t size);

const struct ktrace_section *ktrace_image_section_named(const struct ktrace_image *image,
							const char *name);

/* The next section of that @name that has bytes in the file, loaded or not. Start with NULL. */
Elf_Scn *ktrace_elf_next_section(Elf *elf, Elf_Scn *section, const char *name);

/* The segment that loads @address from the file. Its type is PT_NULL if there is none. */
GElf_Phdr ktrace_image_segment_at(const struct ktrace_image *image, uint64_t address);

/* The address that a byte of code is loaded at, or zero. */
uint64_t ktrace_image_address_of(const struct ktrace_image *image, uint64_t file_offset);

/* The rules for unwinding at @address, which the caller frees; or NULL. */
Dwarf_Frame *ktrace_image_frame_at(const struct ktrace_image *image, uint64_t address);

/* The address of a label such as _stext, or zero. */
uint64_t ktrace_image_bound(const struct ktrace_image *image, const char *name);

/* Follows a 32-bit offset from @base, or a 64-bit pointer, stored at @address. Zero on failure. */
uint64_t ktrace_image_offset_at(struct ktrace_image *image, uint64_t address, uint64_t base);
uint64_t ktrace_image_pointer_at(struct ktrace_image *image, uint64_t address);

/* Whether a function at another address is called @name too. */
bool ktrace_image_has_namesake(const struct ktrace_image *image, const char *name,
			       uint64_t address);

#endif
