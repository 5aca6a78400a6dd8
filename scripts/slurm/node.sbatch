#!/bin/bash
# One run on one exclusive node, which goes on where it was after pre-emption or the time limit.
# Usage: sbatch node.sbatch [--after-task N] NUMAGAUGE OUT NAME run|advise [ARG...]
# The run folder is OUT/NAME. An array task adds its line of OUT/sweep.tsv to both NAME and ARG.
# A sweep may take several arrays, each of which begins after the Nth line.
#SBATCH --job-name=numagauge
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@60
set -u
earlier_tasks=0
if [[ $1 == --after-task ]]; then
  earlier_tasks=$2
  shift 2
fi
program=$1 out=$2 name=$3 verb=$4
shift 4
readonly stopped_early=3
# After this many restarts the job stops waiting for its node, and lets the run say why it cannot go on.
readonly most_restarts=100

job=$SLURM_JOB_ID
if [[ ${SLURM_ARRAY_TASK_ID:-} ]]; then
  IFS=$'\t' read -ra task < <(sed -n "$((earlier_tasks + SLURM_ARRAY_TASK_ID))p" "$out/sweep.tsv")
  name=${name:+$name-}${task[0]}
  set -- "${task[@]:1}" "$@"
  job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
fi
journal=$out/$name/journal.jsonl
node_file=$out/${name:-run}.node
status_file=$out/${name:-run}.status

requeue() {
  # Requeueing sends this job a TERM, which must not come between the two commands.
  trap '' TERM
  scontrol requeue "$job" && scontrol update JobId="$job" ReqNodeList="$first_node"
  exit $stopped_early
}

# Samples from two machines must not mix, so a run returns to the node that it began on.
if [[ ! -s $journal || ! -s $node_file ]]; then echo "$SLURMD_NODENAME" >"$node_file"; fi
first_node=$(<"$node_file")
if [[ $first_node != "$SLURMD_NODENAME" && ${SLURM_RESTART_COUNT:-0} -lt $most_restarts ]]; then
  requeue
fi

# Slurm signals only this shell. USR1 warns of the time limit. TERM is scancel or pre-emption, and
# after pre-emption Slurm requeues the job itself.
journal_before=$(cksum "$journal" 2>&1)
"$program" "$verb" --resume --out "$out/$name" "$@" &
child=$!
terminated=false
trap 'kill -USR1 $child' USR1
trap 'terminated=true; kill -TERM $child' TERM
# A signal ends a wait early, so only the last wait gives the run's own status.
while kill -0 $child 2>/dev/null; do wait $child; done
wait $child
status=$?
echo $status >"$status_file"

if ((status == stopped_early)) && ! $terminated; then
  if [[ $(cksum "$journal" 2>&1) != "$journal_before" ]]; then requeue; fi
  echo "not requeued, since this attempt finished nothing: raise --time" >&2
fi
exit $status
