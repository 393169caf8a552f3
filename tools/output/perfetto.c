// SPDX-License-Identifier: GPL-2.0-only
/*
 * The Trace Event Format, in JSON, which Perfetto opens. A call is a complete
 * event ("X"), and what has no duration is an instant.
 * Perfetto sorts them, but wants those of a thread to nest.
 */
#include <inttypes.h>
#include <sys/param.h>

#include "output/nesting.h"
#include "output/outlet.h"

#define TRACKS 4096
#define EVENT_BYTES 256 /* but for its texts */

struct track {
	uint32_t pid, tid;
	char comm[16];
	bool is_named;
	uint64_t syscall_end;
};

struct perfetto {
	struct ktrace_outlet outlet;
	struct ktrace_nesting nesting;
	struct ktrace_printer scratch;
	bool has_events;
	struct track tracks[TRACKS];
};

static void put_fixed(struct ktrace_writer *writer, const char *text)
{
	ktrace_writer_end(writer, stpcpy(ktrace_writer_begin(writer, EVENT_BYTES), text));
}

/* Begins an event, and leaves it inside its name. */
static struct ktrace_writer *begin_event(struct perfetto *perfetto)
{
	struct ktrace_writer *writer = &perfetto->outlet.printer.writer;

	put_fixed(writer,
		  perfetto->has_events ? ",\n{\"name\":\"" : "{\"traceEvents\":[\n{\"name\":\"");
	perfetto->has_events = true;
	return writer;
}

static void name_track(struct perfetto *perfetto, const struct track *track, const char *scope)
{
	struct ktrace_writer *writer = begin_event(perfetto);
	char comm[sizeof(track->comm) + 1] = "";

	memcpy(comm, track->comm, sizeof(track->comm));
	ktrace_writer_printf(writer, "%s_name\",\"ph\":\"M\",\"pid\":%u,\"tid\":%u", scope,
			     track->pid, track->tid);
	ktrace_print_escaped(writer, ",\"args\":{\"name\":\"", comm, "\"}}", KTRACE_ESCAPE_JSON);
}

static struct track *track_of(struct perfetto *perfetto, const struct ktrace_task_name *task)
{
	/* Each CPU's idle task gets a number that no thread can have. */
	uint32_t tid = task->tid ?: INT32_MAX - task->cpu % TRACKS;
	struct track *track = &perfetto->tracks[tid % TRACKS];

	if (track->is_named && track->tid == tid && track->pid == task->pid &&
	    !memcmp(track->comm, task->comm, sizeof(track->comm)))
		return track;
	if (track->tid != tid)
		track->syscall_end = 0;
	track->pid = task->pid;
	track->tid = tid;
	track->is_named = true;
	memcpy(track->comm, task->comm, sizeof(track->comm));
	name_track(perfetto, track, "thread");
	if (task->pid == task->tid)
		name_track(perfetto, track, "process");
	return track;
}

static char *put_microseconds(char *out, uint64_t nanoseconds)
{
	out = ktrace_put_literal(ktrace_put_unsigned(out, nanoseconds / 1000), ".");
	return ktrace_put_digits(out, nanoseconds % 1000, 3);
}

static void put_description(struct perfetto *perfetto, const char *key,
			    const struct ktrace_call *call)
{
	struct ktrace_piece text = ktrace_call_describe(&perfetto->scratch, call);

	text.text[text.length] = '\0';
	ktrace_print_escaped(&perfetto->outlet.printer.writer, key, text.text, "\"",
			     KTRACE_ESCAPE_JSON);
}

/* Durations come from the CPU's counter, and times from a clock that is steered. */
static uint64_t start_of(struct track *track, const struct ktrace_call *call)
{
	uint64_t start = call->time - MIN(call->duration, call->time);

	if (call->label->kind != KTRACE_PROBE_SYSCALL)
		return start;
	start = MIN(MAX(start, track->syscall_end), call->time);
	track->syscall_end = call->time;
	return start;
}

