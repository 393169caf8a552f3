#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The ways to build and install, each from a clean copy of the checkout.
. selftests/lib.sh

copy_checkout() {
	mkdir "$work/ktrace"
	tar -c --exclude=./build --exclude=./.git . | tar -x -C "$work/ktrace"
}

release_of() {
	basename "$1"/lib/modules/*
}

test_dkms_builds_for_the_kernel_that_it_names() {
	local kernel release version dkms=(/usr/sbin/dkms --dkmstree "$work/dkms" --sourcetree "$work/src")

	kernel=$(tools/vm/fetch-kernel 6.12)
	release=$(release_of "$kernel")
	version=$(build/ktrace --version)
	copy_checkout
	mkdir "$work/dkms" "$work/src"
	unset MAKEFLAGS
	"${dkms[@]}" add "$work/ktrace"
	"${dkms[@]}" build "${version/ //}" -k "$release" --kernelsourcedir "$kernel/build"
	/sbin/modinfo -F vermagic "$work"/dkms/ktrace/*/"$release"/*/module/ktrace.ko* >"$work/out"
	expect_equal "$release" "$(cut -d ' ' -f 1 "$work/out")"
}

test_broken_compile_test_stops_the_build() {
	local kernel

	kernel=$(tools/vm/fetch-kernel 6.1)
	copy_checkout
	echo '#error broken' >>"$work/ktrace/kmod/compat/tests/has_vm_flags_mod.c"
	expect_status 2 make -C "$kernel/build" M="$work/ktrace" modules
	expect_in "$work/err" 'exactly one form must compile'
}

test_install_has_the_module_and_builds_the_examples() {
	local flags kernel

	kernel=$(tools/vm/fetch-kernel 6.1)
	make -s install DESTDIR="$work" PREFIX=/opt/ktrace KDIR="$kernel/build" MODULE_DIR="$work/made"
	[[ -s $work/lib/modules/$(release_of "$kernel")/updates/ktrace.ko ]]
	export PKG_CONFIG_PATH=$work/opt/ktrace/lib/pkgconfig PKG_CONFIG_SYSROOT_DIR=$work
	read -ra flags < <(pkg-config --cflags --libs ktrace)
	cc -o "$work/shared" tools/examples/library_reader.c "${flags[@]}"
	cc -o "$work/static" -static tools/examples/library_reader.c "${flags[@]}"
	cc -o "$work/bare" tools/examples/bare_reader.c "${flags[0]}"
	read -ra flags < <(pkg-config --cflags --libs ktrace ktrace-symbols)
	cc -o "$work/named" tools/examples/named_reader.c "${flags[@]}"
	diff <(grep -oE '\bktrace_symbols_\w+\(' tools/libktrace-symbols/*.h | tr -d '(' | sort -u) \
		<(nm -D --defined-only "$work"/opt/ktrace/lib/libktrace-symbols.so |
			sed -n 's/.* T \(\w*\)@@.*/\1/p' | sort)
	readelf -d "$work/shared" >"$work/out"
	expect_in "$work/out" 'NEEDED.*libktrace\.so\.0'
	expect_equal libc.so.6 "$(objdump -p "$work/opt/ktrace/lib/libktrace.so" |
		awk '$1 == "NEEDED" && $2 !~ /^ld-/ { print $2 }')"
}

test_library_exports_just_its_header() {
	diff <(grep -oE '\bktrace_\w+\(' tools/libktrace/libktrace.h | tr -d '(' | sort -u) \
		<(nm -D --defined-only build/libktrace.so.0 | sed -n 's/.* T \(\w*\)@@LIBKTRACE.*/\1/p' | sort)
}

test_misuse_is_explained() {
	local case

	for case in 'prob|did you mean probe' 'probe|name a probe' 'probe --jsn x|unknown option --jsn' \
		'probe x -o|-o needs a value' 'probe x -p 1x|not a pid' 'probe x -b 3G|not a size' \
		'probe x --|a command must follow' 'probe x -p 1 -- true|only one of' \
		'probe x -u root|needs a command' 'list a b|one glob' 'status now|no argument'; do
		# shellcheck disable=SC2086 # the words are the arguments
		expect_status 2 build/ktrace ${case%|*}
		expect_in "$work/err" "${case#*|}"
	done
	expect_status 0 build/ktrace list 'syscall:openat*'
	expect_equal "syscall:openat syscall:openat2" "$(xargs <"$work/out")"
}

test_missing_verdict_fails_the_run() {
	local test

	expect_status 0 selftests/tap 5 'a=echo 1..1; echo ok 1 fine'
	for test in 'echo 1..2; echo ok 1' 'echo 1..1; echo ok 1 x; exit 1' true \
		'echo 1..1; echo not ok 1 x' 'echo 1..1; sleep 9; echo ok 1 x'; do
		expect_status 1 selftests/tap 1 "a=$test"
		expect_in "$work/out" '^not ok'
	done
}

test_kernel_without_task_work_says_so_and_counts_the_loss() {
	local kernel module=build/modules/no-task-work

	kernel=$(tools/vm/fetch-kernel 6.1)
	KCFLAGS='-Werror -DKTRACE_HAS_TASK_WORK=0' scripts/build-module $module "$kernel/build"
	nm -u $module/ktrace.ko | grep task_work_add && fail "it needs task_work_add"
	expect_status 0 tools/vm/boot 6.1 "rmmod ktrace && insmod $module/ktrace.ko &&
		ktrace probe --json -b 4K syscall:getppid -- perl -e 'getppid for 1..20000' |
		(sleep 3 && tail -n 1)"
	expect_in "$work/err" 'no way to make a task wait'
	expect_in "$work/err" 'lost [0-9]+ of 20000 events'
	expect_in "$work/out" '"hits":20000,"lost":[1-9]'
}

test_kernel_warning_fails_the_guest() {
	expect_status 125 tools/vm/boot 6.1 'echo "<4>WARNING: as a test" >/dev/kmsg'
	expect_in "$work/err" 'did not end cleanly'
}

run_tests "$@"
