// SPDX-License-Identifier: GPL-2.0-only
#include "recording/format.h"

#include <json.h>

/* Compiled in, so that the command has one library less to load. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#define HEAD struct ktrace_recording_head
#define TAIL struct ktrace_recording_tail

const struct ktrace_stored ktrace_stored_head[] = {
	KTRACE_STORE_STRING("writer", HEAD, writer),
	KTRACE_STORE_STRING("kernel", HEAD, kernel),
	KTRACE_STORE_STRING("machine", HEAD, machine),
	KTRACE_STORE_NUMBER("ticks_per_second", HEAD, ticks_per_second, UINT64_MAX),
	KTRACE_STORE_NUMBER("began", HEAD, began, UINT64_MAX),
	KTRACE_STORE_NUMBER("epoch", HEAD, epoch, UINT64_MAX),
	KTRACE_STORE_FLAG("stacks", HEAD, has_stacks),
	KTRACE_STORE_FLAG("graph", HEAD, is_graph),
	KTRACE_STORE_FLAG("strace", HEAD, is_strace),
	KTRACE_STORE_NUMBER("depth", HEAD, limits.depth, UINT32_MAX),
	KTRACE_STORE_NUMBER("min_duration", HEAD, limits.min_duration, UINT64_MAX),
	KTRACE_STORE_FLAG("errors", HEAD, limits.errors_only),
	{},
};

const struct ktrace_stored ktrace_stored_tail[] = {
	KTRACE_STORE_NUMBER("ended", TAIL, ended, UINT64_MAX),
	KTRACE_STORE_LIST("summaries", TAIL, summaries, count, KTRACE_MAX_PROBES,
			  ktrace_stored_summary),
	{},
};

static uint64_t check_header(const struct ktrace_block *block)
{
	return XXH3_64bits(block, offsetof(struct ktrace_block, check));
}

void ktrace_block_seal(void *block, const char *kind, size_t size)
{
	struct ktrace_block header = { .size = size };

	memcpy(header.kind, kind, sizeof(header.kind));
	header.body_check = XXH3_64bits((char *)block + sizeof(header), size);
	header.check = check_header(&header);
	memcpy(block, &header, sizeof(header));
}

bool ktrace_block_has_sound_header(const struct ktrace_block *block)
{
	return block->check == check_header(block) && block->size <= KTRACE_MAX_BLOCK_BYTES;
}

bool ktrace_block_has_sound_body(const struct ktrace_block *block, const void *body)
{
	return block->body_check == XXH3_64bits(body, block->size);
}

void ktrace_block_add(struct ktrace_text *text, const char *kind, const void *body, size_t size)
{
	char *block = ktrace_text_reserve(text, sizeof(struct ktrace_block) + size);

	text->at = mempcpy(block + sizeof(struct ktrace_block), body, size);
	ktrace_block_seal(block, kind, size);
}

void ktrace_block_add_object(struct ktrace_text *text, const char *kind,
			     const struct ktrace_stored *table, const void *structure)
{
	json_object *object = ktrace_store(table, structure);
	size_t size;
	const char *body = json_object_to_json_string_length(
		object, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE, &size);

	ktrace_block_add(text, kind, body, size);
	json_object_put(object);
}
