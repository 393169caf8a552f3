// SPDX-License-Identifier: GPL-2.0-only
/* Where the debug info of a subject is to be had. */
#include <glob.h>
#include <string.h>

#include "base/file.h"
#include "why/subject.h"

/* dpkg lists each package's files in PACKAGE[:ARCH].list, some of them without "/usr". */
static char *find_package(const char *file)
{
	char *line = ktrace_format("\n%s\n", file), *package = NULL, *text;
	char *merged = ktrace_format("\n%s\n", file + (strncmp(file, "/usr/", 5) ? 0 : 4));
	glob_t lists = {};

	glob("/var/lib/dpkg/info/*.list", GLOB_NOSORT, NULL, &lists);
	for (size_t i = 0; i < lists.gl_pathc && !package; i++) {
		const char *name = basename(lists.gl_pathv[i]);

		if (!ktrace_file_read(lists.gl_pathv[i], &text) &&
		    (strstr(text, line) || strstr(text, merged)))
			package = ktrace_format(
				"%.*s", (int)((strchr(name, ':') ?: strrchr(name, '.')) - name),
				name);
		free(text);
	}
	globfree(&lists);
	free(merged);
	free(line);
	return package;
}

char *ktrace_subject_advice(const struct ktrace_subject *subject)
{
	char *package, *advice;

	if (subject->kallsyms.text)
		return ktrace_atlas_kernel_advice(subject->module);
	package = subject->file ? find_package(subject->file) : NULL;
	if (!package)
		return ktrace_strdup(
			"build it with -g, install its debug package, or set DEBUGINFOD_URLS");
	advice = ktrace_format("install %s-%s, or set DEBUGINFOD_URLS", package,
			       strcmp(package, "libc6") ? "dbgsym" : "dbg");
	free(package);
	return advice;
}
