// SPDX-License-Identifier: GPL-2.0-only
/* Each instruction, each rejection, and the maps. */
#include "host.h"
#include "program/builder.h"
#include "unit.h"

#define I(name, ...)                                \
	{                                           \
		.op = KTRACE_OP_##name, __VA_ARGS__ \
	}
#define END I(END)

#define LOAD(...)                                                    \
	({                                                           \
		static struct ktrace_insn insns_[16];                \
		const struct ktrace_insn given_[] = { __VA_ARGS__ }; \
		memcpy(insns_, given_, sizeof(given_));              \
		bench_load(bench, insns_, ARRAY_SIZE(given_), 2000); \
	})
#define RUN(...)                                                               \
	do {                                                                   \
		assert_null(LOAD(__VA_ARGS__, END));                           \
		assert_int_equal(bench_run(bench, false), KTRACE_OUTCOME_END); \
	} while (0)

static struct bench *bench;
static u64 *r;

static int set_up(void **state)
{
	bench = bench_create(32);
	r = bench->machine->registers;
	memset(host_memory, 'x', sizeof(host_memory));
	return 0;
}

static int tear_down(void **state)
{
	bench_free(bench);
	return 0;
}

static void arithmetic(void **state)
{
	static const struct {
		u8 op, mode;
		s64 a, b, result;
	} cases[] = {
		{ KTRACE_OP_ADD, 0, INT64_MAX, 1, INT64_MIN },
		{ KTRACE_OP_SUB, 0, 3, 5, -2 },
		{ KTRACE_OP_MUL, 0, -3, 5, -15 },
		{ KTRACE_OP_DIV, 0, -2, 2, INT64_MAX },
		{ KTRACE_OP_DIV, KTRACE_SIGNED, -7, 2, -3 },
		{ KTRACE_OP_DIV, KTRACE_SIGNED, INT64_MIN, -1, INT64_MIN },
		{ KTRACE_OP_MOD, 0, -1, 10, 5 },
		{ KTRACE_OP_MOD, KTRACE_SIGNED, -7, 4, -3 },
		{ KTRACE_OP_MOD, KTRACE_SIGNED, 7, -4, 3 },
		{ KTRACE_OP_SHR, 0, -1, 63, 1 },
		{ KTRACE_OP_SHR, KTRACE_SIGNED, -8, 2, -2 },
		{ KTRACE_OP_SHL, 0, 1, 65, 2 },
		{ KTRACE_OP_AND, 0, 6, 3, 2 },
		{ KTRACE_OP_OR, 0, 6, 3, 7 },
		{ KTRACE_OP_XOR, 0, 6, 3, 5 },
		{ KTRACE_OP_COMPARE, KTRACE_LESS, -1, 1, 0 },
		{ KTRACE_OP_COMPARE, KTRACE_LESS | KTRACE_SIGNED, -1, 1, 1 },
		{ KTRACE_OP_COMPARE, KTRACE_LESS | KTRACE_GREATER, 4, 4, 0 },
		{ KTRACE_OP_COMPARE, KTRACE_GREATER | KTRACE_EQUAL, 4, 4, 1 },
		{ KTRACE_OP_EXTEND, 0, 0x1ff, 0, 0xff },
		{ KTRACE_OP_EXTEND, 2 | KTRACE_SIGNED, 0x1fffffffe, 0, -2 },
		{ KTRACE_OP_LOG2, 0, 0, 0, 0 },
		{ KTRACE_OP_LOG2, 0, 1024, 0, 11 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		r[1] = cases[i].a;
		RUN({ cases[i].op, cases[i].mode, .dst = 2, .a = 1, .imm = cases[i].b });
		assert_int_equal(r[2], cases[i].result);
		assert_int_equal(bench->program.faults[0], 0);
	}
	RUN(I(DIV, .dst = 1, .a = 1));
	assert_int_equal(r[1], 0);
	assert_int_equal(bench->program.faults[0], 1);
}

static void failed_fetch_gives_zero_and_sets_the_flag(void **state)
{
	const struct ktrace_insn fetches[] = {
		I(ARG, .dst = 1, .imm = 2),
		I(REGISTER, .dst = 1, .imm = -1),
		I(LOAD, .dst = 1, .imm = HOST_ABSENT - 4, .mode = 3),
		I(READ, .dst = 1, .a = 9, .imm = 8),
		I(GET, .dst = 1, .a = 9),
	};

	bench_add_map(bench, (struct ktrace_map_create){ KTRACE_MAP_SHARED, 0, 1, 1, 1 });
	r[9] = HOST_ABSENT - 4;
	for (size_t i = 0; i < ARRAY_SIZE(fetches); i++) {
		r[1] = 5;
		RUN(fetches[i], I(JUMP_MISSING, .dst = 3), I(DROP), I(ARG, .dst = 2),
		    I(JUMP_MISSING, .dst = 6), END, I(DROP));
		assert_int_equal(r[1], 0);
	}
}

static void strings_are_padded_and_compared(void **state)
{
	memcpy(host_memory + PAGE_SIZE - 3, "bench", 6);
	memset(&r[2], 0xff, 32);
	r[1] = HOST_MEMORY + PAGE_SIZE - 3;
	RUN(I(READ, .dst = 2, .a = 1, .imm = 20, .mode = KTRACE_STRING), I(COMM, .dst = 10),
	    I(DIFFER, .dst = 20, .a = 2, .b = 10, .imm = 16),
	    I(DIFFER, .dst = 21, .a = 1, .b = 10, .imm = 8), I(COPY, .dst = 30, .a = 2, .imm = 3));
	assert_memory_equal(&r[30], (char[24]){ "bench" }, 24);
	assert_int_equal(r[5], UINT64_MAX);
	assert_int_equal(r[20], 0);
	assert_int_equal(r[21], 1);
}

static void expect_field(const uint64_t **words, u32 size, u32 flags)
{
	const struct ktrace_field *field = ktrace_field_take(words);

	assert_int_equal(field->size, size);
	assert_int_equal(field->flags, flags);
	for (const char *at = (const char *)(field + 1), *end = at + size; at < (char *)*words;
	     at++)
		assert_int_equal(*at, at < end ? 'x' : 0);
}

#define CAPTURE(from, size, how) I(CAPTURE, .a = (from), .imm = (size), .mode = KTRACE_USER | (how))

static void capture_says_how_much_it_got(void **state)
{
	const uint64_t *words = bench->machine->record;

	host_memory[5] = '\0';
	r[1] = HOST_MEMORY;
	r[2] = HOST_ABSENT - 3;
	r[3] = HOST_MEMORY + 8;
	RUN(CAPTURE(1, 5, KTRACE_STRING), CAPTURE(1, 4, KTRACE_STRING), CAPTURE(2, 9, 0),
	    CAPTURE(3, 1000, 0));
	expect_field(&words, 5, 0);
	expect_field(&words, 4, KTRACE_FIELD_CUT);
	expect_field(&words, 3, KTRACE_FIELD_MISSING);
	expect_field(&words, 200, KTRACE_FIELD_CUT);

	assert_null(LOAD(CAPTURE(3, 1000, 0), I(PUT, .imm = 1), END));
	assert_int_equal(bench_run(bench, false), KTRACE_OUTCOME_ABORT);
	assert_int_equal(bench->program.faults[1], 1);
}

static void deferred_capture_is_finished_in_place(void **state)
{
	const struct ktrace_draft *draft = &bench->machine->draft;
	const uint64_t *words;
	u64 *whole;
	size_t room;

	host_memory[sizeof(host_memory) - 1] = '\0';
	r[1] = HOST_MEMORY;
	r[2] = HOST_ABSENT - 3;
	assert_null(LOAD(CAPTURE(1, 7, 0), CAPTURE(1, 5001, 0), I(PUT, .a = 1, .imm = 1),
			 CAPTURE(2, 1 << 20, KTRACE_STRING), CAPTURE(2, 9, KTRACE_NOW), END));
	assert_int_equal(bench_run(bench, true), KTRACE_OUTCOME_END);

	for (int can_read = 0; can_read <= 1; can_read++) {
		room = ktrace_draft_measure(draft, can_read);
		words = whole = ktrace_calloc(room, 1);
		room = ktrace_draft_finish(draft, can_read, whole, room);
		expect_field(&words, 7, 0);
		expect_field(&words, can_read * 5001,
			     can_read ? KTRACE_FIELD_LATE : KTRACE_FIELD_MISSING);
		assert_int_equal(*words++, HOST_MEMORY);
		expect_field(&words, can_read * 4098,
			     can_read ? KTRACE_FIELD_LATE : KTRACE_FIELD_MISSING);
		expect_field(&words, 3, KTRACE_FIELD_MISSING);
		assert_ptr_equal(words, whole + room / 8);
		free(whole);
	}
}

static void loop_ends_with_its_budget(void **state)
{
	assert_null(LOAD(I(ADD, .dst = 1, .a = 1, .imm = 1), I(JUMP, .mode = KTRACE_ALWAYS)));
	assert_int_equal(bench_run(bench, false), KTRACE_OUTCOME_ABORT);
	assert_int_equal(r[1], 1000);
	assert_int_equal(bench->program.faults[1], 1);
}

static void verifier_names_the_instruction_and_the_reason(void **state)
{
	static const struct {
		struct ktrace_insn insn;
		const char *reason;
	} cases[] = {
		{ { KTRACE_OPS }, "unknown operation" },
		{ I(ADD, .dst = 1, .mode = 1), "unknown mode" },
		{ I(LOAD, .dst = 1, .mode = KTRACE_MAY_FAULT), "unknown mode" },
		{ I(CONTEXT, .dst = 1, .mode = KTRACE_CONTEXTS), "unknown mode" },
		{ I(ADD), "r0 cannot be written" },
		{ I(ADD, .dst = 1, .b = KTRACE_REGISTERS), "a register is out of range" },
		{ I(COMM, .dst = KTRACE_REGISTERS - 1), "a register is out of range" },
		{ I(READ, .dst = KTRACE_REGISTERS - 1, .imm = 9), "a register is out of range" },
		{ I(AGGREGATE, .a = KTRACE_REGISTERS - 1), "a register is out of range" },
		{ I(PUT, .imm = -1), "a count is out of range" },
		{ I(READ, .dst = 1), "a size is out of range" },
		{ I(STOP, .a = 1), "an unused field is not zero" },
		{ I(JUMP, .dst = 4), "the jump leaves the program" },
		{ I(JUMP_MISSING, .dst = 1), "this jump can only go forward" },
		{ I(AGGREGATE, .imm = 1), "no such map" },
		{ I(GET, .dst = 1), "the wrong kind of map" },
		{ I(STACK, .dst = 1, .imm = 1), "the program costs more than its budget" },
	};

	bench_add_map(bench, (struct ktrace_map_create){ KTRACE_MAP_SUM, 0, 2, 2, 1 });
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_string_equal(LOAD(I(STACK, .dst = 1, .imm = 1), cases[i].insn, END)
					    ?: "accepted",
				    cases[i].reason);
		assert_int_equal(bench->rejected, 1);
	}
	assert_string_equal(LOAD(I(JUMP, .mode = KTRACE_LESS)), "the program runs off its end");
}

