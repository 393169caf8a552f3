#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# ktrace strace, against strace itself and against what each workload knows it did.
. selftests/guest.sh

programs=$PWD/build/selftests/strace
# Debian's strace for arm64 warns that it cannot decode a 32-bit program's structures.
# And ktrace has only a number for set_tls.
compared32=$(by_arch all '!fcntl64,/mmsg,recvmsg,msgsnd,rt_sigqueueinfo,sigaltstack,waitid,?set_tls')

# trace ARGUMENT...: leaves the lines in $work/trace, with one space before each result.
trace() {
	ktrace strace -a0 -o "$work/trace" "$@"
}

expect_line() {
	grep -qF -- "$1" "$work/trace" || fail "no '$1' in: $(tail -c 2000 "$work/trace")"
}

# differ PERCENT ARGUMENT...: runs strace twice and ktrace once, with $work/new free for each.
differ() {
	local percent=$1 run

	shift
	for run in "strace -o $work/1" "strace -o $work/2" "ktrace strace -o $work/3"; do
		rm -rf "$work/new"
		# shellcheck disable=SC2086
		env -u _ ${around-} $run -f "$@" >/dev/null
	done
	selftests/strace/compare "$work"/{1,2,3} "$percent"
}

test_real_programs_print_as_under_strace() {
	differ 99 selftests/strace/programs "$work/new"
}

test_many_calls_print_as_under_strace_in_both_abis() {
	differ 100 "$programs/calls"
	differ 100 -e "trace=$compared32" "$programs/calls32"
}

test_structures_of_a_32_bit_program() {
	trace -f "$programs/calls32"
	expect_line 'F_SETLK, {l_type=F_WRLCK, l_whence=SEEK_SET, l_start=0, l_len=3}) = 0'
	expect_line 'msg_iovlen=1, msg_controllen=0, msg_flags=0}, msg_len=3}], 2, MSG_DONTWAIT) = 2'
	expect_line 'si_int=5, si_ptr=0x5}) = 0'
	expect_line 'sigaltstack(NULL, {ss_sp=NULL, ss_flags=SS_DISABLE, ss_size=0}) = 0'
	expect_line 'si_status=SIGSEGV'
}

# strace learns a netlink socket's protocol from a module, and only in its own namespace.
test_calls_of_system_tools_print_as_under_strace() {
	modprobe -d "$KTRACE_KERNEL" netlink_diag
	around='unshare --net --ipc' differ 100 -e 'trace=!io_uring_setup' "$programs/rare"
	expect_in "$work/3" 'nlmsg_type=RTM_NEWADDR.*IFA_LOCAL\}, inet_addr\("127.0.0.1"\)'
}

test_options_print_as_under_strace() {
	differ 100 -v -s 8 -x -n "$programs/calls"
	differ 100 -xx -Z -e signal=USR1 -e raw=/^set -e verbose='!%desc' -e "trace=$compared32" \
		"$programs/calls32"
	differ 100 -X raw -e 'trace=!capget,futex' "$programs/calls"
}

test_paths_print_as_under_strace() {
	need_paths
	differ 100 -y -e 'trace=!%memory' -e read=4 -e write=4 "$programs/calls"
	differ 100 -X verbose -qq -e trace=file -P /dev/null -P /none "$programs/calls"
}

test_summary_counts_as_strace_does() {
	local options both

	# On arm64, strace counts the exec of a 32-bit program by its number in the other table.
	both=$(by_arch "$programs/calls32" "$programs/calls")"; $programs/calls"
	# How often the loader calls munmap depends on the addresses that it gets.
	for options in "-c -S name -U calls,errors" "-C -e trace=%net -S calls -U name,calls"; do
		# shellcheck disable=SC2086
		setarch -R strace -f -o "$work/1" $options sh -c "$both" 2>/dev/null
		# shellcheck disable=SC2086
		setarch -R ktrace strace -f -o "$work/2" $options sh -c "$both"
		# Only under ptrace does an ignored signal interrupt the shell's wait, and
		# strace leaves calls that have no name uncounted.
		diff <(grep -v '[({+]\|resumed\|wait4\|total\|syscall_0x' "$work/1" | sort) \
			<(grep -v '[({+]\|resumed\|wait4\|total\|syscall_0x' "$work/2" | sort)
	done
}

