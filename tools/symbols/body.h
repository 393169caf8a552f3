/* SPDX-License-Identifier: GPL-2.0-only */
/* A body is one compiled function: its flow, the copies inlined in it, and its line table. */
#ifndef KTRACE_SYMBOLS_BODY_H
#define KTRACE_SYMBOLS_BODY_H

#include "symbols/flow.h"
#include "symbols/symbol_name.h"
#include "symbols/unit.h"

/* A function of the source. */
struct ktrace_routine {
	Dwarf_Die die;
	const char *name;
	struct ktrace_location location; /* of its name */
	ktrace_position end;		 /* somewhere past its last statement */
	bool shares_location;		 /* one macro defined it and another function here */
};

/* One copy of an origin. Scope 0 is the body's own, and parents come before children. */
struct ktrace_scope {
	Dwarf_Die die;
	int origin, parent;
	struct ktrace_location call;
	uint64_t entry;
	bool part; /* the rest of a function that GCC split, so entering it is no call */
};

struct ktrace_range {
	uint64_t start, end;
	int scope;
};

struct ktrace_row {
	uint64_t address;
	struct ktrace_location location;
	unsigned int view; /* its rank among the rows of one address */
	int node;
	int origin; /* whose text it lies in, or KTRACE_OUTSIDE */
	bool statement;
};

/* A call that the debug info describes. */
struct ktrace_described_call {
	int node;
	const char *callee;
};

struct ktrace_body {
	struct ktrace_unit *unit;
	struct ktrace_flow flow;
	const struct ktrace_image_symbol *symbol;
	KTRACE_ARRAY(struct ktrace_routine) origins;
	KTRACE_ARRAY(struct ktrace_scope) scopes;
	KTRACE_ARRAY(struct ktrace_range) ranges;
	KTRACE_ARRAY(struct ktrace_row) rows; /* by address, then view */
	KTRACE_ARRAY(struct ktrace_described_call) calls;
	int *node_scopes; /* the innermost, for each instruction */
};

/* Returns false, with nothing to free, if the linker dropped the code or the image lacks it. */
bool ktrace_body_load(struct ktrace_body *body, struct ktrace_image *image,
		      struct ktrace_unit *unit, Dwarf_Die *die);
void ktrace_body_free(struct ktrace_body *body);

bool ktrace_body_is_optimized(const struct ktrace_body *body);

/* Whether @scope is @outer or lies inside it. */
bool ktrace_body_within(const struct ktrace_body *body, int scope, int outer);

/* The innermost copy of @origin that holds @scope, or KTRACE_OUTSIDE. */
int ktrace_body_copy_of(const struct ktrace_body *body, int scope, int origin);

/* The row that describes an instruction, or NULL. */
const struct ktrace_row *ktrace_body_row(const struct ktrace_body *body, int node);

#endif
