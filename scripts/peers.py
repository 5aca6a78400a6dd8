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
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

import cc3d
import cv2
import likwid_bench
import nibabel
import numpy as np
import peers_scheduler
import pyfftw
import SimpleITK
import skimage.segmentation

BRAIN = "/usr/share/mricron/templates/ch2better.nii.gz"
BRAIN_SEED = (110, 185, 200)
BRAIN_LOW, BRAIN_HIGH = 81, 111
Timer = Callable[[], float]


@dataclass
class Match:
    """All sides give seconds for the same work. Each figure of ours is set against each peer."""

    ours: Callable[[], dict[str, float]]  # by the name of a row
    peers: dict[str, dict[str, Timer]]  # by peer and variant; a peer is held to its best variant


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

    def steady_pass(self, line: str, placement: str = "first-touch") -> float:
        return self.figures(f"{line} --placement {placement}")["time"]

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
        stream = likwid_bench.stream(kernel, size, self.threads, passes=12)
        return size / 1e9 / stream.gigabytes_per_second if stream else float("inf")

    def likwid_variants(self, pattern: str, size: int, count: int) -> dict[str, Timer]:
        """The few fastest in a first trial; timing all in every round would take minutes."""
        kernels = sorted(
            (name for name in likwid_bench.kernels() if re.fullmatch(pattern, name)),
            key=partial(self.likwid, size=size),
        )
        return {kernel: partial(self.likwid, kernel, size) for kernel in kernels[:count]}


def blur(arena: Arena) -> Iterator[Match]:
    image = np.random.default_rng(1).integers(0, 256, (16384, 16384), np.uint8)
    out = np.empty_like(image)
    opencv = timed(lambda: cv2.blur(image, (3, 3), out, borderType=cv2.BORDER_REPLICATE))
    yield Match(
        lambda: {"blur": arena.steady_pass("blur --size 16384x16384")},
        {
            "numagauge bandwidth": {"copy": partial(arena.stream, "copy", 2 * image.size)},
            "likwid-bench": arena.likwid_variants(r"copy_mem_\w+", 2 * image.size, count=1),
            "OpenCV": {"blur": opencv},
        },
    )


def srg(arena: Arena) -> Iterator[Match]:
    """Each side starts from the decoded volume. The peers have no parallel code for this."""
    # The file has x fastest. Turned round, it is in the order that all three peers prefer.
    volume = np.asanyarray(nibabel.load(BRAIN).dataobj).T
    seed = BRAIN_SEED[::-1]
    image = SimpleITK.GetImageFromArray(volume)
    line = (
        f"srg --input {BRAIN} --seed {','.join(map(str, BRAIN_SEED))} "
        f"--range {BRAIN_LOW}:{BRAIN_HIGH} --placement clustered-stealing"
    )

    def in_range() -> object:
        return (volume >= BRAIN_LOW) & (volume <= BRAIN_HIGH)

    def label_and_select() -> object:
        labels = cc3d.connected_components(in_range(), connectivity=6)
        return labels == labels[seed]

    def flood() -> object:
        return skimage.segmentation.flood(in_range(), seed, connectivity=1)

    def connected_threshold() -> object:
        return SimpleITK.ConnectedThreshold(image, [BRAIN_SEED], BRAIN_LOW, BRAIN_HIGH)

    masks = [label_and_select(), flood(), SimpleITK.GetArrayFromImage(connected_threshold())]
    if {np.count_nonzero(mask) for mask in masks} != {arena.figures(line)["voxels"]}:
        raise SystemExit("peers: the regions differ")

    def ours() -> dict[str, float]:
        """The set-up allocates the blocks and copies the volume into them."""
        figures = arena.figures(line)
        return {
            "srg, steady pass": figures["time"],
            "srg, with set-up": figures["setup"] + figures["first_pass"],
        }

    yield Match(
        ours,
        {
            "connected-components-3d": {"label all and select": timed(label_and_select)},
            "scikit-image": {"flood": timed(flood)},
            "SimpleITK": {"ConnectedThreshold": timed(connected_threshold)},
        },
    )

    def body(size: str) -> float:
        return arena.steady_pass(f"srg --input A --size {size}", "clustered-stealing")

    yield Match(
        lambda: {"srg, 10x the voxels": body("1088x1088x1134")},
        {"linear growth": {"10x the time": lambda: 10 * body("512x512x512")}},
    )