test_summary_tells_cpu_time_from_wall_time() {
	trace -c -U total-time -e clock_nanosleep sleep 1
	expect_in "$work/trace" '^ +0\.[0-4][0-9]{5} clock_nanosleep$'
	trace -cw -U total-time -e clock_nanosleep sleep 1
	expect_in "$work/trace" '^ +[1-9][0-9]*\.[0-9]{6} clock_nanosleep$'
}

test_overhead_is_taken_off_each_call() {
	trace -cw -O 4s -U calls,total-time -e clock_nanosleep sleep 0.01
	expect_in "$work/trace" '^ +1 +0\.000000 clock_nanosleep$'
}

test_status_or_signal_is_the_commands() {
	ln -s "$PWD/build/ktrace" "$work/strace"
	expect_status 3 "$work/strace" sh -c 'exit 3'
	expect_in <(head -n 1 "$work/err") '^execve\("[a-z/]*/sh", \["sh", "-c", "exit 3"\]'
	expect_equal '+++ exited with 3 +++' "$(tail -n 1 "$work/err")"
	# shellcheck disable=SC2016
	expect_status 143 trace sh -c 'kill $$'
	expect_line '--- SIGTERM {si_signo=SIGTERM, si_code=SI_USER'
	expect_line '+++ killed by SIGTERM +++'
}

test_children_are_followed_only_if_asked_and_to_their_end() {
	trace -e execve sh -c '/bin/true; :'
	expect_equal 1 "$(grep -c ^execve "$work/trace")"
	expect_status 0 ktrace strace -f -e chdir sh -c '(sleep 1; cd /dev) & (cd /; sleep 1)'
	expect_in "$work/err" '^strace: Process [0-9]+ attached$'
	expect_in "$work/err" '^\[pid +[0-9]+\] chdir\("/"'
	expect_in "$work/err" 'chdir\("/dev"'
	trace -ff sh -c '/bin/true; :'
	expect_equal 2 "$(cat "$work"/trace.* | grep -c '^+++ exited with 0')"
}

test_strings_are_whole_wherever_they_lie() {
	trace "$programs/cases" strings
	expect_line '"/edge", F_OK)'
	expect_line '"/absent", F_OK)'
	expect_line 'writev(-1, [{iov_base="far", iov_len=3}, {iov_base="near", iov_len=4}], 2)'
	expect_line 'msg_iov=[{iov_base="far", iov_len=3}]'
	expect_line '0x1234, F_OK) = -1 EFAULT'
	expect_line 'execve("/bin/true", ["zero", "one", "two"], 0x'
	# A shell passes the same string as the path and as the first argument.
	trace -s 4 sh -c 'exec /bin/true'
	expect_line 'execve("/bin/true", ["/bin"...]'
}

test_large_arguments_are_whole() {
	trace -s 1048576 -e write,writev,execve "$programs/cases" large
	expect_equal 1048576 "$(grep '^write(' "$work/trace" | tr -cd x | wc -c)"
	expect_equal "$(seq -f w%g 0 1023)" "$(grep '^writev' "$work/trace" | grep -o 'w[0-9]\+')"
	expect_equal "$(seq -f w%g 0 4999)" "$(grep '/bin/true' "$work/trace" | grep -o 'w[0-9]\+')"
}

test_abi_is_judged_for_each_call() {
	only_on x86_64 'a 64-bit program can make a 32-bit call'
	trace "$programs/cases" int80
	expect_line 'close(77) = -1 EBADF'
	expect_line 'close(78) = -1 EBADF'
}

