"""The scheduler against oneTBB and OpenMP. scheduler_peers.cpp takes the samples."""

import csv
import subprocess
from collections import defaultdict
from pathlib import Path
from statistics import median, quantiles

PEER = "oneTBB"
# A round here takes a fraction of a second, and varies more than one of the other contests.
SHORT_ROUNDS_PER_ROUND = 10
# Seconds for each round, by job, side and variant.
Samples = dict[str, dict[str, dict[str, list[float]]]]


def build_program(build: Path) -> Path:
    # The target exists only if oneTBB was there when the folder was last configured.
    for command in (["cmake", build], ["cmake", "--build", build, "--target", "scheduler_peers"]):
        done = subprocess.run(
            [str(word) for word in command], capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            raise SystemExit(
                f"{done.stdout}{done.stderr}peers: cannot build scheduler_peers; "
                "it needs oneTBB's headers (libtbb-dev)"
            )
    return build / "scripts/scheduler_peers"


def take_samples(program: Path, threads: int, rounds: int) -> Samples:
    output = subprocess.check_output([str(program), str(threads), str(rounds)], text=True)
    samples: Samples = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for job, side, variant, seconds in csv.reader(output.splitlines()):
        samples[job][side][variant].append(float(seconds))
    return samples


def speed_text(own_times: list[float], peer_times: list[float]) -> str:
    """Ratios are taken within each round."""
    ratios = [peer / own for peer, own in zip(peer_times, own_times, strict=True)]
    low, middle, high = quantiles(ratios, n=4)
    return f"{middle:.2f} ({low:.2f} to {high:.2f})"


def print_table(samples: Samples) -> None:
    print(f"Speed against {PEER}: the median of the rounds, and their quartiles")
    print(f"{'job':<12}{'side':<52}{'us a pass':>10}  {'at the same grain':<21}at its best grain")
    for job, sides in samples.items():
        peers_best = min(sides[PEER].values(), key=median)
        for side, variants in sides.items():
            for variant, times in variants.items():
                name = f"{side}, {variant}" if variant else side
                print(
                    f"{job:<12}{name:<52}{median(times) * 1e6:>10.2f}  "
                    f"{speed_text(times, sides[PEER][variant]):<21}{speed_text(times, peers_best)}"
                )


def compare(build: Path, threads: int, rounds: int) -> None:
    print_table(take_samples(build_program(build), threads, SHORT_ROUNDS_PER_ROUND * rounds))
