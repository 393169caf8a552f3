// SPDX-License-Identifier: GPL-2.0-only
/* The readers of USDT notes, on known and on damaged ones. The argument is another seed. */
#include <errno.h>
#include <sys/param.h>

#include "libktrace/libktrace.h"
#include "symbols/insn.h"
#include "symbols/usdt.h"
#include "unit.h"

#define X86_SP 7
#define X86_IP 16
#define SITE 0x1000
#define VARIABLE 0x4020
#define ROUNDS 200000

#define REGISTER(...)                            \
	{                                        \
		KTRACE_ARG_REGISTER, __VA_ARGS__ \
	}
#define MEMORY(...)                            \
	{                                      \
		KTRACE_ARG_MEMORY, __VA_ARGS__ \
	}
#define CONSTANT(...)                            \
	{                                        \
		KTRACE_ARG_CONSTANT, __VA_ARGS__ \
	}

static unsigned int seed = 1;

static const struct {
	const char *text;
	struct ktrace_arg arg;
} forms[] = {
	{ "8@%rax", REGISTER(0, 8) },
	{ "-4@%r10d", REGISTER(10, 4, .is_signed = true) },
	{ "-2@%si", REGISTER(4, 2, .is_signed = true) },
	{ "1@%dil", REGISTER(5, 1) },
	{ "-1@%bh", REGISTER(3, 1, .shift = 8, .is_signed = true) },
	{ "%rdx", REGISTER(1, 8) },
	{ "-4@$-5", CONSTANT(.size = 4, .is_signed = true, .value = -5) },
	{ "8@$0x10", CONSTANT(.size = 8, .value = 16) },
	{ "8@$known+8", CONSTANT(.size = 8, .value = VARIABLE + 8) },
	{ "8@(%rdi)", MEMORY(5, 8) },
	{ "-4@-20(%rbp)", MEMORY(6, 4, .is_signed = true, .value = -20) },
	{ "2@6(%rsi,%rdx,4)", MEMORY(4, 2, .scaled = 1, .scale = 4, .value = 6) },
	{ "1@(%rax,%r9)", MEMORY(0, 1, .scaled = 9, .scale = 1) },
	{ "8@known(,%rdi,8)",
	  MEMORY(KTRACE_NO_REGISTER, 8, .scaled = 5, .scale = 8, .value = VARIABLE) },
	{ "4@known", MEMORY(KTRACE_NO_REGISTER, 4, .value = VARIABLE) },
	{ "4@known(%rip)", MEMORY(X86_IP, 4, .value = VARIABLE - SITE) },
	{ "4@known+4(%rip)", MEMORY(X86_IP, 4, .value = VARIABLE + 4 - SITE) },
	{ "4@12+known(%rip)", MEMORY(X86_IP, 4, .value = VARIABLE + 12 - SITE) },
	{ "8f@8(%rsp)", MEMORY(X86_SP, 8, .value = 8) },
	{ "4@unknown(%rip)" },
	{ "8@known@GOTPCREL(%rip)" },
	{ "8f@%xmm0" },
	{ "4@%fs:known@tpoff" },
	{ "16@(%rax)" },
	{ "4@(%rax,%rbx,3)" },
};

static const struct {
	const char *text;
	struct ktrace_arg arg;
} arm64_forms[] = {
	{ "-4@x19", REGISTER(19, 4, .is_signed = true) },
	{ "8@w2", REGISTER(2, 4) },
	{ "8@sp", REGISTER(31, 8) },
	{ "8@xzr", CONSTANT(.size = 8) },
	{ "-4@-5", CONSTANT(.size = 4, .is_signed = true, .value = -5) },
	{ "2@[x1]", MEMORY(1, 2) },
	{ "8@[sp, 24]", MEMORY(31, 8, .value = 24) },
	{ "8@[x29, #-8]", MEMORY(29, 8, .value = -8) },
	{ "4@[x0, x3, lsl 2]", MEMORY(0, 4, .scaled = 3, .scale = 4) },
	{ "4@[x0, #:lo12:known+4]", MEMORY(32, 4, .value = VARIABLE + 4 - SITE) },
	{ "4@[x0, #:lo12:unknown]" },
	{ "4@[x0, w3, sxtw 2]" },
	{ "8@x31" },
	{ "8f@v0" },
};

static uint64_t find(void *context, const char *name, size_t length)
{
	return length == strlen("known") && !memcmp(name, "known", length) ? VARIABLE : 0;
}

static int locate(const char *text, struct ktrace_arg *args)
{
	return ktrace_usdt_locate_args(&(struct ktrace_usdt){ SITE, 0, "p", "n", text }, find, NULL,
				       args);
}

static void each_form_is_located(void **state)
{
	struct ktrace_arg args[KTRACE_MAX_ARGS];

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		char *text = ktrace_format("1@$1 %s 1@$1", forms[i].text);

		assert_int_equal(locate(text, args), 3);
		if (memcmp(&args[1], &forms[i].arg, sizeof(*args)) != 0)
			fail_msg("%s is misread", forms[i].text);
		free(text);
	}
}

