// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <getopt.h>
#include <string.h>
#include <unistd.h>

#include "base/pattern.h"
#include "cli/commands.h"
#include "cli/usage.h"
#include "libktrace/libktrace.h"
#include "output/diagnostic.h"
#include "why/findings.h"
#include "why/report.h"

static const char usage[] =
	"Usage: ktrace why [OPTION...] FUNCTION | MODULE:FUNCTION | FILE:FUNCTION\n"
	"       ktrace why [--vmlinux FILE] [--source DIR] --export FILE\n"
	"\n"
	"Says whether a plain probe on a function sees every call, and if not, why not\n"
	"and where to probe instead. A glob gives one line for each function.\n"
	"\n"
	"      --json          print a JSON object for each function\n"
	"  -a, --all           cut no list short\n"
	"      --vmlinux FILE  ask this kernel or exported index, not the running kernel\n"
	"      --source DIR    find the source here\n"
	"      --export FILE   write the sites of all kernel functions. A host with the same\n"
	"                      kernel finds the file as " KTRACE_SITES_FOLDER "/NAME.sites\n"
	"\n"
	"Exit status: 0 if the verdict is 'complete', 1 for any other, 2 for an error.\n";

struct request {
	const char *name, *vmlinux, *source, *export;
	bool json, all;
};

static int explain_all(const struct request *request, struct ktrace_subject *subject)
{
	struct ktrace_surveys surveys;
	int status = 0;

	ktrace_atlas_survey_all(&subject->atlas, subject->function, &surveys);
	ktrace_subject_add_facts(subject, &surveys);
	if (!surveys.count)
		status = ktrace_fail(-ENOENT, "no function matches '%s'", subject->function);
	ktrace_array_for_each(survey, &surveys) {
		if (request->json)
			ktrace_report_json(subject, survey);
		else
			ktrace_report_line(survey);
		status |= ktrace_verdict_of(survey) != KTRACE_VERDICT_COMPLETE;
	}
	ktrace_surveys_free(&surveys);
	return status;
}

static int explain(const struct request *request, struct ktrace_subject *subject)
{
	struct ktrace_survey survey;
	int status = ktrace_atlas_survey(&subject->atlas, subject->function, &survey);

	if (status)
		return status;
	ktrace_subject_add_facts(subject, &(struct ktrace_surveys){ &survey, 1 });
	ktrace_atlas_find_tail_calls(&subject->atlas, &survey);
	if (request->json)
		ktrace_report_json(subject, &survey);
	else
		ktrace_report_text(subject, &survey, request->all);
	status = ktrace_verdict_of(&survey) != KTRACE_VERDICT_COMPLETE;
	ktrace_survey_free(&survey);
	return status;
}

static int export(const struct request *request, struct ktrace_subject *subject)
{
	long count = ktrace_atlas_export(&subject->atlas, request->export);

	if (count < 0)
		return count;
	ktrace_say("wrote the sites of %ld functions of build %s to %s", count,
		   subject->atlas.image->build_id.text, request->export);
	return 0;
}

static int answer(const struct request *request)
{
	struct ktrace_subject subject;
	int status;

	if (request->source && access(request->source, X_OK))
		return ktrace_fail(-errno, "--source %s: %m", request->source);
	status = ktrace_subject_open(&subject, request->name ?: "*", request->vmlinux);
	if (status)
		return status;
	subject.atlas.sources.root = request->source;
	if (subject.atlas.rejected && !ktrace_atlas_has_debug_info(&subject.atlas))
		ktrace_say("not using %s: it is of another build", subject.atlas.rejected);

	if (request->export)
		status = export(request, &subject);
	else if (ktrace_is_glob(subject.function))
		status = explain_all(request, &subject);
	else
		status = explain(request, &subject);
	ktrace_subject_close(&subject);
	if (fflush(stdout) || ferror(stdout))
		return ktrace_fail(-EIO, "cannot write the answer: %m");
	return status;
}

int ktrace_why_main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "all", no_argument, NULL, 'a' },
		{ "vmlinux", required_argument, NULL, 'v' },
		{ "source", required_argument, NULL, 's' },
		{ "export", required_argument, NULL, 'e' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	struct request request = {};
	int option;

	while ((option = getopt_long(argc, argv, ":ah", options, NULL)) != -1)
		switch (option) {
		case 'j':
			request.json = true;
			break;
		case 'a':
			request.all = true;
			break;
		case 'v':
			request.vmlinux = optarg;
			break;
		case 's':
			request.source = optarg;
			break;
		case 'e':
			request.export = optarg;
			break;
		case 'h':
			fputs(usage, stdout);
			return 0;
		default:
			return ktrace_bad_option(option, argv);
		}
	if (argc - optind != !request.export)
		return ktrace_misuse(argv[0], "name one function, or else give --export");
	request.name = argv[optind];
	return ktrace_exit_status(answer(&request));
}
