// SPDX-License-Identifier: GPL-2.0-only
/* The functions that give a value. */
#include <arpa/inet.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>

#include "base/arch.h"
#include "lang/check.h"
#include "lang/settings.h"
#include "lang/types.h"

#define LONGEST_READ (32 << 10)

static const struct ktrace_datatype *new_type(struct ktrace_checker *checker,
					      struct ktrace_datatype type)
{
	return ktrace_datatype_make(&checker->script->arena, type);
}

/* A length that is known becomes the type's size, and any other is kept in the term. */
static struct ktrace_term *read_bytes(struct ktrace_checker *checker, struct ktrace_datatype type,
				      struct ktrace_term *source,
				      const struct ktrace_syntax *length)
{
	struct ktrace_term *count = length ? ktrace_check_number(checker, length) : NULL, *memory;

	if (count && count->kind == TERM_NUMBER && count->number > LONGEST_READ)
		ktrace_reject(checker, length, "expected a length from 0 to %d", LONGEST_READ);
	if (count && count->kind == TERM_NUMBER && count->number) {
		type = (struct ktrace_datatype){ type.kind, count->number };
		count = NULL;
	}
	type.size += type.kind == KTRACE_DATA_BUFFER ? KTRACE_WORD : 0;
	memory = ktrace_term_memory(checker, new_type(checker, type),
				    ktrace_check_address(checker, source));
	memory->b = count;
	return memory;
}

static struct ktrace_datatype unbounded(const struct ktrace_checker *checker, enum ktrace_data kind)
{
	return (struct ktrace_datatype){ kind, checker->script->settings.stored_bytes,
					 .may_be_cut = true };
}

static struct ktrace_term *check_str(struct ktrace_checker *checker,
				     const struct ktrace_syntax *call)
{
	const struct ktrace_script *script = checker->script;
	const struct ktrace_syntax *node = call->a;
	struct ktrace_term *source = ktrace_check_term(checker, node);
	bool is_sized = source->type->kind == KTRACE_DATA_STRING && source->type->size;

	if (node->kind == SYNTAX_PARAMETER)
		source = ktrace_term_string(checker, node->number <= script->parameter_count
							     ? script->parameters[node->number - 1]
							     : "");
	if (source->kind == TERM_BYTES && source->type->kind == KTRACE_DATA_STRING && node->next)
		return ktrace_term_string(
			checker,
			ktrace_arena_copy(
				&checker->script->terms, source->bytes,
				strnlen(source->bytes, ktrace_check_literal(checker, node->next))));
	if ((is_sized || source->kind == TERM_BYTES || ktrace_is_site(source->type)) && !node->next)
		return source;
	if (source->type->kind == KTRACE_DATA_ARRAY && source->type->size && !node->next)
		return read_bytes(
			checker, (struct ktrace_datatype){ KTRACE_DATA_STRING, source->type->size },
			source, NULL);
	return read_bytes(checker, unbounded(checker, KTRACE_DATA_STRING), source, node->next);
}

static struct ktrace_term *check_buf(struct ktrace_checker *checker,
				     const struct ktrace_syntax *call)
{
	struct ktrace_term *source = ktrace_check_term(checker, call->a);
	struct ktrace_datatype whole = { KTRACE_DATA_BUFFER, source->type->size };

	if (call->a->next)
		return read_bytes(checker, unbounded(checker, KTRACE_DATA_BUFFER), source,
				  call->a->next);
	if (ktrace_is_number(source->type) || !whole.size)
		ktrace_reject(checker, call, "buf() needs a length, unless it is given an array");
	if (source->kind == TERM_MEMORY)
		return read_bytes(checker, whole, source, NULL);
	whole.size += KTRACE_WORD;
	return ktrace_term_pair(checker, TERM_PACK, new_type(checker, whole),
				ktrace_term_number(checker, source->type->size), source);
}

