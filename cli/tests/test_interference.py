import os
from pathlib import Path

import pytest
from conftest import (
    CPUS,
    ONCE,
    ROOT,
    Summary,
    execute,
    in_guest,
    needs_two_cpus,
    numagauge,
    refusal,
    run,
)


@needs_two_cpus
def test_the_papers_cases_by_name():
    summary = run("A1 A2 A3 A4 --size 64KiB --scope sizes --aggressors 0,1")
    for scenario in ["A1", "A2", "A3", "A4"]:
        assert len(summary.values("latency", scenario=scenario)) == 8
        assert min(summary.values("aggressor_bandwidth", scenario=scenario, aggressors=1)) > 0


@needs_two_cpus
def test_a_budget_is_used_and_not_exceeded():
    summary = run("interference --budget 0.25,500MB/s,1 --size 1MiB --aggressors 1", repetitions=3)
    assert [row["budget"] for row in summary.rows(metric="slowdown")] == ["0.25", "0.5", "1"]
    assert all(0.6 < used < 1.1 for used in summary.values("budget_used"))
    assert "Verdict" in summary.output


def test_a_place_that_the_machine_lacks_is_skipped():
    summary = run(
        "interference --scope neighbours --size 1MiB",
        preexec_fn=lambda: os.sched_setaffinity(0, CPUS[:1]),
    )
    assert summary.statuses() == {"skipped"}
    assert "SMT sibling" in summary.rows(neighbour="sibling")[0]["reason"]


def test_stride_and_wakeup():
    summary = run("stride wakeup --size 1MiB --layout 16-srp --threads 2,3,16")
    assert len(summary.values("latency", benchmark="stride")) == 13
    assert len(summary.values("waker_cost")) == 6
    assert len(summary.values("latency", scope="barrier")) == 15
    assert "no multiple of 4" in refusal("run", "stride", "--stride", "6")


@pytest.fixture
def pocl():
    env = {"POCL_CACHE_DIR": str(Path("cache").resolve())}
    if numagauge("run", "B1", "--device", "cpu", "--dry-run", status=None, env=env).returncode:
        pytest.skip("needs PoCL")
    return env


@needs_two_cpus
def test_the_device_cases_on_pocl(pocl):
    summary = run(
        "B1 B2 C1 C2 --scenario combined --device cpu --size 1KiB,2MiB --bank 0 --aggressors 1",
        env=pocl,
    )
    assert summary.statuses() == {"ok"}
    assert {row["scenario"] for row in summary.all} == {"B1", "B2", "C1", "C2", "combined"}
    assert len(summary.values("device_bandwidth", scenario="C1")) == 4
    assert summary.rows(metric="additivity") and summary.rows(
        metric="host_page_node", activity="svm"
    )
    assert all("(a CPU device)" in row["device"] for row in summary.all)
    for activity, mebibytes in [("pinned", 2), ("fill", 2), ("kernel", 4)]:
        case = {"scenario": "C1", "activity": activity}
        gigabytes = summary.value("device_bandwidth", **case) * summary.value("time", **case)
        assert gigabytes == pytest.approx(mebibytes * 2**20 / 1e9)
    assert summary.rows(metric="host_page_node", activity="pinned")


@needs_two_cpus
def test_a_discrete_device_runs_only_what_reaches_the_hosts_memory(pocl):
    execute("cc", "-shared", "-fPIC", "-o", "discrete.so", ROOT / "cli/tests/discrete_device.c")
    env = {**pocl, "LD_PRELOAD": "./discrete.so"}
    line = "C1 --device cpu --size 1MiB --bank 0 --aggressors 1"
    summary = run(line, env=env)
    assert summary.statuses(activity="pinned") == {"ok"}
    for activity in ["kernel", "svm", "fill"]:
        assert "device's own memory" in summary.rows(activity=activity)[0]["reason"]
    control = run(line, "--activity", "fill", env=env)
    assert control.statuses() == {"ok"} and "are controls" in control.output


def test_without_a_device_the_cases_are_skipped():
    summary = run("device-interference --size 1KiB", env={"OCL_ICD_VENDORS": str(Path().resolve())})
    assert summary.statuses() == {"skipped"}
    assert "OpenCL" in summary.all[0]["reason"]


def test_each_aggressor_is_where_its_label_says(tmp_path):
    # In this shape CPUs 0 and 1 are siblings, 2 shares their cache, and 4 is on the other node.
    in_guest(
        tmp_path, f"{ONCE} A4 --scope neighbours --aggressors 1 --size 1MiB --out out", "-s", "2s"
    )
    summary = Summary("out")
    for neighbour, cpu, cpu_node, page_node in [
        ("sibling", 1, 0, 0),
        ("same-cache", 2, 0, 0),
        ("remote-same-bank", 4, 1, 0),
        ("remote-own-bank", 4, 1, 1),
    ]:
        found = [
            summary.value(f"aggressor_{name}", neighbour=neighbour)
            for name in ["cpu", "cpu_node", "page_node"]
        ]
        assert found == [cpu, cpu_node, page_node]
    assert summary.statuses(neighbour="same-bank") == {"skipped"}
