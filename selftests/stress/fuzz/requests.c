// SPDX-License-Identifier: GPL-2.0-only
/* Random requests, and what must hold of any answer. */
#include <string.h>

#include "stress/fuzz/fuzz.h"

#define SUPPLIED_PROGRAMS 2
#define ROOM 64 /* of an array for the module to fill */
#define LARGEST_ENTRY ((KTRACE_MAX_KEY_WORDS + KTRACE_MAX_VALUE_WORDS) * sizeof(uint64_t))

union request {
	struct ktrace_setup setup;
	struct ktrace_target target;
	struct ktrace_attach attach;
	struct ktrace_sites sites;
	struct ktrace_symbol_name symbol;
	struct ktrace_counters counters;
	struct ktrace_load load;
	struct ktrace_run run;
	struct ktrace_faults faults;
	struct ktrace_map_create map_create;
	struct ktrace_map_read map_read;
};

static void choose_setup(struct ktrace_setup *setup)
{
	*setup = (struct ktrace_setup){
		.abi = KTRACE_ABI,
		.flags = one_in(4) ? KTRACE_SETUP_NO_WAIT : 0,
		.ring_bytes = PAGE << below(5),
		.record_bytes = ONE_OF(0, 1, 200, 3000, KTRACE_MAX_RECORD_BYTES),
		.latency_ms = ONE_OF(0, 10, KTRACE_MAX_LATENCY_MS),
	};
}

static void choose_target(struct ktrace_target *target)
{
	static int cgroup;

	cgroup = cgroup ?: must_sys(open("/sys/fs/cgroup", O_RDONLY | O_CLOEXEC));
	target->kind = one_in(2) ? KTRACE_TARGET_TREE : 1 + below(KTRACE_TARGET_THREAD);
	target->id = one_in(8) ? getpid() : workload;
	if (target->kind == KTRACE_TARGET_CGROUP || target->kind == KTRACE_TARGET_SYSTEM)
		target->id = target->kind == KTRACE_TARGET_CGROUP ? cgroup : 0;
	target->flags = one_in(3) ? 1U << below(3) : 0;
}

static uint32_t some_program(const struct subject *subject)
{
	return SUPPLIED_PROGRAMS + below(subject->programs ?: 1);
}

static void choose(struct subject *subject, unsigned int command, union request *request)
{
	switch (command) {
	case KTRACE_IOC_SETUP:
		return choose_setup(&request->setup);
	case KTRACE_IOC_TARGET:
		return choose_target(&request->target);
	case KTRACE_IOC_ATTACH:
		request->attach.program =
			one_in(3) ? below(SUPPLIED_PROGRAMS) : some_program(subject);
		return choose_places(&request->attach);
	case KTRACE_IOC_LOAD:
		return choose_program(subject, &request->load);
	case KTRACE_IOC_MAP_CREATE:
		return choose_map(&request->map_create);
	case KTRACE_IOC_SITES:
		request->sites = (struct ktrace_sites){
			(uintptr_t)scratch(ROOM * sizeof(struct ktrace_site_info)),
			KTRACE_FIRST_SITE + below(8), ROOM
		};
		return;
	case KTRACE_IOC_SYMBOL:
		request->symbol.site = KTRACE_FIRST_SITE + below(4 * subject->probes + 1);
		return;
	case KTRACE_IOC_COUNTERS:
		request->counters.probe = below(subject->probes + 1);
		return;
	case KTRACE_IOC_RUN:
		request->run.program = some_program(subject);
		return;
	case KTRACE_IOC_FAULTS:
		request->faults.faults = (uintptr_t)scratch(ROOM * sizeof(uint64_t));
		request->faults.program = some_program(subject);
		request->faults.count =
			subject->lengths[request->faults.program % ARRAY_SIZE(subject->lengths)];
		return;
	case KTRACE_IOC_MAP_READ:
		request->map_read =
			(struct ktrace_map_read){ (uintptr_t)scratch(8 * LARGEST_ENTRY),
						  below(subject->maps + 1), below(2), 8 };
		return;
	}
}

