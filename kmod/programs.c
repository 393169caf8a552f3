// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "kmod/machine.h"
#include "kmod/programs.h"

static const struct ktrace_insn record = { .op = KTRACE_OP_RECORD };
static const struct ktrace_insn end = { .op = KTRACE_OP_END };

static const struct ktrace_program supplied[] = {
	[KTRACE_PROGRAM_RECORD] = { .insns = &record, .count = 1 },
	[KTRACE_PROGRAM_COUNT] = { .insns = &end, .count = 1 },
};

static const struct ktrace_program *find_loaded(struct ktrace_session *session, u32 id)
{
	const struct ktrace_program *program = xa_load(&session->programs, id);

	if (!program)
		ktrace_refuse(session, -ENOENT, "no program %u has been loaded", id);
	return program;
}

const struct ktrace_program *ktrace_program_find(struct ktrace_session *session, u32 id)
{
	if (id == KTRACE_PROGRAM_RECORD || id == KTRACE_PROGRAM_COUNT)
		return &supplied[id & 1];
	return find_loaded(session, id);
}

static void free_program(struct ktrace_program *program)
{
	kvfree(program->faults);
	kvfree(program->cost_before);
	kvfree(program->insns);
	kfree(program);
}

static int fill_program(struct ktrace_session *session, struct ktrace_program *program,
			struct ktrace_load *load)
{
	struct ktrace_insn *insns = kvmalloc_array(load->count, sizeof(*insns), KTRACE_GFP);
	const char *reason;

	program->insns = insns;
	program->count = load->count;
	program->budget = load->budget ?: KTRACE_MAX_BUDGET;
	program->cost_before = kvmalloc_array(load->count + 1, sizeof(u32), KTRACE_GFP);
	/* The per-CPU allocator takes longer than all the rest of loading a program. */
	program->fault_stride = L1_CACHE_ALIGN(load->count * sizeof(local_t)) / sizeof(local_t);
	program->faults = kvcalloc(nr_cpu_ids, program->fault_stride * sizeof(local_t), KTRACE_GFP);
	if (!insns || !program->cost_before || !program->faults)
		return -ENOMEM;
	if (copy_from_user(insns, u64_to_user_ptr(load->insns), load->count * sizeof(*insns)))
		return -EFAULT;

	reason = ktrace_verify(program, session->maps, session->map_count, &load->rejected);
	if (reason)
		return ktrace_refuse(session, -ENOEXEC, "instruction %u: %s", load->rejected, reason);
	return 0;
}

int ktrace_program_load(struct ktrace_session *session, struct ktrace_load *load)
{
	u32 id = ARRAY_SIZE(supplied) + session->program_count;
	struct ktrace_program *program;
	int error;

	if (!load->count)
		return ktrace_refuse(session, -EINVAL, "a program needs an instruction");
	if (load->count > KTRACE_MAX_INSNS)
		return ktrace_refuse(session, -E2BIG, "a program has at most %u instructions",
				     KTRACE_MAX_INSNS);
	if (load->budget > KTRACE_MAX_BUDGET)
		return ktrace_refuse(session, -E2BIG, "a budget is at most %u", KTRACE_MAX_BUDGET);
	if (session->program_count == KTRACE_MAX_PROGRAMS)
		return ktrace_refuse(session, -E2BIG, "a session has at most %u programs",
				     KTRACE_MAX_PROGRAMS);

	program = kzalloc(sizeof(*program), KTRACE_GFP);
	if (!program)
		return -ENOMEM;
	error = fill_program(session, program, load) ?: ktrace_machines_create(session) ?:
		xa_insert(&session->programs, id, program, GFP_KERNEL);
	if (error) {
		free_program(program);
		return error;
	}
	session->program_count++;
	load->program = id;
	return 0;
}

int ktrace_program_run(struct ktrace_session *session, struct ktrace_run *run)
{
	const struct ktrace_program *program = find_loaded(session, run->program);
	int error;

	if (!program)
		return -ENOENT;
	error = ktrace_hit_run_once(session, program);
	run->state = READ_ONCE(session->state);
	if (error)
		return ktrace_refuse(session, error, "the program's record found the ring full");
	ktrace_rings_age(&session->rings);
	return 0;
}

int ktrace_program_faults(struct ktrace_session *session, const struct ktrace_faults *faults)
{
	const struct ktrace_program *program = find_loaded(session, faults->program);
	u64 __user *to = u64_to_user_ptr(faults->faults);

	if (!program)
		return -ENOENT;
	if (faults->count != program->count)
		return ktrace_refuse(session, -EINVAL, "the program has %u instructions, not %u",
				     program->count, faults->count);
	for (u32 i = 0; i < program->count; i++) {
		unsigned int cpu;
		u64 sum = 0;

		for_each_possible_cpu(cpu)
			sum += local_read(ktrace_program_faults_on(program, cpu) + i);
		if (put_user(sum, &to[i]))
			return -EFAULT;
	}
	return 0;
}

void ktrace_programs_free(struct ktrace_session *session)
{
	struct ktrace_program *program;
	unsigned long id;

	xa_for_each(&session->programs, id, program)
		free_program(program);
	xa_destroy(&session->programs);
	ktrace_machines_free(session);
}
