// SPDX-License-Identifier: GPL-2.0-only
#include "lang/types.h"

#include <string.h>

/* With these, most scripts never wait for BTF. A size below zero is that of a signed type. */
static const struct {
	char name[12];
	int8_t size;
} integers[] = {
	{ "bool", 1 },	  { "_Bool", 1 },   { "size_t", 8 },	{ "ssize_t", -8 },
	{ "pid_t", -4 },  { "uid_t", 4 },   { "gid_t", 4 },	{ "off_t", -8 },
	{ "loff_t", -8 }, { "umode_t", 2 }, { "uintptr_t", 8 }, { "intptr_t", -8 },
};

/* As int32, uint8_t, u64 and __s16. */
static const struct ktrace_datatype *find_sized(const char *name)
{
	static const char *const stems[] = { "uint", "int", "__u", "__s", "u", "s" };
	static const char *const widths[] = { "8", "16", "32", "64" };

	for (size_t i = 0; i < ARRAY_SIZE(stems); i++) {
		if (strncmp(name, stems[i], strlen(stems[i])) != 0)
			continue;
		for (size_t j = 0; j < ARRAY_SIZE(widths); j++) {
			const char *rest = name + strlen(stems[i]);
			size_t length = strlen(widths[j]);

			if (!strncmp(rest, widths[j], length) &&
			    (!rest[length] || (i < 2 && !strcmp(rest + length, "_t"))))
				return ktrace_integer(1 << j, i % 2);
		}
	}
	return NULL;
}

static const struct ktrace_datatype *find_by_words(const char *name)
{
	static const char *const words[] = { "signed", "unsigned", "char", "short", "int", "long" };
	uint32_t size = strstr(name, "char") ? 1 : strstr(name, "short") ? 2 : 4;

	for (const char *at = name; *at; at += strspn(at, " ")) {
		size_t length = strcspn(at, " "), i = 0;

		while (i < ARRAY_SIZE(words) &&
		       (strncmp(at, words[i], length) != 0 || words[i][length]))
			i++;
		if (i == ARRAY_SIZE(words))
			return NULL;
		at += length;
	}
	if (!strcmp(name, "char"))
		return &ktrace_char;
	return ktrace_integer(strstr(name, "long") ? 8 : size, !strstr(name, "unsigned"));
}

static const struct ktrace_datatype *find_usual(const char *name)
{
	if (!strcmp(name, "void"))
		return &ktrace_void;
	for (size_t i = 0; i < ARRAY_SIZE(integers); i++)
		if (!strcmp(name, integers[i].name))
			return ktrace_integer(abs(integers[i].size), integers[i].size < 0);
	return find_sized(name) ?: find_by_words(name);
}

static struct ktrace_meaning *find_declared(struct ktrace_script *script, const char *name)
{
	uint32_t number = ktrace_table_get(&script->types->numbers, name);

	return number ? &script->types->declared.items[number - 1] : NULL;
}

void ktrace_types_declare(struct ktrace_script *script, struct ktrace_meaning meaning)
{
	*ktrace_array_add(&script->types->declared) = meaning;
	*ktrace_table_at(&script->types->numbers, meaning.name) = script->types->declared.count;
}

void ktrace_types_announce(struct ktrace_script *script, const char *name)
{
	if (name)
		ktrace_types_declare(script, (struct ktrace_meaning){ name, &ktrace_void });
}

static bool is_record_name(const char *name)
{
	return !strncmp(name, "struct ", 7) || !strncmp(name, "union ", 6);
}

const struct ktrace_datatype *ktrace_types_find(struct ktrace_script *script, const char *name)
{
	const struct ktrace_meaning *declared = find_declared(script, name);
	const struct ktrace_datatype *usual = find_usual(name);
	struct ktrace_meaning meaning;

	if (declared || usual)
		return declared ? declared->type : usual;
	if (is_record_name(name))
		return ktrace_datatype_make(
			&script->arena,
			(struct ktrace_datatype){ KTRACE_DATA_RECORD, .name = name });
	if (!strncmp(name, "enum ", 5))
		return ktrace_integer(4, true);
	return ktrace_btf_find(script, name, &meaning) ? meaning.type : NULL;
}

bool ktrace_types_has_name(struct ktrace_script *script, const char *name)
{
	/* A constant is written in capitals, and BTF need not be read to tell. */
	if (!find_declared(script, name) && !strpbrk(name, "abcdefghijklmnopqrstuvwxyz"))
		return false;
	return ktrace_types_find(script, name);
}

bool ktrace_types_own_enumerator(struct ktrace_script *script, const char *name, int64_t *value)
{
	const struct ktrace_meaning *declared = find_declared(script, name);

	*value = declared ? declared->value : 0;
	return declared && !declared->type;
}

bool ktrace_types_enumerator(struct ktrace_script *script, const char *name, int64_t *value)
{
	struct ktrace_meaning meaning;
	bool is_found = ktrace_btf_find(script, name, &meaning);

	*value = meaning.value;
	return is_found && !meaning.type;
}

const struct ktrace_datatype *ktrace_types_parse(struct ktrace_script *script, const char *text)
{
	char *rest = ktrace_arena_copy(&script->arena, text, strcspn(text, "*"));
	const struct ktrace_datatype *type;
	const char *name = "", *word;

	while ((word = strsep(&rest, " ")))
		if (*word && !strstr(" const volatile __user __rcu ",
				     ktrace_arena_format(&script->arena, " %s ", word)))
			name = ktrace_arena_format(&script->arena, "%s%s%s", name, *name ? " " : "",
						   word);
	type = *name ? ktrace_types_find(script, name) : NULL;
	for (const char *star = strchr(text, '*'); star; star = strchr(star + 1, '*'))
		type = ktrace_pointer_to(&script->arena, type ?: &ktrace_void);
	return type;
}

void ktrace_types_offer(struct ktrace_script *script, struct ktrace_nearest *nearest, bool of_types)
{
	if (script->is_guessing)
		return;
	ktrace_array_for_each(meaning, &script->types->declared)
		if (!!meaning->type == of_types)
			ktrace_nearest_offer(nearest, meaning->name);
	ktrace_btf_offer(script, nearest, of_types);
}

const struct ktrace_datatype *ktrace_types_complete(struct ktrace_script *script,
						    const struct ktrace_datatype *type,
						    struct ktrace_excerpt span)
{
	struct ktrace_nearest nearest = { .wanted = type->name };
	struct ktrace_meaning meaning;

	if (type->kind != KTRACE_DATA_RECORD || type->is_complete)
		return type;
	if (type->file) {
		/* It came from BTF's cache, which owns it. */
		ktrace_btf_complete(script, (struct ktrace_datatype *)type);
		return type;
	}
	if (find_declared(script, type->name))
		return find_declared(script, type->name)->type;
	if (ktrace_btf_find(script, type->name, &meaning))
		return ktrace_types_complete(script, meaning.type, span);
	ktrace_types_offer(script, &nearest, true);
	ktrace_script_fail(script, span, "%s is not declared in the script, %s%s", type->name,
			   ktrace_types_have_btf(script) ? "nor in the kernel's BTF"
							 : "and this kernel has no BTF",
			   ktrace_nearest_hint(&nearest));
}

void ktrace_types_free(struct ktrace_types *types)
{
	if (!types)
		return;
	ktrace_array_for_each(file, &types->files)
		ktrace_btf_free(*file);
	free(types->files.items);
	free(types->declared.items);
	ktrace_table_free(&types->numbers);
}