static void aggregates_fold_by_their_kind(void **state)
{
	static const struct {
		u32 kind, flags;
		s64 result;
	} cases[] = {
		{ KTRACE_MAP_SUM, 0, 7 },
		{ KTRACE_MAP_MIN, 0, 3 },
		{ KTRACE_MAP_MAX, 0, -5 },
		{ KTRACE_MAP_MIN, KTRACE_SIGNED, -5 },
		{ KTRACE_MAP_MAX, KTRACE_SIGNED, 9 },
	};
	u64 entry[KTRACE_MAP_PART * 2];

	r[1] = 3, r[2] = -5, r[3] = 9;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		bench_add_map(bench,
			      (struct ktrace_map_create){ cases[i].kind, cases[i].flags, 0, 2, 1 });
		RUN(I(AGGREGATE, .b = 1, .imm = i), I(AGGREGATE, .b = 2, .imm = i),
		    I(AGGREGATE, .b = 3, .imm = i));
		assert_int_equal(bench_read_map(bench, i, true, entry), 1);
		assert_int_equal(entry[0], 3);
		assert_int_equal(entry[1], cases[i].result);
		assert_int_equal(bench_read_map(bench, i, false, entry), 0);
	}
}

static void maps_hold_exactly_what_they_were_made_for(void **state)
{
	enum {
		ENTRIES = 100000
	};
	u64 *entries = ktrace_calloc(ENTRIES, 3 * sizeof(u64));

	bench_add_map(bench, (struct ktrace_map_create){ KTRACE_MAP_SUM, 0, 1, 2, ENTRIES });
	bench_add_map(bench, (struct ktrace_map_create){ KTRACE_MAP_SHARED, 0, 1, 2, ENTRIES });
	assert_null(LOAD(I(ADD, .dst = 1, .a = 1, .imm = 4096), I(AGGREGATE, .a = 1),
			 I(SET, .a = 1, .b = 1, .imm = 1), END));
	for (int round = 1; round <= 3; round++) {
		for (int i = 0; i < ENTRIES + 5; i++)
			bench_run(bench, false);
		for (int map = 0; map < 2; map++) {
			assert_int_equal(bench_read_map(bench, map, true, entries), ENTRIES);
			assert_int_equal(bench->program.faults[1 + map], 5 * round);
		}
	}
	free(entries);
}

