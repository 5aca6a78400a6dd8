"""Odd machines, and the limits that a process inherits. None of this needs the corpus."""

import json
import shlex
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pytest
from conftest import ONCE, PROGRAM, execute, flat, in_guest, numagauge

needs_lstopo = pytest.mark.skipif(
    not shutil.which("lstopo-no-graphics"), reason="needs the package hwloc-nox"
)
FILE = "machine.xml"
NODE = "[numa(memory=64GB)]"
CORES = "l3:1(size=32MB) l2:4(size=1MB) core:1 pu:2"


def make(shape: str, *options: str) -> None:
    execute("lstopo-no-graphics", "--input", shape, *options, FILE)


def sparse_ids() -> None:
    make(f"pack:3 [numa(memory=64GB indexes=0,8,250)] {CORES}")


def offline_cpus() -> None:
    make(f"pack:2 {NODE} {CORES}", "--restrict", "0x0f6e")


def nodes_without_cpus() -> None:
    make(f"pack:2 {NODE} [numa(memory=16GB)] {CORES}")


def a_node_without_memory() -> None:
    make(f"pack:2 {NODE} {CORES}")
    tree = ElementTree.parse(FILE)
    (node,) = tree.findall(".//object[@type='NUMANode'][@os_index='1']")
    node.set("local_memory", "0")
    tree.write(FILE, xml_declaration=True)


def hybrid_cores() -> None:
    make(f"pack:1 {NODE} {CORES}")
    for cpus, efficiency, name in [("0x0f", 0, "IntelAtom"), ("0xf0", 1, "IntelCore")]:
        kind = ["cpukind", cpus, efficiency, 0, "CoreType", name]
        execute("hwloc-annotate", FILE, FILE, "root", *kind)


def no_shared_cache() -> None:
    make(f"pack:2 {NODE} l2:8(size=1MB) core:1 pu:1")


@needs_lstopo
@pytest.mark.parametrize(
    ("write_machine", "cores", "nodes", "words"),
    [
        (sparse_ids, 12, [0, 8, 250], "assumed, as the firmware gives none"),
        (offline_cpus, 6, [0, 1], "CPUs 1-2,5-6"),
        (nodes_without_cpus, 8, [0, 2, 1, 3], "no cluster's nearest"),
        (a_node_without_memory, 8, [0], "fidelity shared-banks"),
        (hybrid_cores, 4, [0], "CPUs 4-7: 2 cores, IntelCore CPUs 0-3: 2 cores, IntelAtom"),
        (no_shared_cache, 16, [0, 1], "reports no last-level cache"),
    ],
)
def test_an_odd_machine_is_shown_and_planned_for(
    write_machine: Callable[[], None], cores: int, nodes: list[int], words: str
) -> None:
    write_machine()
    mapping = json.loads(numagauge("topo", "--json", "--machine", FILE).stdout)
    assert mapping["machine"]["cores"] == cores
    assert [bank["node"] for bank in mapping["banks"]] == nodes
    assert words in flat(numagauge("topo", "--machine", FILE).stdout)
    for layout in ["auto", "16-srp"]:
        plan = numagauge("run", "--dry-run", "--layout", layout, "--machine", FILE).stdout
        assert "Estimate" in plan


# For each of numactl's policies, the nodes that stay usable.
POLICIES = {
    "--preferred=1": [0, 1],
    "--preferred-many=1": [0, 1],
    "--interleave=1": [0, 1],
    "--membind=1": [1],
    "--balancing --membind=1": [1],
}
INHERITED = f"""set -e
for policy in {shlex.join(POLICIES)}; do
  numactl $policy {shlex.quote(str(PROGRAM))} topo --json >"topo$policy.json"
done
# As under Slurm, the quota is the job's and the process sits in a step below it.
cd /sys/fs/cgroup
echo +cpu >cgroup.subtree_control
mkdir -p command/step
echo $$ >command/step/cgroup.procs
echo '150000 100000' >command/cpu.max
cd - >/dev/null
numactl --preferred=1 {shlex.quote(str(PROGRAM))} doctor --json >doctor.json
numactl --preferred=1 {ONCE} blur --size 64x64 --placement one-bank --out run
"""


def read_json(path: str) -> Any:
    return json.loads(Path(path).read_text())


def test_an_inherited_policy_and_quota_are_read_and_recorded(tmp_path: Path) -> None:
    in_guest(tmp_path, INHERITED, "-s", "2x2")
    for policy, nodes in POLICIES.items():
        banks = read_json(f"topo{policy}.json")["banks"]
        assert [bank["node"] for bank in banks] == nodes, policy
    findings = {check["name"]: check["finding"] for check in read_json("doctor.json")["checks"]}
    assert "preferred=1" in findings["policy"]
    assert "quota of 1.5 CPUs" in findings["container"]
    settings = read_json("run/results.json")["context"]["settings"]
    assert settings["memory_policy"] == "preferred=1"
    assert settings["cpu_quota"] == "1.5 CPUs"
