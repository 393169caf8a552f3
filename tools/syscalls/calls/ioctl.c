// SPDX-License-Identifier: GPL-2.0-only
#include <asm/ioctls.h>
#include <asm/termbits.h>
#include <inttypes.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/nsfs.h>
#include <linux/random.h>
#include <linux/sockios.h>

#include "syscalls/shapes.h"

#define ETHERNET_BYTES 6
#define INTERFACE_NAME_BYTES 16

/* Drivers share some numbers, so all of a number's names print. */
static void print_request(struct ktrace_view *view, const struct ktrace_shape *shape,
			  uint64_t value)
{
	static const char *const directions[] = { "_IOC_NONE", "_IOC_WRITE", "_IOC_READ",
						  "_IOC_READ|_IOC_WRITE" };
	const char *separator = "";

	if (!ktrace_name_begin(view, 'x', value))
		return;
	for (const struct ktrace_constant *name = NAMES(ioctl)->list; name->length; name++) {
		if ((uint32_t)name->value != value)
			continue;
		ktrace_text_string(view->text, separator);
		ktrace_text_add(view->text, name->name, name->length);
		separator = " or ";
	}
	if (!*separator)
		putf(view, "_IOC(%s, %#" PRIx64 ", %#" PRIx64 ", %#" PRIx64 ")",
		     directions[_IOC_DIR(value)], _IOC_TYPE(value), _IOC_NR(value),
		     _IOC_SIZE(value));
	ktrace_name_end(view);
}

static void put_fields(struct ktrace_view *view, const struct ktrace_names *names, uint64_t value)
{
	uint64_t rest = ktrace_put_bits(view, names, value, "");

	if (rest)
		putf(view, "%s%#" PRIx64, rest == value ? "" : "|", rest);
}

static void print_modes(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	if (ktrace_name_begin(view, 'x', value)) {
		put_fields(view, shape->names, value);
		ktrace_name_end(view);
	}
}

static void print_output_modes(struct ktrace_view *view, const struct ktrace_shape *shape,
			       uint64_t value)
{
	static const struct {
		const char *name;
		unsigned int mask;
	} delays[] = { { "NL", NLDLY }, { "CR", CRDLY }, { "TAB", TABDLY },
		       { "BS", BSDLY }, { "VT", VTDLY }, { "FF", FFDLY } };

	for (size_t i = 0; i < ARRAY_SIZE(delays); i++) {
		unsigned int mask = delays[i].mask, delay = value & mask;

		if (ktrace_name_begin(view, 'x', delay)) {
			if (mask == TABDLY && delay == XTABS)
				put(view, "XTABS");
			else
				putf(view, "%s%u", delays[i].name, delay >> __builtin_ctz(mask));
			ktrace_name_end(view);
		}
		put(view, "|");
		value &= ~mask;
	}
	print_modes(view, shape, value);
}

static void print_control_modes(struct ktrace_view *view, const struct ktrace_shape *shape,
				uint64_t value)
{
	ktrace_put_enum(view, NAMES(terminal_speed), value & CBAUD);
	put(view, "|");
	if (value & CIBAUD) {
		ktrace_put_enum(view, NAMES(terminal_speed), (value & CIBAUD) >> IBSHIFT);
		put(view, "<<IBSHIFT|");
	}
	ktrace_put_enum(view, NAMES(terminal_size), value & CSIZE);
	put(view, "|");
	print_modes(view, shape, value & ~(CBAUD | CIBAUD | CSIZE));
}

static void print_keys(struct ktrace_view *view, const struct ktrace_shape *shape,
		       const void *bytes)
{
	for (unsigned int i = 0; i < shape->count; i++) {
		const struct ktrace_constant *key = ktrace_names_find(NAMES(terminal_key), i);

		ktrace_text_string(view->text, i ? ", [" : "[[");
		if (key)
			ktrace_text_string(view->text, key->name);
		else
			ktrace_text_unsigned(view->text, i);
		putf(view, "]=%#x", ((const unsigned char *)bytes)[i]);
	}
	put(view, "]");
}

static void print_hardware(struct ktrace_view *view, const struct ktrace_shape *shape,
			   const void *bytes)
{
	put(view, "{sa_family=");
	ktrace_put_object(view, ENUM_OF(2, hardware), bytes);
	put(view, ", sa_data=");
	ktrace_put_hardware_address(view, bytes + sizeof(uint16_t), ETHERNET_BYTES);
	put(view, "}");
}

#define NAME CHARS(INTERFACE_NAME_BYTES)
#define SOCKADDR (&ktrace_sockaddr_shape)
#define NAMED_WITH(member, type) STRUCT(M(ifr_name, NAME), M(member, type))

static const struct ktrace_shape listed = { .size = { 40, 32, 32 },
					    STRUCT_OF(M(ifr_name, NAME), M(ifr_addr, SOCKADDR)) };

