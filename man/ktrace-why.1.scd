ktrace-why(1)
; SPDX-License-Identifier: GPL-2.0-only

# NAME

ktrace-why - say whether a plain probe sees every call of a function

# SYNOPSIS

@HELP why --help

# DESCRIPTION

A probe on a function's symbol misses the calls that the compiler inlined, split
off or turned into a loop. This finds them from the debug info and the code, and
says where to probe instead, in ktrace and in other tracers. It needs no module.

# EXIT STATUS

0 if the verdict is _complete_, 1 for any other, and 2 for an error.

# SEE ALSO

*ktrace*(1), *ktrace-dis*(1), *ktrace-probe*(1)

The full manual is _why.md_ in _/usr/share/doc/ktrace_.
