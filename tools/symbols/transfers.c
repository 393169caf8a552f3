// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decoding a whole kernel takes seconds. Instead, look for bytes that would be
 * an offset to the target, and decode only the functions that have some.
 */
#include "symbols/transfers.h"

#include <string.h>

#include "symbols/atlas.h"
#include "symbols/body.h"
#include "symbols/isa.h"
#include "symbols/sorted.h"

#define SHORT_JUMP_REACH 128

struct hunt {
	struct ktrace_image *image;
	uint64_t target;
	struct ktrace_transfers *transfers;
	KTRACE_ARRAY(uint64_t) suspects; /* addresses of functions */
};

static void suspect(void *context, uint64_t address)
{
	struct hunt *hunt = context;
	const struct ktrace_image_symbol *symbol = ktrace_image_symbol_at(hunt->image, address);

	if (symbol)
		*ktrace_array_add(&hunt->suspects) = symbol->address;
}

static bool search_bytes(struct hunt *hunt, uint64_t start, uint64_t size)
{
	const uint8_t *bytes = ktrace_image_bytes(hunt->image, start, size);

	if (bytes)
		ktrace_isa_of(hunt->image)
			->find_transfers(bytes, start, size, hunt->target, suspect, hunt);
	return bytes;
}

static bool search_code(struct hunt *hunt)
{
	struct ktrace_image *image = hunt->image;
	uint64_t start = ktrace_image_bound(image, "_stext");
	bool read = false;

	if (!image->elf && ktrace_image_bound(image, "_etext"))
		return search_bytes(hunt, start, ktrace_image_bound(image, "_etext") - start);
	/* Nothing bounds a live module's text, but it is small. */
	if (!image->elf)
		ktrace_array_for_each(symbol, &image->symbols)
			read |= search_bytes(hunt, symbol->address, symbol->size);
	ktrace_array_for_each(section, &image->sections)
		if (section->code)
			read |= search_bytes(hunt, section->address, section->size);
	return read;
}

static void examine(struct hunt *hunt, uint64_t address)
{
	const struct ktrace_image_symbol *host = ktrace_image_symbol_at(hunt->image, address);
	struct ktrace_flow flow = { hunt->image };

	ktrace_flow_decode(&flow, address, address + host->size);
	ktrace_array_for_each(node, &flow.nodes)
		if (node->insn.target == hunt->target)
			*ktrace_array_add(hunt->transfers) =
				(struct ktrace_transfer){ node->insn, host };
	ktrace_flow_free(&flow);
}

bool ktrace_transfers_find(struct ktrace_image *image, uint64_t target,
			   struct ktrace_transfers *transfers)
{
	struct hunt hunt = { image, target, transfers };
	bool read = target && search_code(&hunt);

	for (int offset = -SHORT_JUMP_REACH; read && offset <= SHORT_JUMP_REACH; offset++)
		suspect(&hunt, target + offset);
	ktrace_array_for_each(reloc, &image->relocs)
		if (image->relocatable && reloc->value + ktrace_isa_of(image)->reloc_bias == target)
			suspect(&hunt, reloc->address);
	ktrace_array_sort(&hunt.suspects, ktrace_address_compare);
	ktrace_array_for_each(address, &hunt.suspects)
		if (address == hunt.suspects.items || *address != address[-1])
			examine(&hunt, *address);
	free(hunt.suspects.items);
	return read;
}

static void add_jump(struct ktrace_survey *survey, enum ktrace_fact_kind kind,
		     const struct ktrace_image_symbol *host, uint64_t address, const char *other)
{
	struct ktrace_spot spot = { host->name, host->address, address - host->address };

	ktrace_survey_add(survey, kind, &spot)->other = other;
}

static void find_jumps_out(struct ktrace_image *image, struct ktrace_survey *survey,
			   uint64_t address)
{
	const struct ktrace_image_symbol *symbol = ktrace_image_symbol_at(image, address);
	struct ktrace_flow flow = { image };

	if (symbol && ktrace_flow_decode(&flow, symbol->address, symbol->address + symbol->size))
		ktrace_flow_connect(&flow, symbol->address);
	ktrace_array_for_each(node, &flow.nodes) {
		const char *callee;

		if (!node->leaves || node->insn.op == KTRACE_INSN_RETURN)
			continue;
		callee = ktrace_insn_callee(image, &node->insn);
		if (callee ? ktrace_name_is_cold(callee) || ktrace_name_is_part(callee)
			   : !!node->insn.target)
			continue;
		add_jump(survey, KTRACE_FACT_TAIL_CALL_OUT, symbol, node->insn.address,
			 callee && !strstr(callee, "indirect_thunk") ? callee : NULL);
	}
	ktrace_flow_free(&flow);
}

static void find_jumps_in(struct ktrace_atlas *atlas, struct ktrace_survey *survey,
			  const struct ktrace_spot *spot)
{
	struct ktrace_transfers transfers = {};

	if (ktrace_transfers_find(atlas->image, spot->address, &transfers) && !transfers.count &&
	    !ktrace_atlas_has_debug_info(atlas))
		ktrace_survey_add(survey, KTRACE_FACT_UNCALLED, spot);
	ktrace_array_for_each(transfer, &transfers)
		if (transfer->insn.op != KTRACE_INSN_CALL &&
		    transfer->host->address != spot->address)
			add_jump(survey, KTRACE_FACT_TAIL_CALL_IN, transfer->host,
				 transfer->insn.address, NULL);
	free(transfers.items);
}

void ktrace_atlas_find_tail_calls(struct ktrace_atlas *atlas, struct ktrace_survey *survey)
{
	for (size_t i = 0, count = survey->facts.count; i < count; i++) {
		struct ktrace_fact fact = survey->facts.items[i];

		if (fact.kind == KTRACE_FACT_SYMBOL || fact.kind == KTRACE_FACT_CLONE ||
		    fact.kind == KTRACE_FACT_PART)
			find_jumps_out(atlas->image, survey, fact.spot.address);
		if (fact.kind == KTRACE_FACT_SYMBOL || fact.kind == KTRACE_FACT_CLONE)
			find_jumps_in(atlas, survey, &fact.spot);
	}
}
