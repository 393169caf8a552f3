/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_BASE_FILE_H
#define KTRACE_BASE_FILE_H

#include <sys/types.h>

/* Reads a text file whole, even one of /proc that states no size. The caller frees *@text. */
int ktrace_file_read(const char *path, char **text);

/* Writes a file in @folder so that a reader sees either the old one or all of the new. */
int ktrace_file_replace(int folder, const char *name, mode_t mode, const void *bytes, size_t size);

#endif
