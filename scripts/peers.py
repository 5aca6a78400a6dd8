"""numagauge against its peers; run it through scripts/peers.

Ours and theirs take turns for some rounds, so that both see the same state of the machine. A
peer's time is the median of its warm calls, into an output that already exists where it takes one.
"""

import argparse
import csv
import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from statistics import median

import cc3d
import cv2
import nibabel
import numpy as np
import pyfftw
import SimpleITK

BRAIN = "/usr/share/mricron/templates/ch2better.nii.gz"
Timer = Callable[[], float]


@dataclass
class Match:
    """Both timers give seconds for the same work; a peer with variants is held to its best."""

    name: str
    peer: str
    ours: Timer
    variants: dict[str, Timer]


def timed(call: Callable[[], object]) -> Timer:
    def timer() -> float:
        call()
        times: list[float] = []
        while sum(times) < 0.2:
            start = time.perf_counter()
            call()
            times.append(time.perf_counter() - start)
        return median(times)

    return timer


class Arena:
    def __init__(self, program: str, threads: int) -> None:
        self.program = program
        self.threads = threads
        topo = json.loads(subprocess.check_output([program, "topo", "--json"]))
        self.cpus = topo["clusters"][0]["cpus"][:threads]
        if len(self.cpus) < threads:
            raise SystemExit(f"peers: the first node has {len(self.cpus)} cores; lower --threads")
        # Both sides inherit this mask.
        os.sched_setaffinity(0, self.cpus)
        cv2.setNumThreads(threads)
        SimpleITK.ProcessObject.SetGlobalDefaultNumberOfThreads(threads)

    def figures(self, line: str) -> dict[str, float]:
        with tempfile.TemporaryDirectory() as folder:
            flags = f"--threads {self.threads} --repetitions 3 --no-report --out".split()
            subprocess.run(
                [self.program, "run", *line.split(), *flags, folder],
                check=True,
                capture_output=True,
            )
            with open(f"{folder}/summary.csv", newline="") as file:
                return {row["metric"]: float(row["median"]) for row in csv.DictReader(file)}

    def application(self, line: str, placement: str = "first-touch") -> Timer:
        return lambda: self.figures(f"{line} --placement {placement}")["time"]

    def stream(self, operation: str, size: int) -> float:
        return (
            size
            / 1e9
            / self.figures(f"bandwidth --scope all --operation {operation} --size {size}")[
                "bandwidth"
            ]
        )

    def likwid(self, kernel: str, size: int) -> float:
        """Seconds for `size` bytes of payload; infinite if this processor cannot run the kernel."""
        command = [
            "likwid-bench",
            "-t",
            kernel,
            "-i",
            "12",
            "-w",
            f"N:{size // 1000}kB:{self.threads}",
        ]
        # It cannot ask for huge pages itself, and should not lose for that.
        environment = {**os.environ, "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
        done = subprocess.run(command, capture_output=True, text=True, check=False, env=environment)
        rate = re.search(r"^MByte/s:\s+([\d.]+)", done.stdout, re.MULTILINE)
        return size / 1e6 / float(rate[1]) if rate else float("inf")

    def likwid_variants(self, pattern: str, size: int) -> dict[str, Timer]:
        """The three fastest in a first trial; timing all in every round would take minutes."""
        listed = re.findall(
            r"^(\w+) - ", subprocess.check_output(["likwid-bench", "-a"], text=True), re.MULTILINE
        )
        kernels = sorted(
            (name for name in listed if re.fullmatch(pattern, name)),
            key=partial(self.likwid, size=size),
        )
        return {kernel: partial(self.likwid, kernel, size) for kernel in kernels[:3]}


def blur(arena: Arena) -> Iterator[Match]:
    image = np.random.default_rng(1).integers(0, 256, (16384, 16384), np.uint8)
    out = np.empty_like(image)
    ours = arena.application("blur --size 16384x16384")
    yield Match(
        "blur",
        "OpenCV",
        ours,
        {"blur": timed(lambda: cv2.blur(image, (3, 3), out, borderType=cv2.BORDER_REPLICATE))},
    )
    copies = arena.likwid_variants(r"copy_mem_\w+", 2 * image.size)
    yield Match(
        "blur",
        "a copy",
        ours,
        {**copies, "numagauge copy": partial(arena.stream, "copy", 2 * image.size)},
    )


def srg(arena: Arena) -> Iterator[Match]:
    volume = np.asanyarray(nibabel.load(BRAIN).dataobj)
    line = f"srg --input {BRAIN} --seed 110,185,200 --range 81:111"

    def components() -> int:
        labels = cc3d.connected_components((volume >= 81) & (volume <= 111), connectivity=6)
        return int(np.count_nonzero(labels == labels[110, 185, 200]))

    if components() != arena.figures(f"{line} --placement clustered")["voxels"]:
        raise SystemExit("peers: the regions differ")
    ours = arena.application(line, "clustered-stealing")
    yield Match("srg", "connected-components-3d", ours, {"label and select": timed(components)})
    image = SimpleITK.GetImageFromArray(volume.T)
    yield Match(
        "srg",
        "SimpleITK",
        ours,
        {
            "ConnectedThreshold": timed(
                lambda: SimpleITK.ConnectedThreshold(image, [(110, 185, 200)], 81, 111)
            )
        },
    )
    small, large = (
        arena.application(f"srg --input A --size {size}", "clustered-stealing")
        for size in ("512x512x512", "1088x1088x1134")
    )
    yield Match(
        "srg, 10x the voxels", "linear growth", large, {"10x the time": lambda: 10 * small()}
    )


def bandwidth(arena: Arena) -> Iterator[Match]:
    size = 1 << 30
    # likwid-bench calls STREAM's triad "stream"; its "triad" has a fourth array.
    for operation, name in [
        ("read", "load"),
        ("write", "store"),
        ("copy", "copy"),
        ("triad", "stream"),
    ]:
        variants = arena.likwid_variants(rf"{name}(_mem)?(_sse|_avx|_avx512|_sve)?(_fma)?", size)
        yield Match(operation, "likwid-bench", partial(arena.stream, operation, size), variants)


def epfilter(arena: Arena) -> Iterator[Match]:
    image = np.random.default_rng(1).integers(0, 65536, (4096, 4096), np.uint16)
    across, down = (
        np.full(201, 1 / 201, np.float32),
        (18 - abs(np.arange(-17, 18))).astype(np.float32) / 324,
    )
    edge = cv2.BORDER_REPLICATE

    def boxes() -> object:
        """A tent is two boxes. Both variants round less exactly than we do."""
        once = cv2.boxFilter(image, -1, (201, 18), anchor=(100, 8), borderType=edge)
        return cv2.boxFilter(once, -1, (1, 18), anchor=(0, 9), borderType=edge)

    variants = {
        "sepFilter2D": timed(lambda: cv2.sepFilter2D(image, -1, across, down, borderType=edge)),
        "two boxFilters": timed(boxes),
    }
    yield Match("epfilter", "OpenCV", arena.application("epfilter --size 4096x4096"), variants)


def histogram(arena: Arena) -> Iterator[Match]:
    image = np.random.default_rng(1).integers(0, 256, (5106, 6816, 3), np.uint8)

    def count(rows: object) -> object:
        return [cv2.calcHist([rows], [channel], None, [256], [0, 256]) for channel in range(3)]

    with ThreadPoolExecutor(arena.threads) as pool:
        bands = np.array_split(image, 256)
        variants = {
            "calcHist": timed(partial(count, image)),
            "calcHist on bands": timed(lambda: list(pool.map(count, bands))),
        }
        yield Match(
            "histogram", "OpenCV", arena.application("histogram --size 6816x5106"), variants
        )


def fft(arena: Arena) -> Iterator[Match]:
    for power in (20, 24):
        source, target = (pyfftw.empty_aligned(1 << power, complex) for _ in range(2))
        plan = pyfftw.FFTW(
            source, target, flags=["FFTW_MEASURE"], threads=arena.threads, planning_timelimit=40
        )
        source[:] = np.random.default_rng(1).random(1 << power)
        yield Match(
            f"fft 2^{power}",
            "FFTW",
            arena.application(f"fft --size 2^{power}"),
            {"threaded, measured plan": timed(plan.execute)},
        )


CONTESTS = {
    contest.__name__: contest for contest in (blur, srg, bandwidth, epfilter, histogram, fft)
}


def play(match: Match, rounds: int) -> str:
    samples = [
        (match.ours(), {name: timer() for name, timer in match.variants.items()})
        for _ in range(rounds)
    ]
    best = min(match.variants, key=lambda name: median(theirs[name] for _, theirs in samples))
    ratios = [theirs[best] / ours for ours, theirs in samples]
    own, other = median(ours for ours, _ in samples), median(theirs[best] for _, theirs in samples)
    return (
        f"{match.name:20} {1e3 * own:9.2f} {1e3 * other:9.2f} {median(ratios):7.2f}x"
        f"  {min(ratios):6.2f} to {max(ratios):<6.2f}  {match.peer}: {best}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/peers", description=__doc__)
    parser.add_argument("--program", required=True, help=argparse.SUPPRESS)
    parser.add_argument("--threads", type=int, default=2, help="cores of the first node (2)")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(CONTESTS))
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(CONTESTS):
        parser.error(f"no contest {unknown.pop()}; choose from {', '.join(CONTESTS)}")
    arena = Arena(arguments.program, arguments.threads)
    print(f"{'':20} {'ours, ms':>9} {'peer, ms':>9} {'speed':>8}  {'range of rounds':17} peer")
    for name in arguments.names or CONTESTS:
        for match in CONTESTS[name](arena):
            print(play(match, arguments.rounds), flush=True)


if __name__ == "__main__":
    main()
