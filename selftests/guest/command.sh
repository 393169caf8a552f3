#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# ktrace probe, list and status, as a user meets them.
. selftests/guest.sh

has_btf() {
	[[ -e /sys/kernel/btf/vmlinux ]]
}

test_tar_is_traced_whole_and_in_order() {
	expect_status 0 ktrace probe --json -b 64K 'syscall:*' kprobe:vfs_read kretprobe:vfs_read \
		-- tar cf /dev/null /usr/include
	expect_accounts_add_up
	expect_equal "0 0 0" "$(tail -n 3 "$work/out" | jq '.lost + .missed + (.unfinished // 0)' | xargs)"
	expect_equal "$(summary kprobe:vfs_read .hits)" "$(summary kretprobe:vfs_read .hits)"
	expect_equal '"execve"' "$(head -n 1 "$work/out" | jq .name)"
	expect_equal '"exit_group"' "$(tail -n 4 "$work/out" | head -n 1 | jq .name)"
	(($(grep -c '"name":"newfstatat"' "$work/out") >= $(find /usr/include | wc -l)))
}

test_text_shows_calls_results_and_errors() {
	expect_status 1 ktrace probe 'syscall:mkdir*' kprobe:vfs_mkdir kretprobe:vfs_mkdir \
		-- mkdir "$work/new" "$work/new"
	expect_in "$work/out" '^[0-9]+\.[0-9]{9} +mkdir [0-9]+ +\[[0-9]{3}\] vfs_mkdir\('
	# Later kernels return the dentry, and have one more parameter.
	expect_in "$work/out" 'vfs_mkdir returned (0|0xff[0-9a-f]+) <0\.[0-9]{9}>$'
	expect_in "$work/out" 'syscall:mkdir(\(|at\(-100, )0x[0-9a-f]+, 511\) = -17 EEXIST <'
	if has_btf; then
		expect_in "$work/out" 'struct dentry \*dentry=0xff[0-9a-f]+, umode_t mode=511(, struct delegated_inode [^,]*)?\)$'
	fi
}

test_json_arguments_follow_the_prototype() {
	expect_status 0 ktrace probe --json kprobe:do_sys_openat2 kretprobe:do_sys_openat2 \
		kprobe:sock_setsockopt -- perl -e 'open F, "/nowhere"; socket S, 1, 1, 0; setsockopt S, 1, 2, 1'
	if has_btf; then
		expect_equal '[-100,3]' "$(query 'map(select(.type == "entry"))[0].args | [.[0], length]')"
		# The 16-byte sockptr_t takes two registers, so the length is in the sixth.
		expect_equal '[1,2,null,4]' "$(query 'map(select(.name == "sock_setsockopt"))[0].args[1:]')"
	else
		expect_equal 6 "$(query 'map(select(.type == "entry"))[0].args | length')"
	fi
	expect_equal -2 "$(query 'map(select(.type == "return"))[-1].ret')"
}

test_32_bit_program_has_its_own_names() {
	expect_status 0 ktrace probe --json syscall:dup2 -- build/selftests/compat
	expect_equal "[\"$(by_arch i386 arm)\",\"dup2\",[4294967295,7],-9]" \
		"$(query '.[0] | [.abi, .name, .args, .ret]')"
}