test_odd_entries_and_exits_come_out_right() {
	trace "$programs/cases" denied
	expect_line 'chdir("/denied") = -1 EPERM'
	trace -f "$programs/cases" thread-exec
	expect_in "$work/trace" '(pause|ppoll).*\) = \?$'
	expect_line '+++ superseded by execve in pid'
	expect_line '<... execve resumed>) = 0'
	expect_equal 1 "$(grep -c 'exited with 0' "$work/trace")"
}

test_calls_keep_their_order_across_cpus() {
	trace -e close "$programs/cases" hop
	expect_equal "$(seq 1000 1199)" "$(grep -o '[0-9]\{4\}' "$work/trace")"
}

test_pid_namespace_keeps_both_kinds_of_id() {
	trace -f -e getpid unshare -pf sh -c :
	expect_in "$work/trace" '^[0-9]{2,} +getpid\(\) = 1$'
}

is_sleeping() {
	grep -q "^$(by_arch 230 115) " "/proc/$1/syscall"
}

test_blocked_task_shows_its_call_and_its_restart() {
	sleep 1000 &
	sleeper=$!
	trap 'kill -9 $sleeper 2>/dev/null || true' EXIT
	eventually is_sleeping $sleeper
	trace -p $sleeper &
	eventually grep -qs '^clock_nanosleep(CLOCK_REALTIME, 0, {tv_sec=1000, tv_nsec=0}, $' "$work/trace"
	kill -STOP $sleeper
	eventually grep -q -- '--- stopped by SIGSTOP ---' "$work/trace"
	kill -CONT $sleeper
	eventually grep -qF 'restart_syscall(<... resuming interrupted clock_nanosleep ...>' "$work/trace"
	kill -KILL $sleeper
	wait $!
	expect_equal 1 "$(grep -c ^clock_nanosleep "$work/trace")"
	expect_line '}) = ? ERESTART_RESTARTBLOCK (Interrupted by signal)'
	expect_line '--- SIGCONT {'
	expect_line '+++ killed by SIGKILL +++'
}

test_blocked_call_shows_input_that_is_large_or_not_resident() {
	ktrace strace -f -s 100000 -e write -o "$work/trace" setsid "$programs/cases" blocked &
	eventually grep -qs ' write(4, "unseen", 6' "$work/trace"
	eventually grep -qsE ' write\(4, "y+", 100000' "$work/trace"
	kill -KILL -- "-$(awk '/"unseen", 6/ { print $1 }' "$work/trace")"
	wait $! || true
	expect_equal 100000 "$(grep 'write(4, "y' "$work/trace" | tr -cd y | wc -c)"
	expect_equal 1 "$(grep -c '"unseen", 6' "$work/trace")"
}

test_several_processes_are_attached_to_their_ends() {
	local first second

	sleep 1000 &
	first=$!
	sleep 2000 &
	second=$!
	eventually is_sleeping $first
	eventually is_sleeping $second
	trace -p $first -p $second 2>"$work/err" &
	eventually grep -qsE "^$second +clock_nanosleep.*tv_sec=2000" "$work/trace"
	kill -TERM $first
	eventually grep -qE "^$first +\+\+\+ killed by SIGTERM" "$work/trace"
	kill -KILL $second
	wait $!
	expect_in "$work/trace" "^$first +clock_nanosleep.*tv_sec=1000"
	expect_in "$work/trace" "^$second +\+\+\+ killed by SIGKILL"
	expect_equal 2 "$(grep -c '^strace: Process [0-9]* attached$' "$work/err")"
}

test_slow_output_loses_no_notice() {
	ktrace strace -f --buffer 4K -e none -o "|sleep 2; cat >$work/trace" "$programs/cases" notices
	expect_equal 0 "$(grep -c lost "$work/trace")"
	expect_equal 2000 "$(grep -c -- '--- SIGWINCH' "$work/trace")"
	expect_equal 100 "$(grep -c '+++ killed by SIGKILL' "$work/trace")"
	# Nothing is told of a task after its end.
	expect_equal '' "$(awk '$1 in ended { print } $2 == "+++" { ended[$1] }' "$work/trace")"
}

