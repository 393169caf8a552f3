/* SPDX-License-Identifier: GPL-2.0-only */
/* Adds a tracepoint's fields to the line that is being written. */
#ifndef KTRACE_OUTPUT_FIELDS_H
#define KTRACE_OUTPUT_FIELDS_H

#include "output/printer.h"

/* The most bytes that the functions below take. */
size_t ktrace_fields_room(const struct ktrace_call *call);

/* As name=value, with commas between. */
char *ktrace_put_fields_text(char *out, const struct ktrace_call *call);

/* As the list "args", and again by name as the object "fields". */
char *ktrace_put_fields_json(char *out, const struct ktrace_call *call);

#endif
