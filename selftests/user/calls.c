// SPDX-License-Identifier: GPL-2.0-only
/*
 * The workload of the tests of user probes. Each mode does a known number of things.
 *
 *	calls MODE [COUNT]
 */
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>

#include "keep.h"

#define THREADS 4
#define CROWD 50

__attribute__((section(".probes"), used)) volatile unsigned short calls_tick_semaphore;

struct pair {
	long first, second;
};

static char **arguments;
static volatile long sink;

KEEP long twice(long n)
{
	return 2 * n; /* the line of twice */
}

KEEP void empty(void)
{
	__asm__ volatile("");
}

KEEP long typed(signed char tiny, double real, struct pair pair, const char *text,
		unsigned short small, int fifth, long on_stack, int last)
{
	return tiny + (long)real + pair.second + *text + small + fifth + on_stack + last;
}

KEEP long jumps_inside(long n)
{
	return twice(n + 1);
}

KEEP long jumps_to_libc(const char *text)
{
	return strlen(text);
}

KEEP long jumps_by_pointer(long (*function)(long), long n)
{
	return function(n);
}

KEEP long descend(long depth)
{
	if (depth)
		sink = descend(depth - 1);
	return depth;
}

static jmp_buf escape;

KEEP long may_escape(long n)
{
	if (n % 2)
		longjmp(escape, 1);
	return n;
}

KEEP long jumps_to_escape(long n)
{
	return may_escape(n);
}

static ucontext_t contexts[3];

KEEP long yield(long self)
{
	swapcontext(&contexts[self], &contexts[0]);
	return self;
}

/* The traced function is left on one stack and comes back on another. */
static void coroutine(int self)
{
	for (;;)
		sink += yield(self);
}

/* These two open with instructions that the kernel refuses, or that it would get wrong. */
#ifdef __aarch64__
__asm__(".pushsection .text\n"
	".globl locks, opens_with_vector\n"
	".type locks, @function\n"
	"locks: yield; mov x3, x0\n"
	"1: ldxr x0, [x3]; add x0, x0, 1; stxr w2, x0, [x3]; cbnz w2, 1b; ret\n"
	".size locks, . - locks\n"
	".type opens_with_vector, @function\n"
	"opens_with_vector: ldr q0, 1f; 1: ret; nop; nop; nop\n"
	".size opens_with_vector, . - opens_with_vector\n"
	".popsection");
#else
__asm__(".pushsection .text\n"
	".globl locks, opens_with_vector\n"
	".type locks, @function\n"
	"locks: lock incq (%rdi); mov (%rdi), %rax; ret\n"
	".size locks, . - locks\n"
	".type opens_with_vector, @function\n"
	"opens_with_vector: vzeroupper; ret\n"
	".size opens_with_vector, . - opens_with_vector\n"
	".popsection");
#endif
long locks(long *counter);

static int has_trap(const void *function)
{
#ifdef __aarch64__
	return *(const volatile unsigned int *)function >> 21 == 0x6a1;
#else
	return *(const volatile unsigned char *)function == 0xcc;
#endif
}

static void run_loop(long count)
{
	for (long i = 0; i < count; i++) {
		sink += twice(i);
		empty();
		if (calls_tick_semaphore)
			DTRACE_PROBE1(calls, tick, i);
	}
}

static void run_shapes(long count)
{
	long counter = 0;

	sink = typed(-3, 1.5, (struct pair){ 1, 2 }, "text", 65535, -5, 1L << 40, -7);
	sink += jumps_inside(20) + jumps_to_libc(arguments[1]) + jumps_by_pointer(twice, 4);
	sink += locks(&counter);
}

static void run_descend(long count)
{
	sink = descend(count);
}

static void run_escape(long count)
{
	static volatile long i;

	for (i = 0; i < count; i++) {
		if (!setjmp(escape))
			sink += jumps_to_escape(i);
		/* From the same depth, which must not pass for the end of the call above. */
		sink += may_escape(0);
	}
}

