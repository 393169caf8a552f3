// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/tracepoints.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/nearest.h"
#include "base/pattern.h"
#include "libktrace/libktrace.h"

#define SYSCALL_WORDS 16 /* the offset at which a syscall's record has its arguments */

static void add(struct ktrace_tracepoints *found, const char *group, const char *name)
{
	struct ktrace_tracepoint *tracepoint = ktrace_calloc(1, sizeof(*tracepoint));

	tracepoint->group = ktrace_strdup(group);
	tracepoint->name = ktrace_strdup(name);
	*ktrace_array_add(&found->all) = tracepoint;
}

static char *format_path(const char *group, const char *name)
{
	return ktrace_format(KTRACE_TRACEFS "events/%s/%s/format", group, name);
}

/* Listing all of them takes the kernel far longer than looking one up. */
static bool add_exact(const struct ktrace_probe_name *name, struct ktrace_tracepoints *found)
{
	char *path;
	bool exists;

	if (!name->module || strpbrk(name->module, "*?[/") || strpbrk(name->pattern, "*?[/") ||
	    !strcmp(name->module, "ftrace"))
		return false;
	path = format_path(name->module, name->pattern);
	exists = !access(path, R_OK);
	free(path);
	if (exists)
		add(found, name->module, name->pattern);
	return exists;
}

static bool is_match(const struct ktrace_probe_name *name, const char *group, const char *event)
{
	if (name->kind == KTRACE_PROBE_RAW_TRACEPOINT && !strcmp(group, "syscalls"))
		return false;
	return (!name->module || ktrace_matches(name->module, group)) &&
	       ktrace_matches(name->pattern, event);
}

/* @list has been cut into "group", "name", "group" and so on, up to @end. */
static int explain_no_match(const struct ktrace_probe_name *name, char *list, const char *end)
{
	bool is_raw = name->kind == KTRACE_PROBE_RAW_TRACEPOINT;
	char *wanted = is_raw ? ktrace_strdup(name->pattern)
			      : ktrace_format("%s:%s", name->module ?: "*", name->pattern);
	struct ktrace_nearest nearest = { .wanted = wanted };
	int error;

	for (char *line = list; line < end; line += strlen(line) + 1) {
		char *event = line + strlen(line) + 1;

		event[-1] = ':';
		ktrace_nearest_offer(&nearest, is_raw ? event : line);
	}
	error = ktrace_fail(-ENOENT, "no tracepoint matches%s", ktrace_nearest_hint(&nearest));
	free(wanted);
	return error;
}

int ktrace_tracepoints_match(const struct ktrace_probe_name *name, struct ktrace_tracepoints *found)
{
	size_t before = found->all.count;
	char *list, *rest, *end, *colon;
	int error;

	if (add_exact(name, found))
		return 0;
	error = ktrace_file_read(KTRACE_TRACEFS "available_events", &list);
	if (error == -ENOENT)
		return ktrace_fail(
			-ENODEV,
			"tracepoints need tracefs: mount -t tracefs tracefs " KTRACE_TRACEFS);
	if (error)
		return error;
	for (rest = list; (end = strchr(rest, '\n')) && (colon = memchr(rest, ':', end - rest));
	     rest = end + 1) {
		*end = *colon = '\0';
		if (is_match(name, rest, colon + 1))
			add(found, rest, colon + 1);
	}
	if (found->all.count == before && name->module && !strcmp(name->module, "syscalls") &&
	    access(KTRACE_TRACEFS "events/syscalls", F_OK))
		error = ktrace_fail(-ENOENT, "this kernel lacks CONFIG_FTRACE_SYSCALLS; "
					     "syscall:NAME works without it");
	else if (found->all.count == before)
		error = explain_no_match(name, list, rest);
	free(list);
	return error;
}

static void trim_end(char *text)
{
	for (char *end = text + strlen(text); end > text && end[-1] == ' ';)
		*--end = '\0';
}

/* "char comm[16]", "__data_loc char[] name" or "struct file * file" */
static int parse_declaration(struct ktrace_tracepoint_member *member, char *text)
{
	char *bracket = strchr(text, '['), *name;

	if (!strncmp(text, "__data_loc ", 11) || !strncmp(text, "__rel_loc ", 10)) {
		member->shape = text[2] == 'd' ? KTRACE_MEMBER_DYNAMIC : KTRACE_MEMBER_RELATIVE;
		text = strchr(text, ' ') + 1;
	} else if (bracket) {
		char *end;

		member->shape = KTRACE_MEMBER_ARRAY;
		member->count = strtoul(bracket + 1, &end, 10);
		/* The length can be an expression, or an enumerator's name. */
		if (*end != ']')
			member->count = 0;
		*bracket = '\0';
	}
	name = strrchr(text, ' ');
	if (!name)
		return -EPROTO;
	name += strspn(name, " *");
	member->name = ktrace_strdup(name);
	*name = '\0';
	text[strcspn(text, "[")] = '\0';
	trim_end(text);
	member->type = ktrace_strdup(text);
	return 0;
}

