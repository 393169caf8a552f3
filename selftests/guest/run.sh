#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # the dollars are the scripts'
# ktrace run, with the kernel. unit/engine_script has the language itself.
. selftests/guest.sh

call='build/selftests/fixture-call CALL'

# expect_run OUTPUT ARGUMENT...: empty lines are not compared.
expect_run() {
	local wanted=$1

	shift
	expect_status 0 ktrace run -q -o "$work/trace" "$@"
	expect_equal "$wanted" "$(sed '/^$/d' "$work/trace")"
}

run_json() {
	expect_status 0 ktrace run -f json -o "$work/trace" "$@"
	mv "$work/trace" "$work/out"
}

start_script() {
	ktrace run "$@" >"$work/out" 2>"$work/err" &
	tracer=$!
	trap 'kill -9 $tracer 2>/dev/null || true' EXIT
	eventually grep -q 'ttach' "$work/out"
}

test_life_cycle() {
	expect_run $'oneshot\nend' -e 'probe oneshot { print("oneshot") } probe begin { print("begin") }
		probe end { print("end") }' -c "touch $work/ran"
	[[ ! -e $work/ran ]]
	expect_run $'begin\n1\n2\nafter exit\nend' -e 'END { print("end") } BEGIN { print("begin") }
		k:fixture_target { print(1) } k:fixture_target { print(2); exit(); print("after exit") }' \
		-c "$call 5"
	expect_status 7 ktrace run -e 'i:ms:1 { exit(7) }' -c 'sleep 1000'
	start_script -e 'BEGIN { @shown = 1 } END { print("interrupted") }'
	kill -USR1 "$tracer"
	eventually grep -q '^@shown: 1$' "$work/out"
	stop_probe
	expect_in "$work/out" '^interrupted$'
}

test_arguments_returns_and_names() {
	expect_run '@args[2, 6]: 100
@name[fixture_target, kprobe:fixture_target]: 100
@named: 100
@same: 100
@sum: 8450' -e '
		k:fixture_t* /func == "fixture_target"/ { @named = count(); @first[tid] = arg0 + 1; }
		k:fixture_t* { @name[func, probe] = count(); @args[arg1, arg5] = count(); }
		kr:fixture_target { @sum = sum(retval); @same = sum(@first[tid] - 1 == arg0); delete(@first[tid]); }' \
		-c "$call 100"
}

test_types_from_btf() {
	echo -n 12345 >"$work/file"
	expect_run "file $work/file 5 1 head ktrace 1 5" -e '
		fexit:vfs_read /comm == "head" && retval == 5/ {
			$file = args.file;
			printf("%s %s %d %d %s %s %d %d\n", str($file->f_path.dentry->d_name.name),
			       path(args->file->f_path), $file->f_inode->i_size,
			       ($file->f_inode->i_mode & S_IFMT) == S_IFREG, curtask->comm,
			       curtask->real_parent->comm, curtask->in_execve == 0 && pid == cpid, TCP_FIN_WAIT2);
		}' -c "head $work/file"
}

test_tracepoints_and_other_tracers_names() {
	expect_run '@dtrace[1]: 1
@exec[/bin/echo]: 1
@fbt: 1
@raw[echo]: 1
@stap[3]: 1
@text[hi]: 1' -e '
		t:sched:sched_process_exec /pid == cpid/ { @exec[str(args.filename)] = count() }
		rt:sched_process_exit /pid == cpid/ { @raw[args.p->comm] = count() }
		t:syscalls:sys_enter_write /pid == $target/ { @text[str(args->buf, 2)] = count() }
		syscall::write:entry /execname == "echo"/ { @dtrace[arg0] = count() }
		fbt::vfs_write:return /pid == cpid/ { @fbt = count() }
		probe syscall.write.return /pid == cpid/ { @stap[retval] = count() }' \
		-c '/bin/echo hi'
}

