// SPDX-License-Identifier: GPL-2.0-only
#include "syscalls/probes.h"

#include <errno.h>
#include <limits.h>
#include <sys/param.h>

#include "base/errors.h"
#include "syscalls/capture.h"

#define DEFAULT_EXIT_WORDS 2
#define EXEC_SLOTS 10
#define SMALL_RECORD_BYTES 8000
#define SMALL_STRING_BYTES 64

/* Syscalls with the same program share a probe. */
struct group {
	enum ktrace_probe_kind kind;
	struct ktrace_builder builder; /* empty for the default record */
	KTRACE_ARRAY(struct ktrace_place) places;
	KTRACE_ARRAY(struct ktrace_place_piece) pieces; /* of each place in turn */
	KTRACE_ARRAY(struct ktrace_syscall_site) sites;
};

struct plan {
	struct ktrace_syscall_probes *probes;
	const struct ktrace_syscall_wishes *wishes;
	struct ktrace_builder builder;
	KTRACE_ARRAY(struct group) groups;
	int error;
};

uint32_t ktrace_syscall_probes_size(const struct ktrace_syscall_wishes *wishes)
{
	bool is_small = wishes->style.string_limit <= SMALL_STRING_BYTES && !wishes->style.dumps &&
			!ktrace_style_wants_paths(&wishes->style);

	for (unsigned int i = 0; i < KTRACE_SYSCALLS; i++)
		is_small &= !!(wishes->manners[i] & KTRACE_ABBREVIATED);
	return is_small || wishes->tally_in_kernel ? SMALL_RECORD_BYTES : KTRACE_MAX_RECORD_BYTES;
}

static bool is_like(const struct group *group, enum ktrace_probe_kind kind,
		    const struct ktrace_builder *builder)
{
	size_t count = builder->insns.count;

	return group->builder.insns.count == count && group->kind == kind &&
	       (!count || !memcmp(group->builder.insns.items, builder->insns.items,
				  count * sizeof(struct ktrace_insn)));
}

/* Takes the program that is in the builder, if any, and leaves that empty. */
static struct group *add_site(struct plan *plan, enum ktrace_probe_kind kind,
			      struct ktrace_place place, struct ktrace_syscall_site site)
{
	struct ktrace_builder *builder = &plan->builder;
	struct group *group = plan->groups.items, *end = group + plan->groups.count;

	if (builder->insns.count)
		plan->error = plan->error ?: ktrace_builder_finish(builder);
	while (group < end && !is_like(group, kind, builder))
		group++;
	if (group == end) {
		group = ktrace_array_add(&plan->groups);
		*group = (struct group){ .kind = kind, .builder = *builder };
		*builder = (struct ktrace_builder){};
	}
	builder->insns.count = 0;
	builder->labels.count = 0;
	builder->registers = 0;
	*ktrace_array_add(&group->places) = place;
	*ktrace_array_add(&group->sites) = site;
	return group;
}

static void add_call_site(struct plan *plan, const struct ktrace_capture *capture,
			  unsigned int arg_count, struct ktrace_syscall_site site)
{
	struct ktrace_place place = { .where = site.syscall->index,
				      .piece_count = capture->piece_count,
				      .arg_count = arg_count };
	struct group *group =
		add_site(plan,
			 capture->phase == KTRACE_AT_ENTRY ? KTRACE_PROBE_SYSCALL_ENTRY
							   : KTRACE_PROBE_SYSCALL,
			 place, site);

	for (unsigned int i = 0; i < capture->piece_count; i++)
		*ktrace_array_add(&group->pieces) = capture->pieces[i];
}

static bool is_traced(const struct plan *plan, const struct ktrace_syscall *syscall)
{
	return plan->wishes->manners[syscall->index] & KTRACE_TRACED;
}

static struct ktrace_capture capture_of(struct plan *plan, const struct ktrace_syscall *syscall,
					enum ktrace_phase phase)
{
	return (struct ktrace_capture){ &plan->builder, &plan->wishes->style, syscall,
					plan->wishes->manners[syscall->index], phase };
}

