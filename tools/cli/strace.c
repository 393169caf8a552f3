// SPDX-License-Identifier: GPL-2.0-only
#include "cli/strace.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <net/if.h>
#include <signal.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "cli/commands.h"
#include "cli/qualifiers.h"
#include "cli/record.h"
#include "cli/usage.h"
#include "output/diagnostic.h"
#include "session/record.h"
#include "session/strace.h"

#define DEFAULT_COLUMN 40
#define DEFAULT_STRING_LIMIT 32
#define MOST_STRING_LIMIT (1 << 30)
#define MOST_COLUMN 4096

static const char help[] =
	"Usage: ktrace strace [OPTION...] (COMMAND... | -p PID | --all | --cgroup PATH)\n"
	"\n"
	"Prints syscalls and signals as strace does, and takes its options and their long forms.\n"
	"\n"
	"What is traced:\n"
	"  -f, -ff         children too; with -ff and -o, each in FILE.PID\n"
	"  -p PID          a running process; can be repeated\n"
	"  -u USER         run the command as USER\n"
	"  -E VAR[=VALUE]  set or unset a variable for the command\n"
	"  -e trace=SET    only these syscalls: names, %classes and /regexes, with ! and ?\n"
	"  -e signal=SET   only these signals\n"
	"  -e status=SET   only calls that end so; -z is successful, -Z failed\n"
	"  -P PATH         only calls on PATH\n"
	"\n"
	"How it prints:\n"
	"  -o FILE, -A     to FILE or '|COMMAND' instead of standard error; append\n"
	"  -t, -tt, -ttt   the time of day; -r since the last line; -T in each call\n"
	"  -i, -n          the instruction pointer; the syscall's number\n"
	"  -k              the stack of each call\n"
	"  -s BYTES        the longest string (32)\n"
	"  -x, -xx         binary strings, or all, in hex\n"
	"  -X FORMAT       constants as raw, abbrev or verbose\n"
	"  -v              whole structures; also -e abbrev=, verbose= and raw=SET\n"
	"  -y, -yy, -Y     descriptors' paths; their addresses too; the names of pids\n"
	"  -e read=FDS     dump the data that is read; write=FDS likewise\n"
	"  -a COLUMN       where results start (40)\n"
	"  -q, -qq         leave out attaching; exits too\n"
	"  -c, -C          only a summary, or a summary too; -w in wall time, not CPU time\n"
	"  -S COLUMN       sort the summary; -U COLUMNS chooses them; -O TIME is taken off a call\n"
	"\n"
	"Beyond strace:\n"
	"  --json          write JSON Lines\n"
	"  --all           trace the whole machine, while the command runs if there is one\n"
	"  --cgroup PATH   trace this cgroup and those below it\n"
	"  --probe PROBE   show a kernel function's calls too, as 'ktrace probe' names them\n"
	"  --no-wait       lose syscalls rather than make their task wait for the output\n"
	"  --buffer SIZE   each CPU's ring: a power of two from 4K to 1G\n"
	"\n"
	"Example: ktrace strace -f -e trace=file make\n";

enum {
	QUALIFIER = UCHAR_MAX + 1,
	SEPARATELY,
	TIMESTAMPS,
	IN_HEX,
	PTRACE_ONLY,
	REFUSED,
	JSON,
	ALL,
	CGROUP,
	PROBE,
	NO_WAIT,
	BUFFER,
};

/* clang-format off */
#define FLAG(name, option)	{ name, no_argument, NULL, option }
#define VALUE(name, option)	{ name, required_argument, NULL, option }
#define MAYBE(name, option)	{ name, optional_argument, NULL, option }

