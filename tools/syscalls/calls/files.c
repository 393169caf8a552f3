// SPDX-License-Identifier: GPL-2.0-only
/* Opening, reading, writing, naming and mounting. */
#include <inttypes.h>
#include <linux/fcntl.h>
#include <linux/mount.h>
#include <linux/stat.h>
#include <sys/param.h>

#include "syscalls/shapes.h"

#define HANDLE_BYTES 128
#define FILE_TYPE 0170000
#define MOUNT_MAGIC_MASK 0xffff0000

const struct ktrace_shape ktrace_open_shape = { FIELD(O_ACCMODE, open_access, open) };
const struct ktrace_shape ktrace_iovec_in_shape = { STRUCT_OF(
	M(iov_base, BUFFER(ktrace_print_buffer, 1)), M(iov_len, ULONG)) };
const struct ktrace_shape ktrace_iovec_out_shape = { STRUCT_OF(
	M(iov_base, BUFFER(ktrace_print_buffer, 1, .by_result = true)), M(iov_len, ULONG)) };

static bool has_mode(const struct ktrace_view *view, uint64_t mode)
{
	return mode || view->frame[0] & (O_CREAT | __O_TMPFILE);
}

static const struct ktrace_shape open_how = { STRUCT_OF(
	M(flags, SHAPE(.print = ktrace_print_flags, BYTES(8), .field = O_ACCMODE,
		       .field_names = NAMES(open_access), .names = NAMES(open))),
	IF(has_mode, mode, CUSTOM(ktrace_print_octal, BYTES(8))),
	M(resolve, FLAGS_OF(8, resolve))) };

/* Entries are counted for an abbreviated call too, so all of them are captured. */
static void capture_entries(struct ktrace_capture *capture, const struct ktrace_shape *shape,
			    unsigned int index)
{
	ktrace_capture_bytes(capture, ktrace_capture_value(capture, index), capture->result, 0, 0);
}

/* The older form has the type in its last byte, and @word is the size of a long. */
static void put_entry(struct ktrace_view *view, const char *entry, size_t size, size_t word,
		      bool is_old)
{
	const char *name = entry + 2 * word + 2 + !is_old;
	size_t length = strnlen(name, entry + size - name);

	putf(view, "{d_ino=%" PRIu64 ", d_off=%" PRIu64 ", d_reclen=%zu, ",
	     ktrace_load(entry, word, false), ktrace_load(entry + word, word, false), size);
	if (is_old) {
		put(view, "d_name=");
		ktrace_put_quoted(view, name, length, 0);
		put(view, ", ");
	}
	put(view, "d_type=");
	ktrace_put_enum(view, NAMES(entry_type),
			(unsigned char)(is_old ? entry[size - 1] : name[-1]));
	if (!is_old) {
		put(view, ", d_name=");
		ktrace_put_quoted(view, name, length, 0);
	}
	put(view, "}");
}

static void print_entries(struct ktrace_view *view, const struct ktrace_shape *shape,
			  uint64_t value)
{
	const struct ktrace_field *field = ktrace_find(view, value, view->result, 0);
	size_t word = shape->target->size[view->model], count = 0, at = 0, size;
	bool is_listed = !(view->manner & KTRACE_ABBREVIATED);

	if (!field || !(view->manner & KTRACE_VERBOSE)) {
		ktrace_put_address(view, value);
		return;
	}
	if (is_listed)
		put(view, "[");
	for (; at + 2 * word + 4 <= field->size; at += size, count++) {
		const char *entry = (const char *)(field + 1) + at;

		size = ktrace_load(entry + 2 * word, 2, false);
		if (size < 2 * word + 4 || size > field->size - at)
			break;
		if (is_listed && count)
			put(view, ", ");
		if (is_listed)
			put_entry(view, entry, size, word, shape->target == ULONG);
	}
	if (is_listed)
		ktrace_text_string(view->text, at < view->result ? ", ...]" : "]");
	else
		putf(view, "%#" PRIx64 " /* %zu%s entries */", value, count,
		     at < view->result ? "+" : "");
}

