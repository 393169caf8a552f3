#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The manual pages, and completion in Bash.
. selftests/lib.sh

commands() {
	build/ktrace --help | awk '/^  [a-z]/ { print $1 }'
}

test_each_command_has_a_page_with_its_options() {
	local command page

	make -s manuals
	for page in build/man/*; do
		expect_status 0 man --warnings -l "$page"
		expect_equal '' "$(<"$work/err")"
	done
	for command in $(commands); do
		expect_status 0 man -l "build/man/ktrace-$command.1"
		expect_in "$work/out" "Usage: ktrace $command"
		grep -qF "*ktrace-$command*(1)" man/ktrace.1.scd
	done
}

# Prints what the last word of the line can become.
completions() (
	set +eu
	trap - ERR
	# shellcheck disable=SC1091
	. /usr/share/bash-completion/bash_completion
	. tools/cli/completion.bash
	COMP_LINE="build/ktrace $1" COMP_POINT=${#COMP_LINE}
	# Readline makes words of the colons.
	read -ra COMP_WORDS <<<"${COMP_LINE//:/ : }"
	COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
	_ktrace 2>/dev/null
	echo "${COMPREPLY[*]}"
)

test_completion_knows_commands_options_and_probes() {
	expect_equal 'record report' "$(completions re | xargs -n 1 | sort | xargs)"
	expect_equal --json "$(completions 'probe --js')"
	expect_equal 'kretprobe:' "$(completions 'probe kr')"
	expect_equal 'openat openat2' "$(completions 'probe syscall:opena')"
	expect_equal 'build/ktrace:' "$(completions 'probe uprobe:build/ktrace' | cut -d ' ' -f 1)"
	expect_equal ktrace_probe_main "$(completions 'record uprobe:build/ktrace:ktrace_probe_ma')"
}

test_completion_quotes_what_a_file_names() {
	# shellcheck disable=SC2016
	printf 'int f(void) asm("\\"odd$(id)\\""); int f(void) { return 1; } int main(void) {}' >"$work/odd.c"
	cc -o "$work/odd" "$work/odd.c"
	expect_equal 'odd\$\(id\)' "$(completions "probe uprobe:$work/odd:od")"
}

test_closed_pipe_ends_a_command_quietly() {
	local words

	for words in "list syscall:*" "list build/ktrace" "why build/ktrace:ktrace_*"; do
		set -f
		# shellcheck disable=SC2086 # the words are the arguments
		{ build/ktrace $words 2>"$work/err" || true; } | true
		expect_equal '' "$(<"$work/err")"
	done
}

run_tests "$@"
