// SPDX-License-Identifier: GPL-2.0-only
#include "session/blocked.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/traced.h"

#define MOST_BYTES (1 << 20)

/* What has been fetched for the call that is being shown. */
static KTRACE_ARRAY(struct ktrace_field *) fetched;

static ssize_t read_at(pid_t pid, const char *file, void *to, size_t size, off_t offset)
{
	char *path = ktrace_format("/proc/%d/%s", pid, file);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? -1 : pread(fd, to, size, offset);

	free(path);
	if (fd >= 0)
		close(fd);
	return length;
}

/* Reads the start of a task's file in /proc as a string, and returns its length. */
static size_t read_proc(pid_t pid, const char *file, char *text, size_t room)
{
	ssize_t length = read_at(pid, file, text, room - 1, 0);

	text[MAX(length, 0)] = '\0';
	return MAX(length, 0);
}

const char *ktrace_task_name_read(pid_t pid)
{
	static char name[17];
	size_t length = read_proc(pid, "comm", name, sizeof(name));

	if (!length)
		return NULL;
	name[length - 1] = '\0';
	return name;
}

static void note_call(ktrace_blocked_t *blocked, pid_t tid)
{
	char text[256], header[EI_NIDENT], *at;
	struct ktrace_blocked_call *call;
	long number;

	read_proc(tid, "syscall", text, sizeof(text));
	number = strtol(text, &at, 10);
	if (at == text || number < 0)
		return;
	call = ktrace_array_add(blocked);
	call->tid = tid;
	call->syscall =
		ktrace_syscall_get(read_proc(tid, "exe", header, sizeof(header)) > EI_CLASS &&
					   header[EI_CLASS] == ELFCLASS32,
				   MIN(number, KTRACE_SYSCALL_OTHER));
	for (int i = 0; i < KTRACE_SYSCALL_ARGS; i++)
		call->slots[i] = strtoull(at, &at, 16);
	call->slots[KTRACE_SYSCALL_NUMBER_SLOT] = number;
}

static void adopt(ktrace_blocked_t *blocked, struct ktrace_strace *strace, pid_t pid, pid_t tid)
{
	struct ktrace_task_name name = { .pid = pid, .tid = tid };

	snprintf(name.comm, sizeof(name.comm), "%.15s", ktrace_task_name_read(tid) ?: "");
	ktrace_strace_adopt(strace, &name, false);
	note_call(blocked, tid);
}

void ktrace_blocked_adopt(ktrace_blocked_t *blocked, struct ktrace_strace *strace, pid_t pid,
			  bool all_threads)
{
	char *path = ktrace_format("/proc/%d/task", pid);
	DIR *threads = all_threads ? opendir(path) : NULL;
	size_t before = strace->task_count;

	free(path);
	if (!threads)
		adopt(blocked, strace, pid, pid);
	for (const struct dirent *entry; threads && (entry = readdir(threads));)
		if (entry->d_name[0] != '.')
			adopt(blocked, strace, pid, strtol(entry->d_name, NULL, 10));
	if (threads)
		closedir(threads);
	if (strace->style->quiet & KTRACE_QUIET_ATTACH)
		return;
	if (strace->task_count - before > 1)
		ktrace_strace_tell(strace, "Process %d attached with %zu threads", pid,
				   strace->task_count - before);
	else
		ktrace_strace_tell(strace, "Process %d attached", pid);
}

static void fetch_file(struct ktrace_field *field, pid_t tid, int fd)
{
	char *link = fd == AT_FDCWD ? ktrace_format("/proc/%d/cwd", tid)
				    : ktrace_format("/proc/%d/fd/%d", tid, fd);
	struct ktrace_file *file = (void *)(field + 1);
	ssize_t length = readlink(link, (char *)(file + 1), PATH_MAX);
	struct stat status;

	if (length > 0 && !stat(link, &status)) {
		*file = (struct ktrace_file){ status.st_ino, status.st_rdev, status.st_nlink,
					      status.st_mode };
		field->size = sizeof(*file) + length;
	}
	free(link);
}

static const struct ktrace_field *fetch(struct ktrace_view *view, uint64_t tag, size_t size,
					uint32_t kind)
{
	pid_t tid = ((struct ktrace_traced *)view)->name.tid;
	size_t room = kind ? sizeof(struct ktrace_file) + PATH_MAX : MIN(size, MOST_BYTES);
	struct ktrace_field *field = ktrace_calloc(1, sizeof(*field) + room);
	ssize_t got;

	*ktrace_array_add(&fetched) = field;
	if (kind == KTRACE_FIELD_FILE) {
		fetch_file(field, tid, tag);
		return field;
	}
	got = read_at(tid, "mem", field + 1, room, tag);
	if (got < 0)
		return NULL;
	field->size = kind ? strnlen((char *)(field + 1), got) : (size_t)got;
	return field;
}

void ktrace_blocked_show(ktrace_blocked_t *blocked, struct ktrace_strace *strace, uint64_t time)
{
	ktrace_array_for_each(call, blocked) {
		ktrace_strace_presume(strace, call->tid, time, call->syscall, call->slots, fetch);
		while (fetched.count)
			free(fetched.items[--fetched.count]);
	}
	blocked->count = 0;
}
