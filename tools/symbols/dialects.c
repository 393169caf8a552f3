// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/dialects.h"

#include <regex.h>

#include "base/memory.h"
#include "base/pattern.h"
#include "base/text.h"

#define FIELD "([^:]*)"
#define PROCESS "(\\$target|[0-9]+)"
#define STRING "\\(\"([^\"]*)\"\\)"
#define NAME "\\(\"([^\"@]*)\"\\)"
#define LINE "\\(\"\\*@([^\"]*)\"\\)"
#define CALL "(\\.call)?"

/*
 * The glob spares most names the cost of a regular expression. In the result, \N
 * is group N, or "*" if that is empty; %N is the same as a USDT name, where DTrace
 * writes a dash for two underscores; and #N takes the group for the process.
 */
static const struct rule {
	const char *glob, *expression, *result;
} rules[] = {
	{ "syscall:*:*:*", "syscall:[^:]*:" FIELD ":(entry|return)", "syscall:\\1:\\2" },
	{ "syscall::*", "syscall::" FIELD ":?", "syscall:\\1" },
	{ "fbt:*", "fbt::" FIELD ":entry", "kprobe:\\1" },
	{ "fbt:*", "fbt::" FIELD ":return", "kretprobe:\\1" },
	{ "fbt:*", "fbt:" FIELD ":" FIELD ":entry", "kprobe:\\1:\\2" },
	{ "fbt:*", "fbt:" FIELD ":" FIELD ":return", "kretprobe:\\1:\\2" },
	{ "pid*", "pid" PROCESS ":a\\.out:" FIELD ":entry", "#1uprobe::\\2" },
	{ "pid*", "pid" PROCESS ":a\\.out:" FIELD ":return", "#1uretprobe::\\2" },
	{ "pid*", "pid" PROCESS ":a\\.out:" FIELD ":([0-9a-f]+)", "#1uprobe::\\2+0x\\3" },
	{ "pid*", "pid" PROCESS ":" FIELD ":" FIELD ":entry", "#1uprobe:\\2:\\3" },
	{ "pid*", "pid" PROCESS ":" FIELD ":" FIELD ":return", "#1uretprobe:\\2:\\3" },
	{ "pid*", "pid" PROCESS ":" FIELD ":" FIELD ":([0-9a-f]+)", "#1uprobe:\\2:\\3+0x\\4" },
	{ "*[t0-9]:*::*", "([a-z_]+)" PROCESS ":" FIELD "::" FIELD, "#2usdt:\\3:\\1:%4" },
	{ "profile*-*", "(profile:::)?profile-([0-9]+)", "profile:hz:\\2" },
	{ "profile*-*", "(profile:::)?profile-([0-9]+)([a-z]+)", "profile:\\3:\\2" },
	{ "*tick-*", "(profile:::)?tick-([0-9]+)", "interval:hz:\\2" },
	{ "*tick-*", "(profile:::)?tick-([0-9]+)([a-z]+)", "interval:\\3:\\2" },

	{ "kernel.*", "kernel\\.function" NAME CALL, "kprobe:vmlinux:\\1" },
	{ "kernel.*", "kernel\\.function" NAME "\\.return", "kretprobe:vmlinux:\\1" },
	{ "kernel.*", "kernel\\.statement" LINE, "kprobe:\\1" },
	{ "kernel.*", "kernel\\.trace\\(\"([^\":]*)\"\\)", "tracepoint:*:\\1" },
	{ "kernel.*", "kernel\\.trace" STRING, "tracepoint:\\1" },
	{ "module(*", "module" STRING "\\.function" NAME CALL, "kprobe:\\1:\\2" },
	{ "module(*", "module" STRING "\\.function" NAME "\\.return", "kretprobe:\\1:\\2" },
	{ "module(*", "module" STRING "\\.statement" LINE, "kprobe:\\1:\\2" },
	{ "syscall.*", "syscall\\.([^.]+)", "syscall:\\1:entry" },
	{ "syscall.*", "syscall\\.([^.]+)\\.return", "syscall:\\1:return" },
	{ "process.*", "process\\.function" NAME CALL, "uprobe::\"\\1\"" },
	{ "process.*", "process\\.function" NAME "\\.return", "uretprobe::\"\\1\"" },
	{ "process.*", "process\\.mark" STRING, "usdt::\\1" },
	{ "process(*", "process" STRING "\\.function" NAME CALL, "uprobe:\"\\1\":\"\\2\"" },
	{ "process(*", "process" STRING "\\.function" NAME "\\.return",
	  "uretprobe:\"\\1\":\"\\2\"" },
	{ "process(*", "process" STRING "\\.statement" LINE, "uprobe:\"\\1\":\\2" },
	{ "process(*", "process" STRING "\\.mark" STRING, "usdt:\"\\1\":\\2" },
	{ "process(*", "process" STRING "\\.provider" STRING "\\.mark" STRING,
	  "usdt:\"\\1\":\\2:\\3" },
	{ "timer.*", "timer\\.([a-z]+)\\(([0-9]+)\\)", "interval:\\1:\\2" },
	{ "timer.*", "timer\\.profile", "profile:hz:100" },
};

static void add_group(struct ktrace_text *text, const char *group, size_t length, bool is_usdt)
{
	if (!length)
		ktrace_text_literal(text, "*");
	for (size_t i = 0; i < length; i++) {
		if (is_usdt && group[i] == '-')
			ktrace_text_literal(text, "__");
		else
			ktrace_text_add(text, &group[i], 1);
	}
}

static char *expand(const char *result, const char *typed, const regmatch_t *groups, pid_t *pid)
{
	struct ktrace_text text = {};

	for (; *result; result++) {
		char sign = *result;
		const regmatch_t *group;

		if (!strchr("\\%#", sign)) {
			ktrace_text_add(&text, result, 1);
			continue;
		}
		group = &groups[*++result - '0'];
		if (sign == '#')
			*pid = strtol(typed + group->rm_so, NULL, 10);
		else
			add_group(&text, typed + group->rm_so, group->rm_eo - group->rm_so,
				  sign == '%');
	}
	ktrace_text_add(&text, "", 1);
	return text.start;
}

static char *apply(const struct rule *rule, const char *typed, pid_t *pid)
{
	char *whole = ktrace_format("^%s$", rule->expression), *result = NULL;
	regmatch_t groups[5];
	regex_t compiled;

	if (!regcomp(&compiled, whole, REG_EXTENDED)) {
		if (!regexec(&compiled, typed, ARRAY_SIZE(groups), groups, 0))
			result = expand(rule->result, typed, groups, pid);
		regfree(&compiled);
	}
	free(whole);
	return result;
}

char *ktrace_dialect_translate(const char *typed, pid_t *pid)
{
	char *result = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(rules) && !result; i++)
		if (ktrace_matches(rules[i].glob, typed))
			result = apply(&rules[i], typed, pid);
	return result ?: ktrace_strdup(typed);
}
