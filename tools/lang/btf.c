// SPDX-License-Identifier: GPL-2.0-only
/* The kernel's and its modules' types, converted as a script comes to use them. */
#include <bpf/btf.h>
#include <glob.h>
#include <string.h>
#include <sys/param.h>

#include "base/pattern.h"
#include "lang/types.h"

/* Each has names of its own, as in C. */
enum space {
	STRUCTS,
	UNIONS,
	TYPEDEFS,
	ENUMERATORS,
	FUNCTIONS,
	SPACES
};

static const char *const prefixes[SPACES] = { "struct ", "union ", "", "", "" };

struct ktrace_btf_file {
	const char *module;
	const struct btf *btf;
	struct ktrace_btf_file *base;
	uint32_t first; /* the ids below it are the base's */
	const struct ktrace_datatype **converted;
	struct ktrace_name_table ids[SPACES]; /* each is filled on first use */
	bool is_indexed[SPACES];
};

static struct ktrace_btf_file *open_file(struct ktrace_script *script, const char *module)
{
	struct ktrace_btf_file *file, *base = NULL;
	const struct btf *btf;

	ktrace_array_for_each(known, &script->types->files)
		if (!strcmp((*known)->module, module))
			return *known;
	if (strcmp(module, KTRACE_VMLINUX) != 0)
		base = open_file(script, KTRACE_VMLINUX);
	btf = ktrace_prototypes_btf(&script->kernel->prototypes, module);
	if (!btf)
		return NULL;
	file = ktrace_arena_get(&script->arena, sizeof(*file));
	file->module = ktrace_arena_copy(&script->arena, module, strlen(module));
	file->btf = btf;
	file->base = base;
	file->first = base ? btf__type_cnt(base->btf) : 1;
	file->converted = ktrace_arena_get(&script->arena,
					   (btf__type_cnt(btf) - file->first) * sizeof(void *));
	*ktrace_array_add(&script->types->files) = file;
	return file;
}

static void open_modules(struct ktrace_script *script)
{
	glob_t paths;

	if (script->types->has_all_modules || glob(KTRACE_BTF_FOLDER "*", 0, NULL, &paths))
		return;
	script->types->has_all_modules = true;
	for (size_t i = 0; i < paths.gl_pathc; i++)
		open_file(script, basename(paths.gl_pathv[i]));
	globfree(&paths);
}

void ktrace_btf_free(struct ktrace_btf_file *file)
{
	for (int space = 0; space < SPACES; space++)
		ktrace_table_free(&file->ids[space]);
}

bool ktrace_types_have_btf(struct ktrace_script *script)
{
	return open_file(script, KTRACE_VMLINUX);
}

static const char *name_at(const struct ktrace_btf_file *file, uint32_t offset)
{
	return btf__name_by_offset(file->btf, offset) ?: "";
}

static const char *enumerator_at(const struct ktrace_btf_file *file, const struct btf_type *type,
				 int i, int64_t *value)
{
	if (btf_is_enum64(type)) {
		*value = btf_enum64_value(&btf_enum64(type)[i]);
		return name_at(file, btf_enum64(type)[i].name_off);
	}
	*value = ktrace_extend(btf_enum(type)[i].val, 32, btf_kflag(type));
	return name_at(file, btf_enum(type)[i].name_off);
}

static void add_name(struct ktrace_name_table *ids, const char *name, uint32_t id)
{
	uint32_t *known = ktrace_table_at(ids, name);

	*known = *known ?: id;
}

static const struct ktrace_name_table *index_of(struct ktrace_btf_file *file, enum space space)
{
	static const uint8_t kinds[SPACES] = { BTF_KIND_STRUCT, BTF_KIND_UNION, BTF_KIND_TYPEDEF,
					       BTF_KIND_ENUM, BTF_KIND_FUNC };
	uint32_t end = file->is_indexed[space] ? 0 : btf__type_cnt(file->btf);
	int64_t value;

	for (uint32_t id = file->first; id < end; id++) {
		const struct btf_type *type = btf__type_by_id(file->btf, id);

		if (space == ENUMERATORS && btf_is_any_enum(type))
			for (int i = 0; i < btf_vlen(type); i++)
				add_name(&file->ids[space], enumerator_at(file, type, i, &value),
					 id);
		else if (btf_kind(type) == kinds[space] && type->name_off)
			add_name(&file->ids[space], name_at(file, type->name_off), id);
	}
	file->is_indexed[space] = true;
	return &file->ids[space];
}