static void remember(struct subject *subject, unsigned int command, const union request *request)
{
	if (command == KTRACE_IOC_SETUP) {
		subject->ring_count = request->setup.ring_count;
		subject->ring_bytes = request->setup.ring_bytes;
	} else if (command == KTRACE_IOC_ATTACH) {
		subject->kinds[request->attach.probe % ARRAY_SIZE(subject->kinds)] =
			request->attach.kind;
		subject->probes++;
	} else if (command == KTRACE_IOC_LOAD) {
		subject->lengths[request->load.program % ARRAY_SIZE(subject->lengths)] =
			request->load.count;
		subject->programs++;
	} else if (command == KTRACE_IOC_MAP_CREATE) {
		subject->maps++;
	}
}

/* Another thread's refusal may have come since, so this cannot know which reason to expect. */
static void check_refusal(const struct subject *subject, unsigned int command, int error)
{
	static const int documented[] = { ENOTTY, EFAULT, EINVAL, E2BIG,  ENOMEM,  EBADFD, EPROTO,
					  ESRCH,  EBADF,  EBUSY,  ENOENT, ENOEXEC, ENOSPC };
	struct ktrace_reason reason;
	bool is_documented = false;

	for (size_t i = 0; i < ARRAY_SIZE(documented); i++)
		is_documented |= error == documented[i];
	must_sys(ioctl(subject->fd, KTRACE_IOC_REASON, &reason));
	if (reason.text[sizeof(reason.text) - 1])
		errx(1, "request %#x: a reason has no end", command);
	if (!is_documented || (!reason.text[0] && command != KTRACE_IOC_REASON))
		errx(1, "request %#x: %s, for the reason '%s'", command, strerrorname_np(error),
		     reason.text);
}

void make_request(struct subject *subject, unsigned int command)
{
	union request *request;
	unsigned long argument;
	int result;

	scratch_reset();
	request = scratch(_IOC_SIZE(command));
	argument = _IOC_SIZE(command) ? (uintptr_t)request : below(subject->probes + 1);
	choose(subject, command, request);
	if (one_in(command == KTRACE_IOC_SETUP ? 10 : 5))
		scratch_damage();
	/* A structure that runs off its page, or is the kernel's. */
	if (one_in(40))
		argument = ONE_OF(0, argument + 4, -PAGE);

	result = ioctl(subject->fd, command, argument);
	(result ? reach->refused : reach->worked)[_IOC_NR(command) % REQUESTS]++;
	if (result)
		check_refusal(subject, command, errno);
	else
		remember(subject, command, request);
}

void make_random_request(struct subject *subject)
{
	/* A stopped session refuses most, so that is rare. */
	if (one_in(150))
		return make_request(subject, KTRACE_IOC_STOP);
	if (one_in(50))
		return make_request(subject,
				    _IOC(below(4), KTRACE_IOC_TYPE, REQUESTS - 1, below(600)));
	make_request(subject,
		     ONE_OF(KTRACE_IOC_INFO, KTRACE_IOC_REASON, KTRACE_IOC_SETUP, KTRACE_IOC_TARGET,
			    KTRACE_IOC_ATTACH, KTRACE_IOC_ATTACH, KTRACE_IOC_ATTACH,
			    KTRACE_IOC_DETACH, KTRACE_IOC_START, KTRACE_IOC_SITES,
			    KTRACE_IOC_SYMBOL, KTRACE_IOC_COUNTERS, KTRACE_IOC_SYNC,
			    KTRACE_IOC_LOAD, KTRACE_IOC_LOAD, KTRACE_IOC_LOAD, KTRACE_IOC_RUN,
			    KTRACE_IOC_RUN, KTRACE_IOC_FAULTS, KTRACE_IOC_MAP_CREATE,
			    KTRACE_IOC_MAP_READ, KTRACE_IOC_CENSUS));
}

void survey_hits(struct subject *subject)
{
	for (uint32_t probe = 0; probe < subject->probes; probe++) {
		struct ktrace_counters counters = { probe };

		must_sys(ioctl(subject->fd, KTRACE_IOC_COUNTERS, &counters));
		reach->hits[subject->kinds[probe % ARRAY_SIZE(subject->kinds)]] +=
			counters.hits + counters.filtered;
	}
}