static const char short_options[] = "+:a:Ab:cCdDe:E:fFhiI:kno:O:p:P:qrs:S:tTu:U:vVwxX:yYzZ";
static const struct option long_options[] = {
	VALUE("columns", 'a'), FLAG("output-append-mode", 'A'), FLAG("summary-only", 'c'),
	FLAG("summary", 'C'), VALUE("env", 'E'), FLAG("follow-forks", 'f'), FLAG("help", 'h'),
	FLAG("instruction-pointer", 'i'), FLAG("syscall-number", 'n'), VALUE("output", 'o'),
	VALUE("summary-syscall-overhead", 'O'), VALUE("attach", 'p'), VALUE("trace-path", 'P'),
	MAYBE("relative-timestamps", 'r'), VALUE("string-limit", 's'), VALUE("summary-sort-by", 'S'),
	MAYBE("syscall-times", 'T'), VALUE("user", 'u'), VALUE("summary-columns", 'U'),
	FLAG("no-abbrev", 'v'), FLAG("version", 'V'), FLAG("summary-wall-clock", 'w'),
	VALUE("const-print-style", 'X'), FLAG("successful-only", 'z'), FLAG("failed-only", 'Z'),
	FLAG("output-separately", SEPARATELY), MAYBE("absolute-timestamps", TIMESTAMPS),
	MAYBE("timestamps", TIMESTAMPS), MAYBE("strings-in-hex", IN_HEX),

	VALUE("trace", QUALIFIER), VALUE("abbrev", QUALIFIER), VALUE("verbose", QUALIFIER),
	VALUE("raw", QUALIFIER), VALUE("signal", QUALIFIER), VALUE("signals", QUALIFIER),
	VALUE("status", QUALIFIER), VALUE("read", QUALIFIER), VALUE("write", QUALIFIER),
	MAYBE("quiet", QUALIFIER), MAYBE("silent", QUALIFIER), MAYBE("silence", QUALIFIER),
	MAYBE("decode-fds", QUALIFIER), VALUE("decode-pids", QUALIFIER), VALUE("inject", QUALIFIER),
	VALUE("fault", QUALIFIER), VALUE("kvm", QUALIFIER),

	FLAG("seccomp-bpf", PTRACE_ONLY), MAYBE("daemonize", PTRACE_ONLY),
	VALUE("interruptible", PTRACE_ONLY), VALUE("detach-on", REFUSED), FLAG("debug", REFUSED),
	FLAG("stack-traces", 'k'), MAYBE("tips", REFUSED), FLAG("pidns-translation", REFUSED),
	MAYBE("secontext", REFUSED),

	FLAG("json", JSON), FLAG("all", ALL), VALUE("cgroup", CGROUP), VALUE("probe", PROBE),
	FLAG("no-wait", NO_WAIT), VALUE("buffer", BUFFER),
	KTRACE_RECORD_OPTIONS,
	{},
};
/* clang-format on */

struct parser {
	struct ktrace_strace_options options;
	unsigned int counts[UCHAR_MAX + 1]; /* of each short option */
	bool has_quiet, is_recording;
	KTRACE_ARRAY(char *) words; /* that a recording keeps */
	KTRACE_ARRAY(pid_t) pids;
	KTRACE_ARRAY(char *) paths, variables, probes;
};

static int take_number(unsigned int *number, char option, unsigned long most)
{
	*number = ktrace_parse_number(optarg, "", most);
	if (*number || !strcmp(optarg, "0"))
		return 0;
	return ktrace_fail(-EINVAL, "-%c takes a number up to %lu, not '%s'", option, most, optarg);
}

/* As from pidof or pgrep. */
static int take_pids(struct parser *parser)
{
	size_t before = parser->pids.count;

	for (char *word, *rest = optarg; (word = strtok_r(rest, ", \t\n", &rest));)
		if (!(*ktrace_array_add(&parser->pids) = ktrace_parse_number(word, "", INT_MAX)))
			return ktrace_fail(-EINVAL, "'%s' is not a pid", word);
	return parser->pids.count > before ? 0 : ktrace_fail(-EINVAL, "-p needs a pid");
}

