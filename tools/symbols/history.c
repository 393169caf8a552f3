// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/history.h"

#include <errno.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/table.h"
#include "libktrace/libktrace.h"
#include "symbols/changes.h"

#define VDSO "[vdso]"
#define BUCKETS 4096
#define SECOND 1000000000ULL
/* Past this many, those that have ended are forgotten once their events must have been read. */
#define MOST_LIVES 32768
#define KEEP_ENDED (60 * SECOND)
#define MOST_HELD_FILES 256
/* An open file keeps its mount busy, which is not for long to happen to a bystander. */
#define HOLD_UNUSED (5 * SECOND)

struct file {
	struct ktrace_code_file public;
	char *key;
	struct ktrace_build_id id;
	int fd; /* held until the image is needed, or -1 */
	uint64_t held_since;
	bool is_read;
};

struct region {
	uint64_t since;
	struct ktrace_mapping mapping;
	struct file *file; /* NULL for code that has none */
};

/* A process from its fork or an exec up to the next. */
struct life {
	struct life *next; /* in its bucket, which has the newest first */
	pid_t pid;
	uint64_t start, end, looked;
	KTRACE_ARRAY(struct region) regions; /* the newest last */
};

struct ktrace_history {
	pthread_mutex_t lock; /* guards all below, but for the descriptors that the thread polls */
	pthread_t thread;
	bool has_thread, follows_all;
	struct ktrace_changes changes;
	uint64_t known_until, swept;
	struct life *buckets[BUCKETS];
	size_t life_count, held_count;
	KTRACE_ARRAY(struct file *) files;
	struct ktrace_name_table file_numbers;
};

static struct life *find_life(const struct ktrace_history *history, pid_t pid, uint64_t time)
{
	struct life *life = history->buckets[(unsigned int)pid % BUCKETS];

	while (life && (life->pid != pid || life->start > time))
		life = life->next;
	return life;
}

static struct life *add_life(struct ktrace_history *history, pid_t pid, uint64_t start)
{
	struct life **link = &history->buckets[(unsigned int)pid % BUCKETS];
	struct life *life = ktrace_calloc(1, sizeof(*life));

	while (*link && (*link)->start > start)
		link = &(*link)->next;
	*life = (struct life){ *link, pid, start };
	history->life_count++;
	return *link = life;
}

static const struct region *find_region(const struct life *life, uint64_t time, uint64_t address)
{
	for (size_t i = life->regions.count; i--;) {
		const struct region *region = &life->regions.items[i];

		if (address >= region->mapping.start && address < region->mapping.end &&
		    region->since <= time)
			return region;
	}
	return NULL;
}

static struct file *file_for(struct ktrace_history *history, const struct ktrace_mapping *mapping,
			     const struct ktrace_build_id *id)
{
	char *key = ktrace_format("%s %ju %ju %s", id->text, (uintmax_t)mapping->device,
				  (uintmax_t)mapping->inode, mapping->path);
	uint32_t *number = ktrace_table_at(&history->file_numbers, key);
	struct file *file;

	if (*number) {
		free(key);
		return history->files.items[*number - 1];
	}
	file = *ktrace_array_add(&history->files) = ktrace_calloc(1, sizeof(*file));
	*file = (struct file){ { ktrace_strdup(mapping->path) }, key, *id, -1 };
	*number = history->files.count;
	return file;
}

static void let_go(struct ktrace_history *history, struct file *file)
{
	if (file->fd < 0)
		return;
	close(file->fd);
	file->fd = -1;
	history->held_count--;
}

static void add_region(struct ktrace_history *history, struct life *life,
		       const struct ktrace_change *change)
{
	struct region region = { change->time, change->mapping };
	struct file *file = NULL;

	if (region.mapping.inode || change->id.text[0] || !strcmp(region.mapping.path, VDSO))
		file = file_for(history, &region.mapping, &change->id);
	region.file = file;
	region.mapping.path = file ? file->public.path : NULL;
	/* Code with no file matters only where it takes the place of some that had one. */
	if (!file && !(find_region(life, UINT64_MAX, region.mapping.start) ?: &region)->file)
		return;
	*ktrace_array_add(&life->regions) = region;

	if (!file || file->public.image || file->fd >= 0 || *file->public.path != '/' ||
	    history->held_count == MOST_HELD_FILES || (history->follows_all && !change->time))
		return;
	file->fd = ktrace_mapping_open(&region.mapping, life->pid);
	file->held_since = change->time;
	file->is_read &= file->fd < 0;
	history->held_count += file->fd >= 0;
}

