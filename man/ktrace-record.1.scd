ktrace-record(1)
; SPDX-License-Identifier: GPL-2.0-only

# NAME

ktrace-record - write a trace to a file

# SYNOPSIS

@HELP record --help

# DESCRIPTION

A recording holds all that is needed to read it on another machine. It is created
with mode 0600. One that was cut short opens up to its last whole block.

# EXIT STATUS

That of the command, or 128 plus its signal; 126 or 127 if it cannot be run; 2
for an error of ktrace's; otherwise 0.

# SEE ALSO

*ktrace*(1), *ktrace-probe*(1), *ktrace-report*(1)

The full manual is _record.md_ in _/usr/share/doc/ktrace_.
