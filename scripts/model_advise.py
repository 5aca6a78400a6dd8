"""Asks advise about five programs whose best launch on the model is known, and runs its recipes.

Start it through scripts/model advise. The programs are in launch/samples/launches.c.
"""

import json
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1] / "launch/samples/launches.c"
METRIC = r"Seconds: (\S+)"
RECIPE_RUNS = 5
TOLERANCE = 0.05


@dataclass(frozen=True)
class Program:
    story: str
    best: str
    # The model slows memory down 400 times, but not the kernel's balancer. That would mend a
    # serial start within the first pass, and as-is would be the best launch.
    has_balancer: bool = True


PROGRAMS = {
    "blocks": Program(
        "a serial start, then a block for each thread", "auto-next-touch", has_balancer=False
    ),
    "table": Program("a table that all threads read", "interleave"),
    "mapped": Program("the same in a file that is cached on one node", "interleave"),
    "small": Program("too little parallel work for two sockets", "one-socket"),
    "right": Program("blocks that their own pinned threads fill", "as-is"),
}


def guest_script(name: str, numagauge: Path, sample: Path) -> str:
    program = shlex.quote(str(numagauge))
    read_recipe = (
        "import json, sys; print(json.load(sys.stdin)['applications'][0]['recipe']['shell'])"
    )
    return f"""
        echo {PROGRAMS[name].has_balancer:d} >/proc/sys/kernel/numa_balancing
        head -c 4M /dev/zero | numactl --membind=0 cat >/tmp/table
        {program} advise --metric '{METRIC}' --no-report --out run \\
          -- {sample} {name} /tmp/table >text
        {program} compare --json run >verdict.json
        {sys.executable} -c "{read_recipe}" <verdict.json >recipe.sh
        for _ in $(seq {RECIPE_RUNS}); do sh recipe.sh 2>/dev/null; done >recipe.out
    """


def report(name: str, folder: Path) -> bool:
    """Prints what advise said beside the truth, and returns whether the two agree."""
    (verdict,) = json.loads((folder / "verdict.json").read_text())["applications"]
    recommended: str = verdict["recommended"]
    medians = {rival["placement"]: rival["median"] for rival in verdict["ranking"]}
    again = statistics.median(map(float, re.findall(METRIC, (folder / "recipe.out").read_text())))
    error: float = again / medians[recommended] - 1
    runs = len(list((folder / "run/output").glob("*.out")))
    print((folder / "text").read_text())
    print(
        f"{name}, {PROGRAMS[name].story}: the best is {PROGRAMS[name].best}, and advise recommends "
        f"{recommended} after {runs} runs. It timed {medians[recommended]:.3f} s, and sh runs the "
        f"recipe in {again:.3f} s ({error:+.1%}).",
        flush=True,
    )
    return recommended == PROGRAMS[name].best and abs(error) <= TOLERANCE


def check_advice(names: list[str], numagauge: Path, run: Callable[[str, Path], None]) -> None:
    """`run` runs a script in a folder on the model. No names mean all programs."""
    if unknown := set(names) - set(PROGRAMS):
        sys.exit(f"model: advise has no program {unknown.pop()}; choose from {', '.join(PROGRAMS)}")
    # The guest sees the folder of numagauge, but not the host's /tmp.
    sample = numagauge.with_name("launches")
    subprocess.run(["cc", "-O1", "-fopenmp", SOURCE, "-o", sample], check=True)
    wrong = []
    for name in names or PROGRAMS:
        with tempfile.TemporaryDirectory() as scratch:
            run(guest_script(name, numagauge, sample), Path(scratch))
            if not report(name, Path(scratch)):
                wrong.append(name)
    if wrong:
        sys.exit(f"model: advise or its recipe missed on {', '.join(wrong)}")
