#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What a probe in a user program adds to a call, in instructions.
. selftests/bench/lib.sh

cp build/selftests/bench/user_load "$work"
load=$work/user_load
rounds=5 turns=2000

# added FUNCTION TRACED: what tracing adds to a call. The three below print that too.
added() {
	echo $(($2 - $("$load" "$1" "$rounds" "$turns")))
}

ours() {
	local traced

	traced=$(ktrace probe --json -o "$work/trace" "${@:2}" -- "$load" "$1" "$rounds" "$turns" 2>"$work/err")
	grep -q "\"hits\":$((rounds * turns)),\"lost\":0," "$work/trace" || fail "calls are missing"
	added "$1" "$traced"
}

theirs() {
	bpftrace -e "$2 { @ = count(); }" -c "$load $1 $rounds $turns" >"$work/out"
	grep -qx "@: $((rounds * turns))" "$work/out" || fail "bpftrace missed calls"
	added "$1" "$(grep -x '[0-9]\+' "$work/out")"
}

# The program's addresses are its offsets in the file.
empty() {
	local traced

	insmod "$KTRACE_MODULES/selftests/fixtures/ktrace_empty.ko" file="$load" \
		offset="0x$(nm "$load" | awk -v name="$1" '$3 == name { print $1 }')"
	traced=$("$load" "$1" "$rounds" "$turns")
	rmmod ktrace_empty
	added "$1" "$traced"
}

floor=$(empty stepped)
((floor > 100)) || fail "the empty handler did not run"
mine=$(ours stepped --count "uprobe:$load:stepped")
peer=$(theirs stepped "uprobe:$load:stepped")
row "Count a uprobe, above an empty handler's $floor" $((mine - floor)) bpftrace $((peer - floor)) 0.333
mine=$(ours stepped "uprobe:$load:stepped")
row "Record it, above the same" $((mine - floor)) 'bpftrace, counting,' $((peer - floor))

mine=$(ours opens_with_push --count "uprobe:$load:opens_with_push")
peer=$(theirs opens_with_push "uprobe:$load:opens_with_push")
row "Count a function that opens with \`endbr64; push\`" "$mine" bpftrace "$peer" 0.6
mine=$(ours opens_with_push --count "uretprobe:$load:opens_with_push")
peer=$(theirs opens_with_push "uretprobe:$load:opens_with_push")
row "Count its returns" "$mine" bpftrace "$peer"
mine=$(ours marked --count "usdt:$load:load:mark")
peer=$(theirs marked "usdt:$load:load:mark")
row "Count a USDT probe" "$mine" bpftrace "$peer"
