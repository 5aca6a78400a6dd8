"""Checks numagauge's bandwidth against likwid-bench's; run it through scripts/crosscheck.

The cores of each node stream from their own memory, and from the memory that is farthest away. Both
programs get the same cores and the same size, and take turns. numactl places likwid-bench, so that
its figure owes nothing to numagauge. The exit status is 0 only if every row agrees.
"""

import argparse
import csv
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median
from typing import NoReturn

import likwid_bench

# Two good kernels differ by up to this much where the cores cannot fill the memory's channels. A
# page on the wrong node, or a byte counted twice, changes a figure by far more.
TOLERANCE = 1.15
# likwid-bench streams for about this long, and makes no fewer passes than this.
STREAM_SECONDS = 0.5
LEAST_PASSES = 10
# Its kernels for our operations, with non-temporal stores like ours, and the widest vectors first.
KERNEL_STEMS = {"read": "load", "write": "store_mem", "copy": "copy_mem", "triad": "stream_mem"}
VECTOR_SUFFIXES = ["_avx512", "_avx", "_sse", "_sve", ""]
BYTES_OF_UNIT = {"TiB": 1 << 40, "GiB": 1 << 30, "MiB": 1 << 20, "KiB": 1 << 10, "B": 1}
ROW = "{:>10}  {:>11}  {:6}  {:9}  {:>9}  {:>12}  {:>5}  {}"


def stop(message: str) -> NoReturn:
    print(f"crosscheck: {message}", file=sys.stderr)
    raise SystemExit(2)


@dataclass
class Route:
    """From one cluster's cores to one bank."""

    cluster: int
    cpus: list[int]
    cpu_node: int
    bank: int
    memory_node: int

    @property
    def is_local(self) -> bool:
        return self.cpu_node == self.memory_node


def routes(program: str) -> Iterator[Route]:
    topology = json.loads(subprocess.check_output([program, "topo", "--json"]))
    nodes = [bank["node"] for bank in topology["banks"]]
    near_banks = sorted({cluster["bank"] for cluster in topology["clusters"]})
    for cluster in topology["clusters"]:
        own = cluster["bank"]
        # Among banks that are equally far, each cluster takes the next after its own.
        others = sorted(set(near_banks) - {own}, key=lambda bank: (bank - own) % len(nodes))
        farthest = [max(others, key=cluster["distances"].__getitem__)] if others else []
        for bank in [own, *farthest]:
            yield Route(cluster["id"], cluster["cpus"], nodes[own], bank, nodes[bank])


def bytes_in(size: str) -> int:
    unit = size.lstrip("0123456789")
    return int(size.removesuffix(unit)) * BYTES_OF_UNIT[unit or "B"]


