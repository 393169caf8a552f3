# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What the benchmarks share. Each runs from the top of the checkout.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# A guest reads the checkout slowly.
cp build/ktrace build/selftests/bench/{load,peer,peer.bpf.o} "$work"
PATH=$work:$PATH

fail() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# row WORK OURS PEER PEERS [MUST [GOAL]]
# The targets are ratios to the peer's figure, or plain figures if PEER is "-".
row() {
	awk -v work="$1" -v ours="$2" -v peer="$3" -v peers="$4" -v must="${5-}" -v goal="${6-}" '
	BEGIN {
		score = peer == "-" ? ours : ours / peers
		unit = peer == "-" ? "" : " ×"
		verdict = must == "" ? "" : score > must ? "MISSED" : \
			goal != "" && score <= goal ? "goal met" : "met"
		printf "| %s | %s | %s | %s | %s | %s | %s |\n", work, ours,
			peer == "-" ? "" : peer " " peers,
			peer == "-" ? "" : sprintf("%.3f", score),
			must == "" ? "" : must unit, goal == "" ? "" : goal unit, verdict
	}'
}

# Prints the milliseconds that a command took. Its output goes to $work/out.
milliseconds() {
	local start=${EPOCHREALTIME/./}

	"$@" >"$work/out" 2>&1 || fail "$* failed: $(tail -n 5 "$work/out")"
	echo $(((${EPOCHREALTIME/./} - start) / 1000))
}

# Prints the nanoseconds of CPU that a command and all its children used.
cpu_nanoseconds() {
	local cgroup=/sys/fs/cgroup/bench

	mkdir "$cgroup"
	(echo "$BASHPID" >"$cgroup/cgroup.procs" && exec "$@") >"$work/out" || fail "$* failed"
	awk '$1 == "usage_usec" { printf "%.0f\n", $2 * 1000 }' "$cgroup/cpu.stat"
	rmdir "$cgroup"
}