test_print_then_clear_loses_no_update() {
	run_json -e 'k:fixture_target { @ = count(); @set[arg0 % 7]++; $x = @set[0] }
		tick-2ms { print(@); clear(@); print(@set); clear(@set) }' -c "$call 300000"
	expect_equal '[300000,300000,true]' "$(query 'map(.data) |
		[(map(."@") | add), (map(."@set" // {} | add) | add), (map(."@" // 0 | select(. > 0)) | length > 2)]')"
}

test_budget_and_faults() {
	expect_status 1 ktrace run -e 'k:fixture_target {
		@hits++;
		while (true) { $x = *(int *)8 / (arg1 - 2) } }' -c "$call 1000"
	expect_in "$work/out" '^@hits: 1$'
	expect_in "$work/err" '^ktrace: -e:3:9: the script was stopped'
	expect_in "$work/err" '^ktrace: -e:3:23: a read failed'
	expect_in "$work/err" '^ktrace: -e:3:23: division by zero'
	expect_status 0 ktrace run -e 'k:fixture_target { @[arg0] = 1 }' -c "$call 5000"
	expect_in "$work/err" ': @ was full: 904 updates were lost'
}

test_lost_output_is_counted() {
	run_json -b 4K -e 'k:fixture_target { print(arg0) }' -c "$call 20000"
	expect_equal '[20000,true]' "$(query 'map(select(.type == "lost_events").data.events) as $lost |
		[($lost | add) + (map(select(.type == "value")) | length), ($lost | length > 0)]')"
}

test_stacks() {
	expect_status 0 ktrace run -q -f folded -e 'k:fixture_target { @[kstack, comm, ustack] = count() }' \
		-c "$call 10"
	expect_in "$work/out" '^fixture-call;_start;.*;main;.*ioctl;.*;__.*_sys_ioctl;.*fixture_target 10$'
	expect_run '@[main, 3]: 1' \
		-e "u:build/selftests/fixture-call:main { @[usym(reg(\"$(by_arch ip pc)\")), (int)arg0] = count() }" \
		-c "$call 1"
}

test_only_a_process() {
	mkfifo "$work/go"
	sh -c "read -r _ <$work/go; exec $call 3" >/dev/null &
	start_script -p $! -e 'k:fixture_target { @ = count() }'
	fixture CALL 50
	echo >"$work/go"
	wait "$tracer"
	expect_in "$work/out" '^@: 3$'
}

test_a_map_by_tid_serves_idle_and_dying_tasks() {
	expect_status 0 ktrace run -e 'k:hrtimer_interrupt, k:exit_task_namespaces { @in[tid] = 1 }
		kr:hrtimer_interrupt, kr:exit_task_namespaces { @paired[tid == 0] = min(@in[tid]); delete(@in[tid]) }' \
		-c 'sh -c "/bin/true; sleep 0.1"'
	expect_in "$work/out" '^@paired\[1\]: '
	if grep 'has no room' "$work/err"; then fail "an update was lost"; fi
}

test_task_words_can_run_out() {
	local script='k:fixture_target { @[tid] = (arg0, comm, comm, comm, comm, comm) }
		kr:fixture_target { @sum = sum(@[tid].0); delete(@[tid]) }'

	start_script -e "$script"
	ktrace run -e "$script" -c "$call 10" | grep -x '@sum: 45'
	stop_probe
	expect_in "$work/out" '^@sum: 45$'
}

test_script_file_and_listing() {
	printf '#!%s run\nBEGIN { printf("%%d %%s\\n", $1, str($2)); cat("%s"); exit() }\n' \
		"$(command -v ktrace)" "$work/note" >"$work/script"
	chmod +x "$work/script"
	printf 'a\033b\n' >"$work/note"
	expect_equal $'5 five\na\\x1bb' "$("$work/script" -q 5 five)"
	expect_equal kprobe:vfs_read "$(ktrace run -l kprobe:vfs_read)"
	expect_status 1 ktrace run -e 'k:vfs_raed { }'
	expect_in "$work/err" 'did you mean vfs_read'
}

test_examples() {
	local script

	for script in tools/examples/scripts/*.bt; do
		set --
		if grep -q 'probe:$1' "$script"; then set -- vfs_read; fi
		expect_status 0 ktrace run "$script" "$@" -c "sh -c 'cat /etc/passwd /missing; sleep 0.02'"
		cp "$work/out" "$work/${script##*/}"
	done
	expect_in "$work/failed-opens.bt" '^@failures\[cat, /missing, 2\]: 1$'
	expect_in "$work/slow-syscalls.bt" ' sleep +[0-9]+ clock_nanosleep +[0-9]+ ms = 0$'
	expect_in "$work/commands.bt" ' cat /etc/passwd /missing$'
	expect_in "$work/busy-files.bt" '^@bytes\[cat, vfs_read, /etc/passwd\]'
	expect_in "$work/off-cpu.bt" '^    do_nanosleep\+'
	expect_in "$work/callers.bt" '^    ksys_read\+'
	expect_in "$work/latency.bt" '^@microseconds\[vfs_read\]'
	expect_in "$work/allocations.bt" '^    .*malloc\+0$'
}

has_metric() {
	grep -qxF "$1" "$work/demo.prom"
}

test_prometheus() {
	local labels='script="demo"'

	start_script --prometheus "$work/demo.prom" --every 1 -e 'k:fixture_target { @calls["a\"\\\n"] = count();
		@sizes[comm] = hist(arg0); @stats = stats(arg0); @last = arg0; @who[1] = comm; $x = 1 / arg0 }'
	fixture CALL 5
	eventually has_metric "ktrace_map_total{$labels"',map="@calls",key0="a\"\\\\\\n"} 5'
	fixture CALL 1
	stop_probe
	has_metric "ktrace_map_distribution_bucket{$labels"',map="@sizes",key0="fixture-call",le="3"} 5'
	has_metric "ktrace_map_distribution_sum{$labels"',map="@sizes",key0="fixture-call"} 10'
	has_metric "ktrace_map_stats_count{$labels"',map="@stats"} 6'
	has_metric "ktrace_probe_hits_total{$labels"',probe="k:fixture_target",handler="0"} 6'
	has_metric "ktrace_faults_total{$labels"',cause="other"} 2'
	# The cache has this program for x86 alone, and the format is the same everywhere.
	[[ $HOSTTYPE != x86_64 ]] || build/selftests/lang/promtool check metrics <"$work/demo.prom"
	expect_equal 1 "$(find "$work" -name 'demo.prom*' | wc -l)"
	expect_status 1 ktrace run --prometheus /missing/demo.prom -e 'BEGIN { }'
}

