#!/bin/bash
# One run on one exclusive node, which goes on where it was after pre-emption or the time limit.
# Usage: sbatch node.sbatch NUMAGAUGE OUT NAME run|advise [ARG...]
# The run folder is OUT/NAME. An array task adds its line of OUT/sweep.tsv to both NAME and ARG.
#SBATCH --job-name=numagauge
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@60
set -u
program=$1 out=$2 name=$3 verb=$4
shift 4
job=$SLURM_JOB_ID
if [[ ${SLURM_ARRAY_TASK_ID:-} ]]; then
  IFS=$'\t' read -ra point < <(sed -n "${SLURM_ARRAY_TASK_ID}p" "$out/sweep.tsv")
  name=$name${name:+-}${point[0]}
  set -- "${point[@]:1}" "$@"
  job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
fi
journal=$out/$name/journal.jsonl notes=$out/${name:-run}

# Samples from two machines must not mix, so a run returns to the node that it began on.
[[ -s $journal && -s $notes.node ]] || echo "$SLURMD_NODENAME" >"$notes.node"
home=$(<"$notes.node")
requeue() {
  trap '' TERM
  scontrol requeue "$job" && scontrol update JobId="$job" ReqNodeList="$home"
  exit 3
}
[[ $home == "$SLURMD_NODENAME" || ${SLURM_RESTART_COUNT:-0} -ge 100 ]] || requeue

# Slurm signals only this shell. USR1 warns of the time limit. TERM is scancel or pre-emption, and
# after pre-emption Slurm requeues the job itself.
done_before=$(cksum "$journal" 2>&1)
"$program" "$verb" --resume --out "$out/$name" "$@" &
child=$! ended=false
trap 'kill -USR1 $child' USR1
trap 'ended=true; kill -TERM $child' TERM
while kill -0 $child 2>/dev/null; do wait $child; done
wait $child
status=$?
echo $status >"$notes.status"

if ((status == 3)) && ! $ended; then
  [[ $(cksum "$journal" 2>&1) == "$done_before" ]] || requeue
  echo "not requeued, since this attempt finished nothing: raise --time" >&2
fi
exit $status
