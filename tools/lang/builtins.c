// SPDX-License-Identifier: GPL-2.0-only
/* Bare names: the builtins, then constants, then enumerators. */
#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "base/arch.h"
#include "base/pattern.h"
#include "lang/check.h"
#include "lang/constants.h"
#include "lang/site_names.h"
#include "lang/types.h"

static struct ktrace_term *check_comm(struct ktrace_checker *checker)
{
	static const struct ktrace_datatype comm = { KTRACE_DATA_STRING, 16 };

	return KTRACE_TERM(checker, FETCH, &comm, .op = KTRACE_OP_COMM);
}

static struct ktrace_term *check_curtask(struct ktrace_checker *checker)
{
	return ktrace_term_context(checker, KTRACE_CONTEXT_TASK,
				   ktrace_types_parse(checker->script, "struct task_struct *"));
}

static struct ktrace_term *check_elapsed(struct ktrace_checker *checker)
{
	return ktrace_term_apply(checker, KTRACE_OP_SUB, ktrace_check_builtin(checker, "nsecs"),
				 checker->script->start_time);
}

static struct ktrace_term *check_cpid(struct ktrace_checker *checker)
{
	if (!checker->script->child && !checker->script->is_only_checked)
		ktrace_reject(checker, checker, "cpid needs a command: give -c");
	return ktrace_term_number(checker, checker->script->child);
}

static struct ktrace_term *check_ncpus(struct ktrace_checker *checker)
{
	return ktrace_term_number(checker, sysconf(_SC_NPROCESSORS_CONF));
}

static bool has_one_name(const struct ktrace_probe_name *name)
{
	return !name->pattern ||
	       (!ktrace_is_glob(name->pattern) && !ktrace_is_glob(name->module ?: ""));
}

static struct ktrace_term *check_func(struct ktrace_checker *checker)
{
	static const struct ktrace_datatype site = { KTRACE_DATA_FUNCTION, KTRACE_WORD };
	const struct ktrace_probe_name *name = &checker->handler->name;

	if (!name->kind || name->period)
		ktrace_reject(checker, checker, "%s is in no function", name->typed);
	if (has_one_name(name) && !name->line)
		return ktrace_term_string(checker, name->pattern);
	return ktrace_term_context(checker, KTRACE_CONTEXT_SITE, &site);
}

static struct ktrace_term *check_probe(struct ktrace_checker *checker)
{
	static const struct ktrace_datatype site = { KTRACE_DATA_PROBE, KTRACE_WORD };
	const struct ktrace_probe_name *name = &checker->handler->name;

	if (!has_one_name(name))
		return ktrace_term_context(checker, KTRACE_CONTEXT_SITE, &site);
	return ktrace_term_string(checker,
				  ktrace_arena_adopt(&checker->script->terms,
						     ktrace_probe_text(name, name->pattern)));
}

static struct ktrace_term *check_kstack(struct ktrace_checker *checker)
{
	return ktrace_check_stack(checker, false, NULL);
}

static struct ktrace_term *check_ustack(struct ktrace_checker *checker)
{
	return ktrace_check_stack(checker, true, NULL);
}

static const struct builtin {
	const char *name;
	struct ktrace_term *(*check)(struct ktrace_checker *checker);
	/* Without that, it is this context, unless it has no size and is not supported. */
	enum ktrace_context context;
	unsigned int size;
} builtins[] = {
	{ "pid", NULL, KTRACE_CONTEXT_PID, 4 },
	{ "tid", NULL, KTRACE_CONTEXT_TID, 4 },
	{ "uid", NULL, KTRACE_CONTEXT_UID, 4 },
	{ "gid", NULL, KTRACE_CONTEXT_GID, 4 },
	{ "cpu", NULL, KTRACE_CONTEXT_CPU, 4 },
	{ "rand", NULL, KTRACE_CONTEXT_RANDOM, 4 },
	{ "cgroup", NULL, KTRACE_CONTEXT_CGROUP, 8 },
	{ "nsecs", NULL, KTRACE_CONTEXT_TIME, 8 },
	{ "comm", check_comm },
	{ "execname", check_comm },
	{ "curtask", check_curtask },
	{ "elapsed", check_elapsed },
	{ "cpid", check_cpid },
	{ "ncpus", check_ncpus },
	{ "func", check_func },
	{ "probefunc", check_func },
	{ "probe", check_probe },
	{ "kstack", check_kstack },
	{ "ustack", check_ustack },
	{ "args", ktrace_check_all_arguments },
	{ "retval", ktrace_check_retval },
	{ "duration", ktrace_check_duration },
	{ "ctx" },
	{ "jiffies" },
	{ "numaid" },
	{ "username" },
};

