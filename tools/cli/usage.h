/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_CLI_USAGE_H
#define KTRACE_CLI_USAGE_H

#include <sys/types.h>

/* These tell the user and return the status to exit with. @command is the subcommand. */
int ktrace_misuse(const char *command, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* For what getopt_long() returned as '?' or ':', given options that start with ':'. */
int ktrace_bad_option(int found, char **argv);

/* Passes on a status, or tells of the error that a negative @result stands for. */
int ktrace_exit_status(int result);

/* Returns zero for anything but a number from 1 to @most, with one of @units or none. */
unsigned long ktrace_parse_number(const char *text, const char *units, unsigned long most);

/* Reads the value of the option at hand. Returns the status to exit with, or -1 to go on. */
int ktrace_take_pid(const char *command, pid_t *pid);

/* Returns the index of @word in @choices. Spaces part those, and bars the spellings of one. */
int ktrace_choose(const char *word, const char *choices, const char *what);

#endif
