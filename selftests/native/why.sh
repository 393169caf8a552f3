#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# `ktrace why` and `ktrace dis` on files and processes, with no module and no privilege.
# shellcheck disable=SC2016 # jq's variables
. selftests/lib.sh

PATH=$PWD/build:$PWD/build/selftests/corpus:$PATH
unset DEBUGINFOD_URLS KTRACE_DEBUG_PATH
corpus=build/corpus/with-source
shapes=selftests/corpus/shapes.c

# expect_why VERDICT KINDS ARGUMENT...: the kinds of the findings but tail calls, sorted.
expect_why() {
	local verdict=$1 kinds=$2

	shift 2
	expect_status "$([[ $verdict == complete ]] && echo 0 || echo 1)" ktrace why --json "$@"
	expect_equal "$verdict $kinds" "$(jq -r \
		'"\(.verdict) \([.findings[].kind] - ["tail-call"] | unique | join(","))"' "$work/out")"
}

# judge GOAL PROGRAM...
judge() {
	local goal=$1 program

	shift
	for program; do
		echo "build ${program##*/}"
		count 'shape_*' "$program"
	done >"$work/counts"
	awk -v goal="$goal" -f selftests/corpus/judge.awk "$work/counts"
}

vmlinux() {
	echo "$(tools/vm/fetch-kernel "$1-dbg")/vmlinux"
}

needs_arm64_compiler() {
	command -v aarch64-linux-gnu-gcc || skip "there is no compiler for arm64"
}

# Splits the corpus into $work/program and $work/program.debug.
strip_corpus() {
	objcopy --only-keep-debug $corpus/gcc-O2 "$work/program.debug"
	objcopy --strip-debug $corpus/gcc-O2 "$work/program"
}

