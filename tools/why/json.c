// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <json.h>
#include <printbuf.h>
#include <string.h>

#include "output/escape.h"
#include "why/findings.h"
#include "why/report.h"

/* json-c would pass bytes that are not UTF-8, which a symbol or a path can hold. */
static int write_string(json_object *string, struct printbuf *out, int level, int flags)
{
	char *escaped = ktrace_escaped(json_object_get_string(string), KTRACE_ESCAPE_JSON);
	int result = sprintbuf(out, "\"%s\"", escaped);

	free(escaped);
	return result;
}

static void add_string(json_object *object, const char *key, const char *text)
{
	json_object *string = text ? json_object_new_string(text) : NULL;

	if (!string)
		return;
	json_object_set_serializer(string, write_string, NULL, NULL);
	json_object_object_add(object, key, string);
}

static void give_string(json_object *object, const char *key, char *text)
{
	add_string(object, key, text);
	free(text);
}

static void add_number(json_object *object, const char *key, int64_t number)
{
	json_object_object_add(object, key, json_object_new_int64(number));
}

static json_object *add_list(json_object *object, const char *key)
{
	json_object *list = json_object_new_array();

	json_object_object_add(object, key, list);
	return list;
}

static json_object *add_item(json_object *list, const char *kind, const struct ktrace_spot *spot)
{
	json_object *item = json_object_new_object();

	json_object_array_add(list, item);
	add_string(item, "kind", kind);
	if (spot && spot->symbol) {
		add_string(item, "symbol", spot->symbol);
		add_number(item, "offset", spot->offset);
		give_string(item, "address",
			    ktrace_format("0x%" PRIx64, spot->address + spot->offset));
	}
	if (spot && spot->file) {
		add_string(item, "file", spot->file);
		add_number(item, "line", spot->line);
	}
	return item;
}

static void add_finding(json_object *list, const struct ktrace_fact *fact)
{
	static const char *const others[KTRACE_FACT_KINDS] = {
		[KTRACE_FACT_NOT_LOADED] = "module", [KTRACE_FACT_DUPLICATE] = "module",
		[KTRACE_FACT_INLINED] = "caller",    [KTRACE_FACT_FOLDED] = "folded_with",
		[KTRACE_FACT_ALIAS] = "name",	     [KTRACE_FACT_TAIL_CALL_OUT] = "callee",
	};
	const struct ktrace_finding *finding = ktrace_finding_of(fact->kind);
	json_object *item;

	if (!finding->kind)
		return;
	item = add_item(list, finding->kind, &fact->spot);
	if (others[fact->kind])
		add_string(item, others[fact->kind], fact->other);
	if (fact->kind == KTRACE_FACT_TAIL_CALL_IN || fact->kind == KTRACE_FACT_TAIL_CALL_OUT)
		add_string(item, "direction",
			   fact->kind == KTRACE_FACT_TAIL_CALL_IN ? "in" : "out");
	if (fact->jump)
		give_string(item, "jump", ktrace_format("0x%" PRIx64, fact->jump));
	add_string(item, "text", finding->text);
}

static void add_site(json_object *list, const struct ktrace_code_site *site)
{
	static const char *const kinds[] = { "missing", "slot", "register", "memory", "constant" };
	json_object *item = add_item(list, ktrace_role_name(site->role), &site->spot), *args;

	if (site->by_convention)
		return;
	args = add_list(item, "args");
	for (const struct ktrace_arg *arg = site->args; arg < site->args + site->arg_count; arg++) {
		item = add_item(args, kinds[arg->kind % ARRAY_SIZE(kinds)], NULL);
		if (arg->kind == KTRACE_ARG_REGISTER || arg->kind == KTRACE_ARG_MEMORY)
			add_number(item, "register", arg->index);
		if (arg->kind)
			add_number(item, "value", arg->value);
		if (arg->size)
			add_number(item, "size", arg->size);
	}
}

void ktrace_report_json(const struct ktrace_subject *subject, const struct ktrace_survey *survey)
{
	json_object *report = json_object_new_object(), *list;

	add_string(report, "function", survey->name);
	add_string(report, "module", subject->module);
	add_string(report, "verdict", ktrace_verdict_name(ktrace_verdict_of(survey)));
	add_string(report, "coverage", ktrace_coverage_name(ktrace_survey_coverage(survey, NULL)));
	give_string(report, "gap", ktrace_survey_gap(survey));
	add_string(report, "file", survey->file);
	if (survey->file)
		add_number(report, "line", survey->line);

	list = add_list(report, "findings");
	ktrace_array_for_each(fact, &survey->facts)
		add_finding(list, fact);
	list = add_list(report, "sites");
	ktrace_array_for_each(site, &survey->sites)
		add_site(list, site);

	if (!strcmp(survey->name, subject->function)) {
		give_string(report, "bpftrace", ktrace_report_bpftrace(subject, survey));
		give_string(report, "perf", ktrace_report_perf(subject, survey));
		if (!ktrace_atlas_has_debug_info(&subject->atlas)) {
			add_string(report, "rejected", subject->atlas.rejected);
			give_string(report, "advice", ktrace_subject_advice(subject));
		}
	}
	puts(json_object_to_json_string_ext(report, JSON_C_TO_STRING_PLAIN));
	json_object_put(report);
}
