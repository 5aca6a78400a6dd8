"""Checks the installed libraries on the model machine, for scripts/model.

A C loop is timed after three starts: a parallel one, a serial one, and a serial one followed by one
call of numagauge_place. Then the kernel of examples/kernel runs under every placement, and its
times are set beside the model's truth and judged by `numagauge compare`.
"""

import json
import shlex
import statistics
import subprocess
from pathlib import Path

from model_truth import Flow, Model

ROOT = Path(__file__).resolve().parents[1]
STARTS = ["parallel", "serial", "first-touch", "next-touch"]
LOOP_MEBIBYTES = 16
KERNEL_MEBIBYTES = 8
ROUNDS = 3


def build_against(library: Path, compiler: str, source: Path, *more: str) -> Path:
    """Builds a program beside the library."""
    program = library.with_name(source.stem)
    headers = [f"-I{ROOT / folder}/public" for folder in ("placement", "harness")]
    linking = [str(library), f"-Wl,-rpath,{library.parent}", *more]
    subprocess.run(
        [compiler, "-O2", "-fopenmp", *headers, source, *linking, "-o", program], check=True
    )
    return program


def library_commands(numagauge: Path, repetitions: str) -> list[str]:
    """Builds the two programs, and gives the lines for the guest."""
    build = numagauge.parent
    loop = build_against(
        build / "placement/libnumagauge-placement.so", "cc", ROOT / "placement/samples/timed_loop.c"
    )
    kernel = build_against(
        build / "harness/libnumagauge-benchmark.so",
        "c++",
        ROOT / "examples/kernel/axpy.cpp",
        "-lbenchmark",
    )
    runs = [
        f"{shlex.quote(str(loop))} {start} {LOOP_MEBIBYTES} >>library/{start}" for start in STARTS
    ]
    flags = (
        f"--repetitions {repetitions} --benchmark_min_time=0.2 --benchmark_out=library/axpy.json"
    )
    return [
        "mkdir library; SECONDS=0",
        "export OMP_PROC_BIND=spread OMP_PLACES=cores OMP_WAIT_POLICY=passive",
        # The balancer would repair the serial start by itself.
        "echo 0 >/proc/sys/kernel/numa_balancing",
        *runs * ROUNDS,
        "echo 1 >/proc/sys/kernel/numa_balancing",
        f"MIB={KERNEL_MEBIBYTES} {shlex.quote(str(kernel))} {flags} >/dev/null 2>&1",
        "unset OMP_PROC_BIND OMP_PLACES OMP_WAIT_POLICY; echo $SECONDS >library/seconds",
    ]


def local_seconds(mebibytes: int, model: Model) -> float:
    """A sweep's time with every page local."""
    flows = [Flow(node, node) for node in model.nodes for _ in range(model.cpus_per_node)]
    return (mebibytes << 20) / model.total_rate(flows) / 1e6


def print_library(folder: Path, model: Model, numagauge: Path) -> None:
    seconds = {
        start: statistics.median(map(float, (folder / start).read_text().split()))
        for start in STARTS
    }
    print(f"  A sweep of the C loop takes {local_seconds(LOOP_MEBIBYTES, model):.3f} s if local.")
    print(f"  {'start':12} {'seconds':>8} {'against parallel':>17}")
    for start in STARTS:
        print(
            f"  {start:12} {seconds[start]:8.3f} {seconds[start] / seconds['parallel'] - 1:+17.1%}"
        )

    true_seconds = local_seconds(2 * KERNEL_MEBIBYTES, model)
    print(f"\n  A pass of the kernel takes {true_seconds:.3f} s if local.\n", flush=True)
    command = [str(numagauge), "compare", str(folder / "axpy.json")]
    subprocess.run(command, check=True)
    verdict = json.loads(subprocess.check_output([*command, "--json"]))["applications"][0]
    # Three placements make every page local, and first-touch is the simplest of them.
    outcome = "right" if verdict["winner"] == "first-touch" else "WRONG"
    print(f"\n  The verdict is {outcome}: the model's best and simplest is first-touch.")
