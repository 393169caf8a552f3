// SPDX-License-Identifier: GPL-2.0-only
/* Finds the function of a call, or says why there is none. */
#include <string.h>

#include "lang/check.h"

static const struct ktrace_function *const tables[] = { ktrace_value_functions,
							ktrace_action_functions,
							ktrace_map_functions };

void ktrace_check_arity(struct ktrace_checker *checker, const struct ktrace_syntax *call,
			unsigned int least, unsigned int most)
{
	size_t count = ktrace_syntax_count(call->a);
	unsigned int bound = count < least ? least : most;

	if (count < least || count > most)
		ktrace_reject(checker, call, "%s() takes %s%u argument%s, not %zu", call->text,
			      least == most   ? ""
			      : count < least ? "at least "
					      : "at most ",
			      bound, bound == 1 ? "" : "s", count);
}

static bool is_among(const char *name, const char *const *names)
{
	while (*names && strcmp(name, *names) != 0)
		names++;
	return *names;
}

static void refuse_known(struct ktrace_checker *checker, const struct ktrace_syntax *call)
{
	static const char *const unsafe[] = { "system", "signal", "override", "write_user", NULL };
	static const char *const absent[] = {
		"uaddr",   "cgroup_path",   "strerror", "skboutput", "unwatch", "percpu_kaddr",
		"tseries", "socket_cookie", "getopt",	"debugf",    NULL
	};

	if (ktrace_fold_named(call->text))
		ktrace_reject(checker, call,
			      "%s() can only be assigned to a map, as in @x = %s(%s)", call->text,
			      call->text, call->a ? "..." : "");
	if (is_among(call->text, unsafe))
		ktrace_reject(checker, call,
			      "%s() is not supported: a script cannot change the machine",
			      call->text);
	if (is_among(call->text, absent))
		ktrace_reject(checker, call, "%s() is not supported", call->text);
}

struct ktrace_term *ktrace_check_call(struct ktrace_checker *checker,
				      const struct ktrace_syntax *call)
{
	struct ktrace_nearest nearest = { .wanted = call->text };
	struct ktrace_term *builtin;

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		for (const struct ktrace_function *function = tables[i]; function->name;
		     function++) {
			if (strcmp(call->text, function->name) != 0)
				continue;
			ktrace_check_arity(checker, call, function->least, function->most);
			return function->check(checker, call);
		}
	}
	/* As SystemTap writes pid() and execname(). */
	builtin = ktrace_check_builtin(checker, call->text);
	if (builtin) {
		ktrace_check_arity(checker, call, 0, 0);
		return builtin;
	}
	refuse_known(checker, call);
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		for (const struct ktrace_function *function = tables[i]; function->name; function++)
			ktrace_nearest_offer(&nearest, function->name);
	ktrace_folds_offer(&nearest);
	ktrace_reject(checker, call, "there is no function %s()%s", call->text,
		      ktrace_nearest_hint(&nearest));
}