static const struct ktrace_datatype *convert(struct ktrace_script *script,
					     struct ktrace_btf_file *file, uint32_t id);

static const struct ktrace_datatype *convert_record(struct ktrace_script *script,
						    struct ktrace_btf_file *file, uint32_t id)
{
	const struct btf_type *type = btf__type_by_id(file->btf, id);
	bool is_union = btf_is_fwd(type) ? btf_kflag(type) : btf_is_union(type);
	struct ktrace_datatype record = { KTRACE_DATA_RECORD };

	record.name = ktrace_arena_format(&script->arena, "%s%s", prefixes[is_union],
					  type->name_off ? name_at(file, type->name_off) : "{...}");
	if (!btf_is_fwd(type)) {
		record.size = type->size;
		record.file = file;
		record.id = id;
	}
	return ktrace_datatype_make(&script->arena, record);
}

static const struct ktrace_datatype *convert_anew(struct ktrace_script *script,
						  struct ktrace_btf_file *file, uint32_t id)
{
	const struct btf_type *type = btf__type_by_id(file->btf, id);

	if (btf_is_mod(type) || btf_is_typedef(type))
		return convert(script, file, type->type);
	if (btf_is_ptr(type))
		return ktrace_pointer_to(&script->arena, convert(script, file, type->type));
	if (btf_is_array(type))
		return ktrace_array_of(&script->arena, convert(script, file, btf_array(type)->type),
				       btf_array(type)->nelems);
	if (btf_is_composite(type) || btf_is_fwd(type))
		return convert_record(script, file, id);
	if (btf_is_func_proto(type))
		return &ktrace_void;
	if (type->size > KTRACE_WORD)
		return ktrace_array_of(&script->arena, KTRACE_UINT64, type->size / KTRACE_WORD);
	if (!strcmp(name_at(file, type->name_off), "char"))
		return &ktrace_char;
	return ktrace_integer(type->size, btf_is_int(type) ? btf_int_encoding(type) & BTF_INT_SIGNED
							   : btf_kflag(type));
}

static const struct ktrace_datatype *convert(struct ktrace_script *script,
					     struct ktrace_btf_file *file, uint32_t id)
{
	if (!id || id >= btf__type_cnt(file->btf))
		return &ktrace_void;
	if (id < file->first)
		file = file->base;
	if (!file->converted[id - file->first])
		file->converted[id - file->first] = convert_anew(script, file, id);
	return file->converted[id - file->first];
}

void ktrace_btf_complete(struct ktrace_script *script, struct ktrace_datatype *record)
{
	const struct btf_type *type = btf__type_by_id(record->file->btf, record->id);

	record->count = btf_vlen(type);
	record->fields = ktrace_arena_get(&script->arena, record->count * sizeof(*record->fields));
	record->alignment = MAX(btf__align_of(record->file->btf, record->id), 1);
	for (uint32_t i = 0; i < record->count; i++) {
		struct ktrace_datafield *field = &record->fields[i];

		field->name = name_at(record->file, btf_members(type)[i].name_off);
		field->type = convert(script, record->file, btf_members(type)[i].type);
		ktrace_datafield_place(field, btf_member_bit_offset(type, i),
				       btf_member_bitfield_size(type, i));
	}
	record->is_complete = true;
}

/* Returns the id of @name in the first file that has it, or zero. */
static uint32_t search(struct ktrace_script *script, enum space space, const char *name,
		       bool in_modules, struct ktrace_btf_file **file)
{
	if (!ktrace_types_have_btf(script))
		return 0;
	for (size_t i = 0; i < script->types->files.count; i++) {
		uint32_t id;

		*file = script->types->files.items[i];
		id = ktrace_table_get(index_of(*file, space), name);
		if (id)
			return id;
		if (in_modules)
			open_modules(script);
	}
	return 0;
}

