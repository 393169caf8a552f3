// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/signature.h"

#include <dwarf.h>
#include <string.h>
#include <sys/param.h>

#include "symbols/names.h"
#include "symbols/unit.h"

#define VECTOR_REGISTERS 8
#define WORD 8
#define MOST_ALIKE_FLOATS 4
#define DEEPEST 32

/* How a value is passed. */
struct passing {
	unsigned int integers; /* a bit for each of its two words that holds anything but floats */
	unsigned int
		float_sizes; /* a bit for each size of float in it; bit zero for anything else */
	bool in_memory;	     /* on x86-64 */
	bool by_reference;
	bool is_wide; /* it is aligned to two words */
};

/* A type at an offset of a value. Unions can hold one many times, and damaged ones for ever. */
struct part {
	const void *type;
	Dwarf_Word offset;
};

struct parts {
	struct part *items;
	size_t count, room;
};

struct allocation {
	enum ktrace_arch arch;
	unsigned int integers, vectors, stack;
};

static bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute value;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &value), type);
}

static bool bare_type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	return type_of(die, type) && !dwarf_peel_type(type, type);
}

/* Spells the type of @die as C does, with a space at the end unless that is a star. */
static char *spell(Dwarf_Die *die, int depth)
{
	static const char *const keywords[] = { [DW_TAG_structure_type] = "struct ",
						[DW_TAG_union_type] = "union ",
						[DW_TAG_enumeration_type] = "enum " };
	char *inner, *text;
	const char *name;
	Dwarf_Die type;
	size_t tag;

	if (depth == DEEPEST || !type_of(die, &type))
		return ktrace_strdup("void ");
	tag = dwarf_tag(&type);
	name = dwarf_diename(&type);
	if (tag == DW_TAG_subroutine_type)
		return ktrace_strdup("function ");
	if (tag < ARRAY_SIZE(keywords) && keywords[tag])
		return ktrace_format("%s%s ", keywords[tag], name ?: "{...}");
	if (name)
		return ktrace_format("%s ", name);

	inner = spell(&type, depth + 1);
	if (tag == DW_TAG_pointer_type)
		text = ktrace_format("%s*", inner);
	else if (tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type)
		text = ktrace_format("%s%s", inner, tag == DW_TAG_reference_type ? "&" : "&&");
	else if (tag == DW_TAG_const_type)
		text = ktrace_format(strchr(inner, '*') ? "%sconst " : "const %s", inner);
	else
		return inner;
	free(inner);
	return text;
}

static bool is_pointer(Dwarf_Die *type)
{
	int tag = dwarf_tag(type);

	return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
	       tag == DW_TAG_rvalue_reference_type || tag == DW_TAG_unspecified_type;
}