/* Adds what the process has now and the history lacks, as if it had always been there. */
static void look_at(struct ktrace_history *history, struct life *life)
{
	struct ktrace_mappings mappings;

	life->looked = history->known_until;
	ktrace_mappings_read(&mappings, life->pid);
	ktrace_array_for_each(mapping, &mappings)
		if (!find_region(life, UINT64_MAX, mapping->start))
			add_region(history, life, &(struct ktrace_change){ .mapping = *mapping });
	ktrace_mappings_free(&mappings);
}

static void take_change(void *context, const struct ktrace_change *change)
{
	struct ktrace_history *history = context;
	struct life *life = find_life(history, change->pid, change->time), *parent, *child;

	if (life && change->kind != KTRACE_CHANGE_MAP && !life->end)
		life->end = change->time;
	if (change->kind == KTRACE_CHANGE_MAP && life)
		add_region(history, life, change);
	if (change->kind == KTRACE_CHANGE_EXEC && (life || history->follows_all))
		add_life(history, change->pid, change->time);
	parent = change->kind == KTRACE_CHANGE_FORK
			 ? find_life(history, change->parent, change->time)
			 : NULL;
	if (!parent)
		return;
	child = add_life(history, change->pid, change->time);
	ktrace_array_for_each(region, &parent->regions)
		*ktrace_array_add(&child->regions) = *region;
}

static void forget_lives(struct ktrace_history *history, bool all)
{
	for (size_t i = 0; i < BUCKETS; i++) {
		for (struct life **link = &history->buckets[i], *life; (life = *link);) {
			if (!all && (!life->end || life->end + KEEP_ENDED > history->known_until)) {
				link = &life->next;
				continue;
			}
			*link = life->next;
			free(life->regions.items);
			free(life);
			history->life_count--;
		}
	}
}

static void catch_up(struct ktrace_history *history)
{
	history->known_until = ktrace_changes_read(&history->changes, take_change, history);
	if (history->swept + SECOND > history->known_until)
		return;
	history->swept = history->known_until;
	if (history->life_count > MOST_LIVES)
		forget_lives(history, false);
	ktrace_array_for_each(file, &history->files)
		if (history->follows_all &&
		    (*file)->held_since + HOLD_UNUSED < history->known_until)
			let_go(history, *file);
}

static void *follow(void *context)
{
	struct ktrace_history *history = context;

	for (int timeout_ms = 0;;) {
		poll(history->changes.fds.items, history->changes.fds.count, timeout_ms);
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
		pthread_mutex_lock(&history->lock);
		catch_up(history);
		timeout_ms = history->changes.pending.count ? 0 : 1000;
		pthread_mutex_unlock(&history->lock);
		pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
	}
	return NULL;
}

static void add_tree(struct ktrace_history *history, pid_t pid)
{
	char *pattern = ktrace_format("/proc/%d/task/*/children", pid), *text, *at;
	glob_t lists = {};

	if (!find_life(history, pid, 0)) {
		look_at(history, add_life(history, pid, 0));
		glob(pattern, GLOB_NOSORT, NULL, &lists);
	}
	for (size_t i = 0; i < lists.gl_pathc; i++) {
		ktrace_file_read(lists.gl_pathv[i], &text);
		for (at = text; at && (pid = strtol(at, &at, 10));)
			add_tree(history, pid);
		free(text);
	}
	globfree(&lists);
	free(pattern);
}

