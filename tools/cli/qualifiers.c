// SPDX-License-Identifier: GPL-2.0-only
#include "cli/qualifiers.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <strings.h>

#include "cli/usage.h"
#include "syscalls/selection.h"

#define SIGNALS 64

/* Calls @take for each word of a list with commas, until it fails. */
static int each_word(const char *list, int (*take)(void *to, const char *word), void *to)
{
	char *words = ktrace_strdup(list), *rest = words;
	int error = 0;

	while (rest && error >= 0)
		error = take(to, strsep(&rest, ","));
	free(words);
	return error < 0 ? error : 0;
}

struct bits {
	const char *choices, *what; /* no choices for signals */
	uint64_t set;
};

static int find_signal(const char *word)
{
	struct ktrace_text name = {};
	int found = -1;
	char *end;

	if (isdigit((unsigned char)*word)) {
		unsigned long number = strtoul(word, &end, 10);

		found = !*end && number <= SIGNALS ? (int)number - 1 : -1;
	}
	for (int number = 1; number <= SIGNALS; number++) {
		ktrace_text_cut(&name, 0);
		ktrace_put_signal_name(&name, number);
		ktrace_text_add(&name, "", 1);
		if (!strcasecmp(word, name.start) || !strcasecmp(word, name.start + strlen("SIG")))
			found = number - 1;
	}
	ktrace_text_free(&name);
	return found < 0 ? ktrace_fail(-EINVAL, "invalid signal '%s'", word) : found;
}

static int take_bit(void *to, const char *word)
{
	struct bits *bits = to;
	int bit =
		bits->choices ? ktrace_choose(word, bits->choices, bits->what) : find_signal(word);

	if (bit >= 0)
		bits->set |= 1ULL << bit;
	return bit;
}

static int parse_bits(struct bits *bits, const char *value)
{
	size_t negations = strspn(value, "!");
	int error = 0;

	value += negations;
	if (!strcmp(value, "all"))
		bits->set = UINT64_MAX;
	else if (strcmp(value, "none") != 0)
		error = each_word(value, take_bit, bits);
	if (negations % 2)
		bits->set = ~bits->set;
	return error;
}

static int parse_flags(unsigned int *flags, unsigned int all, const char *value,
		       const char *choices, const char *what)
{
	struct bits bits = { choices, what };
	int error = parse_bits(&bits, value);

	*flags = bits.set & all;
	return error;
}

static int take_fd(void *to, const char *word)
{
	struct ktrace_fd_set *set = to;
	char *end;
	unsigned long fd = strtoul(word, &end, 10);

	if (!isdigit((unsigned char)*word) || *end || fd > INT_MAX)
		return ktrace_fail(-EINVAL, "invalid descriptor '%s'", word);
	*ktrace_array_add(&set->fds) = fd;
	return 0;
}

static int parse_fds(struct ktrace_strace_style *style, uint32_t trait, const char *value)
{
	struct ktrace_fd_set *set = trait == KTRACE_CALL_READS ? &style->reads : &style->writes;
	size_t negations = strspn(value, "!");
	bool is_all = !strcmp(value + negations, "all");

	style->wishes.style.dumps |= trait;
	set->fds.count = 0;
	set->is_inverted = negations % 2 != is_all;
	if (is_all || !strcmp(value + negations, "none"))
		return 0;
	return each_word(value + negations, take_fd, set);
}

enum qualifier {
	TRACE,
	ABBREV,
	VERBOSE,
	RAW,
	SIGNAL,
	STATUS,
	QUIET,
	READ,
	WRITE,
	FDS,
	PIDS
};

