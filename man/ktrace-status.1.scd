ktrace-status(1)
; SPDX-License-Identifier: GPL-2.0-only

# NAME

ktrace-status - say whether tracing can work here

# SYNOPSIS

@HELP status --help

# DESCRIPTION

It checks the module, the permission and each feature of the kernel that ktrace
uses. For each that falls short, it prints what to do. It changes nothing.

# EXIT STATUS

0 if tracing can work, 1 if not, and 2 for an error.

# SEE ALSO

*ktrace*(1), *ktrace*(4)

The full manual is _probe.md_ in _/usr/share/doc/ktrace_.