static int take_qualifier(struct parser *parser, const char *name)
{
	struct ktrace_strace_style *style = &parser->options.style;
	const char *word = name ?: optarg ?: "";

	parser->has_quiet |= !strncmp(word, "q", 1) || !strncmp(word, "silen", strlen("silen"));
	if (!name)
		return ktrace_qualify_expression(style, word);
	return ktrace_qualify(style, name, optarg ?: *name == 'd' ? "path" : "attach,personality");
}

static int take_style(struct parser *parser, int option)
{
	struct ktrace_strace_style *style = &parser->options.style;
	struct ktrace_call_style *calls = &style->wishes.style;
	int choice;

	switch (option) {
	case 'a':
		return take_number(&style->column, 'a', MOST_COLUMN);
	case 's':
		return take_number(&calls->string_limit, 's', MOST_STRING_LIMIT);
	case 'r':
		return ktrace_parse_precision(&style->relative, optarg);
	case 'T':
		return ktrace_parse_precision(&style->duration, optarg);
	case TIMESTAMPS:
		return ktrace_parse_timestamps(style, optarg);
	case 'v':
		return ktrace_qualify(style, "abbrev", "none");
	case 'z':
	case 'Z':
		return ktrace_qualify(style, "status", option == 'z' ? "successful" : "failed");
	case 'O':
		return ktrace_parse_overhead(&style->summary, optarg);
	case 'U':
		return ktrace_parse_columns(&style->summary, optarg);
	case 'S':
		style->summary.order = choice = ktrace_column_parse(optarg);
		return MIN(choice, 0);
	case 'X':
		calls->naming = choice = ktrace_choose(optarg, "abbrev raw verbose", "-X format");
		return MIN(choice, 0);
	case IN_HEX:
		calls->hex = choice = ktrace_choose(
			optarg ?: "all", "none non-ascii all non-ascii-chars", "choice of strings");
		return MIN(choice, 0);
	default:
		return 0; /* being counted is all that the rest need */
	}
}

/* @name is that of a long option. */
static int take_option(struct parser *parser, int option, const char *name)
{
	struct ktrace_trace_options *trace = &parser->options.trace;

	if (option <= UCHAR_MAX)
		parser->counts[option]++;
	switch (option) {
	case 'e':
	case QUALIFIER:
		return take_qualifier(parser, name);
	case 'p':
		return take_pids(parser);
	case 'b':
	case 'd':
		return ktrace_fail(-EOPNOTSUPP, "-%c is not supported", option);
	case REFUSED:
		return ktrace_fail(-EOPNOTSUPP, "--%s is not supported", name);
	case BUFFER:
		trace->ring_bytes = ktrace_parse_number(optarg, "KMG", KTRACE_MAX_RING_BYTES);
		return trace->ring_bytes
			       ? 0
			       : ktrace_fail(-EINVAL, "'%s' is not a size up to 1G", optarg);
	case 'E':
		*ktrace_array_add(&parser->variables) = optarg;
		return 0;
	case 'P':
		*ktrace_array_add(&parser->paths) = ktrace_strdup(optarg);
		return 0;
	case PROBE:
		*ktrace_array_add(&parser->probes) = optarg;
		return 0;
	default:
		trace->output = option == 'o' ? optarg : trace->output;
		trace->user = option == 'u' ? optarg : trace->user;
		trace->cgroup = option == CGROUP ? optarg : trace->cgroup;
		trace->json |= option == JSON;
		trace->all |= option == ALL;
		trace->no_wait |= option == NO_WAIT;
		parser->options.style.is_separate |= option == SEPARATELY;
		return take_style(parser, option);
	}
}