static struct ktrace_term *check_strncmp(struct ktrace_checker *checker,
					 const struct ktrace_syntax *call)
{
	struct ktrace_term *a = ktrace_check_string(checker, call->a);
	struct ktrace_term *b = ktrace_check_string(checker, call->a->next);

	return ktrace_check_difference(checker, a, b,
				       ktrace_check_literal(checker, call->a->next->next));
}

static struct ktrace_term *check_strcontains(struct ktrace_checker *checker,
					     const struct ktrace_syntax *call)
{
	struct ktrace_term *haystack = ktrace_check_string(checker, call->a);

	return ktrace_term_contains(checker, haystack, ktrace_check_text(checker, call->a->next));
}

static struct ktrace_term *check_path(struct ktrace_checker *checker,
				      const struct ktrace_syntax *call)
{
	struct ktrace_term *path = ktrace_check_term(checker, call->a);
	const struct ktrace_datatype *record = path->type->target ?: path->type;
	struct ktrace_datatype type = unbounded(checker, KTRACE_DATA_STRING);

	if (record->kind == KTRACE_DATA_RECORD && strcmp(record->name, "struct path") != 0)
		ktrace_reject(checker, call->a,
			      "expected a struct path, such as a file's f_path, not %s",
			      ktrace_describe(checker, record));
	if (call->a->next)
		type.size = MAX(MIN(ktrace_check_literal(checker, call->a->next),
				    KTRACE_PRINTED_PATH_BYTES),
				1);
	return KTRACE_TERM(checker, PATH, new_type(checker, type), .number = !!call->a->next,
			   .a = ktrace_check_address(checker, path));
}

static struct ktrace_term *check_ksym(struct ktrace_checker *checker,
				      const struct ktrace_syntax *call)
{
	static const struct ktrace_datatype type = { KTRACE_DATA_KERNEL_SYMBOL, KTRACE_WORD };

	return KTRACE_TERM(checker, PAD, &type, .a = ktrace_check_number(checker, call->a));
}

static struct ktrace_term *check_usym(struct ktrace_checker *checker,
				      const struct ktrace_syntax *call)
{
	static const struct ktrace_datatype type = { KTRACE_DATA_USER_SYMBOL, 2 * KTRACE_WORD };

	checker->script->names_user_code = true;
	return ktrace_term_pair(checker, TERM_PACK, &type, ktrace_check_builtin(checker, "pid"),
				ktrace_check_number(checker, call->a));
}

static struct ktrace_term *check_kaddr(struct ktrace_checker *checker,
				       const struct ktrace_syntax *call)
{
	struct ktrace_script *script = checker->script;
	const char *name = ktrace_check_text(checker, call->a);
	struct ktrace_nearest nearest = { .wanted = name };
	const struct ktrace_symbol *symbol = ktrace_addresses_find(&script->addresses, name);

	if (!symbol && !script->is_guessing)
		ktrace_array_for_each(other, &script->addresses.kallsyms.symbols)
			ktrace_nearest_offer(&nearest, other->name);
	if (!symbol)
		ktrace_reject(checker, call->a, "the kernel has no symbol '%s'%s", name,
			      ktrace_nearest_hint(&nearest));
	if (!symbol->address && !script->is_only_checked)
		ktrace_reject(
			checker, call->a,
			"the kernel hides its addresses: set the sysctl kernel.kptr_restrict to 1");
	return KTRACE_TERM(checker, NUMBER, KTRACE_UINT64, .number = symbol->address);
}

static struct ktrace_term *check_ntop(struct ktrace_checker *checker,
				      const struct ktrace_syntax *call)
{
	static const struct ktrace_datatype type = { KTRACE_DATA_INET_ADDRESS, 3 * KTRACE_WORD };
	const struct ktrace_syntax *last = call->a->next ?: call->a;
	struct ktrace_term *address = ktrace_check_value(checker, last), *family;
	uint32_t size;

	if (address->type->kind == KTRACE_DATA_INTEGER)
		address = ktrace_term_cast(checker, address,
					   ktrace_integer(sizeof(struct in_addr), false));
	size = address->type->size;
	if (size != sizeof(struct in_addr) && size != sizeof(struct in6_addr))
		ktrace_reject(checker, last, "expected an integer, or an array of 4 or 16 bytes");
	if (address->kind == TERM_MEMORY && !ktrace_is_number(address->type))
		address = ktrace_term_retype(
			checker, address,
			ktrace_array_of(&checker->script->arena, ktrace_integer(1, false), size));
	family = call->a->next
			 ? ktrace_check_number(checker, call->a)
			 : ktrace_term_number(checker,
					      size == sizeof(struct in_addr) ? AF_INET : AF_INET6);
	return ktrace_term_pair(checker, TERM_PACK, &type, family, address);
}

