// SPDX-License-Identifier: GPL-2.0-only
/* The shapes of numbers: plain, named and flags. */
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <time.h>

#include "syscalls/shapes.h"

#define TICKS_PER_SECOND 100

const struct ktrace_shape ktrace_int_shape = { ktrace_print_decimal, BYTES(4), .is_signed = true };
const struct ktrace_shape ktrace_uint_shape = { ktrace_print_decimal, BYTES(4) };
const struct ktrace_shape ktrace_long_shape = { ktrace_print_decimal, LONG_BYTES,
						.is_signed = true };
const struct ktrace_shape ktrace_ulong_shape = { ktrace_print_decimal, LONG_BYTES };
const struct ktrace_shape ktrace_s64_shape = { ktrace_print_decimal, BYTES(8), .is_signed = true };
const struct ktrace_shape ktrace_u64_shape = { ktrace_print_decimal, BYTES(8) };
const struct ktrace_shape ktrace_hex_shape = { ktrace_print_hex, LONG_BYTES };
const struct ktrace_shape ktrace_address_shape = { ktrace_print_address, LONG_BYTES };
const struct ktrace_shape ktrace_pid_shape = { ktrace_print_pid, BYTES(4), .is_signed = true };
const struct ktrace_shape ktrace_id_shape = { ktrace_print_id, .size = { 4, 2, 4 } };
const struct ktrace_shape ktrace_absent_shape = { LONG_BYTES };

void ktrace_print_decimal(struct ktrace_view *view, const struct ktrace_shape *shape,
			  uint64_t value)
{
	if (shape->is_signed)
		ktrace_text_signed(view->text, value);
	else
		ktrace_text_unsigned(view->text, value);
}

void ktrace_print_hex(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	ktrace_text_hex(view->text, value);
}

void ktrace_print_octal(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	size_t digits = value < 0100 ? 3 : 1 + (66 - __builtin_clzll(value)) / 3;
	char *out = ktrace_text_reserve(view->text, digits);

	view->text->at += digits;
	for (; digits--; value >>= 3)
		out[digits] = '0' + (value & 7);
}

void ktrace_put_address(struct ktrace_view *view, uint64_t address)
{
	if (address)
		ktrace_text_hex(view->text, address);
	else
		put(view, "NULL");
}

void ktrace_print_address(struct ktrace_view *view, const struct ktrace_shape *shape,
			  uint64_t value)
{
	ktrace_put_address(view, value);
}

/* A user or a group, where all ones means none. */
void ktrace_print_id(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	if (value + 1 == 1ULL << 8 * shape->size[view->model])
		put(view, "-1");
	else
		ktrace_text_unsigned(view->text, value);
}

void ktrace_print_pid(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	const char *name;

	ktrace_text_signed(view->text, value);
	if (view->style->names_pids && (int)value > 0 && (name = view->name_pid(view, value))) {
		put(view, "<");
		ktrace_put_bracketed(view, name, strlen(name));
		put(view, ">");
	}
}

bool ktrace_name_number(struct ktrace_view *view, char format, uint64_t value)
{
	if (format == 'd')
		ktrace_text_signed(view->text, value);
	else if (format == 'o')
		ktrace_print_octal(view, NULL, value);
	else
		ktrace_text_hex(view->text, value);
	if (view->style->naming == KTRACE_NAMING_NUMBERS)
		return false;
	put(view, " /* ");
	return true;
}

static void put_unknown(struct ktrace_view *view, const struct ktrace_names *names, uint64_t value)
{
	ktrace_text_hex(view->text, value);
	if (names->unknown && view->style->naming != KTRACE_NAMING_NUMBERS)
		putf(view, " /* %s */", names->unknown);
}

static void put_constant(struct ktrace_view *view, const struct ktrace_constant *constant,
			 char format, uint64_t value)
{
	if (ktrace_name_begin(view, format, value)) {
		ktrace_put_name(view, constant);
		ktrace_name_end(view);
	}
}

void ktrace_put_enum(struct ktrace_view *view, const struct ktrace_names *names, uint64_t value)
{
	const struct ktrace_constant *constant = ktrace_names_find(names, value);

	if (constant)
		put_constant(view, constant, 'x', value);
	else
		put_unknown(view, names, value);
}

void ktrace_print_enum(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	ktrace_put_enum(view, shape->names, value);
}

/* A decimal number, some of whose values have names. */
void ktrace_print_named_number(struct ktrace_view *view, const struct ktrace_shape *shape,
			       uint64_t value)
{
	const struct ktrace_constant *constant = ktrace_names_find(shape->names, value);

	if (constant)
		put_constant(view, constant, 'd', value);
	else
		ktrace_print_decimal(view, shape, value);
}

static uint64_t bits_of(const struct ktrace_constant *constant)
{
	return constant->value < 0 ? (uint32_t)constant->value : (uint64_t)constant->value;
}

