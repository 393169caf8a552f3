// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <getopt.h>
#include <limits.h>

#include "cli/commands.h"
#include "cli/usage.h"
#include "output/diagnostic.h"
#include "session/script.h"

static const char help[] =
	"Usage: ktrace run [OPTION...] FILE [ARGUMENT...]\n"
	"       ktrace run [OPTION...] -e PROGRAM [ARGUMENT...]\n"
	"\n"
	"Runs a script in bpftrace's language, until it calls exit() or Ctrl-C is pressed.\n"
	"The arguments are its $1, $2 and so on. A FILE of - is standard input.\n"
	"\n"
	"  -e PROGRAM          the script itself\n"
	"  -c COMMAND          run this, and end when it does; kernel probes still see all tasks\n"
	"  -p PID              see only this process's tree, and end when it does\n"
	"  -o FILE             write to FILE instead of standard output\n"
	"  -f FORMAT           text, json, or folded for a flame graph\n"
	"  -q                  do not say how many probes are attached\n"
	"  -l [GLOB]           list the probes that match, or the script's; -v shows their fields\n"
	"  -b, --buffer SIZE   each CPU's ring: a power of two from 4K to 1G\n"
	"      --prometheus FILE   keep the maps, losses and coverage in FILE, for node_exporter\n"
	"      --every SECONDS     how often that is rewritten (5)\n"
	"      --check         only compile the script and find its probes; needs no module\n"
	"  -d, --dump          the same, and print its maps and instructions\n"
	"\n"
	"bpftrace's -B, -I, -k and --unsafe are accepted, and change nothing.\n"
	"\n"
	"Example: ktrace run -e 'kprobe:vfs_read { @[comm] = count(); }'\n";

enum {
	OPTION_CHECK = UCHAR_MAX + 1,
	OPTION_PROMETHEUS,
	OPTION_EVERY
};

static const struct option long_options[] = {
	{ "prometheus", required_argument, NULL, OPTION_PROMETHEUS },
	{ "every", required_argument, NULL, OPTION_EVERY },
	{ "check", no_argument, NULL, OPTION_CHECK },
	{ "dump", no_argument, NULL, 'd' },
	{ "buffer", required_argument, NULL, 'b' },
	{ "unsafe", no_argument, NULL, 'k' },
	{ "help", no_argument, NULL, 'h' },
	{},
};

struct request {
	struct ktrace_script_options options;
	KTRACE_ARRAY(char *) command;
	pid_t pid;
	bool is_verbose;
};

/* Splits in place, at spaces outside quotes, and expands nothing. Returns false if a quote is open. */
static bool split_command(struct request *request, char *text)
{
	char quote = 0;

	request->command.count = 0;
	while (*(text += strspn(text, " \t\n"))) {
		char *out = text;

		*ktrace_array_add(&request->command) = out;
		for (; *text && (quote || !strchr(" \t\n", *text)); text++) {
			if (*text == '\\' && text[1] &&
			    (!quote || (quote == '"' && strchr("\"\\", text[1]))))
				*out++ = *++text;
			else if (quote ? *text == quote : *text == '"' || *text == '\'')
				quote = quote ? 0 : *text;
			else
				*out++ = *text;
		}
		text += !!*text;
		*out = '\0';
	}
	*ktrace_array_add(&request->command) = NULL;
	request->options.trace.command = request->command.items;
	return !quote && request->command.count > 1;
}

static int take_format(struct ktrace_script_options *options, const char *command)
{
	static const char *const names[] = { "text", "json", "folded" };

	for (options->notation = 0; options->notation < ARRAY_SIZE(names); options->notation++)
		if (!strcmp(optarg, names[options->notation]))
			return -1;
	return ktrace_misuse(command, "'%s' is not a format: text, json or folded", optarg);
}

