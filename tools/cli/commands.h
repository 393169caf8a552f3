/* SPDX-License-Identifier: GPL-2.0-only */
/* The subcommands. Each gets its own name as argv[0] and returns the exit status. */
#ifndef KTRACE_CLI_COMMANDS_H
#define KTRACE_CLI_COMMANDS_H

#define KTRACE_EXIT_ERROR 2

int ktrace_probe_main(int argc, char **argv);
int ktrace_strace_main(int argc, char **argv);
int ktrace_record_main(int argc, char **argv);
int ktrace_report_main(int argc, char **argv);
int ktrace_run_main(int argc, char **argv);
int ktrace_list_main(int argc, char **argv);
int ktrace_status_main(int argc, char **argv);
int ktrace_why_main(int argc, char **argv);
int ktrace_dis_main(int argc, char **argv);

#endif
