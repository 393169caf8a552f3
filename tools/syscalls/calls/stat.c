// SPDX-License-Identifier: GPL-2.0-only
/* What the kernel tells of files and file systems, and their times. */
#include <inttypes.h>
#include <linux/fcntl.h>
#include <linux/stat.h>

#include "syscalls/shapes.h"

#define IS_DEVICE(mode) (((mode)&0170000) == 0020000 || ((mode)&0170000) == 0060000)
#define MOUNTED_VALID 0x20
#define TIME_NOW ((1 << 30) - 1)
#define TIME_OMIT ((1 << 30) - 2)

/* Where two members stand in the frames below. */
enum {
	STAT_MODE = 2,
	STATX_MASK = 0
};

static bool is_device(const struct ktrace_view *view, uint64_t value)
{
	return IS_DEVICE(view->frame[STAT_MODE]);
}

static bool is_no_device(const struct ktrace_view *view, uint64_t value)
{
	return !is_device(view, value);
}

static void print_mounted(struct ktrace_view *view, const struct ktrace_shape *shape,
			  uint64_t value)
{
	uint64_t rest;

	if (!(value & MOUNTED_VALID)) {
		ktrace_put_flags(view, NAMES(mounted), value);
	} else if (ktrace_name_begin(view, 'x', value)) {
		put(view, "ST_VALID");
		rest = ktrace_put_bits(view, NAMES(mounted), value & ~MOUNTED_VALID, "|");
		if (rest)
			putf(view, "|%#" PRIx64, rest);
		ktrace_name_end(view);
	}
}

/* A time whose nanoseconds are the member @length. */
static void print_time(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	ktrace_text_signed(view->text, value);
	ktrace_put_date(view, value, view->frame[shape->length], 9);
}

static void print_new_time(struct ktrace_view *view, const struct ktrace_shape *shape,
			   const void *bytes)
{
	unsigned int size = shape->members[0].shape->size[view->model];
	uint64_t nanoseconds = ktrace_load(bytes + size, ktrace_model_long(view->model), false);

	if (nanoseconds == TIME_NOW)
		put(view, "UTIME_NOW");
	else if (nanoseconds == TIME_OMIT)
		put(view, "UTIME_OMIT");
	else
		ktrace_print_dated(view, shape, bytes);
}

#define HAS(field)                                                              \
	static bool has_##field(const struct ktrace_view *view, uint64_t value) \
	{                                                                       \
		return view->frame[STATX_MASK] & STATX_##field;                 \
	}

/* clang-format off */
HAS(NLINK) HAS(UID) HAS(GID) HAS(INO) HAS(SIZE) HAS(BLOCKS) HAS(ATIME) HAS(BTIME) HAS(CTIME)
HAS(MTIME) HAS(MNT_ID)

#define MORE			.is_detail = true
#define TIME(n, nanoseconds)	CUSTOM(print_time, BYTES(n), .is_signed = true, .length = nanoseconds)
#define DEVICE(n)		CUSTOM(ktrace_print_device, BYTES(n))
#define FILE_MODE(n)		CUSTOM(ktrace_print_mode, BYTES(n))

/* In the order that they print in. @l is the size of a long, and the rest are offsets. */
#define STAT(bytes, l, wide, id, ino, mode, nlink, nlink_bytes, uid, rdev, size, blksize, blocks, \
	     atime) { BYTES(bytes), STRUCT_OF( \
	AT(0, st_dev, DEVICE(wide), MORE), AT(ino, st_ino, UNSIGNED(wide), MORE), \
	AT(mode, st_mode, FILE_MODE(id)), AT(nlink, st_nlink, UNSIGNED(nlink_bytes), MORE), \
	AT(uid, st_uid, ID_OF(id), MORE), AT((uid) + (id), st_gid, ID_OF(id), MORE), \
	AT(blksize, st_blksize, UINT, MORE), AT(blocks, st_blocks, UNSIGNED(wide), MORE), \
	AT(rdev, st_rdev, DEVICE(wide), .is_shown = is_device), \
	AT(size, st_size, UNSIGNED(wide), .is_shown = is_no_device), \
	AT(atime, st_atime, TIME(l, 11), MORE), AT((atime) + (l), st_atime_nsec, UNSIGNED(l), MORE), \
	AT((atime) + 2 * (l), st_mtime, TIME(l, 13), MORE), \
	AT((atime) + 3 * (l), st_mtime_nsec, UNSIGNED(l), MORE), \
	AT((atime) + 4 * (l), st_ctime, TIME(l, 15), MORE), \
	AT((atime) + 5 * (l), st_ctime_nsec, UNSIGNED(l), MORE)) }