/* Returns the status to exit with, or -1 to go on. */
static int take_option(struct request *request, int option, char **argv)
{
	struct ktrace_script_options *options = &request->options;

	switch (option) {
	case 'e':
		options->text = optarg;
		return -1;
	case 'c':
		return split_command(request, optarg)
			       ? -1
			       : ktrace_misuse(argv[0],
					       "-c needs a command, with its quotes closed");
	case 'p':
		options->trace.pids = &request->pid;
		options->trace.pid_count = 1;
		return ktrace_take_pid(argv[0], &request->pid);
	case 'o':
		options->trace.output = optarg;
		return -1;
	case OPTION_PROMETHEUS:
		options->metrics = optarg;
		return -1;
	case OPTION_EVERY:
		options->metrics_seconds = ktrace_parse_number(optarg, "", 86400);
		return options->metrics_seconds
			       ? -1
			       : ktrace_misuse(argv[0],
					       "'%s' is not a number of seconds up to a day",
					       optarg);
	case 'f':
		return take_format(options, argv[0]);
	case 'b':
		options->trace.ring_bytes =
			ktrace_parse_number(optarg, "KMG", KTRACE_MAX_RING_BYTES);
		return options->trace.ring_bytes
			       ? -1
			       : ktrace_misuse(argv[0], "'%s' is not a size up to 1G", optarg);
	case 'l':
	case 'd':
	case OPTION_CHECK:
		options->purpose = option == 'l'   ? KTRACE_TO_LIST
				   : option == 'd' ? KTRACE_TO_DUMP
						   : KTRACE_TO_CHECK;
		return -1;
	case 'h':
		return fputs(help, stdout) < 0;
	case '?':
	case ':':
		return ktrace_bad_option(option, argv);
	default:
		options->is_quiet |= option == 'q';
		request->is_verbose |= option == 'v';
		return -1;
	}
}

/* Reads a little past the limit, and no further, so that the compiler refuses the rest at once. */
static char *read_script(const char *path, size_t *size)
{
	const size_t room = KTRACE_MAX_SCRIPT_BYTES + 4;
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;
	char *text = ktrace_calloc(room, 1);

	*size = file ? fread(text, 1, room, file) : 0;
	if (!file || ferror(file)) {
		ktrace_say("%s: %m", path);
		free(text);
		text = NULL;
	}
	if (file && file != stdin)
		fclose(file);
	return text;
}

static int list_probes(const struct request *request, char *glob)
{
	char *argv[6] = { "list" }, pid_option[32];
	int argc = 1;

	if (request->is_verbose)
		argv[argc++] = "-v";
	if (request->options.notation == KTRACE_NOTATION_JSON)
		argv[argc++] = "--json";
	if (request->pid) {
		snprintf(pid_option, sizeof(pid_option), "--pid=%d", request->pid);
		argv[argc++] = pid_option;
	}
	argv[argc++] = glob ?: "*";
	optind = 0;
	return ktrace_list_main(argc, argv);
}

static bool is_script_name(const char *word)
{
	const char *dot = word ? strrchr(word, '.') : NULL;

	return dot && !strcmp(dot, ".bt");
}

static int carry_out(struct request *request, int argc, char **argv)
{
	struct ktrace_script_options *options = &request->options;
	char *from_file = NULL;
	int status;

	if (options->purpose == KTRACE_TO_LIST && !options->text && !is_script_name(argv[optind]))
		return list_probes(request, argv[optind]);
	if (options->trace.command && options->trace.pid_count)
		return ktrace_misuse(argv[0], "give only one of -c and -p");
	if (!options->text && optind == argc)
		return ktrace_misuse(argv[0], "name a script, or give one with -e");
	if (options->text) {
		options->name = "-e";
		options->size = strlen(options->text);
	} else {
		options->name = argv[optind++];
		options->text = from_file = read_script(options->name, &options->size);
	}
	options->parameters = &argv[optind];
	options->parameter_count = argc - optind;
	options->trace.all = options->trace.confines_user_probes = options->trace.command;
	options->trace.ends_command = true;
	status = options->text ? ktrace_trace_script(options) : KTRACE_EXIT_SCRIPT;
	free(from_file);
	return status;
}

int ktrace_run_main(int argc, char **argv)
{
	struct request request = { .options.metrics_seconds = 5 };
	int option, status = -1;

	while (status < 0 && (option = getopt_long(argc, argv, ":e:c:p:o:f:b:B:I:lqvdkh",
						   long_options, NULL)) != -1)
		status = take_option(&request, option, argv);
	if (status < 0)
		status = carry_out(&request, argc, argv);
	free(request.command.items);
	return status;
}
