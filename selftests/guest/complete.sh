#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Complete probes, line probes, `why` and `dis` on the running kernel.
# shellcheck disable=SC2016 # jq's variables
. selftests/guest.sh

corpus=$KTRACE_MODULES/selftests/corpus
parameter=/sys/module/ktrace_corpus/parameters/run
shapes=selftests/corpus/shapes.c

load_corpus() {
	insmod "$corpus/ktrace_corpus.ko"
	trap 'rmmod ktrace_corpus' EXIT
	export KTRACE_DEBUG_PATH=$corpus
}

# probe_corpus OPTION|PROBE...: leaves the JSON in $work/out.
probe_corpus() {
	expect_status 0 ktrace probe --json "$@" -- sh -c "echo 1 >$parameter"
}

truth() {
	awk -v name="$1" '$2 == name { print $3 }' "$parameter"
}

# The index that `make guest-corpus` exported
use_kernel_sites() {
	export KTRACE_DEBUG_PATH=$KTRACE_MODULES
}

# Prints what judge.awk reads, for one build of the corpus.
measure_variant() {
	local parameter=/sys/module/ktrace_variant/parameters/run all plain

	export KTRACE_DEBUG_PATH=$1
	insmod "$1/ktrace_variant.ko"
	ktrace why --json 'ktrace_variant:shape_*' >"$work/why" || (($? == 1))
	mapfile -t all < <(jq -r '"kprobe:ktrace_variant:\(.function)"' "$work/why")
	mapfile -t plain < <(jq -r 'select(.verdict == "complete") |
		"kprobe:ktrace_variant:\(.function)+0"' "$work/why")
	probe_corpus "${all[@]}" "${plain[@]}"

	echo "build ${1##*/}"
	cat "$parameter"
	rmmod ktrace_variant
	jq -rn --slurpfile why "$work/why" '
		(reduce inputs as $event ({}; if $event.type == "summary" then
			.[$event.probe] += $event
		elif $event.args[0] == null then
			.[$event.probe].missing += 1
		else
			.[$event.probe].sum += $event.args[0]
		end)) as $probes | $why[] | "kprobe:ktrace_variant:\(.function)" as $name |
		$probes[$name] as $all | ["site", .function, .verdict, $all.coverage,
			$probes[$name + "+0"].hits // 0, $all.hits, $all.sum // 0, $all.missing // 0] | join(" ")' \
		"$work/out"
}

test_corpus_as_modules() {
	local variant variants=("$corpus"/variants/*-O2)

	# The code is the same on each kernel, so one of them does for the other levels.
	[[ $(uname -r) != 6.1.* ]] || variants=("$corpus"/variants/*)
	for variant in "${variants[@]}"; do
		measure_variant "$variant"
	done >"$work/counts"
	awk -v goal=95 -f selftests/corpus/judge.awk "$work/counts"
}

test_founding_case() {
	load_corpus
	probe_corpus --count kprobe:shape_release kprobe:shape_release+0
	expect_equal "[$(truth shape_release),\"complete\"]" "$(summary kprobe:shape_release '[.hits, .coverage]')"
	expect_equal '[12,"unknown"]' "$(summary kprobe:shape_release+0 '[.hits, .coverage]')"
	[[ ! -s $work/err ]] || fail "a complete probe has nothing to say: $(<"$work/err")"

	probe_corpus --count --plain kprobe:shape_release
	expect_equal 12 "$(summary kprobe:shape_release .hits)"
	probe_corpus --count 'kprobe:shape_releas?'
	expect_equal 12 "$(summary 'kprobe:shape_releas?' .hits)"
	expect_in "$work/err" 'a glob probes symbols alone'
}

test_events_name_the_function_and_its_copy() {
	load_corpus
	probe_corpus kprobe:ktrace_corpus:shape_changes_argument
	expect_equal '[0,1,2,3,4,5,6,7,8,9,10,11]' "$(jq -cs 'map(select(.type == "entry" and
		.name == "shape_changes_argument" and (.site | startswith("run_inlined+"))).args[0])' \
		"$work/out")"
}

test_return_probe_leaves_entry_count_alone() {
	load_corpus
	probe_corpus --count kprobe:shape_tail kretprobe:shape_tail kretprobe:shape_leaf
	expect_equal "$(truth shape_tail)" "$(summary kprobe:shape_tail .hits)"
	expect_equal '[12,"partial"]' "$(summary kretprobe:shape_tail '[.hits, .coverage]')"
	expect_equal '"complete"' "$(summary kretprobe:shape_leaf .coverage)"

	expect_status 2 ktrace probe kretprobe:ktrace_corpus:shape_guarded -- true
	expect_in "$work/err" 'no return of their own.*kretprobe:run_inlined'
}

test_returns_across_a_tail_call() {
	local expected

	load_corpus
	expect_status 0 ktrace why --json shape_tail_caller
	jq -e '.findings[] | select(.kind == "tail-call").callee == "shape_tail_callee"' "$work/out"

	probe_corpus k{,ret}probe:shape_tail_calle{r,e}
	expected=$(for n in {0..11}; do
		echo "entry shape_tail_caller $n"
		echo "entry shape_tail_callee $((2 * n))"
		echo "return shape_tail_callee $((2 * n + 7))"
		echo "return shape_tail_caller $((2 * n + 7))"
	done)
	expect_equal "$expected" \
		"$(jq -r 'select(.name) | "\(.type) \(.name) \(.ret // .args[0])"' "$work/out")"
	# Each duration reaches back to its own entry, so the caller's holds the callee's.
	jq -es 'map(select(.type == "return").duration) as $all |
		[range(0; $all | length; 2) | $all[.] < $all[. + 1]] | length == 12 and all' "$work/out"
}

test_line_probes() {
	local inlined looping

	load_corpus
	inlined=kprobe:ktrace_corpus:shapes.c:$(grep -n 'COUNT(inner,' $shapes | cut -d: -f1)
	looping=kprobe:ktrace_corpus:corpus/shapes.c:$(grep -n 'COUNT(tail,' $shapes | cut -d: -f1)
	probe_corpus --count "$inlined" "$looping"
	expect_equal "$(truth shape_inner)" "$(summary "$inlined" .hits)"
	expect_equal "$(truth shape_tail)" "$(summary "$looping" .hits)"

	expect_status 0 ktrace run -c "/bin/sh -c 'echo 1 >$parameter'" \
		-e "probe module(\"ktrace_corpus\").statement(\"*@shapes.c:${inlined##*:}\") { @ = count() }"
	expect_in "$work/out" "^@: $(truth shape_inner)\$"

	expect_status 2 ktrace probe kprobe:ktrace_corpus:shapes.c:1 -- true
	expect_in "$work/err" 'is in no function'
	expect_status 2 ktrace probe kretprobe:shapes.c:1 -- true
	expect_in "$work/err" 'only a kprobe or a uprobe takes a line'
}

test_without_debug_info() {
	load_corpus
	cp "$corpus/ktrace_variant.ko" "$work/ktrace_corpus.ko"
	export KTRACE_DEBUG_PATH=$work

	probe_corpus --count kprobe:shape_tail
	expect_equal '[12,"unknown"]' "$(summary kprobe:shape_tail '[.hits, .coverage]')"
	expect_equal 1 "$(wc -l <"$work/err")"
	expect_in "$work/err" 'no debug info .*ktrace_corpus.ko is of another build'
	expect_status 2 ktrace probe --require-complete kprobe:shape_tail -- touch "$work/ran"
	expect_in "$work/err" 'coverage is unknown'
	[[ ! -e $work/ran ]]

	expect_status 1 ktrace why shape_tail_caller
	expect_in "$work/out" '^shape_tail_caller: uncertain'
	expect_in "$work/out" "install linux-image-$(uname -r | sed 's/+/./')-dbg"
	expect_status 1 ktrace why shape_constant
	expect_in "$work/out" 'shape_constant\.constprop\.0'

	expect_status 1 ktrace why shape_tail_caller
	expect_in "$work/out" 'jumps to shape_tail_callee'
	expect_status 1 ktrace why shape_small
	expect_in "$work/out" 'No code here calls the symbol'
}

test_module_that_is_not_loaded() {
	KTRACE_DEBUG_PATH=$corpus expect_status 1 ktrace why --json ktrace_corpus:shape_tail
	expect_equal 'unprobeable not-loaded,tail-recursion' \
		"$(jq -r '"\(.verdict) \([.findings[].kind] | unique | join(","))"' "$work/out")"
}

test_kernel_inlined_function() {
	use_kernel_sites
	expect_status 0 ktrace probe --json --require-complete kprobe:do_sys_open syscall:openat -- \
		bash -c 'for _ in {1..50}; do : </dev/null; done'
	jq -es '[map(select(.type == "entry").args), map(select(.type == "syscall").args)] |
		(.[0] | length) > 50 and (.[0] | length) == (.[1] | length) and
		(transpose | all(.[0][1] == .[1][1]))' "$work/out"
}

test_kernel_recursion() {
	local all plain recursive

	use_kernel_sites
	# The function calls put_links() exactly when it goes on to call itself.
	expect_status 0 ktrace probe --json --count -a kprobe:drop_sysctl_table{,+0} \
		kprobe:put_links -- sh -c 'unshare -n true; sleep 3'
	all=$(summary kprobe:drop_sysctl_table .hits)
	plain=$(summary kprobe:drop_sysctl_table+0 .hits)
	recursive=$(summary kprobe:put_links .hits)
	((recursive > 0))
	# In GCC 14's code only the source tells this recursion from a loop, and ktrace must say so.
	if [[ $(uname -r) == 7.* ]]; then
		expect_equal "\"unknown\" $plain" "$(summary kprobe:drop_sysctl_table .coverage) $all"
		expect_in "$work/err" 'a loop may be recursion'
		return
	fi
	# On arm64 it is a real call, which the symbol sees.
	expect_equal "$(by_arch $((plain + recursive)) "$plain")" "$all"
}

test_kernel_clone() {
	use_kernel_sites
	expect_status 0 ktrace probe --json --count --require-complete kprobe:finish_task_switch -- \
		sleep 0.1
	(($(summary kprobe:finish_task_switch .hits) > 0))
}

test_kernel_refusals() {
	local function kind

	for KTRACE_DEBUG_PATH in "" "$KTRACE_MODULES"; do
		export KTRACE_DEBUG_PATH
		while read -r function kind; do
			expect_status 1 ktrace why --json "$function"
			jq -e --arg kind "$kind" \
				'.verdict == "unprobeable" and any(.findings[]; .kind == $kind)' "$work/out"
		done <<-EOF
			start_kernel init
			$(by_arch exc_page_fault el0_svc) blacklisted
			rb_erase notrace
		EOF
	done
}

test_dis_shows_probes_and_their_owner() {
	load_corpus
	expect_status 0 ktrace dis shape_tail
	expect_in "$work/out" "$(by_arch "ftrace's hook, switched off" "for ftrace's hook")"
	expect_equal 0 "$(grep -c "ktrace's" "$work/out")"

	start_probe --count kprobe:shape_tail+0 kprobe:shape_tail syscall:getppid
	ktrace dis shape_tail >"$work/function"
	ktrace dis syscall:getppid >"$work/syscall"
	stop_probe
	rmmod ktrace_corpus

	expect_in "$work/function" "$(by_arch 'callq +__fentry__ +callq ' 'nop +bl ')"
	expect_in "$work/function" "ftrace: .*$(by_arch on_entry '')"
	expect_in "$work/function" "entry probe number 0, of process $tracer: ktrace probe"
	expect_in "$work/function" ' (int3|brk +#0x4)$'
	expect_in "$work/function" "entry probe number 1, of process $tracer"
	expect_in "$work/syscall" "$(by_arch 'x86-64 +110' 'arm64 +173') +getppid"
	expect_in "$work/syscall" "syscall probe number 2, of process $tracer"
}

test_dis_shows_a_kprobe_of_tracefs() {
	local events=/sys/kernel/tracing offset

	# A boot image has the original code too, if libdw knows its compression.
	export KTRACE_DEBUG_PATH=$KTRACE_KERNEL/build:$KTRACE_KERNEL-dbg
	[[ $(uname -r) != 6.1.* ]] || KTRACE_DEBUG_PATH=$(by_arch "$KTRACE_KERNEL"{,-dbg})
	expect_status 0 ktrace dis vfs_read
	expect_in "$work/out" 'against .*vmlinu[xz]'
	offset=$(awk '$2 ~ /^(pushq|stp)$/ { print $1; exit }' "$work/out")
	echo "p:dis_test vfs_read$offset" >>$events/kprobe_events
	echo 1 >$events/events/kprobes/dis_test/enable
	ktrace dis vfs_read >"$work/out" || true
	echo 0 >$events/events/kprobes/dis_test/enable
	echo -:dis_test >>$events/kprobe_events

	expect_in "$work/out" "\\$offset +(pushq +%r[0-9a-z]+ +(int3|jmp)|stp .* brk)"
	expect_in "$work/out" 'tracefs event: p:kprobes/dis_test'
}

test_dis_shows_a_uprobe() {
	local events=/sys/kernel/tracing offset pid

	cp /bin/sleep "$(realpath "/lib/$HOSTTYPE-linux-gnu/libc.so.6")" "$work"
	offset=$(nm -D "$work/libc.so.6" | awk '$3 ~ /^getppid@/ { print $1 }')
	LD_LIBRARY_PATH=$work "$work/sleep" 600 &
	pid=$!
	eventually grep -q "$work/libc" /proc/$pid/maps
	echo "p:dis_test $work/libc.so.6:0x$offset" >>$events/uprobe_events
	echo 1 >$events/events/uprobes/dis_test/enable
	ktrace dis -p $pid getppid >"$work/out" || true
	echo 0 >$events/events/uprobes/dis_test/enable
	echo -:dis_test >>$events/uprobe_events
	kill $pid

	expect_in "$work/out" "\+0x0 +$(by_arch 'movl +\$0x6e, %eax +int3' '.* brk +#0x5')"
	expect_in "$work/out" 'a uprobe, of the tracefs event p:uprobes/dis_test'
}

run_tests "$@"