/* A value that is a string prints without its NUL. */
static void print_attribute(struct ktrace_view *view, const struct ktrace_shape *shape,
			    uint64_t value)
{
	size_t length = ktrace_length_of(view, shape);
	const char *bytes =
		length - 1 <= view->style->string_limit ? ktrace_peek(view, value, length) : NULL;

	if (shape->is_late && !view->frame[shape->length])
		ktrace_put_address(view, value);
	else if (bytes && !bytes[length - 1] && view->style->hex != KTRACE_HEX_BINARY &&
		 view->style->hex != KTRACE_HEX_ALWAYS)
		ktrace_put_quoted(view, bytes, length - 1, 0);
	else
		ktrace_print_buffer(view, shape, value);
}

static void print_attribute_list(struct ktrace_view *view, const struct ktrace_shape *shape,
				 uint64_t value)
{
	if (view->frame[shape->length])
		ktrace_print_buffer(view, shape, value);
	else
		ktrace_put_address(view, value);
}

static void print_mount_flags(struct ktrace_view *view, const struct ktrace_shape *shape,
			      uint64_t value)
{
	if ((value & MOUNT_MAGIC_MASK) == MS_MGC_VAL) {
		value &= ~MOUNT_MAGIC_MASK;
		ktrace_text_string(view->text, value ? "MS_MGC_VAL|" : "MS_MGC_VAL");
		if (!value)
			return;
	}
	ktrace_put_flags(view, NAMES(mount), value);
}

/* A mount's type or data, which the kernel ignores under the flags in @field. */
static void print_mount_string(struct ktrace_view *view, const struct ktrace_shape *shape,
			       uint64_t value)
{
	uint64_t flags = view->args[3];

	if ((flags & MOUNT_MAGIC_MASK) == MS_MGC_VAL)
		flags &= ~MOUNT_MAGIC_MASK;
	if (flags & shape->field && (shape->field & MS_REMOUNT || !(flags & MS_REMOUNT)))
		ktrace_put_address(view, value);
	else
		ktrace_print_string(view, shape, value);
}

struct handle {
	uint32_t size;
	int32_t type;
	char bytes[];
};

static void capture_handle(struct ktrace_capture *capture, const struct ktrace_shape *shape,
			   unsigned int index)
{
	uint16_t address = ktrace_capture_value(capture, index);
	uint16_t size = ktrace_capture_load(capture, address, 0, sizeof(uint32_t));

	ktrace_capture_bytes(capture, address, ktrace_capture_least(capture, size, 0, HANDLE_BYTES),
			     sizeof(struct handle), 0);
}

static void print_handle(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	const struct handle *before = ktrace_peek_before(view, value, sizeof(*before));
	const struct handle *handle = ktrace_peek_or_print(view, value, sizeof(*handle));
	size_t size = handle ? MIN(handle->size, HANDLE_BYTES) : 0;

	if (!handle)
		return;
	put(view, "{handle_bytes=");
	if (before && before->size != handle->size)
		putf(view, "%u => ", before->size);
	ktrace_text_unsigned(view->text, handle->size);
	if (!(shape->is_late && view->error) &&
	    (handle = ktrace_peek(view, value, sizeof(*handle) + size))) {
		putf(view, ", handle_type=%d, f_handle=", handle->type);
		ktrace_put_quoted(view, handle->bytes, size, KTRACE_HEX_ALWAYS);
	}
	put(view, "}");
}

/* _llseek() takes the high half first. */
static void print_split_offset(struct ktrace_view *view, const struct ktrace_shape *shape,
			       uint64_t value)
{
	ktrace_text_signed(view->text, view->args[1] << 32 | value);
}

