// SPDX-License-Identifier: GPL-2.0-only
#include <linux/uaccess.h>
#include <asm/word-at-a-time.h>

#include "kmod/machine.h"
#include "kmod/pieces.h"

#define ALL_FLAGS (KTRACE_PIECE_STRING | KTRACE_PIECE_SIZED | VALUE_FLAGS)
#define VALUE_FLAGS (KTRACE_PIECE_FILLED | KTRACE_PIECE_IF_WORKED | KTRACE_PIECE_IF_FAILED)

/* Room on the stack for the quick way: two long paths, or any structure that stat() fills. */
#define QUICK_WORDS 48
#define TAG_WORDS   2

int ktrace_pieces_copy(struct ktrace_session *session, struct ktrace_place_piece *to,
		       const struct ktrace_place *from)
{
	if (from->piece_count > KTRACE_MAX_PIECES)
		return ktrace_refuse(session, -E2BIG, "a place has at most %u pieces",
				     KTRACE_MAX_PIECES);
	if (!from->piece_count != !from->pieces)
		return ktrace_refuse(session, -EINVAL, "pieces need both a pointer and a count");
	if (!from->piece_count)
		return 0;
	if (copy_from_user(to, u64_to_user_ptr(from->pieces), from->piece_count * sizeof(*to)))
		return -EFAULT;
	for (u32 i = 0; i < from->piece_count; i++) {
		if (to[i].flags & ~ALL_FLAGS || !to[i].stride ||
		    max(to[i].address, to[i].length) >= KTRACE_SYSCALL_NUMBER_SLOT)
			return ktrace_refuse(session, -EINVAL, "piece %u is malformed", i);
	}
	return ktrace_machines_create(session);
}

/* Returns false if the piece is to be left out. */
static __always_inline bool measure(const struct ktrace_place_piece *piece, const u64 *slots, u64 value,
				    u64 *size)
{
	u64 count = piece->most;

	if (piece->flags & (IS_ERR_VALUE(value) ? KTRACE_PIECE_IF_WORKED : KTRACE_PIECE_IF_FAILED))
		return false;
	if (piece->flags & KTRACE_PIECE_SIZED)
		count = min(count, slots[piece->length]);
	if (piece->flags & KTRACE_PIECE_FILLED)
		count = min(count, value);
	*size = count * piece->stride;
	return slots[piece->address];
}

void ktrace_pieces_draft(const struct ktrace_hit *hit, struct ktrace_draft *draft)
{
	u64 value = 0, size;

	/* A call that ends its task has no value, and no memory left. */
	if (!hit->regs)
		return;
	if (hit->site->kind == KTRACE_PROBE_SYSCALL)
		value = regs_return_value(hit->regs);
	for (const struct ktrace_place_piece *piece = hit->site->pieces; piece->stride; piece++) {
		unsigned int mode = KTRACE_USER | KTRACE_TAGGED |
				    (piece->flags & KTRACE_PIECE_STRING ? KTRACE_STRING : 0);

		if (measure(piece, hit->slots, value, &size))
			ktrace_draft_capture_tagged(draft, hit->slots[piece->address], size, mode);
	}
}

/*
 * These two copy whole words, which for so little is quicker than the kernel's
 * functions. They return the end of what they put, or NULL to give up: at the
 * end of the room, or where the last word reaches into a page that is absent.
 */
static __always_inline u64 *take_bytes(u64 *field, const u64 *end, const u64 __user *from, u64 size)
{
	size_t count = DIV_ROUND_UP(size, sizeof(u64));
	u64 *to = field + 1;

	if (count > end - to)
		return NULL;
	*(struct ktrace_field *)field = (struct ktrace_field){ size };
	if (!user_read_access_begin(from, count * sizeof(u64)))
		return NULL;
	for (size_t i = 0; i < count; i++)
		unsafe_get_user(to[i], &from[i], fault);
	user_read_access_end();
	if (size % sizeof(u64))
		to[count - 1] &= bytemask_from_count(size % sizeof(u64));
	return to + count;
fault:
	user_read_access_end();
	return NULL;
}

static __always_inline u64 *take_string(u64 *field, const u64 *end, const u64 __user *from, u64 size)
{
	const struct word_at_a_time constants = WORD_AT_A_TIME_CONSTANTS;
	unsigned long word, zeroes, length;
	u64 *to = field + 1;

	if (!user_read_access_begin(from, QUICK_WORDS * sizeof(u64)))
		return NULL;
	for (;; *to++ = word) {
		if (to == end)
			goto fault;
		unsafe_get_user(word, from++, fault);
		if (has_zero(word, &zeroes, &constants))
			break;
	}
	user_read_access_end();

	zeroes = create_zero_mask(prep_zero_mask(word, zeroes, &constants));
	*to = word & zero_bytemask(zeroes);
	length = (to - field - 1) * sizeof(u64) + find_zero(zeroes);
	*(struct ktrace_field *)field = (struct ktrace_field){ length, KTRACE_FIELD_STRING };
	return length > size ? NULL : field + 1 + DIV_ROUND_UP(length, sizeof(u64));
fault:
	user_read_access_end();
	return NULL;
}

static __always_inline bool record(const struct ktrace_site *site, const struct ktrace_task *task,
				   struct pt_regs *regs, const enum ktrace_probe_kind kind)
{
	u64 value = kind == KTRACE_PROBE_SYSCALL ? regs_return_value(regs) : 0;
	u64 words[QUICK_WORDS] __uninitialized, *at = words, size;
	const struct ktrace_place_piece *piece = site->pieces;
	const u64 *end = words + QUICK_WORDS;

	pagefault_disable();
	do {
		const u64 __user *from = u64_to_user_ptr(task->call_slots[piece->address]);

		if (!measure(piece, task->call_slots, value, &size))
			continue;
		if (end - at < TAG_WORDS) {
			at = NULL;
			break;
		}
		*at++ = (unsigned long)from;
		at = piece->flags & KTRACE_PIECE_STRING ? take_string(at, end, from, size) :
							  take_bytes(at, end, from, size);
	} while (at && (++piece)->stride);
	pagefault_enable();

	if (!at || !ktrace_hit_record_with(site, task, regs, task->call.ticks, kind, words, at - words))
		return false;
	this_cpu_inc(site->tally->hits);
	return true;
}

bool ktrace_pieces_record_entry(const struct ktrace_site *site, const struct ktrace_task *task)
{
	return record(site, task, NULL, KTRACE_PROBE_SYSCALL_ENTRY);
}

bool ktrace_pieces_record_exit(const struct ktrace_site *site, const struct ktrace_task *task,
			       struct pt_regs *regs)
{
	return record(site, task, regs, KTRACE_PROBE_SYSCALL);
}
