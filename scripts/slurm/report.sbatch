#!/bin/bash
# The comparison and the report, from whatever has finished.
# Usage: sbatch --dependency=afterany:JOB... report.sbatch NUMAGAUGE OUT
#SBATCH --job-name=numagauge-report
#SBATCH --ntasks=1
#SBATCH --time=30
set -u
"$1" compare "$2" >"$2/comparison.txt"
"$1" report "$2"
