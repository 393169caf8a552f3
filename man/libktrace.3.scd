libktrace(3)
; SPDX-License-Identifier: GPL-2.0-only

# NAME

libktrace - sessions of the ktrace module, and their events in time order

# SYNOPSIS

*#include <ktrace/libktrace.h>*

*cc* ... *$(pkg-config --cflags --libs ktrace)*

# DESCRIPTION

Open a session, attach probes, give it a target and start it. Then read its events
with *ktrace_next*(). Closing the session removes all that it put in the kernel.

@FILE tools/libktrace/libktrace.h

# EXAMPLES

@FILE tools/examples/library_reader.c

# SEE ALSO

*ktrace*(1), *libktrace-symbols*(3), *ktrace*(4)
