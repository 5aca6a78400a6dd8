"""Runs benchmarks on the model machine, and prints what they measured beside the truth.

Start it through scripts/model. Any NAME that is none of the five probes is run as an application,
and its verdict is printed. "advise [PROGRAM...]" checks advise instead, on the shape 2x2.
"profile" checks profile, "counters" checks --counters, "library" the installed libraries, and
"health [MACHINE...]" the verdict on a machine.
"""

import argparse
import csv
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

from model_advise import check_advice
from model_counters import check_counters
from model_health import check_health
from model_library import library_commands, print_library
from model_profile import print_profiles, profile_commands
from model_truth import LINES_IN_FLIGHT, Flow, Model

GUEST = Path(__file__).resolve().with_name("guest")
TIMED_OUT = 124
# From summary.csv's nanoseconds and GB/s to the model's microseconds and MB/s.
SHOWN_AS = {"ns": (1e-3, "us"), "GB/s": (1e3, "MB/s"), "ratio": (1.0, "")}


@dataclass
class Case:
    """One case of summary.csv."""

    name: str
    axes: dict[str, str]
    medians: dict[str, float]
    units: dict[str, str]

    def number(self, axis: str) -> int:
        return int(self.axes[axis])


@dataclass
class Truth:
    metric: str
    value: float
    is_bound: bool = False  # the model's rules give only a limit that cannot be passed


@dataclass
class Machine:
    model: Model
    channels: int

    def thread_nodes(self) -> list[int]:
        return [node for node in self.model.nodes for _ in range(self.model.cpus_per_node)]


def latency_truth(case: Case, machine: Machine) -> Iterator[Truth]:
    yield Truth("latency", machine.model.latency_us(case.number("cluster"), case.number("bank")))


def bandwidth_truth(case: Case, machine: Machine) -> Iterator[Truth]:
    if case.axes["scope"] == "matrix":
        flows = [Flow(case.number("cluster"), case.number("bank"))] * machine.model.cpus_per_node
    else:
        flows = [Flow(node, node) for node in machine.thread_nodes()[: case.number("threads")]]
    yield Truth("bandwidth", machine.model.total_rate(flows))


def congestion_truth(case: Case, machine: Machine) -> Iterator[Truth]:
    model = machine.model
    cores = model.cpus_per_node if case.axes["cores"] == "all" else 1
    by_cluster = [
        [Flow(node, int(case.medians[f"page_node_cluster_{node}"]))] * cores for node in model.nodes
    ]
    together = model.total_rate([flow for flows in by_cluster for flow in flows])
    yield Truth("bandwidth", together)
    yield Truth("slowdown", sum(map(model.total_rate, by_cluster)) / together)


def channels_truth(case: Case, machine: Machine) -> Iterator[Truth]:
    """A channel carries one stream at a time, on the path of whichever thread holds it."""
    nodes = machine.thread_nodes()
    paths_by_channel: dict[int, set[Flow]] = {}
    for thread, node in enumerate(nodes):
        banks = {"same": [0], "nearest": [node], "iterative": list(machine.model.nodes)}
        for bank in banks[case.axes["access"]]:
            channel = {
                "paired": thread * machine.channels // len(nodes),
                "modulo": thread % machine.channels,
                "by-bank": bank % machine.channels,
            }[case.axes["assignment"]]
            paths_by_channel.setdefault(channel, set()).add(Flow(node, bank))
    if all(len(paths) == 1 for paths in paths_by_channel.values()):
        flows = [flow for paths in paths_by_channel.values() for flow in paths]
        yield Truth("bandwidth", machine.model.total_rate(flows))
        return
    # Who holds a shared channel is a matter of chance, so only its best path gives a limit.
    best = sum(max(map(machine.model.unhindered_rate, p)) for p in paths_by_channel.values())
    used_banks = {flow.page_node for paths in paths_by_channel.values() for flow in paths}
    of_banks = sum(machine.model.capacity((bank,)) for bank in used_banks)
    yield Truth("bandwidth", min(best, of_banks), is_bound=True)


