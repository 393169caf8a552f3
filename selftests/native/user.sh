#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What `ktrace list` finds in programs and processes, and what it says of damaged files.
. selftests/lib.sh

PATH=$PWD/build:$PATH
bin=$PWD/build/selftests/user

test_list_a_file() {
	expect_status 0 ktrace list "$bin/calls"
	expect_in "$work/out" "^uprobe:$bin/calls:twice$"
	expect_in "$work/out" "^usdt:$bin/calls:calls:tick$"
	expect_status 0 ktrace list -v "uprobe:$bin/calls-linked:jumps_to_l*"
	expect_equal "uprobe:$bin/calls-linked:jumps_to_libc
    const char *text" "$(<"$work/out")"
	expect_status 0 ktrace list -v "usdt:$bin/marks-gcc-O2:marks:reg*"
	expect_equal 'int8_t uint8_t int16_t uint16_t int32_t uint64_t' \
		"$(awk 'NR > 1 { print $1 }' "$work/out" | xargs)"
}

test_list_a_library_by_name() {
	local name

	for name in libc c libc.so.6; do
		expect_status 0 ktrace list "uprobe:$name:malloc"
		expect_in "$work/out" '^uprobe:/.*/libc.so.6:malloc$'
	done
	expect_status 2 ktrace list 'uprobe:libnothing:*'
	expect_in "$work/err" "no program or library is named 'libnothing'"
}

test_list_cxx() {
	expect_status 0 ktrace list "uprobe:$bin/throws:shop::*"
	expect_in "$work/out" ':shop::till::add\(int\)$'
	# What is listed is a name that can be given.
	while read -r name; do
		expect_equal "$name" "$(ktrace list "$name")"
	done <"$work/out"
}

# There are 4^12 ways down to the one number.
test_list_nested_unions() {
	local level

	{
		echo 'union u0 { long n; };'
		for level in {1..12}; do
			echo "union u$level { union u$((level - 1)) a, b, c, d; };"
		done
		echo 'long take(union u12 deep, long n) { return n; }'
	} | gcc -x c -g -shared -o "$work/unions.so" -
	ulimit -t 1
	expect_status 0 ktrace list -v "uprobe:$work/unions.so:take"
	expect_in "$work/out" '^ +union u12 deep$'
}

test_list_a_process() {
	cp "$bin/calls" "$work/gone"
	coproc server { exec "$work/gone" serve; }
	echo >&"${server[1]}"
	read -r <&"${server[0]}"
	rm "$work/gone"
	# shellcheck disable=SC2154 # coproc sets it
	expect_status 0 ktrace list -p "$server_PID" usdt::tick
	expect_equal "usdt:$work/gone:calls:tick" "$(<"$work/out")"
	cp "$bin/calls" "$work/here"
	coproc other { exec "$work/here" serve; }
	echo >&"${other[1]}"
	read -r <&"${other[0]}"
	# shellcheck disable=SC2154
	expect_status 0 ktrace list -p "$other_PID"
	expect_in "$work/out" 'libc.so.6:malloc$'
	expect_in "$work/out" 'here:calls:tick$'
}

# damage OFFSET BYTES: writes them into the first USDT note of $work/bad.
damage() {
	local notes

	notes=$(objdump -h "$bin/calls" | awk '$2 == ".note.stapsdt" { print $6 }')
	cp "$bin/calls" "$work/bad"
	printf %b "$2" | dd of="$work/bad" bs=1 seek=$((16#$notes + $1)) conv=notrunc status=none
}

test_damaged_files() {
	damage 4 '\xff\xff\xff\x7f'
	expect_status 2 ktrace list "usdt:$work/bad:*"
	expect_in "$work/err" 'bad: the USDT note at byte 0 of .note.stapsdt is damaged'
	expect_status 0 ktrace list "uprobe:$work/bad:twice"

	head -c 5000 "$bin/calls" >"$work/bad"
	expect_status 2 ktrace list "uprobe:$work/bad:*"
	expect_in "$work/err" 'bad is .*truncated'
	expect_status 2 ktrace list "uprobe:$0:*"
	expect_in "$work/err" 'not an ELF file'
	expect_status 2 ktrace list uprobe:build/selftests/compat:main
	expect_in "$work/err" 'not x86-64 or arm64 code'
}

run_tests "$@"