/* clang-format off */
#define READS		(ON_FD | KTRACE_CALL_READS)
#define WRITES		(ON_FD | KTRACE_CALL_WRITES)
#define CREATES		.mask = O_CREAT | __O_TMPFILE
#define AT_FLAGS	FLAGS(at)
#define FILE_MODE	CUSTOM(ktrace_print_mode, BYTES(2))
#define DEVICE		CUSTOM(ktrace_print_device, BYTES(4))
#define ENTRIES(word)	REFERENCE(print_entries, capture_entries, LATE, .target = word)
#define HANDLE(...)	REFERENCE(print_handle, capture_handle, __VA_ARGS__)
#define VALUE_IN	BUFFER(print_attribute, 3)
#define VALUE_OUT	BUFFER(print_attribute, 3, LATE, .by_result = true)
#define LIST_OUT	BUFFER(print_attribute_list, 2, LATE, .by_result = true)
#define NOT_NEW		(MS_BIND | MS_MOVE | MS_SHARED | MS_PRIVATE | MS_SLAVE | MS_UNBINDABLE)
#define MOUNT_STRING(unless) REFERENCE(print_mount_string, ktrace_capture_string, .field = (unless))
#define NODE(index, ...) ARGS(__VA_ARGS__, FILE_MODE, DEVICE), .mask = FILE_TYPE, VARIANTS(index, \
	WHEN(0, ARGS(__VA_ARGS__, FILE_MODE)), WHEN(0010000, ARGS(__VA_ARGS__, FILE_MODE)), \
	WHEN(0100000, ARGS(__VA_ARGS__, FILE_MODE)), WHEN(0140000, ARGS(__VA_ARGS__, FILE_MODE)))