/* A descriptor has the path with its links resolved. */
static void resolve_paths(struct parser *parser)
{
	struct ktrace_strace_style *style = &parser->options.style;

	for (size_t i = 0, given = parser->paths.count; i < given; i++) {
		char *real = realpath(parser->paths.items[i], NULL);

		if (!real || !strcmp(real, parser->paths.items[i])) {
			free(real);
			continue;
		}
		if (!(style->quiet & KTRACE_QUIET_PATHS))
			ktrace_say("Requested path \"%s\" resolved into \"%s\"",
				   parser->paths.items[i], real);
		*ktrace_array_add(&parser->paths) = real;
	}
	style->wishes.style.paths = parser->paths.items;
	style->wishes.style.path_count = parser->paths.count;
}

static void settle_targets(struct parser *parser, char **command)
{
	struct ktrace_trace_options *trace = &parser->options.trace;
	struct ktrace_strace_style *style = &parser->options.style;
	bool follows = parser->counts['f'] || parser->counts['F'],
	     is_wide = trace->all || trace->cgroup;

	trace->command = *command ? command : NULL;
	trace->pids = parser->pids.items;
	trace->pid_count = parser->pids.count;
	trace->probes = parser->probes.items;
	trace->probe_count = parser->probes.count;
	trace->tree_kind = follows ? KTRACE_TARGET_PROCESS : KTRACE_TARGET_THREAD;
	trace->until_empty = true;
	*ktrace_array_add(&parser->variables) = NULL;
	trace->variables = parser->variables.items;
	parser->options.append = parser->counts['A'];

	style->is_separate = (style->is_separate || parser->counts['f'] > 1) && trace->output;
	if (!trace->output)
		style->prefix = is_wide ? KTRACE_PREFIX_BRACKETS : KTRACE_PREFIX_IF_MANY;
	else if (!style->is_separate && (follows || is_wide || trace->pid_count + !!*command > 1))
		style->prefix = KTRACE_PREFIX_COLUMN;
	if (!parser->has_quiet && ((trace->output && trace->command) || is_wide))
		style->quiet = KTRACE_QUIET_ATTACH | KTRACE_QUIET_PERSONALITY;
}

/* Gives their meaning to the options that say more each time they are repeated. */
static void settle_style(struct parser *parser)
{
	static const char *const quiets[] = { "attach,personality", "attach,personality,exit",
					      "all" };
	static const char *const stamps[] = { "time", "time,us", "unix,us" };
	struct ktrace_strace_style *style = &parser->options.style;
	struct ktrace_syscall_wishes *wishes = &style->wishes;
	const unsigned int *counts = parser->counts;

	if (counts['q'])
		ktrace_qualify(style, "quiet", quiets[MIN(counts['q'], 3) - 1]);
	if (counts['t'])
		ktrace_parse_timestamps(style, stamps[MIN(counts['t'], 3) - 1]);
	if (counts['y'])
		ktrace_qualify(style, "decode-fds", counts['y'] > 1 ? "all" : "path");
	if (counts['x'])
		wishes->style.hex = counts['x'] > 1 ? KTRACE_HEX_ALWAYS : KTRACE_HEX_BINARY;
	wishes->style.names_pids |= !!counts['Y'];
	wishes->addresses = counts['i'];
	style->has_numbers = counts['n'];
	style->is_json = parser->options.trace.json;
	wishes->times = style->absolute.is_wanted || style->relative.is_wanted ||
			style->duration.is_wanted || style->is_json;

	style->is_summary_only = counts['c'];
	if (counts['c'] || counts['C'])
		wishes->tally = counts['w'] ? KTRACE_TIMING_WALL : KTRACE_TIMING_CPU;
	wishes->tally_in_kernel = counts['c'] && !parser->paths.count;
	style->has_stacks = counts['k'] && !style->is_summary_only;
	style->is_plain = !style->has_stacks && !wishes->tally && !wishes->style.names_pids &&
			  !style->has_numbers && !wishes->times && !wishes->addresses &&
			  !wishes->style.dumps && !parser->paths.count &&
			  style->statuses == KTRACE_STATUS_ANY;
	wishes->extremes = counts['U'] || counts['S'];
}

