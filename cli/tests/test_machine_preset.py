"""The preset `machine`: its probes, its time, reserved huge pages and the DIMMs."""

import json
import re
import shutil
import struct
import sys
from pathlib import Path

import pytest
from conftest import (
    CORPUS,
    ONCE,
    PROGRAM,
    ROOT,
    Summary,
    execute,
    in_guest,
    needs_corpus,
    needs_two_cpus,
    numagauge,
    refusal,
    run,
)

# For each mix and kind of store: the arrays that the kernel names, and the lines that the memory
# controller then carries for one line of each.
ARRAYS_AND_LINES = {
    ("read", "none"): (1, 1),
    ("3:1", "ordinary"): (3, 4),
    ("3:1", "non-temporal"): (4, 4),
    ("2:1", "ordinary"): (2, 3),
    ("2:1", "non-temporal"): (3, 3),
    ("1:1", "ordinary"): (1, 2),
    ("1:1", "non-temporal"): (2, 2),
    ("triad", "ordinary"): (3, 4),
    ("triad", "non-temporal"): (3, 3),
    ("write", "non-temporal"): (1, 1),
}
# The guest's DIMMs: two sockets with two channels each, of which the last is empty.
GUEST_SLOTS = [
    ("P0 CHANNEL A", 16),
    ("P0 CHANNEL B", 16),
    ("P1 CHANNEL A", 16),
    ("P1 CHANNEL B", 0),
]
UDEV_DAEMON = Path("/lib/systemd/systemd-udevd")


def context_of(folder):
    return json.loads((Path(folder) / "results.json").read_text())["context"]


def estimate_for(machine):
    plan = numagauge("run", "--preset", "machine", "--dry-run", "--machine", machine).stdout
    return int(re.search(r"Estimate: .* about (\d+) s", plan)[1])


@needs_two_cpus
def test_the_preset_runs_every_probe_and_counts_traffic_as_the_controller_sees_it():
    summary = run("--preset machine --size 4MiB --load 50 --memory-channels 8xDDR5-4800")
    assert summary.statuses() <= {"ok", "skipped"}
    probes = "latency bandwidth mixes loaded-latency core-to-core cache-to-cache chains"
    assert {row["benchmark"] for row in summary.rows(status="ok")} == set(probes.split())
    for order in ["sequential", "random"]:
        for (mix, stores), (arrays, lines) in ARRAYS_AND_LINES.items():
            case = {"mix": mix, "stores": stores, "order": order, "path": "local"}
            ratio = summary.value("traffic", **case) / summary.value("bandwidth", **case)
            assert ratio == pytest.approx(lines / arrays, rel=1e-3), case
    assert summary.value("misses_in_flight", chains=1, pages="base") == 1
    memory = context_of(summary.folder)["memory"]
    assert (memory["channels"], memory["speed_mts"], memory["type"]) == (8, 4800, "DDR5")
    assert (memory["source"], memory["missing"]) == ("--memory-channels", "")


def test_a_run_that_began_before_its_preset_had_a_probe_resumes_without_it():
    line = "--preset machine --size 64KiB --load 50 --mix read --chains 1 --pages base"
    folder = run(line).folder
    header, *samples = map(json.loads, (folder / "journal.jsonl").read_text().splitlines())
    header["plan"] = [planned for planned in header["plan"] if planned["name"] != "mixes"]
    kept = [sample for sample in samples if sample["benchmark"] == "latency"]
    (folder / "journal.jsonl").write_text("".join(f"{json.dumps(r)}\n" for r in [header, *kept]))
    (folder / "results.json").unlink()
    numagauge("run", "--resume", "--no-report", "--out", folder)
    measured = {row["benchmark"] for row in Summary(folder).all}
    assert measured == {planned["name"] for planned in header["plan"]}


def test_what_cannot_be_is_refused():
    assert "16xDDR5-4800" in refusal("run", "--preset", "machine", "--memory-channels", "16x64GB")
    assert "only non-temporal" in refusal("run", "mixes", "--mix", "write", "--stores", "ordinary")
    assert "unknown page kind" in refusal("run", "blur", "--pages", "hugetlb-2m")
    assert "unknown page kind" in refusal("run", "migration", "--pages", "hugetlb-2m")


@needs_corpus
@pytest.mark.parametrize(
    ("name", "vendor", "nodes_per_socket"),
    [
        ("xeon-e5-2s", "", 1),
        ("xeon-6230-2s-snc-memcache", "GenuineIntel", 2),
        ("epyc-9555-2s-nps4", "AuthenticAMD", 4),
        ("epyc-7402-2s-memoryless-node", "AuthenticAMD", 1),
        ("power9-2s-gpu-nodes-v1", "", 1),
    ],
)
def test_two_sockets_take_under_two_minutes(name, vendor, nodes_per_socket):
    machine = CORPUS / f"topologies/{name}.xml"
    assert estimate_for(machine) < 120
    facts = json.loads(numagauge("topo", "--json", "--machine", machine).stdout)["machine"]
    assert (facts["all_sockets"], facts["nodes_per_socket"]) == (2, nodes_per_socket)
    assert facts["vendor"] == vendor


@pytest.mark.skipif(not shutil.which("lstopo-no-graphics"), reason="needs the package hwloc-nox")
def test_32_nodes_take_under_five_minutes():
    shape = "pack:8 l3:4(size=96MB) [numa(memory=64GB)] l2:16(size=1MB) core:1 pu:2"
    execute("lstopo-no-graphics", "--input", shape, "large.xml")
    assert estimate_for("large.xml") < 300


