#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# ktrace report, on the kept recordings and with no module.
# shellcheck disable=SC2016 # the dollars are those of jq and awk
. selftests/lib.sh

PATH=$PWD/build:$PATH
kept=selftests/recordings/0.1

# query RECORDING FILTER [OPTION...]
query() {
	ktrace report --json "${@:3}" "$kept/$1.ktrace" | jq -cs "$2"
}

# A later release may add members, and may spell a syscall's arguments better.
test_each_kept_recording_opens_whole() {
	local file

	for file in selftests/recordings/*/*.ktrace; do
		expect_status 0 ktrace report --json "$file"
		if grep 'cut short' "$work/err"; then
			fail "$file is not whole"
		fi
		zcat "${file%.*}.json.gz" >"$work/then"
		jq -en --slurpfile now "$work/out" --slurpfile before "$work/then" '
			def settled: if .result or .info then del(.args, .result, .info) else . end;
			($before | length) > 0 and ($now | length) == ($before | length)
			and ([$now, $before] | transpose | all(.[0] == .[0] + (.[1] | settled)))'
	done
}

test_strace_lines_keep_what_was_captured() {
	ktrace report "$kept/strace.ktrace" >"$work/out"
	expect_in "$work/out" '^execve\("/usr/bin/sh", \["sh", "-c", "./calls; ./calls32"\], .* = 0 <[0-9.]+>$'
	expect_in "$work/out" '\] openat\(AT_FDCWD</tmp/set>, "/dev/null", O_'
	expect_in "$work/out" '^--- SIGCHLD \{si_signo=SIGCHLD, si_code=CLD_EXITED, '
	ktrace report --format strace "$kept/probes.ktrace" >"$work/out"
	expect_in "$work/out" '^[0-9]+ +access\(0x[0-9a-f]+, R_OK\) += -1 ENOENT \(No such file'
}

test_filters_choose_by_time_pid_and_probe() {
	local from to pid

	read -r from to < <(ktrace report "$kept/probes.ktrace" | awk 'NR == 5 || NR == 9 { print $1 }' | xargs)
	diff <(ktrace report "$kept/probes.ktrace" | sed -n 5,9p) \
		<(ktrace report --from "$from" --to "$to" "$kept/probes.ktrace")
	expect_equal 0 "$(query probes 'map(.ts // empty) | length' --from +100s)"
	expect_equal "$(query probes length)" "$(query probes length --to +100s)"

	pid=$(query strace 'map(select(.abi == "i386"))[0].pid')
	expect_equal "$(query strace "map(select(.pid == $pid and .type == \"syscall\"))")" \
		"$(query strace 'map(select(.type == "syscall"))' --pid "$pid")"

	expect_equal '["openat"]' "$(query probes 'map(.name // empty) | unique' --probe 'syscall:open*')"
	expect_equal '[35,36,37,38,"kretprobe:fixture_target"]' \
		"$(query probes 'map(.ret // .probe)' --probe kretprobe:fixture_target)"
	expect_status 0 ktrace report --probe nothing "$kept/probes.ktrace"
	expect_in "$work/err" 'no event matches'
}

test_folded_weights_add_up() {
	local sum='{ sum += $NF } END { print sum }'

	expect_equal "$(query stacks 'map(.ts // empty) | length')" \
		"$(ktrace report --format folded "$kept/stacks.ktrace" | awk "$sum")"
	expect_equal "$(query graph 'map(select(.depth == 0) | .duration) | add')" \
		"$(ktrace report --format folded "$kept/graph.ktrace" | awk "$sum")"
}

# Perfetto drops a slice that begins inside another of its thread and ends after it.
test_perfetto_slices_nest() {
	local name

	for name in probes graph strace flight; do
		ktrace report --format perfetto "$kept/$name.ktrace" >"$work/$name"
		jq -e '.traceEvents | length > 10 and all(.name and .pid and (.ph == "M" or .ts))
			and (map(select(.ph == "X") | {tid, from: (.ts * 1000 | round), for: (.dur * 1000 | round)})
			| group_by(.tid) | all(sort_by(.from, -.for) | reduce .[] as $slice ([];
				map(select(. > $slice.from)) | ($slice.from + $slice.for) as $until
				| if any(. < $until) then error("overlap") else . + [$until] end)))' "$work/$name"
	done
	expect_equal "$(query graph 'map(select(.type == "return")) | length')" \
		"$(jq '.traceEvents | map(select(.ph == "X")) | length' "$work/graph")"
	expect_in "$work/flight" 'events (lost|not kept)'
}

# browse RECORDING SCRIPT: prints the value of the script, run in the recording's page.
browse() {
	local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
		--disable-background-networking --disable-component-update --user-data-dir="$work/browser")

	((EUID)) || flags+=(--no-sandbox)
	ktrace report --html -o "$work/page.html" "$1"
	cat >>"$work/page.html" <<-END
		<script>
		const all = query => [...document.querySelectorAll(query)];
		document.body.textContent = "value:" + encodeURIComponent(JSON.stringify(eval(\`$2\`)));
		</script>
	END
	chromium "${flags[@]}" --dump-dom "$work/page.html" 2>/dev/null | sed -n 's/.*<body>value:\([^<]*\).*/\1/p' |
		python3 -c 'import sys, urllib.parse; print(urllib.parse.unquote(sys.stdin.read()), end="")'
}

