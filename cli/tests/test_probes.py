import json
import os
import re
import shutil
import time

import pytest
from conftest import (
    CORPUS,
    CPUS,
    ONCE,
    PROGRAM,
    Summary,
    execute,
    in_guest,
    needs_corpus,
    needs_two_cpus,
    numagauge,
    refusal,
    run,
)

PROBES = "latency hierarchy bandwidth congestion channels loaded-latency core-to-core migration"


@needs_two_cpus
def test_every_probe_runs_or_says_why_not():
    summary = run(f"{PROBES} --size 4MiB --layout 16-srp")
    assert summary.statuses() <= {"ok", "skipped"}
    assert all(row["reason"] for row in summary.all if row["status"] == "skipped")
    for name in PROBES.split()[:-1]:
        assert "ok" in summary.statuses(benchmark=name), name
    assert len(summary.values("latency", benchmark="latency", pages="base")) == 16
    assert summary.values("numa_factor", benchmark="latency", cluster=2, bank=2, pages="base") == [
        1
    ]
    assert len(summary.values("slowdown", benchmark="congestion")) == 8
    assert summary.values("speedup", benchmark="channels", access="same") == [1] * 3
    assert "cluster \\ bank 0 1 2 3" in summary.output
    assert "levels found: L1" in summary.output


def test_a_set_of_the_scratchpads_size_is_still_a_chain_of_its_own():
    summary = run("hierarchy --size 64KiB --miss-rate 0,50 --pages base", repetitions=2)
    assert summary.statuses() == {"ok"}


def test_one_cpu_skips_what_needs_two():
    summary = run(
        "core-to-core loaded-latency congestion --size 1MiB",
        preexec_fn=lambda: os.sched_setaffinity(0, CPUS[:1]),
    )
    assert "two different CPUs" in summary.rows(benchmark="core-to-core")[0]["reason"]
    assert "second CPU" in summary.rows(benchmark="loaded-latency", path="local")[0]["reason"]
    assert "second NUMA node" in summary.rows(pattern="opposite")[0]["reason"]


def test_per_core_latency_and_bandwidth_by_placement():
    summary = run("latency --per-core --bank 1 --pages base --size 64KiB --layout 16-srp")
    assert [row["core"] for row in summary.rows(metric="latency")] == [str(n) for n in range(16)]
    summary = run(
        "bandwidth --scope policies --operation read,write,copy,triad --size 1MiB --placement replicate"
    )
    assert len(summary.values("bandwidth")) == 4


@pytest.mark.parametrize("name", PROBES.split())
def test_a_size_that_fits_no_bank_is_refused_with_the_figures(name):
    assert "to spare" in refusal("run", name, "--size", "500TiB")


def test_a_shape_is_no_size_for_a_probe():
    assert "not a size" in refusal("run", "latency", "--size", "64x64")
    assert "no bank '99999'" in refusal("run", "latency", "--bank", "99999")


@needs_corpus
def test_memory_tiers_get_a_sweep_of_weights():
    machine = CORPUS / "topologies/knl-7250-snc4-flat-v1.xml"
    assert (
        "weights=interleave:0=3/"
        in numagauge("run", "bandwidth", "--dry-run", "--machine", machine).stdout
    )


