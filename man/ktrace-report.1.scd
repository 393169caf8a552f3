ktrace-report(1)
; SPDX-License-Identifier: GPL-2.0-only

# NAME

ktrace-report - print a recording, or draw it

# SYNOPSIS

@HELP report --help

# DESCRIPTION

Text, JSON and strace's lines are byte for byte what the live command would have
printed. The other formats are call graphs, folded stacks, a trace for Perfetto,
and one page of HTML with a flame graph and histograms.

# EXIT STATUS

0, or 2 if the file cannot be read.

# SEE ALSO

*ktrace*(1), *ktrace-record*(1)

The full manual is _record.md_ in _/usr/share/doc/ktrace_.
