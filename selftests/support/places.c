// SPDX-License-Identifier: GPL-2.0-only
#include "support/places.h"

#include <err.h>
#include <link.h>

#include "symbols/kallsyms.h"

struct ktrace_place place_in_kernel(const char *function)
{
	struct ktrace_place place = {};
	struct ktrace_kallsyms kallsyms;

	must(ktrace_kallsyms_get(&kallsyms));
	ktrace_array_for_each(symbol, &kallsyms.symbols)
		if (!strcmp(symbol->name, function))
			place.where = symbol->address;
	ktrace_kallsyms_free(&kallsyms);
	if (!place.where)
		errx(1, "the kernel has no %s", function);
	return place;
}

/* The program itself is the first object. */
static int turn_into_offset(struct dl_phdr_info *object, size_t size, void *data)
{
	__u64 *where = data, address = *where - object->dlpi_addr;

	for (int i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			*where = address - segment->p_vaddr + segment->p_offset;
	}
	return 1;
}

struct ktrace_place place_in_self(const void *instruction, struct ktrace_user_place *user)
{
	struct ktrace_place place = { .where = (uintptr_t)instruction, .user = (uintptr_t)user };

	user->fd = must_sys(open("/proc/self/exe", O_RDONLY | O_CLOEXEC));
	dl_iterate_phdr(turn_into_offset, &place.where);
	return place;
}