static uint16_t fetch_subcall(struct ktrace_builder *builder)
{
	uint16_t number = ktrace_builder_registers(builder, 1);

	KTRACE_EMIT(builder, ARG, .dst = number);
	KTRACE_EMIT(builder, AND, .dst = number, .a = number, .imm = UINT16_MAX);
	return number;
}

/* Returns whether the call needs a program. What is not a traced subcall is dropped. */
static bool add_captures(struct plan *plan, struct ktrace_capture *capture,
			 const struct ktrace_syscall *syscall)
{
	struct ktrace_builder *builder = &plan->builder;
	uint16_t number = syscall->subcalls ? fetch_subcall(builder) : 0;
	size_t registers = builder->registers;

	for (unsigned int i = 0; syscall->subcalls && i < syscall->subcall_count; i++) {
		const struct ktrace_syscall *subcall = &syscall->subcalls[i];
		uint16_t next = ktrace_builder_label(builder);

		KTRACE_EMIT(builder, JUMP, .mode = KTRACE_LESS | KTRACE_GREATER, .dst = next,
			    .a = number, .imm = subcall->number);
		add_captures(plan, capture, subcall);
		KTRACE_EMIT(builder, END);
		ktrace_builder_place(builder, next);
		builder->registers = registers;
	}
	if (!is_traced(plan, syscall)) {
		KTRACE_EMIT(builder, DROP);
		return true;
	}
	capture->syscall = syscall;
	capture->manner = plan->wishes->manners[syscall->index];
	return ktrace_capture_call(capture) || syscall->subcalls;
}

static void add_entry(struct plan *plan, const struct ktrace_syscall *syscall)
{
	const struct ktrace_syscall_wishes *wishes = plan->wishes;
	struct ktrace_builder *builder = &plan->builder;
	/* The site for all large numbers records the number too. */
	unsigned int count = syscall->number == KTRACE_SYSCALL_OTHER
				     ? KTRACE_SYSCALL_NUMBER_SLOT + 1
				     : ktrace_syscall_registers(syscall);
	unsigned int words = count + wishes->times + wishes->addresses;
	struct ktrace_capture capture = capture_of(plan, syscall, KTRACE_AT_ENTRY);
	struct ktrace_syscall_site site = { syscall, KTRACE_STEP_ENTRY, .words = words,
					    .arg_count = count };
	bool is_in_pieces = ktrace_capture_in_pieces(&capture);
	uint16_t first;

	if (is_in_pieces && words == count) {
		add_call_site(plan, &capture, count, site);
		return;
	}
	first = capture.args = ktrace_builder_registers(builder, words);
	for (unsigned int i = 0; i < count; i++)
		KTRACE_EMIT(builder, ARG, .dst = first + i, .imm = i);
	if (wishes->times) {
		site.time = count + 1;
		KTRACE_EMIT(builder, CONTEXT, .mode = KTRACE_CONTEXT_TIME, .dst = first + count);
	}
	if (wishes->addresses) {
		site.address = words;
		KTRACE_EMIT(builder, REGISTER, .dst = first + words - 1,
			    .imm = ktrace_arches[KTRACE_HOST].ip);
	}
	/* A record with nothing in it would not be written. */
	KTRACE_EMIT(builder, PUT, .a = words ? first : 0, .imm = words ?: 1);
	if ((!is_in_pieces && add_captures(plan, &capture, syscall)) || words > count)
		site.words = words ?: 1;
	else
		builder->insns.count = 0;
	add_call_site(plan, &capture, count, site);
}

static void fetch_tallied(struct plan *plan, uint16_t to)
{
	KTRACE_EMIT(&plan->builder, CONTEXT, .dst = to,
		    .mode = plan->wishes->tally == KTRACE_TIMING_CPU ? KTRACE_CONTEXT_CPU_TIME
								     : KTRACE_CONTEXT_DURATION);
}

