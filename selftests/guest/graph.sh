#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Call graphs. Hooking every function takes seconds here, so each trace serves several checks.
# shellcheck disable=SC2016 # the dollars are those of jq and awk
. selftests/guest.sh

sys=$(by_arch __x64_sys __arm64_sys)

# The calls of the fixture's own functions, one to a line, indented and with their values.
shape() {
	jq -r 'select(.type == "return" and .module == "ktrace_fixture")
		| "\(.depth) \(.name) \(.ret)\(if .tail then " tail" else "" end)"' "$work/out"
}

# Each return closes the latest entry of its thread, at the depth that both state.
expect_nesting() {
	expect_equal '[]' "$(query 'reduce (.[] | select(.depth)) as $call ({};
		($call.tid | tostring) as $tid | (.[$tid] // []) as $open
		| if $call.type == "entry" and $call.depth == ($open | length) then .[$tid] += [$call.name]
		elif $call.type == "return" and $open[$call.depth:] == [$call.name] then .[$tid] |= .[:-1]
		else error("\($call) in \($open)") end) | add')"
}

test_all_that_runs_beneath_is_traced_and_nothing_else() {
	local in_interrupt=$((1 << 40))

	start_probe --under fixture_ioctl
	fixture CALL_BY_TAIL 5
	fixture CALL_NAMESAKES
	fixture START_STORM $in_interrupt
	fixture CALL 300
	fixture STOP_STORM
	stop_probe

	expect_equal $'2 fixture_land 6 tail\n1 fixture_leap 6\n0 fixture_ioctl 7' "$(shape | sed -n 1,3p)"
	expect_equal '1 2 3 4 5' "$(shape | awk '$2 ~ /twin$|cloned/ && $2 !~ /call/ { print $3 }' | sort | xargs)"
	expect_equal true "$(query 'map(select(.type == "entry" and .name == "fixture_target") | .args[:6])
		== [range(300) | [., 2, 3, 4, 5, 6]]')"
	expect_equal '[]' "$(query 'map(.name // empty | select(test("^irq_e|sysvec|blacklisted")))')"
	expect_equal '[10,0,0,0]' "$(summary under:fixture_ioctl '[.hits, .lost, .missed, .unfinished]')"
	expect_equal '[0,0,0]' "$(summary 'beneath:*' '[.lost, .missed, .unfinished]')"
	(($(fixture TAKE_COUNT) > 300)) || fail "no interrupt came"
	expect_nesting
	expect_accounts_add_up
}

test_a_failed_mount_is_explained_live_and_recorded() {
	local mount=(mount -t tmpfs -o size=lots none "$work")

	# The inner tracer is a target too, and the two sessions share every hook.
	expect_status 32 ktrace record -o "$work/file" --under "${sys}_mount" --errors -- \
		ktrace probe --under "${sys}_mount" --errors -- "${mount[@]}"
	expect_in "$work/out" ' = -22 EINVAL  (/\* shmem_parse_one \*/  )?<-- first returned here$'
	expect_in "$work/out" "\\| \\} = -22 EINVAL  /\\* ${sys}_mount \\*/\$"
	expect_equal '# EINVAL was first returned by shmem_parse_one' "$(tail -n 1 "$work/out")"
	expect_equal '' "$(grep -v '^#\|{$\|= -[0-9]* E[A-Z]*' "$work/out")"
	diff <(tail -n +2 "$work/out" | cut -c 17-) <(ktrace report "$work/file" | tail -n +2 | cut -c 17-)
}

test_a_slow_fsync_shows_where_it_waited() {
	[[ -d $KTRACE_KERNEL/lib/modules ]] || skip "this kernel has no null_blk"
	modprobe -d "$KTRACE_KERNEL" null_blk gb=1 irqmode=2 completion_nsec=300000000 queue_mode=2
	trap 'rmmod null_blk' EXIT
	ktrace record -o "$work/file" --under "${sys}_fsync" --depth 9 -- \
		dd if=/dev/zero of=/dev/nullb0 bs=4K count=1 conv=fsync
	ktrace report --json "$work/file" >"$work/out"
	expect_equal 8 "$(query 'map(.depth // 0) | max')"
	expect_nesting
	ktrace report --json --min-duration 200ms "$work/file" >"$work/out"
	expect_equal true "$(query 'map(select(.type == "return")) | all(.duration >= 2e8)
		and any(.name == "blkdev_fsync") and any(.name | test("wait_writeback"))')"
	expect_nesting
}

test_a_condition_chooses_the_roots() {
	ktrace probe --json -o "$work/out" --under fixture_target --depth 1 --if 'arg0 % 3 == 1' -- \
		build/selftests/fixture-call CALL 9
	expect_equal '[36,39,42]' "$(query 'map(.ret // empty)')"
	expect_equal '[6,0]' "$(summary under:fixture_target '[.hits, .unfinished]')"
}

has_sleeper() {
	[[ $(fixture SLEEPERS) == 1 ]]
}

test_a_hang_shows_at_once_and_outlasts_the_trace() {
	local sleeper

	ktrace probe --under fixture_sleep --depth 1 >"$work/out" 2>"$work/err" &
	tracer=$!
	eventually has_started
	fixture SLEEP 9 >"$work/result" &
	sleeper=$!
	eventually has_sleeper
	eventually grep -q 'fixture_sleep(.*9.*) {$' "$work/out"
	stop_probe
	expect_in "$work/out" '\} <unfinished>  /\* ktrace_fixture:fixture_sleep \*/'

	# The next session has the same slot, and the old frame is not its own.
	start_probe --under fixture_sleep --depth 1
	fixture WAKE
	wait $sleeper
	stop_probe
	expect_equal '9 0' "$(<"$work/result") $(summary under:fixture_sleep .hits)"
}

run_tests "$@"
