/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_BASE_FILE_H
#define KTRACE_BASE_FILE_H

/* Reads a text file whole, even one of /proc that states no size. The caller frees *@text. */
int ktrace_file_read(const char *path, char **text);

#endif
