// SPDX-License-Identifier: GPL-2.0-only
/*
 * Random programs, under the sanitizers: whatever the verifier accepts stays in
 * bounds and in budget. The argument is another seed.
 */
#include "host.h"
#include "unit.h"

#define PROGRAMS 5000
#define LONGEST 24
#define BUDGET 4000
#define MAPS 5

static unsigned int seed = 1;

static s64 pick(const s64 *edges, size_t count, int usual)
{
	switch (random() % 4) {
	case 0:
		return edges[random() % count] + (u64)(random() % 3 - 1);
	case 1:
		return 0;
	default:
		return random() % usual;
	}
}

static struct ktrace_insn random_insn(void)
{
	static const s64 registers[] = { 1, KTRACE_REGISTERS - 3, KTRACE_REGISTERS, UINT16_MAX };
	static const s64 numbers[] = {
		8,	     256,	  KTRACE_REGISTERS, 8 * KTRACE_REGISTERS,
		HOST_MEMORY, HOST_ABSENT, HOST_UNMAPPED,    (1L << 32) + 1,
		INT64_MIN,   -1,
	};

	return (struct ktrace_insn){
		.op = random() % (KTRACE_OPS + 1),
		.mode = random() % 2 ? random() & (random() >> 1) : KTRACE_USER * (random() % 2),
		.dst = pick(registers, ARRAY_SIZE(registers), LONGEST),
		.a = pick(registers, ARRAY_SIZE(registers), 8),
		.b = pick(registers, ARRAY_SIZE(registers), 8),
		.imm = pick(numbers, ARRAY_SIZE(numbers), MAPS + 1),
	};
}

/* Few random programs would pass whole, so each rejected instruction is drawn again. */
static void load_random_program(struct bench *bench, struct ktrace_insn *insns, u32 count)
{
	for (u32 i = 0; i < count; i++)
		insns[i] = random_insn();
	while (bench_load(bench, insns, count, BUDGET))
		insns[bench->rejected] = random_insn();
}

static void finish_record(const struct ktrace_draft *draft)
{
	size_t room = ktrace_draft_measure(draft, true);
	void *whole = room < 1 << 20 ? ktrace_calloc(room, 1) : NULL;

	if (whole)
		assert_true(ktrace_draft_finish(draft, true, whole, room) <= room);
	free(whole);
}

static void accepted_programs_are_harmless(void **state)
{
	struct bench *bench = bench_create(64);
	size_t outcomes[KTRACE_OUTCOME_ABORT + 1] = {}, deferred = 0;

	bench_add_map(bench, (struct ktrace_map_create){ KTRACE_MAP_SUM, 0, 3, 2, 40 });
	bench_add_map(bench, (struct ktrace_map_create){ KTRACE_MAP_MIN, KTRACE_SIGNED, 0, 2, 1 });
	bench_add_map(bench, (struct ktrace_map_create){ KTRACE_MAP_SHARED, 0, 2, 5, 7 });
	bench_add_map(bench, (struct ktrace_map_create){ KTRACE_MAP_SHARED, 0, 128, 1, 300 });
	bench_add_map(bench, (struct ktrace_map_create){ KTRACE_MAP_TASK, 0, 0, 16, 0 });
	srandom(seed);
	for (size_t i = 0; i < sizeof(host_memory); i++)
		host_memory[i] = random() % 200;

	for (int i = 0; i < PROGRAMS; i++) {
		u32 count = 1 + random() % LONGEST;
		struct ktrace_insn *insns = ktrace_calloc(count, sizeof(*insns));

		load_random_program(bench, insns, count);
		for (int n = 1; n < 8; n += 2)
			bench->machine->registers[n] = HOST_MEMORY + random() % sizeof(host_memory);
		outcomes[bench_run(bench, i % 2)]++;
		assert_int_equal(bench->machine->registers[0], 0);
		assert_true(bench->hit.fetches <= BUDGET);
		deferred += !!bench->machine->draft.first_reference;
		finish_record(&bench->machine->draft);
		free(insns);
	}
	for (size_t i = 0; i < ARRAY_SIZE(outcomes); i++)
		assert_true(outcomes[i] > 10);
	assert_true(deferred > 10);
	bench_free(bench);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(accepted_programs_are_harmless) };

	if (argc > 1)
		seed = strtoul(argv[1], NULL, 10);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
