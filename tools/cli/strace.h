/* SPDX-License-Identifier: GPL-2.0-only */
/* strace's command line, for recordings. */
#ifndef KTRACE_CLI_STRACE_H
#define KTRACE_CLI_STRACE_H

#include "session/report.h"

/* `ktrace record --strace`. Returns the status to exit with. */
int ktrace_strace_record_main(int argc, char **argv);

/* As in struct ktrace_report_options. The style holds until the next call; NULL is an error. */
const struct ktrace_strace_style *
ktrace_strace_read_style(const struct ktrace_report_options *options, char **words, size_t count);

#endif