def bandwidth(arena: Arena) -> Iterator[Match]:
    size = 1 << 30

    def match(operation: str, likwids_name: str) -> Match:
        pattern = rf"{likwids_name}(_mem)?(_sse|_avx|_avx512|_sve)?(_fma)?"
        return Match(
            lambda: {operation: arena.stream(operation, size)},
            {"likwid-bench": arena.likwid_variants(pattern, size, count=3)},
        )

    yield match("read", "load")
    yield match("write", "store")
    yield match("copy", "copy")
    # likwid-bench calls STREAM's triad "stream"; its "triad" has a fourth array.
    yield match("triad", "stream")


def mixes(arena: Arena) -> Iterator[Match]:
    """The kernels that `bandwidth` lacks. Both sides count payload, and store in the same way."""
    size = 1 << 30

    def seconds(mix: str, stores: str) -> float:
        line = f"mixes --order sequential --mix {mix} --stores {stores} --size {size}"
        return size / 1e9 / arena.figures(line)["bandwidth"]

    def match(names: list[str], stores: str, likwids_name: str) -> Match:
        pattern = rf"{likwids_name}(_avx|_avx512|_sve)(_fma)?"
        return Match(
            lambda: {f"{mix} {stores}": seconds(mix, stores) for mix in names},
            {"likwid-bench": arena.likwid_variants(pattern, size, count=1)},
        )

    yield match(["1:1"], "ordinary", "store")
    yield match(["2:1"], "ordinary", "copy")
    yield match(["3:1", "triad"], "ordinary", "stream")
    yield match(["3:1"], "non-temporal", "triad_mem")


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
    yield Match(
        lambda: {"epfilter": arena.steady_pass("epfilter --size 4096x4096")}, {"OpenCV": variants}
    )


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
            lambda: {"histogram": arena.steady_pass("histogram --size 6816x5106")},
            {"OpenCV": variants},
        )


def fft(arena: Arena) -> Iterator[Match]:
    def match(power: int) -> Match:
        source, target = (pyfftw.empty_aligned(1 << power, complex) for _ in range(2))
        plan = pyfftw.FFTW(
            source, target, flags=["FFTW_MEASURE"], threads=arena.threads, planning_timelimit=40
        )
        source[:] = np.random.default_rng(1).random(1 << power)
        return Match(
            lambda: {f"fft 2^{power}": arena.steady_pass(f"fft --size 2^{power}")},
            {"FFTW": {"threaded, measured plan": timed(plan.execute)}},
        )

    yield match(20)
    yield match(24)


CONTESTS = {
    contest.__name__: contest for contest in (blur, srg, bandwidth, mixes, epfilter, histogram, fft)
}
# It has several sides of ours, and so a table of its own.
SCHEDULER = "scheduler"


def play(match: Match, rounds: int) -> Iterator[str]:
    ours: dict[str, list[float]] = defaultdict(list)
    theirs: dict[str, dict[str, list[float]]] = {peer: defaultdict(list) for peer in match.peers}
    for _ in range(rounds):
        for name, seconds in match.ours().items():
            ours[name].append(seconds)
        for peer, variants in match.peers.items():
            for variant, timer in variants.items():
                theirs[peer][variant].append(timer())

    for name, own_times in ours.items():
        for peer, times_by_variant in theirs.items():
            best, times = min(times_by_variant.items(), key=lambda entry: median(entry[1]))
            ratios = [other / own for other, own in zip(times, own_times, strict=True)]
            yield (
                f"{name:20} {1e3 * median(own_times):9.2f} {1e3 * median(times):9.2f}"
                f" {median(ratios):7.2f}x  {min(ratios):6.2f} to {max(ratios):<6.2f}"
                f"  {peer}: {best}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/peers", description=__doc__)
    parser.add_argument("--program", required=True, help=argparse.SUPPRESS)
    parser.add_argument("--threads", type=int, default=2, help="cores of the first node (2)")
    parser.add_argument("--rounds", type=int, default=5)
    every_name = [*CONTESTS, SCHEDULER]
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(every_name))
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(every_name):
        parser.error(f"no contest {unknown.pop()}; choose from {', '.join(every_name)}")
    if min(arguments.threads, arguments.rounds) < 1:
        parser.error("--threads and --rounds must be at least 1")
    names = arguments.names or every_name
    arena = Arena(arguments.program, arguments.threads)

    contests = [CONTESTS[name] for name in names if name != SCHEDULER]
    if contests:
        print(f"{'':20} {'ours, ms':>9} {'peer, ms':>9} {'speed':>8}  {'range of rounds':17} peer")
    for contest in contests:
        for match in contest(arena):
            print("\n".join(play(match, arguments.rounds)), flush=True)
    if SCHEDULER in names:
        build = Path(arguments.program).parent
        peers_scheduler.compare(build, arguments.threads, arguments.rounds)


if __name__ == "__main__":
    main()
