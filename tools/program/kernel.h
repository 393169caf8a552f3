/* SPDX-License-Identifier: GPL-2.0-only */
/* The little of the kernel that kmod/engine uses, for one thread in user space. */
#ifndef KTRACE_PROGRAM_KERNEL_H
#define KTRACE_PROGRAM_KERNEL_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int64_t s64;

#define __percpu
#define noinline __attribute__((__noinline__))
#define __maybe_unused __attribute__((unused))
#define swab64 __builtin_bswap64
#define likely(test) (test)
#define unlikely(test) (test)

#define PAGE_SIZE 4096UL
#define nr_cpu_ids 2UL
#define num_possible_cpus() nr_cpu_ids
#define for_each_possible_cpu(n) for ((n) = 0; (n) < nr_cpu_ids; (n)++)
#define si_mem_available() (1L << 20)
#define raw_smp_processor_id() 0
#define raw_cpu_ptr(pointer) (pointer)

#define min(a, b) MIN(a, b)
#define min_t(type, a, b) MIN((type)(a), (type)(b))
#define max_t(type, a, b) MAX((type)(a), (type)(b))
#define DIV_ROUND_UP(n, unit) howmany(n, unit)
#define round_up(n, unit) roundup(n, unit)
#define fls64(n) ((n) ? 64 - __builtin_clzll(n) : 0)
#define roundup_pow_of_two(n) (1UL << fls64((n)-1))
#define array_index_nospec(i, count) (i)

#define ktrace_engine_alloc(bytes) calloc(1, bytes)
#define kvfree free

#define READ_ONCE(place) (place)
#define WRITE_ONCE(place, value) ((place) = (value))
#define smp_load_acquire(place) (*(place))
#define smp_store_release(place, value) (*(place) = (value))
#define smp_rmb() ((void)0)
#define smp_wmb() ((void)0)
#define cpu_relax() ((void)0)
#define raw_local_irq_save(flags) ((flags) = 0)
#define raw_local_irq_restore(flags) ((void)(flags))
#define cmpxchg_acquire __sync_val_compare_and_swap

/* Unsigned, since the kernel's counters wrap. */
typedef u64 local_t;
#define local_read(place) (*(place))
#define local_set(place, value) (*(place) = (value))
#define local_add_return(value, place) (*(place) += (value))
#define local_add local_add_return
#define local_inc(place) (++*(place))
#define local_dec(place) (--*(place))
#define local_cmpxchg __sync_val_compare_and_swap

typedef s64 atomic64_t;
#define atomic64_read local_read
#define atomic64_read_acquire local_read
#define atomic64_add local_add
#define atomic64_set local_set
#define atomic64_try_cmpxchg(place, old, new) \
	__atomic_compare_exchange_n(place, old, new, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)

#endif
