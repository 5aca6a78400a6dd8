"""Checks `numagauge profile` on the model machine, for scripts/model.

A program with one misplaced array is profiled, and its reported local share is set beside the
model's exact counts. The program then follows the advice that it was given, and its time is set
beside the one that the model's rules give for the best placement of its pattern.
"""

import json
import shlex
import subprocess
from pathlib import Path

from model_truth import LINES_IN_FLIGHT, Flow, Model

SOURCE = Path(__file__).resolve().parents[1] / "launch/samples/misplaced.c"
MEBIBYTE = 1 << 20
# The bytes that each thread sweeps, as in the program, and how often while it is profiled.
PATTERNS = {
    "blocks": (MEBIBYTE, 30),
    "fine": (MEBIBYTE, 60),
    "read": (2 * MEBIBYTE, 15),
    "written": (2 * MEBIBYTE, 15),
}
TIMED_SWEEPS = 5


def profile_commands(numagauge: Path) -> list[str]:
    """Builds the program beside numagauge, and gives the lines for the guest."""
    program = numagauge.with_name("misplaced")
    subprocess.run(["cc", "-O2", "-g", "-fopenmp", SOURCE, "-lnuma", "-o", program], check=True)
    lines = [
        "mkdir profile; SECONDS=0; export OMP_PROC_BIND=close OMP_WAIT_POLICY=passive",
        # The balancer would repair some of the patterns by itself.
        "echo 0 >/proc/sys/kernel/numa_balancing",
    ]
    for pattern, (_, sweeps) in PATTERNS.items():
        folder, run = f"profile/{pattern}", shlex.join([str(program), pattern])
        profile = shlex.join(
            [str(numagauge), "profile", "--no-report", "--overhead", "5", "--out", folder]
        )
        first_action = f"""grep -o '"action":"[a-z-]*' {folder}/profile.json | sed -n '1s/.*"//p'"""
        lines += [
            f"{profile} -- {run} none {sweeps} >{folder}.profiled 2>/dev/null",
            f"{run} none {TIMED_SWEEPS} >{folder}.before",
            f"{run} $({first_action}) {TIMED_SWEEPS} >{folder}.after",
        ]
    return [
        *lines,
        "echo 1 >/proc/sys/kernel/numa_balancing",
        "unset OMP_PROC_BIND OMP_WAIT_POLICY; echo $SECONDS >profile/seconds",
    ]


def best_seconds(pattern: str, model: Model) -> float:
    """A sweep's time with every page local, or interleaved where all threads write to all."""
    threads = [node for node in model.nodes for _ in range(model.cpus_per_node)]
    flows = [Flow(node, node) for node in threads]
    if pattern == "written":
        # A thread takes equal bytes from all banks, so its lines in flight go by their latencies.
        flows = [
            Flow(node, bank, LINES_IN_FLIGHT * distance / sum(model.distances[node]))
            for node in threads
            for bank, distance in enumerate(model.distances[node])
        ]
    size, _ = PATTERNS[pattern]
    return len(threads) * size / model.total_rate(flows) / 1e6


def print_profiles(folder: Path, model: Model) -> None:
    print(f"  {'':8} {'local share':>15} {'':6} {'':23} {'seconds a sweep':>23}")
    print(
        f"  {'array':8} {'reported':>8} {'exact':>6} {'uses':>6} {'advice':23}"
        f" {'before':>7} {'after':>7} {'true':>7} {'error':>7}"
    )
    for pattern in PATTERNS:
        array = json.loads((folder / pattern / "profile.json").read_text())["allocations"][0]
        (_, exact), (before, _), (after, _) = (
            map(float, (folder / f"{pattern}.{run}").read_text().split())
            for run in ("profiled", "before", "after")
        )
        best = best_seconds(pattern, model)
        print(
            f"  {pattern:8} {array['local_fraction']:8.0%} {exact:6.0%}"
            f" {array['samples']['uses']:6} {array['advice']['action']:23}"
            f" {before:7.3f} {after:7.3f} {best:7.3f} {after / best - 1:+7.1%}"
        )