static void add_exit(struct plan *plan, const struct ktrace_syscall *syscall, enum ktrace_step step)
{
	struct ktrace_builder *builder = &plan->builder;
	bool is_timed = plan->wishes->times || plan->wishes->tally;
	struct ktrace_syscall_site site = { syscall, step, .words = DEFAULT_EXIT_WORDS };
	struct ktrace_capture capture = capture_of(plan, syscall, KTRACE_AT_EXIT);
	bool is_in_pieces = ktrace_capture_in_pieces(&capture);
	unsigned int words = is_timed ? 3 : 1;
	uint16_t value, done;

	if (is_in_pieces && !is_timed) {
		add_call_site(plan, &capture, 0, site);
		return;
	}
	value = capture.result = ktrace_builder_registers(builder, words);
	done = ktrace_builder_label(builder);
	KTRACE_EMIT(builder, CONTEXT, .mode = KTRACE_CONTEXT_VALUE, .dst = value);
	KTRACE_EMIT(builder, JUMP_MISSING, .dst = done);
	if (is_timed) {
		KTRACE_EMIT(builder, CONTEXT, .mode = KTRACE_CONTEXT_DURATION, .dst = value + 1);
		fetch_tallied(plan, value + 2);
		site.duration = 2;
		site.tally = 3;
	}
	KTRACE_EMIT(builder, PUT, .a = value, .imm = words);
	if ((!is_in_pieces && add_captures(plan, &capture, syscall)) || is_timed) {
		site.words = words;
		ktrace_builder_place(builder, done);
	} else {
		builder->insns.count = 0;
	}
	add_call_site(plan, &capture, builder->insns.count ? KTRACE_SYSCALL_ARGS : 0, site);
}

/* The key is the site, and then twice the subcall plus one for a failure. */
static void emit_tallies(struct plan *plan, const struct ktrace_syscall *syscall)
{
	const struct ktrace_syscall_probes *probes = plan->probes;
	struct ktrace_builder *builder = &plan->builder;
	uint16_t key = ktrace_builder_registers(builder, 2),
		 time = ktrace_builder_registers(builder, 1);

	KTRACE_EMIT(builder, CONTEXT, .mode = KTRACE_CONTEXT_VALUE, .dst = key + 1);
	KTRACE_EMIT(builder, COMPARE, .mode = KTRACE_GREATER | KTRACE_EQUAL, .dst = key + 1,
		    .a = key + 1, .imm = -KTRACE_LARGEST_ERRNO);
	if (syscall->subcalls) {
		uint16_t number = fetch_subcall(builder);

		KTRACE_EMIT(builder, SHL, .dst = number, .a = number, .imm = 1);
		KTRACE_EMIT(builder, OR, .dst = key + 1, .a = key + 1, .b = number);
	}
	KTRACE_EMIT(builder, CONTEXT, .mode = KTRACE_CONTEXT_SITE, .dst = key);
	fetch_tallied(plan, time);
	KTRACE_EMIT(builder, AGGREGATE, .a = key, .b = time, .imm = probes->sums);
	if (plan->wishes->extremes) {
		KTRACE_EMIT(builder, AGGREGATE, .a = key, .b = time, .imm = probes->minima);
		KTRACE_EMIT(builder, AGGREGATE, .a = key, .b = time, .imm = probes->maxima);
	}
}

static void add_tally(struct plan *plan, const struct ktrace_syscall *syscall)
{
	if (syscall->subcalls || plan->wishes->extremes)
		emit_tallies(plan, syscall);
	else
		KTRACE_EMIT(&plan->builder, TALLY, .imm = plan->probes->sums,
			    .mode = plan->wishes->tally == KTRACE_TIMING_CPU ? KTRACE_ON_CPU : 0);
	add_site(plan, KTRACE_PROBE_SYSCALL,
		 (struct ktrace_place){ .where = syscall->index, .arg_count = 1 },
		 (struct ktrace_syscall_site){ syscall, KTRACE_STEP_EXIT });
}

