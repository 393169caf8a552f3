/* SPDX-License-Identifier: GPL-2.0-only */
/* The state of a script's run, which script.c steers and script_load.c puts in the kernel. */
#ifndef KTRACE_SESSION_SCRIPTING_H
#define KTRACE_SESSION_SCRIPTING_H

#include "lang/faults.h"
#include "session/run.h"
#include "session/script.h"

struct ktrace_site_texts {
	char *function, *probe;
};

struct ktrace_scripting {
	struct ktrace_trace trace;
	const struct ktrace_script_options *options;
	struct ktrace_script script;
	struct ktrace_runtime runtime;
	uint32_t *programs;			      /* for each handler */
	KTRACE_ARRAY(size_t) handlers;		      /* for each probe */
	KTRACE_ARRAY(struct ktrace_site_texts) sites; /* each is filled when it is first printed */
	uint32_t entered_sites;			      /* in the maps that name them */
	uint64_t export_due;
	bool is_explained; /* the user has been shown what failed */
};

/* Compiles, and resolves the probes. Needs no session. */
int ktrace_scripting_plan(struct ktrace_scripting *scripting);
void ktrace_scripting_size(struct ktrace_scripting *scripting, struct ktrace_options *setup);

/* Makes the maps, loads the programs and attaches them. */
int ktrace_scripting_attach(struct ktrace_scripting *scripting);

const struct ktrace_site_texts *ktrace_scripting_name_site(struct ktrace_scripting *scripting,
							   uint64_t site);

/* Gives the programs the names of the sites that are new, if they need them. */
int ktrace_scripting_enter_sites(struct ktrace_scripting *scripting);

int ktrace_scripting_read_faults(struct ktrace_scripting *scripting,
				 struct ktrace_fault_list *list);

/* Rewrites the file for Prometheus. */
int ktrace_scripting_export(struct ktrace_scripting *scripting);

#endif
