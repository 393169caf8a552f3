// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <linux/membarrier.h>
#include <linux/mempolicy.h>
#include <linux/mman.h>
#include <sys/param.h>

#include "syscalls/shapes.h"

#define PAGE_BITS 12
#define MOST_NODES (1 << 15)

static void print_pages(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	ktrace_text_hex(view->text, value << PAGE_BITS);
}

static void print_map_flags(struct ktrace_view *view, const struct ktrace_shape *shape,
			    uint64_t value)
{
	unsigned int huge = value >> MAP_HUGE_SHIFT & MAP_HUGE_MASK;

	ktrace_print_flags(view, shape, value & ~((uint64_t)MAP_HUGE_MASK << MAP_HUGE_SHIFT));
	if (huge)
		putf(view, "|%u<<MAP_HUGE_SHIFT", huge);
}

/* An array with an element for each 1 << @field of what its length counts. */
static void capture_scaled(struct ktrace_capture *capture, const struct ktrace_shape *shape,
			   unsigned int index)
{
	unsigned int stride = shape->target->size[capture->syscall->model];
	uint16_t size = ktrace_builder_registers(capture->builder, 1);

	KTRACE_EMIT(capture->builder, ADD, .dst = size, .imm = (1 << shape->field) - 1,
		    .a = ktrace_capture_value(capture, shape->length));
	KTRACE_EMIT(capture->builder, SHR, .dst = size, .a = size, .imm = shape->field);
	size = ktrace_capture_least(capture, size, 0, ktrace_capture_elements(capture));
	KTRACE_EMIT(capture->builder, MUL, .dst = size, .a = size, .imm = stride);
	ktrace_capture_bytes(capture, ktrace_capture_value(capture, index), size, 0, 0);
}

static void print_residence(struct ktrace_view *view, const struct ktrace_shape *shape,
			    uint64_t value)
{
	ktrace_put_array(view, shape->target, value,
			 howmany(view->frame[shape->length], 1 << PAGE_BITS));
}

/* The kernel reads one bit less than it is told of. */
static void print_nodes(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	uint64_t bits = MIN(view->frame[shape->length], MOST_NODES);

	ktrace_put_array(view, shape->target, value,
			 howmany(bits - !!bits, 8 * ktrace_model_long(view->model)));
}

static void print_node_word(struct ktrace_view *view, const struct ktrace_shape *shape,
			    uint64_t value)
{
	putf(view, "%#0*" PRIx64, 2 * shape->size[view->model], value);
}

/* clang-format off */
#define MEMORY		KTRACE_CALL_MEMORY
#define PROTECTION	LONG_FLAGS(protection)
#define MAP_FLAGS	CUSTOM(print_map_flags, BYTES(4), .field = MAP_TYPE, \
			       .field_names = NAMES(map_type), .names = NAMES(map))
#define MMAP(offset)	ARGS(ADDRESS, ULONG, PROTECTION, MAP_FLAGS, FD, offset), .result = HEX
#define MREMAP(...)	ARGS(ADDRESS, ULONG, ULONG, LONG_FLAGS(mremap), __VA_ARGS__), .result = HEX
#define RANGES(n)	ARRAY(STRUCT(M(iov_base, ADDRESS), M(iov_len, ULONG)), .length = n)
#define POLICY		SHAPE(FIELD(~MPOL_MODE_FLAGS, memory_policy, policy_mode))
#define NODES(n, ...)	REFERENCE(print_nodes, capture_scaled, .length = n, .field = 5, \
				  .target = CUSTOM(print_node_word, LONG_BYTES), __VA_ARGS__)
#define BARRIER		ARGS(ENUM(membarrier), FLAGS(membarrier_flag))

