// SPDX-License-Identifier: GPL-2.0-only
#include <linux/capability.h>
#include <linux/nospec.h>
#include <linux/security.h>
#include <linux/uaccess.h>

#include "kmod/compat/kernel.h"
#include "kmod/control.h"
#include "kmod/maps.h"
#include "kmod/offer.h"
#include "kmod/programs.h"
#include "kmod/providers/frames.h"
#include "kmod/report.h"
#include "kmod/target.h"

union request {
	unsigned long number;
	u64 count;
	struct ktrace_info info;
	struct ktrace_setup setup;
	struct ktrace_target target;
	struct ktrace_attach attach;
	struct ktrace_sites sites;
	struct ktrace_symbol_name symbol;
	struct ktrace_counters counters;
	struct ktrace_sync sync;
	struct ktrace_load load;
	struct ktrace_run run;
	struct ktrace_faults faults;
	struct ktrace_map_create map_create;
	struct ktrace_map_read map_read;
};

#define IN(state)  BIT(KTRACE_STATE_##state)
#define UNSTOPPED  (IN(CREATED) | IN(RUNNING))
#define SET_UP	   (UNSTOPPED | IN(STOPPING) | IN(STOPPED))
#define ANY_STATE  (SET_UP | IN(OPEN))
#define RULE(name, ...) \
	[_IOC_NR(KTRACE_IOC_##name)] = { KTRACE_IOC_##name, #name, __VA_ARGS__ }

static const struct rule {
	unsigned int command;
	const char *name;
	unsigned int states;
	bool privileged;
} rules[] = {
	RULE(INFO, ANY_STATE),
	RULE(REASON, ANY_STATE),
	RULE(SETUP, IN(OPEN), true),
	RULE(TARGET, UNSTOPPED, true),
	RULE(ATTACH, UNSTOPPED, true),
	RULE(DETACH, SET_UP),
	RULE(START, IN(CREATED)),
	RULE(STOP, SET_UP),
	RULE(SITES, SET_UP),
	RULE(SYMBOL, SET_UP),
	RULE(COUNTERS, SET_UP),
	RULE(SYNC, SET_UP),
	RULE(LOAD, SET_UP, true),
	RULE(RUN, SET_UP, true),
	RULE(FAULTS, SET_UP),
	RULE(MAP_CREATE, SET_UP, true),
	RULE(MAP_READ, SET_UP),
	RULE(CENSUS, SET_UP),
};

static const char *const state_names[] = {
	[KTRACE_STATE_OPEN] = "not set up",
	[KTRACE_STATE_CREATED] = "set up",
	[KTRACE_STATE_RUNNING] = "running",
	[KTRACE_STATE_STOPPING] = "stopping",
	[KTRACE_STATE_STOPPED] = "stopped",
};

/*
 * The functions that hook the kernel check nothing, so these are the checks of
 * tracefs, perf and BPF. Lockdown can be raised, and a descriptor passed on, at
 * any time. Returns NULL if the caller may trace.
 */
const char *ktrace_access_denial(void)
{
	if (!capable(CAP_SYS_ADMIN))
		return "tracing needs CAP_SYS_ADMIN in the first user namespace";
	if (security_locked_down(LOCKDOWN_KPROBES) || security_locked_down(LOCKDOWN_TRACEFS) ||
	    security_locked_down(LOCKDOWN_BPF_READ_KERNEL))
		return "the kernel is locked down for confidentiality";
	return NULL;
}

static int detach(struct ktrace_session *session, unsigned long id)
{
	struct ktrace_probe *probe = ktrace_probe_find(session, id);

	if (!probe)
		return -ENOENT;
	ktrace_probe_detach(probe);
	return 0;
}

static void sync(struct ktrace_session *session, struct ktrace_sync *sync)
{
	sync->state = ktrace_session_state(session);
	sync->backlog = ktrace_backlog_pump(&session->backlog);
	ktrace_clock_read(sync);
}

static int dispatch(struct ktrace_session *session, unsigned int command, union request *request)
{
	switch (command) {
	case KTRACE_IOC_INFO:
		request->info.abi = KTRACE_ABI;
		request->info.features = ktrace_offer_features();
		request->info.return_frames = ktrace_frames_count();
		return 0;
	case KTRACE_IOC_SETUP:
		return ktrace_session_setup(session, &request->setup);
	case KTRACE_IOC_TARGET:
		return ktrace_target_add(session, &request->target);
	case KTRACE_IOC_ATTACH:
		return ktrace_probe_attach(session, &request->attach);
	case KTRACE_IOC_DETACH:
		return detach(session, request->number);
	case KTRACE_IOC_START:
		return ktrace_session_start(session);
	case KTRACE_IOC_STOP:
		ktrace_session_stop(session);
		return 0;
	case KTRACE_IOC_SITES:
		return ktrace_report_sites(session, &request->sites);
	case KTRACE_IOC_SYMBOL:
		return ktrace_report_symbol(session, &request->symbol);
	case KTRACE_IOC_COUNTERS:
		return ktrace_report_counters(session, &request->counters);
	case KTRACE_IOC_SYNC:
		sync(session, &request->sync);
		return 0;
	case KTRACE_IOC_LOAD:
		return ktrace_program_load(session, &request->load);
	case KTRACE_IOC_RUN:
		return ktrace_program_run(session, &request->run);
	case KTRACE_IOC_FAULTS:
		return ktrace_program_faults(session, &request->faults);
	case KTRACE_IOC_MAP_CREATE:
		return ktrace_map_create(session, &request->map_create);
	case KTRACE_IOC_MAP_READ:
		return ktrace_map_read(session, &request->map_read);
	case KTRACE_IOC_CENSUS:
		request->count = ktrace_target_census(session);
		return 0;
	default:
		return -ENOTTY;
	}
}

static int admit(struct ktrace_session *session, unsigned int command)
{
	enum ktrace_state state = READ_ONCE(session->state);
	const struct rule *rule = NULL;
	const char *denial;

	if (_IOC_NR(command) < ARRAY_SIZE(rules))
		rule = &rules[array_index_nospec(_IOC_NR(command), ARRAY_SIZE(rules))];
	if (!rule || _IOC_TYPE(command) != KTRACE_IOC_TYPE)
		return ktrace_refuse(session, -ENOTTY, "unknown request %#x", command);
	if (rule->command != command)
		return ktrace_refuse(session, -ENOTTY, "%s takes a structure of %u bytes, as %#x",
				     rule->name, _IOC_SIZE(rule->command), rule->command);
	denial = rule->privileged ? ktrace_access_denial() : NULL;
	if (denial)
		return ktrace_refuse(session, -EPERM, "%s", denial);
	if (!(rule->states & BIT(state)))
		return ktrace_refuse(session, -EBADFD, "%s is not allowed in a session that is %s",
				     rule->name, state_names[state]);
	return 0;
}

static int serve(struct ktrace_session *session, unsigned int command, unsigned long argument)
{
	void __user *user = (void __user *)argument;
	size_t size = _IOC_SIZE(command);
	union request request;
	int error = admit(session, command);

	if (error)
		return error;
	if (WARN_ON_ONCE(size > sizeof(request)))
		return -ENOTTY;
	if (_IOC_DIR(command) == _IOC_NONE)
		request.number = argument;
	else if (_IOC_DIR(command) == _IOC_READ)
		memset(&request, 0, size);
	else if (copy_from_user(&request, user, size))
		return -EFAULT;

	if (command != KTRACE_IOC_ATTACH && command != KTRACE_IOC_LOAD)
		ktrace_probes_arm(session);
	error = dispatch(session, command, &request);
	/* Some failures have results too. */
	if (_IOC_DIR(command) & _IOC_READ && copy_to_user(user, &request, size))
		return -EFAULT;
	if (!error && command == KTRACE_IOC_MAP_READ)
		ktrace_map_read_arrived(session, &request.map_read);
	return error;
}

long ktrace_control(struct ktrace_session *session, unsigned int command, unsigned long argument)
{
	struct ktrace_reason *reason = &session->reason;
	long error;

	if (mutex_lock_killable(&session->lock))
		return -EINTR;
	if (command == KTRACE_IOC_REASON) {
		error = copy_to_user((void __user *)argument, reason, sizeof(*reason)) ? -EFAULT : 0;
	} else {
		session->has_reason = false;
		error = serve(session, command, argument);
		if (error && !session->has_reason)
			ktrace_refuse(session, error, "%s",
				      error == -EFAULT ? "the request has a bad pointer" :
				      error == -ENOMEM ? "the kernel is out of memory" : "");
	}
	mutex_unlock(&session->lock);
	return error;
}
