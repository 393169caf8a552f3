// SPDX-License-Identifier: GPL-2.0-only
#include "why/findings.h"

#define FINDING(fact, kind, verdict, text) \
	[KTRACE_FACT_##fact] = { kind, KTRACE_VERDICT_##verdict, text }

/* The kernel's refusals make a function unprobeable only where they concern its symbol. */
static const struct ktrace_finding findings[KTRACE_FACT_KINDS] = {
	FINDING(NO_SYMBOL, "no-symbol", UNPROBEABLE, "No symbol has this name."),
	FINDING(NOT_LOADED, "not-loaded", UNPROBEABLE, "Its module is not loaded."),
	FINDING(FREED, "init", COMPLETE, "Init text: it has run, and the kernel has freed it."),
	FINDING(BLACKLISTED, "blacklisted", COMPLETE,
		"Blacklisted: the kernel forbids probes here."),
	FINDING(NOTRACE, "notrace", COMPLETE, "Built as notrace: tracers have no hook here."),
	FINDING(INLINED, "inlined", MISSES_CALLS,
		"Inlined: these calls run a copy in the caller, and never reach the symbol."),
	FINDING(PART, "partial-inline", COMPLETE,
		"Split in two: callers can inline the head. A probe on the rest misses early returns."),
	FINDING(LOOP, "tail-recursion", MISSES_CALLS,
		"Recursion became a loop: a recursive call jumps back, and skips the entry."),
	FINDING(UNROLLED, "tail-recursion", MISSES_CALLS,
		"Recursion was unrolled: a recursive call runs a copy, and skips the entry."),
	FINDING(CLONE, "clone", MISSES_CALLS, "Cloned: some calls go to a copy with another name."),
	FINDING(DUPLICATE, "duplicate", MISSES_CALLS,
		"Several functions have this name, and a plain probe takes only one."),
	FINDING(FOLDED, "alias", UNCERTAIN,
		"Folded with an identical function: a probe here counts the calls of both."),
	FINDING(ENTRY_LOOP, "entry-loop", UNCERTAIN,
		"A loop starts at the first instruction: a probe there counts its rounds too."),
	FINDING(INDIRECT, "ifunc", MISSES_CALLS,
		"An IFUNC: the symbol only picks an implementation, and calls go there."),
	FINDING(ALIAS, "alias", COMPLETE,
		"It has other names, and a probe sees calls by all of them."),
	FINDING(NO_DEBUGINFO, "no-debuginfo", UNCERTAIN,
		"No debug info: inlined copies and recursion loops cannot be seen."),
	FINDING(UNCALLED, "uncalled", COMPLETE,
		"No code here calls the symbol directly: its callers use a pointer, are elsewhere, or inlined it."),
	FINDING(IN_HEADER, "header", UNCERTAIN,
		"Defined in a header: modules can have copies of their own. Ask for MODULE:FUNCTION."),
	FINDING(UNCLEAR_LOOP, "unclear-loop", UNCERTAIN,
		"This loop may be recursion. The source (--source) can settle that."),
	FINDING(UNCLEAR_COPY, "unclear-copy", UNCERTAIN,
		"An inlined copy has no clear start, so some of its calls may go uncounted."),
	FINDING(LOST_CALL, "lost-call", UNCERTAIN,
		"The source calls itself here, but the code has no call, copy or loop for it."),
	FINDING(VANISHED, "vanished", UNCERTAIN,
		"A call seems to have been inlined, but no copy is left to probe."),
	FINDING(UNDECODED, "undecoded", UNCERTAIN,
		"The disassembler does not know an instruction, so the flow past it is unknown."),
	FINDING(UNPLACED, "unplaced", UNCERTAIN,
		"Calls begin here, but no instruction that can take a probe runs once for each."),
	FINDING(TAIL_CALL_OUT, "tail-call", COMPLETE,
		"Ends in a tail call: it is off the stack while the callee runs, and both return at once."),
	FINDING(TAIL_CALL_IN, "tail-call", COMPLETE,
		"Reached by tail calls: probes fire, but stacks lack these callers, and both return at once."),
};

const struct ktrace_finding *ktrace_finding_of(enum ktrace_fact_kind kind)
{
	return &findings[kind];
}

static bool is_refused(const struct ktrace_survey *survey, const struct ktrace_fact *symbol)
{
	ktrace_array_for_each(fact, &survey->facts)
		if (fact->kind >= KTRACE_FACT_FREED && fact->kind <= KTRACE_FACT_NOTRACE &&
		    fact->spot.address == symbol->spot.address)
			return true;
	return false;
}

enum ktrace_verdict ktrace_verdict_of(const struct ktrace_survey *survey)
{
	enum ktrace_verdict verdict = KTRACE_VERDICT_COMPLETE;
	bool probeable = false;

	ktrace_array_for_each(fact, &survey->facts) {
		if (findings[fact->kind].verdict > verdict)
			verdict = findings[fact->kind].verdict;
		probeable |= fact->kind == KTRACE_FACT_SYMBOL && !is_refused(survey, fact);
	}
	return probeable ? verdict : KTRACE_VERDICT_UNPROBEABLE;
}

const char *ktrace_verdict_name(enum ktrace_verdict verdict)
{
	static const char *const names[] = { "complete", "uncertain", "misses-calls",
					     "unprobeable" };

	return names[verdict];
}

const char *ktrace_role_name(enum ktrace_role role)
{
	static const char *const names[KTRACE_ROLES] = { "symbol", "clone", "inlined", "recursion",
							 "caller", "exit",  "line" };

	return names[role];
}
