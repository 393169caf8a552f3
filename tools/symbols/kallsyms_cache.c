// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel takes far longer to spell out its symbols than all else in a short
 * trace. So root keeps them, parsed, until the next boot or change of modules.
 * Any failure here only means that they are read again.
 */
#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "symbols/kallsyms.h"

#define FOLDER "/run/ktrace"
#define NAME "symbols-" KTRACE_VERSION

/* The file holds a key, this, the entries and their strings. */
struct header {
	uint64_t init_start, init_end;
	uint64_t count;
};

/* Strings are at offsets from the start of the file. */
struct entry {
	uint64_t address;
	uint32_t name, module;
};

/* A module's folder gets a new inode number each time that it is loaded. */
static bool make_key(struct ktrace_text *key)
{
	DIR *modules = opendir("/sys/module");
	const struct dirent *module;
	char *boot;

	if (!modules)
		return false;
	if (!ktrace_file_read("/proc/sys/kernel/random/boot_id", &boot)) {
		/* Whole words, so that what follows the key is aligned. */
		ktrace_text_printf(key, "%-40.36s", boot);
		while ((module = readdir(modules)))
			ktrace_text_add(key, &(uint64_t){ module->d_ino }, sizeof(uint64_t));
		ktrace_text_add(key, &(uint64_t){ 0 }, sizeof(uint64_t));
		free(boot);
	}
	closedir(modules);
	return key->start;
}

static bool adopt(struct ktrace_kallsyms *kallsyms, const struct ktrace_text *key)
{
	size_t size = kallsyms->mapped, at = ktrace_text_length(key);
	const char *file = kallsyms->text;
	const struct header *header = (const void *)(file + at);
	const struct entry *entry = (const void *)(header + 1);

	if (size <= at + sizeof(*header) || memcmp(file, key->start, at) != 0 || file[size - 1] ||
	    header->count > (size - at - sizeof(*header)) / sizeof(*entry))
		return false;
	kallsyms->init_start = header->init_start;
	kallsyms->init_end = header->init_end;
	kallsyms->symbols.items = ktrace_calloc(header->count, sizeof(struct ktrace_symbol));
	kallsyms->symbols.count = kallsyms->symbols.room = header->count;
	ktrace_array_for_each(symbol, &kallsyms->symbols) {
		if (entry->name >= size || entry->module >= size)
			return false;
		*symbol = (struct ktrace_symbol){ entry->address, file + entry->name,
						  entry->module ? file + entry->module : NULL };
		entry++;
	}
	return true;
}

static bool load(struct ktrace_kallsyms *kallsyms, int folder, const struct ktrace_text *key)
{
	int fd = openat(folder, NAME, O_RDONLY | O_CLOEXEC);
	void *file = MAP_FAILED;
	struct stat status;

	if (fd < 0)
		return false;
	if (!fstat(fd, &status))
		file = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);
	close(fd);
	if (file == MAP_FAILED)
		return false;
	*kallsyms = (struct ktrace_kallsyms){ .text = file, .mapped = status.st_size };
	if (adopt(kallsyms, key))
		return true;
	ktrace_kallsyms_free(kallsyms);
	return false;
}

static uint32_t add_string(struct ktrace_text *strings, size_t base, const char *string)
{
	size_t at = ktrace_text_length(strings);

	ktrace_text_add(strings, string, strlen(string) + 1);
	return base + at;
}

/* @file holds the key. */
static void store(const struct ktrace_kallsyms *kallsyms, int folder, struct ktrace_text *file)
{
	struct header header = { kallsyms->init_start, kallsyms->init_end,
				 kallsyms->symbols.count };
	size_t base =
		ktrace_text_length(file) + sizeof(header) + header.count * sizeof(struct entry);
	struct ktrace_text strings = {};

	ktrace_text_add(file, &header, sizeof(header));
	ktrace_array_for_each(symbol, &kallsyms->symbols) {
		struct entry entry = { symbol->address, add_string(&strings, base, symbol->name) };

		if (symbol->module)
			entry.module = add_string(&strings, base, symbol->module);
		ktrace_text_add(file, &entry, sizeof(entry));
	}
	ktrace_text_add(&strings, "", 1);
	ktrace_text_add(file, strings.start, ktrace_text_length(&strings));
	ktrace_file_replace(folder, NAME, 0600, file->start, ktrace_text_length(file));
	ktrace_text_free(&strings);
}

/* A module that is still loading has its folder before all its symbols are final. */
static bool is_worth_keeping(const struct ktrace_kallsyms *kallsyms, const struct ktrace_text *key)
{
	struct ktrace_text now = {};
	char *modules = NULL;
	bool is_worth = kallsyms->symbols.count && kallsyms->symbols.items[0].address &&
			!ktrace_file_read("/proc/modules", &modules) &&
			!strstr(modules, " Loading ") && !strstr(modules, " Unloading ") &&
			make_key(&now) && ktrace_text_length(&now) == ktrace_text_length(key) &&
			!memcmp(now.start, key->start, ktrace_text_length(key));

	free(modules);
	ktrace_text_free(&now);
	return is_worth;
}

int ktrace_kallsyms_get(struct ktrace_kallsyms *kallsyms)
{
	struct ktrace_text key = {};
	int folder, error = 0;

	mkdir(FOLDER, 0700);
	folder = open(FOLDER, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (folder < 0)
		return ktrace_kallsyms_read(kallsyms, KTRACE_KALLSYMS);
	if (!make_key(&key) || !load(kallsyms, folder, &key)) {
		error = ktrace_kallsyms_read(kallsyms, KTRACE_KALLSYMS);
		if (!error && key.start && is_worth_keeping(kallsyms, &key))
			store(kallsyms, folder, &key);
	}
	close(folder);
	ktrace_text_free(&key);
	return error;
}
