// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/index.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"
#include "libktrace/libktrace.h"

#define MAGIC "ktraceIX"

/* Offsets in the data, which is the strings, then the lists, then a NUL. */
struct ktrace_index_entry {
	uint32_t name, start, end;
};

static const struct ktrace_index_entry *entries_of(const struct ktrace_index *index)
{
	return (const void *)(index->header + 1);
}

static const uint8_t *data_at(const struct ktrace_index *index, uint64_t offset)
{
	const uint8_t *data = (const void *)(entries_of(index) + index->header->count);
	const uint8_t *last = (const uint8_t *)index->header + index->size - 1;

	return offset < (size_t)(last - data) ? data + offset : last;
}

static uint32_t checksum(const struct ktrace_index *index)
{
	size_t start = offsetof(struct ktrace_index_header, version);

	return crc32_z(0, (const uint8_t *)index->header + start, index->size - start);
}

static int check(const struct ktrace_index *index, const char *path, enum ktrace_index_kind kind)
{
	const struct ktrace_index_header *header = index->header;

	if (index->size <= sizeof(*header) || header->checksum != checksum(index) ||
	    header->count >
		    (index->size - sizeof(*header) - 1) / sizeof(struct ktrace_index_entry) ||
	    *data_at(index, UINT64_MAX) || header->build_id.text[sizeof(header->build_id) - 1])
		return ktrace_fail(-EBADMSG, "%s is a truncated or damaged index", path);
	if (header->version != KTRACE_INDEX_VERSION || header->kind != kind)
		return ktrace_fail(-EBADMSG, "%s is not an index that this ktrace can use", path);
	return 0;
}

int ktrace_index_map(struct ktrace_index *index, int fd, const char *path,
		     enum ktrace_index_kind kind)
{
	char magic[sizeof(index->header->magic)];
	struct stat status;
	void *bytes;
	int error;

	*index = (struct ktrace_index){};
	if (fstat(fd, &status) || pread(fd, magic, sizeof(magic), 0) != sizeof(magic) ||
	    memcmp(magic, MAGIC, sizeof(magic)) != 0)
		return ktrace_fail(-ENOEXEC, "%s is not an index", path);
	bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);
	if (bytes == MAP_FAILED)
		return ktrace_fail(-errno, "%s: %m", path);
	*index = (struct ktrace_index){ bytes, status.st_size, true };
	error = check(index, path, kind);
	if (error)
		ktrace_index_free(index);
	return error;
}

void ktrace_index_free(struct ktrace_index *index)
{
	if (index->mapped)
		munmap((void *)index->header, index->size);
	else
		free((void *)index->header);
	*index = (struct ktrace_index){};
}

const char *ktrace_index_name(const struct ktrace_index *index, size_t entry)
{
	return (const char *)data_at(index, entries_of(index)[entry].name);
}

struct ktrace_index_cursor ktrace_index_find(const struct ktrace_index *index, const char *name)
{
	for (size_t low = 0, high = index->header ? index->header->count : 0; low < high;) {
		size_t middle = low + (high - low) / 2;
		int order = strcmp(name, ktrace_index_name(index, middle));

		if (!order)
			return (struct ktrace_index_cursor){
				index, data_at(index, entries_of(index)[middle].start),
				data_at(index, entries_of(index)[middle].end)
			};
		if (order > 0)
			low = middle + 1;
		else
			high = middle;
	}
	return (struct ktrace_index_cursor){ index };
}

/* Numbers are in LEB128. */
uint64_t ktrace_index_number(struct ktrace_index_cursor *cursor)
{
	uint64_t number = 0;

	for (int shift = 0; cursor->at < cursor->end && shift < 64; shift += 7) {
		number |= (uint64_t)(*cursor->at & 0x7f) << shift;
		if (!(*cursor->at++ & 0x80))
			break;
	}
	return number;
}

const char *ktrace_index_string(struct ktrace_index_cursor *cursor)
{
	uint64_t offset = ktrace_index_number(cursor);

	return offset ? (const char *)data_at(cursor->index, offset - 1) : NULL;
}

static uint32_t store_string(struct ktrace_index_builder *builder, const char *text)
{
	uint32_t *known = ktrace_table_at(&builder->known_strings, text);

	if (!*known) {
		*known = builder->strings.count + 1;
		do
			*ktrace_array_add(&builder->strings) = *text;
		while (*text++);
	}
	return *known - 1;
}

void ktrace_index_add_name(struct ktrace_index_builder *builder, const char *name)
{
	struct ktrace_index_entry entry = { store_string(builder, name), builder->lists.count,
					    builder->lists.count };

	*ktrace_array_add(&builder->entries) = entry;
}

void ktrace_index_add_number(struct ktrace_index_builder *builder, uint64_t number)
{
	do
		*ktrace_array_add(&builder->lists) = (number & 0x7f) | (number > 0x7f) << 7;
	while (number >>= 7);
	builder->entries.items[builder->entries.count - 1].end = builder->lists.count;
}

void ktrace_index_add_string(struct ktrace_index_builder *builder, const char *text)
{
	ktrace_index_add_number(builder, text ? store_string(builder, text) + 1 : 0);
}

void ktrace_index_build(struct ktrace_index *index, struct ktrace_index_builder *builder,
			enum ktrace_index_kind kind, const struct ktrace_build_id *id,
			uint64_t stamp)
{
	size_t table = builder->entries.count * sizeof(struct ktrace_index_entry);
	struct ktrace_index_header *header;
	size_t size = sizeof(*header) + table + builder->strings.count + builder->lists.count + 1;
	uint8_t *at;

	header = ktrace_calloc(1, size);
	*header = (struct ktrace_index_header){ MAGIC, 0,     KTRACE_INDEX_VERSION,  kind,
						*id,   stamp, builder->entries.count };
	ktrace_array_for_each(entry, &builder->entries) {
		entry->start += builder->strings.count;
		entry->end += builder->strings.count;
	}
	if (builder->lists.count) {
		at = mempcpy(header + 1, builder->entries.items, table);
		at = mempcpy(at, builder->strings.items, builder->strings.count);
		memcpy(at, builder->lists.items, builder->lists.count);
	}
	*index = (struct ktrace_index){ header, size };
	header->checksum = checksum(index);

	ktrace_table_free(&builder->known_strings);
	free(builder->entries.items);
	free(builder->strings.items);
	free(builder->lists.items);
}

int ktrace_index_write(const struct ktrace_index *index, int folder, const char *name, mode_t mode)
{
	return ktrace_file_replace(folder, name, mode, index->header, index->size);
}
