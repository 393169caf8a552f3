/* SPDX-License-Identifier: GPL-2.0-only */
/* The text of `func` and `probe`, where a glob leaves it to each site. */
#ifndef KTRACE_LANG_SITE_NAMES_H
#define KTRACE_LANG_SITE_NAMES_H

#include "lang/script.h"

/* What `probe` is where @name's glob matched @function. The caller frees it. */
char *ktrace_probe_text(const struct ktrace_probe_name *name, const char *function);

/* Adds the code that enters a site in one of the helpers that name them. */
void ktrace_site_name_emit(struct ktrace_builder *builder, const struct ktrace_script_map *names,
			   uint32_t site, const char *text);

#endif
