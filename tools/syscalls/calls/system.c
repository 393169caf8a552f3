// SPDX-License-Identifier: GPL-2.0-only
/* The machine as a whole, and the calls that fit nowhere else. */
#include <linux/keyctl.h>
#include <sys/swap.h>

#include "syscalls/constants/unexported.h"
#include "syscalls/shapes.h"

#define NAME_BYTES 65

static void print_padded(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	putf(view, "%#08x", (unsigned int)value);
}

/* The bit fields of a struct user_desc, the first of which is named by its member. */
static void print_segment_bits(struct ktrace_view *view, const struct ktrace_shape *shape,
			       uint64_t value)
{
	unsigned int bits = value;

	putf(view,
	     "%u, contents=%u, read_exec_only=%u, limit_in_pages=%u, seg_not_present=%u, useable=%u",
	     bits & 1, bits >> 1 & 3, bits >> 3 & 1, bits >> 4 & 1, bits >> 5 & 1, bits >> 6 & 1);
}

static void print_chosen_entry(struct ktrace_view *view, const struct ktrace_shape *shape,
			       uint64_t value)
{
	const uint32_t *entry = ktrace_peek(view, view->args[0], sizeof(*entry));

	ktrace_text_unsigned(view->text, value);
	if (entry)
		putf(view, " (entry_number=%u)", *entry);
}

static void print_log_action(struct ktrace_view *view, const struct ktrace_shape *shape,
			     uint64_t value)
{
	const struct ktrace_constant *action = ktrace_names_find(NAMES(log_action), value);

	ktrace_text_unsigned(view->text, value);
	if (view->style->naming != KTRACE_NAMING_NUMBERS)
		putf(view, " /* %s */", action ? action->name : NAMES(log_action)->unknown);
}

static void print_swap_flags(struct ktrace_view *view, const struct ktrace_shape *shape,
			     uint64_t value)
{
	if (value & ~SWAP_FLAG_PRIO_MASK) {
		ktrace_put_flags(view, NAMES(swap), value & ~SWAP_FLAG_PRIO_MASK);
		put(view, "|");
	}
	ktrace_text_unsigned(view->text, value & SWAP_FLAG_PRIO_MASK);
}

/* clang-format off */
static const struct ktrace_shape segment = { STRUCT_OF(
	M(entry_number, INT), M(base_addr, CUSTOM(print_padded, BYTES(4))),
	M(limit, CUSTOM(print_padded, BYTES(4))), M(seg_32bit, CUSTOM(print_segment_bits, BYTES(4)))) };

static const struct ktrace_shape sysinfo = { STRUCT_OF(
	M(uptime, ULONG), M(loads, ELEMENTS(ULONG, 3)), M(totalram, ULONG), M(freeram, ULONG),
	M(sharedram, ULONG), M(bufferram, ULONG), M(totalswap, ULONG), M(freeswap, ULONG),
	M(procs, UNSIGNED(2)), M(totalhigh, ULONG), M(freehigh, ULONG), M(mem_unit, UINT)) };

#define NAMES_OF(n, ...) OUT(STRUCT(M(sysname, CHARS(n)), M(nodename, CHARS(n)), \
	DETAIL(release, CHARS(n)), DETAIL(version, CHARS(n)), DETAIL(machine, CHARS(n)), ##__VA_ARGS__))
#define LOG(...)	ARGS(CUSTOM(print_log_action, BYTES(4)), __VA_ARGS__)
#define LOG_READ(how)	WHEN(SYSLOG_ACTION_##how, LOG(DATA_OUT(2), INT))
#define LOG_PLAIN(what)	WHEN(SYSLOG_ACTION_##what, LOG())
#define KEYRING		NUMBER_OR(keyring)
#define KEYCTL(command, ...) WHEN(KEYCTL_##command, ARGS(ENUM(keyctl), __VA_ARGS__))
#define ACCESS		FLAGS_OF(8, landlock_access)