static void run_coroutines(long count)
{
	static char stacks[3][1 << 16];

	for (int i = 1; i < 3; i++) {
		getcontext(&contexts[i]);
		contexts[i].uc_stack =
			(stack_t){ .ss_sp = stacks[i], .ss_size = sizeof(stacks[i]) };
		makecontext(&contexts[i], (void (*)(void))coroutine, 1, i);
	}
	for (long i = 0; i < count + 2; i++)
		swapcontext(&contexts[0], &contexts[1 + i % 2]);
}

static void *allocate(void *count)
{
	for (long i = 0; i < (long)count; i++) {
		void *volatile block = malloc(12345);

		free(block);
	}
	return NULL;
}

static void run_threads(long count)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, allocate, (void *)count);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void *spin(void *count)
{
	run_loop((long)count);
	return NULL;
}

/* More threads than the kernel has slots to step their instructions in. */
static void run_crowd(long count)
{
	pthread_t threads[CROWD];

	for (int i = 0; i < CROWD; i++)
		pthread_create(&threads[i], NULL, spin, (void *)count);
	for (int i = 0; i < CROWD; i++)
		pthread_join(threads[i], NULL);
}

static void run_copy(long count)
{
	static char from[4321], to[sizeof(from)];
	void *(*volatile copy)(void *, const void *, size_t) = memcpy;
	void *(*volatile fill)(void *, int, size_t) = memset;

	while (count--)
		copy(to, fill(from, 1, sizeof(from) - 1), sizeof(from));
}

static void run_fork(long count)
{
	pid_t child = fork();

	run_loop(count);
	if (!child)
		_exit(0);
	waitpid(child, NULL, 0);
}

static void run_plugin(long count)
{
	for (int i = 0; i < 2; i++) {
		void *plugin = dlopen("libplugin.so", RTLD_NOW);

		((void (*)(long))dlsym(plugin, "plugin_run"))(count);
		dlclose(plugin);
	}
}

static void run_exec(long count)
{
	run_loop(count);
	execl("/bin/true", "true", NULL);
}

/* For each line of input, it tells whether it has a breakpoint and a semaphore, and makes a call. */
static void run_serve(long count)
{
	char line[16];

	while (fgets(line, sizeof(line), stdin)) {
		if (!strcmp(line, "exec\n"))
			run_exec(0);
		run_loop(1);
		printf("%s %d\n", has_trap(twice) ? "trap" : "clean", calls_tick_semaphore);
		fflush(stdout);
	}
}

KEEP void innermost(void)
{
	sink += getppid();
}

/* Most of its frame is pages that it never touches. */
KEEP void with_large_frame(void)
{
	volatile char buffer[200000];

	buffer[0] = 0;
	innermost();
	sink += buffer[0];
}

static KEEP int compare(const void *one, const void *other)
{
	with_large_frame();
	return sink++ && 0;
}

KEEP void through_libc(int number)
{
	qsort((long[2]){}, 2, sizeof(long), compare);
	sink++;
}

static KEEP void *in_thread(void *unused)
{
	through_libc(0);
	return NULL;
}

KEEP void deeply(long depth)
{
	volatile char buffer[1000];

	buffer[0] = buffer[999] = 0;
	if (depth)
		deeply(depth - 1);
	else
		innermost();
	sink += buffer[0];
}

static KEEP void run_stacks(long count)
{
	pthread_t thread;

	/* In a huge page, the thread's untouched frame would be there to fill the copy. */
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	through_libc(0);
	signal(SIGUSR1, through_libc);
	raise(SIGUSR1);
	pthread_create(&thread, NULL, in_thread, NULL);
	pthread_join(thread, NULL);
	deeply(count);
	sink = 0;
}

int main(int argc, char **argv)
{
#define MODE(name)                \
	{                         \
#name, run_##name \
	}
	static const struct {
		const char *name;
		void (*run)(long count);
	} modes[] = { MODE(loop),    MODE(shapes), MODE(descend), MODE(escape), MODE(coroutines),
		      MODE(threads), MODE(copy),   MODE(fork),	  MODE(plugin), MODE(exec),
		      MODE(serve),   MODE(stacks), MODE(crowd) };

	arguments = argv;
	for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(*modes); i++) {
		if (strcmp(argv[1], modes[i].name) != 0)
			continue;
		modes[i].run(argc > 2 ? strtol(argv[2], NULL, 10) : 0);
		printf("%ld\n", sink);
		return 0;
	}
	return 2;
}
