// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/user_file.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <paths.h>
#include <string.h>
#include <unistd.h>

#include "base/pattern.h"
#include "libktrace/libktrace.h"
#include "symbols/libraries.h"
#include "symbols/mappings.h"

struct search {
	struct ktrace_user_space *space;
	pid_t pid;
	char *root; /* the process's, if it is not ours */
	struct ktrace_user_files *found;
};

static void free_file(struct ktrace_user_file *file)
{
	ktrace_atlas_close(&file->atlas);
	free(file->usdts.items);
	free(file->usdt_error);
	close(file->fd);
	free(file);
}

static bool is_same_file(const struct stat *one, const struct stat *other)
{
	return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

static int read_file(struct search *search, struct ktrace_user_file *file, const char *path)
{
	int error = ktrace_image_open_symbols(&file->atlas.image, file->fd, path, search->root);

	if (error)
		return error;
	if (file->atlas.image->relocatable || file->atlas.image->kernel)
		return ktrace_fail(-ENOEXEC, "%s is not a program or a shared library", path);
	if (ktrace_usdts_read(&file->usdts, file->atlas.image))
		file->usdt_error = ktrace_strdup(ktrace_error());
	return 0;
}

/* Takes @fd, which may be an error. */
static int add_open(struct search *search, int fd, const char *path, bool is_mapped)
{
	struct ktrace_user_file *file = NULL;
	struct stat status = {};
	int error;

	if (fd < 0)
		return fd;
	fstat(fd, &status);
	ktrace_array_for_each(known, &search->space->files)
		if (is_same_file(&(*known)->status, &status))
			file = *known;
	if (file) {
		close(fd);
	} else {
		file = ktrace_calloc(1, sizeof(*file));
		*file = (struct ktrace_user_file){ fd, status, is_mapped };
		error = read_file(search, file, path);
		if (error) {
			free_file(file);
			return error;
		}
		*ktrace_array_add(&search->space->files) = file;
	}
	ktrace_array_for_each(known, search->found)
		if (*known == file)
			return 0;
	*ktrace_array_add(search->found) = file;
	return 0;
}

/* A process that has a root of its own means its own file by a path, if it has one. */
static int add_path(struct search *search, const char *path)
{
	int fd = search->root && *path == '/' ? ktrace_process_open(search->pid, path) : -1;

	if (fd >= 0)
		return add_open(search, fd, path, true);
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	return fd < 0 ? ktrace_fail(-errno, "%s: %m", path) : add_open(search, fd, path, false);
}

static int add_program(struct search *search)
{
	char *link, path[PATH_MAX] = "", *real;
	int fd, error;

	if (!search->pid && !search->space->command)
		return ktrace_fail(
			-EINVAL, "with no process or command to trace, the probe must name a file");
	if (!search->pid) {
		real = realpath(search->space->command, NULL);
		error = add_path(search, real ?: search->space->command);
		free(real);
		return error;
	}
	link = ktrace_format("/proc/%d/exe", search->pid);
	fd = readlink(link, path, sizeof(path) - 1) < 0 ? -1 : open(link, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		fd = ktrace_fail(-errno, "cannot open the program of process %d: %m", search->pid);
	free(link);
	ktrace_mapping_trim_path(path);
	return add_open(search, fd, path, true);
}

static const struct ktrace_image *program_of(const struct search *search)
{
	struct ktrace_user_files found = {};
	struct search inner = { search->space, search->pid, search->root, &found };
	const struct ktrace_image *image = NULL;

	if (!add_program(&inner) && found.items)
		image = found.items[0]->atlas.image;
	free(found.items);
	return image;
}

/* What a process runs comes first: its file may since have been replaced or deleted. */
static int add_mapped(struct search *search, const char *name)
{
	char *real = search->root ? NULL : realpath(name, NULL);
	struct ktrace_mappings mappings;
	int error = ktrace_mappings_read(&mappings, search->pid);

	ktrace_array_for_each(mapping, &mappings) {
		bool is_wanted = strchr(name, '/') ? ktrace_matches(real ?: name, mapping->path)
						   : ktrace_library_is_named(mapping->path, name);

		if (error || !mapping->inode || !is_wanted)
			continue;
		error = add_open(search, ktrace_mapping_open(mapping, search->pid), mapping->path,
				 true);
		if (error == -ENOEXEC && ktrace_is_glob(name))
			error = 0;
	}
	ktrace_mappings_free(&mappings);
	free(real);
	return error;
}

/* Those that are not code that ktrace reads are passed over. */
static bool add_first(struct search *search, struct ktrace_strings *paths, bool takes_all)
{
	bool has_any = false;

	ktrace_array_for_each(path, paths)
		if (takes_all || !has_any)
			has_any |= !add_path(search, *path);
	ktrace_strings_free(paths);
	return has_any;
}

static bool add_library(struct search *search, const char *name)
{
	struct ktrace_strings paths = {};

	ktrace_library_search(name, program_of(search), search->root ?: "", &paths);
	return add_first(search, &paths, ktrace_is_glob(name));
}

static bool add_from_path(struct search *search, const char *name)
{
	char *folders = ktrace_strdup(getenv("PATH") ?: _PATH_DEFPATH), *rest = folders;
	const char *command = search->space->command;
	struct ktrace_strings paths = {};

	if (command && !strcmp(basename(command), name))
		*ktrace_array_add(&paths) = ktrace_strdup(command);
	while (rest)
		*ktrace_array_add(&paths) = ktrace_format("%s/%s", strsep(&rest, ":"), name);
	free(folders);
	return add_first(search, &paths, false);
}

static int add_glob(struct search *search, const char *pattern)
{
	struct ktrace_strings paths = {};
	glob_t matches = {};

	glob(pattern, 0, NULL, &matches);
	for (size_t i = 0; i < matches.gl_pathc; i++)
		*ktrace_array_add(&paths) = ktrace_strdup(matches.gl_pathv[i]);
	globfree(&matches);
	return add_first(search, &paths, true)
		       ? 0
		       : ktrace_fail(-ENOENT, "no program or library matches %s", pattern);
}

/* A command has no mappings yet, so these are the libraries that it asks for, and theirs. */
static int add_linked(struct search *search)
{
	size_t next = search->found->count;
	int error = add_program(search);

	for (; !error && next < search->found->count; next++) {
		const struct ktrace_image *image = search->found->items[next]->atlas.image;
		struct ktrace_strings needed = {}, paths = {};

		ktrace_library_read_dynamic(image, DT_NEEDED, &needed);
		ktrace_array_for_each(name, &needed) {
			ktrace_library_search(*name, image, "", &paths);
			add_first(search, &paths, false);
		}
		ktrace_strings_free(&needed);
	}
	return error;
}

static int find(struct search *search, const char *name)
{
	size_t before = search->found->count;
	int error;

	if (!name)
		return add_program(search);
	error = search->pid ? add_mapped(search, name) : 0;
	if (error || search->found->count > before)
		return error;
	if (!strcmp(name, "*"))
		return add_linked(search);
	if (strchr(name, '/'))
		return ktrace_is_glob(name) && access(name, F_OK) ? add_glob(search, name)
								  : add_path(search, name);
	if (add_from_path(search, name) || add_library(search, name))
		return 0;
	if (!access(name, F_OK))
		return add_path(search, name);
	return ktrace_fail(-ENOENT, "no program or library is named '%s'; give its path", name);
}

int ktrace_user_files_find(struct ktrace_user_space *space, const char *name, pid_t pid,
			   struct ktrace_user_files *found)
{
	struct search search = { space, pid ?: space->pid, .found = found };
	int error;

	search.root = search.pid ? ktrace_process_root(search.pid) : NULL;
	error = find(&search, name);
	free(search.root);
	return error;
}

int ktrace_user_file_read_debug_info(struct ktrace_user_file *file)
{
	if (file->has_read_debug_info)
		return 0;
	file->has_read_debug_info = true;
	return ktrace_atlas_read_debug_info(&file->atlas);
}

bool ktrace_user_file_has_changed(const struct ktrace_user_file *file)
{
	struct stat now;

	if (!file->is_mapped && !stat(file->atlas.image->path, &now) &&
	    !is_same_file(&now, &file->status))
		return true;
	return !fstat(file->fd, &now) && (now.st_mtim.tv_sec != file->status.st_mtim.tv_sec ||
					  now.st_mtim.tv_nsec != file->status.st_mtim.tv_nsec);
}

void ktrace_user_space_free(struct ktrace_user_space *space)
{
	ktrace_array_for_each(file, &space->files)
		free_file(*file);
	free(space->files.items);
	ktrace_prototypes_free(&space->prototypes);
}