def smbios_memory_device(handle, bank, gib):
    """A structure of type 17 in SMBIOS 2.7: DDR4 that is rated at 3200 MT/s, and runs at 2933."""
    dimm, ddr4, registered = 0x09, 0x1A, 1 << 13
    fields = struct.pack(
        "<BBHHHHHHBBBBBHHBBBBBIH",
        *(17, 0x22, handle, 0x1000, 0xFFFE),
        *(72, 64, gib * 1024, dimm, 0, 1, 2, ddr4, registered, 3200),
        *(0, 0, 0, 0, 2, 0, 2933),
    )
    return fields + f"DIMM 0\0{bank}\0\0".encode()


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    if not UDEV_DAEMON.exists():
        pytest.skip("needs the package udev")
    folder = tmp_path_factory.mktemp("machine")
    options = []
    for index, (bank, gib) in enumerate(GUEST_SLOTS):
        (folder / f"dimm{index}").write_bytes(smbios_memory_device(0x1100 + index, bank, gib))
        options += ["-S", f"file=dimm{index}"]
    script = f"""set -e
    export SYSTEMD_IGNORE_CHROOT=1
    {UDEV_DAEMON} --daemon --resolve-names=never
    udevadm trigger --settle /sys/class/dmi/id
    echo 8 >/sys/devices/system/node/node1/hugepages/hugepages-2048kB/nr_hugepages
    as_nobody="setpriv --reuid 65534 --regid 65534 --clear-groups"
    cp {PROGRAM} /tmp/numagauge
    $as_nobody /tmp/numagauge run --no-report --repetitions 1 latency --size 4MiB --pages hugetlb-2m,hugetlb-1g --out /tmp/pages
    cp -r /tmp/pages pages
    {ONCE} mixes cache-to-cache chains --size 2MiB --pages base --mix 2:1 --stores ordinary --path local,remote --chains 4 --bank 1 --out probes

    cd /sys/fs/cgroup
    echo +hugetlb >cgroup.subtree_control
    echo 0 >command/hugetlb.2MB.max
    cd -
    {ONCE} latency --size 4MiB --pages hugetlb-2m --bank 1 --out limited
    """
    in_guest(folder, script, "-s", "2x2", *options)
    return folder


def test_an_ordinary_user_reads_the_firmwares_dimms(guest):
    context = context_of(guest / "pages")
    memory = context["memory"]
    assert (memory["source"], memory["channels"], memory["speed_mts"]) == ("udev", 3, 2933)
    assert [(slot["socket"], slot["channel"], slot["bytes"]) for slot in memory["slots"]] == [
        (int(bank[1]), bank, gib << 30) for bank, gib in GUEST_SLOTS
    ]
    assert context["virtual_machine"]


def test_reserved_pages_are_used_where_they_are_and_asked_for_elsewhere(guest):
    summary = Summary(guest / "pages")
    assert summary.values("page_node", pages="hugetlb-2m", bank=1) == [1, 1]
    assert summary.values("huge_fraction", pages="hugetlb-2m", bank=1) == [1, 1]
    remedy = "echo 2 > /sys/devices/system/node/node0/hugepages/hugepages-2048kB/nr_hugepages"
    assert remedy in summary.rows(pages="hugetlb-2m", bank=0, status="skipped")[0]["reason"]
    # This guest's processor has no pages of 1 GiB.
    assert "has no pages of 1 GiB" in summary.rows(pages="hugetlb-1g")[0]["reason"]


def test_a_cgroups_limit_on_reserved_pages_skips_the_case(guest):
    assert "hugetlb limit" in Summary(guest / "limited").rows(status="skipped")[0]["reason"]


def test_lines_and_threads_are_where_the_cases_say(guest):
    summary = Summary(guest / "probes")
    assert summary.statuses() == {"ok"}
    for writer, reader in [(0, 1), (1, 0)]:
        for home, node in [("writer", writer), ("reader", reader)]:
            case = {"writer": writer, "reader": reader, "home": home}
            assert summary.values("page_node", **case) == [node] * 2
            assert summary.values("cpu_node", **case) == [reader] * 2
    assert summary.values("page_node", path="local") == [0, 0]
    assert summary.values("page_node", path="remote") == [1]
    assert summary.values("page_node", benchmark="chains") == [1, 1]


@pytest.mark.slow
def test_pages_of_a_gigabyte(tmp_path):
    script = f"{ONCE} latency mixes --mix triad --path remote --threads 1 --size 8MiB --pages hugetlb-1g --out pages"
    boot = ["-c", "Haswell,+pdpe1gb", "-a", "hugepagesz=1G hugepages=1:1"]
    in_guest(tmp_path, script, "-s", "2x2", "-m", "3072", *boot)
    summary = Summary(tmp_path / "pages")
    assert summary.values("page_node") == [1] * 4
    assert summary.values("huge_fraction") == [1] * 4
    assert "node0/hugepages/hugepages-1048576kB" in summary.rows(bank=0)[0]["reason"]


@pytest.mark.slow
def test_the_crosscheck_covers_every_node_locally_and_remotely(tmp_path):
    """The guest's timings mean nothing, so the two programs may well disagree."""
    command = f"{sys.executable} -B {ROOT}/scripts/crosscheck.py --program {PROGRAM}"
    script = f"{command} --operation read --size 4MiB --rounds 1; [ $? -lt 2 ]"
    table = in_guest(tmp_path, script, "-s", "2s").stdout
    rows = re.findall(r"^ +(\d) +(\d) +(\w+) +read .* (?:agree|DISAGREE)$", table, re.MULTILINE)
    assert [" ".join(row) for row in rows] == ["0 0 local", "0 1 remote", "1 1 local", "1 0 remote"]