const struct ktrace_description ktrace_memory_calls[] = {
	CALL(brk, MEMORY, ARGS(ADDRESS), .result = HEX),
	CALL(mmap, MEMORY | ON_FD, MMAP(HEX)),
	CALL(mmap_i386, MEMORY | ON_FD | KTRACE_CALL_INDIRECT, MMAP(HEX)),
	CALL(mmap2, MEMORY | ON_FD, MMAP(CUSTOM(print_pages, LONG_BYTES))),
	CALL(munmap, MEMORY, ARGS(ADDRESS, ULONG)),
	CALL(mremap, MEMORY, MREMAP(ADDRESS), .mask = MREMAP_FIXED, VARIANTS(3, WHEN(0, MREMAP()))),
	CALL(mprotect, MEMORY, ARGS(ADDRESS, ULONG, PROTECTION)),
	CALL(pkey_mprotect, MEMORY, ARGS(ADDRESS, ULONG, PROTECTION, INT)),
	CALL(pkey_alloc, 0, ARGS(HEX, LONG_FLAGS(pkey))),
	CALL(pkey_free, 0, ARGS(INT)),
	CALL(mseal, MEMORY, ARGS(ADDRESS, ULONG, HEX)),
	CALL(map_shadow_stack, MEMORY, ARGS(ADDRESS, ULONG, HEX_OF(4)), .result = HEX),
	CALL(madvise, MEMORY, ARGS(ADDRESS, ULONG, ENUM(madvise))),
	CALL(msync, MEMORY, ARGS(ADDRESS, ULONG, FLAGS(msync))),
	CALL(mincore, MEMORY, ARGS(ADDRESS, ULONG, REFERENCE(print_residence, capture_scaled, LATE,
	     .length = 1, .field = PAGE_BITS, .target = UNSIGNED(1)))),
	CALL(mlock, MEMORY, ARGS(ADDRESS, ULONG)),
	CALL(mlock2, MEMORY, ARGS(ADDRESS, ULONG, FLAGS(mlock))),
	CALL(munlock, MEMORY, ARGS(ADDRESS, ULONG)),
	CALL(mlockall, MEMORY, ARGS(FLAGS(mlockall))),
	CALL(munlockall, MEMORY, NO_ARGS),
	CALL(remap_file_pages, MEMORY, ARGS(ADDRESS, ULONG, PROTECTION, ULONG, MAP_FLAGS)),
	CALL(membarrier, 0, ARGS(ENUM(membarrier), FLAGS(membarrier_flag), INT), .mask = 1,
	     VARIANTS(1, WHEN(0, BARRIER, VARIANTS(0,
	     WHEN(MEMBARRIER_CMD_QUERY, BARRIER, EXPLAINED(HEX, "", FLAGS(membarrier))))))),
	CALL(userfaultfd, ON_FD, ARGS(FLAGS(open)), NEW_FD),

	CALL(mbind, MEMORY, ARGS(ADDRESS, ULONG, POLICY, NODES(4), ULONG, FLAGS(policy_move))),
	CALL(set_mempolicy, MEMORY, ARGS(POLICY, NODES(2), ULONG)),
	CALL(get_mempolicy, MEMORY, ARGS(OUT(POLICY), NODES(2, LATE), ULONG, ADDRESS,
					 LONG_FLAGS(policy_query))),
	CALL(set_mempolicy_home_node, MEMORY, ARGS(ADDRESS, ULONG, ULONG, HEX)),
	CALL(migrate_pages, MEMORY, ARGS(PID, ULONG, NODES(1), NODES(1))),
	CALL(move_pages, MEMORY, ARGS(PID, ULONG, ARRAY(ADDRESS, .length = 1),
				      ARRAY(INT, .length = 1), ARRAY(INT, .length = 1, LATE),
				      FLAGS(policy_move))),

	CALL(process_vm_readv, 0, ARGS(PID, IOVEC_OUT(2), ULONG, RANGES(4), ULONG, ULONG)),
	CALL(process_vm_writev, 0, ARGS(PID, IOVEC_IN(2), ULONG, RANGES(4), ULONG, ULONG)),
	CALL(process_madvise, ON_FD, ARGS(FD, RANGES(2), ULONG, ENUM(madvise), HEX_OF(4))),
	CALL(process_mrelease, ON_FD, ARGS(FD, HEX_OF(4))),
	{}
};
/* clang-format on */