test_the_page_draws_and_zooms_and_traced_text_stays_text() {
	cp "$kept/probes.ktrace" "$work/<img src=x>"
	browse "$work/<img src=x>" '
		const box = all("#flame div").find(node => node.textContent == "fixture_target");
		const share = () => box.offsetWidth / box.parentNode.offsetWidth, before = share();
		box.click();
		({ before, after: share(), title: document.title, names: all("#flame div").map(node => node.textContent),
		   markup: all("b, img").length, loaded: performance.getEntriesByType("resource").length,
		   probes: all("h3").map(node => node.textContent),
		   calls: all(".histogram")[0].querySelectorAll("td:nth-child(3)").values()
			.reduce((sum, cell) => sum + +cell.textContent, 0) })' >"$work/out"
	cat "$work/out"
	jq -e --arg name "<b id=x>&\"';\\x1b" '.before < 0.5 and .after == 1 and .title == "<img src=x>"
		and (.names | index($name)) and .markup == 0 and .loaded == 0 and .calls == 1
		and .probes == ["uretprobe:libc:ioctl", "syscall:*", "kretprobe:fixture_target"]' "$work/out"
}

test_the_page_shows_losses() {
	ktrace report --html "$kept/flight.ktrace" >"$work/out"
	expect_in "$work/out" "class=\"fault\">$(query flight 'last.lost') events were lost"
	head -c -1 "$kept/flight.ktrace" | ktrace report --html - >"$work/out"
	expect_in "$work/out" 'class="fault">Not whole: the recording is cut short'
}

test_progress_shows_only_on_a_terminal() {
	local slowly="{ head -c 1000 $kept/probes.ktrace; sleep 1; tail -c +1001 $kept/probes.ktrace; }"
	script -qec "$slowly | ktrace report -o $work/report -" /dev/null >"$work/out"
	expect_in "$work/out" 'ktrace: 0 MiB read'
	expect_status 0 sh -c "$slowly | ktrace report -o $work/report -"
	expect_equal '' "$(<"$work/err")"
}

# refused REGEX COMMAND...
refused() {
	expect_status 2 ktrace "${@:2}"
	expect_in "$work/err" "$1"
}

test_mistakes_are_explained() {
	cp "$kept/graph.ktrace" "$work/file"
	refused 'README.md: not a recording' report README.md
	refused 'docs: Is a directory' report docs
	refused 'nowhere: No such file' report nowhere
	refused 'would overwrite it' report -o "$work/file" "$work/file"
	refused 'cut short: /dev/full: No space' report -o /dev/full "$work/file"
	refused 'grpah' report --format grpah "$work/file"
	refused "'5' is not a time with" report --min-duration 5 "$work/file"
	refused 'later than --to' report --from 2 --to 1.5 "$work/file"
	refused 'do not apply' report --errors "$kept/strace.ktrace"
	refused 'name the recording with -o' record syscall:read
	refused 'not a size from 4K' record -o "$work/file" --last 10 syscall:read
	refused '-ff, -A' record -o "$work/file" --strace -ff true
	cmp "$kept/graph.ktrace" "$work/file"
}

run_tests "$@"
