// SPDX-License-Identifier: GPL-2.0-only
/* Finds the function that a source line lies in. */
#include <dwarf.h>
#include <errno.h>
#include <string.h>

#include "libktrace/libktrace.h"
#include "symbols/names.h"
#include "symbols/unit.h"

struct hunt {
	const char *wanted;
	unsigned int line;
	struct ktrace_unit unit;
	const char *function, *rival;
	struct ktrace_location found;
};

static bool ends_with(const char *path, const char *tail)
{
	size_t length = strlen(path), tail_length = strlen(tail);

	return length >= tail_length && !strcmp(path + length - tail_length, tail) &&
	       (length == tail_length || path[length - tail_length - 1] == '/');
}

/* Either may have more leading folders than the other. @path can be relative to @unit's. */
static bool matches(Dwarf_Die *unit, const char *path, const char *wanted)
{
	char *whole;
	bool is_match;

	if (!path || !ends_with(wanted, path))
		return path && ends_with(path, wanted);
	whole = ktrace_format("%s/%s", ktrace_unit_folder(unit), path);
	is_match = wanted[0] == '/' || ends_with(whole, wanted);
	free(whole);
	return is_match;
}

static int consider(Dwarf_Die *function, void *context)
{
	struct hunt *hunt = context;
	struct ktrace_location at = ktrace_unit_declared(&hunt->unit, function);

	if (!matches(&hunt->unit.die, at.file, hunt->wanted) || !dwarf_diename(function))
		return DWARF_CB_OK;
	if (hunt->found.file && hunt->found.file != at.file)
		hunt->rival = at.file;
	hunt->found.file = hunt->found.file ?: at.file;
	if (KTRACE_LINE(at.position) <= hunt->line && at.position >= hunt->found.position) {
		hunt->found.position = at.position;
		hunt->function = dwarf_diename(function);
	}
	return DWARF_CB_OK;
}

static bool includes(Dwarf_Die *unit, const char *wanted)
{
	Dwarf_Files *files;
	size_t count;

	if (dwarf_getsrcfiles(unit, &files, &count))
		return false;
	while (count--)
		if (matches(unit, dwarf_filesrc(files, count, NULL, NULL), wanted))
			return true;
	return false;
}

static void search_units(struct hunt *hunt, Dwarf *dwarf, bool included)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	while (!dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL)) {
		if (included ? !includes(&die, hunt->wanted)
			     : !matches(&die, dwarf_diename(&die), hunt->wanted))
			continue;
		ktrace_unit_load(&hunt->unit, &die);
		dwarf_getfuncs(&die, consider, hunt, 0);
	}
}

int ktrace_names_function_on(const struct ktrace_image *image, const char *file, unsigned int line,
			     const char **function, const char **path)
{
	struct hunt hunt = { file, line };

	/* Looking among included files means reading every line table. */
	search_units(&hunt, image->dwarf, false);
	if (!hunt.found.file)
		search_units(&hunt, image->dwarf, true);
	ktrace_unit_free(&hunt.unit);

	if (!hunt.found.file)
		return ktrace_fail(-ENOENT, "%s has no code from a file '%s'", image->path, file);
	if (hunt.rival)
		return ktrace_fail(-ENOTUNIQ, "'%s' could be %s or %s: give more of its path", file,
				   hunt.found.file, hunt.rival);
	if (!hunt.function)
		return ktrace_fail(-ENOENT, "%s:%u is in no function", hunt.found.file, line);
	*function = hunt.function;
	*path = hunt.found.file;
	return 0;
}
