ktrace-dis(1)
; SPDX-License-Identifier: GPL-2.0-only

# NAME

ktrace-dis - show how probes are patched into a function

# SYNOPSIS

@HELP dis --help

# DESCRIPTION

It shows the probes of any tracer, in the running kernel or in a process.

# EXIT STATUS

0, or 2 for an error.

# SEE ALSO

*ktrace*(1), *ktrace-why*(1)

The full manual is _why.md_ in _/usr/share/doc/ktrace_.
