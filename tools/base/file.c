// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "libktrace/libktrace.h"

int ktrace_file_read(const char *path, char **text)
{
	FILE *file = fopen(path, "re");
	size_t room = 0;
	int error = 0;

	*text = NULL;
	if (!file)
		return ktrace_fail(-errno, "%s: %m", path);
	if (getdelim(text, &room, '\0', file) < 0) {
		if (!feof(file))
			error = ktrace_fail(-errno, "%s: %m", path);
		free(*text);
		*text = error ? NULL : ktrace_strdup("");
	}
	fclose(file);
	return error;
}
