// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/kallsyms.h"

#include <string.h>
#include <sys/mman.h>

#include "base/file.h"
#include "symbols/symbol_name.h"

#define ADDRESS_DIGITS 16

/* strtoull() would be a fifth of a short trace's start-up. */
static uint64_t parse_address(const char *digits)
{
	uint64_t address = 0;

	for (int i = 0; i < ADDRESS_DIGITS; i++)
		address = address << 4 | ((digits[i] & 0xf) + 9 * (digits[i] >> 6));
	return address;
}

/* "ffffffffc0001000 t name\t[module]" */
static void add_line(struct ktrace_kallsyms *kallsyms, char *line, char *end, bool with_data)
{
	char *name = line + ADDRESS_DIGITS + 3, *module = NULL;
	struct ktrace_symbol *symbol;
	char type;

	if (name >= end)
		return;
	type = name[-2] | ('a' - 'A');
	/* Padding has symbols, and so has each start of code or data in an arm64 module. */
	if ((type != 't' && type != 'w' && !with_data) || ktrace_name_is_padding(name) ||
	    *name == '$')
		return;
	if (end[-1] == ']' && (module = strstr(name, "\t["))) {
		*module = end[-1] = '\0';
		module += 2;
		/* Generated code, which kallsyms lists as if it were in modules. */
		if (!strcmp(module, "bpf") || !strncmp(module, "__builtin__", 11))
			return;
	}

	symbol = ktrace_array_add(&kallsyms->symbols);
	*symbol = (struct ktrace_symbol){ parse_address(line), name, module };
	if (name[0] == '_' && !strcmp(name, "_sinittext"))
		kallsyms->init_start = symbol->address;
	else if (name[0] == '_' && !strcmp(name, "_einittext"))
		kallsyms->init_end = symbol->address;
}

static int read_symbols(struct ktrace_kallsyms *kallsyms, const char *path, bool with_data)
{
	char *line, *end;
	int error;

	*kallsyms = (struct ktrace_kallsyms){};
	error = ktrace_file_read(path, &kallsyms->text);
	if (error)
		return error;
	for (line = kallsyms->text; (end = strchr(line, '\n')); line = end + 1) {
		*end = '\0';
		add_line(kallsyms, line, end, with_data);
	}
	return 0;
}

int ktrace_kallsyms_read(struct ktrace_kallsyms *kallsyms, const char *path)
{
	return read_symbols(kallsyms, path, false);
}

int ktrace_kallsyms_read_all(struct ktrace_kallsyms *kallsyms)
{
	return read_symbols(kallsyms, KTRACE_KALLSYMS, true);
}

void ktrace_kallsyms_free(struct ktrace_kallsyms *kallsyms)
{
	free(kallsyms->symbols.items);
	if (kallsyms->mapped)
		munmap(kallsyms->text, kallsyms->mapped);
	else
		free(kallsyms->text);
	*kallsyms = (struct ktrace_kallsyms){};
}
