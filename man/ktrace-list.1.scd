ktrace-list(1)
; SPDX-License-Identifier: GPL-2.0-only

# NAME

ktrace-list - list the probes that can be named

# SYNOPSIS

@HELP list --help

# DESCRIPTION

It needs no module. Only root can list tracepoints.

# EXIT STATUS

0, or 2 if nothing matches.

# SEE ALSO

*ktrace*(1), *ktrace-probe*(1), *ktrace-run*(1)

The full manual is _probe.md_ in _/usr/share/doc/ktrace_.
