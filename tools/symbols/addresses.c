// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/addresses.h"

#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "symbols/sorted.h"

#define RECHECK_NS 100000000
/* No function or variable is longer, so an address this far past a symbol is not in it. */
#define LONGEST_SYMBOL (16 << 20)

/* The lines of /proc/modules, without the counts of users, which change. */
static char *list_modules(void)
{
	char *text, *out;

	if (ktrace_file_read("/proc/modules", &text) || !text)
		return ktrace_strdup("");
	out = text;
	for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;) {
		const char *address = strstr(line, " 0x") ?: "";
		size_t length = strcspn(line, " ");

		out = (char *)memmove(out, line, length) + length;
		length = strlen(address);
		out = (char *)memmove(out, address, length) + length;
	}
	*out = '\0';
	return text;
}

static void read_symbols(struct ktrace_addresses *addresses)
{
	*ktrace_array_add(&addresses->old_texts) = addresses->kallsyms.text;
	free(addresses->kallsyms.symbols.items);
	free(addresses->modules);
	addresses->modules = list_modules();
	ktrace_kallsyms_read_all(&addresses->kallsyms);
	addresses->is_sorted = false;
}

const struct ktrace_symbol *ktrace_addresses_find(struct ktrace_addresses *addresses,
						  const char *name)
{
	if (!addresses->modules)
		read_symbols(addresses);
	ktrace_array_for_each(symbol, &addresses->kallsyms.symbols)
		if (!strcmp(symbol->name, name))
			return symbol;
	return NULL;
}

/* Of the names of one address, the kernel lists its best first, and that one must come last. */
static int compare_symbols(const void *one, const void *other)
{
	const struct ktrace_symbol *left = one, *right = other;

	if (left->address != right->address)
		return left->address < right->address ? -1 : 1;
	return (left->name < right->name) - (left->name > right->name);
}

/* Returns the index of the first symbol past @address. */
static size_t search(struct ktrace_addresses *addresses, uint64_t address)
{
	if (!addresses->is_sorted)
		ktrace_array_sort(&addresses->kallsyms.symbols, compare_symbols);
	addresses->is_sorted = true;
	return ktrace_array_rank(&addresses->kallsyms.symbols, address + 1);
}

static bool have_modules_changed(struct ktrace_addresses *addresses)
{
	uint64_t now = ktrace_clock_read(CLOCK_MONOTONIC);
	char *modules;
	bool differs;

	if (now - addresses->checked_at < RECHECK_NS)
		return false;
	addresses->checked_at = now;
	modules = list_modules();
	differs = strcmp(modules, addresses->modules);
	free(modules);
	return differs;
}

const struct ktrace_symbol *ktrace_addresses_name(struct ktrace_addresses *addresses,
						  uint64_t address)
{
	const struct ktrace_symbol *symbol;
	size_t next;

	if ((int64_t)address >= 0)
		return NULL;
	if (!addresses->modules || have_modules_changed(addresses))
		read_symbols(addresses);
	next = search(addresses, address);
	symbol = next ? &addresses->kallsyms.symbols.items[next - 1] : NULL;
	return symbol && address - symbol->address < LONGEST_SYMBOL ? symbol : NULL;
}

void ktrace_addresses_free(struct ktrace_addresses *addresses)
{
	ktrace_array_for_each(text, &addresses->old_texts)
		free(*text);
	free(addresses->old_texts.items);
	free(addresses->modules);
	ktrace_kallsyms_free(&addresses->kallsyms);
}
