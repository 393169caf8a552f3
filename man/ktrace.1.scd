ktrace(1)
; SPDX-License-Identifier: GPL-2.0-only

# NAME

ktrace - trace kernel functions, syscalls and user code

# SYNOPSIS

@HELP --help

# DESCRIPTION

ktrace traces a running system from one loadable module. Each call is delivered,
or counted as lost or missed with its cause.

Tracing needs *CAP_SYS_ADMIN*, and the module. Loading that taints the kernel, so
ktrace never does it: run *modprobe ktrace*. The commands *why*, *list* and
*report* work without it.

Events go to standard output or a file, and diagnostics to standard error.

# FILES

_/dev/ktrace_
	The module's device.

_/run/ktrace_
	The kernel's symbols, kept until the next boot or change of modules.

_~/.cache/ktrace_
	Indexes of debug info.

_/var/lib/ktrace/\*.sites_
	Sites from *ktrace why --export*, for a machine without debug info.

# SEE ALSO

*ktrace-probe*(1), *ktrace-strace*(1), *ktrace-run*(1), *ktrace-record*(1),
*ktrace-report*(1), *ktrace-why*(1), *ktrace-dis*(1), *ktrace-list*(1),
*ktrace-status*(1), *libktrace*(3), *libktrace-symbols*(3), *ktrace*(4)