/* Numbers that the kernel has never implemented, or no longer does, keep six plain arguments. */
const struct ktrace_description ktrace_system_calls[] = {
	CALL(uname, 0, ARGS(NAMES_OF(NAME_BYTES, DETAIL(domainname, CHARS(NAME_BYTES))))),
	CALL(olduname, 0, ARGS(NAMES_OF(NAME_BYTES))),
	CALL(oldolduname, 0, ARGS(NAMES_OF(9))),
	CALL(sethostname, 0, ARGS(DATA_IN(1), UINT)),
	CALL(setdomainname, 0, ARGS(DATA_IN(1), UINT)),
	CALL(sysinfo, 0, ARGS(OUT(&sysinfo))),
	CALL(syslog, 0, LOG(ADDRESS, INT), VARIANTS(0, LOG_READ(READ), LOG_READ(READ_ALL),
	     LOG_READ(READ_CLEAR), LOG_PLAIN(CLOSE), LOG_PLAIN(OPEN), LOG_PLAIN(CLEAR),
	     LOG_PLAIN(CONSOLE_OFF), LOG_PLAIN(CONSOLE_ON), LOG_PLAIN(SIZE_UNREAD),
	     LOG_PLAIN(SIZE_BUFFER))),
	CALL(sysfs, 0, ARGS(INT, HEX, HEX)),
	CALL(_sysctl, 0, ARGS(ADDRESS)),
	CALL(getrandom, 0, ARGS(BUFFER(ktrace_print_binary, 1, LATE, .by_result = true), ULONG,
				FLAGS(random))),
	CALL(reboot, 0, ARGS(ENUM(reboot_magic), ENUM(reboot_magic), ENUM(reboot), ADDRESS)),
	CALL(kexec_load, 0, ARGS(ADDRESS, ULONG, ADDRESS, HEX)),
	CALL(kexec_file_load, ON_FD, ARGS(FD, FD, ULONG, DATA_IN(2), HEX)),
	CALL(init_module, 0, ARGS(ADDRESS, ULONG, STRING)),
	CALL(finit_module, ON_FD, ARGS(FD, STRING, FLAGS(module))),
	CALL(delete_module, 0, ARGS(STRING, FLAGS(open))),
	CALL(swapon, ON_FILE, ARGS(PATH, CUSTOM(print_swap_flags, BYTES(4)))),
	CALL(swapoff, ON_FILE, ARGS(PATH)),
	CALL(acct, ON_FILE, ARGS(PATH)),
	CALL(uselib, ON_FILE, ARGS(PATH)),
	CALL(quotactl, ON_FILE, ARGS(HEX_OF(4), PATH, ID_OF(4), ADDRESS)),
	CALL(quotactl_fd, ON_FD, ARGS(FD, HEX_OF(4), ID_OF(4), ADDRESS)),
	CALL(lookup_dcookie, 0, ARGS(U64, DATA_OUT(2), ULONG)),
	CALL(vhangup, 0, NO_ARGS),
	CALL(iopl, 0, ARGS(INT)),
	CALL(ioperm, 0, ARGS(HEX, HEX, INT)),
	CALL(modify_ldt, 0, ARGS(INT, ADDRESS, ULONG)),
	CALL(set_thread_area, 0, ARGS(POINTER(&segment, BOTH)),
	     .result = CUSTOM(print_chosen_entry, BYTES(4))),
	CALL(get_thread_area, 0, ARGS(OUT(&segment))),
	CALL(vm86, 0, ARGS(ULONG, ADDRESS)),
	CALL(vm86old, 0, ARGS(ADDRESS)),
	CALL(bdflush, 0, ARGS(INT, HEX)),
	CALL(add_key, 0, ARGS(STRING, STRING, DATA_IN(3), ULONG, KEYRING)),
	CALL(request_key, 0, ARGS(STRING, STRING, STRING, KEYRING)),
	CALL(keyctl, 0, ARGS(ENUM(keyctl), HEX, HEX, HEX, HEX), VARIANTS(0,
	     KEYCTL(GET_KEYRING_ID, KEYRING, INT), KEYCTL(JOIN_SESSION_KEYRING, STRING),
	     KEYCTL(UPDATE, KEYRING, DATA_IN(3), ULONG), KEYCTL(REVOKE, KEYRING),
	     KEYCTL(CLEAR, KEYRING), KEYCTL(INVALIDATE, KEYRING), KEYCTL(LINK, KEYRING, KEYRING),
	     KEYCTL(UNLINK, KEYRING, KEYRING), KEYCTL(SET_TIMEOUT, KEYRING, UINT),
	     KEYCTL(SEARCH, KEYRING, STRING, STRING, KEYRING),
	     KEYCTL(READ, KEYRING, DATA_OUT(3), ULONG), KEYCTL(DESCRIBE, KEYRING, DATA_OUT(3), ULONG))),
	CALL(landlock_create_ruleset, ON_FD, ARGS(IN(STRUCT(M(handled_access_fs, ACCESS))), ULONG,
						  FLAGS(landlock_create))),
	CALL(landlock_add_rule, ON_FD, ARGS(FD, ENUM(landlock_rule), IN(SHAPE(BYTES(12),
	     STRUCT_OF(M(allowed_access, ACCESS), M(parent_fd, FD)))), HEX_OF(4))),
	CALL(landlock_restrict_self, ON_FD, ARGS(FD, HEX_OF(4))),
	CALL(lsm_get_self_attr, 0, ARGS(UINT, ADDRESS, CHANGED(UINT), HEX_OF(4))),
	CALL(lsm_set_self_attr, 0, ARGS(UINT, ADDRESS, UINT, HEX_OF(4))),
	CALL(lsm_list_modules, 0, ARGS(ADDRESS, CHANGED(UINT), HEX_OF(4))),
	{}
};
/* clang-format on */
