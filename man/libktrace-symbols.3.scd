libktrace-symbols(3)
; SPDX-License-Identifier: GPL-2.0-only

# NAME

libktrace-symbols - attach the probes of the ktrace module by name

# SYNOPSIS

*#include <ktrace/libktrace-symbols.h>*

*cc* ... *$(pkg-config --cflags --libs ktrace ktrace-symbols)*

# DESCRIPTION

The names are those of *ktrace-probe*(1).

@FILE tools/libktrace-symbols/libktrace-symbols.h

# EXAMPLES

@FILE tools/examples/named_reader.c

# SEE ALSO

*ktrace*(1), *libktrace*(3)
