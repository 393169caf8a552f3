#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Probes in user programs: functions, returns, instructions and USDT.
# shellcheck disable=SC2016 # jq's variables
. selftests/guest.sh

# The kernel must be able to read a probed file through its page cache.
bin=$(mktemp -d)
trap 'rm -rf "$bin"' EXIT
cp -r build/selftests/user/. "$bin"
calls=$bin/calls

# trace OPTION|PROBE... -- COMMAND...: the command prints and returns what it does untraced.
trace() {
	local words=("$@") status=0

	while [[ $1 != -- ]]; do shift; done
	"${@:2}" >"$work/untraced" 2>&1 || status=$?
	expect_status "$status" ktrace probe --json -o "$work/trace" "${words[@]}"
	expect_equal "$(<"$work/untraced")" "$(cat "$work/out" && sed '/^ktrace: /d' "$work/err")"
	mv "$work/trace" "$work/out"
}

expect_hits() {
	expect_equal "$1" "$(query 'map(select(.type == "summary").hits)')"
}

# Starts PROGRAM, which answers each `ask` with whether it has a breakpoint and a semaphore.
serve() {
	coproc server { exec "$@" serve; }
	# shellcheck disable=SC2154 # coproc sets it
	pid=$server_PID
	expect_equal 'clean 0' "$(ask)"
}

ask() {
	local answer

	echo >&"${server[1]}"
	read -r answer <&"${server[0]}"
	echo "$answer"
}

test_entries_and_returns() {
	local program

	for program in "$calls" "$calls-fixed" "$calls-stripped"; do
		trace {uprobe,uretprobe}:"$program":{twice,empty} -- "$program" loop 3
		expect_equal '["entry twice","return twice","entry empty","return empty"]' \
			"$(query '.[:4] | map("\(.type) \(.name)")')"
		expect_equal '[0,0,1,2,2,4]' "$(query 'map(select(.name == "twice") | .ret // .args[0])')"
		expect_hits '[3,3,3,3]'
	done
}

test_typed_arguments_from_a_separate_debug_file() {
	trace "uprobe:$calls-linked:typed" -- "$calls-linked" shapes
	expect_equal '[-3,null,null,65535,-5,1099511627776,-7]' "$(query '.[0].args | del(.[3])')"
	expect_status 0 ktrace probe "uprobe:$calls-linked:typed" -- "$calls-linked" shapes
	expect_in "$work/out" 'calls-linked:typed\(signed char tiny=-3, double real=\?, struct pair pair=\?, const char \*text=0x'
}

test_lines_and_instructions() {
	local line

	line=$(grep -n 'the line of twice' selftests/user/calls.c)
	trace "uprobe:$calls:calls.c:${line%%:*}" "uprobe:$calls:locks"{+4,} -- "$calls" shapes
	expect_hits '[2,1,1]'
	expect_status 2 ktrace probe "uprobe:$calls:locks+5" -- true
	expect_in "$work/err" 'no instruction starts at locks\+0x5'
	expect_status 2 ktrace probe "uprobe:$calls:locks+50" -- true
	expect_in "$work/err" 'shorter than the offset'
	expect_status 2 ktrace probe "uprobe:$calls:opens_with_vector+0" -- true
	expect_in "$work/err" 'cannot safely step'
}

test_corpus() {
	local build probes

	for build in gcc-O2 clang-O2; do
		cp "build/corpus/with-source/$build" "$work/corpus"
		mapfile -t probes < <("$work/corpus" | awk -v file="$work/corpus" '{ print "uprobe:" file ":" $2 }')
		trace "${probes[@]}" -- "$work/corpus"
		echo "build $build"
		cat "$work/untraced"
		query 'group_by(.probe)[] | (.[:-1] | map(.args[0])) as $args | .[-1] |
			["site", (.probe | sub(".*:"; "")), "-", .coverage, 0, .hits, ($args | add) // 0,
			($args | map(select(. == null)) | length)] | join(" ")' | tr -d '"'
	done >"$work/counts"
	awk -v goal=95 -f selftests/corpus/judge.awk "$work/counts"
}

test_returns_after_tail_calls() {
	trace "uretprobe:$calls:jumps_"{inside,to_libc,by_pointer} -- "$calls" shapes
	expect_equal '[42,6,8]' "$(query 'map(select(.type == "return").ret)')"
	trace uretprobe::jumps_by_pointer -- "$bin/marks-gcc-O2"
	expect_equal -9 "$(query '.[0].ret')"
}