static struct ktrace_term *check_pton(struct ktrace_checker *checker,
				      const struct ktrace_syntax *call)
{
	const char *text = ktrace_check_text(checker, call->a);
	char *bytes = ktrace_arena_get(&checker->script->terms, sizeof(struct in6_addr) + 1);
	bool is_long = strchr(text, ':');

	if (inet_pton(is_long ? AF_INET6 : AF_INET, text, bytes) != 1)
		ktrace_reject(checker, call->a, "expected an IPv4 or IPv6 address");
	return KTRACE_TERM(
		checker, BYTES,
		ktrace_array_of(&checker->script->arena, ktrace_integer(1, false),
				is_long ? sizeof(struct in6_addr) : sizeof(struct in_addr)),
		.bytes = bytes);
}

static struct ktrace_term *check_macaddr(struct ktrace_checker *checker,
					 const struct ktrace_syntax *call)
{
	static const struct ktrace_datatype type = { KTRACE_DATA_MAC_ADDRESS, 6 };

	return ktrace_term_memory(
		checker, &type, ktrace_check_address(checker, ktrace_check_term(checker, call->a)));
}

static struct ktrace_term *check_bswap(struct ktrace_checker *checker,
				       const struct ktrace_syntax *call)
{
	struct ktrace_term *value = ktrace_check_number(checker, call->a);
	const struct ktrace_datatype *type = ktrace_integer(value->type->size, false);

	return KTRACE_TERM(checker, UNARY, type, .op = KTRACE_OP_SWAP, .mode = ktrace_mode_of(type),
			   .a = value);
}

static struct ktrace_term *check_reg(struct ktrace_checker *checker,
				     const struct ktrace_syntax *call)
{
	/* bpftrace's names, in DWARF's order. */
	static const char *const x86[] = { "ax",  "dx",	 "cx",	"bx",  "si",  "di",
					   "bp",  "sp",	 "r8",	"r9",  "r10", "r11",
					   "r12", "r13", "r14", "r15", "ip",  NULL };
	static const char *const arm64[] = { "r0",  "r1",  "r2",  "r3",	 "r4",	"r5",  "r6",
					     "r7",  "r8",  "r9",  "r10", "r11", "r12", "r13",
					     "r14", "r15", "r16", "r17", "r18", "r19", "r20",
					     "r21", "r22", "r23", "r24", "r25", "r26", "r27",
					     "r28", "r29", "r30", "sp",	 "pc",	NULL };
	const char *const *names = KTRACE_HOST == KTRACE_ARM64 ? arm64 : x86;

	return KTRACE_TERM(checker, FETCH, KTRACE_UINT64, .op = KTRACE_OP_REGISTER,
			   .number = ktrace_choose_word(checker->script, call->a, names));
}

static struct ktrace_term *check_strftime(struct ktrace_checker *checker,
					  const struct ktrace_syntax *call)
{
	static const struct ktrace_datatype type = { KTRACE_DATA_TIME, 2 * KTRACE_WORD };
	const char *format = ktrace_check_text(checker, call->a);
	struct ktrace_term *time = ktrace_check_number(checker, call->a->next);

	*ktrace_array_add(&checker->script->time_formats) = format;
	return ktrace_term_pair(checker, TERM_PACK, &type,
				ktrace_term_number(checker, checker->script->time_formats.count),
				time);
}

