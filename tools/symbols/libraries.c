// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/libraries.h"

#include <ctype.h>
#include <dlfcn.h>
#include <glob.h>
#include <gnu/lib-names.h>
#include <stdio.h>
#include <string.h>

#include "base/pattern.h"

#define CACHE "/etc/ld.so.cache"
#define LAST_FOLDERS "/lib/%1$s-linux-gnu:/usr/lib/%1$s-linux-gnu:/usr/lib64:/lib:/usr/lib"

static bool has_stem(const char *file, const char *stem)
{
	size_t length = strlen(stem);

	if (ktrace_is_glob(stem))
		return ktrace_matches(stem, file);
	if (strncmp(file, stem, length) != 0)
		return false;
	file += length;
	/* libc.so.6, libc.so.6.1, libc-2.31.so */
	return !*file || !strncmp(file, ".so", 3) || (*file == '.' && strstr(stem, ".so")) ||
	       (*file == '-' && isdigit((unsigned char)file[1]) && strstr(file, ".so"));
}

bool ktrace_library_is_named(const char *path, const char *name)
{
	const char *file = basename(path);

	return has_stem(file, name) || (!strncmp(file, "lib", 3) && has_stem(file + 3, name));
}

void ktrace_library_read_dynamic(const struct ktrace_image *program, int64_t tag,
				 struct ktrace_strings *strings)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(program->elf, section));) {
		GElf_Shdr header;
		GElf_Dyn entry;

		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNAMIC)
			continue;
		for (int i = 0; gelf_getdyn(elf_getdata(section, NULL), i, &entry); i++) {
			const char *text =
				elf_strptr(program->elf, header.sh_link, entry.d_un.d_val);

			if (entry.d_tag == tag && text)
				*ktrace_array_add(strings) = ktrace_strdup(text);
		}
	}
}

static char *expand_origin(const char *folder, const struct ktrace_image *program)
{
	const char *rest = !strncmp(folder, "$ORIGIN", 7)     ? folder + 7
			   : !strncmp(folder, "${ORIGIN}", 9) ? folder + 9
							      : NULL;

	if (!rest || !program)
		return ktrace_strdup(*folder ? folder : ".");
	return ktrace_format("%.*s.%s", (int)(basename(program->path) - program->path),
			     program->path, rest);
}

static void search_folders(const char *name, const char *list, const struct ktrace_image *program,
			   const char *root, struct ktrace_strings *paths)
{
	char *folders = ktrace_strdup(list), *rest = *list ? folders : NULL;

	while (rest) {
		char *folder = expand_origin(strsep(&rest, ":"), program);
		char *pattern = ktrace_format("%s%s/*%s*", root, folder, name);
		glob_t matches = {};

		glob(pattern, 0, NULL, &matches);
		for (size_t i = 0; i < matches.gl_pathc; i++)
			if (ktrace_library_is_named(matches.gl_pathv[i], name))
				*ktrace_array_add(paths) =
					ktrace_strdup(matches.gl_pathv[i] + strlen(root));
		globfree(&matches);
		free(pattern);
		free(folder);
	}
	free(folders);
}

static void search_tagged(const char *name, const struct ktrace_image *program, int64_t tag,
			  const char *root, struct ktrace_strings *paths)
{
	struct ktrace_strings lists = {};

	if (program)
		ktrace_library_read_dynamic(program, tag, &lists);
	ktrace_array_for_each(list, &lists)
		search_folders(name, *list, program, root, paths);
	ktrace_strings_free(&lists);
}

/* Each format of the cache has the paths as plain strings, the newest version first. */
static void search_cache(const char *name, const char *root, struct ktrace_strings *paths)
{
	char *path = ktrace_format("%s" CACHE, root), *string = NULL;
	FILE *cache = fopen(path, "re");
	size_t room = 0;

	while (cache && getdelim(&string, &room, '\0', cache) > 0)
		if (*string == '/' && ktrace_library_is_named(string, name))
			*ktrace_array_add(paths) = ktrace_strdup(string);
	if (cache)
		fclose(cache);
	free(string);
	free(path);
}

void ktrace_library_search(const char *name, const struct ktrace_image *program, const char *root,
			   struct ktrace_strings *paths)
{
	char *last = ktrace_format(LAST_FOLDERS, ktrace_arches[KTRACE_HOST].machine);
	struct ktrace_strings needed = {};

	/* Of several versions, a program says which it wants. */
	if (program)
		ktrace_library_read_dynamic(program, DT_NEEDED, &needed);
	ktrace_array_for_each(library, &needed)
		if (!ktrace_is_glob(name) && ktrace_library_is_named(*library, name))
			name = *library;

	search_tagged(name, program, DT_RPATH, root, paths);
	search_folders(name, secure_getenv("LD_LIBRARY_PATH") ?: "", program, root, paths);
	search_tagged(name, program, DT_RUNPATH, root, paths);
	search_cache(name, root, paths);
	search_folders(name, last, NULL, root, paths);
	free(last);
	ktrace_strings_free(&needed);
}

const void *ktrace_libc_find(const char *name)
{
	return dlsym(dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), name);
}

void ktrace_strings_free(struct ktrace_strings *strings)
{
	ktrace_array_for_each(string, strings)
		free(*string);
	free(strings->items);
	*strings = (struct ktrace_strings){};
}