test_returns_after_jumps_that_exceptions_pass() {
	trace "uretprobe:$bin/throws:shop::relay" -- "$bin/throws"
	expect_equal "[100,102,104,106,108,$(by_arch 0,1,2,3,4,5 0,5)]" \
		"$(query '.[:-1] | map(select(.duration > 0).ret)')"
	expect_equal "$(by_arch 5 9)" "$(query '.[-1].unfinished')"
}

test_returns_of_deep_recursion() {
	trace "uretprobe:$calls:descend" -- "$calls" descend 500
	expect_equal true "$(query '.[:-1] | map(.ret) == [range(501)] and all(.duration > 0)')"
	expect_equal 0 "$(summary "uretprobe:$calls:descend" .unfinished)"
}

test_returns_and_longjmp() {
	trace "uretprobe:$calls:jumps_to_escape" -- "$calls" escape 10
	expect_equal '[0,2,4,6,8]' "$(query '.[:-1] | map(.ret)')"
	expect_equal 5 "$(summary "uretprobe:$calls:jumps_to_escape" .unfinished)"
}

test_returns_in_coroutines() {
	trace "uretprobe:$calls:yield" -- "$calls" coroutines 4
	expect_equal '[1,2,1,2]' "$(query '.[:-1] | map(select(.duration > 0).ret)')"
}

test_cxx() {
	local program=$bin/throws

	trace "uretprobe:$program:shop::till::add(int)" "uprobe:$program:shop::"{till::add,halve} \
		"uretprobe:$program:shop::till::add" -- "$program"
	expect_hits '[10,30,20,20]'
	expect_equal 10 "$(summary "uretprobe:$program:shop::till::add(int)" .unfinished)"
	expect_equal '[0,1,2,3,4,5,6,7,8,9]' "$(query 'map(select(.args | length == 3).args[2])')"
	expect_equal '["shop::halve<int>","shop::halve<long>","shop::till::add"]' \
		"$(query 'map(.name // empty) | unique')"
}

test_go() {
	trace {uprobe,uretprobe}:"$bin/grows":main.descend -- "$bin/grows"
	expect_hits '[400,400]'
	expect_equal '[19800,19800]' "$(query '[(map(.args[0]) | add), (map(.ret) | add)]')"
}

test_usdt_arguments() {
	local program

	for program in "$bin"/marks-*; do
		trace "usdt:$program:*" -- "$program"
		expect_equal "$(<"$work/untraced")" "$(query '.[:-1][] | [.name, .args]')"
	done
}

test_library_that_is_loaded_later() {
	trace uprobe:libplugin:plugin_step usdt:libplugin:plugin:step uretprobe:libplugin:plugin_jumps \
		-- "$calls" plugin 5
	expect_hits '[10,10,2]'
	expect_equal '[105,105]' "$(query 'map(.ret // empty)')"
}

test_first_instruction_children_and_exec() {
	trace "uprobe:$calls:_start" "uprobe:$calls:twice" "usdt:$calls:tick" --plain --count \
		uprobe:libc:execve uretprobe:libc:fork -- "$calls" fork 7
	expect_hits '[1,14,14,0,2]'
	trace "uprobe:$calls:twice" -- "$calls" exec 2
	expect_in "$work/err" "has run /bin/true with exec, so its probes in $calls are defunct"
}

test_malloc_under_threads_and_ifuncs() {
	trace {uprobe,uretprobe}:libc:malloc uprobe:libc:mem{cpy,set} \
		-- sh -c "$calls threads 500; $calls copy 9"
	expect_equal '[500,500,500,500]' \
		"$(query 'map(select(.args == [12345]).tid) | group_by(.) | map(length)')"
	expect_equal '["memcpy",9,"memset",9]' "$(query 'map(select(.args[2] | . == 4320 or . == 4321).name) |
		group_by(.) | map(.[0], length)')"
	expect_equal "$(summary uprobe:libc:malloc .hits)" "$(summary uretprobe:libc:malloc .hits)"
}

test_bash_and_python() {
	cp /bin/bash /usr/bin/python3 "$work"
	printf '%s\n' : : exit >"$work/typed"
	ktrace probe --json -o "$work/out" "uretprobe:$work/bash:readline" \
		-- "$work/bash" --norc -i <"$work/typed"
	expect_hits '[3]'
	trace "usdt:$work/python3:python:gc__start" -- "$work/python3" -ISc \
		'import gc; gc.disable(); [gc.collect(1) for _ in range(7)]'
	expect_equal 7 "$(query 'map(select(.args == [1])) | length')"
}

