// SPDX-License-Identifier: GPL-2.0-only
/* What a recording keeps of labels and summaries. docs/format.md lists each key. */
#include "events/label.h"

static const char *const kinds[] = {
	[KTRACE_PROBE_ENTRY] = "entry",
	[KTRACE_PROBE_RETURN] = "return",
	[KTRACE_PROBE_SYSCALL_ENTRY] = "syscall-entry",
	[KTRACE_PROBE_SYSCALL] = "syscall",
	[KTRACE_PROBE_TRACEPOINT] = "tracepoint",
	[KTRACE_PROBE_RAW_TRACEPOINT] = "rawtracepoint",
	[KTRACE_PROBE_PROFILE] = "profile",
	[KTRACE_PROBE_INTERVAL] = "interval",
	[KTRACE_PROBE_USER] = "user",
	[KTRACE_PROBE_USER_RETURN] = "user-return",
	[KTRACE_PROBE_GRAPH_ROOT] = "graph-root",
	[KTRACE_PROBE_GRAPH] = "graph",
};

static const char *const styles[] = {
	[KTRACE_STYLE_UNKNOWN] = "unknown",   [KTRACE_STYLE_SIGNED] = "signed",
	[KTRACE_STYLE_UNSIGNED] = "unsigned", [KTRACE_STYLE_POINTER] = "pointer",
	[KTRACE_STYLE_NONE] = "none",
};

static const struct ktrace_stored type[] = {
	KTRACE_STORE_CHOICE("style", struct ktrace_type, style, styles),
	KTRACE_STORE_NUMBER("size", struct ktrace_type, size, UINT32_MAX),
	{},
};

static const struct ktrace_stored parameter[] = {
	KTRACE_STORE_STRING("declaration", struct ktrace_parameter, declaration),
	KTRACE_STORE_OBJECT("type", struct ktrace_parameter, type, type),
	{},
};

static const struct ktrace_stored prototype[] = {
	KTRACE_STORE_OBJECT("result", struct ktrace_prototype, result, type),
	KTRACE_STORE_ARRAY("parameters", struct ktrace_prototype, parameters, count, parameter),
	KTRACE_STORE_FLAG("more", struct ktrace_prototype, has_more),
	{},
};

static const char *const shapes[] = {
	[KTRACE_MEMBER_SCALAR] = "scalar",
	[KTRACE_MEMBER_ARRAY] = "array",
	[KTRACE_MEMBER_DYNAMIC] = "dynamic",
	[KTRACE_MEMBER_RELATIVE] = "relative",
};

static const struct ktrace_stored field[] = {
	KTRACE_STORE_STRING("name", struct ktrace_named_field, name),
	KTRACE_STORE_CHOICE("shape", struct ktrace_named_field, shape, shapes),
	KTRACE_STORE_NUMBER("offset", struct ktrace_named_field, offset, UINT16_MAX),
	KTRACE_STORE_NUMBER("size", struct ktrace_named_field, size, UINT16_MAX),
	KTRACE_STORE_OBJECT("type", struct ktrace_named_field, type, type),
	KTRACE_STORE_FLAG("text", struct ktrace_named_field, is_text),
	{},
};

const struct ktrace_stored ktrace_stored_label[] = {
	KTRACE_STORE_NUMBER("site", struct ktrace_label, site, KTRACE_LAST_SITE),
	KTRACE_STORE_CHOICE("kind", struct ktrace_label, kind, kinds),
	KTRACE_STORE_STRING("probe", struct ktrace_label, probe),
	KTRACE_STORE_STRING("name", struct ktrace_label, name),
	KTRACE_STORE_OPTIONAL("module", struct ktrace_label, module),
	KTRACE_STORE_NUMBER("offset", struct ktrace_label, offset, UINT32_MAX),
	KTRACE_STORE_OPTIONAL("copy", struct ktrace_label, copy),
	KTRACE_STORE_FLAG("i386", struct ktrace_label, is_compat),
	KTRACE_STORE_FLAG("numbered", struct ktrace_label, takes_number),
	KTRACE_STORE_POINTER("prototype", struct ktrace_label, prototype, prototype),
	KTRACE_STORE_NUMBER("args", struct ktrace_label, arg_count, KTRACE_MAX_ARGS),
	KTRACE_STORE_NUMBER("never", struct ktrace_label, never, UINT16_MAX),
	KTRACE_STORE_NUMBER("words", struct ktrace_label, word_count, UINT16_MAX),
	KTRACE_STORE_LIST("fields", struct ktrace_label, fields.items, fields.count,
			  KTRACE_MOST_FIELDS, field),
	KTRACE_STORE_FLAG("record", struct ktrace_label, has_record),
	KTRACE_STORE_FLAG("stack", struct ktrace_label, has_stack),
	KTRACE_STORE_FLAG("paired", struct ktrace_label, is_paired),
	KTRACE_STORE_FLAG("graph", struct ktrace_label, in_graph),
	{},
};

