#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # the dollars are the scripts'
# What `ktrace run` does without the module, on the types of Debian's kernel.
. selftests/lib.sh

PATH=$PWD/build:$PATH
BPFTRACE_BTF=$(tools/vm/fetch-kernel 6.1-dbg)/vmlinux
export BPFTRACE_BTF

# expect_program 'OPERATION...' SCRIPT: those of its last clause.
expect_program() {
	expect_status 0 ktrace run --dump -e "$2"
	expect_equal "$1" "$(awk '/^$/ { list = "" } /^ +[0-9]+  / { list = list " " $2 }
		END { print substr(list, 2) }' "$work/out")"
}

test_programs_are_short() {
	expect_program 'COMM AGGREGATE END' 'syscall:read { @[comm] = count() }'
	expect_program 'GET JUMP CONTEXT SUB LOG2 AGGREGATE DELETE END DROP END' '
		syscall:read:entry { @start[tid] = nsecs }
		syscall:read /@start[tid]/ { @ = hist(nsecs - @start[tid]); delete(@start[tid]) }'
	expect_in "$work/out" '@start: a value in each task'
	expect_program 'CONTEXT LOAD AGGREGATE END' 'i:s:1 { @ = sum(curtask->se.avg.load_avg * (3 - 2)) }'
}

test_a_map_is_shared_only_if_it_must_be() {
	expect_status 0 ktrace run --dump -e 'i:s:1 { @added++; @counted = count(); @read = count();
		@last[tid] = @read }'
	expect_in "$work/out" '@added: sums for each CPU'
	expect_in "$work/out" '@counted: sums for each CPU'
	expect_in "$work/out" '@read: sums in one table'
	expect_in "$work/out" '@last: values in one table'
}

# pahole reads the same BTF with code of its own.
test_layouts_agree_with_pahole() {
	local field offset

	pahole -F btf -C sk_buff "$BPFTRACE_BTF" >"$work/layout"
	for field in len protocol mark data; do
		offset=$(awk -v field="$field;" '$(NF - 4) == field { print $(NF - 2); exit }' \
			<(grep ';.*\*/$' "$work/layout"))
		expect_status 0 ktrace run --dump -e "BEGIN { @ = sum(((struct sk_buff *)nsecs)->$field) }"
		expect_in "$work/out" "LOAD +r[0-9]+ r[0-9]+ $offset "
	done
}

test_names_from_btf() {
	expect_status 0 ktrace run --check -e '#ifndef BPFTRACE_HAVE_BTF
		#error no BTF
		#endif
		struct mine { struct list_head link; dev_t device; }
		BEGIN { print((gfp_t)TCP_ESTABLISHED + sizeof(struct mine)); print(((struct iphdr *)0)->ihl) }'
	expect_status 1 ktrace run --check -e 'BEGIN { print(curtask->real_parnet) }'
	expect_in "$work/err" "struct task_struct has no field 'real_parnet'; did you mean real_parent"
	expect_status 1 ktrace run --check -e 'BEGIN { print(((struct sk_buf *)0)->len) }'
	expect_in "$work/err" 'did you mean struct sk_buff'
	expect_status 1 ktrace run --check -e 'BEGIN { print(TCP_ESTABLISED) }'
	expect_in "$work/err" 'did you mean TCP_ESTABLISHED'
}

test_command_line() {
	expect_status 1 ktrace run --check "$work/missing.bt"
	expect_in "$work/err" 'missing.bt: No such file'
	expect_status 1 timeout 60 ktrace run --check /dev/zero
	expect_in "$work/err" 'at most 1 MiB'
	expect_status 0 ktrace run --check - <<<'BEGIN { }'
	expect_status 2 ktrace run -f yaml -e 'BEGIN { }'
	expect_status 2 ktrace run -e 'BEGIN { }' -c 'echo "open'
	expect_status 2 ktrace run
	expect_status 0 ktrace run -l -e 'BEGIN, syscall:$1 { }' read
	expect_equal $'BEGIN\nsyscall:read' "$(<"$work/out")"
}

test_listing_looks_into_the_given_process() {
	expect_status 0 ktrace run -l -p $$ '*execute_command'
	expect_in "$work/out" '^uprobe:.*bash:execute_command$'
}

run_tests "$@"