int ktrace_qualify(struct ktrace_strace_style *style, const char *name, const char *value)
{
	int which = ktrace_choose(name,
				  "trace|t abbrev|a verbose|v raw|x signal|signals|s status "
				  "quiet|silent|silence|q read|reads|r write|writes|w "
				  "decode-fds|decode-fd decode-pids|decode-pid inject|fault|kvm",
				  "qualifier");
	struct ktrace_call_style *calls = &style->wishes.style;
	struct bits signals = {};
	unsigned int flags;
	int error;

	switch (which) {
	case TRACE ... RAW:
		return ktrace_syscalls_select(style->wishes.manners, 1 << which, value);
	case SIGNAL:
		error = parse_bits(&signals, value);
		style->signals = signals.set;
		return error;
	case STATUS:
		return parse_flags(&style->statuses, KTRACE_STATUS_ANY, value,
				   "successful failed unfinished unavailable detached", "status");
	case QUIET:
		return parse_flags(&style->quiet, KTRACE_QUIET_ALL, value,
				   "attach exit|exits path-resolution personality "
				   "thread-execve|superseded",
				   "kind of message");
	case READ:
	case WRITE:
		return parse_fds(style, which == READ ? KTRACE_CALL_READS : KTRACE_CALL_WRITES,
				 value);
	case FDS:
		if (strcasestr(value, "pidfd") && *value != '!')
			return ktrace_fail(-EOPNOTSUPP, "decode-fds=pidfd is not supported");
		return parse_flags(&calls->fd_details, 2 * KTRACE_FD_DEVICE - 1, value,
				   "path socket dev pidfd", "kind of descriptor");
	case PIDS:
		error = parse_flags(&flags, 3, value, "comm pidns", "way to decode pids");
		calls->names_pids = flags & 1;
		return flags & 2 ? ktrace_fail(-EOPNOTSUPP, "decode-pids=pidns is not supported")
				 : error;
	default:
		return which < 0 ? which
				 : ktrace_fail(-EOPNOTSUPP,
					       "%s= is not supported: ktrace only observes a task",
					       name);
	}
}

int ktrace_qualify_expression(struct ktrace_strace_style *style, const char *expression)
{
	const char *equals = strchr(expression, '=');
	char *name;
	int error;

	if (!equals)
		return ktrace_qualify(style, "trace", expression);
	name = ktrace_format("%.*s", (int)(equals - expression), expression);
	error = ktrace_qualify(style, name, equals + 1);
	free(name);
	return error;
}

int ktrace_parse_precision(struct ktrace_stamp *stamp, const char *value)
{
	int unit = ktrace_choose(value ?: "us", "s ms us ns", "precision");

	*stamp = (struct ktrace_stamp){ true, 3 * unit };
	return unit < 0 ? unit : 0;
}

static int take_timestamp(void *to, const char *word)
{
	struct ktrace_strace_style *style = to;
	int choice = ktrace_choose(word,
				   "s|precision:s ms|precision:ms us|precision:us ns|precision:ns "
				   "none|format:none time|format:time unix|format:unix",
				   "timestamp format");

	if (choice < 4) {
		style->absolute.digits = 3 * choice;
	} else {
		style->absolute.is_wanted = choice > 4;
		style->is_unix_time = choice == 6;
	}
	return choice;
}

int ktrace_parse_timestamps(struct ktrace_strace_style *style, const char *value)
{
	style->absolute = (struct ktrace_stamp){ true, 0 };
	style->is_unix_time = false;
	return each_word(value ?: "time", take_timestamp, style);
}

static int take_column(void *to, const char *word)
{
	enum ktrace_column *slot = ((struct ktrace_summary_style *)to)->columns;
	int column = ktrace_column_parse(word);

	if (column < 0)
		return column;
	while (*slot && (int)*slot != column)
		slot++;
	if (*slot || !column)
		return ktrace_fail(-EINVAL, "the summary cannot have column '%s' there", word);
	*slot = column;
	return 0;
}

int ktrace_parse_columns(struct ktrace_summary_style *summary, const char *value)
{
	int error;

	memset(summary->columns, 0, sizeof(summary->columns));
	error = each_word(value, take_column, summary);
	/* The name comes last unless it was given a place. */
	if (!error)
		take_column(summary, "name");
	return error;
}

int ktrace_parse_overhead(struct ktrace_summary_style *summary, const char *value)
{
	static const double scales[] = { 1e9, 1e6, 1e3, 1 };
	char *end;
	double number = strtod(value, &end);
	int unit = ktrace_choose(*end ? end : "us", "s ms us ns", "unit");

	if (unit < 0 || end == value || !(number >= 0 && number * scales[unit] < 1e12))
		return ktrace_fail(-EINVAL, "invalid overhead '%s'", value);
	summary->overhead = number * scales[unit];
	return 0;
}
