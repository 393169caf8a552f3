// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mman.h>

#include "syscalls/shapes.h"

#define PAGE_BITS 12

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

/* clang-format off */
#define MEMORY		KTRACE_CALL_MEMORY
#define PROTECTION	LONG_FLAGS(protection)
#define MAP_FLAGS	CUSTOM(print_map_flags, BYTES(4), .field = MAP_TYPE, \
			       .field_names = NAMES(map_type), .names = NAMES(map))
#define MMAP(offset)	ARGS(ADDRESS, ULONG, PROTECTION, MAP_FLAGS, FD, offset), .result = HEX
#define MREMAP(...)	ARGS(ADDRESS, ULONG, ULONG, LONG_FLAGS(mremap), __VA_ARGS__), .result = HEX
#define RANGES(n)	ARRAY(STRUCT(M(iov_base, ADDRESS), M(iov_len, ULONG)), .length = n)
#define POLICY		ENUM(memory_policy)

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
	CALL(mincore, MEMORY, ARGS(ADDRESS, ULONG, ADDRESS)),
	CALL(mlock, MEMORY, ARGS(ADDRESS, ULONG)),
	CALL(mlock2, MEMORY, ARGS(ADDRESS, ULONG, FLAGS(mlock))),
	CALL(munlock, MEMORY, ARGS(ADDRESS, ULONG)),
	CALL(mlockall, MEMORY, ARGS(FLAGS(mlockall))),
	CALL(munlockall, MEMORY, NO_ARGS),
	CALL(remap_file_pages, MEMORY, ARGS(ADDRESS, ULONG, PROTECTION, ULONG, MAP_FLAGS)),
	CALL(membarrier, 0, ARGS(ENUM(membarrier), FLAGS(membarrier_flag), INT), .mask = 1,
	     VARIANTS(1, WHEN(0, ARGS(ENUM(membarrier), FLAGS(membarrier_flag))))),
	CALL(userfaultfd, ON_FD, ARGS(FLAGS(open)), NEW_FD),

	CALL(mbind, MEMORY, ARGS(ADDRESS, ULONG, POLICY, ADDRESS, ULONG, FLAGS(policy_move))),
	CALL(set_mempolicy, MEMORY, ARGS(POLICY, ADDRESS, ULONG)),
	CALL(get_mempolicy, MEMORY, ARGS(OUT(POLICY), ADDRESS, ULONG, ADDRESS,
					 LONG_FLAGS(policy_query))),
	CALL(set_mempolicy_home_node, MEMORY, ARGS(ADDRESS, ULONG, ULONG, HEX)),
	CALL(migrate_pages, MEMORY, ARGS(PID, ULONG, ADDRESS, ADDRESS)),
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