test_syscalls_have_as_many_arguments_as_the_kernel_says() {
	local format fields name checked

	build/selftests/syscall-arities >"$work/ours"
	grep -cP 'field:(?!__data_loc)' /sys/kernel/tracing/events/syscalls/sys_enter_*/format >"$work/theirs"
	while IFS=: read -r format fields; do
		name=${format##*sys_enter_}
		# Four common fields and the number come first.
		echo "${name%/format} $((fields - 5))"
	done <"$work/theirs" | sort | join - <(sort "$work/ours") >"$work/both"
	checked=$(wc -l <"$work/both")
	((checked > 250))
	# Linux 7 has given bpf two more, which are optional, and which ktrace does not show.
	expect_equal "" "$(awk '$2 != $3 && $0 != "bpf 5 3"' "$work/both")"
}

test_loss_is_told_with_its_cause_and_remedy() {
	start_probe -b 4K kprobe:fixture_target
	kill -STOP "$tracer"
	fixture CALL 5000
	kill -CONT "$tracer"
	stop_probe
	expect_accounts_add_up
	expect_equal 5000 "$(summary kprobe:fixture_target .hits)"
	expect_in "$work/err" 'lost 4[0-9]{3} of 5000 events: the ring was full; .*--buffer'
}

test_command_waits_for_slow_output_unless_told_not_to() {
	local workload=(syscall:getppid -- perl -e 'getppid for 1..20000; open F, ">", shift' "$work/done")

	ktrace probe --json -b 16K "${workload[@]}" | {
		sleep 3
		[[ ! -e $work/done ]]
		cat >"$work/out"
	}
	expect_accounts_add_up
	expect_equal '[20000,0]' "$(summary syscall:getppid '[.hits, .lost]')"

	rm "$work/done"
	ktrace probe --json -b 16K --no-wait "${workload[@]}" 2>"$work/err" | {
		eventually test -e "$work/done"
		cat >"$work/out"
	}
	expect_accounts_add_up
	expect_equal '[20000,true]' "$(summary syscall:getppid '[.hits, .lost > 0]')"
}

test_process_is_traced_until_it_ends() {
	mkfifo "$work/go"
	perl -e 'open F, shift; <F>; getppid for 1..7' "$work/go" &
	start_probe syscall:getppid -p $!
	perl -e 'getppid'
	echo >"$work/go"
	wait "$tracer"
	expect_equal 7 "$(summary syscall:getppid .hits)"
}

test_cgroup_and_whole_system() {
	local cgroup=/sys/fs/cgroup/ktrace_selftest

	mkdir "$cgroup"
	start_probe kprobe:fixture_target --cgroup "$cgroup"
	(echo 0 >"$cgroup/cgroup.procs" && fixture CALL 3)
	fixture CALL 10
	stop_probe
	eventually rmdir "$cgroup"
	expect_equal 3 "$(summary kprobe:fixture_target .hits)"

	expect_status 0 ktrace probe --json -a 'syscall:*' kprobe:schedule -- sleep 0.5
	expect_equal '[]' "$(query 'map(select(.comm == "ktrace" and (.name == "poll" or .name == "ppoll")))')"
	expect_equal true "$(query 'map(.comm // empty) | unique | length > 2')"
}

test_exit_status_is_the_command_s() {
	expect_status 42 ktrace probe syscall:exit_group -- sh -c 'exit 42'
	expect_status 137 ktrace probe syscall:kill -- sh -c 'kill -9 $$'
	expect_status 127 ktrace probe syscall:kill -- no-such-command
	expect_status 126 ktrace probe syscall:kill -- /etc/passwd
	expect_status 0 ktrace probe -o /dev/null -u nobody syscall:kill -- id -un
	expect_in "$work/out" '^nobody$'
}

test_interrupt_goes_to_the_command_and_the_summary_still_comes() {
	ktrace probe --json syscall:clock_nanosleep -- sh -c ": >$work/up; exec sleep 500" >"$work/out" &
	eventually test -e "$work/up"
	kill -TERM $!
	wait $! && fail "the command was not killed"
	expect_equal '"summary"' "$(query '.[-1].type')"
}

test_output_that_fails_is_reported() {
	expect_status 2 ktrace probe -o /dev/full 'syscall:*' -- touch "$work/ran"
	expect_in "$work/err" 'cut short: /dev/full: No space'
	[[ -e $work/ran ]]

	ktrace probe -b 4K 'syscall:*' -- perl -e 'getppid for 1..20000' 2>"$work/err" | head -n 1
	expect_equal "" "$(<"$work/err")"

	echo precious >"$work/old"
	expect_status 2 ktrace probe -o "$work/old" kprobe:fixture_untraceable -- true
	expect_equal precious "$(<"$work/old")"
}

test_misspelt_probe_gets_the_nearest_names() {
	expect_status 2 ktrace probe kprobe:vfs_raed -- true
	expect_in "$work/err" 'did you mean vfs_read'
	expect_status 2 ktrace probe syscall:opneat -- true
	expect_in "$work/err" 'did you mean openat'
	expect_status 2 ktrace probe kprobe:ktrace_fixture:fixture_tagret -- true
	expect_in "$work/err" 'did you mean fixture_target'
	expect_status 2 ktrace probe -b 12K syscall:kill -- true
	expect_in "$work/err" 'power of two'
	expect_status 2 ktrace probe syscall:kill -p 4000000
	expect_in "$work/err" 'no process 4000000'
}

test_task_names_stay_text() {
	# shellcheck disable=SC2016 # for perl
	local rename=(syscall:getppid -- perl -e '$0 = "\e[2J\"\\\n\xff\xc3\xa9"; getppid')
	expect_status 0 ktrace probe "${rename[@]}"
	expect_in "$work/out" ' \\x1b\[2J"\\\\\\n\\xffé [0-9]+ '
	expect_status 0 ktrace probe --json "${rename[@]}"
	expect_equal '[27,91,50,74,34,92,10,255,233]' "$(query '.[0].comm | explode')"
}

test_list_shows_probes_and_parameters() {
	expect_status 0 ktrace list -v 'kprobe:vfs_rea?'
	expect_in "$work/out" '^kprobe:vfs_read$'
	if has_btf; then
		expect_in "$work/out" '^    size_t count$'
	fi
	expect_status 0 ktrace list --json 'fixture_[tu]*'
	expect_equal '["kprobe:ktrace_fixture:fixture_target","kprobe:ktrace_fixture:fixture_twin"]' \
		"$(query 'map(.probe)')"
}

test_status_names_each_obstacle() {
	expect_status 0 ktrace status --json
	expect_equal '[]' "$(query 'map(select(.grade == "broken"))')"

	cp build/ktrace "$work"
	chmod a+rx "$work"
	expect_status 1 setpriv --reuid=65534 "$work/ktrace" status
	expect_in "$work/out" 'lacks CAP_SYS_ADMIN'
	expect_status 1 unshare -Ur ktrace status
	expect_in "$work/out" 'first user namespace'
}

test_ftrace_that_is_switched_off_is_refused() {
	need_ftrace_switch
	trap 'echo 1 >/proc/sys/kernel/ftrace_enabled' EXIT
	echo 0 >/proc/sys/kernel/ftrace_enabled
	expect_status 1 ktrace status
	expect_in "$work/out" 'sysctl kernel.ftrace_enabled=1'
	expect_status 2 ktrace probe kprobe:vfs_read -- true
	expect_in "$work/err" 'ftrace is switched off'
}

test_kprobes_that_are_switched_off_are_refused() {
	local probe

	probe=$(inner_probe)
	trap 'echo 1 >/sys/kernel/debug/kprobes/enabled' EXIT
	echo 0 >/sys/kernel/debug/kprobes/enabled
	expect_status 2 ktrace probe "$probe" -- true
	expect_in "$work/err" 'kprobes were switched off.*write 1 to /sys/kernel/debug/kprobes/enabled'
	expect_status 0 ktrace probe --json --count kprobe:fixture_target+0 kretprobe:fixture_target \
		-- sh -c 'build/selftests/fixture-call CALL 5 >/dev/null'
	expect_equal '[5,5]' "$(query 'map(.hits)')"
}

test_example_readers_see_a_call() {
	local reader

	for reader in build/examples/{bare,library}_reader; do
		"$reader" 2 >"$work/out" 2>"$work/err" &
		eventually grep -q tracing "$work/err"
		perl -e 'sysopen F, "/nowhere", 0x800'
		wait $!
		expect_in "$work/out" '^[0-9]+: openat\(flags=0x80800\) = -2'
		expect_equal "$(grep -c openat "$work/out") calls, 0 lost" "$(tail -n 1 "$work/out")"
		rm "$work/err"
	done
}

run_tests "$@"