static bool is_composite(Dwarf_Die *type)
{
	int tag = dwarf_tag(type);

	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static bool is_float(Dwarf_Die *type)
{
	uint64_t encoding = ktrace_die_number(type, DW_AT_encoding);

	return encoding == DW_ATE_float || encoding == DW_ATE_complex_float;
}

static Dwarf_Word size_of(Dwarf_Die *type)
{
	Dwarf_Word size;

	return dwarf_aggregate_size(type, &size) ? is_pointer(type) * WORD : size;
}

/* C++ passes an object that takes code to destroy or to dispatch on by its address. */
static bool needs_address(Dwarf_Die *member)
{
	return dwarf_tag(member) == DW_TAG_subprogram &&
	       (ktrace_die_number(member, DW_AT_virtuality) ||
		(*(dwarf_diename(member) ?: "") == '~' && !dwarf_hasattr(member, DW_AT_defaulted)));
}

static bool add_part(struct parts *seen, const Dwarf_Die *type, Dwarf_Word offset)
{
	/* Past the two words that registers can take, one offset is like another. */
	struct part part = { type->addr, MIN(offset, 2 * (Dwarf_Word)WORD) };

	ktrace_array_for_each(other, seen)
		if (other->type == part.type && other->offset == part.offset)
			return false;
	*ktrace_array_add(seen) = part;
	return true;
}

static Dwarf_Word offset_of(Dwarf_Die *member)
{
	return ktrace_die_number(member, DW_AT_data_member_location) +
	       ktrace_die_number(member, DW_AT_data_bit_offset) / 8;
}

static void classify(Dwarf_Die *type, Dwarf_Word offset, struct passing *passing,
		     struct parts *seen, int depth)
{
	Dwarf_Word size = size_of(type);
	Dwarf_Die inner;

	if (depth == DEEPEST || !add_part(seen, type, offset))
		return;
	if (dwarf_tag(type) == DW_TAG_array_type && bare_type_of(type, &inner)) {
		classify(&inner, offset, passing, seen, depth + 1);
		classify(&inner, offset + size - MIN(size, size_of(&inner)), passing, seen,
			 depth + 1);
	} else if (is_composite(type)) {
		passing->by_reference |= ktrace_die_number(type, DW_AT_calling_convention) ==
					 DW_CC_pass_by_reference;
		ktrace_die_for_each_child(member, type) {
			int tag = dwarf_tag(&member);

			passing->by_reference |= needs_address(&member);
			if ((tag == DW_TAG_member || tag == DW_TAG_inheritance) &&
			    !ktrace_die_flag(&member, DW_AT_declaration) &&
			    bare_type_of(&member, &inner))
				classify(&inner, offset + offset_of(&member), passing, seen,
					 depth + 1);
		}
	} else if (is_float(type)) {
		passing->in_memory |= !!strstr(dwarf_diename(type) ?: "", "long double");
		passing->is_wide |= passing->in_memory;
		passing->float_sizes |=
			size >> (ktrace_die_number(type, DW_AT_encoding) == DW_ATE_complex_float);
	} else {
		passing->float_sizes |= 1;
		if (offset >= 2 * (Dwarf_Word)WORD)
			return;
		passing->integers |= size > WORD ? 3 : 1 << offset / WORD;
		passing->is_wide |= size > WORD;
	}
}

/* Describes the type of a parameter, or of a function's result. */
static struct ktrace_type describe_type(Dwarf_Die *die, struct passing *passing)
{
	struct parts seen = {};
	Dwarf_Die type, base;
	uint64_t encoding;
	Dwarf_Word size;

	*passing = (struct passing){};
	if (!bare_type_of(die, &type))
		return (struct ktrace_type){ KTRACE_STYLE_NONE };
	size = size_of(&type);
	classify(&type, 0, passing, &seen, 0);
	free(seen.items);
	passing->in_memory |= size > 2 * (Dwarf_Word)WORD;
	/* A class that is only declared here has a virtual function. */
	passing->by_reference |= is_composite(&type) && ktrace_die_flag(&type, DW_AT_declaration);
	if (passing->by_reference || is_pointer(&type)) {
		*passing = (struct passing){ .integers = 1,
					     .float_sizes = 1,
					     .by_reference = passing->by_reference };
		return (struct ktrace_type){ KTRACE_STYLE_POINTER, WORD };
	}
	if (size > WORD || !passing->integers)
		return (struct ktrace_type){ KTRACE_STYLE_NONE, size };
	if (is_composite(&type))
		return (struct ktrace_type){ KTRACE_STYLE_UNKNOWN, size };
	encoding = ktrace_die_number(bare_type_of(&type, &base) ? &base : &type, DW_AT_encoding);
	if (encoding == DW_ATE_signed || encoding == DW_ATE_signed_char)
		return (struct ktrace_type){ KTRACE_STYLE_SIGNED, size };
	return (struct ktrace_type){ KTRACE_STYLE_UNSIGNED, size };
}

static unsigned int allocate_stack(struct allocation *used, unsigned int words, bool is_wide)
{
	unsigned int slot = is_wide ? roundup(used->stack, 2) : used->stack;

	used->stack = slot + words;
	return ktrace_arches[used->arch].arg_registers + slot;
}

/* These two return the slot of the value's first word, if that is an integer. */
static unsigned int allocate_x86(struct allocation *used, struct ktrace_type type,
				 const struct passing *passing)
{
	unsigned int words = howmany(type.size, WORD), slot = used->integers;
	unsigned int integers = __builtin_popcount(passing->integers);

	if (!passing->in_memory &&
	    used->integers + integers <= ktrace_arches[used->arch].arg_registers &&
	    used->vectors + words - integers <= VECTOR_REGISTERS) {
		used->integers += integers;
		used->vectors += words - integers;
		return slot;
	}
	return allocate_stack(used, words, passing->is_wide);
}

/* A few floats of one size go in vector registers. Any other large value goes by its address. */
static unsigned int allocate_arm64(struct allocation *used, struct ktrace_type type,
				   const struct passing *passing)
{
	unsigned int floats = passing->float_sizes > 1 && powerof2(passing->float_sizes)
				      ? type.size / passing->float_sizes
				      : 0;
	bool in_vectors = floats && floats <= MOST_ALIKE_FLOATS;
	unsigned int words = in_vectors || type.size <= 2 * WORD ? howmany(type.size, WORD) : 1;
	unsigned int *next = in_vectors ? &used->vectors : &used->integers;
	bool is_wide = passing->is_wide && words > 1;
	unsigned int slot = is_wide && !in_vectors ? roundup(*next, 2) : *next;

	*next = slot + (in_vectors ? floats : words);
	if (*next <= (in_vectors ? VECTOR_REGISTERS : ktrace_arches[used->arch].arg_registers))
		return slot;
	return allocate_stack(used, words, is_wide);
}

static void add_parameter(struct ktrace_prototype *prototype, struct allocation *used,
			  Dwarf_Die *die)
{
	unsigned int i = prototype->count++, slot;
	char *spelt = spell(die, 0);
	struct passing passing;
	struct ktrace_type type = describe_type(die, &passing);

	prototype->parameters[i] =
		(struct ktrace_parameter){ ktrace_format("%s%s", spelt, dwarf_diename(die) ?: ""),
					   type };
	free(spelt);
	slot = (used->arch == KTRACE_ARM64 ? allocate_arm64 : allocate_x86)(used, type, &passing);
	if (type.style == KTRACE_STYLE_NONE || slot > UINT8_MAX)
		return;
	prototype->locations[i] = (struct ktrace_arg){ .kind = KTRACE_ARG_SLOT, .index = slot };
	prototype->plain_count += slot == i && prototype->plain_count == i;
}

static void add_parameters(struct ktrace_prototype *prototype, struct allocation *used,
			   Dwarf_Die *parent)
{
	ktrace_die_for_each_child(child, parent) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_formal_parameter && prototype->count < KTRACE_MAX_ARGS)
			add_parameter(prototype, used, &child);
		else if (tag == DW_TAG_formal_parameter || tag == DW_TAG_unspecified_parameters ||
			 tag == DW_TAG_GNU_formal_parameter_pack)
			prototype->has_more = true;
	}
}

