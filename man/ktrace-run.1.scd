ktrace-run(1)
; SPDX-License-Identifier: GPL-2.0-only

# NAME

ktrace-run - run a script in bpftrace's language

# SYNOPSIS

@HELP run --help

# DESCRIPTION

The script is compiled to programs that the module checks and runs, so it needs
no compiler and no kernel headers. Types come from the kernel's BTF. Maps are
printed when it ends, on *exit()* or Ctrl-C.

A failed read, a full map or a division by zero is counted, and reported with its
line. A script cannot write to traced memory.

# EXIT STATUS

0 unless the script has an error, or gives a status to *exit()*.

# SEE ALSO

*ktrace*(1), *bpftrace*(8), *ktrace-list*(1)

The full manual is _run.md_ in _/usr/share/doc/ktrace_.
