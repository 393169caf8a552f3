ktrace(4)
; SPDX-License-Identifier: GPL-2.0-only

# NAME

ktrace - the device of the ktrace module

# SYNOPSIS

*#include <ktrace/uapi/ktrace.h>*

*modprobe ktrace* [*return_frames=*_N_]

# DESCRIPTION

Each open of _/dev/ktrace_ is a session. Requests add its probes, targets, programs
and maps, and its records arrive in a ring for each CPU, which is mapped.

_return_frames_ is how many calls can await their return at once, in all sessions.

## Requests

@FILE uapi/ktrace.h

## Rings

@FILE uapi/ring.h

## Programs and maps

@FILE uapi/program.h

# SEE ALSO

*ktrace*(1), *libktrace*(3)