static void add_syscall(struct plan *plan, const struct ktrace_syscall *syscall)
{
	const struct ktrace_syscall_wishes *wishes = plan->wishes;
	bool is_wanted = is_traced(plan, syscall), returns = !(syscall->traits & KTRACE_CALL_EXITS);

	for (unsigned int i = 0; i < syscall->subcall_count; i++)
		is_wanted |= is_traced(plan, &syscall->subcalls[i]);
	if (!is_wanted)
		return;
	if (wishes->tally_in_kernel) {
		if (returns)
			add_tally(plan, syscall);
	} else if (syscall->traits & KTRACE_CALL_PURE && !wishes->times && !wishes->addresses) {
		add_exit(plan, syscall, KTRACE_STEP_WHOLE);
	} else {
		add_entry(plan, syscall);
		if (returns)
			add_exit(plan, syscall, KTRACE_STEP_EXIT);
	}
}

/* After its slots come the file's name and the strings of the new image. */
static void capture_image(struct plan *plan)
{
	enum {
		NAME = 3,
		START = 7,
		ARGUMENTS_END,
		ENVIRONMENT_END
	};
	struct ktrace_builder *builder = &plan->builder;
	uint16_t slots = ktrace_builder_registers(builder, EXEC_SLOTS);
	uint16_t end = slots + ARGUMENTS_END;
	bool is_traced_at_all = false;

	for (unsigned int i = 0; i < KTRACE_SYSCALL_PLACES; i++) {
		if (!(ktrace_syscall_at(i)->traits & KTRACE_CALL_EXECS))
			continue;
		is_traced_at_all |= plan->wishes->manners[i] & KTRACE_TRACED;
		if (!(plan->wishes->manners[i] & KTRACE_ABBREVIATED))
			end = slots + ENVIRONMENT_END;
	}
	if (!is_traced_at_all)
		return;
	for (unsigned int i = 0; i < EXEC_SLOTS; i++)
		KTRACE_EMIT(builder, ARG, .dst = slots + i, .imm = i);
	KTRACE_EMIT(builder, PUT, .a = slots, .imm = EXEC_SLOTS);
	KTRACE_EMIT(builder, CAPTURE, .mode = KTRACE_STRING, .a = slots + NAME, .imm = PATH_MAX);
	KTRACE_EMIT(builder, SUB, .dst = end, .a = end, .b = slots + START);
	KTRACE_EMIT(builder, CAPTURE, .mode = KTRACE_USER, .a = slots + START, .b = end);
}

static void add_task_events(struct plan *plan)
{
	static const uint8_t slots[KTRACE_TASK_EVENTS] = {
		[KTRACE_TASK_FORK] = 2,
		[KTRACE_TASK_EXEC] = EXEC_SLOTS,
		[KTRACE_TASK_EXIT] = 4,
		[KTRACE_TASK_SIGNAL] = 2 + KTRACE_SIGINFO_WORDS,
		[KTRACE_TASK_UNDELIVERED] = 2 + KTRACE_SIGINFO_WORDS,
		[KTRACE_TASK_STOP] = 3,
	};

	for (unsigned int event = 0; event < KTRACE_TASK_EVENTS; event++) {
		/* The scheduler's hook is what tells the time on the CPU. */
		if (plan->wishes->tally_in_kernel && event != KTRACE_TASK_STOP)
			continue;
		if (event == KTRACE_TASK_EXEC)
			capture_image(plan);
		add_site(plan, KTRACE_PROBE_TASK,
			 (struct ktrace_place){ .where = event, .arg_count = slots[event] },
			 (struct ktrace_syscall_site){ NULL, KTRACE_STEP_TASK, event,
						       slots[event] });
	}
}