static void add_all(struct ktrace_history *history)
{
	glob_t processes = {};

	glob("/proc/[1-9]*", GLOB_NOSORT, NULL, &processes);
	for (size_t i = 0; i < processes.gl_pathc; i++)
		look_at(history,
			add_life(history, strtol(basename(processes.gl_pathv[i]), NULL, 10), 0));
	globfree(&processes);
}

/* Signals are for the thread that reads the events. */
static int start_thread(struct ktrace_history *history)
{
	sigset_t all, before;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	error = pthread_create(&history->thread, NULL, follow, history);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	history->has_thread = !error;
	return error ? ktrace_fail(-error, "cannot start a thread: %s", strerror(error)) : 0;
}

int ktrace_history_open(struct ktrace_history **made, const pid_t *roots, size_t count)
{
	struct ktrace_history *history = ktrace_calloc(1, sizeof(*history));
	int error = ktrace_changes_open(&history->changes);

	pthread_mutex_init(&history->lock, NULL);
	history->follows_all = !count;
	if (!error && !count)
		add_all(history);
	for (size_t i = 0; i < count && !error; i++)
		add_tree(history, roots[i]);
	error = error ?: start_thread(history);
	if (error)
		ktrace_history_close(history);
	*made = error ? NULL : history;
	return error;
}

void ktrace_history_close(struct ktrace_history *history)
{
	if (!history)
		return;
	if (history->has_thread) {
		pthread_cancel(history->thread);
		pthread_join(history->thread, NULL);
	}
	ktrace_changes_close(&history->changes);
	forget_lives(history, true);
	ktrace_array_for_each(file, &history->files) {
		let_go(history, *file);
		ktrace_image_close((*file)->public.image);
		free((*file)->public.path);
		free((*file)->key);
		free(*file);
	}
	free(history->files.items);
	ktrace_table_free(&history->file_numbers);
	free(history);
}

/* Each 64-bit process has the same one as we do. */
static int open_vdso(void)
{
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	int fd = header ? memfd_create(VDSO, MFD_CLOEXEC) : -1;

	if (fd >= 0 && write(fd, header,
			     header->e_shoff + (size_t)header->e_shnum * header->e_shentsize) < 0) {
		close(fd);
		return -1;
	}
	return fd;
}

/* This takes long, so it lets the thread work meanwhile. Names from another build would be lies. */
static void read_file(struct ktrace_history *history, struct region region, pid_t pid)
{
	struct file *file = region.file;
	struct ktrace_image *image = NULL;
	int fd = file->fd;
	char *root;

	history->held_count -= fd >= 0;
	file->fd = -1;
	pthread_mutex_unlock(&history->lock);
	root = ktrace_process_root(pid);
	if (fd < 0)
		fd = strcmp(file->public.path, VDSO) ? ktrace_mapping_open(&region.mapping, pid)
						     : open_vdso();
	if (fd >= 0) {
		ktrace_image_open_symbols(&image, fd, file->public.path, root);
		close(fd);
	}
	if (image && file->id.text[0] && strcmp(file->id.text, image->build_id.text) != 0) {
		ktrace_image_close(image);
		image = NULL;
	}
	free(root);
	pthread_mutex_lock(&history->lock);
	file->public.image = image;
	file->is_read = true;
}

const struct ktrace_code_file *ktrace_history_find(struct ktrace_history *history, pid_t pid,
						   uint64_t time, uint64_t address,
						   uint64_t *offset)
{
	const struct region *region;
	struct file *file;
	struct life *life;

	pthread_mutex_lock(&history->lock);
	if (time >= history->known_until)
		catch_up(history);
	life = find_life(history, pid, time) ?: add_life(history, pid, 0);
	region = find_region(life, time, address);
	/* Its record may have been lost, or made on a CPU that came online later. */
	if (!region && !life->end &&
	    (!life->looked || life->looked + SECOND < history->known_until)) {
		look_at(history, life);
		region = find_region(life, time, address);
	}
	file = region ? region->file : NULL;
	*offset = region ? address - region->mapping.start + region->mapping.offset : 0;
	if (file && !file->is_read)
		read_file(history, *region, pid);
	pthread_mutex_unlock(&history->lock);
	return file ? &file->public : NULL;
}
