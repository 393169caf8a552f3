/* SPDX-License-Identifier: GPL-2.0-only */
/* The ioctl requests: who may make them, and when. */
#ifndef KTRACE_CONTROL_H
#define KTRACE_CONTROL_H

#include "kmod/session.h"

const char *ktrace_access_denial(void);
long ktrace_control(struct ktrace_session *session, unsigned int command, unsigned long argument);

#endif
