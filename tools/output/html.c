// SPDX-License-Identifier: GPL-2.0-only
/* One page that needs no other file: what was lost, a flame graph, and latencies. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "output/profile.h"

#define ROW_PIXELS 18
/* A box that is narrower than one part in this many is left out, which bounds the page. */
#define FINEST_SHARE 5000
#define BUSIEST_FUNCTIONS 12

#define EMBED(name, file)                                                          \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" file "\"\n.byte 0\n" \
		".popsection");                                                    \
	extern const char name[] /* NOLINT(bugprone-macro-parentheses) */

EMBED(page_style, "tools/output/page.css");
EMBED(page_script, "tools/output/page.js");

#define put(...) ktrace_writer_printf(&profile->outlet.printer.writer, __VA_ARGS__)

/* Safe in an element and in a quoted attribute. Traced text goes nowhere else. */
static void put_text(struct ktrace_profile *profile, const char *text)
{
	char *escaped = ktrace_escaped(text, KTRACE_ESCAPE_TEXT);

	for (const char *at = escaped; *at;) {
		int plain = strcspn(at, "&<>\"'");

		put("%.*s", plain, at);
		at += plain;
		if (*at)
			put("&#%d;", *at++);
	}
	free(escaped);
}

static void put_time(struct ktrace_profile *profile, double nanoseconds)
{
	static const char *const units[] = { "ns", "µs", "ms", "s" };
	size_t unit = 0;

	for (; nanoseconds >= 999.5 && unit < ARRAY_SIZE(units) - 1; unit++)
		nanoseconds /= 1000;
	put(nanoseconds < 999.5 ? "%.3g %s" : "%.0f %s", nanoseconds, units[unit]);
}

static void put_heading(struct ktrace_profile *profile, const struct ktrace_outcome *outcome)
{
	put("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
	    "<meta name=\"viewport\" content=\"width=device-width\">\n"
	    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	    "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n<title>");
	put_text(profile, outcome->title);
	put("</title>\n<style>\n%s</style>\n<h1>", page_style);
	put_text(profile, outcome->title);
	put("</h1>\n<p class=\"note\">%" PRIu64 " events in ", profile->events);
	put_time(profile, profile->events ? profile->nesting.now - profile->first_time : 0);
	put(". ");
	put_text(profile, outcome->origin);
	put("</p>\n");
}

static void put_faults(struct ktrace_profile *profile, const struct ktrace_outcome *outcome)
{
	uint64_t lost = 0, missed = 0;

	for (size_t i = 0; i < outcome->count; i++) {
		lost += ktrace_summary_lost(&outcome->summaries[i]);
		missed += ktrace_summary_missed(&outcome->summaries[i]);
	}
	lost = MAX(lost, profile->lost);
	if (outcome->fault) {
		put("<p class=\"fault\">Not whole: ");
		put_text(profile, outcome->fault);
		put(".</p>\n");
	}
	if (lost || missed)
		put("<p class=\"fault\">%" PRIu64 " events were lost and %" PRIu64
		    " calls were missed. The pictures lack them.</p>\n",
		    lost, missed);
	if (profile->dropped)
		put("<p>The flight recorder let %" PRIu64 " older events go.</p>\n",
		    profile->dropped);
}

static void put_summaries(struct ktrace_profile *profile, const struct ktrace_outcome *outcome)
{
	put("<h2>Probes</h2>\n<table id=\"probes\">\n"
	    "<tr><th>Probe<th>Hits<th>Lost<th>Missed<th>Unfinished<th>Coverage\n");
	for (size_t i = 0; i < outcome->count; i++) {
		const struct ktrace_summary *summary = &outcome->summaries[i];
		uint64_t faults[] = { ktrace_summary_lost(summary),
				      ktrace_summary_missed(summary) };

		put("<tr><td>");
		put_text(profile, summary->probe);
		put("<td>%llu", summary->counters.hits);
		for (size_t at = 0; at < ARRAY_SIZE(faults); at++)
			put("<td%s>%" PRIu64, faults[at] ? " class=\"bad\"" : "", faults[at]);
		put("%s<td>%llu<td>%s\n", ktrace_summary_is_exact(summary) ? "" : "?",
		    summary->counters.unfinished, ktrace_coverage_name(summary->coverage));
	}
	put("</table>\n");
}

static void put_box(struct ktrace_profile *profile, const struct ktrace_path *path, uint64_t left,
		    uint32_t depth)
{
	double percent = 100.0 / profile->paths.items[0].total;
	unsigned int hue = 0;

	for (const char *at = path->name; *at; at++)
		hue = hue * 31 + (unsigned char)*at;
	put("<div style=\"left:%.4f%%;width:%.4f%%;bottom:%upx;background:hsl(%u %u%% 72%%)\" "
	    "title=\"",
	    left * percent, path->total * percent, depth * ROW_PIXELS, 8 + hue % 44,
	    depth > 1 ? 90 : 10);
	put_text(profile, path->name);
	put(": ");
	if (profile->weighs_time)
		put_time(profile, path->total);
	else
		put("%" PRIu64, path->total);
	put(", %.2f%%\">", path->total * percent);
	put_text(profile, path->name);
	put("</div>\n");
}

static bool is_visible(const struct ktrace_profile *profile, uint32_t number)
{
	return profile->paths.items[number].total > profile->paths.items[0].total / FINEST_SHARE;
}

