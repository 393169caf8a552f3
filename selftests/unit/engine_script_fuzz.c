// SPDX-License-Identifier: GPL-2.0-only
/*
 * Damaged scripts, under the sanitizers: each is refused with a message, or
 * compiles to programs that the verifier accepts and whose records can be printed.
 *
 *	engine_script_fuzz [SEED [SCRIPTS]]
 */
#include <ctype.h>
#include <sanitizer/common_interface_defs.h>
#include <sys/param.h>

#include "lang/simulator.h"
#include "unit.h"

static unsigned int seed = 1, scripts = 6000;
static struct ktrace_text script;

static void show_script(void)
{
	dprintf(2, "the script was:\n%.*s\n", (int)ktrace_text_length(&script), script.start);
}

static bool is_in_word(char byte)
{
	return isalnum((unsigned char)byte) || byte == '$' || byte == '@' || byte == '_';
}

/* A word, with what follows it in brackets, is what another can most often stand in for. */
static const char *pick_piece(const char *text, size_t *length)
{
	const char *start = text + random() % (strlen(text) + 1), *end;
	int depth = 0;

	while (*start && !is_in_word(*start) && *start != '"' && random() % 8)
		start++;
	while (start > text && is_in_word(*start) && is_in_word(start[-1]))
		start--;
	for (end = start;
	     *end && (end == start || depth > 0 || is_in_word(*end) || strchr("([.", *end)); end++)
		depth += (*end == '(' || *end == '[') - (*end == ')' || *end == ']');
	*length = random() % 16 ? (size_t)(end - start) : strnlen(start, random() % 40);
	return start;
}

static void damage(const struct sample_cases *cases)
{
	static const char *const edges[] = { "0",
					     "-1",
					     "0xffffffffffffffff",
					     "4096",
					     "1000",
					     "\"\"",
					     "kstack",
					     "ustack",
					     "func",
					     "(1, comm)",
					     "buf(arg1, arg0)",
					     "*arg1",
					     "str(arg1, 0)",
					     "ntop(0)",
					     "$x++" };
	char *old = ktrace_format("%.*s", (int)ktrace_text_length(&script), script.start);
	const char *donor =
		random() % 2 ? old : cases->all.items[random() % cases->all.count].script;
	size_t cut, added;
	const char *at = pick_piece(old, &cut), *piece = pick_piece(donor, &added);
	char byte = random();

	ktrace_text_cut(&script, at - old);
	if (random() % 4 == 0)
		ktrace_text_string(&script, edges[random() % ARRAY_SIZE(edges)]);
	else if (random() % 20 == 0)
		ktrace_text_add(&script, &byte, 1);
	else
		ktrace_text_add(&script, piece, added);
	ktrace_text_string(&script, at + cut);
	free(old);
}

static void test_damaged_scripts(void **state)
{
	struct sample_cases cases = {};
	unsigned int compiled = 0;

	cases_read(&cases);
	srandom(seed);
	for (unsigned int i = 0; i < scripts; i++) {
		bool has_compiled;
		char *output;

		ktrace_text_cut(&script, 0);
		ktrace_text_string(&script, cases.all.items[random() % cases.all.count].script);
		do
			damage(&cases);
		while (random() % 3 == 0);
		/* It would open whatever file came of the damage. */
		if (memmem(script.start, ktrace_text_length(&script), "cat", 3))
			continue;
		output = simulate(script.start, ktrace_text_length(&script), i % 3, &has_compiled);
		compiled += has_compiled;
		if (!has_compiled && (!strstr(output, "ktrace: t:") ||
				      (strstr(output, "verifier") && !strstr(output, "budget")))) {
			show_script();
			fail_msg("%s", output);
		}
		free(output);
	}
	assert_true(compiled > scripts / 20);
	cases_free(&cases);
	ktrace_text_free(&script);
}

int main(int argc, char **argv)
{
	static const struct CMUnitTest tests[] = { cmocka_unit_test(test_damaged_scripts) };

	if (argc > 1)
		seed = strtoul(argv[1], NULL, 0);
	if (argc > 2)
		scripts = strtoul(argv[2], NULL, 0);
	setenv("BPFTRACE_BTF", "/dev/null", true);
	setenv("BPFTRACE_MAX_MAP_KEYS", "16", true);
	__sanitizer_set_death_callback(show_script);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
