// SPDX-License-Identifier: GPL-2.0-only
#include "session/command.h"

#include <errno.h>
#include <grp.h>
#include <paths.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "libktrace/libktrace.h"
#include "output/diagnostic.h"

static int check_program(const char *path)
{
	struct stat status;

	if (stat(path, &status) || access(path, X_OK))
		return -errno;
	return S_ISREG(status.st_mode) ? 0 : -EACCES;
}

/* execvp() would search too, but each of its failed tries would be in the trace. */
static int search_path(struct ktrace_command *command, const char *name)
{
	char *folders = ktrace_strdup(getenv("PATH") ?: _PATH_DEFPATH), *rest = folders;
	int error = -ENOENT;

	while (rest && error) {
		const char *folder = strsep(&rest, ":");
		int found;

		free(command->path);
		command->path = ktrace_format("%s/%s", *folder ? folder : ".", name);
		found = check_program(command->path);
		if (!found || found == -EACCES)
			error = found;
	}
	free(folders);
	return error;
}

int ktrace_command_find(struct ktrace_command *command, char **argv)
{
	int error;

	command->argv = argv;
	if (strchr(argv[0], '/') || !argv[0][0]) {
		command->path = ktrace_strdup(argv[0]);
		error = check_program(command->path);
	} else {
		error = search_path(command, argv[0]);
	}
	return error ? ktrace_fail(error, "cannot run '%s': %s", argv[0], strerror(-error)) : 0;
}

int ktrace_command_set_user(struct ktrace_command *command, const char *user)
{
	char *end;
	unsigned long id = strtoul(user, &end, 10);

	command->user = getpwnam(user);
	if (!command->user && *user && !*end && id == (uid_t)id)
		command->user = getpwuid(id);
	return command->user ? 0 : ktrace_fail(-ENOENT, "there is no user '%s'", user);
}

static __attribute__((noreturn)) void become_command(const struct ktrace_command *command,
						     pid_t tracer)
{
	const struct passwd *user = command->user;

	if (user && (initgroups(user->pw_name, user->pw_gid) || setgid(user->pw_gid) ||
		     setuid(user->pw_uid))) {
		ktrace_say("cannot become %s: %m", user->pw_name);
		_exit(KTRACE_EXIT_CANNOT_RUN);
	}
	/* With no value, glibc's putenv() unsets. */
	for (char *const *variable = command->variables; variable && *variable; variable++)
		putenv(*variable);
	/* If ktrace is killed before the trace starts, nobody else will end the stop. */
	prctl(PR_SET_PDEATHSIG, SIGCONT);
	if (getppid() != tracer)
		_exit(KTRACE_EXIT_CANNOT_RUN);
	/* raise() can make further syscalls after the stop. */
	kill(getpid(), SIGSTOP);
	execvp(command->path, command->argv);
	ktrace_say("cannot run '%s': %m", command->argv[0]);
	_exit(KTRACE_EXIT_CANNOT_RUN);
}

int ktrace_command_spawn(struct ktrace_command *command)
{
	pid_t tracer = getpid(), pid;
	int status = 0;

	/* If our parent had it ignored, the command's status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	pid = fork();
	if (pid < 0)
		return ktrace_fail(-errno, "cannot start '%s': %m", command->argv[0]);
	if (!pid)
		become_command(command, tracer);
	TEMP_FAILURE_RETRY(waitpid(pid, &status, WUNTRACED));
	if (!WIFSTOPPED(status))
		return ktrace_fail(-ECHILD, "'%s' did not start", command->argv[0]);
	command->pid = pid;
	return 0;
}

int ktrace_command_wait(struct ktrace_command *command)
{
	int status = 0;

	TEMP_FAILURE_RETRY(waitpid(command->pid, &status, 0));
	command->pid = 0;
	command->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

void ktrace_command_free(struct ktrace_command *command)
{
	if (command->pid) {
		kill(command->pid, SIGKILL);
		ktrace_command_wait(command);
	}
	free(command->path);
}
