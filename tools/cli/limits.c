// SPDX-License-Identifier: GPL-2.0-only
#include "cli/limits.h"

#include <ctype.h>
#include <string.h>

#include "cli/usage.h"

/* Digit by digit, since a double cannot hold the nanoseconds of a long uptime. */
bool ktrace_parse_time(const char *text, bool may_be_bare, uint64_t *nanoseconds)
{
	static const struct {
		const char *name;
		uint64_t scale;
	} units[] = { { "s", 1000000000 }, { "ms", 1000000 }, { "us", 1000 }, { "ns", 1 } };
	const char *unit = text + strspn(text, "0123456789.");
	uint64_t scale = !*unit && may_be_bare ? units[0].scale : 0;
	char *end;

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (!strcmp(unit, units[i].name))
			scale = units[i].scale;
	if (!scale || !isdigit((unsigned char)text[*text == '.']))
		return false;
	if (__builtin_mul_overflow(strtoull(text, &end, 10), scale, nanoseconds) ||
	    *nanoseconds > INT64_MAX)
		return false;
	for (end += *end == '.'; isdigit((unsigned char)*end); end++) {
		scale /= 10;
		*nanoseconds += (*end - '0') * scale;
	}
	return end == unit;
}

int ktrace_limit_take(struct ktrace_graph_limits *limits, int option, char **argv)
{
	switch (option) {
	case KTRACE_OPTION_DEPTH:
		limits->depth = ktrace_parse_number(optarg, "", KTRACE_GRAPH_DEPTH);
		if (!limits->depth)
			return ktrace_misuse(argv[0], "'%s' is not a depth from 1 to %u", optarg,
					     KTRACE_GRAPH_DEPTH);
		return -1;
	case KTRACE_OPTION_MIN_DURATION:
		if (!ktrace_parse_time(optarg, false, &limits->min_duration))
			return ktrace_misuse(argv[0], "'%s' is not a time with s, ms, us or ns",
					     optarg);
		return -1;
	case KTRACE_OPTION_ERRORS:
		limits->errors_only = true;
		return -1;
	default:
		return ktrace_bad_option(option, argv);
	}
}
