#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What each subcommand adds to whole programs, start-up and output included, in millions of instructions.
. selftests/bench/lib.sh
shopt -s inherit_errexit

cp "$(command -v strace)" "$work"
cd "$work"

make_inputs() {
	local i

	mkdir -p tree/{1..60} project
	printf '%s\0' tree/{1..60}/file{1..100}.txt | xargs -0 touch
	git -C tree init -q
	git -C tree add .
	for i in 1 2 3 4; do
		printf '#include <stdio.h>\n#include <stdlib.h>\nint f%d(void) { return puts(getenv("A")); }\n' \
			$i >project/f$i.c
	done
}

script='tracepoint:raw_syscalls:sys_enter { @[comm, args->id] = count(); }'
peer() {
	case $1 in
	strace | probe) echo strace ;;
	record) echo trace-cmd ;;
	run) echo bpftrace ;;
	esac
}

# traced TRACER PROGRAM
traced() {
	case $1 in
	none) cpu_nanoseconds "$2" ;;
	ktrace-strace) cpu_nanoseconds ktrace strace -f -o trace "$2" ;;
	ktrace-probe) cpu_nanoseconds ktrace probe -o trace 'syscall:*' -- "$2" ;;
	ktrace-record) cpu_nanoseconds ktrace record -o trace 'syscall:*' -- "$2" ;;
	ktrace-run) cpu_nanoseconds ktrace run -o trace -e "$script" -c "/bin/sh $2" ;;
	strace) cpu_nanoseconds strace -f -o trace "$2" ;;
	trace-cmd) cpu_nanoseconds trace-cmd record -q -o trace -e raw_syscalls -c -F "$2" ;;
	bpftrace) cpu_nanoseconds bpftrace -o trace -e "$script" -c "/bin/sh $2" ;;
	esac 2>err
	[[ -s trace || $1 == none ]] || fail "$1 wrote nothing"
	[[ $1 != ktrace-* || ! -s err ]] || fail "$1: $(<err)"
	rm -f trace
}

# compare NAME COMMAND
compare() {
	local -A added
	local untraced tracer

	printf '#!/bin/sh\n%s\n' "$2" >program
	chmod +x program
	./program >/dev/null
	untraced=$(traced none ./program)
	for tracer in ktrace-{strace,probe,record,run} strace trace-cmd bpftrace; do
		added[$tracer]=$((($(traced "$tracer" ./program) - untraced) / 1000000))
	done
	for tracer in strace probe record run; do
		row "\`$tracer\` of $1 ($((untraced / 1000000)) untraced), millions" \
			"${added[ktrace-$tracer]}" "$(peer $tracer)" "${added[$(peer $tracer)]}"
	done
}

make_inputs
# Each has its files in the page cache before it is timed.
for tracer in ktrace-run strace trace-cmd bpftrace; do
	echo '#!/bin/sh' >program
	chmod +x program
	traced $tracer ./program >/dev/null
done
compare 'a C build' 'make -sB -j2 -C project f1.o f2.o f3.o f4.o'
compare find 'find tree -size +1'
compare 'git status' 'git -C tree status'
compare 'a server' 'load server 1 4000 8'