static int create_maps(struct ktrace_syscall_probes *probes, struct ktrace_session *session)
{
	struct ktrace_map_create shape = { KTRACE_MAP_SUM, .key_words = 2,
					   .value_words = KTRACE_AGGREGATE_WORDS,
					   .entries = 2 * KTRACE_SYSCALLS };

	probes->sums = ktrace_map_create(session, &shape);
	if (probes->sums < 0 || !probes->wishes->extremes)
		return MIN(probes->sums, 0);
	shape.kind = KTRACE_MAP_MIN;
	probes->minima = ktrace_map_create(session, &shape);
	shape.kind = KTRACE_MAP_MAX;
	probes->maxima = ktrace_map_create(session, &shape);
	return MIN(MIN(probes->minima, probes->maxima), 0);
}

static int attach_group(struct ktrace_syscall_probes *probes, struct ktrace_session *session,
			struct group *group)
{
	const struct ktrace_builder *builder = &group->builder;
	const struct ktrace_place_piece *pieces = group->pieces.items;
	int result = builder->insns.count ? ktrace_program_load(session, builder->insns.items,
								builder->insns.count, 0)
					  : KTRACE_PROGRAM_RECORD;

	ktrace_array_for_each(place, &group->places) {
		if (place->piece_count) {
			place->pieces = (uintptr_t)pieces;
			pieces += place->piece_count;
		}
	}
	if (result >= 0)
		result = ktrace_attach(session, group->kind, result, group->places.items,
				       group->places.count);
	if (result >= 0 && !probes->probe_count++)
		probes->first_probe = result;
	return MIN(result, 0);
}

/* Moves on to the next site of @probe, past those of others. */
static int find_site(struct ktrace_syscall_probes *probes, struct ktrace_session *session,
		     uint32_t probe)
{
	struct ktrace_site_info info = {};
	int count;

	while (probes->sites.count < KTRACE_FIRST_SITE)
		(void)ktrace_array_add(&probes->sites);
	while ((count = ktrace_sites(session, probes->sites.count, &info, 1)) > 0 &&
	       info.probe != probe)
		(void)ktrace_array_add(&probes->sites);
	if (count < 0 || (count && info.state == KTRACE_SITE_ARMED))
		return MIN(count, 0);
	return ktrace_fail(-EOPNOTSUPP, "cannot hook the kernel's tracepoints: %s",
			   strerror(info.error));
}

/* A probe's sites are numbered in a row, and those of syscalls are all armed or none is. */
static int learn_sites(struct plan *plan, struct ktrace_session *session)
{
	struct ktrace_syscall_probes *probes = plan->probes;
	uint32_t probe = probes->first_probe;

	ktrace_array_for_each(group, &plan->groups) {
		ktrace_array_for_each(site, &group->sites) {
			int error = site == group->sites.items || group->kind == KTRACE_PROBE_TASK
					    ? find_site(probes, session, probe)
					    : 0;

			if (error)
				return error;
			*ktrace_array_add(&probes->sites) = *site;
		}
		probe++;
	}
	return 0;
}

int ktrace_syscall_probes_attach(struct ktrace_syscall_probes *probes,
				 struct ktrace_session *session)
{
	struct plan plan = { .probes = probes, .wishes = probes->wishes };

	if (plan.wishes->tally_in_kernel)
		plan.error = create_maps(probes, session);
	for (unsigned int i = 0; i < KTRACE_SYSCALL_PLACES; i++)
		add_syscall(&plan, ktrace_syscall_at(i));
	add_task_events(&plan);
	ktrace_array_for_each(group, &plan.groups)
		plan.error = plan.error ?: attach_group(probes, session, group);
	plan.error = plan.error ?: learn_sites(&plan, session);

	ktrace_array_for_each(group, &plan.groups) {
		ktrace_builder_free(&group->builder);
		free(group->places.items);
		free(group->pieces.items);
		free(group->sites.items);
	}
	ktrace_builder_free(&plan.builder);
	free(plan.groups.items);
	return plan.error;
}