static void deleted_entry_makes_room(void **state)
{
	bench_add_map(bench, (struct ktrace_map_create){ KTRACE_MAP_SHARED, 0, 1, 1, 1 });
	r[1] = 11, r[2] = 22;
	RUN(I(SET, .a = 1, .b = 2), I(INCREASE, .dst = 3, .a = 1, .b = 1), I(SET, .a = 2, .b = 2),
	    I(DELETE, .a = 1), I(INCREASE, .dst = 4, .a = 2, .b = 1), I(GET, .dst = 5, .a = 1));
	assert_int_equal(r[3], 33);
	assert_int_equal(bench->program.faults[2], 1);
	assert_int_equal(r[4], 11);
	assert_int_equal(r[5], 0);
}

static void builder_resolves_labels_and_states_its_limits(void **state)
{
	struct ktrace_builder builder = {};
	uint16_t text = ktrace_builder_string(&builder, "12345678"),
		 skip = ktrace_builder_label(&builder);

	KTRACE_EMIT(&builder, JUMP, .dst = skip, .mode = KTRACE_ALWAYS);
	KTRACE_EMIT(&builder, DROP);
	ktrace_builder_place(&builder, skip);
	assert_int_equal(ktrace_builder_finish(&builder), 0);
	r[2] = -1;
	assert_null(bench_load(bench, builder.insns.items, builder.insns.count, 100));
	assert_int_equal(bench_run(bench, false), KTRACE_OUTCOME_END);
	assert_string_equal((char *)&r[text], "12345678");
	ktrace_builder_free(&builder);

	KTRACE_EMIT(&builder, JUMP, .dst = ktrace_builder_label(&builder));
	assert_int_equal(ktrace_builder_finish(&builder), -EINVAL);
	ktrace_builder_registers(&builder, KTRACE_REGISTERS);
	assert_int_equal(ktrace_builder_finish(&builder), -E2BIG);
	ktrace_builder_free(&builder);
}

