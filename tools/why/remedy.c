// SPDX-License-Identifier: GPL-2.0-only
/* How to see every call: with ktrace, and with the tracers that the user may already have. */
#include <err.h>
#include <inttypes.h>
#include <string.h>

#include "base/table.h"
#include "why/report.h"

/* More sites than this make a command too long to read. */
#define MAX_SITES_PASTED 24

/* Names come from the file, and a pasted command passes through a shell and a parser. */
static bool is_plain(const char *text)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./+-";

	return !text || !text[strspn(text, plain)];
}

static bool can_paste(const struct ktrace_subject *subject, const struct ktrace_survey *survey)
{
	bool plain = is_plain(subject->file) && is_plain(subject->module) && is_plain(survey->name);

	ktrace_array_for_each(site, &survey->sites)
		plain &= is_plain(site->spot.symbol);
	return plain && survey->sites.count;
}

static bool has_namesakes(const struct ktrace_image *image, const struct ktrace_survey *survey)
{
	struct ktrace_name_table numbers = {};
	bool found = false;

	for (size_t i = 0; i < survey->sites.count; i++)
		*ktrace_table_at(&numbers, survey->sites.items[i].spot.symbol) = i + 1;
	ktrace_array_for_each(symbol, &image->symbols) {
		uint32_t number = ktrace_table_get(&numbers, symbol->name);

		found |= number && survey->sites.items[number - 1].spot.address != symbol->address;
	}
	ktrace_table_free(&numbers);
	return found;
}

/* Other tracers take a place in the kernel by its function's name alone. */
static bool can_name(const struct ktrace_subject *subject, const struct ktrace_survey *survey)
{
	return can_paste(subject, survey) &&
	       (subject->file || !has_namesakes(subject->atlas.image, survey));
}

static FILE *open_text(char **text, size_t *size)
{
	FILE *stream = open_memstream(text, size);

	if (!stream)
		errx(2, "out of memory");
	return stream;
}

char *ktrace_report_bpftrace(const struct ktrace_subject *subject,
			     const struct ktrace_survey *survey)
{
	bool inside = false;
	size_t size;
	char *text;
	FILE *out;

	if (!can_name(subject, survey))
		return NULL;
	ktrace_array_for_each(site, &survey->sites)
		inside |= site->spot.offset;

	out = open_text(&text, &size);
	/* It wants a vmlinux to check offsets against, or else to be told that they are right. */
	fprintf(out, "bpftrace %s-e '", inside && !subject->file ? "--unsafe " : "");
	ktrace_array_for_each(site, &survey->sites) {
		const struct ktrace_spot *spot = &site->spot;

		fputs(site == survey->sites.items ? "" : ", ", out);
		if (subject->file)
			fprintf(out, "uprobe:\"%s\":%#" PRIx64, subject->file,
				spot->address + spot->offset);
		else
			fprintf(out, spot->offset ? "kprobe:%s+%u" : "kprobe:%s", spot->symbol,
				spot->offset);
	}
	fputs(" { @calls = count(); }'", out);
	fclose(out);
	return text;
}

char *ktrace_report_perf(const struct ktrace_subject *subject, const struct ktrace_survey *survey)
{
	size_t size, number = 0;
	char *text;
	FILE *out;

	if (!can_name(subject, survey))
		return NULL;
	out = open_text(&text, &size);
	/* perf would look for inlined copies itself, and add the offset to each. */
	fputs(subject->file ? "perf probe" : "perf probe --no-inlines", out);
	if (subject->file || subject->module)
		fprintf(out, " -%c %s", subject->file ? 'x' : 'm',
			subject->file ?: subject->module);
	ktrace_array_for_each(site, &survey->sites) {
		const struct ktrace_spot *spot = &site->spot;

		fprintf(out, " -a %.40s_%zu=", survey->name, ++number);
		if (subject->file)
			fprintf(out, "%#" PRIx64, spot->address + spot->offset);
		else
			fprintf(out, "%s+%u", spot->symbol, spot->offset);
	}
	fclose(out);
	return text;
}

static void print_command(char *command)
{
	if (command)
		printf("    %s\n", command);
	free(command);
}

static void print_probe(const struct ktrace_subject *subject, const struct ktrace_survey *survey)
{
	size_t count = survey->sites.count;
	char *gap = ktrace_survey_gap(survey);

	printf("\nRemedy: probe %zu site%s%s.\n", count, count == 1 ? "" : "s",
	       gap ? "" : ", to see every call");
	if (gap)
		ktrace_print_line("Calls can still be missed: %s.", gap);
	free(gap);
	if (!can_paste(subject, survey))
		puts("    (--json lists them: their names are not safe to paste)");
	else if (!subject->file)
		printf("    ktrace probe kprobe:%s%s%s\n", subject->module ?: "",
		       subject->module ? ":" : "", survey->name);
}

void ktrace_report_remedy(const struct ktrace_subject *subject, const struct ktrace_survey *survey,
			  bool all)
{
	if (!ktrace_atlas_has_debug_info(&subject->atlas)) {
		char *advice = ktrace_subject_advice(subject);

		ktrace_print_line("%s", "");
		ktrace_print_line("For a full answer, %s.", advice);
		free(advice);
		if (!ktrace_survey_find(survey, KTRACE_FACT_CLONE))
			return;
	}
	if (!survey->sites.count) {
		puts("\nNo site can count its calls: probe a caller instead.");
		return;
	}
	print_probe(subject, survey);
	if (survey->sites.count > MAX_SITES_PASTED && !all) {
		puts("    (--all adds commands for bpftrace and perf)");
		return;
	}
	if (can_paste(subject, survey) && !can_name(subject, survey))
		puts("    (bpftrace and perf cannot tell functions of one name apart)");
	print_command(ktrace_report_bpftrace(subject, survey));
	print_command(ktrace_report_perf(subject, survey));
}
