"""A figure that may not mean what it seems to says so."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

from conftest import CPUS, ONCE, PROGRAM, Summary, execute, in_guest, needs_two_cpus, numagauge, run

FEW_OF_EACH = (
    "latency bandwidth wakeup blur dataflow --size 64KiB --pages base --scope all,barrier"
    " --operation read --design tree,pthread --placement first-touch --mapping serpentine"
    " --buffering one-end --polling direct"
)


def warnings_by_case(summary):
    rows = summary.rows(status="ok")
    return {(row["benchmark"], row["case"]): set(row["warnings"].split(";")) for row in rows}


@contextlib.contextmanager
def spinners(cpus):
    """Other processes, as far as numagauge can tell."""
    busy = [
        subprocess.Popen(["taskset", "-c", str(cpu), "sh", "-c", "while :; do :; done"])
        for cpu in cpus
    ]
    try:
        yield
    finally:
        for process in busy:
            process.kill()
            process.wait()


def test_with_a_busy_neighbour_every_case_warns():
    with spinners(CPUS):
        summary = run(FEW_OF_EACH, repetitions=3)
        numagauge(
            "advise",
            "--placement",
            "first-touch",
            "--repetitions",
            2,
            "--no-report",
            "--out",
            "advice",
            "--",
            "sleep",
            "0.2",
        )
    found = warnings_by_case(summary) | warnings_by_case(Summary("advice"))
    assert len({benchmark for benchmark, _ in found}) == 6
    assert all("disturbed" in warnings for warnings in found.values()), found
    assert "disturbed" in summary.output


def test_without_one_a_case_need_not_warn():
    # The host that runs the tests is not ours to quieten, so one clean case is enough.
    def has_clean_case():
        found = warnings_by_case(
            run("latency bandwidth --size 64KiB --scope all --pages base", repetitions=9)
        )
        return any("disturbed" not in warnings for warnings in found.values())

    assert any(has_clean_case() for _ in range(3))


@needs_two_cpus
def test_work_on_a_cpu_that_the_case_does_not_use_is_a_disturbance_too():
    with spinners(CPUS[1:]):
        summary = run(
            "latency --size 64KiB --pages base", repetitions=3, prefix=["taskset", "-c", CPUS[0]]
        )
    assert all("disturbed" in warnings for warnings in warnings_by_case(summary).values())


def test_a_run_that_is_stopped_in_every_sample_warns():
    line = "run blur --size 64KiB --placement first-touch --repetitions 3 --no-report --out out"
    with subprocess.Popen([PROGRAM, *line.split()], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            os.kill(process.pid, signal.SIGSTOP)
            time.sleep(0.01)
            os.kill(process.pid, signal.SIGCONT)
            time.sleep(0.01)
    assert all("disturbed" in warnings for warnings in warnings_by_case(Summary("out")).values())
    assert (
        max(
            entry["retakes"]
            for entry in json.loads(Path("out/results.json").read_text())["benchmarks"]
        )
        == 2
    )


def test_default_sizes_are_not_partly_cached():
    for preset in ["quick", "full"]:
        planned = numagauge(
            "run",
            "latency",
            "bandwidth",
            "congestion",
            "channels",
            "loaded-latency",
            "hierarchy",
            "blur",
            "srg",
            "stencil",
            "--preset",
            preset,
            "--dry-run",
        ).stdout
        assert "partly-cached" not in planned or "shrank" in planned


# With this the kernel gives base pages without a word, as a fragmented node does.
NO_HUGE_PAGES = """
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
int madvise(void* start, size_t bytes, int advice) {
  return syscall(SYS_madvise, start, bytes, advice == MADV_HUGEPAGE ? MADV_NOHUGEPAGE : advice);
}
"""


def test_a_quota_and_missing_huge_pages(tmp_path):
    execute("cc", "-shared", "-fPIC", "-xc", "-", "-o", "no-huge-pages.so", input=NO_HUGE_PAGES)
    script = f"""set -e
    line="{ONCE} bandwidth blur --scope all --operation read --size 16MiB --placement first-touch --pages huge"
    $line --out free
    LD_PRELOAD=./no-huge-pages.so $line --out base
    echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
    echo '200000 100000' >/sys/fs/cgroup/command/cpu.max
    $line --out quota
    """
    in_guest(tmp_path, script, "-s", "2x2")
    for folder, warning in [("base", "small-pages"), ("quota", "throttled")]:
        assert all(warning in found for found in warnings_by_case(Summary(folder)).values())
        assert not any(warning in found for found in warnings_by_case(Summary("free")).values())