test_slow_output_loses_nothing_unless_told_to() {
	local slowly="|sleep 2; cat >$work/trace"

	ktrace strace --buffer 16K -e close -o "$slowly" "$programs/cases" flood
	expect_equal "$(seq 1000 20999)" "$(grep -o '[0-9]\{4,\}' "$work/trace")"
	expect_status 0 ktrace strace --no-wait --buffer 16K -o "$slowly" "$programs/cases" flood
	expect_in "$work/trace" '--- lost [0-9]+ events'
	expect_in "$work/err" 'lost [0-9]+ of'
}

test_descriptors_show_their_addresses() {
	need_paths
	trace -f -yy -e close,sendto,ioctl /usr/bin/python3 -S selftests/strace/sockets.py
	expect_in "$work/trace" 'close\([0-9]+<TCP:\[127.0.0.1:4321->127.0.0.1:[0-9]+\]>'
	expect_in "$work/trace" 'close\([0-9]+<UNIX-STREAM:\[[0-9]+->[0-9]+\]>'
	expect_line '(0</dev/null<char 1:3>>'
}

test_times_names_user_and_environment() {
	trace -f -tt -r -T -i -Y -u nobody -E A=b -E HOME -v -e execve,geteuid id -u
	expect_in "$work/trace" '^[0-9]+<id> [0-9:]{8}\.[0-9]{6} \(\+ +[0-9]+\.[0-9]{6}\) \[[0-9a-f]{16}\] geteuid\(\) = 65534 <[0-9]+\.[0-9]{6}>$'
	expect_line '"A=b"'
	expect_equal 0 "$(grep -c '"HOME=' "$work/trace")"
}

test_json_probes_and_wide_targets() {
	local cgroup=/sys/fs/cgroup/strace

	ktrace strace --json -o "$work/out" --probe kprobe:vfs_mkdir mkdir "$work/\"new"
	expect_equal '["entry","syscall"]' "$(query 'map(select(.name // "" | test("mkdir")) | .type)')"
	expect_equal "\"$work/\\\"new\"" "$(query 'map(select(.type == "syscall" and (.name | test("mkdir"))))[0].args[-2]' | jq -r .)"
	trace --all -e chdir sh -c '(cd /dev)'
	expect_line 'chdir("/dev") = 0'
	mkdir $cgroup
	trace --cgroup $cgroup -e chdir sh -c "cd /sys; echo 0 >$cgroup/cgroup.procs; cd /dev"
	rmdir $cgroup
	expect_equal 'chdir("/dev")' "$(grep -o 'chdir([^)]*)' "$work/trace")"
}

test_program_under_a_debugger_is_traced() {
	trace -f -e chdir strace -o /dev/null sh -c 'cd /dev'
	expect_line 'chdir("/dev"'
}

test_what_cannot_be_honoured_is_refused_by_name() {
	expect_status 1 ktrace strace -e inject=read:error=EIO true
	expect_in "$work/err" 'inject= is not supported'
	expect_status 1 ktrace strace -d true
	expect_in "$work/err" '-d is not supported'
	expect_status 1 ktrace strace -e trace=raed true
	expect_in "$work/err" "invalid system call 'raed'"
	expect_status 0 ktrace strace --seccomp-bpf -D -e 'trace=?raed' true
}

# Under KASAN, strace itself would take most of the run, so only the module's work is tested there.
if [[ $# == 0 && -e /sys/kernel/debug/kmemleak ]]; then
	set -- status_or_signal_is_the_commands strings_are_whole_wherever_they_lie \
		large_arguments_are_whole odd_entries_and_exits_come_out_right \
		blocked_task_shows_its_call_and_its_restart descriptors_show_their_addresses \
		blocked_call_shows_input_that_is_large_or_not_resident slow_output_loses_no_notice
fi
run_tests "$@"
