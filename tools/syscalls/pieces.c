// SPDX-License-Identifier: GPL-2.0-only
/* Most calls point to little, which the module takes by a table in their place, with no program. */
#include "syscalls/shapes.h"

static bool has_references(const struct ktrace_capture *capture, const struct ktrace_shape *shape)
{
	if (shape->capture == ktrace_capture_fd)
		return ktrace_style_wants_paths(capture->style);
	for (const struct ktrace_member *member = shape->members; member && member->shape; member++)
		if (has_references(capture, member->shape))
			return true;
	return shape->capture;
}

static bool describe(const struct ktrace_capture *capture, const struct ktrace_shape *shape,
		     struct ktrace_place_piece *piece)
{
	size_t size;

	if (shape->capture == ktrace_capture_string) {
		piece->flags |= KTRACE_PIECE_STRING;
		piece->most = ktrace_capture_limit(capture, shape);
		return true;
	}
	if (shape->capture == ktrace_capture_buffer) {
		piece->most = ktrace_capture_limit(capture, shape);
	} else if ((shape->capture != ktrace_capture_pointer &&
		    shape->capture != ktrace_capture_array) ||
		   has_references(capture, shape->target)) {
		return false;
	} else {
		size = ktrace_shape_size(shape->target, capture->syscall->model);
		if (shape->capture == ktrace_capture_pointer || shape->count) {
			piece->most = size * (shape->count ?: 1);
			return true;
		}
		if (size > UINT8_MAX)
			return false;
		piece->most = ktrace_capture_elements(capture);
		piece->stride = size;
	}
	piece->flags |= KTRACE_PIECE_SIZED | (shape->by_result ? KTRACE_PIECE_FILLED : 0);
	piece->length = capture->syscall->slots[shape->length];
	return true;
}

static bool find_pieces(struct ktrace_capture *capture, const struct ktrace_signature *signature)
{
	static const uint8_t conditions[] = { [KTRACE_ON_SUCCESS] = KTRACE_PIECE_IF_WORKED,
					      [KTRACE_ON_POSITIVE] = KTRACE_PIECE_IF_WORKED,
					      [KTRACE_ON_INTERRUPT] = KTRACE_PIECE_IF_FAILED,
					      [KTRACE_ON_ANY] = 0 };
	bool is_exit = capture->phase == KTRACE_AT_EXIT;

	if (is_exit ? signature->result && has_references(capture, signature->result)
		    : signature->capture_entry != NULL)
		return false;
	for (unsigned int i = 0; signature->args[i]; i++) {
		const struct ktrace_shape *shape = signature->args[i];
		struct ktrace_place_piece piece = { .address = capture->syscall->slots[i],
						    .flags = is_exit ? conditions[shape->written]
								     : 0,
						    .stride = 1 };

		if (!(ktrace_shape_phases(shape) & capture->phase) ||
		    !has_references(capture, shape))
			continue;
		if (capture->piece_count == KTRACE_MAX_PIECES || !describe(capture, shape, &piece))
			return false;
		capture->pieces[capture->piece_count++] = piece;
	}
	return true;
}

/* Variants need no choosing among them if they all take the same. */
static bool do_variants_agree(struct ktrace_capture *capture,
			      const struct ktrace_signature *signature)
{
	for (const struct ktrace_variant *variant = signature->variants;
	     variant && variant->signature.args[0]; variant++) {
		struct ktrace_capture other = *capture;

		other.piece_count = 0;
		if (!find_pieces(&other, &variant->signature) ||
		    other.piece_count != capture->piece_count ||
		    memcmp(other.pieces, capture->pieces, sizeof(other.pieces)) != 0 ||
		    !do_variants_agree(capture, &variant->signature))
			return false;
	}
	return true;
}

bool ktrace_capture_in_pieces(struct ktrace_capture *capture)
{
	const struct ktrace_syscall *syscall = capture->syscall;

	if (!syscall->subcalls && !(syscall->traits & KTRACE_CALL_INDIRECT) &&
	    !(capture->manner & KTRACE_RAW) && find_pieces(capture, syscall->signature) &&
	    do_variants_agree(capture, syscall->signature))
		return true;
	capture->piece_count = 0;
	return false;
}
