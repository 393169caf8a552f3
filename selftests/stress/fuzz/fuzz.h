/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Fuzzes /dev/ktrace. In each round a process opens a few sessions, and its
 * threads make random requests of them while a workload fires their probes.
 *
 * A request starts out valid, so that it gets far, and some are then damaged.
 * A seed repeats what each thread chooses, but not how the threads interleave.
 */
#ifndef KTRACE_STRESS_FUZZ_H
#define KTRACE_STRESS_FUZZ_H

#include <err.h>

#include "stress/chance.h"
#include "support/support.h"

#define PAGE 4096UL
#define REQUESTS 32
#define PAST_IMAGE 0x200000000000UL /* nothing but the threads' scratch is near this */

/* The program whose copies take the user probes. A misplaced one may well crash it. */
#define VICTIM "/tmp/fuzz/true"

/* What a session has so far. Threads race on it, which only makes a request wrong. */
struct subject {
	int fd;
	_Atomic uint32_t ring_bytes, ring_count, probes, programs, maps;
	_Atomic uint32_t lengths[64]; /* of the programs, by their number's low bits */
	_Atomic uint8_t kinds[256];   /* of the probes, likewise */
};

/* What all rounds have reached. A run that reaches too little has tested nothing. */
struct reach {
	_Atomic uint64_t worked[REQUESTS], refused[REQUESTS];
	_Atomic uint64_t hits[KTRACE_PROBE_KINDS];
	_Atomic uint64_t mappings, records, forged_tails;
};

extern struct reach *reach;
extern pid_t workload;

/* Memory that lasts for one request. The first piece ends at a page that is not mapped. */
void scratch_open(unsigned int thread);
void scratch_reset(void);
void *scratch(size_t size);
uint64_t scratch_text(const char *text);
/* Overwrites a field or two of some piece. */
void scratch_damage(void);

void learn_places(void);
void choose_places(struct ktrace_attach *attach);
void choose_program(struct subject *subject, struct ktrace_load *load);
void choose_map(struct ktrace_map_create *create);

void make_request(struct subject *subject, unsigned int command);
void make_random_request(struct subject *subject);
void survey_hits(struct subject *subject);

void misuse_mapping(struct subject *subject);
void forge_tails(struct subject *subject);
void check_rings(struct subject *subject);

#endif