class Checker:
    def __init__(self, program: str, size: str | None, rounds: int) -> None:
        self.program = program
        self.size_flags = ["--size", size] if size else []
        self.rounds = rounds
        self.kernel_of: dict[str, str] = {}

    def ours(self, route: Route, operation: str) -> tuple[float, int]:
        """Gigabytes a second, and the size of the working set."""
        case = f"--cluster {route.cluster} --bank {route.bank} --operation {operation}"
        line = f"run bandwidth --scope matrix {case} --repetitions 3 --no-report --out"
        with tempfile.TemporaryDirectory() as folder:
            command = [self.program, *line.split(), folder, *self.size_flags]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode != 0:
                stop(f"numagauge failed: {done.stderr.strip() or done.stdout.strip()}")
            with open(f"{folder}/summary.csv", newline="") as file:
                rows = list(csv.DictReader(file))
        for row in rows:
            if row["metric"] == "bandwidth" and row["status"] == "ok":
                return float(row["median"]), bytes_in(row["size"])
        stop(f"numagauge skipped node {route.memory_node}: {rows[0]['reason']}")

    def candidates(self, operation: str) -> list[str]:
        if operation in self.kernel_of:
            return [self.kernel_of[operation]]
        offered = likwid_bench.kernels()
        names = [KERNEL_STEMS[operation] + suffix for suffix in VECTOR_SUFFIXES]
        return [name for name in names if name in offered]

    def theirs(self, route: Route, operation: str, size: int, passes: int) -> float:
        cpus = ",".join(map(str, route.cpus))
        launcher = ["numactl", f"--physcpubind={cpus}", f"--membind={route.memory_node}"]
        for kernel in self.candidates(operation):
            stream = likwid_bench.stream(kernel, size, len(route.cpus), passes, launcher)
            if stream is None:
                continue
            if stream.cpus != set(route.cpus):
                stop(f"likwid-bench ran on CPUs {sorted(stream.cpus)}, and not on {cpus}")
            self.kernel_of[operation] = kernel
            return stream.gigabytes_per_second
        stop(
            f"likwid-bench runs no {KERNEL_STEMS[operation]} kernel under '{' '.join(launcher)}';"
            " try a newer likwid, or another --operation"
        )

    def check(self, route: Route, operation: str) -> str:
        """Prints a row of the table, and returns its result."""
        ours, theirs = [], []
        for _ in range(self.rounds):
            rate, size = self.ours(route, operation)
            passes = max(LEAST_PASSES, round(STREAM_SECONDS * rate * 1e9 / size))
            ours.append(rate)
            theirs.append(self.theirs(route, operation, size, passes))
        ratios = [own / other for own, other in zip(ours, theirs, strict=True)]
        result = judge(ratios)
        path = "local" if route.is_local else "remote"
        figures = f"{median(ours):.4g}", f"{median(theirs):.4g}", f"{median(ratios):.2f}"
        row = ROW.format(route.cpu_node, route.memory_node, path, operation, *figures, result)
        print(row, flush=True)
        return result


def judge(ratios: list[float]) -> str:
    """They disagree only if every round is off to the same side."""
    if min(ratios) > TOLERANCE or max(ratios) < 1 / TOLERANCE:
        return "DISAGREE"
    return "agree" if 1 / TOLERANCE <= median(ratios) <= TOLERANCE else "unclear"


def conclusion(results: list[str]) -> str:
    margin = f"{TOLERANCE - 1:.0%}"
    if "DISAGREE" in results:
        return (
            f"They differ by more than {margin} in {results.count('DISAGREE')} of {len(results)}"
            " rows. If the machine was idle, please report this table with 'numagauge topo'."
        )
    if "unclear" in results:
        return "The rounds differ too much to tell. Stop other work, or raise --rounds."
    return f"They agree within {margin} in every row."


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/crosscheck", description=__doc__)
    parser.add_argument("--program", required=True, help=argparse.SUPPRESS)
    operations_help = f"a comma list of {', '.join(KERNEL_STEMS)} (read,copy)"
    parser.add_argument("--operation", default="read,copy", help=operations_help)
    parser.add_argument("--size", help="the working set (four times the cores' caches)")
    parser.add_argument("--rounds", type=int, default=3, help="turns that each program takes (3)")
    arguments = parser.parse_args()
    operations = arguments.operation.split(",")
    if unknown := set(operations) - set(KERNEL_STEMS):
        parser.error(f"no operation '{unknown.pop()}'; choose from {', '.join(KERNEL_STEMS)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    for tool, package in [("likwid-bench", "likwid"), ("numactl", "numactl")]:
        if not shutil.which(tool):
            stop(f"{tool} is not on PATH; install the package {package}, or load its module")

    checker = Checker(arguments.program, arguments.size, arguments.rounds)
    all_routes = list(routes(arguments.program))
    titles = "CPUs' node,memory node,path,operation,numagauge,likwid-bench,ratio,result"
    print(ROW.format(*titles.split(",")))
    results = [checker.check(route, operation) for route in all_routes for operation in operations]
    print(f"\nRates are in GB/s. likwid-bench ran {' and '.join(checker.kernel_of.values())}.")
    if all(route.is_local for route in all_routes):
        print("Only one node could be used, so no remote memory was checked.")
    print(conclusion(results))
    raise SystemExit(0 if set(results) == {"agree"} else 1)


if __name__ == "__main__":
    main()
