/* SPDX-License-Identifier: GPL-2.0-only */
/* Build IDs, and finding the files that carry one. */
#ifndef KTRACE_SYMBOLS_BUILDID_H
#define KTRACE_SYMBOLS_BUILDID_H

#include <stdbool.h>
#include <stddef.h>

/* Folders to search first, separated by colons. */
#define KTRACE_DEBUG_PATH "KTRACE_DEBUG_PATH"

/* Where a host keeps the site indexes that `ktrace why --export` wrote elsewhere. */
#define KTRACE_SITES_FOLDER "/var/lib/ktrace"

/* In hexadecimal; empty if there is none. */
struct ktrace_build_id {
	char text[136];
};

void ktrace_build_id_set(struct ktrace_build_id *id, const void *bytes, size_t size);

/* That of the running kernel, or of a loaded @module. */
void ktrace_build_id_running(struct ktrace_build_id *id, const char *module);

/*
 * A search offers paths to @accept until it takes one. The caller must check
 * each file's build ID: a name proves nothing.
 */
struct ktrace_search {
	const struct ktrace_build_id *id;
	bool (*accept)(const char *path, void *context);
	void *context;
	const char *root; /* NULL, or what stands before each path */
};

/* For the debug file of the program at @path, which may name it in a @link. */
bool ktrace_search_debug_file(const struct ktrace_search *search, const char *path,
			      const char *link);

/* For the running kernel's vmlinux, or a @module's file. */
bool ktrace_search_kernel(const struct ktrace_search *search, const char *module);

/* For the compressed kernel that was booted. */
bool ktrace_search_boot_image(const struct ktrace_search *search);

/* For an exported site index. */
bool ktrace_search_sites(const struct ktrace_search *search);

/* Asks the servers of DEBUGINFOD_URLS, if the user has set it. */
bool ktrace_search_servers(const struct ktrace_search *search);

#endif
