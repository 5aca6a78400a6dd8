"""Runs likwid-bench, for scripts/peers and scripts/crosscheck."""

import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass
class Stream:
    gigabytes_per_second: float  # of payload, as STREAM counts it
    cpus: set[int]  # those on which its threads said that they ran


def kernels() -> list[str]:
    listing = subprocess.check_output(["likwid-bench", "-a"], text=True)
    return re.findall(r"^(\w+) - ", listing, re.MULTILINE)


def stream(
    kernel: str, size: int, threads: int, passes: int, launcher: Sequence[str] = ()
) -> Stream | None:
    """Streams on the first CPUs that it may use. Gives None if the kernel does not run here."""
    work = f"N:{size // 1000}kB:{threads}"
    command = [*launcher, "likwid-bench", "-t", kernel, "-i", str(passes), "-w", work]
    # It cannot ask for huge pages itself, and should not lose for that.
    environment = {**os.environ, "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
    done = subprocess.run(command, capture_output=True, text=True, check=False, env=environment)
    rate = re.search(r"^MByte/s:\s+([\d.]+)", done.stdout, re.MULTILINE)
    if not rate or float(rate[1]) == 0:
        return None
    cpus = re.findall(r"Global Thread \d+ running on \w+ (\d+)", done.stdout)
    return Stream(float(rate[1]) / 1000, {int(cpu) for cpu in cpus})
