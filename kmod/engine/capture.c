// SPDX-License-Identifier: GPL-2.0-only
#include "kmod/engine/capture.h"

/* A read is all or nothing, so none crosses a page, and a string's does not run far ahead. */
#define STRING_CHUNK 128

struct reference {
	u32 size;
	u16 mode;
	u16 next;
	u64 address;
};

#define REFERENCE_WORDS (sizeof(struct reference) / sizeof(u64))

/*
 * Copies up to @size bytes, or a string without its NUL, and says how many it
 * got. Bytes of @to beyond those, up to @size, may be overwritten.
 */
struct ktrace_field ktrace_fetch(void *to, u64 address, u32 size, unsigned int mode)
{
	u32 chunk = mode & KTRACE_STRING ? STRING_CHUNK : PAGE_SIZE;
	u32 done = 0;
	char next;

	while (done < size) {
		u32 step = min_t(u32, size - done, chunk - ((address + done) & (chunk - 1)));
		u32 length;

		if (!ktrace_host_read(to + done, address + done, step, mode))
			return (struct ktrace_field){ done, KTRACE_FIELD_MISSING };
		length = mode & KTRACE_STRING ? strnlen(to + done, step) : step;
		done += length;
		if (length < step)
			return (struct ktrace_field){ done };
	}
	if (mode & KTRACE_STRING && (!ktrace_host_read(&next, address + done, 1, mode) || next))
		return (struct ktrace_field){ done, KTRACE_FIELD_CUT };
	return (struct ktrace_field){ done };
}

/* Fills in the field at @field, with @room bytes after it, and returns the bytes it takes. */
static size_t put_field(struct ktrace_field *field, u64 address, u32 size, size_t room,
			unsigned int mode)
{
	void *data = field + 1;

	*field = ktrace_fetch(data, address, min_t(size_t, size, room), mode);
	if (!field->flags && !(mode & KTRACE_STRING) && field->size < size)
		field->flags = KTRACE_FIELD_CUT;
	if (mode & KTRACE_TAGGED && mode & KTRACE_STRING)
		field->flags |= KTRACE_FIELD_STRING;
	memset(data + field->size, 0, -field->size % sizeof(u64));
	return sizeof(*field) + round_up(field->size, sizeof(u64));
}

static struct reference *reference_at(const struct ktrace_draft *draft, u16 link)
{
	return link ? (struct reference *)&draft->words[link - 1] : NULL;
}

static void defer(struct ktrace_draft *draft, u64 address, u32 size, unsigned int mode)
{
	u16 link = draft->used + 1;

	*reference_at(draft, link) = (struct reference){ size, mode, 0, address };
	if (draft->first_reference)
		reference_at(draft, draft->last_reference)->next = link;
	else
		draft->first_reference = link;
	draft->last_reference = link;
	draft->used += REFERENCE_WORDS;
}

/* Returns what was captured so far, which is nothing if it is deferred, or NULL for no room. */
const struct ktrace_field *ktrace_draft_capture(struct ktrace_draft *draft, u64 address, u64 size,
						unsigned int mode)
{
	static const struct ktrace_field deferred;
	struct ktrace_field *field = (struct ktrace_field *)&draft->words[draft->used];
	bool may_defer = draft->may_defer && (mode & (KTRACE_USER | KTRACE_NOW)) == KTRACE_USER;
	/* What can wait leaves half the record to references, so that many of them fit. */
	u32 end = may_defer ? draft->room / 2 : draft->room;
	size_t room = (end - min(end, draft->used + 1)) * sizeof(u64), bytes;

	if (draft->room - draft->used < (may_defer ? REFERENCE_WORDS : 1))
		return NULL;
	mode &= ~KTRACE_SIZE_MASK;
	size = min_t(u64, size, KTRACE_MAX_CAPTURE_BYTES + 1);
	if (!may_defer || size <= room || mode & KTRACE_STRING) {
		bytes = put_field(field, address, size, room, mode);
		if (!may_defer || !(field->flags & ~KTRACE_FIELD_STRING) || field->size == size) {
			draft->used += bytes / sizeof(u64);
			return field;
		}
	}
	defer(draft, address, size, mode);
	return &deferred;
}

/* Moves on from an iovec to the memory that it stands for. */
static bool follow(u64 *address, u64 *size, unsigned int mode)
{
	unsigned int bytes = 1 << (mode & KTRACE_SIZE_MASK);
	u64 members[2], base = 0, length = 0;

	if (!ktrace_host_read(members, *address, 2 * bytes, mode & ~KTRACE_SIZE_MASK))
		return false;
	memcpy(&base, members, bytes);
	memcpy(&length, (char *)members + bytes, bytes);
	*address = base;
	*size = min(*size, length);
	return true;
}

