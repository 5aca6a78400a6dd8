#!/bin/bash
# The comparison and the report, from whatever has finished.
# Usage: sbatch --dependency=afterany:JOB... report.sbatch NUMAGAUGE OUT
#SBATCH --job-name=numagauge-report
#SBATCH --ntasks=1
#SBATCH --time=30
set -u
# One run has its own summary.csv, so only several get a table of them all.
journals=("$2"/*/journal.jsonl)
table=()
if ((${#journals[@]} > 1)); then table=(--csv "$2/fleet.csv"); fi
"$1" compare "$2" ${table[@]+"${table[@]}"} >"$2/comparison.txt"
"$1" report "$2"
