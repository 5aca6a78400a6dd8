"""Whether recipes put threads, pages and files where they say, under a real kernel.

The guest has two sockets. Each is a node, with two cores of two CPUs: 0-1 and 2-3, then 4-5 and 6-7.
"""

import json
import re
import tempfile
from pathlib import Path

import pytest
from conftest import PROGRAM, SANDBOX, Summary, execute, in_guest
from samples import MPIRUN, build, need

WEIGHTS = "/sys/kernel/mm/mempolicy/weighted_interleave"
PROLOGUE = f"""
export OMP_WAIT_POLICY=passive
echo 0 >/proc/sys/kernel/numa_balancing
advise() {{ {PROGRAM} advise --repetitions 1 --no-report --out "$@" >$1.text 2>&1; }}
# Runs the same launch through exec, and through its recipe.
both() {{
  {PROGRAM} exec "${{@:2}}" >$1.exec
  {PROGRAM} exec --dry-run "${{@:2}}" >$1.sh
  sh $1.sh >$1.recipe
}}
"""
CORES = ["0-1", "2-3", "4-5", "6-7"]


def ranks_in(path):
    return sorted(map(json.loads, path.read_text().splitlines()), key=lambda rank: rank["rank"])


def shares(pages):
    """Of the two nodes, from a line of numa_maps."""
    counts = [int(dict(re.findall(r"N(\d)=(\d+)", pages)).get(node, 0)) for node in "01"]
    return pytest.approx([count / sum(counts) for count in counts], abs=0.07)


def boot(folder, script):
    need("numactl")
    need("mpirun")
    build("where", folder)
    # The guest keeps files in its page cache only outside of /tmp and the shared folders.
    with tempfile.NamedTemporaryFile(dir="/var/tmp") as on_disk:
        Path(on_disk.name).write_bytes(b"x" * (8 << 20))
        whole = f"{PROLOGUE}\ndisk={on_disk.name}\n{script}"
        in_guest(folder, whole, "-s", "2s", "-k", "linux-image-6.12-amd64")
    return folder


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("advise")
    # QEMU's own devices belong to no node, so hwloc is told of a GPU on the second socket.
    need("lstopo")
    machine = execute("lstopo", "--input", "pack:2 [numa] core:2 pu:2", "--of", "xml").stdout
    second_socket = re.findall(r'<object type="Package".*?>', machine)[1]
    gpu = '<object type="PCIDev" pci_busid="0000:81:00.0" pci_type="0302 [10de:1db1] [0000:0000] a1"/>'
    (folder / "gpu.xml").write_text(machine.replace(second_socket, second_socket + gpu))
    script = f"""
    HWLOC_XMLFILE=gpu.xml HWLOC_THISSYSTEM=1 both near --near gpu --threads cores -- ./where
    both socket --placement one-socket:1 --threads cpus -- ./where
    both preferred --placement preferred:1 --threads cores --pages base -- ./where
    {PROGRAM} exec --placement interleave:0=3/1=1 -- true 2>refusal
    echo 6 >{WEIGHTS}/node0; echo 2 >{WEIGHTS}/node1
    both weights --placement interleave:0=3/1=1 --pages base -- ./where

    numactl --membind=1 cat $disk >/dev/shm/table
    advise disk --placement first-touch,interleave --threads 2 -- ./where 0.3 $disk
    ./where 0 $disk >disk.after
    advise tmpfs --placement first-touch,one-socket --threads 2 -- ./where 0.3 /dev/shm/table
    advise mpi --ranks 2 --threads cores --placement interleave -- {MPIRUN} -np {{ranks}} ./where
    """
    return boot(folder, script)


@pytest.mark.parametrize("way", ["exec", "recipe"])
def test_the_new_placements(guest, way):
    (socket,) = ranks_in(guest / f"socket.{way}")
    assert socket["threads"] == ["4", "5", "6", "7"]
    assert socket["array"].startswith("bind:1") and shares(socket["array"]) == [0, 1]

    (near,) = ranks_in(guest / f"near.{way}")
    assert [mask[0] for mask in near["threads"]] == ["4", "6"] and shares(near["array"]) == [0, 1]

    (preferred,) = ranks_in(guest / f"preferred.{way}")
    assert [mask[0] for mask in preferred["threads"]] == ["0", "2", "4", "6"]
    assert preferred["array"].startswith("prefer:1") and shares(preferred["array"]) == [0, 1]
    assert preferred["only_base_pages"] and not socket["only_base_pages"]

    (weights,) = ranks_in(guest / f"weights.{way}")
    assert shares(weights["array"]) == [0.75, 0.25]
    assert f"echo 3 > {WEIGHTS}/node0" in (guest / "refusal").read_text()


