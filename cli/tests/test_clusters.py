"""Runs that are stopped or killed, and Slurm."""

import csv
import json
import random
import resource
import shlex
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT, SANDBOX, Summary, execute, numagauge, refusal

RUN = [
    "run",
    "latency",
    "blur",
    "--size",
    "64KiB",
    "--pages",
    "base",
    "--repetitions",
    "6",
    "--no-report",
]


def repetitions(folder):
    lines = Path(folder, "journal.jsonl").read_text().splitlines()[1:]
    return Counter(
        (entry["benchmark"], entry["case"], entry["round"]) for entry in map(json.loads, lines)
    )


def started(*words):
    process = subprocess.Popen(
        [PROGRAM, *words], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    process.stderr.readline()
    return process


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken") / "run"
    numagauge(*RUN, "--out", folder)
    return repetitions(folder)


def test_killed_at_twenty_moments(unbroken):
    moments = random.Random(1)
    for attempt in range(20):
        with subprocess.Popen(
            [PROGRAM, *RUN, "--resume", "--out", "out"],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as process:
            time.sleep(moments.uniform(0, 0.25))
            process.kill()
        if attempt % 5 == 4 and Path("out").exists():
            with open("out/journal.jsonl", "a") as journal:
                journal.write('{"benchmark":"bl')
    assert not Path("out/summary.csv").exists()
    numagauge("run", "--resume", "--out", "out", "--no-report")
    assert repetitions("out") == unbroken
    assert set(unbroken.values()) == {1}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_stops_it_with_its_files_written(number):
    with started(*RUN, "--out", "out") as process:
        assert "another run is writing" in refusal(*RUN, "--resume", "--out", "out")
        process.send_signal(number)
        assert process.wait() == 3
    assert "unfinished" in numagauge("compare", "out").stdout
    assert Summary("out").all


def test_the_time_limit_and_what_resume_refuses(unbroken):
    Path("in.pgm").write_text("P2 1 1 9 4")
    numagauge(*RUN, "--out", "out", "--time-limit", "0.5s", status=3)
    assert "--threads was not set and is now 1" in refusal(
        *RUN, "--threads", "1", "--resume", "--out", "out"
    )
    assert "OMP_WAIT_POLICY" in refusal(
        *RUN, "--resume", "--out", "out", env={"OMP_WAIT_POLICY": "active"}
    )
    Path("other").mkdir()
    Path("other/journal.jsonl").write_text(
        Path("out/journal.jsonl").read_text().replace('"host_name":"', '"host_name":"not-')
    )
    assert "the host was not-" in refusal(*RUN, "--resume", "--out", "other")
    numagauge(*RUN, "--resume", "--out", "out")
    assert repetitions("out") == unbroken

    line = [
        "run",
        "blur",
        "--input",
        "in.pgm",
        "--repetitions",
        "1",
        "--no-report",
        "--resume",
        "--out",
        "file",
    ]
    numagauge(*line)
    Path("in.pgm").write_text("P2 1 1 9 5")
    assert "the checksum of in.pgm" in refusal(*line)


def test_a_full_disk_loses_nothing(unbroken):
    done = numagauge(
        *RUN,
        "--out",
        "out",
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (16000, 16000)),
    )
    assert "what was measured is kept" in done.stderr
    assert 0 < len(repetitions("out")) < len(unbroken)
    numagauge("compare", "out")
    numagauge(*RUN, "--resume", "--out", "out")
    assert repetitions("out") == unbroken


def test_a_dry_run_writes_nothing():
    assert (
        "Estimate: 5 cases of 6 repetitions"
        in numagauge(*RUN, "--cluster", "0", "--bank", "0", "--dry-run").stdout
    )
    assert not list(Path().iterdir())


def test_sweep_files():
    text = 'benchmarks = ["blur", "srg"]\r\nthreads = [1, [2, 4]]\r\ncounters = true\r\n'
    for encoding in ["utf-8", "utf-8-sig", "utf-16"]:
        Path("sweep.toml").write_bytes(text.encode(encoding))
        assert (
            numagauge("sweep", "sweep.toml").stdout.splitlines()[3]
            == "task004\tsrg\t--counters\t--threads\t2,4"
        )
    Path("sweep.toml").write_text("\nthread = [1]")
    assert "line 2, key 'thread'" in refusal("sweep", "sweep.toml")
    assert numagauge("sweep", ROOT / "scripts/slurm/sweep.toml").stdout.count("\n") == 4
    Path("sweep.toml").write_text(f"random-seed = {list(range(1500))}")
    assert numagauge("sweep", "sweep.toml").stdout.endswith("task1500\t--random-seed\t1499\n")


def test_slurm(unbroken):
    Path("my sweep.toml").write_text('size = ["4KiB", "8KiB", "16KiB"]')
    script = f"""
    export NUMAGAUGE={shlex.quote(str(PROGRAM))}
    submit={shlex.quote(str(ROOT / "scripts/slurm/submit"))}
    tiny="latency --pages base --repetitions 1 --no-report"
    # The sweep's three tasks then need two arrays.
    echo MaxArraySize=3 >>/etc/slurm/slurm.conf; scontrol reconfigure
    "$submit" --out typo -- latncy; echo "typo $?"
    "$submit" --out "two nodes 100%" --nodes 'node[1-2]' --partition main --wait -- $tiny --size 4KiB --label "a b"; echo "nodes $?"
    "$submit" --out array --sweep "my sweep.toml" --wait --exclusive --mem-per-cpu 100 --comment kept -- $tiny; echo "array $?"
    scontrol --oneliner show job | grep 'JobName=numagauge-report' | tail -n 1 >report-job
    "$submit" --out requeued --wait -- {" ".join(RUN[1:])} &
    until [[ $(cat requeued/journal.jsonl 2>/dev/null | wc -l) -gt 2 ]]; do sleep 0.05; done
    scancel --signal=USR1 --batch --name=numagauge
    wait $!; echo "requeued $?"
    """
    output = execute(SANDBOX, "timeout", "240", "bash", "-c", script).stdout
    assert {"typo 2", "nodes 0", "array 0", "requeued 0"} <= set(output.splitlines())
    assert not Path("typo").exists()
    report_job = Path("report-job").read_text().split()
    assert {"Comment=kept", "CPUs/Task=1", "OverSubscribe=OK"} <= set(report_job)
    assert "MinMemoryCPU=100M" not in report_job
    for node in ["node1", "node2"]:
        context = json.loads(Path("two nodes 100%", node, "results.json").read_text())["context"]
        assert (context["slurm"]["SLURMD_NODENAME"], context["label"]) == (node, "a b")
    assert [Summary(f"array/task00{n}").all[0]["size"] for n in (1, 2, 3)] == [
        "4KiB",
        "8KiB",
        "16KiB",
    ]
    assert all(
        Path(folder, "report.html").exists() for folder in ["two nodes 100%", "array", "requeued"]
    )
    with open("two nodes 100%/fleet.csv", newline="") as file:
        assert {row["host"] for row in csv.DictReader(file)} == {"node1", "node2"}
    assert "latency" in Path("requeued/comparison.txt").read_text()
    assert any(
        "stopped (User defined signal 1)" in log.read_text()
        for log in Path("requeued").glob("*.log")
    )
    assert repetitions("requeued") == unbroken