uint64_t ktrace_put_bits(struct ktrace_view *view, const struct ktrace_names *names, uint64_t value,
			 const char *first)
{
	for (const struct ktrace_constant *flag = names->list; value && flag->length; flag++) {
		uint64_t bits;

		if (!(value & flag->value))
			continue;
		bits = bits_of(flag);
		if ((value & bits) != bits)
			continue;
		if (*first)
			ktrace_text_add(view->text, first, 1);
		ktrace_put_name(view, flag);
		first = "|";
		value &= ~bits;
	}
	return value;
}

static bool has_named_bits(const struct ktrace_names *names, uint64_t value)
{
	for (const struct ktrace_constant *flag = names->list; flag->length; flag++)
		if (flag->value && (value & bits_of(flag)) == bits_of(flag))
			return true;
	return false;
}

static void put_rest(struct ktrace_view *view, uint64_t bits)
{
	if (bits) {
		put(view, "|");
		ktrace_text_hex(view->text, bits);
	}
}

void ktrace_put_flags(struct ktrace_view *view, const struct ktrace_names *names, uint64_t value)
{
	if (!value && !names->list->value) {
		put_constant(view, names->list, 'x', 0);
	} else if (!value) {
		put(view, "0");
	} else if (!has_named_bits(names, value)) {
		put_unknown(view, names, value);
	} else if (ktrace_name_begin(view, 'x', value)) {
		put_rest(view, ktrace_put_bits(view, names, value, ""));
		ktrace_name_end(view);
	}
}

void ktrace_print_flags(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	const struct ktrace_constant *field;

	if (!shape->field) {
		ktrace_put_flags(view, shape->names, value);
		return;
	}
	if (!ktrace_name_begin(view, 'x', value))
		return;
	field = ktrace_names_find(shape->field_names, value & shape->field);
	if (field)
		ktrace_put_name(view, field);
	else
		put_unknown(view, shape->field_names, value & shape->field);
	value &= ~(uint64_t)shape->field;
	if (value)
		put_rest(view, ktrace_put_bits(view, shape->names, value, "|"));
	ktrace_name_end(view);
}

/* A file's type and permissions. */
void ktrace_print_mode(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	const struct ktrace_constant *type = ktrace_names_find(NAMES(file_type), value & S_IFMT);
	size_t start;

	if (!type && value & S_IFMT) {
		ktrace_print_octal(view, shape, value);
		return;
	}
	if (!ktrace_name_begin(view, 'o', value))
		return;
	start = ktrace_text_length(view->text);
	if (type)
		ktrace_put_name(view, type);
	value = ktrace_put_bits(view, NAMES(file_bits), value & ~S_IFMT, type ? "|" : "");
	if (ktrace_text_length(view->text) > start)
		put(view, "|");
	ktrace_print_octal(view, shape, value);
	ktrace_name_end(view);
}

void ktrace_print_device(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	if (ktrace_name_begin(view, 'x', value)) {
		putf(view, "makedev(%#x, %#x)", major(value), minor(value));
		ktrace_name_end(view);
	}
}

void ktrace_print_ticks(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	ktrace_text_unsigned(view->text, value);
	if (value && view->style->naming != KTRACE_NAMING_NUMBERS)
		putf(view, " /* %" PRIu64 ".%02" PRIu64 " s */", value / TICKS_PER_SECOND,
		     value % TICKS_PER_SECOND);
}

/* A comment with the local time, unless that is the epoch. @part has @digits digits. */
void ktrace_put_date(struct ktrace_view *view, int64_t seconds, uint64_t part, int digits)
{
	char date[64], zone[8];
	struct tm local;

	if ((!seconds && !part) || !localtime_r(&(time_t){ seconds }, &local))
		return;
	strftime(date, sizeof(date), "%FT%T", &local);
	strftime(zone, sizeof(zone), "%z", &local);
	if (part)
		putf(view, " /* %s.%0*" PRIu64 "%s */", date, digits, part, zone);
	else
		putf(view, " /* %s%s */", date, zone);
}

void ktrace_print_seconds(struct ktrace_view *view, const struct ktrace_shape *shape,
			  uint64_t value)
{
	ktrace_text_signed(view->text, value);
	ktrace_put_date(view, value, 0, 0);
}

void ktrace_print_explained(struct ktrace_view *view, const struct ktrace_shape *shape,
			    uint64_t value)
{
	const struct ktrace_shape *meaning = shape->members->shape;
	const struct ktrace_call_style *style = view->style;
	struct ktrace_call_style named = *style;

	ktrace_put_value(view, shape->target, value);
	if (!value && (meaning->print == ktrace_print_signal ||
		       (meaning->print == ktrace_print_flags && !meaning->field &&
			meaning->names->list->value)))
		return;
	put(view, " (");
	ktrace_text_string(view->text, shape->members->name);
	if (!shape->keeps_style)
		named.naming = KTRACE_NAMING_NAMES;
	view->style = &named;
	ktrace_put_value(view, meaning, value);
	view->style = style;
	put(view, ")");
}
