// SPDX-License-Identifier: GPL-2.0-only
/* What users type, and what they are shown. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/nearest.h"
#include "libktrace/libktrace.h"
#include "output/escape.h"
#include "output/writer.h"
#include "symbols/kallsyms.h"
#include "unit.h"

static void nearest_names_come_best_first(void **state)
{
	static const char *const names[] = { "vfs_readv", "tcp_close",	"vfs_read",
					     "vfs_read",  "vfs_rename", "vfs_raid" };
	struct ktrace_nearest nearest = { .wanted = "vfs_raed" };

	assert_string_equal(ktrace_nearest_hint(&nearest), "");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		ktrace_nearest_offer(&nearest, names[i]);
	assert_string_equal(ktrace_nearest_hint(&nearest),
			    "; did you mean vfs_read, vfs_raid or vfs_readv?");
}

static void traced_text_stays_text(void **state)
{
	static const char *const cases[][3] = {
		{ "a\"\\\n", "a\"\\\\\\n", "a\\\"\\\\\\n" },
		{ "\x1b\x7f", "\\x1b\\x7f", "\\u001b\\u007f" },
		{ "é😀", "é😀", "é😀" },
		{ "\xc2\x9b\xe2\x80\xa8", "\\u009b\\u2028", "\\u009b\\u2028" },
		{ "\xc0\xaf", "\\xc0\\xaf", "\\u00c0\\u00af" },
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80", "\\u00ed\\u00a0\\u0080" },
		{ "\xe2\x82", "\\xe2\\x82", "\\u00e2\\u0082" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		for (int style = KTRACE_ESCAPE_TEXT; style <= KTRACE_ESCAPE_JSON; style++) {
			char *escaped = ktrace_escaped(cases[i][0], style);

			assert_string_equal(escaped, cases[i][1 + style]);
			free(escaped);
		}
	}
}

static void expect_as_printf(uint64_t value)
{
	char ours[128], theirs[128], *out;

	out = ktrace_put_signed(ktrace_put_unsigned(ours, value), value);
	*ktrace_put_seconds(ktrace_put_hex(out, value), value) = '\0';
	sprintf(theirs, "%" PRIu64 "%" PRId64 "0x%" PRIx64 "%" PRIu64 ".%09" PRIu64, value, value,
		value, value / 1000000000, value % 1000000000);
	assert_string_equal(ours, theirs);
}

static void numbers_print_as_printf_does(void **state)
{
	uint64_t decade = 1;

	for (int bit = 0; bit < 64; bit++, decade *= 10) {
		for (int step = -1; step <= 1; step++) {
			expect_as_printf((1ULL << bit) + step);
			expect_as_printf(decade + step);
			expect_as_printf(step);
		}
	}
}

static void kallsyms_keeps_only_real_functions(void **state)
{
	char path[] = "/tmp/kallsyms.XXXXXX";
	int fd = mkstemp(path);
	struct ktrace_kallsyms kallsyms;

	dprintf(fd, "ffffffff81000000 T __pfx_vfs_read\n"
		    "ffffffff8100001a T vfs_read\n"
		    "ffffffff82000000 D jiffies\n"
		    "ffffffff83000000 T _sinittext\n"
		    "ffffffff83000010 t start\n"
		    "ffffffff83000020 T _einittext\n"
		    "short\n"
		    "ffffffffc0001000 t ext4_sync\t[ext4]\n"
		    "ffffffffc0002000 t bpf_prog_1\t[bpf]\n");
	assert_int_equal(ktrace_kallsyms_read(&kallsyms, path), 0);
	unlink(path);
	assert_int_equal(kallsyms.symbols.count, 5);
	assert_int_equal(kallsyms.symbols.items[0].address, 0xffffffff8100001a);
	assert_false(ktrace_kallsyms_is_freed(&kallsyms, &kallsyms.symbols.items[0]));
	assert_true(ktrace_kallsyms_is_freed(&kallsyms, &kallsyms.symbols.items[2]));
	assert_string_equal(kallsyms.symbols.items[4].name, "ext4_sync");
	assert_string_equal(kallsyms.symbols.items[4].module, "ext4");
	ktrace_kallsyms_free(&kallsyms);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nearest_names_come_best_first),
		cmocka_unit_test(traced_text_stays_text),
		cmocka_unit_test(numbers_print_as_printf_does),
		cmocka_unit_test(kallsyms_keeps_only_real_functions),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