test_probe_with_a_condition() {
	expect_status 0 ktrace probe --json --if 'arg0 >= 7 && comm == "fixture-call"' -o "$work/trace" \
		kprobe:fixture_target kretprobe:fixture_target -- build/selftests/fixture-call CALL 10
	mv "$work/trace" "$work/out"
	expect_equal '[7,42,8,43,9,44]' "$(query 'map(.ret // .args[0] // empty)')"
	expect_status 0 ktrace probe --count --if 'retval == -ENOENT && duration < 100s' syscall:chdir -- \
		sh -c 'cd /; cd /missing; cd /absent; exit 0'
	expect_in "$work/out" '^ *2 .*syscall:chdir|syscall:chdir +2 '
	expect_status 2 ktrace probe --if 'args.cuont > 1' kprobe:vfs_read -- true
	expect_in "$work/err" "has no argument 'cuont'; did you mean count"
}

test_probe_with_stacks() {
	expect_status 0 ktrace probe --json --stack -o "$work/trace" kprobe:fixture_target syscall:ioctl \
		tracepoint:sched:sched_process_exit -- build/selftests/fixture-call CALL 1
	mv "$work/trace" "$work/out"
	expect_equal '[[0,2,3],true]' "$(query 'map(select(.probe == "kprobe:fixture_target"))[0] |
		[.args[:3], (.stack | join(" ") | test("^fixture_target.*sys_ioctl"))]')"
	expect_equal true "$(query 'map(select(.type == "syscall"))[0].stack | join(" ") | test("ioctl.* main")')"
	expect_equal true "$(query 'map(.stack // [] | join(" ")) | any(test("do_exit"))')"
}

run_tests "$@"
