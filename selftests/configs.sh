#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Kernels that no guest boots: the module builds for them with no warning, and
# needs no symbol that they lack.
. selftests/lib.sh

expect_build() {
	KCFLAGS=-Werror scripts/build-module "build/modules/$1" "$(tools/vm/fetch-kernel "$1")/build"
	nm -u "build/modules/$1/ktrace.ko" >"$work/needs"
}

test_oldest_headers_on_offer() {
	expect_build 6.1-oldest
}

test_cloud_headers() {
	expect_build 6.1-cloud
	expect_build 6.12-cloud
}

test_kernel_without_kprobes_keeps_ftrace_and_uprobes() {
	expect_build no-kprobes
	expect_in "$work/needs" register_ftrace_function
	expect_in "$work/needs" uprobe_register
}

test_kernel_without_perf_keeps_ftrace_and_kprobes() {
	expect_build no-perf
	expect_in "$work/needs" register_ftrace_function
	expect_in "$work/needs" register_kretprobe
}

run_tests "$@"
