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

/* A call is decoded for nothing but to learn what memory that needs. */
struct rehearsal {
	struct ktrace_view view;
	pid_t tid;
	KTRACE_ARRAY(struct ktrace_field *) fields;
	struct ktrace_text pieces;
};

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
	struct rehearsal *rehearsal = (struct rehearsal *)view;
	size_t room = kind ? sizeof(struct ktrace_file) + PATH_MAX : MIN(size, MOST_BYTES);
	struct ktrace_field *field = ktrace_calloc(1, sizeof(*field) + room + sizeof(tag));

	*ktrace_array_add(&rehearsal->fields) = field;
	field->flags = kind;
	if (kind == KTRACE_FIELD_FILE) {
		fetch_file(field, rehearsal->tid, tag);
	} else {
		ssize_t got = read_at(rehearsal->tid, "mem", field + 1, room, tag);

		if (got < 0)
			return NULL;
		field->size = kind ? strnlen((char *)(field + 1), got) : (size_t)got;
		memset((char *)(field + 1) + field->size, 0, sizeof(tag));
	}
	ktrace_text_add(&rehearsal->pieces, &tag, sizeof(tag));
	ktrace_text_add(&rehearsal->pieces, field,
			sizeof(*field) + roundup(field->size, sizeof(tag)));
	return field;
}

static void fetch_pieces(struct ktrace_adopted *adopted, const struct ktrace_syscall_wishes *wishes)
{
	const struct ktrace_syscall *syscall =
		ktrace_syscall_subcall(adopted->syscall, adopted->slots[0]) ?: adopted->syscall;
	struct ktrace_call_style style = wishes->style;
	struct ktrace_text line = {}, dump = {};
	struct rehearsal rehearsal = {
		.view = { .style = &style,
			  .text = &line,
			  .syscall = syscall,
			  .manner = wishes->manners[syscall->index],
			  .dump = style.dumps & syscall->traits ? &dump : NULL,
			  .fetch = fetch },
		.tid = adopted->name.tid,
	};

	style.names_pids = false;
	if (rehearsal.view.manner & KTRACE_TRACED)
		ktrace_decode_entry(&rehearsal.view, adopted->slots);
	adopted->pieces = (uint64_t *)rehearsal.pieces.start;
	adopted->piece_words = ktrace_text_length(&rehearsal.pieces) / sizeof(uint64_t);
	ktrace_array_for_each(field, &rehearsal.fields)
		free(*field);
	free(rehearsal.fields.items);
	ktrace_text_free(&line);
	ktrace_text_free(&dump);
}

static void survey_thread(ktrace_adopted_t *all, pid_t pid, pid_t tid,
			  const struct ktrace_syscall_wishes *wishes)
{
	struct ktrace_adopted *adopted = ktrace_array_add(all);
	char text[256], header[EI_NIDENT], *at;
	long number;

	adopted->name = (struct ktrace_task_name){ .pid = pid, .tid = tid };
	snprintf(adopted->name.comm, sizeof(adopted->name.comm), "%.15s",
		 ktrace_task_name_read(tid) ?: "");
	read_proc(tid, "syscall", text, sizeof(text));
	number = strtol(text, &at, 10);
	if (at == text || number < 0 || wishes->tally_in_kernel)
		return;
	adopted->syscall =
		ktrace_syscall_get(read_proc(tid, "exe", header, sizeof(header)) > EI_CLASS &&
					   header[EI_CLASS] == ELFCLASS32,
				   MIN(number, KTRACE_SYSCALL_OTHER));
	for (int i = 0; i < KTRACE_SYSCALL_ARGS; i++)
		adopted->slots[i] = strtoull(at, &at, 16);
	adopted->slots[KTRACE_SYSCALL_NUMBER_SLOT] = number;
	fetch_pieces(adopted, wishes);
}

void ktrace_blocked_survey(ktrace_adopted_t *all, const struct ktrace_trace_options *options,
			   const struct ktrace_syscall_wishes *wishes)
{
	for (const pid_t *pid = options->pids; pid < options->pids + options->pid_count; pid++) {
		char *path = ktrace_format("/proc/%d/task", *pid);
		DIR *threads = options->tree_kind != KTRACE_TARGET_THREAD ? opendir(path) : NULL;
		size_t before = all->count;

		for (const struct dirent *entry; threads && (entry = readdir(threads));)
			if (entry->d_name[0] != '.')
				survey_thread(all, *pid, strtol(entry->d_name, NULL, 10), wishes);
		if (all->count == before)
			survey_thread(all, *pid, *pid, wishes);
		all->items[all->count - 1].threads = all->count - before;
		if (threads)
			closedir(threads);
		free(path);
	}
}

void ktrace_blocked_free(ktrace_adopted_t *all)
{
	ktrace_array_for_each(adopted, all)
		free(adopted->pieces);
	free(all->items);
	*all = (ktrace_adopted_t){};
}

void ktrace_blocked_adopt(struct ktrace_strace *strace, const struct ktrace_adopted *adopted)
{
	ktrace_strace_adopt(strace, &adopted->name, false);
	if (!adopted->threads || strace->style->quiet & KTRACE_QUIET_ATTACH)
		return;
	if (adopted->threads > 1)
		ktrace_strace_tell(strace, "Process %u attached with %u threads", adopted->name.pid,
				   adopted->threads);
	else
		ktrace_strace_tell(strace, "Process %u attached", adopted->name.pid);
}
