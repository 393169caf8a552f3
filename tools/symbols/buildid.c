// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/buildid.h"

#include <dlfcn.h>
#include <elf.h>
#include <elfutils/debuginfod.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

#define DEBUG_ROOT "/usr/lib/debug"

void ktrace_build_id_set(struct ktrace_build_id *id, const void *bytes, size_t size)
{
	*id = (struct ktrace_build_id){};
	for (size_t i = 0; i < size && 2 * size < sizeof(id->text); i++)
		sprintf(id->text + 2 * i, "%02x", ((const unsigned char *)bytes)[i]);
}

void ktrace_build_id_running(struct ktrace_build_id *id, const char *module)
{
	char *path = module ? ktrace_format("/sys/module/%s/notes/.note.gnu.build-id", module)
			    : ktrace_strdup("/sys/kernel/notes");
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char notes[4096];
	ssize_t size = fd < 0 ? 0 : read(fd, notes, sizeof(notes));
	Elf64_Nhdr note;

	*id = (struct ktrace_build_id){};
	for (ssize_t at = 0; at + (ssize_t)sizeof(note) <= size;) {
		ssize_t name = at + sizeof(note), bytes;

		memcpy(&note, notes + at, sizeof(note));
		bytes = name + roundup((ssize_t)note.n_namesz, 4);
		at = bytes + roundup((ssize_t)note.n_descsz, 4);
		if (at <= size && note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 &&
		    !memcmp(notes + name, ELF_NOTE_GNU, 4))
			ktrace_build_id_set(id, notes + bytes, note.n_descsz);
	}
	if (fd >= 0)
		close(fd);
	free(path);
}

static __attribute__((format(printf, 2, 3))) bool offer(const struct ktrace_search *search,
							const char *format, ...)
{
	char path[PATH_MAX];
	int length = snprintf(path, sizeof(path), "%s", search->root ?: "");
	va_list args;

	va_start(args, format);
	length += vsnprintf(path + length, sizeof(path) - length, format, args);
	va_end(args);
	return length < PATH_MAX && !access(path, R_OK) && search->accept(path, search->context);
}

/* Offers the files that match @pattern in the user's folders, and then in @last. */
static bool offer_matches(const struct ktrace_search *search, const char *pattern, const char *last)
{
	char *folders = ktrace_format("%s:%s", secure_getenv(KTRACE_DEBUG_PATH) ?: "", last);
	char *rest = folders, *folder;
	bool found = false;

	while (!found && (folder = strsep(&rest, ":"))) {
		char *full = ktrace_format("%s/%s", folder, pattern);
		glob_t matches = {};

		if (*folder && !glob(full, 0, NULL, &matches))
			for (size_t i = 0; !found && i < matches.gl_pathc; i++)
				found = offer(search, "%s", matches.gl_pathv[i]);
		globfree(&matches);
		free(full);
	}
	free(folders);
	return found;
}

static bool offer_by_id(const struct ktrace_search *search)
{
	const char *id = search->id->text;
	char name[sizeof(*search->id) + 32];

	if (!*id)
		return false;
	snprintf(name, sizeof(name), ".build-id/%.2s/%s.debug", id, id + 2);
	return search->root ? offer(search, DEBUG_ROOT "/%s", name)
			    : offer_matches(search, name, DEBUG_ROOT);
}

bool ktrace_search_debug_file(const struct ktrace_search *search, const char *path,
			      const char *link)
{
	char folder[PATH_MAX], *name;

	if (offer_by_id(search))
		return true;
	if (search->root || !realpath(path, folder))
		snprintf(folder, sizeof(folder), "%s", path);
	name = strrchr(folder, '/');
	if (!name)
		return false;
	*name++ = '\0';
	if (link &&
	    (offer(search, "%s/%s", folder, link) || offer(search, "%s/.debug/%s", folder, link) ||
	     offer(search, DEBUG_ROOT "%s/%s", folder, link)))
		return true;
	return offer(search, DEBUG_ROOT "%s/%s.debug", folder, name) ||
	       offer(search, DEBUG_ROOT "%s/%s", folder, name);
}

/* modules.dep starts each line with a module's path and a colon. */
static bool offer_installed(const struct ktrace_search *search, const char *release,
			    const char *pattern)
{
	char *path = ktrace_format("/lib/modules/%s/modules.dep", release), *text, *rest, *line;
	bool found = false;

	if (!ktrace_file_read(path, &text))
		for (rest = text; !found && (line = strsep(&rest, "\n"));) {
			*strchrnul(line, ':') = '\0';
			if (fnmatch(pattern, basename(line), 0))
				continue;
			/* The debug package's copy is never compressed. */
			found = offer(search, DEBUG_ROOT "/lib/modules/%s/%.*s.ko", release,
				      (int)(strstr(line, ".ko") - line), line) ||
				offer(search, "/lib/modules/%s/%s", release, line);
		}
	free(text);
	free(path);
	return found;
}

static bool search_module(const struct ktrace_search *search, const char *release,
			  const char *module)
{
	char *pattern = ktrace_format("%s.ko*", module);
	char *folders =
		ktrace_format(".:/lib/modules/%s/extra:/lib/modules/%s/updates", release, release);
	bool found;

	/* A module's name has underscores where its file's may have dashes. */
	for (char *at = pattern; (at = strchr(at, '_'));)
		*at = '?';
	found = offer_matches(search, pattern, folders) ||
		offer_installed(search, release, pattern);
	free(folders);
	free(pattern);
	return found;
}

bool ktrace_search_kernel(const struct ktrace_search *search, const char *module)
{
	struct utsname system;
	const char *release = system.release;

	uname(&system);
	if (module)
		return search_module(search, release, module) || offer_by_id(search);
	return offer_matches(search, "vmlinux*", "") || offer_by_id(search) ||
	       offer(search, DEBUG_ROOT "/boot/vmlinux-%s", release) ||
	       offer(search, DEBUG_ROOT "/lib/modules/%s/vmlinux", release) ||
	       offer(search, "/boot/vmlinux-%s", release) ||
	       offer(search, "/lib/modules/%s/build/vmlinux", release);
}

bool ktrace_search_boot_image(const struct ktrace_search *search)
{
	struct utsname system;

	uname(&system);
	return offer_matches(search, "vmlinuz*", "") ||
	       offer(search, "/boot/vmlinuz-%s", system.release);
}

bool ktrace_search_sites(const struct ktrace_search *search)
{
	return offer_matches(search, "*.sites", KTRACE_SITES_FOLDER);
}

#define LOOK_UP(library, function) ((__typeof__(&(function)))dlsym(library, #function))

bool ktrace_search_servers(const struct ktrace_search *search)
{
	const char *urls = secure_getenv(DEBUGINFOD_URLS_ENV_VAR), *id = search->id->text;
	debuginfod_client *client;
	char *path = NULL;
	void *library;
	bool found;
	int fd;

	if (!urls || !*urls || !*id)
		return false;
	/* Linking it would load some thirty libraries at every start. */
	library = dlopen(DEBUGINFOD_SONAME, RTLD_LAZY);
	client = library ? LOOK_UP(library, debuginfod_begin)() : NULL;
	if (!client)
		return false;
	fd = LOOK_UP(library, debuginfod_find_debuginfo)(client, (const void *)id, 0, &path);
	found = fd >= 0 && offer(search, "%s", path);
	if (fd >= 0)
		close(fd);
	free(path);
	LOOK_UP(library, debuginfod_end)(client);
	return found;
}
