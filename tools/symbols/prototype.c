// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/prototype.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <string.h>
#include <sys/param.h>

#include "base/arch.h"
#include "base/table.h"
#include "symbols/probe_name.h"

#define AMBIGUOUS UINT32_MAX
#define WORD 8
#define DEEPEST_TYPE 16
/* An index costs about as much as this many searches without one. */
#define PLAIN_SEARCHES 6

struct ktrace_btf {
	char *module;
	struct btf *btf;
	struct ktrace_name_table functions; /* to the ids of their prototypes */
	unsigned int searches;
};

/* Indexes the functions that are called @wanted, or all of them. */
static void index_functions(struct ktrace_btf *file, const char *wanted)
{
	const struct btf *base = btf__base_btf(file->btf);
	uint32_t count = btf__type_cnt(file->btf);

	for (uint32_t id = base ? btf__type_cnt(base) : 1; id < count; id++) {
		const struct btf_type *type = btf__type_by_id(file->btf, id);
		const char *name;
		uint32_t *prototype;

		if (!btf_is_func(type))
			continue;
		name = btf__name_by_offset(file->btf, type->name_off);
		if (wanted && (*name != *wanted || strcmp(name, wanted) != 0))
			continue;
		prototype = ktrace_table_at(&file->functions, name);
		*prototype = !*prototype || *prototype == type->type ? type->type : AMBIGUOUS;
	}
}

static uint32_t find_function(struct ktrace_btf *file, const char *name)
{
	if (file->searches <= PLAIN_SEARCHES && !ktrace_table_get(&file->functions, name))
		index_functions(file, file->searches++ < PLAIN_SEARCHES ? name : NULL);
	return ktrace_table_get(&file->functions, name);
}

static struct ktrace_btf *file_for(struct ktrace_prototypes *prototypes, const char *module)
{
	struct ktrace_btf *file, *base = NULL;
	struct btf *btf;
	char *path;

	ktrace_array_for_each(known, &prototypes->files)
		if (!strcmp((*known)->module, module))
			return *known;
	if (strcmp(module, KTRACE_VMLINUX) != 0) {
		base = file_for(prototypes, KTRACE_VMLINUX);
		if (!base)
			return NULL;
	}

	libbpf_set_print(NULL);
	path = ktrace_format(KTRACE_BTF_FOLDER "%s", module);
	btf = base ? btf__parse_raw_split(path, base->btf)
		   : btf__parse(getenv("BPFTRACE_BTF") ?: path, NULL);
	free(path);
	/* A failure is not remembered: the module may be loaded later. */
	if (!btf)
		return NULL;
	file = ktrace_calloc(1, sizeof(*file));
	file->module = ktrace_strdup(module);
	file->btf = btf;
	*ktrace_array_add(&prototypes->files) = file;
	return file;
}

/* Spells a type as C does, with a space at the end unless that is a star. */
static char *spell(const struct btf *btf, uint32_t id, unsigned int depth)
{
	const struct btf_type *type = btf__type_by_id(btf, id);
	const char *name = type ? btf__name_by_offset(btf, type->name_off) : NULL;
	char *inner, *text;

	if (!id || !name || depth == DEEPEST_TYPE)
		return ktrace_strdup("void ");
	if (btf_is_func_proto(type))
		return ktrace_strdup("function ");
	if (btf_is_array(type))
		return spell(btf, btf_array(type)->type, depth + 1);
	if (btf_is_composite(type) || btf_is_fwd(type) || btf_is_any_enum(type)) {
		bool is_union = btf_is_union(type) || (btf_is_fwd(type) && btf_kflag(type));
		const char *tag = btf_is_any_enum(type) ? "enum" : is_union ? "union" : "struct";

		return ktrace_format("%s %s ", tag, *name ? name : "{...}");
	}
	if (!btf_is_ptr(type) && !btf_is_mod(type))
		return ktrace_format("%s ", name);

	inner = spell(btf, type->type, depth + 1);
	if (btf_is_ptr(type))
		text = ktrace_format("%s*", inner);
	else if (btf_is_const(type))
		text = ktrace_format(strchr(inner, '*') ? "%sconst " : "const %s", inner);
	else
		return inner;
	free(inner);
	return text;
}

static struct ktrace_type classify(const struct btf *btf, uint32_t id)
{
	int resolved = btf__resolve_type(btf, id);
	const struct btf_type *type = resolved > 0 ? btf__type_by_id(btf, resolved) : NULL;
	bool is_signed;