static struct ktrace_term *check_nsecs(struct ktrace_checker *checker,
				       const struct ktrace_syntax *call)
{
	static const clockid_t clocks[] = { CLOCK_MONOTONIC, CLOCK_BOOTTIME, CLOCK_TAI, CLOCK_TAI };
	static const char *const names[] = { "monotonic", "boot", "tai", "sw_tai", NULL };
	unsigned int which = call->a ? ktrace_choose_word(checker->script, call->a, names) : 0;

	return ktrace_term_apply(
		checker, KTRACE_OP_ADD, ktrace_check_builtin(checker, "nsecs"),
		which ? ktrace_clock_read(clocks[which]) - ktrace_clock_read(CLOCK_MONOTONIC) : 0);
}

static struct ktrace_term *check_cgroupid(struct ktrace_checker *checker,
					  const struct ktrace_syntax *call)
{
	struct stat status;

	if (stat(ktrace_check_text(checker, call->a), &status))
		ktrace_reject(checker, call->a, "this cgroup cannot be found: %m");
	return KTRACE_TERM(checker, NUMBER, KTRACE_UINT64, .number = status.st_ino);
}

/* An address itself says which space it is in. */
static struct ktrace_term *check_pointer(struct ktrace_checker *checker,
					 const struct ktrace_syntax *call)
{
	return ktrace_check_term(checker, call->a);
}

struct ktrace_term *ktrace_check_stack(struct ktrace_checker *checker, bool is_user,
				       const struct ktrace_syntax *options)
{
	struct ktrace_datatype type = { is_user ? KTRACE_DATA_USER_STACK : KTRACE_DATA_KERNEL_STACK,
					KTRACE_WORD, .mode = checker->script->settings.stack_mode,
					.count = KTRACE_MAX_FRAMES };
	struct ktrace_term *serial = KTRACE_TERM(checker, NUMBER, KTRACE_UINT64);

	if (options && options->kind == SYNTAX_NAME) {
		type.mode = ktrace_stack_mode_of(checker->script, options);
		options = options->next;
	}
	if (options && options->next)
		ktrace_reject(checker, options->next,
			      "expected nothing after the depth, as in kstack(perf, 5)");
	if (options)
		type.count = MAX(MIN(ktrace_check_literal(checker, options), KTRACE_MAX_FRAMES), 1);
	if (!is_user)
		return KTRACE_TERM(checker, KERNEL_STACK, new_type(checker, type));
	checker->script->names_user_code = true;
	if (!checker->handler->user_stack)
		checker->handler->user_stack =
			ktrace_term_action(checker, (struct ktrace_action){ KTRACE_DO_USER_STACK },
					   &serial, 1)
				->action;
	return KTRACE_TERM(checker, USER_STACK, new_type(checker, type));
}

static struct ktrace_term *check_stack(struct ktrace_checker *checker,
				       const struct ktrace_syntax *call)
{
	return ktrace_check_stack(checker, *call->text == 'u', call->a);
}

const struct ktrace_function ktrace_value_functions[] = {
	{ "str", 1, 2, check_str },
	{ "buf", 1, 2, check_buf },
	{ "strncmp", 3, 3, check_strncmp },
	{ "strcontains", 2, 2, check_strcontains },
	{ "path", 1, 2, check_path },
	{ "ksym", 1, 1, check_ksym },
	{ "usym", 1, 1, check_usym },
	{ "kaddr", 1, 1, check_kaddr },
	{ "ntop", 1, 2, check_ntop },
	{ "pton", 1, 1, check_pton },
	{ "macaddr", 1, 1, check_macaddr },
	{ "bswap", 1, 1, check_bswap },
	{ "reg", 1, 1, check_reg },
	{ "strftime", 2, 2, check_strftime },
	{ "nsecs", 0, 1, check_nsecs },
	{ "cgroupid", 1, 1, check_cgroupid },
	{ "kptr", 1, 1, check_pointer },
	{ "uptr", 1, 1, check_pointer },
	{ "kstack", 0, 2, check_stack },
	{ "ustack", 0, 2, check_stack },
	{},
};