def loaded_latency_truth(case: Case, machine: Machine) -> Iterator[Truth]:
    model = machine.model
    # The opposite bank is the farthest.
    farthest = [row.index(max(row)) for row in model.distances]
    banks = list(model.nodes) if case.axes["path"] == "local" else farthest
    chase = Flow(0, banks[0], lines_in_flight=1)
    in_flight = LINES_IN_FLIGHT * case.number("load") / 100
    streams = [Flow(node, banks[node], in_flight) for node in machine.thread_nodes()[1:]]
    # The model's queues have no fixed length, so a saturated path has no true latency.
    if not model.is_saturated(chase, streams):
        yield Truth("latency", model.latency_us(0, banks[0]))
    # A paced stream starts anew at every step, so it cannot reach its share of the full rate.
    is_paced = 0 < case.number("load") < 100
    yield Truth("bandwidth", model.total_rate([chase, *streams]), is_bound=is_paced)


PROBES: dict[str, Callable[[Case, Machine], Iterator[Truth]]] = {
    "latency": latency_truth,
    "bandwidth": bandwidth_truth,
    "congestion": congestion_truth,
    "channels": channels_truth,
    "loaded-latency": loaded_latency_truth,
}
OWN_FLAGS = {
    # memcpy reads a transfer's ends first. Hardware overlaps those misses and the model does not,
    # which would cost a lone core 8% of a 16 KiB transfer.
    "congestion": "--transfer 128KiB",
    "channels": "--transfer 128KiB",
    "loaded-latency": "--operation read --load 0,20,100",
    # With huge pages a part of so small a set would be a page or two.
    "blur": "--pages base",
    "srg": "--pages base --input B --placement one-bank,clustered,clustered-stealing",
}


def run_in_guest(
    script: str, folder: Path, shape: str, delay: int, program: Path, slow_bank: str = ""
) -> None:
    """QEMU has been seen to hang while it boots the model, so a time-out gets a second try."""
    limit = str(max(300, 10 * delay * script.count("\n")))
    options = ["-s", shape, "-d", str(delay), "-t", limit, "-p", str(program.parent)]
    if slow_bank:
        options += ["-b", slow_bank]
    for _ in range(2):
        command = [str(GUEST), *options, "bash", "-ec", f"rm -rf ./*\n{script}"]
        status = subprocess.run(command, cwd=folder, check=False).returncode
        if status != TIMED_OUT:
            break
    if status != 0:
        sys.exit(f"model: the guest ended with status {status}; see its messages above")


def read_machine(folder: Path, delay: int) -> Machine:
    topo = json.loads((folder / "topo.json").read_text())
    distances = [cluster["distances"] for cluster in topo["clusters"]]
    return Machine(Model(delay, len(topo["clusters"][0]["cpus"]), distances), topo["channels"])


def read_cases(run: Path) -> list[Case]:
    cases: dict[str, Case] = {}
    with open(run / "summary.csv", newline="") as file:
        for row in csv.DictReader(file):
            if row["status"] != "ok":
                print(f"  {row['case']}: {row['status']}, {row['reason']}")
                continue
            case = cases.setdefault(row["case"], Case(row["case"], row, {}, {}))
            case.medians[row["metric"]] = float(row["median"])
            case.units[row["metric"]] = row["unit"]
    return list(cases.values())


def print_probe(name: str, run: Path, machine: Machine) -> None:
    print(f"  {'measured':>9} {'true':>9}  {'':4} {'error':>7}  metric and case")
    errors = []
    for case in read_cases(run):
        label = "/".join(part for part in case.name.split("/") if not part.startswith("size="))
        for truth in PROBES[name](case, machine):
            scale, unit = SHOWN_AS[case.units[truth.metric]]
            measured = scale * case.medians[truth.metric]
            error = measured / truth.value - 1
            # Staying under a limit is no error.
            counts = not truth.is_bound or error > 0
            errors += [error] if counts else []
            true_text = f"{'<= ' if truth.is_bound else ''}{truth.value:.2f}"
            error_text = f"{error:+.1%}" if counts else ""
            warnings = case.axes.get("warnings", "")
            print(
                f"  {measured:9.2f} {true_text:>9}  {unit:4} {error_text:>7}"
                f"  {truth.metric} {label} {warnings}".rstrip()
            )
    if errors:
        print(f"  {name} is off by {min(errors):+.1%} to {max(errors):+.1%}")


