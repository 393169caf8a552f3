/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a program can learn of its hit. fetches.c supplies these in the kernel.
 * One that returns false has set its value to zero.
 */
#ifndef KTRACE_ENGINE_HOST_H
#define KTRACE_ENGINE_HOST_H

#include "kmod/engine/platform.h"

/* A mode of the engine's own, for a task that finishes its record and may sleep. */
#define KTRACE_MAY_FAULT (1U << 7)

struct ktrace_hit;
struct ktrace_map;

/* The kernel has these inline. */
#ifdef __KERNEL__
#include "kmod/fetches.h"
#else
bool ktrace_host_arg(const struct ktrace_hit *hit, u64 n, u64 *value);
bool ktrace_host_context(const struct ktrace_hit *hit, enum ktrace_context which, u64 *value);
void ktrace_host_comm(const struct ktrace_hit *hit, u64 *words);
u64 *ktrace_host_task_words(const struct ktrace_hit *hit);
/* As KTRACE_OP_LOAD, where that is quick. If it fails, ktrace_host_read() may still work. */
bool ktrace_host_peek(u64 address, unsigned int mode, u64 *value);
#endif

bool ktrace_host_register(const struct ktrace_hit *hit, u64 dwarf, u64 *value);
unsigned int ktrace_host_stack(const struct ktrace_hit *hit, u64 *frames, unsigned int room);
void ktrace_host_stop(const struct ktrace_hit *hit);

/* Returns the length of the text, which keeps its end if it is cut, or an error. */
long ktrace_host_path(u64 address, char *to, size_t room);

/* As KTRACE_OP_TALLY. Returns false if the map is full. */
bool ktrace_host_tally(const struct ktrace_hit *hit, struct ktrace_map *map, unsigned int mode);

/* Returns the length of the name that it put after @to, in up to @room bytes, or an error. */
long ktrace_host_file(const struct ktrace_hit *hit, int fd, struct ktrace_file *to, size_t room);

/* Fills in a struct ktrace_stack_copy and its runs, in up to @room bytes. */
struct ktrace_field ktrace_host_user_stack(void *to, size_t room);

/* If it fails, @to may hold anything. */
bool ktrace_host_read(void *to, u64 address, size_t size, unsigned int mode);
/* Room enough for the user string at @address, up to @most. May sleep. */
size_t ktrace_host_string_length(u64 address, size_t most);

#endif
