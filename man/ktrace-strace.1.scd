ktrace-strace(1)
; SPDX-License-Identifier: GPL-2.0-only

# NAME

ktrace-strace - print strace's lines without ptrace

# SYNOPSIS

@HELP strace --help

# DESCRIPTION

The options and the lines are those of *strace*(1), and a link named _strace_
behaves the same. It also traces set-uid programs, those under a debugger, a
cgroup, or the whole machine. An option that needs ptrace, such as _inject=_, is
refused by name.

# EXIT STATUS

That of the command. If a signal ends the command, the same signal ends ktrace.

# SEE ALSO

*ktrace*(1), *strace*(1), *ktrace-record*(1)

The full manual is _strace.md_ in _/usr/share/doc/ktrace_.
