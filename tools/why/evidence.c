// SPDX-License-Identifier: GPL-2.0-only
/* A few instructions that bear a finding out, with the jump drawn and the source beside them. */
#include <inttypes.h>
#include <string.h>

#include "symbols/insn.h"
#include "symbols/sorted.h"
#include "why/report.h"

#define MAX_SITES_SHOWN 4

struct exhibit {
	uint64_t address;
	const char *note;
	const struct ktrace_spot *spot; /* for its line */
};

struct listing {
	struct ktrace_subject *subject;
	const struct ktrace_survey *survey;
	KTRACE_ARRAY(struct exhibit) exhibits;
	uint64_t from, to; /* the jump to draw, or zero */
};

static void add(struct listing *listing, uint64_t address, const char *note,
		const struct ktrace_spot *spot)
{
	ktrace_array_for_each(exhibit, &listing->exhibits)
		if (exhibit->address == address)
			return;
	*ktrace_array_add(&listing->exhibits) = (struct exhibit){ address, note, spot };
}

static const char *gutter(const struct listing *listing, uint64_t address, bool between)
{
	uint64_t top = listing->to < listing->from ? listing->to : listing->from;
	uint64_t bottom = listing->to + listing->from - top;

	if (!listing->from || address < top || address > bottom || (between && address == top))
		return "   ";
	if (between || (address != top && address != bottom))
		return "|  ";
	if (address == top)
		return address == listing->to ? ",->" : ",--";
	return address == listing->to ? "`->" : "`--";
}

static void print_source(const struct listing *listing, const struct exhibit *exhibit)
{
	const struct ktrace_spot *spot = exhibit->spot;
	const struct ktrace_source *source;
	char *text;

	if (!spot || !spot->file)
		return;
	source = ktrace_source_find(&listing->subject->atlas.sources, listing->survey->folder ?: "",
				    spot->file);
	text = source ? ktrace_source_line(source, spot->line) : NULL;
	ktrace_print_line("    %s %s:%u  %.70s", gutter(listing, exhibit->address, true),
			  basename(spot->file), spot->line, text ?: "");
	free(text);
}

static void print_listing(struct listing *listing, const struct ktrace_spot *home)
{
	struct ktrace_image *image = listing->subject->atlas.image;
	char text[KTRACE_INSN_TEXT_BYTES], place[KTRACE_INSN_TEXT_BYTES];
	struct ktrace_code_insn insn;
	uint64_t next = 0;

	ktrace_array_sort(&listing->exhibits, ktrace_address_compare);
	ktrace_array_for_each(exhibit, &listing->exhibits) {
		const struct ktrace_image_symbol *symbol =
			ktrace_image_symbol_at(image, exhibit->address);

		if (!symbol || !ktrace_insn_read(image, exhibit->address, &insn))
			continue;
		if (!next)
			putchar('\n');
		else if (next != insn.address)
			ktrace_print_line("    %s ...", gutter(listing, insn.address, true));
		next = insn.address + insn.size;

		print_source(listing, exhibit);
		ktrace_insn_text(image, ktrace_image_bytes(image, insn.address, insn.size), &insn,
				 text);
		snprintf(place, sizeof(place), "%s+0x%" PRIx64,
			 symbol->address == home->address ? "" : symbol->name,
			 insn.address - symbol->address);
		ktrace_print_line("    %s   %-7s %-34s %s%s", gutter(listing, insn.address, false),
				  place, text, exhibit->note ? "<- " : "", exhibit->note ?: "");
	}
}

static void add_sites(struct listing *listing, const struct ktrace_spot *home,
		      enum ktrace_role role)
{
	size_t shown = 0;

	ktrace_array_for_each(site, &listing->survey->sites)
		if (site->spot.address == home->address && site->role == role &&
		    shown++ < MAX_SITES_SHOWN)
			add(listing, home->address + site->spot.offset, "ktrace counts a call here",
			    &site->spot);
}

void ktrace_report_evidence(struct ktrace_subject *subject, const struct ktrace_survey *survey,
			    const struct ktrace_fact *fact)
{
	const struct ktrace_spot *spot = &fact->spot;
	uint64_t address = spot->address + spot->offset;
	struct listing listing = { subject, survey };
	struct ktrace_code_insn insn;

	switch (fact->kind) {
	case KTRACE_FACT_LOOP:
	case KTRACE_FACT_UNROLLED:
	case KTRACE_FACT_ENTRY_LOOP:
		if (!strcmp(spot->symbol ?: "", survey->name))
			add(&listing, spot->address, "a plain probe is here", NULL);
		add_sites(&listing, spot, spot->offset ? KTRACE_ROLE_RECURSION : KTRACE_ROLE_EXIT);
		if (!fact->jump)
			break;
		listing.from = fact->jump;
		listing.to = address;
		add(&listing, address, NULL, NULL);
		add(&listing, fact->jump, spot->offset ? "the recursive call" : NULL, spot);
		break;
	case KTRACE_FACT_INLINED:
		add(&listing, address, "no call: the first copy starts here", spot);
		for (int i = 0; i < 2 && ktrace_insn_read(subject->atlas.image, address, &insn);
		     i++)
			add(&listing, address += insn.size, NULL, NULL);
		break;
	case KTRACE_FACT_UNCLEAR_LOOP:
	case KTRACE_FACT_UNPLACED:
		add(&listing, address, NULL, spot);
		break;
	default:
		break;
	}
	print_listing(&listing, spot);
	free(listing.exhibits.items);
}
