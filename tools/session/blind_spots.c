// SPDX-License-Identifier: GPL-2.0-only
#include "session/blind_spots.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/mount.h>
#include <unistd.h>

#include "output/diagnostic.h"

/*
 * The module's own hook keeps ftrace on. But a kprobe on a function's call to
 * ftrace, which can follow one instruction of four bytes, goes through ftrace.
 */
#define FTRACE_CALL_OFFSET 4

static const struct kernel_switch {
	const char *subject; /* of "switched off" */
	const char *folder, *filesystem, *file;
	uint32_t farthest; /* offset of the sites that depend on it */
} switches[KTRACE_SWITCHES] = {
	{ "kprobes were", "/sys/kernel/debug", "debugfs", "kprobes/enabled", UINT32_MAX },
	{ "ftrace was", "/proc", "proc", "sys/kernel/ftrace_enabled", FTRACE_CALL_OFFSET },
};

static bool depends_on(const struct ktrace_live_probe *probe, const struct kernel_switch *which)
{
	ktrace_array_for_each(place, &probe->resolution.places)
		if (probe->name.kind == KTRACE_PROBE_ENTRY && place->offset &&
		    place->offset <= which->farthest)
			return true;
	return false;
}

static bool is_needed(const struct ktrace_live *live, const struct kernel_switch *which)
{
	ktrace_array_for_each(probe, &live->probes)
		if (depends_on(probe, which))
			return true;
	return false;
}

/* A container may not see a file that the host can write to. This mount is in no folder. */
static int open_unmounted(const struct kernel_switch *which)
{
	int context = fsopen(which->filesystem, FSOPEN_CLOEXEC), root = -1, fd = -1;

	if (context < 0)
		return -1;
	if (!fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		root = fsmount(context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
	if (root >= 0) {
		fd = openat(root, which->file, O_RDONLY | O_CLOEXEC);
		close(root);
	}
	close(context);
	return fd;
}

static int open_switch(const struct kernel_switch *which)
{
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "%s/%s", which->folder, which->file);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd >= 0 ? fd : open_unmounted(which);
}

static bool is_off(const struct ktrace_switch_watch *watch)
{
	char value;

	return pread(watch->fd, &value, 1, 0) == 1 && value == '0';
}

static void interrupt_wait(int number)
{
}

/* Without a descriptor to spare, a switch is still read at the end. */
static void open_inotify(struct ktrace_lookout *lookout)
{
	struct sigaction action = { .sa_handler = interrupt_wait, .sa_flags = SA_RESTART };

	lookout->is_open = true;
	lookout->inotify = inotify_init1(IN_CLOEXEC);
	sigaction(SIGIO, &action, NULL);
	fcntl(lookout->inotify, F_SETOWN, getpid());
	fcntl(lookout->inotify, F_SETFL, O_ASYNC | O_NONBLOCK);
}

int ktrace_lookout_open(struct ktrace_lookout *lookout, const struct ktrace_live *live)
{
	for (size_t i = 0; i < KTRACE_SWITCHES; i++) {
		struct ktrace_switch_watch *watch = &lookout->watches[i];
		const struct kernel_switch *which = &switches[i];
		char path[32];

		/* A kernel with no such file has no such switch. */
		watch->fd = is_needed(live, which) ? open_switch(which) : -1;
		if (watch->fd < 0)
			continue;
		watch->is_needed = true;
		if (!lookout->is_open)
			open_inotify(lookout);
		snprintf(path, sizeof(path), "/proc/self/fd/%d", watch->fd);
		watch->id = inotify_add_watch(lookout->inotify, path, IN_MODIFY);
		if (watch->id < 0)
			ktrace_say("cannot watch %s/%s, so a brief change would go unseen; "
				   "raise the limits in fs.inotify",
				   which->folder, which->file);
		if (is_off(watch))
			return ktrace_fail(-EPERM,
					   "%s switched off, so a site inside a function never "
					   "fires; write 1 to %s/%s",
					   which->subject, which->folder, which->file);
	}
	return 0;
}

static void note_write(struct ktrace_switch_watch *watch, const struct kernel_switch *which)
{
	bool was_off = watch->is_off;

	watch->is_off = is_off(watch);
	if (watch->is_off && !was_off)
		ktrace_say(
			"%s switched off, so sites inside functions are silent; write 1 to %s/%s",
			which->subject, which->folder, which->file);
	else if (!watch->is_off && !watch->was_written)
		ktrace_say("%s/%s was written to, so perhaps %s switched off for a while",
			   which->folder, which->file, which->subject);
	watch->was_written = true;
	watch->was_off |= watch->is_off;
}

void ktrace_lookout_check(struct ktrace_lookout *lookout)
{
	struct inotify_event event;

	while (lookout->is_open && read(lookout->inotify, &event, sizeof(event)) > 0)
		for (size_t i = 0; i < KTRACE_SWITCHES; i++)
			if (lookout->watches[i].is_needed && lookout->watches[i].id == event.wd)
				note_write(&lookout->watches[i], &switches[i]);
}

static void review_switch(struct ktrace_switch_watch *watch, const struct kernel_switch *which,
			  struct ktrace_live *live)
{
	if (watch->is_needed && is_off(watch))
		note_write(watch, which);
	ktrace_array_for_each(probe, &live->probes) {
		if (!watch->was_written || !depends_on(probe, which))
			continue;
		ktrace_say("%s: any calls while %s switched off are missing, and not counted",
			   probe->name.typed, which->subject);
		if (watch->was_off)
			probe->coverage = KTRACE_COVERAGE_PARTIAL;
		else if (probe->coverage == KTRACE_COVERAGE_COMPLETE)
			probe->coverage = KTRACE_COVERAGE_UNKNOWN;
	}
}

static void review_module(struct ktrace_live_probe *probe, uint32_t flags)
{
	if (flags & KTRACE_COUNTERS_ABSENT) {
		ktrace_say(
			"%s: its module was unloaded during the trace, and its sites went with it",
			probe->name.typed);
		probe->coverage = KTRACE_COVERAGE_PARTIAL;
	} else if (flags & KTRACE_COUNTERS_UNLOADED) {
		ktrace_say("%s: its module was unloaded during the trace, and probed again when it "
			   "came back",
			   probe->name.typed);
	}
}

bool ktrace_lookout_review(struct ktrace_lookout *lookout, struct ktrace_live *live)
{
	struct ktrace_counters counters;

	ktrace_lookout_check(lookout);
	for (size_t i = 0; i < KTRACE_SWITCHES; i++)
		review_switch(&lookout->watches[i], &switches[i], live);
	for (size_t i = 0; i < live->probes.count; i++)
		if (!ktrace_counters(live->session, i, &counters))
			review_module(&live->probes.items[i], counters.flags);

	/* Each probe tells of its session's fate. */
	if (ktrace_counters(live->session, 0, &counters) ||
	    !(counters.flags & KTRACE_COUNTERS_STARVED))
		return false;
	ktrace_say("the module switched this trace off, because its handlers starved a CPU; "
		   "probe fewer or rarer events, or do less at each");
	return true;
}

void ktrace_lookout_close(struct ktrace_lookout *lookout)
{
	for (size_t i = 0; i < KTRACE_SWITCHES; i++)
		if (lookout->watches[i].is_needed)
			close(lookout->watches[i].fd);
	if (lookout->is_open)
		close(lookout->inotify);
}