test_hits_wait_for_the_reader() {
	local reader='sleep 1; cat >"$0"'

	ktrace probe --json --buffer 4K {uprobe,uretprobe}:"$calls":twice "usdt:$calls:tick" \
		-- sh -c "$calls loop 3000 >/dev/null" | sh -c "$reader" "$work/out"
	expect_equal '[3000,0,3000,0,3000,0]' "$(query 'map(select(.type == "summary") | .hits, .lost)')"
	expect_accounts_add_up
	ktrace probe --json --buffer 4K --no-wait "uprobe:$calls:twice" \
		-- sh -c "$calls loop 20000 >/dev/null" | sh -c "$reader" "$work/out"
	expect_equal true "$(summary "uprobe:$calls:twice" '.lost > 0')"
	expect_accounts_add_up
}

# Whether each thread that the crowd has started sleeps, and can be woken by a signal.
crowd_sleeps() {
	local states

	kill -0 "$tracer" || fail "it ended"
	states=$(cut -d ' ' -f 3 "/proc/$(pgrep -P "$tracer")"/task/*/stat | sort | uniq -c | xargs)
	[[ $states == '51 S' ]]
}

test_a_crowd_that_waits_holds_up_nobody() {
	mkfifo "$work/pipe"
	exec 5<>"$work/pipe"
	ktrace probe --buffer 4K -o "$work/pipe" "uprobe:$calls:twice" -- "$calls" crowd 2000 >"$work/done" &
	tracer=$!
	trap 'kill -9 $tracer 2>/dev/null || true' EXIT
	eventually crowd_sleeps
	trace "uprobe:$calls:twice" -- "$calls" loop 3
	expect_hits '[3]'
	kill -9 "$tracer"
	eventually test -s "$work/done"
}

test_sessions_share_a_site_and_leave_nothing() {
	local probes=("uprobe:$calls:twice" "usdt:$calls:tick") other

	sleep 1000 &
	other=$!
	serve "$calls"
	start_probe "${probes[@]}" -p "$other"
	expect_equal 'clean 0' "$(ask)"
	mv "$work/err" "$work/first"
	rm "$work/out"
	local first=$tracer
	start_probe "${probes[@]}" -p "$pid"
	expect_equal 'trap 1' "$(ask)"
	kill "$other"
	wait "$first"
	expect_in "$work/first" "process $other has exited, so its probes are defunct"
	expect_equal 'trap 1' "$(ask)"
	stop_probe
	expect_hits '[2,2]'

	start_probe "${probes[@]}"
	expect_equal 'trap 1' "$(ask)"
	kill -9 "$tracer"
	wait "$tracer" || true
	expect_equal 'clean 0' "$(ask)"
}

test_run_probes_only_its_command() {
	serve "$calls"
	expect_status 0 ktrace run -c "/bin/sh -c 'echo >/proc/$pid/fd/0; $calls loop 5'" \
		-e "uretprobe:$calls:twice { @sum = sum(retval); @calls = count(); }"
	expect_equal 'clean 0' "$(head -n 1 <&"${server[0]}")"
	expect_in "$work/out" '^@calls: 5$'
	expect_in "$work/out" '^@sum: 20$'
}

test_semaphore_that_is_mapped_twice() {
	expect_status 2 ktrace probe "usdt:$calls-lld:tick" -- true
	expect_in "$work/err" 'would raise the wrong one'
}

test_deleted_program_on_an_overlay_in_another_namespace() {
	grep -q overlay /proc/filesystems || modprobe -d "$KTRACE_KERNEL" overlay
	mkdir "$work"/{lower,upper,scratch,merged}
	cp "$calls" "$work/lower/hidden"
	serve unshare -m sh -c "mount -t overlay -o lowerdir=$work/lower,upperdir=$work/upper,workdir=$work/scratch \
		none $work/merged && exec $work/merged/hidden \$0"
	start_probe "uprobe:$work/merged/hidden:twice" -p "$pid"
	expect_equal 'trap 0' "$(ask)"
	stop_probe
	expect_hits '[1]'

	rm "/proc/$pid/root$work/merged/hidden"
	start_probe "uprobe:$work/merged/hidden:twice" "pid$pid:a.out:empty:entry" usdt:hidden:tick -p "$pid"
	expect_equal 'trap 1' "$(ask)"
	echo exec >&"${server[1]}"
	wait "$tracer"
	expect_hits '[1,1,1]'
	expect_in "$work/err" 'has run /bin/true with exec.* defunct'
}

test_program_that_is_overwritten() {
	cp "$calls" "$work/changing"
	expect_status 0 ktrace probe --count --plain "uprobe:$work/changing:*" \
		-- sh -c "cat $calls-fixed >$work/changing; $work/changing descend 5"
	expect_in "$work/out" '^5$'
	expect_in "$work/err" 'changing was replaced or rewritten'
}

run_tests "$@"
