"""The model machine counts every cache miss by CPU and node, exactly, whatever the host's load.

Its timings belong to scripts/model; nothing here asserts on one.
"""

import numpy as np
import pytest
from conftest import ONCE, PLACEMENTS, Summary, in_guest

LINE = 64
SIZE = 4 << 20
# Touching a buffer misses once in each page.
TOUCHED = SIZE * LINE / 4096
# Stacks, scratchpads, the checks of the output and the loader miss this much at most.
SLACK = 1 << 20
ONE_PATH = "--cluster 0 --bank 1"
# With the bytes that each writes to fill its buffers.
PROBES = {
    "latency": (f"latency {ONE_PATH}", SIZE),
    "read": (f"bandwidth --scope matrix {ONE_PATH} --operation read", SIZE),
    "write": (f"bandwidth --scope matrix {ONE_PATH} --operation write", 0),
    "copy": (f"bandwidth --scope matrix {ONE_PATH} --operation copy", SIZE / 2),
    "triad": (f"bandwidth --scope matrix {ONE_PATH} --operation triad", SIZE * 2 / 3),
    "congestion": ("congestion --pattern opposite --cores all", SIZE),
    "loaded-latency": ("loaded-latency --path remote --operation read --load 100", SIZE),
    "channels": ("channels --assignment by-bank --access iterative", SIZE),
}
# A static schedule gives every pass the same fractions, and the census is of the last.
POLICY = "bandwidth --scope policies --operation read --runtime pthreads --placement {}+static"

# The program runs on nodes 0 and 1 and keeps its own data on node 3, so that the first two hold
# nothing but the buffers. A sample that was taken again has missed more than it reports, so such a
# run is repeated. On a host that stays busy the last one stands.
SCRIPT = f"""set -e
aside() {{ numactl --preferred=3 --physcpubind=0-3 "$@"; }}
# The shell has already brought libc into some node's page cache.
aside cp "$(ldd /bin/sh | grep -o '/.*libc.so.6')" /tmp/
export LD_LIBRARY_PATH=/tmp
measure() {{
  for attempt in 1 2 3 4; do
    rm -rf $1
    aside od -An -v -tu8 -w32 /run/numa-counts >$1.before
    aside {ONCE} "${{@:2}}" --size {SIZE} --pages base --out $1 >/dev/null
    aside od -An -v -tu8 -w32 /run/numa-counts >$1.after
    grep -q '"retakes":[12]' $1/results.json || return 0
  done
}}
"""


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    lines = {name: line for name, (line, _) in PROBES.items()}
    lines |= {name: POLICY.format(name) for name in PLACEMENTS.split(",")}
    script = SCRIPT + "".join(f"measure {name} {line}\n" for name, line in lines.items())
    folder = tmp_path_factory.mktemp("model")
    # The counts do not depend on the delay, so it is short.
    model = ["-s", "4x2", "-d", "2", "-t", "400"]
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
    return LINE * by_cpu.reshape(4, 2, 4).sum(axis=1)[:2, :2]


@pytest.mark.parametrize("name", PROBES)
def test_a_probe_misses_the_bytes_that_it_counts(guest, name):
    found = misses(guest, name)
    counted = Summary(guest / name).value("bytes_moved")
    line, filled = PROBES[name]
    # The samples that were replaced have missed an unknown amount, which leaves the lower limits.
    slack = np.inf if Summary(guest / name).value("retakes") else SLACK
    # Bytes that a cache served, or that were counted twice, would leave the misses short.
    assert 0 <= found.sum() - filled - TOUCHED - counted < slack, found
    if ONE_PATH in line:
        assert 0 <= found[0, 1] - counted < slack / 2, found
    elif name != "channels":
        assert found[0, 1] + found[1, 0] >= counted, found


@pytest.mark.parametrize("placement", PLACEMENTS.split(","))
def test_a_placement_misses_locally_as_often_as_it_says(guest, placement):
    found = misses(guest, placement)
    said = Summary(guest / placement).value("local_fraction")
    # The data is filled by the threads that use it, or else by one thread on its own node.
    filled_alike = found.trace() / found.sum()
    filled = SIZE * (1 + Summary(guest / placement).value("retakes"))
    filled_by_one = (found.trace() - filled) / (found.sum() - filled)
    assert min(abs(filled_alike - said), abs(filled_by_one - said)) < 0.03, found
