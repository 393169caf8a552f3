#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Attaching and detaching 500 functions of a user program, in milliseconds.
. selftests/bench/lib.sh

cp build/selftests/bench/user_load "$work"
load=$work/user_load

# Both have their files in the page cache before they are timed.
bpftrace -e "uprobe:$load:stepped { @ = count(); }" -c "$load stepped 1 1" >/dev/null
ktrace probe "uprobe:$load:stepped" -- "$load" stepped 1 1 >/dev/null 2>&1

mine=$(milliseconds ktrace probe --count "uprobe:$load:many_*" -- "$load" many_499 1 1)
grep -qE '^ +1 +0 +0 ' "$work/out" || fail "ktrace missed the call"
theirs=$(milliseconds bpftrace -e "uprobe:$load:many_* { @ = count(); }" -c "$load many_499 1 1")
grep -qx '@: 1' "$work/out" || fail "bpftrace missed the call"
row "Attach and detach 500 user functions, ms" "$mine" bpftrace "$theirs" 0.2
