#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# User stacks, in code that has no frame pointers.
. selftests/guest.sh

bin=$PWD/build/selftests/user

# Prints a line for each call in strace's FILE, with the names of its frames but libc's own.
frames() {
	awk -F '[(+]' '
		!/^ > / { printf "%s", calls++ ? "\n" : ""; next }
		/vdso/ { next }
		/truncated/ { printf "[truncated] "; next }
		!/libc\.so/ || $2 ~ /^(getppid|qsort_r|raise)$/ { printf "%s ", $2 }
		END { print "" }' "$1" | sed 's/ $//; /^$/d'
}

test_through_libc_a_signal_and_a_thread_after_the_exit() {
	local inner='getppid innermost with_large_frame compare qsort_r through_libc'

	cp "$bin/calls" "$work/gone"
	# The output is read only when the program has ended.
	ktrace strace -fqq -k -e trace=getppid -e signal=none -o "$work/trace" \
		sh -c "kill -STOP \$PPID; $work/gone stacks 2; kill -CONT \$PPID" >/dev/null
	frames "$work/trace" | tail -n 4 >"$work/frames"
	expect_equal "$inner run_stacks main _start
$inner raise run_stacks main _start
$inner in_thread
getppid innermost deeply deeply deeply run_stacks main _start" "$(<"$work/frames")"
}

test_deep_stack_is_marked() {
	cp "$bin/calls" "$work/gone"
	expect_status 0 ktrace strace -f -k -e trace=getppid --json -o "$work/trace" \
		sh -c "$work/gone stacks 200; rm $work/gone"
	mv "$work/trace" "$work/out"
	expect_equal '[true,"[truncated]"]' "$(query 'map(.stack // empty)[-1] |
		[(.[2:-1] | length > 50 and all(test("/gone\\(deeply\\+0x"))), .[-1]]')"
}

test_stack_of_a_user_probe_and_ustack() {
	cp "$bin/calls" "$work/calls"
	expect_status 0 ktrace probe --json --stack -o "$work/trace" uretprobe::compare -- "$work/calls" stacks 0
	expect_equal '[["compare","through_libc","run_stacks","main","_start"]]' "$(jq -cs '.[:1] |
		map(.stack | map(sub("\\+0x.*"; "") | select(test("^(compare|through|run_|main|_start)"))))' "$work/trace")"
	expect_status 0 ktrace run -c "$work/calls stacks 0" \
		-e "uprobe:$work/calls:with_large_frame { @[ustack(2)] = count(); }"
	expect_equal 'with_large_frame compare 3' "$(sed -nE 's/^ +(\w+)\+.*/\1/p; s/^\]: //p' "$work/out" | xargs)"
}

# The frames of each call, by file and offset.
offsets() {
	sed -nE 's/^(\w+)\(.*/\1/p; s/^ > (.*\/)?([^/(]*)\(.* (\[0x.*)/\2 \3/p; /truncated/p' "$1"
}

test_same_frames_as_strace_on_a_debian_program() {
	local options=(-qq -k -e 'trace=openat,getdents64,write,exit_group') command=(ls /usr/share/doc/bash)

	only_on x86_64 "Debian's strace for arm64 has no -k"
	strace "${options[@]}" -o "$work/theirs" "${command[@]}" >/dev/null
	ktrace strace "${options[@]}" -o "$work/ours" "${command[@]}" >/dev/null
	(($(grep -c '^ > ' "$work/theirs") > 50))
	diff <(offsets "$work/theirs") <(offsets "$work/ours")
}

run_tests "$@"
