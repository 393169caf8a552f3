// SPDX-License-Identifier: GPL-2.0-only
/* Scripts, compiled and run on the module's engine. The cases are in selftests/lang. */
#include <inttypes.h>

#include "lang/simulator.h"
#include "unit.h"

#define EXPRESSIONS 1500
#define SEARCHES 400

/* Spaces at a line's end, and empty lines at the end of all, are not compared. */
static char *trim(char *text)
{
	char *out = text;

	for (const char *at = text; *at; at++) {
		while (*at == '\n' && out > text && out[-1] == ' ')
			out--;
		*out++ = *at;
	}
	while (out > text && out[-1] == '\n')
		out--;
	*out = '\0';
	return text;
}

static char *output_of(const char *script, size_t size, enum ktrace_notation notation)
{
	return trim(simulate(script, size, notation, &(bool){ false }));
}

static void expect(const char *script, size_t size, const char *part)
{
	char *output = output_of(script, size, KTRACE_NOTATION_TEXT);

	if (!strstr(output, part))
		fail_msg("no '%s' in '%.300s'", part, output);
	free(output);
}

static void test_cases(void **state)
{
	struct sample_cases cases = {};
	int wrong = 0;

	cases_read(&cases);
	assert_true(cases.all.count > 50);
	ktrace_array_for_each(sample, &cases.all) {
		char *output = output_of(sample->script, strlen(sample->script),
					 strstr(sample->name, " json")	   ? KTRACE_NOTATION_JSON
					 : strstr(sample->name, " folded") ? KTRACE_NOTATION_FOLDED
									   : KTRACE_NOTATION_TEXT);

		if (strcmp(output, trim((char *)sample->expected)) != 0) {
			fprintf(stderr, "=== %s\n%s\n--- and not\n%s\n", sample->name, output,
				sample->expected);
			wrong++;
		}
		free(output);
	}
	cases_free(&cases);
	assert_int_equal(wrong, 0);
}

static void test_files_as_editors_save_them(void **state)
{
	static const char marked[] =
		"\xef\xbb\xbf#!/bin/x\r\n#define A \\\r\n 7 // c\r\nBEGIN\r\n{\r\n\tprint(A)\r\n}\r\n";
	static const char old_mac[] = "// c\rBEGIN { print(8) }\r",
			  wrong[] = "BEGIN\r\n{\r\n\tnope\r\n}";

	expect(marked, sizeof(marked) - 1, "7");
	expect(old_mac, sizeof(old_mac) - 1, "8");
	expect(wrong, sizeof(wrong) - 1, "\n  \tnope\n  \t^~~~");
	expect("\xff\xfe"
	       "B\0E\0",
	       6, "UTF-16");
	expect("BEGIN {\0}", 9, "t:1:8: there is a NUL byte");
	expect("", 0, "the script has no probe");
}

static void expect_of_repeated(const char *head, const char *part, size_t count, const char *tail,
			       const char *message)
{
	struct ktrace_text script = {};

	ktrace_text_string(&script, head);
	while (count--)
		ktrace_text_string(&script, part);
	ktrace_text_string(&script, tail);
	expect(script.start, ktrace_text_length(&script), message);
	ktrace_text_free(&script);
}

static void test_limits(void **state)
{
	expect_of_repeated("BEGIN { print(5) }", " ", KTRACE_MAX_SCRIPT_BYTES - 18, "", "5");
	expect_of_repeated("BEGIN { print(5) }", " ", KTRACE_MAX_SCRIPT_BYTES, "", "at most 1 MiB");
	expect_of_repeated("BEGIN { print(1", "+1", 900, ") }", "901");
	expect_of_repeated("BEGIN { print(1", "+1", 50000, ") }", "at most 1000 deep");
	expect_of_repeated("BEGIN { @ = ", "(", 50000, "1 }", "at most 1000 deep");
	expect_of_repeated("BEGIN { @ = ", "!", 50000, "1 }", "at most 1000 deep");
	expect_of_repeated("BEGIN { ", "if (1) {} else ", 5000, "{} }", "at most 1000 deep");
	expect_of_repeated("struct s { int a", "[1]", 5000, "; }", "at most 1000 deep");
	expect_of_repeated("", "#if 1\n", 5000, "", "at most 1000 deep");
	expect_of_repeated("BEGIN { ", "$x = pid; ", 5000, "}", "more than 4096 instructions");
	expect_of_repeated("k:f { ", "@[kstack] = count(); ", 100, "}",
			   "costs more than its budget");
	expect_of_repeated("BEGIN { $s = \"", "a", 1014,
			   "b\"; print(7000 + strcontains($s, \"aaaaaaaaaaaaaaaaaaaab\") * 11) }",
			   "7011");
}

struct number {
	uint64_t value;
	bool is_signed;
};

