// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/mappings.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/file.h"
#include "libktrace/libktrace.h"

#define READING (O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)
#define DELETED " (deleted)"

bool ktrace_mapping_trim_path(char *path)
{
	size_t length = strlen(path);
	bool is_deleted =
		length > strlen(DELETED) && !strcmp(path + length - strlen(DELETED), DELETED);

	if (is_deleted)
		path[length - strlen(DELETED)] = '\0';
	return is_deleted;
}

/* "START-END r-xp OFFSET MAJOR:MINOR INODE    PATH" */
static void add_line(struct ktrace_mappings *mappings, char *line)
{
	struct ktrace_mapping mapping;
	unsigned int major;

	mapping.start = strtoull(line, &line, 16);
	mapping.end = strtoull(line + 1, &line, 16);
	if (line[3] != 'x')
		return;
	mapping.offset = strtoull(line + strlen(" r-xp"), &line, 16);
	major = strtoul(line, &line, 16);
	mapping.device = makedev(major, strtoul(line + 1, &line, 16));
	mapping.inode = strtoull(line, &line, 10);
	line += strspn(line, " ");
	mapping.path = line;
	mapping.is_deleted = ktrace_mapping_trim_path(line);
	*ktrace_array_add(mappings) = mapping;
}

int ktrace_mappings_read(struct ktrace_mappings *mappings, pid_t pid)
{
	char *path = ktrace_format("/proc/%d/maps", pid), *rest, *line;
	int error;

	*mappings = (struct ktrace_mappings){};
	error = ktrace_file_read(path, &mappings->text);
	for (rest = mappings->text; !error && (line = strsep(&rest, "\n")) && *line;)
		add_line(mappings, line);
	free(path);
	return error == -ENOENT ? ktrace_fail(-ESRCH, "there is no process %d", pid) : error;
}

void ktrace_mappings_free(struct ktrace_mappings *mappings)
{
	free(mappings->items);
	free(mappings->text);
}

int ktrace_process_open(pid_t pid, const char *path)
{
	struct open_how how = { .flags = READING, .resolve = RESOLVE_IN_ROOT };
	char *name = ktrace_format("/proc/%d/root", pid);
	int root = open(name, O_PATH | O_CLOEXEC);
	int fd = root < 0 ? -1 : syscall(SYS_openat2, root, path, &how, sizeof(how));

	if (fd < 0)
		fd = ktrace_fail(-errno, "%s: %m", path);
	if (root >= 0)
		close(root);
	free(name);
	return fd;
}

/* The device is left out: on overlayfs and btrfs, stat() tells another than the mapping does. */
static int keep_if_same(int fd, const struct ktrace_mapping *mapping)
{
	struct stat status;

	if (fd < 0 || !mapping->inode || (!fstat(fd, &status) && status.st_ino == mapping->inode))
		return fd;
	close(fd);
	return -ESTALE;
}

/* map_files takes privilege, and a process that is still there. */
int ktrace_mapping_open(const struct ktrace_mapping *mapping, pid_t pid)
{
	char *exact = ktrace_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, mapping->start,
				    mapping->end);
	int fd = keep_if_same(open(exact, READING), mapping);

	if (fd < 0)
		fd = keep_if_same(ktrace_process_open(pid, mapping->path), mapping);
	if (fd < 0)
		fd = keep_if_same(open(mapping->path, READING), mapping);
	free(exact);
	if (fd < 0)
		return ktrace_fail(-ENOENT, "cannot open the %s that process %d has mapped",
				   mapping->path, pid);
	return fd;
}

static bool is_ours(pid_t pid, const char *what)
{
	char *theirs = ktrace_format("/proc/%d/%s", pid, what);
	char *ours = ktrace_format("/proc/self/%s", what);
	struct stat one, other;
	bool is_same = stat(theirs, &one) || stat(ours, &other) ||
		       (one.st_dev == other.st_dev && one.st_ino == other.st_ino);

	free(ours);
	free(theirs);
	return is_same;
}

char *ktrace_process_root(pid_t pid)
{
	return is_ours(pid, "ns/mnt") && is_ours(pid, "root") ? NULL
							      : ktrace_format("/proc/%d/root", pid);
}