const struct ktrace_description ktrace_file_calls[] = {
	CALL(open, ON_BOTH, ARGS(PATH, OPEN_FLAGS, MODE), NEW_FD, CREATES,
	     VARIANTS(1, WHEN(0, ARGS(PATH, OPEN_FLAGS), NEW_FD))),
	CALL(openat, ON_BOTH, ARGS(DIRFD, PATH, OPEN_FLAGS, MODE), NEW_FD, CREATES,
	     VARIANTS(2, WHEN(0, ARGS(DIRFD, PATH, OPEN_FLAGS), NEW_FD))),
	CALL(openat2, ON_BOTH, ARGS(DIRFD, PATH, IN(&open_how), ULONG), NEW_FD),
	CALL(creat, ON_BOTH, ARGS(PATH, MODE), NEW_FD),
	CALL(name_to_handle_at, ON_BOTH, ARGS(DIRFD, PATH, HANDLE(BOTH, .is_late = true,
	     .written = KTRACE_ON_ANY), OUT(INT), AT_FLAGS)),
	CALL(open_by_handle_at, ON_FD, ARGS(FD, HANDLE(), OPEN_FLAGS), NEW_FD),
	CALL(close, ON_FD, ARGS(FD)),
	CALL(close_range, 0, ARGS(UINT, UINT, FLAGS(close_range))),
	CALL(dup, ON_FD, ARGS(FD), NEW_FD),
	CALL(dup2, ON_FD, ARGS(FD, FD), NEW_FD),
	CALL(dup3, ON_FD, ARGS(FD, FD, FLAGS(open)), NEW_FD),
	CALL(pipe, ON_FD, ARGS(ARRAY(FD, .count = 2, LATE))),
	CALL(pipe2, ON_FD, ARGS(ARRAY(FD, .count = 2, LATE), FLAGS(open))),
	CALL(memfd_create, ON_FD, ARGS(STRING, FLAGS(memfd)), NEW_FD),
	CALL(memfd_secret, ON_FD, ARGS(FLAGS(open)), NEW_FD),

	CALL(read, READS, ARGS(FD, DATA_OUT(2), ULONG)),
	CALL(write, WRITES, ARGS(FD, DATA_IN(2), ULONG)),
	CALL(pread64, READS, ARGS(FD, DATA_OUT(2), ULONG, S64)),
	CALL(pwrite64, WRITES, ARGS(FD, DATA_IN(2), ULONG, S64)),
	CALL(readv, READS, ARGS(FD, IOVEC_OUT(2), ULONG)),
	CALL(writev, WRITES, ARGS(FD, IOVEC_IN(2), ULONG)),
	CALL(preadv, READS, ARGS(FD, IOVEC_OUT(2), ULONG, S64, ABSENT)),
	CALL(pwritev, WRITES, ARGS(FD, IOVEC_IN(2), ULONG, S64, ABSENT)),
	CALL(preadv_i386, READS, ARGS(FD, IOVEC_OUT(2), ULONG, S64)),
	CALL(pwritev_i386, WRITES, ARGS(FD, IOVEC_IN(2), ULONG, S64)),
	CALL(preadv2, READS, ARGS(FD, IOVEC_OUT(2), ULONG, S64, ABSENT, FLAGS(read_write))),
	CALL(pwritev2, WRITES, ARGS(FD, IOVEC_IN(2), ULONG, S64, ABSENT, FLAGS(read_write))),
	CALL(preadv2_i386, READS, ARGS(FD, IOVEC_OUT(2), ULONG, S64, FLAGS(read_write))),
	CALL(pwritev2_i386, WRITES, ARGS(FD, IOVEC_IN(2), ULONG, S64, FLAGS(read_write))),
	CALL(lseek, ON_FD, ARGS(FD, LONG, ENUM(seek))),
	CALL(_llseek, ON_FD, ARGS(FD, ABSENT, CUSTOM(print_split_offset, BYTES(4)), OUT(U64),
				  ENUM(seek))),
	CALL(sendfile, ON_FD | KTRACE_CALL_NET, ARGS(FD, FD, CHANGED(ULONG), ULONG)),
	CALL(sendfile64, ON_FD | KTRACE_CALL_NET, ARGS(FD, FD, CHANGED(U64), ULONG)),
	CALL(copy_file_range, ON_FD, ARGS(FD, IN(S64), FD, IN(S64), ULONG, UINT)),
	CALL(splice, ON_FD, ARGS(FD, IN(S64), FD, IN(S64), ULONG, FLAGS(splice))),
	CALL(tee, ON_FD, ARGS(FD, FD, ULONG, FLAGS(splice))),
	CALL(vmsplice, WRITES, ARGS(FD, IOVEC_IN(2), ULONG, FLAGS(splice))),

	CALL(truncate, ON_FILE, ARGS(PATH, ULONG)),
	CALL(truncate64, ON_FILE, ARGS(PATH, U64)),
	CALL(ftruncate, ON_FD, ARGS(FD, ULONG)),
	CALL(ftruncate64, ON_FD, ARGS(FD, U64)),
	CALL(fallocate, ON_FD, ARGS(FD, FLAGS(fallocate), S64, S64)),
	CALL(fadvise64, ON_FD, ARGS(FD, S64, ULONG, ENUM(fadvise))),
	CALL(fadvise64_64, ON_FD, ARGS(FD, S64, S64, ENUM(fadvise))),
	/* 32-bit arm starts a 64-bit argument in an even register. */
	CALL(pread64_arm, READS, ARGS(FD, DATA_OUT(2), ULONG, ABSENT, S64)),
	CALL(pwrite64_arm, WRITES, ARGS(FD, DATA_IN(2), ULONG, ABSENT, S64)),
	CALL(truncate64_arm, ON_FILE, ARGS(PATH, ABSENT, U64)),
	CALL(ftruncate64_arm, ON_FD, ARGS(FD, ABSENT, U64)),
	CALL(readahead_arm, ON_FD, ARGS(FD, ABSENT, S64, ULONG)),
	CALL(arm_fadvise64_64, ON_FD, ARGS(FD, ENUM(fadvise), S64, S64)),
	CALL(arm_sync_file_range, ON_FD, ARGS(FD, FLAGS(sync_range), S64, S64)),
	CALL(readahead, ON_FD, ARGS(FD, S64, ULONG)),
	CALL(cachestat, ON_FD, ARGS(FD, IN(STRUCT(M(off, HEX_OF(8)), M(len, U64))), ADDRESS,
				    HEX_OF(4))),
	CALL(flock, ON_FD, ARGS(FD, FLAGS(flock))),
	CALL(sync, 0, NO_ARGS),
	CALL(syncfs, ON_FD, ARGS(FD)),
	CALL(fsync, ON_FD, ARGS(FD)),
	CALL(fdatasync, ON_FD, ARGS(FD)),
	CALL(sync_file_range, ON_FD, ARGS(FD, S64, S64, FLAGS(sync_range))),

	CALL(getdents, ON_FD, ARGS(FD, ENTRIES(ULONG), UINT)),
	CALL(getdents64, ON_FD, ARGS(FD, ENTRIES(U64), UINT)),
	CALL(readdir, ON_FD, ARGS(FD, ADDRESS, UINT)),
	CALL(getcwd, ON_FILE, ARGS(BUFFER(ktrace_print_path_buffer, 1, LATE, .by_result = true),
				   ULONG)),
	CALL(chdir, ON_FILE, ARGS(PATH)),
	CALL(fchdir, ON_FD, ARGS(FD)),
	CALL(chroot, ON_FILE, ARGS(PATH)),
	CALL(mkdir, ON_FILE, ARGS(PATH, MODE)),
	CALL(mkdirat, ON_BOTH, ARGS(DIRFD, PATH, MODE)),
	CALL(rmdir, ON_FILE, ARGS(PATH)),
	CALL(mknod, ON_FILE, NODE(1, PATH)),
	CALL(mknodat, ON_BOTH, NODE(2, DIRFD, PATH)),
	CALL(link, ON_FILE, ARGS(PATH, PATH)),
	CALL(linkat, ON_BOTH, ARGS(DIRFD, PATH, DIRFD, PATH, AT_FLAGS)),
	CALL(unlink, ON_FILE, ARGS(PATH)),
	CALL(unlinkat, ON_BOTH, ARGS(DIRFD, PATH, AT_FLAGS)),
	CALL(symlink, ON_FILE, ARGS(PATH, PATH)),
	CALL(symlinkat, ON_BOTH, ARGS(PATH, DIRFD, PATH)),
	CALL(readlink, ON_FILE, ARGS(PATH, DATA_OUT(2), ULONG)),
	CALL(readlinkat, ON_BOTH, ARGS(DIRFD, PATH, DATA_OUT(3), ULONG)),
	CALL(rename, ON_FILE, ARGS(PATH, PATH)),
	CALL(renameat, ON_BOTH, ARGS(DIRFD, PATH, DIRFD, PATH)),
	CALL(renameat2, ON_BOTH, ARGS(DIRFD, PATH, DIRFD, PATH, FLAGS(rename))),

	CALL(access, ON_FILE, ARGS(PATH, FLAGS(access))),
	CALL(faccessat, ON_BOTH, ARGS(DIRFD, PATH, FLAGS(access))),
	CALL(faccessat2, ON_BOTH, ARGS(DIRFD, PATH, FLAGS(access), FLAGS(access_at))),
	CALL(umask, 0, ARGS(MODE), .result = MODE),
	CALL(chmod, ON_FILE, ARGS(PATH, MODE)),
	CALL(fchmod, ON_FD, ARGS(FD, MODE)),
	CALL(fchmodat, ON_BOTH, ARGS(DIRFD, PATH, MODE)),
	CALL(fchmodat2, ON_BOTH, ARGS(DIRFD, PATH, MODE, AT_FLAGS)),
	CALL(chown, ON_FILE, ARGS(PATH, ID, ID)),
	CALL(lchown, ON_FILE, ARGS(PATH, ID, ID)),
	CALL(fchown, ON_FD, ARGS(FD, ID, ID)),
	CALL(fchownat, ON_BOTH | KTRACE_CALL_WIDE, ARGS(DIRFD, PATH, ID, ID, AT_FLAGS)),

	CALL(setxattr, ON_FILE, ARGS(PATH, STRING, VALUE_IN, ULONG, FLAGS(xattr))),
	CALL(lsetxattr, ON_FILE, ARGS(PATH, STRING, VALUE_IN, ULONG, FLAGS(xattr))),
	CALL(fsetxattr, ON_FD, ARGS(FD, STRING, VALUE_IN, ULONG, FLAGS(xattr))),
	CALL(getxattr, ON_FILE, ARGS(PATH, STRING, VALUE_OUT, ULONG)),
	CALL(lgetxattr, ON_FILE, ARGS(PATH, STRING, VALUE_OUT, ULONG)),
	CALL(fgetxattr, ON_FD, ARGS(FD, STRING, VALUE_OUT, ULONG)),
	CALL(listxattr, ON_FILE, ARGS(PATH, LIST_OUT, ULONG)),
	CALL(llistxattr, ON_FILE, ARGS(PATH, LIST_OUT, ULONG)),
	CALL(flistxattr, ON_FD, ARGS(FD, LIST_OUT, ULONG)),
	CALL(removexattr, ON_FILE, ARGS(PATH, STRING)),
	CALL(lremovexattr, ON_FILE, ARGS(PATH, STRING)),
	CALL(fremovexattr, ON_FD, ARGS(FD, STRING)),

	CALL(mount, ON_FILE, ARGS(PATH, PATH, MOUNT_STRING(NOT_NEW | MS_REMOUNT),
				  CUSTOM(print_mount_flags, LONG_BYTES), MOUNT_STRING(NOT_NEW))),
	CALL(umount, ON_FILE, ARGS(PATH)),
	CALL(umount2, ON_FILE, ARGS(PATH, FLAGS(umount))),
	CALL(pivot_root, ON_FILE, ARGS(PATH, PATH)),
	CALL(open_tree, ON_BOTH, ARGS(DIRFD, PATH, FLAGS(open_tree)), NEW_FD),
	CALL(move_mount, ON_BOTH, ARGS(DIRFD, PATH, DIRFD, PATH, FLAGS(move_mount))),
	CALL(fsopen, ON_FD, ARGS(STRING, FLAGS(fsopen)), NEW_FD),
	CALL(fspick, ON_BOTH, ARGS(DIRFD, PATH, FLAGS(fspick)), NEW_FD),
	CALL(fsmount, ON_FD, ARGS(FD, FLAGS(fsmount), FLAGS(mount_attribute)), NEW_FD),
	CALL(fsconfig, ON_BOTH, ARGS(FD, ENUM(fsconfig), STRING, ADDRESS, INT), VARIANTS(1,
	     WHEN(FSCONFIG_SET_STRING, ARGS(FD, ENUM(fsconfig), STRING, STRING, INT)),
	     WHEN(FSCONFIG_SET_PATH, ARGS(FD, ENUM(fsconfig), STRING, PATH, DIRFD)),
	     WHEN(FSCONFIG_SET_FD, ARGS(FD, ENUM(fsconfig), STRING, ADDRESS, FD)))),
	CALL(mount_setattr, ON_BOTH, ARGS(DIRFD, PATH, AT_FLAGS,
	     IN(STRUCT(M(attr_set, FLAGS_OF(8, mount_attribute)),
		       M(attr_clr, FLAGS_OF(8, mount_attribute)),
		       M(propagation, FLAGS_OF(8, mount)), M(userns_fd, U64))), ULONG)),
	CALL(statmount, 0, ARGS(ADDRESS, ADDRESS, ULONG, HEX_OF(4))),
	CALL(listmount, 0, ARGS(ADDRESS, ARRAY(HEX_OF(8), .length = 2, LATE, .by_result = true),
				ULONG, HEX_OF(4))),
	{}
};
/* clang-format on */