static struct number operate(const char *op, struct number a, struct number b)
{
	bool is_signed = a.is_signed && b.is_signed;
	__int128 left = is_signed ? (__int128)(int64_t)a.value : a.value;
	__int128 right = is_signed ? (__int128)(int64_t)b.value : b.value;

	switch (*op) {
	case '+':
		return (struct number){ left + right, is_signed };
	case '-':
		return (struct number){ left - right, is_signed };
	case '*':
		return (struct number){ a.value * b.value, is_signed };
	case '/':
		return (struct number){ right ? left / right : 0, is_signed };
	case '%':
		return (struct number){ right ? left % right : 0, is_signed };
	case '^':
		return (struct number){ left ^ right, is_signed };
	case '&':
		return (struct number){ op[1] ? left && right : left & right, op[1] || is_signed };
	case '|':
		return (struct number){ op[1] ? left || right : left | right, op[1] || is_signed };
	case '<':
		return op[1] ? (struct number){ a.value << b.value % 64, a.is_signed }
			     : (struct number){ left < right, true };
	case '>':
		left = a.is_signed ? (__int128)(int64_t)a.value : a.value;
		return (struct number){ left >> b.value % 64, a.is_signed };
	default:
		return (struct number){ left == right, true };
	}
}

/* Some leaves are constants, which the compiler folds, and some are known only to the engine. */
static struct number random_expression(struct ktrace_text *out, int depth)
{
	static const char *const ops[] = { "+", "-",  "*",  "/", "%",  "^",  "&",
					   "|", "&&", "||", "<", "==", "<<", ">>" };
	static const uint64_t edges[] = { 0,	   1,	       2,	  3,	     8,	 63, 255,
					  1 << 15, UINT32_MAX, INT64_MAX, INT64_MIN, -1, -7 };
	const char *op = ops[random() % ARRAY_SIZE(ops)];
	unsigned int bits = 8 << random() % 4;
	bool is_signed = random() % 2, is_cast = !depth || random() % 3 == 0;
	struct number number = { edges[random() % ARRAY_SIZE(edges)] };

	if (is_cast)
		ktrace_text_printf(out, "(%sint%u)", is_signed ? "" : "u", bits);
	ktrace_text_literal(out, "(");
	if (depth) {
		number = random_expression(out, random() % depth);
		ktrace_text_printf(out, " %s ", op);
		number = operate(op, number, random_expression(out, random() % depth));
	} else {
		ktrace_text_printf(out, random() % 2 ? "%" PRIu64 : "$zero + %" PRIu64,
				   number.value);
	}
	ktrace_text_literal(out, ")");
	if (is_cast)
		number = (struct number){ ktrace_extend(number.value, bits, is_signed),
					  is_signed || bits < 64 };
	return number;
}

static void test_arithmetic(void **state)
{
	for (int i = 0; i < EXPRESSIONS; i++) {
		struct ktrace_text script = {};
		uint64_t value;
		char *output;

		ktrace_text_literal(&script, "BEGIN { $zero = 0; printf(\"%lu\\n\", ");
		value = random_expression(&script, 5).value;
		ktrace_text_add(&script, ") }", 4);
		output = output_of(script.start, strlen(script.start), KTRACE_NOTATION_TEXT);
		if (strtoull(output, NULL, 10) != value || *output > '9')
			fail_msg("%s gives %s, not %" PRIu64, script.start, output, value);
		free(output);
		ktrace_text_free(&script);
	}
}

static void random_letters(char *text, size_t most)
{
	size_t length = random() % (most + 1);

	for (size_t i = 0; i < length; i++)
		text[i] = 'a' + !(random() % 5);
	text[length] = '\0';
}

/* With two letters, a needle nearly matches at many places. */
static void test_strcontains_agrees_with_strstr(void **state)
{
	for (int i = 0; i < SEARCHES; i++) {
		char haystack[41], needle[19], *script, *output;

		random_letters(haystack, sizeof(haystack) - 1);
		random_letters(needle, sizeof(needle) - 1);
		script = ktrace_format("BEGIN { $s = \"%s\"; print(strcontains($s, \"%s\")) }",
				       haystack, needle);
		output = output_of(script, strlen(script), KTRACE_NOTATION_TEXT);
		if (strcmp(output, strstr(haystack, needle) ? "1" : "0") != 0)
			fail_msg("%s gives %s", script, output);
		free(output);
		free(script);
	}
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_cases),
		cmocka_unit_test(test_files_as_editors_save_them),
		cmocka_unit_test(test_limits),
		cmocka_unit_test(test_arithmetic),
		cmocka_unit_test(test_strcontains_agrees_with_strstr),
	};

	/* The cases hold whatever kernel this machine has. */
	setenv("BPFTRACE_BTF", "/dev/null", true);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