/* By <asm/stat.h>. */
static const struct ktrace_shape stat = STAT(144, 8, 8, 4, 8, 24, 16, 8, 28, 40, 48, 56, 64, 72);
static const struct ktrace_shape stat32 = STAT(64, 4, 4, 2, 4, 8, 10, 2, 12, 16, 20, 24, 28, 32);
static const struct ktrace_shape stat64 = STAT(96, 4, 8, 4, 88, 16, 20, 4, 24, 32, 44, 52, 56, 64);
static const struct ktrace_shape stat_arm64 = STAT(128, 8, 8, 4, 8, 16, 20, 4, 24, 32, 48, 56, 64, 72);
static const struct ktrace_shape stat64_arm = STAT(104, 4, 8, 4, 96, 16, 20, 4, 24, 32, 48, 56, 64, 72);

#define STATX_AT(member, type, ...) AT(offsetof(struct statx, member), member, type, __VA_ARGS__)
#define STATX_IF(bit, member, type) STATX_AT(member, type, MORE, .is_shown = has_##bit)

static const struct ktrace_shape statx_time = { .print_bytes = ktrace_print_dated, .count = 9,
	MEMBERS(M(tv_sec, S64), M(tv_nsec, UINT)) };

static const struct ktrace_shape statx = { BYTES(offsetof(struct statx, stx_mnt_id) + 8), STRUCT_OF(
	STATX_AT(stx_mask, FLAGS(statx)), STATX_AT(stx_blksize, UINT, MORE),
	STATX_AT(stx_attributes, FLAGS_OF(8, statx_attribute)), STATX_IF(NLINK, stx_nlink, UINT),
	STATX_IF(UID, stx_uid, ID_OF(4)), STATX_IF(GID, stx_gid, ID_OF(4)),
	STATX_AT(stx_mode, FILE_MODE(2)), STATX_IF(INO, stx_ino, U64),
	STATX_AT(stx_size, U64, .is_shown = has_SIZE), STATX_IF(BLOCKS, stx_blocks, U64),
	STATX_AT(stx_attributes_mask, FLAGS_OF(8, statx_attribute), MORE),
	STATX_IF(ATIME, stx_atime, &statx_time), STATX_IF(BTIME, stx_btime, &statx_time),
	STATX_IF(CTIME, stx_ctime, &statx_time), STATX_IF(MTIME, stx_mtime, &statx_time),
	STATX_AT(stx_rdev_major, UINT, MORE), STATX_AT(stx_rdev_minor, UINT, MORE),
	STATX_AT(stx_dev_major, UINT, MORE), STATX_AT(stx_dev_minor, UINT, MORE),
	STATX_IF(MNT_ID, stx_mnt_id, HEX_OF(8))) };

#define COUNT CUSTOM(ktrace_print_decimal, .size = { 8, 4, 8 })

static const struct ktrace_shape statfs = { STRUCT_OF(
	M(f_type, CUSTOM(ktrace_print_enum, LONG_BYTES, .names = NAMES(filesystem))),
	M(f_bsize, ULONG), M(f_blocks, COUNT), M(f_bfree, COUNT), M(f_bavail, COUNT),
	M(f_files, COUNT), M(f_ffree, COUNT), M(f_fsid, STRUCT(M(val, ELEMENTS(HEX_OF(4), 2)))),
	M(f_namelen, ULONG), M(f_frsize, ULONG), M(f_flags, CUSTOM(print_mounted, LONG_BYTES))) };

#define TIMEVALS	ARRAY(SHAPE(.print_bytes = ktrace_print_dated, .count = 6, \
				    MEMBERS(M(tv_sec, SECONDS), M(tv_usec, ULONG))), .count = 2)
