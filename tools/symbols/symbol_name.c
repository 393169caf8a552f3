// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/symbol_name.h"

#include <string.h>

#include "base/memory.h"

size_t ktrace_name_stem_length(const char *symbol)
{
	return strcspn(symbol, ".@");
}

char *ktrace_name_stem(const char *symbol)
{
	return ktrace_format("%.*s", (int)ktrace_name_stem_length(symbol), symbol);
}

bool ktrace_name_has_suffix(const char *symbol)
{
	return symbol[ktrace_name_stem_length(symbol)] == '.';
}

bool ktrace_name_is_padding(const char *symbol)
{
	return !strncmp(symbol, "__pfx_", 6) || !strncmp(symbol, "__cfi_", 6);
}

bool ktrace_name_is_part(const char *symbol)
{
	return strstr(symbol, ".part.");
}

bool ktrace_name_is_cold(const char *symbol)
{
	return strstr(symbol, ".cold");
}

bool ktrace_name_keeps_arguments(const char *symbol)
{
	return !ktrace_name_has_suffix(symbol) ||
	       (strstr(symbol, ".lto_priv.") && !strstr(symbol, ".isra") &&
		!strstr(symbol, ".constprop"));
}

bool ktrace_name_derives(const char *symbol, const char *function)
{
	size_t length = strlen(function);

	return !strncmp(symbol, function, length) && (!symbol[length] || symbol[length] == '.');
}
