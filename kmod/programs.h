/* SPDX-License-Identifier: GPL-2.0-only */
/* A session's programs. Once loaded, they never change and stay until it is freed. */
#ifndef KTRACE_PROGRAMS_H
#define KTRACE_PROGRAMS_H

#include "kmod/session.h"

const struct ktrace_program *ktrace_program_find(struct ktrace_session *session, u32 id);
int ktrace_program_load(struct ktrace_session *session, struct ktrace_load *load);
int ktrace_program_run(struct ktrace_session *session, struct ktrace_run *run);
int ktrace_program_faults(struct ktrace_session *session, const struct ktrace_faults *faults);
void ktrace_programs_free(struct ktrace_session *session);

#endif