#define TIMESPECS	ARRAY(SHAPE(.print_bytes = print_new_time, .count = 9, .size = { 16, 8, 16 }, \
				    MEMBERS(M(tv_sec, SECONDS), M(tv_nsec, ULONG))), .count = 2)
#define OF_PATH		(ON_FILE | KTRACE_CALL_STAT)
#define OF_LINK		(ON_FILE | KTRACE_CALL_LSTAT)
#define OF_FD		(ON_FD | KTRACE_CALL_FSTAT)
#define OF_EITHER	(ON_BOTH | KTRACE_CALL_FSTAT)

const struct ktrace_description ktrace_stat_calls[] = {
	CALL(stat, OF_PATH, ARGS(PATH, OUT(&stat))),
	CALL(lstat, OF_LINK, ARGS(PATH, OUT(&stat))),
	CALL(fstat, OF_FD, ARGS(FD, OUT(&stat))),
	CALL(newfstatat, OF_EITHER, ARGS(DIRFD, PATH, OUT(&stat), FLAGS(at))),
	CALL(stat_i386, OF_PATH, ARGS(PATH, OUT(&stat32))),
	CALL(lstat_i386, OF_LINK, ARGS(PATH, OUT(&stat32))),
	CALL(fstat_i386, OF_FD, ARGS(FD, OUT(&stat32))),
	CALL(stat64, OF_PATH, ARGS(PATH, OUT(&stat64))),
	CALL(lstat64, OF_LINK, ARGS(PATH, OUT(&stat64))),
	CALL(fstat64, OF_FD, ARGS(FD, OUT(&stat64))),
	CALL(fstatat64, OF_EITHER, ARGS(DIRFD, PATH, OUT(&stat64), FLAGS(at))),
	CALL(fstat_arm64, OF_FD, ARGS(FD, OUT(&stat_arm64))),
	CALL(newfstatat_arm64, OF_EITHER, ARGS(DIRFD, PATH, OUT(&stat_arm64), FLAGS(at))),
	CALL(stat64_arm, OF_PATH, ARGS(PATH, OUT(&stat64_arm))),
	CALL(lstat64_arm, OF_LINK, ARGS(PATH, OUT(&stat64_arm))),
	CALL(fstat64_arm, OF_FD, ARGS(FD, OUT(&stat64_arm))),
	CALL(fstatat64_arm, OF_EITHER, ARGS(DIRFD, PATH, OUT(&stat64_arm), FLAGS(at))),
	CALL(oldstat, OF_PATH, ARGS(PATH, ADDRESS)),
	CALL(oldlstat, OF_LINK, ARGS(PATH, ADDRESS)),
	CALL(oldfstat, OF_FD, ARGS(FD, ADDRESS)),
	CALL(statx, OF_EITHER, ARGS(DIRFD, PATH, SHAPE(FIELD(AT_STATX_SYNC_TYPE, statx_sync, at)),
				    FLAGS(statx), OUT(&statx))),
	CALL(statfs, ON_FILE | KTRACE_CALL_STATFS, ARGS(PATH, OUT(&statfs))),
	CALL(fstatfs, ON_FD | KTRACE_CALL_FSTATFS, ARGS(FD, OUT(&statfs))),
	CALL(statfs64, ON_FILE | KTRACE_CALL_STATFS | KTRACE_CALL_WIDE,
	     ARGS(PATH, ULONG, OUT(&statfs))),
	CALL(fstatfs64, ON_FD | KTRACE_CALL_FSTATFS | KTRACE_CALL_WIDE, ARGS(FD, ULONG, OUT(&statfs))),
	CALL(ustat, KTRACE_CALL_USTAT, ARGS(DEVICE(4), OUT(STRUCT(M(f_tfree, UINT),
								  M(f_tinode, ULONG))))),
	CALL(utime, ON_FILE, ARGS(PATH, IN(STRUCT(M(actime, DATE), M(modtime, DATE))))),
	CALL(utimes, ON_FILE, ARGS(PATH, TIMEVALS)),
	CALL(futimesat, ON_BOTH, ARGS(DIRFD, PATH, TIMEVALS)),
	CALL(utimensat, ON_BOTH, ARGS(DIRFD, PATH, TIMESPECS, FLAGS(at))),
	{}
};
/* clang-format on */
