ktrace-probe(1)
; SPDX-License-Identifier: GPL-2.0-only

# NAME

ktrace-probe - print or count calls of functions, syscalls and tracepoints

# SYNOPSIS

@HELP probe --help

# DESCRIPTION

A function's name stands for all of its calls. Where there is debug info, that
takes in inlined copies, clones and recursion that became a loop. Where there is
none, ktrace says so.

Each hit is printed, or counted as lost or missed with its cause on standard
error. A traced command waits for the output rather than lose a syscall or the
hit of a user probe. Events of kernel functions never make a task wait.

# EXIT STATUS

That of the command, or 128 plus its signal; 126 or 127 if it cannot be run; 2
for an error of ktrace's; otherwise 0.

# SEE ALSO

*ktrace*(1), *ktrace-list*(1), *ktrace-record*(1), *ktrace-why*(1)

The full manual is _probe.md_ in _/usr/share/doc/ktrace_.
