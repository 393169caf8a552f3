/* SPDX-License-Identifier: GPL-2.0-only */
/* The requests that make and read a session's maps. engine/ has their insides. */
#ifndef KTRACE_MAPS_H
#define KTRACE_MAPS_H

#include "kmod/session.h"

int ktrace_map_create(struct ktrace_session *session, struct ktrace_map_create *create);
int ktrace_map_read(struct ktrace_session *session, struct ktrace_map_read *read);
/* What a clearing read took out is kept for the next read, until this says that it got through. */
void ktrace_map_read_arrived(struct ktrace_session *session, const struct ktrace_map_read *read);
void ktrace_maps_free(struct ktrace_session *session);

#endif
