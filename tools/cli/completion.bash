# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Completes ktrace's commands, their options, and the names of probes.

_ktrace_offer() {
	mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "$cur")
}

# Names come from traced files, so the shell must never expand them.
_ktrace_probes() {
	local providers='kprobe: kretprobe: syscall: tracepoint: rawtracepoint: uprobe: uretprobe: usdt:'
	local head=${cur%%:*}: name

	if [[ $cur != *:* ]]; then
		_ktrace_offer -W "$providers profile:hz: interval:ms:"
		compopt -o nospace
	elif [[ $head == @(uprobe|uretprobe|usdt): && $cur != *:*:* ]]; then
		while IFS= read -r name; do
			[[ -d $name ]] && name+=/ || name+=:
			COMPREPLY+=("$head$name")
		done < <(compgen -f -- "${cur#*:}")
		compopt -o nospace
	else
		while IFS= read -r name; do
			# A function of a module can be named without it.
			[[ $name == "$cur"* ]] || name=$head${name##*:}
			[[ $name != "$cur"* ]] || printf -v "COMPREPLY[${#COMPREPLY[@]}]" %q "$name"
		done < <("${words[0]}" list "$cur*" 2>/dev/null)
	fi
	__ltrim_colon_completions "$cur"
}

_ktrace_functions() {
	mapfile -t COMPREPLY < <("${words[0]}" list "kprobe:$cur*" 2>/dev/null | sed 's/.*://')
}

_ktrace() {
	local cur prev words cword i

	_init_completion -n : || return
	if ((cword == 1)); then
		_ktrace_offer -W "$("${words[0]}" --help | awk '/^  [a-z]/ { print $1 }')"
		return
	fi
	for ((i = 2; i < cword; i++)); do
		if [[ ${words[i]} == -- ]]; then
			_command_offset $((COMP_CWORD - cword + i + 1))
			return
		fi
	done
	case ${words[1]},$prev,$cur in
	*,-p,* | probe,--pid,* | record,--pid,*) _pids ;;
	*,-u,* | *,--user,*) _ktrace_offer -u ;;
	*,-o,* | *,--output,* | *,--cgroup,* | *,--vmlinux,* | *,--source,* | *,--export,*) _filedir ;;
	*,*,-*) _ktrace_offer -W "$("${words[0]}" "${words[1]}" --help | grep -oE -- ' --[a-z-]+')" ;;
	*,--under,* | why,*,[a-z_]* | dis,*,[a-z_]*) _ktrace_functions ;;
	strace,--probe,* | run,-l,* | probe,* | record,* | list,*) _ktrace_probes ;;
	strace,*) _ktrace_offer -c ;;
	*) _filedir ;;
	esac
}

complete -F _ktrace ktrace
