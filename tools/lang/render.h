/* SPDX-License-Identifier: GPL-2.0-only */
/* Values as text. */
#ifndef KTRACE_LANG_RENDER_H
#define KTRACE_LANG_RENDER_H

#include "lang/runtime.h"

enum ktrace_rendering {
	KTRACE_RENDER_TERMINAL, /* with traced text escaped */
	KTRACE_RENDER_RAW,	/* for a caller that escapes the whole */
	KTRACE_RENDER_JSON,
	KTRACE_RENDER_FOLDED, /* a stack on one line, outermost frame first */
};

struct ktrace_renderer {
	struct ktrace_runtime *runtime;
	struct ktrace_text *out;
	enum ktrace_rendering how;
	bool is_in_key; /* or elsewhere in a map, where stacks are indented less */
};

void ktrace_render(const struct ktrace_renderer *to, const struct ktrace_datatype *type,
		   const void *value);

/* A string's or a buffer's. @variant is that of a %r. */
void ktrace_render_bytes(const struct ktrace_renderer *to, const struct ktrace_datatype *type,
			 const char *bytes, size_t size, char variant);
void ktrace_render_traced(const struct ktrace_renderer *to, const char *text, size_t length);
void ktrace_render_time(const struct ktrace_renderer *to, const char *format, uint64_t nanoseconds);

/* Makes a JSON string of what has been put since offset @start. */
void ktrace_render_quote(const struct ktrace_renderer *to, size_t start);

/* frames.c */

void ktrace_render_kernel_symbol(const struct ktrace_renderer *to, uint64_t address);
void ktrace_render_user_symbol(const struct ktrace_renderer *to, pid_t pid, uint64_t address);
void ktrace_render_frames(const struct ktrace_renderer *to, const struct ktrace_datatype *type,
			  const uint64_t *frames, size_t count);
void ktrace_render_kernel_stack(const struct ktrace_renderer *to,
				const struct ktrace_datatype *type, uint64_t id);
void ktrace_render_user_stack(const struct ktrace_renderer *to, const struct ktrace_datatype *type,
			      uint64_t serial);
void ktrace_keep_user_stack(struct ktrace_runtime *runtime, uint64_t serial,
			    const struct ktrace_field *copy);

/* The first serial number that had the same frames as this one. */
uint64_t ktrace_first_serial(const struct ktrace_runtime *runtime, uint64_t serial);

#endif