/* A struct ifconf: a size in bytes, and a pointer. */
static void capture_interfaces(struct ktrace_capture *capture, const struct ktrace_shape *shape,
			       unsigned int index)
{
	unsigned int word = ktrace_model_long(capture->syscall->model);
	uint16_t address = ktrace_capture_value(capture, index), size;

	ktrace_capture_bytes(capture, address, 0, 2 * word, 0);
	if (capture->phase == KTRACE_AT_ENTRY)
		return;
	size = ktrace_capture_load(capture, address, 0, sizeof(int));
	ktrace_capture_bytes(capture, ktrace_capture_load(capture, address, word, word), size, 0,
			     0);
}

static void put_list_size(struct ktrace_view *view, unsigned int size)
{
	putf(view, "%u /* %u * sizeof(struct ifreq) */", size, size / listed.size[view->model]);
}

static void print_interfaces(struct ktrace_view *view, const struct ktrace_shape *shape,
			     uint64_t value)
{
	size_t word = ktrace_model_long(view->model);
	const unsigned int *before = ktrace_peek_before(view, value, sizeof(*before));
	const unsigned int *after = ktrace_peek_or_print(view, value, 2 * word);
	uint64_t list;

	if (!after)
		return;
	list = ktrace_load((const char *)after + word, word, false);
	put(view, "{ifc_len=");
	if (list && before && *before != *after) {
		put_list_size(view, *before);
		put(view, " => ");
	}
	put_list_size(view, *after);
	put(view, ", ifc_buf=");
	ktrace_put_array(view, &listed, list, *after / listed.size[view->model]);
	put(view, "}");
}

/* clang-format off */
static const struct ktrace_names disciplines = { (const struct ktrace_constant[]){
	NAMED(0, N_TTY), {} }, "N_???" };

#define MODES(printer, set) CUSTOM(printer, BYTES(4), .names = NAMES(set))

static const struct ktrace_shape termios = { STRUCT_OF(
	M(c_iflag, MODES(print_modes, terminal_input)),
	M(c_oflag, MODES(print_output_modes, terminal_output)),
	M(c_cflag, MODES(print_control_modes, terminal_control)),
	M(c_lflag, MODES(print_modes, terminal_local)),
	DETAIL(c_line, CUSTOM(ktrace_print_enum, BYTES(1), .names = &disciplines)),
	DETAIL(c_cc, SHAPE(.print_bytes = print_keys, .target = UNSIGNED(1), .count = NCCS))) };

static const struct ktrace_shape window = { STRUCT_OF(
	M(ws_row, UNSIGNED(2)), M(ws_col, UNSIGNED(2)), M(ws_xpixel, UNSIGNED(2)),
	M(ws_ypixel, UNSIGNED(2))) };

static const struct ktrace_shape named = { STRUCT_OF(M(ifr_name, NAME)) };

#define INDEX			AT(INTERFACE_NAME_BYTES, ifr_ifindex, INT)
#define SETTING(what, member, type) ON(SIOCSIF##what, IN(NAMED_WITH(member, type))), \
				    ON(SIOCGIF##what, ANSWERED(&named, NAMED_WITH(member, type)))
#define EXTENDED(extents)	STRUCT(M(fsx_xflags, FLAGS(inode_extended)), M(fsx_extsize, UINT), \
				       extents, M(fsx_projid, HEX_OF(4)), M(fsx_cowextsize, UINT))
#define IOCTL(...)		ARGS(FD, CUSTOM(print_request, BYTES(4)), __VA_ARGS__)
#define ON(request, ...)	WHEN(request, IOCTL(__VA_ARGS__))