static const char *find_conflict(const struct parser *parser)
{
	const struct ktrace_trace_options *trace = &parser->options.trace;
	const struct ktrace_strace_style *style = &parser->options.style;
	const unsigned int *counts = parser->counts;

	if (!trace->command && !trace->pid_count && !trace->all && !trace->cgroup)
		return "must have PROG [ARGS] or -p PID";
	if (!!trace->pid_count + trace->all + !!trace->cgroup > 1)
		return "give only one of -p, --all and --cgroup";
	if (trace->user && !trace->command)
		return "-u needs a command";
	if (counts['c'] && counts['C'])
		return "-c and -C are mutually exclusive";
	if (!style->wishes.tally && (counts['w'] || counts['U']))
		return "-w and -U must be given with -c or -C";
	if (style->wishes.tally && style->is_separate)
		return "-c and -C are mutually exclusive with -ff";
	if (counts['c'] && trace->probe_count)
		return "-c leaves no lines for --probe; use -C";
	if (ktrace_output_is_command(trace->output) && style->is_separate)
		return "piping the output and -ff are mutually exclusive";
	if (ktrace_output_is_command(trace->output) && trace->all)
		return "--all would trace the command that reads its output; write to a file";
	ktrace_array_for_each(probe, &parser->probes)
		if (!strncmp(*probe, "syscall:", strlen("syscall:")))
			return "--probe takes kernel functions; choose syscalls with -e trace=";
	return NULL;
}

/* A recording keeps the options that its lines depend on, each in one word. */
static void keep_option(struct parser *parser, int option, const char *name)
{
	if (option <= UCHAR_MAX ? !!strchr("oAEuP", option) : option >= PROBE)
		return;
	*ktrace_array_add(&parser->words) =
		name ? ktrace_format("--%s%s%s", name, optarg ? "=" : "", optarg ?: "")
		     : ktrace_format("-%c%s", option, optarg ?: "");
}

/* Returns zero, a negative errno, or an option that is the caller's to deal with. */
static int parse(struct parser *parser, int argc, char **argv)
{
	int option, index = -1;

	while ((option = getopt_long(argc, argv, short_options, long_options, &index)) != -1) {
		const char *name = index < 0 ? NULL : long_options[index].name;
		int error;

		if (option == '?' || option == ':' || option == 'h' || option == 'V' ||
		    option >= KTRACE_FIRST_OWN_OPTION)
			return option;
		if (parser->is_recording)
			keep_option(parser, option, name);
		error = take_option(parser, option, name);
		if (error)
			return error;
		index = -1;
	}
	return 0;
}

static struct parser *reset_parser(void)
{
	static struct parser parser;
	struct ktrace_strace_style *style = &parser.options.style;

	ktrace_array_for_each(path, &parser.paths)
		free(*path);
	free(parser.paths.items);
	free(parser.pids.items);
	free(parser.variables.items);
	free(parser.probes.items);
	free(style->reads.fds.items);
	free(style->writes.fds.items);
	parser = (struct parser){ .options.style = { .column = DEFAULT_COLUMN,
						     .statuses = KTRACE_STATUS_ANY,
						     .signals = UINT64_MAX } };
	style->wishes.style.string_limit = DEFAULT_STRING_LIMIT;
	memset(style->wishes.manners, KTRACE_TRACED | KTRACE_ABBREVIATED | KTRACE_VERBOSE,
	       sizeof(style->wishes.manners));
	style->summary.order = KTRACE_COLUMN_TIME;
	ktrace_parse_columns(&style->summary, "time-percent,total-time,avg-time,calls,errors");
	return &parser;
}