/* LLVM drops the parameters of a static function that are constant, and keeps its name. */
static bool has_lost_parameters(Dwarf_Die *function)
{
	if (ktrace_die_number(function, DW_AT_calling_convention) == DW_CC_nocall)
		return true;
	ktrace_die_for_each_child(child, function)
		if (dwarf_tag(&child) == DW_TAG_formal_parameter &&
		    !dwarf_hasattr(&child, DW_AT_location))
			return !ktrace_die_flag(function, DW_AT_external);
	return false;
}

static bool find_copy(Dwarf_Die *parent, const char *name, Dwarf_Die *copy, int depth)
{
	ktrace_die_for_each_child(child, parent) {
		*copy = child;
		if (dwarf_tag(&child) == DW_TAG_inlined_subroutine &&
		    (!strcmp(dwarf_diename(&child) ?: "", name) ||
		     !strcmp(ktrace_names_linkage(&child) ?: "", name)))
			return true;
		if (depth < DEEPEST && find_copy(&child, name, copy, depth + 1))
			return true;
	}
	return false;
}

const struct ktrace_prototype *ktrace_signature_find(struct ktrace_prototypes *prototypes,
						     const struct ktrace_atlas *atlas,
						     uint64_t address, const char *inlined)
{
	struct ktrace_prototype *prototype;
	struct allocation used = { atlas->image->arch };
	struct passing result;
	Dwarf_Die host, function;

	if (!ktrace_names_function_at(&atlas->names, atlas->image, address, &host) ||
	    (inlined && !find_copy(&host, inlined, &function, 0)))
		return NULL;
	function = ktrace_die_origin(inlined ? &function : &host);
	/* The assembler describes each function as one with no parameters. */
	if (ktrace_die_is_assembly(&function))
		return NULL;

	prototype = *ktrace_array_add(&prototypes->made) = ktrace_calloc(1, sizeof(*prototype));
	prototype->result = describe_type(&function, &result);
	/* arm64 has a register of its own for the address of a large result. */
	if (used.arch == KTRACE_X86_64)
		used.integers = result.by_reference || prototype->result.size > 2 * WORD;
	add_parameters(prototype, &used, &function);
	if (!inlined && has_lost_parameters(&host)) {
		memset(prototype->locations, 0, sizeof(prototype->locations));
		prototype->plain_count = 0;
	}
	return prototype;
}
