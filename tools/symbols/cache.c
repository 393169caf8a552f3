// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/cache.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* What the cache holds decides where a kernel is patched, so nobody else may have written it. */
static int keep_if_private(int fd)
{
	struct stat status;

	if (fd < 0 || (!fstat(fd, &status) && status.st_uid == geteuid() &&
		       !(status.st_mode & (S_IWGRP | S_IWOTH))))
		return fd;
	close(fd);
	return -1;
}

/* Opens the cache, and makes it if that leaves nothing of ours in another user's folder. */
static int open_cache(void)
{
	const char *cache = secure_getenv("XDG_CACHE_HOME"),
		   *steps[] = { ".cache", "ktrace", "index" };
	int folder = open(cache ?: secure_getenv("HOME") ?: "", O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (folder < 0 && cache && !mkdir(cache, 0700))
		folder = open(cache, O_PATH | O_DIRECTORY | O_CLOEXEC);
	for (size_t i = !!cache; i < ARRAY_SIZE(steps) && folder >= 0; i++) {
		int parent = folder;
		struct stat status;

		if (!fstat(parent, &status) &&
		    (status.st_uid == geteuid() || status.st_mode & S_ISVTX))
			mkdirat(parent, steps[i], 0700);
		folder = openat(parent, steps[i], O_PATH | O_DIRECTORY | O_CLOEXEC);
		close(parent);
	}
	return keep_if_private(folder);
}

bool ktrace_cache_read(struct ktrace_index *index, const char *name, enum ktrace_index_kind kind,
		       const struct ktrace_build_id *id, uint64_t stamp)
{
	int folder = open_cache(), fd;

	if (folder < 0)
		return false;
	fd = keep_if_private(openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
	close(folder);
	if (fd < 0)
		return false;
	if (!ktrace_index_map(index, fd, name, kind) &&
	    (strcmp(index->header->build_id.text, id->text) != 0 || index->header->stamp != stamp))
		ktrace_index_free(index);
	close(fd);
	return index->header;
}

void ktrace_cache_write(const struct ktrace_index *index, const char *name)
{
	int folder = open_cache();

	if (folder < 0)
		return;
	ktrace_index_write(index, folder, name, 0600);
	close(folder);
}

uint64_t ktrace_cache_stamp(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return 0;
	return (status.st_ctim.tv_sec * 1000000000ULL + status.st_ctim.tv_nsec) ^
	       status.st_ino << 32 ^ status.st_size;
}