static bool find_enumerator(struct ktrace_script *script, const char *name, bool in_modules,
			    int64_t *value)
{
	struct ktrace_btf_file *file;
	uint32_t id = search(script, ENUMERATORS, name, in_modules, &file);
	const struct btf_type *type = id ? btf__type_by_id(file->btf, id) : NULL;

	for (int i = 0; type && i < btf_vlen(type); i++)
		if (!strcmp(enumerator_at(file, type, i, value), name))
			return true;
	return false;
}

static bool find_type(struct ktrace_script *script, const char *name, bool in_modules,
		      const struct ktrace_datatype **type)
{
	const char *space = strchr(name, ' ');
	struct ktrace_btf_file *file;
	uint32_t id = search(script,
			     !space	    ? TYPEDEFS
			     : *name == 'u' ? UNIONS
					    : STRUCTS,
			     space ? space + 1 : name, in_modules, &file);

	*type = id ? convert(script, file, id) : NULL;
	return id;
}

bool ktrace_btf_find(struct ktrace_script *script, const char *name, struct ktrace_meaning *meaning)
{
	*meaning = (struct ktrace_meaning){ name };
	for (int in_modules = 0; in_modules <= 1; in_modules++)
		if (find_type(script, name, in_modules, &meaning->type) ||
		    (!strchr(name, ' ') &&
		     find_enumerator(script, name, in_modules, &meaning->value)))
			return true;
	return false;
}

void ktrace_btf_offer(struct ktrace_script *script, struct ktrace_nearest *nearest, bool of_types)
{
	enum space space = !of_types			   ? ENUMERATORS
			   : !strchr(nearest->wanted, ' ') ? TYPEDEFS
			   : *nearest->wanted == 'u'	   ? UNIONS
							   : STRUCTS;
	struct ktrace_nearest bare = { .wanted = nearest->wanted + strlen(prefixes[space]) };

	ktrace_array_for_each(file, &script->types->files) {
		const struct ktrace_name_table *ids = index_of(*file, space);

		for (size_t i = 0; i < ids->room; i++)
			if (ids->slots[i].name)
				ktrace_nearest_offer(&bare, ids->slots[i].name);
	}
	for (int i = 0; i < KTRACE_NEAREST_NAMES && bare.names[i]; i++)
		ktrace_nearest_offer(nearest, ktrace_arena_format(&script->arena, "%s%s",
								  prefixes[space], bare.names[i]));
}

const struct ktrace_datatype *ktrace_btf_function(struct ktrace_script *script, const char *module,
						  const char *name)
{
	struct ktrace_btf_file *file = module ? open_file(script, module) : NULL;
	uint32_t id = file ? ktrace_table_get(index_of(file, FUNCTIONS), name)
			   : search(script, FUNCTIONS, name, true, &file);
	struct ktrace_datatype function = { KTRACE_DATA_RECORD, .name = name, .is_complete = true };
	const struct btf_type *type;

	if (!id)
		return NULL;
	type = btf__type_by_id(file->btf, btf__type_by_id(file->btf, id)->type);
	function.target = convert(script, file, type->type);
	function.fields =
		ktrace_arena_get(&script->arena, btf_vlen(type) * sizeof(*function.fields));
	for (const struct btf_param *given = btf_params(type);
	     function.count < btf_vlen(type) && given->type; given++)
		function.fields[function.count++] =
			(struct ktrace_datafield){ name_at(file, given->name_off),
						   convert(script, file, given->type) };
	return ktrace_datatype_make(&script->arena, function);
}

const char **ktrace_btf_functions(struct ktrace_script *script, const char *module,
				  const char *pattern)
{
	KTRACE_ARRAY(const char *) names = {};

	ktrace_types_have_btf(script);
	open_modules(script);
	ktrace_array_for_each(file, &script->types->files) {
		const struct ktrace_name_table *ids = index_of(*file, FUNCTIONS);

		for (size_t i = 0; i < ids->room && ktrace_matches(module ?: "*", (*file)->module);
		     i++)
			if (ids->slots[i].name && ktrace_matches(pattern, ids->slots[i].name))
				*ktrace_array_add(&names) = ids->slots[i].name;
	}
	*ktrace_array_add(&names) = NULL;
	return ktrace_arena_adopt(&script->arena, names.items);
}