/* Returns whether there is a trace to run. If not, *@status is the one to exit with. */
static bool prepare(struct parser *parser, int argc, char **argv, int *status)
{
	const char *conflict;
	int option;

	while ((option = parse(parser, argc, argv)) >= KTRACE_FIRST_OWN_OPTION &&
	       parser->is_recording)
		if ((*status = ktrace_record_take_option(&parser->options.trace, option)) >= 0)
			return false;
	if (option == 'h' || option == 'V')
		*status = fputs(option == 'h' ? help : "ktrace " KTRACE_VERSION "\n", stdout) < 0;
	else if (option >= KTRACE_FIRST_OWN_OPTION)
		*status = ktrace_misuse(argv[0],
					"--strace, --last and --when are for 'ktrace record'");
	else if (option)
		*status = option < 0 ? ktrace_exit_status(option) : ktrace_bad_option(option, argv);
	if (option)
		return false;
	settle_targets(parser, &argv[optind]);
	settle_style(parser);
	conflict = find_conflict(parser);
	if (conflict)
		*status = ktrace_misuse(argv[0], "%s", conflict);
	else
		resolve_paths(parser);
	return !conflict;
}

/* So that our parent sees what it would have seen of the command, less a second core dump. */
static void die_of(int number)
{
	setrlimit(RLIMIT_CORE, &(struct rlimit){});
	signal(number, SIG_DFL);
	raise(number);
}

int ktrace_strace_main(int argc, char **argv)
{
	struct parser *parser = reset_parser();
	int status, signal = 0;

	if (!prepare(parser, argc, argv, &status))
		return !!status;
	parser->options.style.wishes.style.name_interface = if_indextoname;
	status = ktrace_strace(&parser->options, &signal);
	if (status < 0)
		return !!ktrace_exit_status(status);
	if (signal)
		die_of(signal);
	return status;
}

int ktrace_strace_record_main(int argc, char **argv)
{
	struct parser *parser = reset_parser();
	const struct ktrace_trace_options *trace = &parser->options.trace;
	struct ktrace_strace_style *style = &parser->options.style;
	int status;

	parser->is_recording = true;
	if (!prepare(parser, argc, argv, &status) || (status = ktrace_record_check(trace)) >= 0)
		return status;
	if (style->is_separate || parser->options.append || ktrace_output_is_command(trace->output))
		return ktrace_misuse(
			argv[0],
			"a recording is one new file: -ff, -A and '|COMMAND' do not apply");
	if (style->has_stacks)
		return ktrace_misuse(
			argv[0], "a recording of syscalls keeps no stacks, so -k does not apply");
	ktrace_array_for_each(path, &parser->paths)
		*ktrace_array_add(&parser->words) = ktrace_format("--trace-path=%s", *path);
	*ktrace_array_add(&parser->words) = "--";
	if (trace->command)
		*ktrace_array_add(&parser->words) = trace->command[0];
	style->wishes.tally_in_kernel = false;
	return ktrace_exit_status(ktrace_record(
		trace, &(struct ktrace_record_syscalls){ &style->wishes, parser->words.items,
							 parser->words.count }));
}

const struct ktrace_strace_style *
ktrace_strace_read_style(const struct ktrace_report_options *options, char **words, size_t count)
{
	struct parser *parser = reset_parser();
	struct ktrace_strace_style *style = &parser->options.style;
	char **argv = ktrace_calloc(count + 2, sizeof(*argv));
	int result;

	argv[0] = "strace";
	for (size_t i = 0; i < count; i++)
		argv[i + 1] = words[i];
	optind = 0;
	result = parse(parser, (int)count + 1, argv);
	if (result > 0)
		ktrace_fail(-EINVAL, "one of its options for strace is not known");
	if (!result) {
		parser->options.trace.output = options->output;
		if (options->has_form)
			parser->options.trace.json = options->form == KTRACE_FORM_JSON;
		/* A report is one file, whatever a recording may say. */
		parser->counts['f'] = !!parser->counts['f'];
		style->is_separate = false;
		settle_targets(parser, &argv[optind]);
		settle_style(parser);
		style->wishes.tally_in_kernel = false;
		style->wishes.style.paths = parser->paths.items;
		style->wishes.style.path_count = parser->paths.count;
	}
	free(argv);
	return result ? NULL : style;
}