	if (!type)
		return (struct ktrace_type){ KTRACE_STYLE_NONE, 0 };
	if (btf_is_ptr(type))
		return (struct ktrace_type){ KTRACE_STYLE_POINTER, WORD };
	if (!type->size || type->size > WORD)
		return (struct ktrace_type){ KTRACE_STYLE_NONE, type->size };
	if (btf_is_composite(type))
		return (struct ktrace_type){ KTRACE_STYLE_UNKNOWN, type->size };
	/* Older BTF does not say whether an enum is signed; few use their top bit. */
	is_signed = btf_is_int(type) ? btf_int_encoding(type) & BTF_INT_SIGNED : type->size == 4;
	return (struct ktrace_type){ is_signed ? KTRACE_STYLE_SIGNED : KTRACE_STYLE_UNSIGNED,
				     type->size };
}

/*
 * Up to two words go in registers if both fit, and the rest on the stack. x86-64
 * puts a larger value there too, and takes a register for the address of such a
 * result. arm64 passes its address, and uses no register once one has not fit.
 */
static void locate_parameters(struct ktrace_prototype *prototype)
{
	const enum ktrace_arch arch = KTRACE_HOST;
	const unsigned int most = ktrace_arches[arch].arg_registers;
	const bool is_x86 = arch == KTRACE_X86_64;
	unsigned int registers = is_x86 && prototype->result.size > 2 * WORD, stack = most;

	for (unsigned int i = 0; i < prototype->count; i++) {
		unsigned int words = howmany(prototype->parameters[i].type.size, WORD);
		unsigned int taken = is_x86 || words <= 2 ? words : 1;
		bool fits = taken <= 2 && registers + taken <= most && (is_x86 || stack == most);
		unsigned int *next = fits ? &registers : &stack;

		if (words == 1 && *next <= UINT8_MAX)
			prototype->locations[i] =
				(struct ktrace_arg){ .kind = KTRACE_ARG_SLOT, .index = *next };
		if (words == 1 && *next == i && prototype->plain_count == i)
			prototype->plain_count++;
		*next += taken;
	}
}

static struct ktrace_prototype *describe(const struct btf *btf, const struct btf_type *type,
					 unsigned int first)
{
	struct ktrace_prototype *prototype = ktrace_calloc(1, sizeof(*prototype));
	const struct btf_param *given = btf_params(type) + first;

	prototype->result = classify(btf, type->type);
	for (; given < btf_params(type) + btf_vlen(type); given++) {
		char *spelt;

		prototype->has_more = !given->type || prototype->count == KTRACE_MAX_ARGS;
		if (prototype->has_more)
			break;
		spelt = spell(btf, given->type, 0);
		prototype->parameters[prototype->count++] = (struct ktrace_parameter){
			ktrace_format("%s%s", spelt, btf__name_by_offset(btf, given->name_off)),
			classify(btf, given->type),
		};
		free(spelt);
	}
	locate_parameters(prototype);
	return prototype;
}

static const struct ktrace_prototype *find(struct ktrace_prototypes *prototypes, const char *module,
					   const char *function, unsigned int first)
{
	struct ktrace_btf *file = file_for(prototypes, module ?: KTRACE_VMLINUX);
	uint32_t id = file ? find_function(file, function) : 0;
	struct ktrace_prototype *prototype;

	if (!id || id == AMBIGUOUS)
		return NULL;
	prototype = describe(file->btf, btf__type_by_id(file->btf, id), first);
	*ktrace_array_add(&prototypes->made) = prototype;
	return prototype;
}

const struct ktrace_prototype *ktrace_prototype_find(struct ktrace_prototypes *prototypes,
						     const char *module, const char *function)
{
	return find(prototypes, module, function, 0);
}

/* The function that calls a tracepoint's handlers has its parameters, after one of its own. */
const struct ktrace_prototype *ktrace_prototype_of_tracepoint(struct ktrace_prototypes *prototypes,
							      const char *group, const char *name)
{
	char *iterator = ktrace_format("__traceiter_%s", name);
	/* A module's tracepoints are mostly grouped under its name. */
	const struct ktrace_prototype *prototype =
		find(prototypes, NULL, iterator, 1) ?: find(prototypes, group, iterator, 1);

	free(iterator);
	return prototype;
}

const struct btf *ktrace_prototypes_btf(struct ktrace_prototypes *prototypes, const char *module)
{
	struct ktrace_btf *file = file_for(prototypes, module);

	return file ? file->btf : NULL;
}

void ktrace_prototypes_free(struct ktrace_prototypes *prototypes)
{
	ktrace_array_for_each(made, &prototypes->made) {
		for (unsigned int i = 0; i < (*made)->count; i++)
			free((*made)->parameters[i].declaration);
		free(*made);
	}
	ktrace_array_for_each(file, &prototypes->files) {
		ktrace_table_free(&(*file)->functions);
		btf__free((*file)->btf);
		free((*file)->module);
		free(*file);
	}
	free(prototypes->made.items);
	free(prototypes->files.items);
}
