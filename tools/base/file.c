// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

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

int ktrace_file_replace(int folder, const char *name, mode_t mode, const void *bytes, size_t size)
{
	char *draft = ktrace_format("%s.%08x", name, arc4random());
	int fd = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode), error = 0;
	FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
	bool written = file && fwrite(bytes, 1, size, file) == size;

	if (!file || fclose(file) || !written || renameat(folder, draft, folder, name))
		error = ktrace_fail(-errno, "%s: %m", name);
	if (error && fd >= 0)
		unlinkat(folder, draft, 0);
	free(draft);
	return error;
}
