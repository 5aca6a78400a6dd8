"""Checks --counters on the model machine, through the real likwid and through perf_event_open.

Start it through scripts/model counters. counter_shim.c answers both from the model's exact counts.
The truth beside them follows from the placement alone: with N nodes, (N - 1) / N of the reads are
remote if all pages lie on one node or are interleaved, and none are after a parallel first touch.
"""

import csv
import json
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

SHIM_SOURCE = Path(__file__).resolve().with_name("counter_shim.c")
PLACEMENTS = ("one-bank", "interleave", "first-touch")
TOLERANCE = 0.05
# The variables that choose each source. A helper that ends at once leaves likwid out.
SOURCES = {"likwid": "", "perf_event_open": "COUNTER_SHIM_PERF=model NUMAGAUGE_LIKWID_HELPER=false"}


def guest_script(numagauge: Path, shim: Path, size: str, repetitions: str) -> str:
    program = shlex.quote(str(numagauge))
    flags = shlex.join(["--size", size, "--repetitions", repetitions])
    rivals = ",".join(f"{placement}+static" for placement in PLACEMENTS)
    lines = [f"{program} topo --json >topo.json"]
    for source, variables in SOURCES.items():
        lines.append(
            f"env LD_PRELOAD={shlex.quote(str(shim))} {variables} {program} run blur --counters"
            f" --placement {rivals} --pages base {flags} --no-report --out {source} >{source}.txt"
        )
    return "\n".join(lines)


def report(source: str, folder: Path) -> bool:
    """Prints the run and its shares beside the truth, and returns whether they agree."""
    print((folder / f"{source}.txt").read_text())
    context = json.loads((folder / source / "results.json").read_text())["context"]
    nodes = len(context["mapping"]["banks"])
    with open(folder / source / "summary.csv", newline="") as file:
        shares = [row for row in csv.DictReader(file) if row["metric"] == "remote_share"]
    errors = []
    for row in shares:
        truth = 0 if row["placement"].startswith("first-touch") else (nodes - 1) / nodes
        share = float(row["median"])
        errors.append(abs(share - truth))
        print(f"{source}, {row['placement']}: remote_share {share:.3f}, true {truth:.3f}")
    is_trusted = not context["counters"]["unreliable"]
    return is_trusted and len(errors) == len(PLACEMENTS) and max(errors) <= TOLERANCE


def check_counters(
    numagauge: Path, size: str, repetitions: str, run: Callable[[str, Path], None]
) -> None:
    """`run` runs a script in a folder on the model."""
    # The guest sees the folder of numagauge, but not the host's /tmp.
    shim = numagauge.with_name("counter_shim.so")
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", SHIM_SOURCE, "-o", shim], check=True)
    with tempfile.TemporaryDirectory() as scratch:
        run(guest_script(numagauge, shim, size, repetitions), Path(scratch))
        wrong = [source for source in SOURCES if not report(source, Path(scratch))]
    if wrong:
        sys.exit(f"model: the counts from {' and '.join(wrong)} missed the truth")
