"""The model machine counts every cache miss by CPU and node, exactly, whatever the host's load.

Its timings belong to scripts/model; nothing here asserts on one.
"""

import numpy as np
import pytest
from conftest import ONCE, PLACEMENTS, Summary, in_guest

LINE = 64
MIB = 1 << 20
SIZE = 4 * MIB
# Each has its buffers on node 1, and the lines that it writes to fill them first.
PROBES = {
    "latency": ("latency --cluster 0 --bank 1", SIZE),
    "read": ("bandwidth --scope matrix --cluster 0 --bank 1 --operation read", SIZE),
    "write": ("bandwidth --scope matrix --cluster 0 --bank 1 --operation write", 0),
    "copy": ("bandwidth --scope matrix --cluster 0 --bank 1 --operation copy", SIZE / 2),
    "triad": ("bandwidth --scope matrix --cluster 0 --bank 1 --operation triad", SIZE * 2 / 3),
}
# These use both nodes alike, and every CPU's own node fills its buffer.
SWAPPED = {
    "congestion": "congestion --pattern opposite --cores all",
    "loaded": "loaded-latency --path remote --operation read --load 100",
}
CHANNELS = "channels --assignment by-bank --access iterative"
# A static schedule gives every pass the same fractions, and the census is of the last.
POLICY = "bandwidth --scope policies --operation read --runtime pthreads --placement {}+static"


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    lines = {name: line for name, (line, _) in PROBES.items()} | SWAPPED | {"channels": CHANNELS}
    lines |= {name: POLICY.format(name) for name in PLACEMENTS.split(",")}
    # This gives what the program itself misses, beside any buffer.
    lines["nothing"] = "latency --cluster 0 --bank 0 --size 1KiB"
    script = "set -e\ncounts() { od -An -v -tu8 -w16 /run/numa-counts >$1; }\n"
    for name, line in lines.items():
        size = "" if "--size" in line else f"--size {SIZE}"
        # The program's own data then lies on node 0, and nothing moves it.
        command = f"numactl --preferred=0 {ONCE} {line} {size} --pages base --out {name}"
        script += (
            f"counts {name}.before\nrm -rf {name}\n{command} >/dev/null\ncounts {name}.after\n"
        )
    folder = tmp_path_factory.mktemp("model")
    model = ["-s", "2x2", "-d", "10", "-t", "300"]
    try:
        in_guest(folder, script, *model)
    except AssertionError as failure:
        # QEMU has been seen to hang while it boots the model.
        if "timed out" not in str(failure):
            raise
        in_guest(folder, script, *model)
    return folder


def misses(folder, name):
    """In bytes, with a row for each node's CPUs and a column for each node's memory."""
    by_cpu = np.loadtxt(folder / f"{name}.after") - np.loadtxt(folder / f"{name}.before")
    return LINE * by_cpu.reshape(2, 2, 2).sum(axis=1)
