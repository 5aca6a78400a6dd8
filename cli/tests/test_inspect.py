"""`inspect` on this host. test_guest_diagnosis.py plants the findings that need several nodes."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from conftest import CPUS, PROGRAM, ROOT, execute, flat, numagauge, refusal

MIB = 1 << 20


def build_planted_process(folder):
    source = ROOT / "launch/samples/planted_process.cpp"
    execute("c++", "-pthread", source, "-o", folder / "planted")
    return folder / "planted"


@pytest.fixture(scope="module")
def planted_program(tmp_path_factory):
    return build_planted_process(tmp_path_factory.mktemp("planted"))


@pytest.fixture
def plant(planted_program):
    started = []

    def start(steps):
        started.append(subprocess.Popen([planted_program, *steps.split()], stdout=subprocess.PIPE))
        return int(started[-1].stdout.readline())

    yield start
    for process in started:
        process.kill()
        process.communicate()


def inspect(*ids):
    return json.loads(numagauge("inspect", "--json", *ids).stdout)["processes"]


def mebibytes(process, kind):
    return sum(entry["bytes"] for entry in process["memory"] if entry["kind"] == kind) // MIB


def test_it_lists_threads_and_memory(plant):
    Path("data").write_bytes(bytes(24 * MIB))
    pid = plant(f"heap=40 shared=16 file=data busy={CPUS[-1]} idle=2")
    (process,) = inspect(pid)
    assert process["pid"] == pid
    assert [thread["busy"] for thread in process["threads"]] == [False, True, False, False]
    main, spinner, *_ = process["threads"]
    assert (main["tid"], main["cpus"]) == (pid, CPUS)
    assert (spinner["name"], spinner["cpus"], spinner["cpu"]) == ("spinner", [CPUS[-1]], CPUS[-1])
    assert mebibytes(process, "anonymous") == 40
    # The test's folder may lie in a tmpfs.
    assert mebibytes(process, "shared") in (16, 40)
    assert 40 <= mebibytes(process, "shared") + mebibytes(process, "file") < 50
    assert process["mappings"][1]["name"] == str(Path("data").resolve())
    text = flat(numagauge("inspect", pid).stdout)
    assert "4 threads, 1 busy" in text
    assert "/memfd:planted (deleted) shared default" in text
    # A thread's id names its process, and a process counts once.
    assert [each["pid"] for each in inspect(spinner["tid"], f"{pid},{pid}")] == [pid]


def test_it_copes_with_many_threads_and_without_the_main_one(plant):
    pid = plant("heap=8 idle=2000 orphan=1")
    (process,) = inspect(pid)
    assert len(process["threads"]) == 2000
    assert mebibytes(process, "anonymous") >= 8
    text = numagauge("inspect", pid).stdout
    assert len(text.splitlines()) < 100
    assert "No thread was busy" in text


def test_bad_input_gets_one_message():
    assert "name at least one process" in refusal("inspect")
    assert "$(pgrep redis)" in refusal("inspect", "redis")
    assert "no process id" in refusal("inspect", 1 << 40)
    with subprocess.Popen(["true"]) as zombie:
        while ") Z" not in Path(f"/proc/{zombie.pid}/stat").read_text():
            time.sleep(0.01)
        assert "ended" in refusal("inspect", zombie.pid)
    assert "there is no process" in refusal("inspect", zombie.pid)
    # The others are still shown.
    done = numagauge("inspect", zombie.pid, os.getpid(), status=2)
    assert f"Process {os.getpid()}," in done.stdout


@pytest.mark.skipif(os.geteuid() != 0, reason="this host gives the tests no second user")
def test_it_needs_no_root_and_refuses_what_is_someone_elses():
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        program = shutil.copy(PROGRAM, folder)
        as_nobody = {"user": 65534, "cwd": folder}
        done = execute(program, "inspect", os.getpid(), status=2, **as_nobody)
        assert "someone else's" in done.stderr
        own = execute("sh", "-c", f"{program} inspect $$; true", **as_nobody)
        assert "1 thread, 0 busy" in own.stdout
