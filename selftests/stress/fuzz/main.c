// SPDX-License-Identifier: GPL-2.0-only
/*
 *	fuzz SEED ROUNDS [FIRST_ROUND]
 *
 * All the while, a session that no round touches must count a fixture's calls exactly.
 */
#include <poll.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "stress/fuzz/fuzz.h"

#define SUBJECTS 2
#define THREADS 3
#define LONG_RUN 100 /* rounds, in which every kind of probe must fire */
#define STEPS 80     /* of a thread */

struct reach *reach;
pid_t workload;

static struct subject subjects[SUBJECTS];
static uint64_t seed, round_number;

static void take_signal(int number)
{
}

static void run_victim(void)
{
	pid_t child = must_sys(fork());

	if (!child) {
		alarm(5);
		execl(VICTIM, VICTIM, NULL);
		_exit(1);
	}
	waitpid(child, NULL, 0);
}

/* Fires probes of every kind, until it is killed. */
static int work(void)
{
	static char bytes[3 * PAGE];
	int pair[2];

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	signal(SIGUSR1, take_signal);
	must_sys(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	do {
		fixture(FIXTURE_CALL, 3);
		must_sys(write(pair[0], bytes, sizeof(bytes)));
		must_sys(read(pair[1], bytes, sizeof(bytes)));
		close(open("/proc/self/stat", O_RDONLY));
		raise(SIGUSR1);
		raise(SIGURG);
		run_victim();
	} while (!usleep(20000) || errno == EINTR);
	return 1;
}

static void take_step(struct subject *subject)
{
	switch (below(10)) {
	case 0:
		return misuse_mapping(subject);
	case 1:
		return forge_tails(subject);
	case 2:
		poll(&(struct pollfd){ subject->fd, POLLIN }, 1, 20);
		return;
	default:
		return make_random_request(subject);
	}
}

static void *run_thread(void *number)
{
	scratch_open((uintptr_t)number);
	chance_seed(seed, round_number * (THREADS + 1) + (uintptr_t)number);
	for (int step = 0; step < STEPS; step++)
		take_step(&subjects[below(SUBJECTS)]);
	return NULL;
}

static void open_subject(struct subject *subject)
{
	static const unsigned int usual[] = { KTRACE_IOC_SETUP,	 KTRACE_IOC_MAP_CREATE,
					      KTRACE_IOC_LOAD,	 KTRACE_IOC_LOAD,
					      KTRACE_IOC_TARGET, KTRACE_IOC_START,
					      KTRACE_IOC_ATTACH, KTRACE_IOC_ATTACH };

	subject->fd = must_sys(open(KTRACE_DEVICE, O_RDWR | O_CLOEXEC));
	for (size_t i = 0; i < ARRAY_SIZE(usual); i++)
		if (!one_in(20))
			make_request(subject, usual[i]);
}

/* Some rounds are killed in mid-request. None closes its sessions before it exits. */
static int play_round(void)
{
	pthread_t threads[THREADS];

	scratch_open(0);
	chance_seed(seed, round_number * (THREADS + 1));
	for (int i = 0; i < SUBJECTS; i++)
		open_subject(&subjects[i]);
	for (uintptr_t i = 0; i < THREADS; i++)
		must(-pthread_create(&threads[i], NULL, run_thread, (void *)(i + 1)));
	if (one_in(4)) {
		usleep(below(1000000));
		raise(SIGKILL);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	for (int i = 0; i < SUBJECTS; i++) {
		check_rings(&subjects[i]);
		survey_hits(&subjects[i]);
	}
	return 0;
}

static bool run_round(void)
{
	pid_t player;
	int status;

	workload = spawn(work);
	player = spawn(play_round);
	let_go(workload);
	let_go(player);
	alarm(PATIENCE_S);
	status = reap(player);
	kill(workload, SIGKILL);
	if (reap(workload) == SIGKILL && (!status || status == SIGKILL))
		return true;
	printf("# round %lu of seed %lu ended with status %#x\n", round_number, seed, status);
	return false;
}

static bool has_reached_enough(uint64_t rounds)
{
	uint64_t worked = 0, refused = 0, hits = 0, silent_kinds = 0;
	bool is_enough = reach->mappings && reach->records && reach->forged_tails;

	for (int i = 0; i < REQUESTS; i++) {
		worked += reach->worked[i];
		refused += reach->refused[i];
		if (i <= (int)_IOC_NR(KTRACE_IOC_CENSUS) && !reach->worked[i]) {
			printf("# request %d never worked\n", i);
			is_enough = false;
		}
	}
	for (int kind = 1; kind < KTRACE_PROBE_KINDS; kind++) {
		hits += reach->hits[kind];
		silent_kinds += !reach->hits[kind];
		if (!reach->hits[kind])
			printf("# no probe of kind %d fired\n", kind);
	}
	printf("# %lu requests worked and %lu were refused; %lu hits, %lu mappings, %lu forged tails\n",
	       worked, refused, hits, reach->mappings, reach->forged_tails);
	return is_enough && silent_kinds <= (rounds < LONG_RUN ? KTRACE_PROBE_KINDS * 2 / 3 : 0);
}

static bool verdict(bool is_good, const char *name)
{
	static int count;

	printf("%sok %d %s\n", is_good ? "" : "not ", ++count, name);
	return is_good;
}

int main(int argc, char **argv)
{
	struct ktrace_session *witness;
	struct ktrace_counters counted;
	bool is_good = true;
	uint64_t rounds;

	if (argc < 3)
		errx(2, "usage: fuzz SEED ROUNDS [FIRST_ROUND]");
	setlinebuf(stdout);
	seed = strtoull(argv[1], NULL, 10);
	round_number = argc > 3 ? strtoull(argv[3], NULL, 10) : 0;
	rounds = strtoull(argv[2], NULL, 10);
	reach = shared_memory(sizeof(*reach));
	learn_places();

	witness = open_session(.ring_bytes = PAGE);
	attach_fixture(witness, KTRACE_PROBE_ENTRY, KTRACE_PROGRAM_COUNT, "fixture_target", 0);
	fixture(FIXTURE_TAKE_COUNT, 0);
	start_on_system(witness);
	printf("1..3\n");
	for (uint64_t left = rounds; left; left--, round_number++)
		is_good &= run_round();
	counted = counters_of(witness, 0);

	is_good = verdict(is_good, "each_answer_is_as_specified");
	is_good &= verdict(counted.hits == (uint64_t)fixture(FIXTURE_TAKE_COUNT, 0),
			   "another_session_counts_exactly");
	is_good &= verdict(has_reached_enough(rounds), "it_reached_far_enough");
	return !is_good;
}
