// SPDX-License-Identifier: GPL-2.0-only
#include "kmod/engine/engine.h"
#include "kmod/hit.h"
#include "kmod/machine.h"
#include "kmod/probe.h"
#include "kmod/programs.h"
#include "kmod/wait.h"

#define DEFAULT_WORDS (2 + KTRACE_MAX_ARGS)
#define DELIVERED     KTRACE_LOSSES

DEFINE_PER_CPU(unsigned int, ktrace_context_mark);

void ktrace_hit_prepare(struct ktrace_site *site, const struct ktrace_program *program)
{
	unsigned int words = site->arg_count + (ktrace_kind_awaits(site->kind) ? 2 : 0);
	bool has_plain_args = !site->args && site->arg_count <= KTRACE_ARCH_ARG_REGISTERS;
	enum ktrace_action action = KTRACE_ACTION_INTERPRET;

	if (program->insns[0].op == KTRACE_OP_END)
		action = KTRACE_ACTION_COUNT;
	else if (program->insns[0].op == KTRACE_OP_RECORD && has_plain_args)
		action = KTRACE_ACTION_RECORD;
	site->at_entry = ktrace_kind_awaits(site->kind) ? KTRACE_ACTION_NONE : action;
	site->at_return = ktrace_kind_awaits(site->kind) ? action : KTRACE_ACTION_NONE;
	site->record_size = sizeof(struct ktrace_record) + words * sizeof(u64);
}

static u16 draft_default_record(const struct ktrace_hit *hit, struct ktrace_draft *draft)
{
	u16 flags = 0;

	if (ktrace_kind_awaits(hit->site->kind)) {
		if (!ktrace_host_context(hit, KTRACE_CONTEXT_VALUE, &draft->words[draft->used++]))
			flags |= KTRACE_RECORD_NO_VALUE;
		if (!ktrace_hit_duration(hit, &draft->words[draft->used++]))
			flags |= KTRACE_RECORD_NO_DURATION;
	}
	for (unsigned int i = 0; i < hit->site->arg_count; i++)
		if (!ktrace_host_arg(hit, i, &draft->words[draft->used++]))
			flags |= KTRACE_RECORD_NO_ARG(i);
	return flags;
}

static bool write_to_ring(const struct ktrace_hit *hit, const struct ktrace_message *message,
			  bool may_crowd)
{
	struct ktrace_ring *ring = raw_cpu_ptr(hit->session->rings.percpu);

	if (ring->named != hit->task->name_id) {
		struct ktrace_task_name name;
		u64 name_id = ktrace_task_describe(hit->task, hit->session->pid_namespace, &name);

		if (!ktrace_ring_announce(ring, &name, may_crowd))
			return false;
		WRITE_ONCE(ring->named, name_id);
	}
	return ktrace_ring_write(ring, message, may_crowd);
}

/* Returns DELIVERED, or an enum ktrace_loss. */
static unsigned int deliver(const struct ktrace_hit *hit, const struct ktrace_draft *draft,
			    u16 flags, bool waits)
{
	struct ktrace_message message = {
		.body = draft->words,
		.size = draft->used * sizeof(u64),
		.site = hit->site ? hit->site->id : KTRACE_NOTICE_RUN,
		.flags = flags,
	};
	bool is_whole = !draft->first_reference;
	struct ktrace_spill *spill;

	if (!waits)
		return write_to_ring(hit, &message, true) ? DELIVERED : KTRACE_LOST_RING;
	if (is_whole && !test_bit(hit->session->slot, &hit->task->behind) &&
	    write_to_ring(hit, &message, false))
		return DELIVERED;

	/* A task has no spill only if there was no memory for one. */
	spill = ktrace_spill_find(hit->session);
	if (spill ? ktrace_spill_add(spill, hit->site, hit->task, draft, flags) :
		    is_whole && write_to_ring(hit, &message, true))
		return DELIVERED;
	return KTRACE_LOST_WAITING;
}

static void count_hit(const struct ktrace_site *site, unsigned int fate)
{
	this_cpu_inc(site->tally->hits);
	if (fate == DELIVERED)
		return;
	this_cpu_inc(site->tally->lost[fate]);
	ktrace_ring_lose(raw_cpu_ptr(site->ring));
}

static bool can_wait(const struct ktrace_hit *hit)
{
	return (ktrace_kind_is_syscall(hit->site->kind) || hit->may_wait) &&
	       ktrace_task_may_wait(hit->task) & hit->site->session_bit;
}

static void record_by_default(const struct ktrace_hit *hit)
{
	u64 words[DEFAULT_WORDS];
	struct ktrace_draft draft = { .words = words };
	u16 flags = draft_default_record(hit, &draft);

	count_hit(hit->site, deliver(hit, &draft, flags, can_wait(hit)));
}

static void interpret(const struct ktrace_hit *hit, const struct ktrace_program *program)
{
	const struct ktrace_site *site = hit->site;
	bool waits = program->may_put && can_wait(hit);
	struct ktrace_machine *machine = ktrace_machine_take(hit, waits);

	if (unlikely(!machine)) {
		this_cpu_inc(site->tally->missed[KTRACE_MISSED_RECURSION]);
		return;
	}
	switch (ktrace_interpret(machine, program)) {
	case KTRACE_OUTCOME_END:
		count_hit(site, machine->draft.used ? deliver(hit, &machine->draft, 0, waits) :
						      DELIVERED);
		break;
	case KTRACE_OUTCOME_RECORD:
		record_by_default(hit);
		break;
	case KTRACE_OUTCOME_DROP:
		this_cpu_inc(site->tally->filtered);
		break;
	case KTRACE_OUTCOME_ABORT:
		count_hit(site, KTRACE_LOST_PROGRAM);
		break;
	}
	ktrace_machine_give_back(hit->session);
}

static __always_inline void run(const struct ktrace_hit *hit)
{
	const struct ktrace_program *program = hit->site->probe->program;

	/* The module's own two programs need no machine, and a session may have none. */
	if (program->insns[0].op == KTRACE_OP_RECORD)
		record_by_default(hit);
	else if (program->insns[0].op == KTRACE_OP_END)
		count_hit(hit->site, DELIVERED);
	else
		interpret(hit, program);
}

void ktrace_hit_run(const struct ktrace_site *site, struct ktrace_task *task, struct pt_regs *regs,
		    u64 entered)
{
	run(&(struct ktrace_hit){ site, task, regs, entered, site->probe->session });
}

void ktrace_hit_run_event(const struct ktrace_site *site, struct ktrace_task *task,
			  const u64 *slots, bool may_wait)
{
	run(&(struct ktrace_hit){ site, task, NULL, 0, site->probe->session, slots, may_wait });
}

int ktrace_hit_run_once(struct ktrace_session *session, const struct ktrace_program *program)
{
	struct ktrace_hit hit = { .session = session };
	struct ktrace_machine *machine;
	int error = 0;

	preempt_disable();
	ktrace_context_set(KTRACE_TASK_CONTEXT);
	hit.task = ktrace_task_current();
	/* Nothing on this CPU is below us, so a machine is free. */
	machine = ktrace_machine_take(&hit, false);
	if (ktrace_interpret(machine, program) == KTRACE_OUTCOME_END && machine->draft.used &&
	    deliver(&hit, &machine->draft, 0, false) != DELIVERED)
		error = -ENOSPC;
	ktrace_machine_give_back(session);
	ktrace_context_set(0);
	preempt_enable();
	return error;
}