static void bytes_are_swapped_and_negative_numbers_have_a_bucket(void **state)
{
	r[1] = 0x8877665544332211;
	RUN(I(SWAP, .dst = 2, .a = 1, .mode = 1), I(SWAP, .dst = 3, .a = 1, .mode = 3),
	    I(LOG2, .dst = 4, .a = 1), I(LOG2, .dst = 5, .a = 1, .mode = KTRACE_SIGNED));
	assert_int_equal(r[2], 0x1122);
	assert_int_equal(r[3], 0x1122334455667788);
	assert_int_equal(r[4], 64);
	assert_int_equal(r[5], -1);
}

/* The bench reads its first page by words, and the second through ktrace_fetch(). */
static void every_length_of_string_reads_as_strncpy_gives_it(void **state)
{
	for (size_t at = 3; at < 2 * PAGE_SIZE; at += PAGE_SIZE) {
		for (size_t length = 0; length < 26; length++) {
			for (size_t bound = 0; bound < 26; bound++) {
				char expected[24] = {};

				memset(host_memory + at, 0x80 + length, 32);
				host_memory[at + length] = '\0';
				memset(expected, 0x80 + length, MIN(MIN(length, bound), 21));
				memset(r + 3, 0xff, sizeof(expected));
				r[1] = HOST_MEMORY + at;
				r[2] = bound;
				RUN(I(READ, .dst = 3, .a = 1, .b = 2, .imm = 21,
				      .mode = KTRACE_STRING | KTRACE_BOUNDED));
				assert_memory_equal(r + 3, expected, sizeof(expected));
			}
		}
	}
}

