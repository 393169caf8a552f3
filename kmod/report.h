/* SPDX-License-Identifier: GPL-2.0-only */
/* The requests that ask what became of probes and sites. */
#ifndef KTRACE_REPORT_H
#define KTRACE_REPORT_H

#include "kmod/probe.h"

struct ktrace_probe *ktrace_probe_find(struct ktrace_session *session, unsigned long id);
int ktrace_report_counters(struct ktrace_session *session, struct ktrace_counters *counters);
int ktrace_report_sites(struct ktrace_session *session, struct ktrace_sites *sites);
int ktrace_report_symbol(struct ktrace_session *session, struct ktrace_symbol_name *symbol);

#endif