def measure(shape: str, delay: int, options: argparse.Namespace) -> None:
    program = options.program.resolve()
    numagauge = shlex.quote(str(program))
    lines = [f"{numagauge} topo --json >topo.json"]
    for name in options.names:
        if name == "profile":
            lines += profile_commands(program)
            continue
        if name == "library":
            lines += library_commands(program, options.repetitions)
            continue
        words = [name, "--size", options.size, "--repetitions", options.repetitions, "--out", name]
        words += [*OWN_FLAGS.get(name, "").split(), *shlex.split(options.flags)]
        lines.append(f"SECONDS=0; {numagauge} run --no-report {shlex.join(words)} >/dev/null")
        lines.append(f"echo $SECONDS >{shlex.quote(name)}/seconds")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        began = time.monotonic()
        run_in_guest("\n".join(lines), folder, shape, delay, program)
        machine = read_machine(folder, delay)
        print(f"\nThe model {shape} at -d {delay}: {time.monotonic() - began:.0f} s with its boot")
        for name in options.names:
            print(f"\n{name}, {(folder / name / 'seconds').read_text().strip()} s", flush=True)
            if name in PROBES:
                print_probe(name, folder / name, machine)
            elif name == "profile":
                print_profiles(folder / name, machine.model)
            elif name == "library":
                print_library(folder / name, machine.model, program)
            else:
                subprocess.run([program, "compare", folder / name], check=True)


def outrank_other_work() -> None:
    """The model's CPUs sleep between misses, and are true only if the host wakes them at once."""
    try:
        os.sched_setscheduler(0, os.SCHED_RR, os.sched_param(1))
    except PermissionError:
        sys.exit("model: --realtime needs root or 'ulimit -r 1'; leave it out on a quiet host")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/model", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", default=[*PROBES, "blur", "srg"])
    parser.add_argument("--program", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--shape", default="4x2", help="2x2, 4x2 or both, with a comma (4x2)")
    parser.add_argument(
        "--delay",
        type=lambda text: [int(word) for word in text.split(",")],
        default=[40],
        help="microseconds of a local miss, or several with commas (40)",
    )
    parser.add_argument("--size", default="16MiB", help="the working set (16MiB)")
    parser.add_argument("--repetitions", default="9", help="samples of each case (9)")
    parser.add_argument("--flags", default="", help="more for numagauge run: --flags='--bank 0'")
    parser.add_argument(
        "--realtime", action="store_true", help="outrank all other work, for a host that is busy"
    )
    options = parser.parse_args()
    if options.realtime:
        outrank_other_work()
    if options.names[0] == "advise":
        program = options.program.resolve()
        run = partial(run_in_guest, shape="2x2", delay=options.delay[0], program=program)
        check_advice(options.names[1:], program, run)
    elif options.names[0] == "counters":
        program = options.program.resolve()
        for shape in options.shape.split(","):
            run = partial(run_in_guest, shape=shape, delay=options.delay[0], program=program)
            check_counters(program, options.size, options.repetitions, run)
    elif options.names[0] == "health":
        program = options.program.resolve()
        run = partial(run_in_guest, delay=options.delay[0], program=program)
        check_health(options.names[1:], program, run)
    else:
        for shape, delay in product(options.shape.split(","), options.delay):
            measure(shape, delay, options)
    print("\nThese are figures of a model. They check the method, and say nothing of hardware.")


if __name__ == "__main__":
    main()