static void strings_differ_as_strncmp_says(void **state)
{
	char *one = (char *)(r + 2), *other = (char *)(r + 5);

	for (int round = 0; round < 20000; round++) {
		int size = 1 + random() % 24;

		for (int i = 0; i < 24; i++)
			other[i] = one[i] =
				"\0\1\1\x80\x81\xff"[random() % 16 ? 1 + random() % 5 : 0];
		other[random() % 24] = random() % 2;
		RUN(I(DIFFER, .dst = 1, .a = 2, .b = 5, .imm = size));
		assert_int_equal(r[1], strncmp(one, other, size) != 0);
	}
}

static void common_aggregate_can_be_read_and_deleted(void **state)
{
	struct ktrace_map_create shape = { KTRACE_MAP_MIN, KTRACE_MAP_COMMON, 1, 2, 4 };
	int map = bench_add_map(bench, shape);

	r[1] = 7;
	r[2] = 5;
	RUN(I(AGGREGATE, .a = 1, .b = 1, .imm = map), I(AGGREGATE, .a = 1, .b = 2, .imm = map),
	    I(AGGREGATE, .a = 2, .b = 1, .imm = map), I(GET, .dst = 3, .a = 1, .imm = map),
	    I(LENGTH, .dst = 5, .imm = map), I(DELETE, .a = 1, .imm = map),
	    I(LENGTH, .dst = 6, .imm = map));
	assert_memory_equal(r + 3, ((u64[]){ 2, 5, 2, 1 }), 4 * sizeof(u64));

	shape.flags = 0;
	assert_string_equal(LOAD(I(LENGTH, .dst = 1, .imm = bench_add_map(bench, shape)), END),
			    "the wrong kind of map");
}

static void fatal_jump_stops_the_session(void **state)
{
	assert_null(LOAD(I(JUMP, .mode = KTRACE_ALWAYS)));
	assert_int_equal(bench_run(bench, false), KTRACE_OUTCOME_ABORT);
	assert_false(bench->hit.stopped);
	assert_null(LOAD(I(JUMP, .mode = KTRACE_ALWAYS | KTRACE_FATAL)));
	assert_int_equal(bench_run(bench, false), KTRACE_OUTCOME_END);
	assert_true(bench->hit.stopped);
}

static void keys_that_differ_in_any_one_byte_all_fit(void **state)
{
	for (int byte = 0; byte < 16; byte += 5) {
		int map = bench_add_map(bench,
					(struct ktrace_map_create){ KTRACE_MAP_SUM, 0, 2, 2, 256 });
		u64 entries[256 * 4];

		r[1] = r[2] = 0;
		for (int value = 0; value < 256; value++) {
			((u8 *)(r + 1))[byte] = value;
			RUN(I(AGGREGATE, .a = 1, .imm = map));
		}
		assert_int_equal(bench_read_map(bench, map, false, entries), 256);
	}
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(arithmetic),
		TEST(failed_fetch_gives_zero_and_sets_the_flag),
		TEST(strings_are_padded_and_compared),
		TEST(capture_says_how_much_it_got),
		TEST(deferred_capture_is_finished_in_place),
		TEST(loop_ends_with_its_budget),
		TEST(verifier_names_the_instruction_and_the_reason),
		TEST(aggregates_fold_by_their_kind),
		TEST(maps_hold_exactly_what_they_were_made_for),
		TEST(deleted_entry_makes_room),
		TEST(bytes_are_swapped_and_negative_numbers_have_a_bucket),
		TEST(every_length_of_string_reads_as_strncpy_gives_it),
		TEST(strings_differ_as_strncmp_says),
		TEST(common_aggregate_can_be_read_and_deleted),
		TEST(keys_that_differ_in_any_one_byte_all_fit),
		TEST(fatal_jump_stops_the_session),
		TEST(builder_resolves_labels_and_states_its_limits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
