/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A survey says what became of a function in one image: the sites that between
 * them run once for each source-level call, and the facts behind them.
 */
#ifndef KTRACE_SYMBOLS_SURVEY_H
#define KTRACE_SYMBOLS_SURVEY_H

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"
#include "symbols/coverage.h"
#include "uapi/ktrace.h"

/* An instruction, by the symbol that holds it, and its source line where that is known. */
struct ktrace_spot {
	const char *symbol;
	uint64_t address; /* the symbol's, in the image */
	uint32_t offset;
	uint32_t line;
	const char *file;
};

enum ktrace_role {
	KTRACE_ROLE_SYMBOL,
	KTRACE_ROLE_CLONE,
	KTRACE_ROLE_INLINED,
	KTRACE_ROLE_RECURSION,
	KTRACE_ROLE_CALLER, /* a call of a function that shares its code with another */
	KTRACE_ROLE_EXIT,   /* of a function whose first instruction is in a loop */
	KTRACE_ROLE_LINE,
	KTRACE_ROLES
};

struct ktrace_code_site {
	struct ktrace_spot spot;
	enum ktrace_role role;
	bool by_convention; /* the arguments are where the ABI puts them, and @args is unused */
	uint8_t arg_count;
	struct ktrace_arg args[KTRACE_MAX_ARGS];
};

static inline bool ktrace_site_has_return(const struct ktrace_code_site *site)
{
	return (site->role == KTRACE_ROLE_SYMBOL || site->role == KTRACE_ROLE_CLONE) &&
	       !site->spot.offset;
}

/* Exported indexes hold these numbers: a change needs a new KTRACE_INDEX_VERSION. */
enum ktrace_fact_kind {
	KTRACE_FACT_SYMBOL, /* a symbol of the very name: what a plain probe takes */
	KTRACE_FACT_NO_SYMBOL,
	KTRACE_FACT_NOT_LOADED, /* @other is the module */
	KTRACE_FACT_FREED,
	KTRACE_FACT_BLACKLISTED,
	KTRACE_FACT_NOTRACE,
	KTRACE_FACT_INLINED, /* the line is the call's, and @other the function that makes it */
	KTRACE_FACT_PART,
	KTRACE_FACT_LOOP, /* recursion, which jumps from @jump to the spot */
	KTRACE_FACT_UNROLLED,
	KTRACE_FACT_CLONE,
	KTRACE_FACT_DUPLICATE,
	KTRACE_FACT_FOLDED,	/* with @other */
	KTRACE_FACT_ENTRY_LOOP, /* @jump goes back to the first instruction */
	KTRACE_FACT_INDIRECT,
	KTRACE_FACT_ALIAS, /* @other names the same function */
	KTRACE_FACT_NO_DEBUGINFO,
	KTRACE_FACT_UNCALLED,
	KTRACE_FACT_IN_HEADER, /* so modules, which were not searched, may have copies */
	KTRACE_FACT_UNCLEAR_LOOP,
	KTRACE_FACT_UNCLEAR_COPY,
	KTRACE_FACT_LOST_CALL, /* the source calls itself here, and the code shows no trace of it */
	KTRACE_FACT_VANISHED,
	KTRACE_FACT_UNDECODED,
	KTRACE_FACT_UNPLACED, /* calls pass here, and no instruction can take a probe for them */
	KTRACE_FACT_TAIL_CALL_OUT, /* to @other, or through a pointer */
	KTRACE_FACT_TAIL_CALL_IN,
	KTRACE_FACT_KINDS
};

struct ktrace_fact {
	enum ktrace_fact_kind kind;
	struct ktrace_spot spot;
	uint64_t jump;
	const char *other;
};

/* Its strings last as long as the atlas that made it. */
struct ktrace_survey {
	const char *name;
	const char *file, *folder; /* of its definition, and where that was compiled */
	uint32_t line;
	KTRACE_ARRAY(struct ktrace_code_site) sites;
	KTRACE_ARRAY(struct ktrace_fact) facts;
};

struct ktrace_fact *ktrace_survey_add(struct ktrace_survey *survey, enum ktrace_fact_kind kind,
				      const struct ktrace_spot *spot);

/* The first fact of a kind, or NULL; and how many there are. */
const struct ktrace_fact *ktrace_survey_find(const struct ktrace_survey *survey,
					     enum ktrace_fact_kind kind);
size_t ktrace_survey_count(const struct ktrace_survey *survey, enum ktrace_fact_kind kind);

/* Whether the sites take in every call. If not, *@gap is a fact that says why. */
enum ktrace_coverage ktrace_survey_coverage(const struct ktrace_survey *survey,
					    const struct ktrace_fact **gap);

/* What is not covered, as one line that the caller frees; NULL if nothing is. */
char *ktrace_survey_gap(const struct ktrace_survey *survey);

void ktrace_survey_free(struct ktrace_survey *survey);

#endif
