"""Placement under a real kernel with several nodes. Times mean nothing there."""

import json
import re

import pytest
from conftest import BUILD, ONCE, PLACEMENTS, PROGRAM, Summary, in_guest

# The unit tests that have more to show on several nodes.
UNIT_SUITES = ["Queues", "Data", "MovePages", "StrayFrames"]
FOUR_NODES = f"""
{PROGRAM} topo --layout 16-srp --json >topo.json
blur="{ONCE} blur --layout 16-srp"
$blur --size 4096x8192 --pages base,huge --placement {PLACEMENTS} --out policies
$blur --size 2048x4096 --placement one-bank:2,interleave:0/2,interleave:0=3/2=1 --pages base --threads 1 --out named
$blur --size 2048x2048 --placement autonuma --runtime pthreads --threads 4 --out autonuma
numactl --preferred=1 $blur --size 512x512 --placement autonuma,first-touch --out inherited
{ONCE} srg --layout 16-srp --input B --size 128x128x128 --block 16 --placement one-bank,clustered --out srg
for suite in {" ".join(UNIT_SUITES)}; do
  {BUILD}/placement/placement_test --gtest_filter="$suite.*" >$suite.txt
done

$blur --size 2048x4096 --placement clustered,clustered+static,clustered+dynamic --out moved &
while kill -0 $! 2>/dev/null; do migratepages $! 1 3; done
wait $!; echo $? >moved.status

echo +memory >/sys/fs/cgroup/cgroup.subtree_control
echo 150M >/sys/fs/cgroup/command/memory.max
$blur --size 200MiB --out cgroup 2>cgroup.txt
echo max >/sys/fs/cgroup/command/memory.max
$blur --size 600MiB --placement one-bank --out bank 2>bank.txt
echo 4-7 >/sys/fs/cgroup/command/cpuset.cpus
echo 1-2 >/sys/fs/cgroup/command/cpuset.mems
echo never >/sys/kernel/mm/transparent_hugepage/enabled
{ONCE} blur --size 1024x1024 --placement one-bank,one-bank:1 --pages base,huge --out cpuset >cpuset.txt
"""


@pytest.fixture(scope="module")
def four(tmp_path_factory):
    folder = tmp_path_factory.mktemp("four")
    in_guest(folder, FOUR_NODES)
    return folder


def test_the_layout_maps_exactly(four):
    topo = json.loads((four / "topo.json").read_text())
    assert topo["fidelity"] == "exact"
    assert [bank["node"] for bank in topo["banks"]] == [0, 1, 2, 3]


@pytest.mark.parametrize("suite", UNIT_SUITES)
def test_unit_tests_pass_on_four_nodes(four, suite):
    output = (four / f"{suite}.txt").read_text()
    assert re.search(r"\[  PASSED  \] [1-9]", output), output
    assert "FAILED" not in output and "SKIPPED" not in output, output


@pytest.mark.parametrize("pages", ["base", "huge"])
def test_local_fractions(four, pages):
    def local(placement):
        return Summary(four / "policies").value("local_fraction", placement=placement, pages=pages)

    for placement in ["one-bank", "interleave", "serial-touch"]:
        assert local(placement) == pytest.approx(0.25, abs=0.03), placement
    for placement in ["first-touch", "replicate", "clustered"]:
        assert local(placement) >= 0.99, placement
    if pages == "huge":
        assert min(Summary(four / "policies").values("huge_fraction")) > 0.5
    # A halo row may draw one chunk of the input across each of the three borders.
    assert local("next-touch") >= (0.95 if pages == "base" else 1 - 3 * 2 / 64)


def test_region_growing_stays_with_its_pages(four):
    one_bank, clustered = Summary(four / "srg").values("local_fraction")
    assert one_bank < 0.5
    assert clustered >= 0.95


def test_named_banks_and_weights(four):
    assert Summary(four / "named").values("local_fraction") == pytest.approx(
        [0, 0.5, 0.75], abs=0.01
    )


def test_the_balancer_moves_pages(four):
    summary = Summary(four / "autonuma")
    assert summary.value("local_fraction") > 0.5
    assert summary.value("balancing_faults") > 0


def test_an_inherited_policy_leaves_the_balancer_nothing_to_decide(four):
    summary = Summary(four / "inherited")
    assert summary.statuses(placement="autonuma") == {"skipped"}
    assert summary.statuses(placement="first-touch") == {"ok"}


def test_pages_moved_from_outside_make_the_case_invalid(four):
    assert (four / "moved.status").read_text() == "1\n"
    assert all(row["median"] == "" for row in Summary(four / "moved").rows(status="invalid"))


def test_a_size_that_does_not_fit_is_refused(four):
    assert "the memory cgroup has" in (four / "cgroup.txt").read_text()
    assert "node 0 has" in (four / "bank.txt").read_text()
    assert not (four / "bank").exists()


def test_a_cpuset_without_huge_pages(four):
    summary = Summary(four / "cpuset")
    assert summary.values("local_fraction", pages="base") == [1, 0]
    assert summary.statuses(pages="huge") == {"skipped"}
    assert "Verdict: Granted 4 of 16 cores." in (four / "cpuset.txt").read_text()


def test_the_odd_shape(tmp_path):
    script = f"""
    {PROGRAM} topo --json >topo.json
    {ONCE} blur --size 2048x2048 --pages base --placement {PLACEMENTS},one-bank:2 --out auto &&
    {ONCE} blur --size 512x512 --layout 16-srp --fetch staged --out srp
    """
    in_guest(tmp_path, script, "-s", "odd")
    topo = json.loads((tmp_path / "topo.json").read_text())
    assert [bank["node"] for bank in topo["banks"]] == [0, 1, 3]
    assert [cluster["bank"] for cluster in topo["clusters"]] == [0, 1, 1]
    summary = Summary(tmp_path / "auto")
    assert summary.statuses() == Summary(tmp_path / "srp").statuses() == {"ok"}
    for placement in ["first-touch", "next-touch", "replicate", "clustered"]:
        assert summary.value("local_fraction", placement=placement) >= 0.95
    assert summary.value("local_fraction", placement="one-bank:2") == 0


def test_a_node_full_of_page_cache(tmp_path):
    # A full node keeps 16 MiB that it will not hand out, and the kernel's reclaim frees up to as
    # much again by chance. Each node's half of the working set must be well above both.
    mib_a_node = 48
    with open(tmp_path / "holes", "wb") as file:
        file.truncate(340 << 20)
    # The guest caches this folder's files only while they are open, and only what is mapped.
    read_all = "import mmap; mmap.mmap(3, 0, mmap.MAP_SHARED | mmap.MAP_POPULATE, mmap.PROT_READ)"
    script = f"""
    exec 3<holes
    for case in first-touch,base interleave,huge; do
      numactl --membind=1 /usr/bin/python3 -S -c '{read_all}'
      grep MemFree /sys/devices/system/node/node1/meminfo >>free.txt
      {ONCE} blur --size {2 * mib_a_node}MiB --placement ${{case%,*}} --pages ${{case#*,}} --out ${{case%,*}}
    done
    true
    """
    # A kernel with under 512 MiB in all turns huge pages off.
    in_guest(tmp_path, script, "-s", "2x2", "-m", "320")
    free_kib = [int(kib) for kib in re.findall(r"(\d+) kB", (tmp_path / "free.txt").read_text())]
    assert len(free_kib) == 2 and max(free_kib) < mib_a_node << 10, "the node was not full"
    assert Summary(tmp_path / "first-touch").value("local_fraction") >= 0.99
    assert Summary(tmp_path / "interleave").statuses() == {"ok"}