def file_shares(guest, run, rival):
    (rank,) = ranks_in(guest / run / "output" / f"{rival}.1.out")
    return shares(rank["file"])


def test_a_cached_file_follows_each_placement_and_ends_as_it_was(guest):
    assert file_shares(guest, "disk", "as-is") == [0, 1]
    assert file_shares(guest, "disk", "interleave") == [0.5, 0.5]
    assert file_shares(guest, "disk", "first-touch") == [0.5, 0.5]
    assert shares(ranks_in(guest / "disk.after")[0]["file"]) == [0, 1]
    assert "files-not-placed" not in (guest / "disk.text").read_text()


def test_a_file_on_tmpfs_is_moved_or_said_not_to_be(guest):
    assert file_shares(guest, "tmpfs", "one-socket") == [1, 0]
    assert file_shares(guest, "tmpfs", "as-is") == [0, 1]
    assert file_shares(guest, "tmpfs", "first-touch") == [0, 1]
    rows = Summary(guest / "tmpfs").all
    assert {row["placement"] for row in rows if "files-not-placed" in row["warnings"]} == {
        "first-touch"
    }


def test_open_mpi_fills_the_machine_with_the_placement_in_each_rank(guest):
    ranks = ranks_in(guest / "mpi/output/interleave.1.out")
    assert [rank["threads"] for rank in ranks] == [CORES[:2], CORES[2:]]
    assert all(shares(rank["array"]) == [0.5, 0.5] for rank in ranks)


# What each launcher's ranks must get, by the name of the rival's output.
RANK_MASKS = {
    "first-touch---1-rank---cores": [CORES],
    "first-touch---4-ranks---cores": [[core] for core in CORES],
    "first-touch---4-ranks---SMT": [[core[0], core[2]] for core in CORES],
    "one-socket-1---1-rank---cores": [CORES[2:]],
}


@pytest.mark.slow
@pytest.mark.parametrize("launcher", ["mpirun", "srun"])
def test_each_ranks_mask_and_memory_are_as_the_recipe_says(tmp_path, launcher):
    command = f"{MPIRUN} -np" if launcher == "mpirun" else "srun -n"
    (tmp_path / "job.sh").write_text(f"""#!/bin/bash
    {PROLOGUE}
    advise fill --ranks 1,4 --placement first-touch,one-socket:1 -- {command} {{ranks}} ./where
    advise socket --ranks 2 --threads cores --placement one-socket:1,auto-next-touch -- {command} {{ranks}} ./where 12
    """)
    in_job = f"{SANDBOX} sbatch --wait --exclusive --nodes=1 --output=log job.sh"
    boot(tmp_path, "bash job.sh" if launcher == "mpirun" else in_job)

    for rival, masks in RANK_MASKS.items():
        ranks = ranks_in(tmp_path / "fill/output" / f"{rival}.1.out")
        assert [rank["threads"] for rank in ranks] == masks, rival
        for rank in ranks:
            on_first = sum(mask[0] < "4" for mask in rank["threads"]) / len(rank["threads"])
            assert shares(rank["array"]) == [on_first, 1 - on_first], rival
    assert Summary(tmp_path / "fill").statuses(placement="one-socket:1", ranks=4) == {"skipped"}

    ranks = ranks_in(tmp_path / "socket/output/one-socket-1.1.out")
    assert [rank["threads"] for rank in ranks] == [["4-5"], ["6-7"]]
    assert all(rank["array"].startswith("bind:1") for rank in ranks)
    ranks = ranks_in(tmp_path / "socket/output/auto-next-touch.1.out")
    assert [rank["threads"] for rank in ranks] == [["0", "2"], ["4", "6"]]
    # The columns cover both ranks, also where a daemon has started them.
    summary = Summary(tmp_path / "socket")
    for family in ["threads_node", "memory_node"]:
        first, second = (
            summary.value(f"{family}_{node}", placement="auto-next-touch") for node in "01"
        )
        assert first / (first + second) == pytest.approx(0.5, abs=0.1), family
