// SPDX-License-Identifier: GPL-2.0-only
#include "session/user.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "output/diagnostic.h"
#include "program/builder.h"
#include "session/run.h"
#include "symbols/user_file.h"

/* Of KTRACE_TASK_EXEC. */
#define PID_SLOT 1
#define NAME_SLOT 3
#define NAME_BYTES 100 /* fits the smallest record */

static bool has_probes_in(const struct ktrace_live *live, const struct ktrace_user_file *file)
{
	ktrace_array_for_each(probe, &live->probes)
		ktrace_array_for_each(origin, &probe->resolution.origins)
			if (origin->file == file)
				return true;
	return false;
}

/* The process that DTrace's names give, such as pid123:libc:malloc:entry; or zero. */
static int find_named_process(const struct ktrace_live *live)
{
	const struct ktrace_probe_name *first = NULL;

	ktrace_array_for_each(probe, &live->probes) {
		if (!ktrace_probe_name_is_user(&probe->name))
			continue;
		first = first ?: &probe->name;
		if ((probe->name.pid ?: live->user.pid) != (first->pid ?: live->user.pid))
			return ktrace_fail(
				-EINVAL,
				"%s and %s are for different processes; trace each by itself",
				first->typed, probe->name.typed);
	}
	return first ? first->pid : 0;
}

int ktrace_user_confine(struct ktrace_trace *trace)
{
	const struct ktrace_trace_options *options = trace->options;
	pid_t pid = find_named_process(&trace->live);

	if (!pid && options->confines_user_probes && trace->live.user.files.count)
		pid = trace->command.pid ?: trace->live.user.pid;
	if (pid <= 0)
		return pid;
	return ktrace_target(trace->live.session, KTRACE_TARGET_TREE, pid,
			     KTRACE_TARGET_NOT_SELF | KTRACE_TARGET_USER_PROBES);
}

static const struct ktrace_user_file *find_probed(const struct ktrace_live *live, const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return NULL;
	ktrace_array_for_each(file, &live->user.files)
		if ((*file)->status.st_dev == status.st_dev &&
		    (*file)->status.st_ino == status.st_ino && has_probes_in(live, *file))
			return *file;
	return NULL;
}

static int load_watcher(struct ktrace_session *session, pid_t pid)
{
	struct ktrace_builder builder = {};
	uint16_t value = ktrace_builder_registers(&builder, 1),
		 done = ktrace_builder_label(&builder);

	KTRACE_EMIT(&builder, ARG, .dst = value, .imm = PID_SLOT);
	KTRACE_EMIT(&builder, JUMP, .mode = KTRACE_LESS | KTRACE_GREATER, .dst = done, .a = value,
		    .imm = pid);
	KTRACE_EMIT(&builder, ARG, .dst = value, .imm = NAME_SLOT);
	KTRACE_EMIT(&builder, CAPTURE, .mode = KTRACE_STRING, .a = value, .imm = NAME_BYTES);
	ktrace_builder_place(&builder, done);
	return ktrace_builder_load(&builder, session);
}

int ktrace_user_watch(struct ktrace_trace *trace)
{
	struct ktrace_place place = { .where = KTRACE_TASK_EXEC, .arg_count = NAME_SLOT + 1 };
	struct ktrace_user_watch *watch = &trace->user_watch;
	struct ktrace_live *live = &trace->live;
	struct ktrace_site_info info;
	uint32_t site = KTRACE_FIRST_SITE + live->surveyed;
	int probe;
	char *link;

	if (!live->user.files.count)
		return 0;
	watch->pid = trace->command.pid ?: live->user.pid ?: find_named_process(live);
	if (watch->pid <= 0)
		return watch->pid;
	link = ktrace_format("/proc/%d/exe", watch->pid);
	watch->program = trace->command.pid ? NULL : find_probed(live, link);
	free(link);

	probe = load_watcher(live->session, watch->pid);
	if (probe >= 0)
		probe = ktrace_attach(live->session, KTRACE_PROBE_TASK, probe, &place, 1);
	if (probe < 0)
		return probe;
	while (ktrace_sites(live->session, site, &info, 1) == 1 && info.probe != (uint32_t)probe)
		site++;
	watch->site = site;
	return 0;
}

void ktrace_user_tell_exec(struct ktrace_trace *trace, const struct ktrace_event *event)
{
	const struct ktrace_field *field = (const void *)event->words;
	char *name = ktrace_format("%.*s", (int)field->size, (const char *)(field + 1));
	struct ktrace_user_watch *watch = &trace->user_watch;
	const struct ktrace_user_file *before = watch->program;

	/* The command's first exec is of the command, whose name may be too long for the record. */
	watch->program =
		find_probed(&trace->live,
			    watch->has_started || !trace->command.pid ? name : trace->command.path);
	watch->has_started = true;
	if (before && before != watch->program)
		ktrace_say("process %d has run %s with exec, so its probes in %s are defunct",
			   watch->pid, name, before->atlas.image->path);
	else if (!trace->command.pid && !watch->program)
		ktrace_say(
			"process %d has run %s with exec, so its probes are defunct in any file that it does not map again",
			watch->pid, name);
	free(name);
}

void ktrace_user_tell_exit(struct ktrace_trace *trace)
{
	pid_t pid = trace->user_watch.pid;
	char *link = ktrace_format("/proc/%d/exe", pid), byte;

	if (pid > 0 && !trace->command.pid && readlink(link, &byte, 1) < 0 && errno == ENOENT)
		ktrace_say("process %d has exited, so its probes are defunct", pid);
	free(link);
}