@pytest.fixture(scope="module", params=["srp16", "2s", "odd"])
def guest(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    layout = "16-srp" if request.param == "srp16" else "auto"
    script = f"""set -e
    {PROGRAM} topo --layout {layout} --json >topo.json
    run="{ONCE} --layout {layout} --size 8MiB"
    $run latency bandwidth congestion channels loaded-latency --operation copy --load 50 --pages base --out probes
    $run migration --chunk 64KiB --out migration
    """
    in_guest(folder, script, "-s", request.param)
    topo = json.loads((folder / "topo.json").read_text())
    return request.param, folder, [bank["node"] for bank in topo["banks"]]


def test_each_cell_is_where_it_says(guest):
    shape, folder, nodes = guest
    summary = Summary(folder / "probes")
    assert summary.statuses() == {"ok"}
    clusters = {"srp16": 4, "2s": 2, "odd": 3}[shape]
    for where in [{"benchmark": "latency"}, {"benchmark": "bandwidth", "scope": "matrix"}]:
        for cluster in range(clusters):
            for bank, node in enumerate(nodes):
                assert summary.value("page_node", cluster=cluster, bank=bank, **where) == node
                assert summary.value("cpu_node", cluster=cluster, bank=bank, **where) == cluster
    assert (
        summary.value("page_node", path="local") == 0 != summary.value("page_node", path="remote")
    )
    assert (shape == "odd") == any(row["scope"] == "weights" for row in summary.all)


def test_each_pattern_touches_exactly_its_banks(guest):
    shape, folder, _ = guest
    summary = Summary(folder / "probes")
    expected = {
        "srp16": [[0, 1, 2, 3], [2, 3, 0, 1], [3, 2, 1, 0], [0, 0, 0, 0]],
        "2s": [[0, 1], [1, 0], [1, 0], [0, 0]],
        "odd": [[0, 1, 1], [1, 0, 0], [1, 0, 0], [0, 0, 0]],
    }[shape]
    for pattern, nodes in zip(
        ["nearest", "vertical-swap", "opposite", "same-bank"], expected, strict=True
    ):
        for cluster, node in enumerate(nodes):
            assert summary.values(f"page_node_cluster_{cluster}", pattern=pattern) == [node] * 2
    assert summary.values("nodes_used", access="same") == [1] * 3
    assert summary.values("nodes_used", access="iterative") == [len(set(expected[0]))] * 3


def test_migration_moves_the_pages(guest):
    summary = Summary(guest[1] / "migration")
    assert summary.values("start_node") == [0] * 6
    assert summary.values("page_node") == [1] * 6


@needs_corpus
@pytest.mark.parametrize(
    "name",
    [
        "epyc-9555-2s-nps4",
        "knl-7250-snc4-flat-v1",
        "power9-2s-gpu-nodes-v1",
        "opteron-865-8s-cpuset",
    ],
)
def test_everything_plans_on_large_and_odd_machines(name):
    machine = ["--dry-run", "--machine", CORPUS / f"topologies/{name}.xml"]
    assert int(re.search(r"Estimate: .* about (\d+) s", numagauge("run", *machine).stdout)[1]) < 300
    for preset in ["full", "paper"]:
        numagauge("run", "--preset", preset, *machine)


@pytest.mark.skipif(not shutil.which("lstopo-no-graphics"), reason="needs the package hwloc-nox")
def test_2048_cpus_on_64_nodes():
    shape = "pack:16 l3:4(size=96MB) [numa(memory=64GB)] l2:16(size=1MB) core:1 pu:2"
    execute("lstopo-no-graphics", "--input", shape, "large.xml")
    plan = ["run", "--dry-run", "--machine", "large.xml"]
    quick = numagauge(*plan).stdout
    assert int(re.search(r"Estimate: .* about (\d+) s", quick)[1]) < 300
    assert "quick uses 16 of 64 clusters" in quick and "bind=close/threads=256/" in quick
    named = numagauge(*plan, "srg").stdout
    assert "srg: 12 cases" in named and named.count("threads=1024/") == 12
    pairs = numagauge(*plan, "core-to-core", "--preset", "full").stdout
    assert f"core-to-core: {256 * 255 // 2} cases" in pairs
    cpus = ",".join(map(str, range(700)))
    assert "more than 200000 cases" in refusal(*plan, "core-to-core", "--from", cpus, "--to", cpus)


@pytest.mark.skipif(not shutil.which("lstopo-no-graphics"), reason="needs the package hwloc-nox")
def test_a_thinned_matrix_keeps_both_sockets_when_ids_alternate():
    execute(
        "lstopo-no-graphics",
        "--input",
        "pack:2 [numa(memory=64GB)] core:160 pu:1(indexes=pack:core)",
        "alternating.xml",
    )
    topo = json.loads(numagauge("topo", "--json", "--machine", "alternating.xml").stdout)
    assert topo["clusters"][0]["cpus"][:3] == [0, 2, 4]
    plan = numagauge(
        "run", "core-to-core", "--preset", "full", "--dry-run", "--machine", "alternating.xml"
    ).stdout
    kept = {int(cpu) for cpu in re.findall(r"(?:from|to)=(\d+)", plan)}
    assert [len(kept & set(cluster["cpus"])) for cluster in topo["clusters"]] == [80, 80]


def test_the_estimate_that_those_limits_rest_on_is_near_the_time_taken():
    # It is no speed target. The margins are wide, and catch an estimate that has lost a term.
    line = (
        "latency bandwidth congestion channels blur --size 64MiB --placement first-touch,next-touch"
    )
    planned = numagauge("run", *line.split(), "--repetitions", 6, "--dry-run").stdout
    estimate = int(re.search(r"Estimate: .* about (\d+) s", planned)[1])
    began = time.monotonic()
    summary = run(line, repetitions=6)
    taken = time.monotonic() - began
    assert taken > estimate / 3
    # A busy host takes the CPUs away and has samples taken again, which no estimate can know of.
    is_busy = any("disturbed" in row["warnings"] for row in summary.all)
    retaken = 1 + max(summary.values("retakes"))
    assert taken < (10 if is_busy else 3) * retaken * estimate


def test_256_threads_on_a_few_cpus_finish():
    line = "bandwidth congestion channels wakeup blur srg --layout tsar --size 1MiB --threads 256"
    few = "--cluster 0 --bank 0 --operation copy --pattern opposite --access iterative --input B"
    summary = run(f"{line} {few}", preexec_fn=lambda: os.sched_setaffinity(0, CPUS[:2]))
    assert summary.statuses() == {"ok"}
