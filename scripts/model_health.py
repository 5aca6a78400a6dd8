"""Asks for the verdict on model machines, sound ones and ones with a slowed bank.

Start it through scripts/model health. It exits 1 unless exactly the slowed bank is named.
"""

import json
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# The finding of a slow bank rests on these alone. The machine preset's other probes would take
# many minutes on a model that is 400 times slower than hardware.
PROBES = "latency bandwidth --scope matrix --operation read --pages base"
FLAGS = "--size 4MiB --repetitions 6 --no-report --out run"


@dataclass(frozen=True)
class ModelMachine:
    shape: str
    slow_node: int | None = None
    factor: float = 1


MACHINES = {
    "sound": ModelMachine("4x2"),
    "slow": ModelMachine("4x2", slow_node=2, factor=1.5),
    "slightly-slow": ModelMachine("2x2", slow_node=0, factor=1.2),
}


def report(name: str, numagauge: Path, run: Path) -> bool:
    """Prints the verdict beside the truth, and returns whether the two agree."""
    machine = MACHINES[name]
    text = (run.parent / "text").read_text()
    print(text[text.index("Machine:") : text.index("\nlatency (")])
    answer = subprocess.check_output([numagauge, "compare", "--json", run], text=True)
    verdict = json.loads(answer)["machine"]
    found = [(finding["kind"], finding["banks"]) for finding in verdict["findings"]]
    if machine.slow_node is None:
        truth = "no bank is slowed"
        is_right: bool = verdict["outcome"] == "healthy"
    else:
        truth = f"bank {machine.slow_node} is {machine.factor} times slower"
        is_right = found == [("slow-bank", [machine.slow_node])]
    judgement = "right" if is_right else "WRONG"
    print(f"{name}: on {machine.shape}, {truth}, so this verdict is {judgement}.\n", flush=True)
    return is_right


def check_health(names: list[str], numagauge: Path, run: Callable[..., None]) -> None:
    """`run` runs a script in a folder on the model. No names mean all machines."""
    if unknown := set(names) - set(MACHINES):
        sys.exit(f"model: health has no machine {unknown.pop()}; choose from {', '.join(MACHINES)}")
    script = f"{shlex.quote(str(numagauge))} run {PROBES} {FLAGS} >text"
    wrong = []
    for name in names or MACHINES:
        machine = MACHINES[name]
        slow_bank = "" if machine.slow_node is None else f"{machine.slow_node}={machine.factor}"
        with tempfile.TemporaryDirectory() as scratch:
            run(script, Path(scratch), shape=machine.shape, slow_bank=slow_bank)
            if not report(name, numagauge, Path(scratch) / "run"):
                wrong.append(name)
    if wrong:
        sys.exit(f"model: the verdict missed on {', '.join(wrong)}")
