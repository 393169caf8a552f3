// SPDX-License-Identifier: GPL-2.0-only
/* USDT probes with each form of argument. It prints each probe's name and arguments as JSON. */
#include <stdint.h>
#include <stdio.h>
#include <sys/sdt.h>

#include "keep.h"

struct record {
	short small;
	int middle;
	long large;
};

int global = -77;
static long table[8] = { 10, -20, 30, -40, 50, -60, 70, -80 };
struct record record = { -2, -3, -4 };
/* Nothing but the probe touches the page in the middle. */
unsigned int untouched[1 << 16] = { [1 << 15] = 4000000000 };

KEEP void in_registers(int8_t a, uint8_t b, int16_t c, uint16_t d, int32_t e, uint64_t f)
{
	DTRACE_PROBE6(marks, registers, a, b, c, d, e, f);
}

KEEP void in_memory(const struct record *from, const int *numbers, long index)
{
	DTRACE_PROBE4(marks, memory, from->small, from->large, numbers[index], numbers[index + 1]);
}

KEEP void by_symbol(long index)
{
	DTRACE_PROBE4(marks, symbols, global, record.middle, table[index], untouched[1 << 15]);
}

static inline __attribute__((always_inline)) void at_many_sites(int n)
{
	DTRACE_PROBE1(marks, many, n);
}

KEEP long negate(long n)
{
	return -n;
}

/* Nothing in this program unwinds or switches stacks, so this jump is safe to follow. */
KEEP long jumps_by_pointer(long (*function)(long), long n)
{
	return function(n);
}

int main(int argc, char **argv)
{
	static const int numbers[] = { 1, -2, 3, -4 };

	table[argc] -= argc;
	in_registers(-argc, 256 - argc, -300 * argc, 65536 - argc, -70000 * argc,
		     1ULL << (39 + argc));
	puts("[\"marks:registers\",[-1,255,-300,65535,-70000,1099511627776]]");
	DTRACE_PROBE4(marks, constants, -5, 7U, (uint8_t)200, -(1L << 40));
	puts("[\"marks:constants\",[-5,7,200,-1099511627776]]");
	in_memory(&record, numbers, argc + 1);
	puts("[\"marks:memory\",[-2,-4,3,-4]]");
	by_symbol(argc);
	puts("[\"marks:symbols\",[-77,-3,-21,4000000000]]");
	at_many_sites(argc);
	puts("[\"marks:many\",[1]]");
	at_many_sites(-9);
	puts("[\"marks:many\",[-9]]");
	DTRACE_PROBE12(other, twelve, argc, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, -argc);
	puts("[\"other:twelve\",[1,2,3,4,5,6,7,8,9,10,11,-1]]");
	DTRACE_PROBE(other, none);
	puts("[\"other:none\",[]]");
	return jumps_by_pointer(negate, 9) + 9;
}
