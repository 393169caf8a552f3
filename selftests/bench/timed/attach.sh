#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Attaching and detaching many functions, in milliseconds.
. selftests/bench/lib.sh

# Both have their files in the page cache before they are timed.
bpftrace -e 'kprobe:vfs_read { @ = count(); }' -c /bin/true >/dev/null
ktrace probe --count kprobe:vfs_read+0 -- true >/dev/null

mine=$(milliseconds ktrace probe 'kprobe:tcp_*' -- true)
theirs=$(milliseconds bpftrace -e 'kprobe:tcp_* { @ = count(); }' -c /bin/true)
row "Attach and detach \`kprobe:tcp_*\`, ms" "$mine" bpftrace "$theirs" 0.05