test_corpus() {
	judge 95 $corpus/*
}

# Fewer counts can be exact without the source, and none may be wrong.
test_corpus_without_source() {
	judge 75 build/corpus/without-source/*
}

test_corpus_with_other_options() {
	local sources=("$shapes" selftests/corpus/program.c -no-pie -g)

	gcc -O0 "${sources[@]}" -o "$work/gcc-O0"
	clang -O0 "${sources[@]}" -o "$work/clang-O0"
	gcc -O2 "${sources[@]}" -gdwarf-4 -gz -fcf-protection -o "$work/gcc-dwarf4"
	gcc -O2 "${sources[@]}" -flto -o "$work/gcc-lto"
	clang -O2 "${sources[@]}" -ffunction-sections -fuse-ld=lld -Wl,--icf=all -o "$work/clang-icf"
	judge 90 "$work"/{gcc,clang}-*
}

test_findings() {
	local program=$corpus/gcc-O2

	expect_why complete '' $program:shape_for_loop
	expect_why misses-calls tail-recursion $program:shape_tail
	expect_why misses-calls tail-recursion $corpus/clang-O2:shape_tail
	expect_why misses-calls inlined,partial-inline $program:shape_split
	expect_why unprobeable clone,no-symbol $program:shape_constant
	expect_why uncertain alias $program:shape_twin_a
	expect_why uncertain entry-loop $corpus/gcc-Os:shape_do_first
	expect_why misses-calls inlined $program:shape_small
	expect_equal "run_inlined:$(grep -n 'total = shape_small' $shapes | cut -d: -f1)" "$(jq -r \
		'.findings[] | select(.caller == "run_inlined") | "\(.caller):\(.line)"' "$work/out")"
}

test_functions_of_one_name() {
	echo 'static int same(int n) { return n + 1; } int (*one)(int) = same;' >"$work/one.c"
	echo 'static int same(int n) { return n * 3; } int (*two)(int) = same;' >"$work/two.c"
	gcc -O2 -g -shared -fPIC -o "$work/both.so" "$work"/{one,two}.c
	expect_why misses-calls duplicate "$work/both.so:same"
	expect_equal 2 "$(jq '[.sites[].address] | unique | length' "$work/out")"
}

test_symbol_inside_a_function() {
	printf '%s\n' '.type outer, @function' '.type inner, @function' '.type target, @function' \
		'outer: nop' 'inner: nop' 'jmp target' '.size outer, . - outer' 'target: ret' |
		gcc -x assembler -shared -nostdlib -o "$work/nested.so" -
	for name in outer target; do
		expect_status 1 ktrace why --json "$work/nested.so:$name"
		expect_equal outer+2 "$(jq -r \
			'.findings[] | select(.kind == "tail-call") | "\(.symbol)+\(.offset)"' "$work/out")"
	done
}

test_function_folded_into_a_jump() {
	local body='(int n) { g[n] += n * 7; g[n + 1] ^= n; g[n + 2] *= n; return g[0] + g[3] * n; }'

	needs_arm64_compiler
	for target in x86_64 aarch64; do
		echo "int g[9]; int kept$body int folded$body" |
			$target-linux-gnu-gcc -x c -Os -g -nostdlib -e kept -o "$work/twins" -
		expect_why uncertain alias "$work/twins:kept"
		expect_equal folded "$(jq -r '.findings[].folded_with // empty' "$work/out")"
	done
}

test_text_shows_evidence_and_remedy() {
	expect_status 1 ktrace why $corpus/gcc-O2:shape_release
	expect_in "$work/out" '^shape_release: misses-calls'
	expect_in "$work/out" '^ +,-> +\+0x'
	expect_in "$work/out" 'shapes\.c:[0-9]+ +shape_release\(level \+ 1, parent\);'
	expect_in "$work/out" '^ +`-- +\+0x[0-9a-f]+ +j.*<- the recursive call'
	expect_in "$work/out" 'shapes\.c:[0-9]+ +struct node \*parent = node->left;'
	expect_in "$work/out" "bpftrace -e 'uprobe:"
	expect_in "$work/out" 'perf probe -x '
}

test_source_folder() {
	expect_why uncertain unclear-loop build/corpus/without-source/clang-O2:shape_tail
	expect_why misses-calls tail-recursion --source . build/corpus/without-source/clang-O2:shape_tail
	# A file that has changed since the build is not believed.
	sed 's/^\t/\t\t\t/' $shapes >"$work/shapes.c"
	expect_why uncertain unclear-loop,vanished --source "$work" build/corpus/without-source/clang-O2:shape_tail
}

test_lines() {
	local program name line

	for program in "$corpus"/*; do
		for name in inner tail in_unrolled cold_caller; do
			line=$(grep -n "COUNT($name," $shapes | cut -d: -f1)
			count "shapes.c:$line" "$program" >"$work/out"
			expect_equal "$program $(awk -v name="shape_$name" '$1 == "truth" && $2 == name {
				print $3 }' "$work/out")" "$program $(awk '$1 == "site" { print $6 }' "$work/out")"
		done
	done
}

test_debug_file_by_build_id() {
	local id

	strip_corpus
	id=$(readelf -n "$work/program" | awk '/Build ID/ { print $3 }')
	expect_why uncertain no-debuginfo "$work/program:shape_tail"

	export KTRACE_DEBUG_PATH=$work
	install -D "$work/program.debug" "$work/.build-id/${id:0:2}/${id:2}.debug"
	expect_why misses-calls tail-recursion "$work/program:shape_tail"

	objcopy --only-keep-debug $corpus/gcc-O3 "$work/.build-id/${id:0:2}/${id:2}.debug"
	expect_why uncertain no-debuginfo "$work/program:shape_tail"
	expect_in "$work/err" 'of another build'
}

test_debuginfod() {
	local port=$((20000 + RANDOM % 10000))

	strip_corpus
	mkdir "$work/served"
	mv "$work/program.debug" "$work/served"
	# The server listens on every address, so it gets a network that has only loopback.
	unshare --user --map-root-user --net bash -ec '
		busybox ip link set lo up
		debuginfod -F -d :memory: -p "$2" "$1/served" &>"$1/server.log" &
		trap "kill $!" EXIT
		export DEBUGINFOD_URLS=http://127.0.0.1:$2 DEBUGINFOD_CACHE_PATH=$1/cache no_proxy=127.0.0.1
		for _ in {1..100}; do
			rm -rf "$1/cache"
			ktrace why --json "$1/program:shape_tail" >"$1/out" || grep -q no-debuginfo "$1/out" || break
			sleep 0.1
		done' - "$work" $port
	expect_equal misses-calls "$(jq -r .verdict "$work/out")"
}

test_distribution_library() {
	local libc=/lib/x86_64-linux-gnu/libc.so.6

	expect_why unprobeable inlined,no-symbol $libc:tcache_put
	expect_why misses-calls alias,ifunc $libc:strlen
	# Its debug info knows it only as __libc_calloc.
	expect_why complete alias $libc:calloc
	expect_in "$work/out" '"file":"[^"]*malloc.c"'
}

test_bad_files() {
	local size

	expect_status 2 ktrace why --vmlinux COPYING vfs_read
	expect_in "$work/err" 'COPYING is not an ELF file'
	expect_status 2 ktrace why "$work/none:main"
	expect_in "$work/err" 'No such file'
	expect_status 2 ktrace why $corpus/gcc-O2:shape_tial
	expect_in "$work/err" 'did you mean shape_tail'
	echo 'int main(void) { return 0; }' | gcc -m32 -c -x c -o "$work/foreign" -
	expect_status 2 ktrace why "$work/foreign:main"
	expect_in "$work/err" 'not x86-64 or arm64'
	for size in 10 100 5000 -100; do
		head -c $size $corpus/gcc-O2 >"$work/short"
		expect_status 2 ktrace why "$work/short:shape_tail"
		expect_in "$work/err" truncated
	done
}

test_damaged_files_do_not_crash() {
	local size status

	RANDOM=1
	for program in "$corpus"/{gcc,clang}-O2; do
		size=$(stat -c %s "$program")
		for _ in {1..40}; do
			cp "$program" "$work/damaged"
			for _ in {1..12}; do
				printf '%b' "\\x$((RANDOM % 100))" | dd of="$work/damaged" bs=1 conv=notrunc \
					seek=$(((RANDOM << 15 | RANDOM) % size)) status=none
			done
			status=0
			timeout 60 ktrace why "$work/damaged:*" &>/dev/null || status=$?
			((status <= 2)) || fail "status $status"
		done
	done
}

test_foreign_names_stay_text() {
	objcopy --redefine-sym $'run_inlined=x\e[2J\xff\';id;\'' $corpus/gcc-O2 "$work/program"
	expect_status 1 ktrace why "$work/program:shape_small"
	expect_in "$work/out" 'x\\x1b\[2J'
	expect_equal 0 "$(grep -c 'bpftrace\|perf probe' "$work/out")"
	expect_status 1 ktrace why --json "$work/program:shape_small"
	iconv -f utf-8 -t utf-8 "$work/out" | jq -e '.bpftrace == null'
}

test_kernels() {
	local kernel

	for kernel in 6.1 6.12; do
		kernel=$(vmlinux $kernel)
		expect_why complete '' --vmlinux "$kernel" vfs_read
		expect_why misses-calls inlined --vmlinux "$kernel" do_sys_open
		expect_why misses-calls tail-recursion --vmlinux "$kernel" drop_sysctl_table
		expect_why unprobeable clone,no-symbol --vmlinux "$kernel" finish_task_switch
		expect_why unprobeable init --vmlinux "$kernel" start_kernel
		expect_why unprobeable blacklisted --vmlinux "$kernel" exc_page_fault
	done
}

test_export_answers_as_vmlinux_does() {
	local kernel

	kernel=$(vmlinux 6.1)
	ktrace why --vmlinux "$kernel" --export "$work/kernel.sites"
	expect_status 1 ktrace why --json --vmlinux "$kernel" '*'
	(($(wc -l <"$work/out") > 60000))
	mv "$work/out" "$work/direct"
	expect_status 1 ktrace why --json --vmlinux "$work/kernel.sites" '*'
	cmp "$work/direct" "$work/out"

	truncate -s -1000 "$work/kernel.sites"
	expect_status 2 ktrace why --vmlinux "$work/kernel.sites" vfs_read
	expect_in "$work/err" 'truncated or damaged index'
}

test_export_keeps_arm64_registers() {
	needs_arm64_compiler
	echo 'void _stext(void); __asm__(".globl _stext; _stext:");
		__attribute__((noipa)) void other(long n) {}
		static inline void copy(long n) { other(n); other(n + 1); }
		void host(long n) { other(0); copy(n); other(n); }' |
		aarch64-linux-gnu-gcc -x c -O2 -g -nostdlib -e host -Wl,--build-id -o "$work/kernel" -
	ktrace why --vmlinux "$work/kernel" --export "$work/kernel.sites"
	for file in kernel kernel.sites; do
		expect_status 1 ktrace why --json --vmlinux "$work/$file" copy
		expect_equal 'register 19' "$(jq -r '.sites[].args[] | "\(.kind) \(.register)"' "$work/out")"
	done
}

test_cache() {
	local kernel index inode

	kernel=$(vmlinux 6.1)
	export XDG_CACHE_HOME=$work
	ktrace why --vmlinux "$kernel" vfs_read >"$work/other" &
	expect_why complete '' --vmlinux "$kernel" vfs_read
	wait $!
	index=$(echo "$work"/ktrace/index/*)
	expect_equal '700 600' "$(stat -c %a "${index%/*}" "$index" | xargs)"

	inode=$(stat -c %i "$index")
	ln "$index" "$work/kept"
	expect_why complete '' --vmlinux "$kernel" vfs_read
	expect_equal "$inode" "$(stat -c %i "$index")"

	# One that another user could have written is replaced, and so is a damaged one.
	chmod 666 "$index"
	expect_why complete '' --vmlinux "$kernel" vfs_read
	expect_equal 600 "$(stat -c %a "$index")"
	dd if=/dev/zero of="$index" bs=4096 seek=1 count=100 conv=notrunc status=none
	expect_why complete '' --vmlinux "$kernel" vfs_read
	cmp "$index" "$work/kept"
}

test_cache_keeps_a_costly_answer() {
	local number answer

	export XDG_CACHE_HOME=$work
	{
		echo 'void other(int); static inline void small(int n) { other(n); other(n + 1); }'
		for number in {1..40}; do
			echo "void host$number(int n) { small(n * $number); }"
		done
	} >"$work/many.c"
	gcc -O2 -g -shared -fPIC -Wl,--build-id -o "$work/many.so" "$work/many.c"

	# ask kept|replaced: leaves the answer in $work/out.
	ask() {
		ln -f "$answer" "$work/before"
		expect_status 1 ktrace why --all "$work/many.so:small"
		expect_equal "$1" "$([[ $answer -ef $work/before ]] && echo kept || echo replaced)"
	}
	expect_status 1 ktrace why --all "$work/many.so:small"
	mv "$work/out" "$work/first"
	answer=$(echo "$work"/ktrace/index/*)
	ask kept
	cmp "$work/first" "$work/out"

	# The source now has a call that left no copy.
	echo 'void late(void) { small(0); }' >>"$work/many.c"
	ask replaced
	expect_in "$work/out" 'no copy is left to probe'
	mv "$work/many.c" "$work/moved.c"
	ask replaced
	ask kept
	mv "$work/moved.c" "$work/many.c"
	ask replaced
	objcopy --redefine-sym host7=lost7 "$work/many.so"
	ask replaced
	expect_in "$work/out" lost7
	install -D build/ktrace "$work/bin/ktrace"
	PATH=$work/bin:$PATH ask replaced
}

test_dis_follows_the_plt() {
	local pid

	echo '#include <stdio.h>
		#include <unistd.h>
		int main(int n) { puts("up"); fflush(stdout); sleep(60); return getppid(); }' |
		gcc -x c -O2 -Wl,-z,lazy -o "$work/sleeper" -
	"$work/sleeper" >"$work/up" &
	pid=$!
	eventually test -s "$work/up"
	ktrace dis -p $pid main >"$work/main"
	ktrace dis -p $pid puts >"$work/puts"
	kill $pid

	expect_in "$work/main" 'callq +puts@plt'
	expect_in "$work/main" 'leads to 0x[0-9a-f]+, .*puts in .*/libc\.so\.6'
	expect_in "$work/main" 'not bound yet'
	expect_in "$work/puts" 'calls puts through its PLT'
	expect_in "$work/puts" 'against .*/libc\.so\.6'
}

run_tests "$@"
