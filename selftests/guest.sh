# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For tests in shell that need the module.
. selftests/lib.sh

# fixture REQUEST [ARGUMENT], with the names of fixtures/fixture.h
fixture() {
	build/selftests/fixture-call "$@"
}

has_started() {
	kill -0 "$tracer" || fail "it ended: $(<"$work/err")"
	grep -q 'Ctrl-C ends it' "$work/err"
}

# Starts `ktrace probe --json` in the background, and waits until it traces.
start_probe() {
	ktrace probe --json "$@" >"$work/out" 2>"$work/err" &
	tracer=$!
	trap 'kill -9 $tracer 2>/dev/null || true' EXIT
	eventually has_started
}

stop_probe() {
	kill -TERM "$tracer"
	wait "$tracer"
}

# query FILTER: asks jq about the list of all lines in $work/out.
query() {
	jq -cs "$1" "$work/out"
}

# summary PROBE FILTER
summary() {
	tail -n 100 "$work/out" | jq -c --arg probe "$1" "select(.type == \"summary\" and .probe == \$probe) | $2"
}

# The lines are in time order, and each probe's hits were all delivered or counted as lost.
expect_accounts_add_up() {
	awk -F '"' '
		function number(key) {
			return substr($0, index($0, "\"" key "\":") + length(key) + 3) + 0
		}
		$4 == "summary" {
			lost += number("lost")
			summaries++
			if (number("hits") != delivered[$8] + number("lost"))
				bad = bad " " $8 " has " delivered[$8] " events"
			next
		}
		number("ts") < last { bad = bad " line " NR " is out of order" }
		{ last = number("ts") }
		$4 == "lost" { marked += number("count"); next }
		{ delivered[$6 == "probe" ? $8 : $10]++ }
		END {
			if (marked != lost || !summaries || bad) {
				print "marked " marked + 0 " of " lost + 0 " lost;" bad
				exit 1
			}
		}' "$work/out"
}

# Prints a probe on an instruction of fixture_target() past its call to ftrace.
inner_probe() {
	local offset

	for offset in {8..24}; do
		ktrace probe --count "kprobe:fixture_target+$offset" -- true &>/dev/null || continue
		echo "kprobe:fixture_target+$offset"
		return
	done
	fail "no instruction takes a probe"
}

# A real-time kernel tells no paths, and must say so.
need_paths() {
	[[ $(uname -v) == *PREEMPT_RT* ]] || return 0
	expect_status 1 ktrace strace -y true
	expect_in "$work/err" 'cannot be honoured on a PREEMPT_RT kernel'
	skip "this kernel tells no paths"
}

need_ftrace_switch() {
	if [[ $( (echo 0 >/proc/sys/kernel/ftrace_enabled) 2>&1) == *'not supported'* ]]; then
		skip "this kernel cannot switch ftrace off"
	fi
	echo 1 >/proc/sys/kernel/ftrace_enabled
}

module_is_free() {
	[[ $(</sys/module/ktrace/refcnt) == 0 ]]
}

# reload_module [PARAMETER...]
reload_module() {
	eventually module_is_free
	rmmod ktrace
	insmod "$KTRACE_MODULES/ktrace.ko" "$@"
}