static void each_form_of_arm64_is_located(void **state)
{
	struct ktrace_arg args[KTRACE_MAX_ARGS];

	for (size_t i = 0; i < ARRAY_SIZE(arm64_forms); i++) {
		char *text = ktrace_format("1@1 %s 1@[x0, 1]", arm64_forms[i].text);
		struct ktrace_usdt usdt = { SITE, 0, "p", "n", text, KTRACE_ARM64 };

		assert_int_equal(ktrace_usdt_locate_args(&usdt, find, NULL, args), 3);
		if (memcmp(&args[1], &arm64_forms[i].arg, sizeof(*args)) != 0)
			fail_msg("%s is misread", arm64_forms[i].text);
		free(text);
	}
}

static void bad_lists_are_refused(void **state)
{
	struct ktrace_arg args[KTRACE_MAX_ARGS];

	assert_int_equal(locate("", args), 0);
	assert_int_equal(locate("3@%rax", args), -ENOEXEC);
	assert_int_equal(locate("@%rax", args), -ENOEXEC);
	assert_int_equal(locate("$1 $2 $3 $4 $5 $6 $7 $8 $9 $10 $11 $12 $13", args), -ENOEXEC);
	assert_non_null(strstr(ktrace_error(), "p:n is damaged"));
}

static size_t put_note(uint8_t *to, const char *args)
{
	static const char names[] = "provider\0name";
	const uint64_t addresses[] = { SITE, 0x2000, 0x3000 };
	Elf64_Nhdr head = { 8, sizeof(addresses) + sizeof(names) + strlen(args) + 1, 3 };
	uint8_t *at = mempcpy(mempcpy(to, &head, sizeof(head)), "stapsdt", head.n_namesz);

	at = mempcpy(mempcpy(at, addresses, sizeof(addresses)), names, sizeof(names));
	at = mempcpy(at, args, strlen(args) + 1);
	while ((at - to) % 4)
		*at++ = 0;
	return at - to;
}

static void notes_follow_a_moved_file(void **state)
{
	struct ktrace_usdts usdts = {};
	uint8_t notes[256];
	size_t size = put_note(notes, "8@%rax");

	assert_int_equal(ktrace_usdts_parse(&usdts, notes, size, 0x2100), 0);
	assert_int_equal(usdts.count, 1);
	assert_int_equal(usdts.items->address, SITE + 0x100);
	assert_int_equal(usdts.items->semaphore, 0x3100);
	assert_string_equal(usdts.items->name, "name");
	assert_int_equal(ktrace_usdts_parse(&usdts, notes, size - 4, 0), -ENOEXEC);
	free(usdts.items);
}

static void damage(uint8_t *notes, size_t size)
{
	static const char signs[] = "\0\xff%$(),+-@ 0124789fxr";

	for (long left = random() % 4; left--;)
		notes[random() % size] = random() % 2 ? random() : signs[random() % sizeof(signs)];
}

/* The module must be able to take whatever comes out. */
static void expect_sound(const struct ktrace_arg *arg)
{
	assert_true(arg->kind == KTRACE_ARG_MISSING || (arg->size <= 8 && powerof2(arg->size)));
	assert_true(arg->index <= X86_IP || arg->index == KTRACE_NO_REGISTER);
	assert_true(arg->scaled <= X86_IP && arg->scale <= 8 && arg->shift <= 8);
}

static void damaged_notes_are_harmless(void **state)
{
	size_t refused = 0, located = 0;

	srandom(seed);
	for (int round = 0; round < ROUNDS; round++) {
		char *text = ktrace_format("%s %s", forms[random() % ARRAY_SIZE(forms)].text,
					   forms[random() % ARRAY_SIZE(forms)].text);
		struct ktrace_arg args[KTRACE_MAX_ARGS];
		struct ktrace_usdts usdts = {};
		uint8_t whole[512], *notes;
		size_t size = put_note(whole, text);

		size += put_note(whole + size, text);
		size -= random() % 4 ? 0 : random() % size;
		/* A copy of the exact size lets the sanitizer see any read past its end. */
		notes = memcpy(ktrace_calloc(size, 1), whole, size);
		damage(notes, size);
		refused += !!ktrace_usdts_parse(&usdts, notes, size, random() % 2);
		ktrace_array_for_each(usdt, &usdts)
			for (int i = ktrace_usdt_locate_args(usdt, find, NULL, args); i-- > 0;
			     located++)
				expect_sound(&args[i]);
		free(usdts.items);
		free(notes);
		free(text);
	}
	assert_true(refused > ROUNDS / 10 && located > ROUNDS);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_form_is_located),
		cmocka_unit_test(each_form_of_arm64_is_located),
		cmocka_unit_test(bad_lists_are_refused),
		cmocka_unit_test(notes_follow_a_moved_file),
		cmocka_unit_test(damaged_notes_are_harmless),
	};

	if (argc > 1)
		seed = strtoul(argv[1], NULL, 10);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
