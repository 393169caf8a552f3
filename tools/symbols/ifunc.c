// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/ifunc.h"

#include <dlfcn.h>
#include <string.h>

#include "symbols/libraries.h"
#include "symbols/reach.h"

#define VDSO_PREFIX "__vdso_"
#define MOST_EXTENTS 4

static uint64_t *find(const struct ktrace_choices *choices, uint64_t address)
{
	ktrace_array_for_each(choice, choices)
		if (*choice == address)
			return choice;
	return NULL;
}

/* What ktrace's own libc has chosen, as the best guess at what other processes do; or zero. */
static uint64_t own_choice(const char *name)
{
	const uint8_t *code = ktrace_libc_find(name);
	Dl_info library;

	return code && dladdr(code, &library) ? code - (const uint8_t *)library.dli_fbase : 0;
}

/* A fast implementation can hand its hard cases to a plain one. Only one of them is kept. */
static void drop_overlaps(struct ktrace_choices *choices, struct ktrace_image *image,
			  const char *name)
{
	uint64_t own = own_choice(name);
	size_t kept = 0;

	ktrace_array_for_each(choice, choices) {
		struct ktrace_reach reach;

		if (!*choice || !ktrace_reach_find(&reach, image, *choice, MOST_EXTENTS))
			continue;
		ktrace_array_for_each(node, &reach.flow.nodes) {
			uint64_t *other =
				node->insn.target ? find(choices, node->insn.target) : NULL;

			if (!other || other == choice || !*choice)
				continue;
			other = *other == own ? choice : other;
			choices->left_out = *other;
			*other = 0;
		}
		ktrace_reach_free(&reach);
	}
	ktrace_array_for_each(choice, choices)
		if (*choice)
			choices->items[kept++] = *choice;
	choices->count = kept;
}

void ktrace_choices_find(struct ktrace_choices *choices, struct ktrace_image *image,
			 const char *name, uint64_t resolver)
{
	struct ktrace_reach reach;

	*choices = (struct ktrace_choices){};
	if (!ktrace_reach_find(&reach, image, resolver, 1))
		return;
	ktrace_array_for_each(node, &reach.flow.nodes) {
		uint64_t address = ktrace_insn_pointer(image, &node->insn);
		const uint8_t *text = ktrace_image_bytes(image, address, strlen(VDSO_PREFIX));

		choices->has_vdso |= text && !memcmp(text, VDSO_PREFIX, strlen(VDSO_PREFIX));
		if (address && ktrace_extent_at(image, address).start == address &&
		    !find(choices, address))
			*ktrace_array_add(choices) = address;
	}
	ktrace_reach_free(&reach);
	drop_overlaps(choices, image, name);
}
