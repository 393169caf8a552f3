# SPDX-License-Identifier: GPL-2.0-only
# Compares the corpus's own counts with those of the probes. It reads
#
#   build NAME
#   truth FUNCTION CALLS SUM
#   site FUNCTION VERDICT COVERAGE PLAIN-HITS HITS SUM MISSING
#
# and fails on a wrong answer, or if under `goal` per cent of the counts are exact.

function fault(what) {
	printf "# FAULT %s %s: %s (truth %d, plain %d, hits %d)\n", build, $2, what, calls[$2], $5, $6
	faults++
}

$1 == "build" { build = $2 }
$1 == "truth" { calls[$2] = $3; sums[$2] = $4; expected++ }

$1 == "site" && $2 in calls {
	seen++
	exact += $6 == calls[$2]
	sure += $4 == "complete"
	with_arguments += !$8
	if (!calls[$2])
		fault("never called")
	if ($3 == "complete" && $5 != calls[$2])
		fault("called complete")
	if ($6 > calls[$2])
		fault("count too high")
	else if ($6 < calls[$2] && $4 == "complete")
		fault("count too low, with no warning")
	else if ($6 < calls[$2])
		printf "# %s %s: %d of %d, coverage %s\n", build, $2, $6, calls[$2], $4
	else if (!$8 && $7 != sums[$2])
		fault("wrong argument")
}

END {
	printf "# %d of %d counts exact; %d known to be, %d with every first argument\n",
		exact, expected, sure, with_arguments
	exit faults || !seen || seen != expected || 100 * exact < goal * expected
}
