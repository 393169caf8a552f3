// SPDX-License-Identifier: GPL-2.0-only
/*
 * count GLOB PROGRAM [ARGUMENT...]
 *
 * Runs a program with a breakpoint on each site of the functions that match, or
 * of the line FILE:LINE, and then prints for each of them
 *
 *	site NAME VERDICT COVERAGE PLAIN-HITS HITS SUM-OF-FIRST-ARGUMENTS MISSING-ARGUMENTS
 *
 * The program must be linked at a fixed address, and have one thread.
 */
#include <elf.h>
#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "debugger.h"
#include "libktrace/libktrace.h"
#include "symbols/atlas.h"
#include "symbols/sorted.h"
#include "why/findings.h"

struct tally {
	uint64_t plain, hits, missing;
	uint32_t sum;
};

struct breakpoint {
	uint64_t address;
	struct tally *tally;
	const struct ktrace_code_site *site; /* NULL for a plain probe */
};

static KTRACE_ARRAY(struct breakpoint) breakpoints;

static void poke(pid_t child, uint64_t address, const void *code)
{
	long word = ptrace(PTRACE_PEEKTEXT, child, address, NULL);

	memcpy(&word, code, TRAP_BYTES);
	if (ptrace(PTRACE_POKETEXT, child, address, word))
		err(1, "cannot write to %#" PRIx64, address);
}

static void count_hit(pid_t child, const struct breakpoint *point, const struct user_regs_struct *r)
{
	const struct ktrace_arg *arg = point->site->args;
	struct tally *tally = point->tally;

	tally->hits++;
	if (point->site->by_convention)
		tally->sum += dwarf_register(r, ktrace_arches[KTRACE_HOST].args[0]);
	else if (arg->kind == KTRACE_ARG_REGISTER)
		tally->sum += dwarf_register(r, arg->index) + arg->value;
	else if (arg->kind == KTRACE_ARG_MEMORY)
		tally->sum += ptrace(PTRACE_PEEKDATA, child,
				     dwarf_register(r, arg->index) + arg->value, NULL);
	else if (arg->kind == KTRACE_ARG_CONSTANT)
		tally->sum += arg->value;
	else
		tally->missing++;
}

static bool resume(pid_t child, enum __ptrace_request how)
{
	int status;

	if (ptrace(how, child, NULL, NULL) || waitpid(child, &status, 0) < 0)
		err(1, "ptrace");
	if (status && (!WIFSTOPPED(status) || WSTOPSIG(status) != SIGTRAP))
		errx(1, "the program ended with status %#x", status);
	return status;
}

static void run(struct ktrace_image *image, char **argv)
{
	struct user_regs_struct registers;
	struct iovec set = { &registers, sizeof(registers) };
	pid_t child = fork();

	if (!child) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execv(argv[0], argv);
		err(1, "%s", argv[0]);
	}
	waitpid(child, NULL, 0);
	ktrace_array_for_each(point, &breakpoints)
		poke(child, point->address, TRAP);

	while (resume(child, PTRACE_CONT)) {
		uint64_t address;

		ptrace(PTRACE_GETREGSET, child, NT_PRSTATUS, &set);
		address = back_to_trap(&registers);
		ktrace_array_for_each_at(point, &breakpoints, address)
			if (point->site)
				count_hit(child, point, &registers);
			else
				point->tally->plain++;
		ptrace(PTRACE_SETREGSET, child, NT_PRSTATUS, &set);
		poke(child, address, ktrace_image_bytes(image, address, TRAP_BYTES));
		if (!resume(child, PTRACE_SINGLESTEP))
			return;
		poke(child, address, TRAP);
	}
}

static void add_breakpoints(const struct ktrace_survey *survey, struct tally *tally)
{
	const struct ktrace_fact *symbol = ktrace_survey_find(survey, KTRACE_FACT_SYMBOL);

	if (symbol)
		*ktrace_array_add(&breakpoints) =
			(struct breakpoint){ symbol->spot.address, tally };
	ktrace_array_for_each(site, &survey->sites)
		*ktrace_array_add(&breakpoints) =
			(struct breakpoint){ site->spot.address + site->spot.offset, tally, site };
}

int main(int argc, char **argv)
{
	struct ktrace_surveys surveys = {};
	struct ktrace_atlas atlas;
	struct tally *tallies, *tally;
	char *line;

	if (argc < 3)
		errx(2, "usage: count GLOB PROGRAM [ARGUMENT...]");
	if (ktrace_atlas_open(&atlas, argv[2]))
		errx(1, "%s", ktrace_error());
	line = argv[1];
	if (!strchr(line, ':'))
		ktrace_atlas_survey_all(&atlas, argv[1], &surveys);
	else if (strsep(&line, ":") &&
		 ktrace_atlas_survey_line(&atlas, argv[1], atoi(line), ktrace_array_add(&surveys)))
		errx(1, "%s", ktrace_error());

	tally = tallies = ktrace_calloc(surveys.count, sizeof(*tallies));
	ktrace_array_for_each(survey, &surveys)
		add_breakpoints(survey, tally++);
	ktrace_array_sort(&breakpoints, ktrace_address_compare);
	run(atlas.image, argv + 2);

	tally = tallies;
	ktrace_array_for_each(survey, &surveys) {
		printf("site %s %s %s %" PRIu64 " %" PRIu64 " %u %" PRIu64 "\n", survey->name,
		       ktrace_verdict_name(ktrace_verdict_of(survey)),
		       ktrace_coverage_name(ktrace_survey_coverage(survey, NULL)), tally->plain,
		       tally->hits, tally->sum, tally->missing);
		tally++;
	}
	free(tallies);
	free(breakpoints.items);
	ktrace_surveys_free(&surveys);
	ktrace_atlas_close(&atlas);
	return 0;
}
