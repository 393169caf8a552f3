/* SPDX-License-Identifier: GPL-2.0-only */
/* C's types by name: the script's own, the usual integers, and then those in BTF. */
#ifndef KTRACE_LANG_TYPES_H
#define KTRACE_LANG_TYPES_H

#include "base/nearest.h"
#include "lang/script.h"

/* Either a type, as "struct file" or "pid_t", or an enumerator. */
struct ktrace_meaning {
	const char *name;
	const struct ktrace_datatype *type; /* NULL for an enumerator */
	int64_t value;
};

struct ktrace_types {
	struct ktrace_name_table numbers; /* an index in @declared, plus one */
	KTRACE_ARRAY(struct ktrace_meaning) declared;
	KTRACE_ARRAY(struct ktrace_btf_file *) files;
	bool has_all_modules;
};

void ktrace_types_free(struct ktrace_types *types);

/* Tells the parser that a typedef will follow. */
void ktrace_types_announce(struct ktrace_script *script, const char *name);
void ktrace_types_declare(struct ktrace_script *script, struct ktrace_meaning meaning);
bool ktrace_types_has_name(struct ktrace_script *script, const char *name);
bool ktrace_types_own_enumerator(struct ktrace_script *script, const char *name, int64_t *value);
bool ktrace_types_enumerator(struct ktrace_script *script, const char *name, int64_t *value);

/* Returns NULL for an unknown name. A struct is not looked for until it is completed. */
const struct ktrace_datatype *ktrace_types_find(struct ktrace_script *script, const char *name);

/* The same for a type as C spells it, with qualifiers and stars. */
const struct ktrace_datatype *ktrace_types_parse(struct ktrace_script *script, const char *text);

/* Gives a record its size and fields. Other types are complete already. */
const struct ktrace_datatype *ktrace_types_complete(struct ktrace_script *script,
						    const struct ktrace_datatype *type,
						    struct ktrace_excerpt span);

/* Offers the names that are like the wanted one, of types or else of enumerators. */
void ktrace_types_offer(struct ktrace_script *script, struct ktrace_nearest *nearest,
			bool of_types);

/* btf.c. The kernel's own BTF is read on first use, and modules' when that lacks a name. */

bool ktrace_types_have_btf(struct ktrace_script *script);
bool ktrace_btf_find(struct ktrace_script *script, const char *name,
		     struct ktrace_meaning *meaning);
void ktrace_btf_complete(struct ktrace_script *script, struct ktrace_datatype *record);
void ktrace_btf_offer(struct ktrace_script *script, struct ktrace_nearest *nearest, bool of_types);
void ktrace_btf_free(struct ktrace_btf_file *file);

/* A function as a record: its parameters are the fields, and its result is the target. */
const struct ktrace_datatype *ktrace_btf_function(struct ktrace_script *script, const char *module,
						  const char *name);

/* Returns the names of the functions that match, ending with NULL. */
const char **ktrace_btf_functions(struct ktrace_script *script, const char *module,
				  const char *pattern);

/* declare.c */
const struct ktrace_datatype *ktrace_type_of_syntax(struct ktrace_script *script,
						    const struct ktrace_syntax *node);

#endif