const struct ktrace_field *ktrace_draft_capture_tagged(struct ktrace_draft *draft, u64 address,
						       u64 size, unsigned int mode)
{
	if (!address || draft->room - draft->used < 1 + REFERENCE_WORDS)
		return NULL;
	if (mode & KTRACE_SIZE_MASK && !follow(&address, &size, mode)) {
		if (draft->may_defer && (mode & (KTRACE_USER | KTRACE_NOW)) == KTRACE_USER) {
			draft->words[draft->used++] = 0;
			defer(draft, address, min_t(u64, size, KTRACE_MAX_CAPTURE_BYTES), mode);
		}
		return NULL;
	}
	draft->words[draft->used++] = address;
	return ktrace_draft_capture(draft, address, size, mode);
}

const struct ktrace_file *ktrace_draft_describe(struct ktrace_draft *draft,
						const struct ktrace_hit *hit, int fd,
						unsigned int mode)
{
	struct {
		s64 tag;
		struct ktrace_field field;
		struct ktrace_file file;
		char name[];
	} *to = (void *)&draft->words[draft->used];
	size_t room = (draft->room - draft->used) * sizeof(u64);
	long length;

	if (room < sizeof(*to))
		return NULL;
	length = ktrace_host_file(hit, fd, &to->file, mode & KTRACE_STRING ? room - sizeof(*to) : 0);
	if (length < 0)
		return NULL;
	to->tag = fd;
	to->field = (struct ktrace_field){ sizeof(to->file) + length, KTRACE_FIELD_FILE };
	memset(to->name + length, 0, -length % sizeof(u64));
	draft->used += DIV_ROUND_UP(sizeof(*to) + length, sizeof(u64));
	return &to->file;
}

#define for_each_reference(reference, draft)                                     \
	for ((reference) = reference_at(draft, (draft)->first_reference); reference; \
	     (reference) = reference_at(draft, (reference)->next))

/* Finds the memory that a reference stands for. May sleep. */
static bool resolve(const struct reference *reference, u64 *address, u64 *size)
{
	*address = reference->address;
	*size = reference->size;
	return !(reference->mode & KTRACE_SIZE_MASK) ||
	       follow(address, size, reference->mode | KTRACE_MAY_FAULT);
}

/* Returns the room that ktrace_draft_finish() needs, in bytes. */
size_t ktrace_draft_measure(const struct ktrace_draft *draft, bool can_read)
{
	const struct reference *reference;
	size_t captured = 0;

	for_each_reference(reference, draft) {
		u64 address, size;

		if (!can_read || !resolve(reference, &address, &size))
			continue;
		if (size && reference->mode & KTRACE_STRING)
			size = ktrace_host_string_length(address, size);
		captured += round_up(size, sizeof(u64));
		if (captured >= KTRACE_MAX_CAPTURE_BYTES)
			return draft->used * sizeof(u64) + KTRACE_MAX_CAPTURE_BYTES;
	}
	return draft->used * sizeof(u64) + captured;
}

/* Copies the draft with its references filled in, and returns the bytes that took. */
size_t ktrace_draft_finish(const struct ktrace_draft *draft, bool can_read, void *to, size_t room)
{
	const void *from = draft->words, *end = draft->words + draft->used;
	const struct reference *reference;
	size_t done = 0;

	for_each_reference(reference, draft) {
		size_t plain = (const void *)reference - from;
		struct ktrace_field *field = to + done + plain;
		u64 address, size;

		memcpy(to + done, from, plain);
		done += plain;
		from = reference + 1;
		if (can_read && resolve(reference, &address, &size)) {
			if (reference->mode & KTRACE_TAGGED)
				((u64 *)field)[-1] = address;
			/* All that follows keeps its room, whatever this one takes. */
			done += put_field(field, address, size,
					  room - done - (end - from) - sizeof(*field),
					  (reference->mode & ~KTRACE_SIZE_MASK) | KTRACE_MAY_FAULT);
			field->flags |= KTRACE_FIELD_LATE;
		} else {
			*field = (struct ktrace_field){ .flags = KTRACE_FIELD_MISSING };
			done += sizeof(*field);
		}
	}
	memcpy(to + done, from, end - from);
	return done + (end - from);
}