static void put_flame(struct ktrace_profile *profile)
{
	uint32_t number = 0, depth = 0, deepest = 0;
	uint64_t *lefts; /* where the next box starts, at each depth */

	while ((number = ktrace_profile_walk(profile, number, is_visible(profile, number), &depth)))
		deepest = is_visible(profile, number) ? MAX(deepest, depth) : deepest;
	put("<h2>Flame graph</h2>\n<p><input id=\"search\" type=\"search\" placeholder=\"Search\" "
	    "aria-label=\"Search\"><span class=\"note\">Width is %s. Click a box to zoom in, and "
	    "one below it to zoom out.</span></p>\n<div id=\"flame\" style=\"height:%upx\">\n",
	    profile->weighs_time ? "time in the call, asleep or not" : "the number of events",
	    (deepest + 1) * ROW_PIXELS);
	lefts = ktrace_calloc(deepest + 3, sizeof(*lefts));
	do {
		const struct ktrace_path *path = &profile->paths.items[number];

		if (is_visible(profile, number))
			put_box(profile, path, lefts[depth], depth);
		lefts[depth + 1] = lefts[depth];
		lefts[depth] += path->total;
		number = ktrace_profile_walk(profile, number, is_visible(profile, number), &depth);
	} while (number);
	put("</div>\n");
	free(lefts);
}

static void put_histogram(struct ktrace_profile *profile, const uint64_t *buckets)
{
	int first = 0, last = KTRACE_LATENCY_BUCKETS - 1;
	uint64_t most = 0;

	while (!buckets[first])
		first++;
	while (!buckets[last])
		last--;
	for (int i = first; i <= last; i++)
		most = MAX(most, buckets[i]);
	put("<table class=\"histogram\">\n<tr><th>From<th>Below<th>Calls<th>\n");
	for (int i = first; i <= last; i++) {
		double from = i ? 1ULL << (i - 1) : 0;

		put("<tr><td>");
		put_time(profile, from);
		put("<td>");
		put_time(profile, i ? 2 * from : 1);
		put("<td>%" PRIu64 "<td>", buckets[i]);
		if (buckets[i])
			put("<div class=\"bar\" style=\"width:%.1f%%\"></div>",
			    100.0 * buckets[i] / most);
		put("\n");
	}
	put("</table>\n");
}

static void put_functions(struct ktrace_profile *profile, struct ktrace_latencies *const *sites,
			  size_t count)
{
	put("<table>\n<tr><th>%s<th>Calls<th>Failed<th>Total<th>Mean<th>Longest\n",
	    count > BUSIEST_FUNCTIONS ? "Those that took longest" : "Name");
	for (size_t i = 0; i < MIN(count, BUSIEST_FUNCTIONS); i++) {
		const struct ktrace_latencies *site = sites[i];
		double times[] = { site->total, (double)site->total / site->count, site->longest };

		put("<tr><td>");
		put_text(profile, site->label->name);
		put("<td>%" PRIu64 "<td>%" PRIu64, site->count, site->errors);
		for (size_t at = 0; at < ARRAY_SIZE(times); at++) {
			put("<td>");
			put_time(profile, times[at]);
		}
		put("\n");
	}
	put("</table>\n");
}

/* By probe and then by total, with the empty places last. */
static int compare_latencies(const void *one, const void *other)
{
	const struct ktrace_latencies *left = *(struct ktrace_latencies *const *)one;
	const struct ktrace_latencies *right = *(struct ktrace_latencies *const *)other;

	if (!left || !right)
		return !left - !right;
	return strcmp(right->label->probe, left->label->probe)
		       ?: (left->total < right->total) - (left->total > right->total);
}

static void put_latencies(struct ktrace_profile *profile)
{
	struct ktrace_latencies **site = profile->latencies.items, **end;

	put("<h2>Latency</h2>\n");
	if (!site) {
		put("<p class=\"note\">No event has a duration. Returns and syscalls do.</p>\n");
		return;
	}
	*ktrace_array_add(&profile->latencies) = NULL;
	site = profile->latencies.items;
	qsort(site, profile->latencies.count, sizeof(struct ktrace_latencies *), compare_latencies);
	for (; *site; site = end) {
		const char *probe = (*site)->label->probe;
		uint64_t buckets[KTRACE_LATENCY_BUCKETS] = {};

		for (end = site; *end && !strcmp((*end)->label->probe, probe); end++)
			for (size_t i = 0; i < ARRAY_SIZE(buckets); i++)
				buckets[i] += (*end)->buckets[i];
		put("<section class=\"probe\">\n<h3>");
		put_text(profile, probe);
		put("</h3>\n<div class=\"sides\">\n");
		put_histogram(profile, buckets);
		put_functions(profile, site, end - site);
		put("</div>\n</section>\n");
	}
}

static void finish(struct ktrace_outlet *outlet, const struct ktrace_outcome *outcome)
{
	struct ktrace_profile *profile = (struct ktrace_profile *)outlet;

	ktrace_profile_settle(profile);
	put_heading(profile, outcome);
	put_faults(profile, outcome);
	if (outcome->count)
		put_summaries(profile, outcome);
	if (profile->paths.items[0].total)
		put_flame(profile);
	put_latencies(profile);
	put("<script>\n%s</script>\n</html>\n", page_script);
}

struct ktrace_outlet *ktrace_html_open(const struct ktrace_outlet_style *style)
{
	struct ktrace_outlet *outlet = &ktrace_profile_open(style)->outlet;

	outlet->finish = finish;
	return outlet;
}