static const struct builtin *find_builtin(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(builtins); i++)
		if (!strcmp(name, builtins[i].name))
			return &builtins[i];
	return NULL;
}

/* Reads argN and sargN, which is the Nth on the stack. */
static bool is_argument(const char *name, uint64_t *index)
{
	const char *rest = name + (*name == 's');
	char *end;

	if (strncmp(rest, "arg", 3) != 0 || !isdigit((unsigned char)rest[3]))
		return false;
	*index = strtoul(rest + 3, &end, 10) +
		 (*name == 's' ? ktrace_arches[KTRACE_HOST].arg_registers : 0);
	return !*end;
}

static bool is_truth(const char *name)
{
	return !strcmp(name, "true") || !strcmp(name, "false");
}

bool ktrace_is_builtin_word(const char *name)
{
	static const char *const options[] = {
		"bpftrace", "perf", "raw", "boot", "monotonic", "tai"
	};

	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (!strcmp(name, options[i]))
			return true;
	return find_builtin(name) || is_truth(name) || is_argument(name, &(uint64_t){ 0 });
}

struct ktrace_term *ktrace_check_builtin(struct ktrace_checker *checker, const char *name)
{
	const struct builtin *builtin = find_builtin(name);
	uint64_t index = 0;

	if (!builtin && !is_argument(name, &index))
		return NULL;
	if (!checker->handler)
		ktrace_reject(checker, checker, "expected a constant");
	if (!builtin)
		return ktrace_check_argument(checker, index);
	if (builtin->check)
		return builtin->check(checker);
	if (!builtin->size)
		ktrace_reject(checker, checker, "%s is not supported", name);
	return ktrace_term_context(checker, builtin->context, ktrace_integer(builtin->size, false));
}

struct ktrace_term *ktrace_check_name(struct ktrace_checker *checker,
				      const struct ktrace_syntax *node)
{
	struct ktrace_term *builtin = ktrace_check_builtin(checker, node->text);
	struct ktrace_nearest nearest = { .wanted = node->text };
	int64_t value = *node->text == 't';

	if (builtin)
		return builtin;
	if (is_truth(node->text) ||
	    ktrace_types_own_enumerator(checker->script, node->text, &value) ||
	    ktrace_constant_find(node->text, &value) ||
	    ktrace_types_enumerator(checker->script, node->text, &value))
		return KTRACE_TERM(checker, NUMBER, value < 0 ? KTRACE_INT64 : &ktrace_literal,
				   .number = value);
	for (size_t i = 0; i < ARRAY_SIZE(builtins); i++)
		ktrace_nearest_offer(&nearest, builtins[i].name);
	ktrace_nearest_offer(&nearest, "arg0");
	ktrace_list_for_each(local, checker->handler ? checker->handler->locals : NULL)
		ktrace_nearest_offer(&nearest, local->name);
	if (!nearest.names[0] && !checker->script->is_guessing) {
		ktrace_constants_offer(&nearest);
		ktrace_types_offer(checker->script, &nearest, false);
	}
	ktrace_reject(checker, node, "'%s' is no builtin, constant or enumerator%s", node->text,
		      ktrace_nearest_hint(&nearest));
}
