// SPDX-License-Identifier: GPL-2.0-only
#include "events/stored.h"

#include <errno.h>
#include <json.h>
#include <string.h>

#include "libktrace/libktrace.h"

/* An empty key stands for the value itself, in place of an object around it. */
const struct ktrace_stored ktrace_stored_string[] = { { "", KTRACE_STORED_STRING }, {} };
const struct ktrace_stored ktrace_stored_word[] = {
	{ "", KTRACE_STORED_NUMBER, 0, sizeof(uint64_t), UINT64_MAX },
	{},
};

void *ktrace_pool_keep(ktrace_pool_t *pool, void *memory)
{
	return *ktrace_array_add(pool) = memory;
}

void ktrace_pool_free(ktrace_pool_t *pool)
{
	ktrace_array_for_each(memory, pool)
		free(*memory);
	free(pool->items);
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a number starts with its low bytes");

static uint64_t read_number(const void *from, size_t size)
{
	uint64_t number = 0;

	memcpy(&number, from, size);
	return number;
}

static json_object *store_objects(const struct ktrace_stored *row, const char *items, size_t count)
{
	json_object *list = count ? json_object_new_array() : NULL;

	for (size_t i = 0; i < count; i++)
		json_object_array_add(list, ktrace_store(row->members, items + i * row->size));
	return list;
}

static json_object *store_member(const struct ktrace_stored *row, const char *structure)
{
	const char *member = structure + row->offset;
	const void *const *pointer = (const void *)member;
	uint64_t number = row->form <= KTRACE_STORED_FLAG ? read_number(member, row->size) : 0;
	size_t count = read_number(structure + row->count_offset, row->count_size);

	switch (row->form) {
	case KTRACE_STORED_NUMBER:
		return number ? json_object_new_uint64(number) : NULL;
	case KTRACE_STORED_CHOICE:
		/* A number with no name makes a choice that no reader takes for another. */
		return json_object_new_string(
			number < row->most && row->names[number] ? row->names[number] : "");
	case KTRACE_STORED_FLAG:
		return number & row->most ? json_object_new_boolean(true) : NULL;
	case KTRACE_STORED_STRING:
	case KTRACE_STORED_OPTIONAL:
		return *pointer ? json_object_new_string(*pointer) : NULL;
	case KTRACE_STORED_OBJECT:
		return ktrace_store(row->members, member);
	case KTRACE_STORED_POINTER:
		return *pointer ? ktrace_store(row->members, *pointer) : NULL;
	case KTRACE_STORED_ARRAY:
		return store_objects(row, member, count);
	default:
		return store_objects(row, *pointer, count);
	}
}

json_object *ktrace_store(const struct ktrace_stored *table, const void *structure)
{
	json_object *object;

	if (!*table->key)
		return store_member(table, structure);
	object = json_object_new_object();
	for (const struct ktrace_stored *row = table; row->key; row++) {
		json_object *value = store_member(row, structure);

		if (value)
			json_object_object_add(object, row->key, value);
	}
	return object;
}

static int refuse(const struct ktrace_stored *row)
{
	return ktrace_fail(-EBADMSG, "'%s' has a value that it cannot have", row->key);
}

static int load_number(const struct ktrace_stored *row, void *member, json_object *value)
{
	uint64_t number = json_object_get_uint64(value);

	if (row->form == KTRACE_STORED_FLAG) {
		number = read_number(member, row->size) |
			 (json_object_get_boolean(value) ? row->most : 0);
	} else if (row->form == KTRACE_STORED_CHOICE) {
		const char *name = json_object_get_string(value);

		for (number = 0; number < row->most; number++)
			if (row->names[number] && !strcmp(row->names[number], name))
				break;
		if (number == row->most)
			return ktrace_fail(-EPROTONOSUPPORT, "%s '%.40s' is not known", row->key,
					   name);
	} else if (!json_object_is_type(value, json_type_int) || number > row->most) {
		return refuse(row);
	}
	memcpy(member, &number, row->size);
	return 0;
}

static int load_objects(const struct ktrace_stored *row, char *structure, json_object *list,
			ktrace_pool_t *pool)
{
	char *items = structure + row->offset;
	int error = 0;
	size_t count;

	if (!json_object_is_type(list, json_type_array))
		return refuse(row);
	count = json_object_array_length(list);
	if (count > row->most)
		return refuse(row);
	memcpy(structure + row->count_offset, &count, row->count_size);
	if (row->form == KTRACE_STORED_LIST)
		items = *(void **)items = ktrace_pool_keep(pool, ktrace_calloc(count, row->size));
	for (size_t i = 0; i < count && !error; i++)
		error = ktrace_restore(row->members, items + i * row->size,
				       json_object_array_get_idx(list, i), pool);
	return error;
}

static int load_member(const struct ktrace_stored *row, char *structure, json_object *value,
		       ktrace_pool_t *pool)
{
	void *member = structure + row->offset, **pointer = member;

	switch (row->form) {
	case KTRACE_STORED_STRING:
	case KTRACE_STORED_OPTIONAL:
		*pointer = ktrace_pool_keep(pool, ktrace_strdup(json_object_get_string(value)));
		return 0;
	case KTRACE_STORED_OBJECT:
		return ktrace_restore(row->members, member, value, pool);
	case KTRACE_STORED_POINTER:
		*pointer = ktrace_pool_keep(pool, ktrace_calloc(1, row->size));
		return ktrace_restore(row->members, *pointer, value, pool);
	case KTRACE_STORED_ARRAY:
	case KTRACE_STORED_LIST:
		return load_objects(row, structure, value, pool);
	default:
		return load_number(row, member, value);
	}
}

int ktrace_restore(const struct ktrace_stored *table, void *structure, json_object *object,
		   ktrace_pool_t *pool)
{
	int error = 0;

	for (const struct ktrace_stored *row = table; row->key && !error; row++) {
		json_object *value = *row->key ? json_object_object_get(object, row->key) : object;
		void *member = (char *)structure + row->offset;

		if (value)
			error = load_member(row, structure, value, pool);
		else if (row->form == KTRACE_STORED_STRING)
			*(const char **)member = "";
		else if (row->form == KTRACE_STORED_OBJECT)
			error = ktrace_restore(row->members, member, NULL, pool);
		else if (row->form == KTRACE_STORED_CHOICE)
			error = refuse(row);
	}
	return error;
}