static int parse_member(struct ktrace_tracepoint *tracepoint, char *line)
{
	char *declaration = strsep(&line, ";");
	struct ktrace_tracepoint_member member = {};
	unsigned int is_signed;

	/* NOLINTNEXTLINE(cert-err34-c) */
	if (!line || sscanf(line, " offset:%u; size:%u; signed:%u;", &member.offset, &member.size,
			    &is_signed) != 3)
		return -EPROTO;
	if (strstr(declaration, " common_"))
		return 0;
	if (parse_declaration(&member, declaration))
		return -EPROTO;
	member.is_signed = is_signed;
	*ktrace_array_add(&tracepoint->members) = member;
	return 0;
}

/* A tracepoint bears the name of the kernel's function, which for these is not the call's. */
static const char *syscall_of(const char *function)
{
	static const char *const names[][2] = {
		{ "newstat", "stat" },		 { "newfstat", "fstat" },
		{ "newlstat", "lstat" },	 { "newuname", "uname" },
		{ "sendfile64", "sendfile" },	 { "umount", "umount2" },
		{ "fadvise64_64", "fadvise64" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(function, names[i][0]))
			return names[i][1];
	return function;
}

static void free_member(struct ktrace_tracepoint_member *member)
{
	free(member->name);
	free(member->type);
}

/* The module has a syscall's words at hand, at a fraction of what its record would cost. */
static void locate_in_syscall(struct ktrace_tracepoint *tracepoint)
{
	const char *function = strchr(tracepoint->name + strlen("sys_"), '_');
	__typeof__(tracepoint->members) *members = &tracepoint->members;

	tracepoint->is_exit = !strncmp(tracepoint->name, "sys_exit", 8);
	tracepoint->syscall = function ? syscall_of(function + 1) : "*";
	/* Recent kernels add copies of user memory to the record, which the words do not have. */
	while (members->count && members->items[members->count - 1].shape == KTRACE_MEMBER_DYNAMIC)
		free_member(&members->items[--members->count]);
	ktrace_array_for_each(member, members) {
		bool is_number = member->offset < SYSCALL_WORDS;

		member->source =
			tracepoint->is_exit && !is_number ? KTRACE_MEMBER_VALUE : KTRACE_MEMBER_ARG;
		member->offset = is_number ? KTRACE_SYSCALL_NUMBER_SLOT
					   : (member->offset - SYSCALL_WORDS) / sizeof(uint64_t);
	}
}

int ktrace_tracepoint_parse(struct ktrace_tracepoint *tracepoint, char *format)
{
	int error = 0;

	for (char *line; !error && (line = strsep(&format, "\n"));) {
		if (!strncmp(line, "ID: ", 4))
			tracepoint->id = strtoul(line + 4, NULL, 10);
		else if (!strncmp(line, "\tfield:", 7))
			error = parse_member(tracepoint, line + 7);
	}
	if (error || !tracepoint->id)
		return ktrace_fail(-EPROTO, "the format of tracepoint %s is not understood",
				   tracepoint->name);
	tracepoint->has_record = strcmp(tracepoint->group, "syscalls") != 0 &&
				 strcmp(tracepoint->group, "raw_syscalls") != 0;
	if (!tracepoint->has_record)
		locate_in_syscall(tracepoint);
	return 0;
}

int ktrace_tracepoint_describe(struct ktrace_tracepoint *tracepoint)
{
	char *path, *format;
	int error;

	if (tracepoint->id)
		return 0;
	path = format_path(tracepoint->group, tracepoint->name);
	error = ktrace_file_read(path, &format);
	free(path);
	if (error)
		return error;
	error = ktrace_tracepoint_parse(tracepoint, format);
	free(format);
	return error;
}

char *ktrace_member_declaration(const struct ktrace_tracepoint_member *member)
{
	char *head = ktrace_format("%s%s%s", member->type, strchr(member->type, '*') ? "" : " ",
				   member->name);
	char *whole;

	if (member->shape == KTRACE_MEMBER_SCALAR)
		return head;
	whole = ktrace_format(member->count ? "%s[%u]" : "%s[]", head, member->count);
	free(head);
	return whole;
}

void ktrace_tracepoints_free(struct ktrace_tracepoints *tracepoints)
{
	ktrace_array_for_each(each, &tracepoints->all) {
		struct ktrace_tracepoint *tracepoint = *each;

		ktrace_array_for_each(member, &tracepoint->members)
			free_member(member);
		free(tracepoint->members.items);
		free(tracepoint->group);
		free(tracepoint->name);
		free(tracepoint);
	}
	free(tracepoints->all.items);
}