static void leave(struct ktrace_nesting *nesting, struct ktrace_thread *thread,
		  struct ktrace_open_call *open, const struct ktrace_call *call)
{
	struct perfetto *perfetto = ktrace_container_of(nesting, struct perfetto, nesting);
	const struct ktrace_call *first = open ? &open->entry.call : call;
	struct track *track = track_of(perfetto, first->task);
	struct ktrace_writer *writer = begin_event(perfetto);
	bool is_whole = call && ktrace_label_returns(call->label) &&
			!(call->missing & KTRACE_RECORD_NO_DURATION);
	uint64_t start = is_whole && !open ? start_of(track, call) : first->time;
	char *out;

	ktrace_print_escaped(writer, "", first->label->name, "\"", KTRACE_ESCAPE_JSON);
	ktrace_print_escaped(writer, ",\"cat\":\"", first->label->probe, "\"", KTRACE_ESCAPE_JSON);
	out = ktrace_writer_begin(writer, EVENT_BYTES);
	out = put_microseconds(ktrace_put_literal(out, ",\"ts\":"), start);
	/* A call whose return was lost ends where that became known. */
	if (is_whole || !call)
		out = put_microseconds(ktrace_put_literal(out, ",\"ph\":\"X\",\"dur\":"),
				       (call ? call->time : nesting->now) - start);
	else
		out = ktrace_put_literal(out, ",\"ph\":\"i\",\"s\":\"t\"");
	out = ktrace_put_unsigned(ktrace_put_literal(out, ",\"pid\":"), track->pid);
	out = ktrace_put_unsigned(ktrace_put_literal(out, ",\"tid\":"), track->tid);
	out = ktrace_put_unsigned(ktrace_put_literal(out, ",\"args\":{\"cpu\":"), first->task->cpu);
	if (first->is_tail)
		out = ktrace_put_literal(out, ",\"tail\":true");
	ktrace_writer_end(writer, call ? out : ktrace_put_literal(out, ",\"unfinished\":true"));
	put_description(perfetto, ",\"call\":\"", first);
	if (open && call)
		put_description(perfetto, ",\"return\":\"", call);
	put_fixed(writer, "}}");
}

static void take(struct ktrace_outlet *outlet, const struct ktrace_call *call)
{
	struct perfetto *perfetto = (struct perfetto *)outlet;

	ktrace_nesting_take(&perfetto->nesting, call);
	if (!call->label)
		ktrace_writer_printf(begin_event(perfetto),
				     "%" PRIu64 " events %s\",\"cat\":\"lost\",\"ts\":%" PRIu64
				     ".%03" PRIu64 ",\"ph\":\"i\",\"s\":\"g\",\"pid\":0,\"tid\":0}",
				     call->lost, call->is_dropped ? "not kept" : "lost",
				     call->time / 1000, call->time % 1000);
}

static void finish(struct ktrace_outlet *outlet, const struct ktrace_outcome *outcome)
{
	struct perfetto *perfetto = (struct perfetto *)outlet;

	ktrace_nesting_abandon(&perfetto->nesting);
	put_fixed(&outlet->printer.writer, perfetto->has_events ? "\n" : "{\"traceEvents\":[");
	put_fixed(&outlet->printer.writer, "],\"displayTimeUnit\":\"ns\"}\n");
}

static void free_perfetto(struct ktrace_outlet *outlet)
{
	struct perfetto *perfetto = (struct perfetto *)outlet;

	ktrace_nesting_free(&perfetto->nesting);
	ktrace_printer_free(&perfetto->scratch);
}

struct ktrace_outlet *ktrace_perfetto_open(void)
{
	struct perfetto *perfetto = ktrace_calloc(1, sizeof(*perfetto));

	perfetto->nesting.leave = leave;
	perfetto->outlet.take = take;
	perfetto->outlet.finish = finish;
	perfetto->outlet.free = free_perfetto;
	return &perfetto->outlet;
}