static const struct ktrace_variant requests[] = {
	ON(TCGETS, OUT(&termios)), ON(TCSETS, IN(&termios)), ON(TCSETSW, IN(&termios)),
	ON(TCSETSF, IN(&termios)), ON(TIOCGWINSZ, OUT(&window)), ON(TIOCSWINSZ, IN(&window)),
	ON(TIOCGPGRP, OUT(PID)), ON(TIOCSPGRP, IN(PID)), ON(TIOCGSID, OUT(PID)),
	ON(TIOCGPTN, OUT(INT)), ON(TIOCSPTLCK, IN(INT)), ON(TIOCGPTLCK, OUT(INT)),
	ON(TIOCPKT, IN(INT)), ON(TIOCGETD, OUT(INT)), ON(TIOCSETD, IN(INT)), ON(TIOCOUTQ, OUT(INT)),
	ON(TIOCSCTTY, INT), ON(TIOCNOTTY), ON(TIOCEXCL), ON(TIOCNXCL), ON(TIOCCONS),
	ON(TIOCSBRK), ON(TIOCCBRK), ON(TCSBRK, INT), ON(TCSBRKP, INT),
	ON(TCXONC, ENUM(terminal_flow)), ON(TCFLSH, ENUM(terminal_flush)),
	ON(TIOCMGET, OUT(FLAGS(modem))), ON(TIOCMSET, IN(FLAGS(modem))),
	ON(TIOCMBIS, IN(FLAGS(modem))), ON(TIOCMBIC, IN(FLAGS(modem))),

	ON(FIONREAD, OUT(INT)), ON(FIONBIO, IN(INT)), ON(FIOASYNC, IN(INT)), ON(FIOCLEX),
	ON(FIONCLEX), ON(FIFREEZE), ON(FITHAW), ON(FICLONE, INT),
	ON(FICLONERANGE, IN(STRUCT(M(src_fd, S64), M(src_offset, U64), M(src_length, U64),
				   M(dest_offset, U64)))),
	ON(FITRIM, IN(STRUCT(M(start, HEX_OF(8)), M(len, U64), M(minlen, U64)))),
	ON(FS_IOC_FIEMAP, IN(STRUCT(M(fm_start, U64), M(fm_length, U64),
				    M(fm_flags, FLAGS(extent_query)), PAD(UINT),
				    M(fm_extent_count, UINT)))),
	ON(FS_IOC_FSGETXATTR, OUT(EXTENDED(M(fsx_nextents, UINT)))),
	ON(FS_IOC_FSSETXATTR, IN(EXTENDED(PAD(UINT)))),
	ON(FS_IOC_GETFLAGS, OUT(FLAGS(inode))), ON(FS_IOC_SETFLAGS, IN(FLAGS(inode))),
	ON(FS_IOC32_GETFLAGS, OUT(FLAGS(inode))), ON(FS_IOC32_SETFLAGS, IN(FLAGS(inode))),

	ON(BLKGETSIZE64, OUT(U64)), ON(BLKGETSIZE, OUT(ULONG)), ON(BLKSSZGET, OUT(INT)),
	ON(BLKPBSZGET, OUT(UINT)), ON(BLKBSZGET, OUT(INT)), ON(BLKROGET, OUT(INT)),
	ON(BLKIOMIN, OUT(UINT)), ON(BLKIOOPT, OUT(UINT)), ON(BLKALIGNOFF, OUT(INT)),
	ON(BLKFLSBUF), ON(BLKRRPART),
	ON(BLKDISCARD, ARRAY(U64, .count = 2)), ON(BLKZEROOUT, ARRAY(U64, .count = 2)),
	ON(BLKROSET, IN(INT)), ON(BLKROTATIONAL, OUT(UNSIGNED(2))), ON(BLKDISCARDZEROES, OUT(UINT)),
	ON(RNDGETENTCNT, OUT(INT)),

	WHEN(NS_GET_USERNS, IOCTL(), NEW_FD), WHEN(NS_GET_PARENT, IOCTL(), NEW_FD),
	ON(NS_GET_OWNER_UID, OUT(ID_OF(4))),
	WHEN(NS_GET_NSTYPE, IOCTL(), EXPLAINED(INT, "", FLAGS(unshare))),

	SETTING(FLAGS, ifr_flags, FLAGS_OF(2, interface)), SETTING(MTU, ifr_mtu, INT),
	SETTING(METRIC, ifr_metric, INT), SETTING(TXQLEN, ifr_qlen, INT),
	SETTING(ADDR, ifr_addr, SOCKADDR), SETTING(NETMASK, ifr_netmask, SOCKADDR),
	SETTING(DSTADDR, ifr_dstaddr, SOCKADDR), SETTING(BRDADDR, ifr_broadaddr, SOCKADDR),
	SETTING(HWADDR, ifr_hwaddr, SHAPE(.print_bytes = print_hardware, BYTES(16))),
	SETTING(MAP, ifr_map, STRUCT(M(mem_start, HEX), M(mem_end, HEX), M(base_addr, HEX_OF(2)),
				     M(irq, HEX_OF(1)), M(dma, HEX_OF(1)), M(port, HEX_OF(1)))),
	ON(SIOCGIFINDEX, ANSWERED(&named, NAMED_WITH(ifr_ifindex, INT))),
	ON(SIOCGIFNAME, ANSWERED(SHAPE(BYTES(20), STRUCT_OF(INDEX)),
				 SHAPE(BYTES(20), STRUCT_OF(INDEX, AT(0, ifr_name, NAME))))),
	ON(SIOCGIFCONF, REFERENCE(print_interfaces, capture_interfaces, BOTH, .is_late = true)),
	{}
};

const struct ktrace_description ktrace_ioctl_calls[] = {
	CALL(ioctl, ON_FD, IOCTL(HEX), .selector = 1, .variants = requests),
	{}
};
/* clang-format on */
