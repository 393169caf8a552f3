/* SPDX-License-Identifier: GPL-2.0-only */
/* The command that is traced. */
#ifndef KTRACE_SESSION_COMMAND_H
#define KTRACE_SESSION_COMMAND_H

#include <pwd.h>
#include <sys/types.h>

/* As a shell's. */
#define KTRACE_EXIT_CANNOT_RUN 126
#define KTRACE_EXIT_NOT_FOUND 127

struct ktrace_command {
	char **argv;
	char *path;
	const struct passwd *user; /* NULL to stay as we are */
	char *const *variables;	   /* NAME=VALUE to set, NAME to unset; NULL, or ending with it */
	pid_t pid;
	int signal; /* that killed it */
};

int ktrace_command_find(struct ktrace_command *command, char **argv);
int ktrace_command_set_user(struct ktrace_command *command, const char *user);

/* Starts it, stopped, so that its next syscall is its execve(). */
int ktrace_command_spawn(struct ktrace_command *command);

/* Returns its exit status, or 128 plus the signal that killed it. */
int ktrace_command_wait(struct ktrace_command *command);

/* Kills a command that was never let go. */
void ktrace_command_free(struct ktrace_command *command);

#endif