bool ktrace_label_is_sound(const struct ktrace_label *label)
{
	/* The value and the duration come first, or the position in a graph. */
	unsigned int first = ktrace_label_returns(label) ? 2 : label->in_graph;

	for (unsigned int i = 0; i < label->fields.count; i++)
		if (label->fields.items[i].type.size - 1 >= sizeof(uint64_t))
			return false;
	/* Only a tracepoint has fields, and a call that awaits its return is kept without them. */
	if (label->kind == KTRACE_PROBE_TRACEPOINT ? label->is_paired
						   : label->has_record || label->fields.count)
		return false;
	if (label->in_graph && (label->kind != KTRACE_PROBE_ENTRY || label->takes_number))
		return false;
	if (label->word_count < first + (label->takes_number ? KTRACE_SYSCALL_NUMBER_SLOT + 1 : 0))
		return false;
	for (unsigned int i = 0; i < label->arg_count; i++)
		if (first + i >= label->word_count && !(label->never & KTRACE_RECORD_NO_ARG(i)))
			return false;
	return !label->prototype || label->arg_count <= label->prototype->count;
}

static const char *const coverages[] = {
	[KTRACE_COVERAGE_UNKNOWN] = "unknown",
	[KTRACE_COVERAGE_PARTIAL] = "partial",
	[KTRACE_COVERAGE_COMPLETE] = "complete",
};

#define COUNTER(key, member) \
	KTRACE_STORE_NUMBER(key, struct ktrace_summary, counters.member, UINT64_MAX)

_Static_assert(KTRACE_LOSSES == 3 && KTRACE_MISSES == 7, "each cause has a key below");

const struct ktrace_stored ktrace_stored_summary[] = {
	KTRACE_STORE_STRING("probe", struct ktrace_summary, probe),
	KTRACE_STORE_CHOICE("kind", struct ktrace_summary, kind, kinds),
	KTRACE_STORE_CHOICE("coverage", struct ktrace_summary, coverage, coverages),
	KTRACE_STORE_BIT("inexact", struct ktrace_summary, counters.flags, KTRACE_COUNTERS_INEXACT),
	COUNTER("hits", hits),
	COUNTER("filtered", filtered),
	COUNTER("unfinished", unfinished),
	COUNTER("lost_ring", lost[KTRACE_LOST_RING]),
	COUNTER("lost_waiting", lost[KTRACE_LOST_WAITING]),
	COUNTER("lost_program", lost[KTRACE_LOST_PROGRAM]),
	COUNTER("missed_recursion", missed[KTRACE_MISSED_RECURSION]),
	COUNTER("missed_idle", missed[KTRACE_MISSED_IDLE]),
	COUNTER("missed_frames", missed[KTRACE_MISSED_FRAMES]),
	COUNTER("missed_nmi", missed[KTRACE_MISSED_NMI]),
	COUNTER("missed_kprobe", missed[KTRACE_MISSED_KPROBE]),
	COUNTER("missed_hidden", missed[KTRACE_MISSED_HIDDEN]),
	COUNTER("missed_overrun", missed[KTRACE_MISSED_OVERRUN]),
	COUNTER("untracked", untracked),
	COUNTER("unarmed", unarmed),
	{},
};
