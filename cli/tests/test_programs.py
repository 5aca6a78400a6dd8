"""exec and advise, on other people's programs."""

import json
import re
import shlex
import shutil
import signal
import sys
from pathlib import Path

import pytest
from conftest import (
    BUILD,
    CPUS,
    PROGRAM,
    Summary,
    execute,
    in_guest,
    needs_two_cpus,
    numagauge,
    refusal,
)

AWKWARD = BUILD / "launch/awkward"
SERIAL = BUILD / "launch/serial_start"
NEXT_TOUCH = [PROGRAM, "exec", "--placement", "auto-next-touch"]
SCENES = "system-calls remapping own-protection signals stacks children crash sent-crash"
LATE_SCENES = ["waiting-call", "idle"]
PYTHON = """
import hashlib, threading
data = bytearray(range(256)) * 40000
parts = {}
def work(n): parts[n] = hashlib.md5(memoryview(data)[n << 21 :]).hexdigest()
threads = [threading.Thread(target=work, args=(n,)) for n in range(4)]
[t.start() for t in threads], [t.join() for t in threads]
import numpy
print(sorted(parts.items()), numpy.frombuffer(data, "u1").sum())
"""
REAL = {
    "xz": "xz -T4 -0 --block-size=100000 -c words",
    "sort": "sort --parallel=4 -S 20M words",
    "zstd": "zstd -T4 -q -c words",
    "python": f"{sys.executable} script.py",
}

needs_dispatch = pytest.mark.skipif(
    PROGRAM.exists() and execute(*NEXT_TOUCH, "--", "true", status=None).returncode != 0,
    reason="this host lacks Syscall User Dispatch",
)


def armed(stderr):
    return float(re.search(r"armed ([\d.]+) MiB", stderr)[1])


def write_inputs(folder):
    (folder / "words").write_text("".join(f"{n * 7919 % 1000003}\n" for n in range(200000)))
    (folder / "script.py").write_text(PYTHON)


@pytest.mark.parametrize("placement", ["one-bank", "interleave", "first-touch", "autonuma"])
def test_everything_passes_through(placement):
    script = 'cat; printf "[%s]" "$@"; exit 7'
    done = numagauge(
        "exec",
        "--placement",
        placement,
        "--",
        "sh",
        "-c",
        script,
        "sh",
        "a b",
        "--",
        "--help",
        "",
        input="in",
        status=7,
    )
    assert done.stdout == "in[a b][--][--help][]"
    numagauge(
        "exec", "--placement", placement, "--", "sh", "-c", "kill -TERM $$", status=-signal.SIGTERM
    )


@needs_two_cpus
def test_threads_are_pinned_yet_see_every_cpu():
    script = """
import os, re, subprocess, threading
def look():
    real = re.search(r"Cpus_allowed_list:\\s*(\\S+)", open("/proc/thread-self/status").read())[1]
    print(real, len(os.sched_getaffinity(0)), int(subprocess.check_output("nproc")))
thread = threading.Thread(target=look)
thread.start(), thread.join(), look()
"""
    line = ["exec", "--placement", "first-touch", "--", sys.executable, "-c", script]
    worker, main = (row.split() for row in numagauge(*line).stdout.splitlines())
    assert worker[0] != main[0] and worker[0].isdigit() and main[0].isdigit()
    assert worker[1:] == main[1:] == [str(len(CPUS))] * 2
    assert execute("taskset", "-c", CPUS[1], PROGRAM, *line).stdout == f"{CPUS[1]} 1 1\n" * 2


@needs_dispatch
@pytest.mark.parametrize("scene", SCENES.split() + LATE_SCENES)
def test_behaviour_never_changes(scene):
    plain = execute(AWKWARD, scene, status=None)
    assert plain.returncode == (-signal.SIGSEGV if "crash" in scene else 0)
    late = ["--arm-after", "0.2"] if scene in LATE_SCENES else []
    placed = execute(*NEXT_TOUCH, *late, "--", AWKWARD, scene, status=plain.returncode, timeout=60)
    assert placed.stdout == plain.stdout
    assert plain.returncode or scene == "children" or armed(placed.stderr) >= 31


@needs_dispatch
@pytest.mark.parametrize("late", [[], ["--arm-after", "0.01"]])
@pytest.mark.parametrize("name", [*REAL, "java"])
def test_real_programs_give_the_same_output(name, late):
    write_inputs(Path())
    Path("Sum.java").write_text(
        "class Sum { public static void main(String[] a) { System.out.println(java.util.stream.LongStream.range(0, 5000000).parallel().boxed().reduce(0L, Long::sum)); } }"
    )
    command = REAL.get(name, "java Sum.java")
    if not shutil.which(command.split()[0]):
        pytest.skip(f"needs {name}")
    placed = execute(
        "bash",
        "-o",
        "pipefail",
        "-c",
        f"{shlex.join(map(str, NEXT_TOUCH + late))} -- {command} | md5sum",
        timeout=120,
    )
    assert placed.stdout == execute("sh", "-c", f"{command} | md5sum").stdout
    assert "auto-next-touch in" in placed.stderr


@needs_dispatch
def test_it_never_runs_unplaced_in_silence():
    assert (
        "nothing was armed, since it started no thread" in execute(*NEXT_TOUCH, "--", "ls").stderr
    )
    shutil.copy(shutil.which("true"), "setuid")
    Path("setuid").chmod(0o4755)
    assert "setuid" in refusal(*NEXT_TOUCH[1:], "--", "./setuid")
    assert "statically" in refusal(*NEXT_TOUCH[1:], "--", "/sbin/ldconfig")
    assert (
        "not pinned"
        in numagauge("exec", "--placement", "interleave", "--", "/sbin/ldconfig", "-V").stderr
    )
    if shutil.which("go"):
        assert "Go program" in refusal(*NEXT_TOUCH[1:], "--", "go", "version")
    needed = re.findall(
        r"NEEDED +(\S+)",
        execute("objdump", "-p", BUILD / "libexec/numagauge/libnumagauge-preload.so").stdout,
    )
    assert all(name.startswith(("libc.", "libdl.", "libpthread.", "ld-")) for name in needed)


def test_bad_input():
    assert "no such executable" in refusal("advise", "--", "./missing")
    assert "srun [ITS OPTIONS] numagauge exec" in refusal("advise", "--", "srun", "-n4", "./app")
    assert "two dashes" in refusal("advise", "true")
    assert "no regular expression" in refusal("advise", "--metric", "(", "--", "true")
    assert "auto-next-touch" in refusal("exec", "--placement", "next-touch", "--", "true")
    assert not list(Path().iterdir())


def test_advise_ranks_by_the_programs_figure_and_a_failure_never_wins():
    script = 'case $OMP_NUM_THREADS$NUMAGAUGE_CPUS in 1) n=10;; 2) n=20;; 1?*) n=30;; *) echo "Rate: 99"; exit 1;; esac; echo "Rate: $n"'
    line = (
        "advise --placement first-touch --threads 1,2 --higher-is-better --repetitions 6 --out out"
    )
    hooks = ["--prepare", "echo >>prepared", "--check", 'grep Rate "$NUMAGAUGE_OUTPUT"']
    done = numagauge(
        *line.split(), *hooks, "--metric", r"Rate: (\d+)", "--", "sh", "-c", script, status=1
    )
    assert "will run 25 times" in done.stderr.splitlines()[0]
    assert Summary("out").statuses(placement="first-touch", threads=2) == {"failed"}
    assert (
        len(Path("prepared").read_text())
        == 1 + 3 * 6 + 1
        == len(list(Path("out/output").glob("*.out")))
    )
    (verdict,) = json.loads(numagauge("compare", "--json", "out").stdout)["applications"]
    assert verdict["winner"] == "first-touch / 1 thread"
    command = done.stdout.splitlines()[-2].partition("timed: ")[2]
    assert execute("sh", "-c", command).stdout == "Rate: 30\n"
    assert Path("out/report.html").exists()


def test_advise_shows_the_parallel_part_and_not_a_serial_end():
    script = """
import threading, time
data = bytes(range(256)) * 200000
threads = [threading.Thread(target=time.sleep, args=(1.2,)) for _ in range(3)]
[t.start() for t in threads], [t.join() for t in threads], time.sleep(1.2)
"""
    line = "advise --placement as-is --repetitions 1 --no-report --out out --"
    numagauge(*line.split(), sys.executable, "-c", script)
    rows = [row for row in Summary("out").all if row["metric"].startswith("threads_node_")]
    assert sum(float(row["median"]) for row in rows) == 4


@pytest.fixture(scope="module", params=["linux-image-amd64", "linux-image-6.12-amd64"])
def guest(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    write_inputs(folder)
    programs = {name: command for name, command in REAL.items() if shutil.which(command.split()[0])}
    script = f"""
    export OPENBLAS_NUM_THREADS=2 OMP_WAIT_POLICY=passive
    exec="{PROGRAM} exec --placement"
    for mode in openmp pthreads; do
      $exec first-touch --threads 16 -- {SERIAL} $mode 64 >$mode-plain
      $exec auto-next-touch --threads 16 -- {SERIAL} $mode 64 &>$mode-placed
    done
    $exec auto-next-touch --threads 4 -- {SERIAL} openmp 160 &>large
    $exec auto-next-touch --threads 4 --serial-limit 32MiB -- {SERIAL} openmp 120 &>limited
    $exec auto-next-touch --threads 4 --arm-after 3 -- {SERIAL} early 32 &>late
    $exec one-bank:2 --threads 8 --bind close -- {SERIAL} openmp 8 >one-bank
    $exec interleave --threads 4 -- {SERIAL} openmp 64 >interleave
    for scene in system-calls remapping; do $exec auto-next-touch -- {AWKWARD} $scene >$scene; done
    {PROGRAM} advise --no-report --repetitions 1 --placement one-bank:3 --threads 1 --out advice -- {SERIAL} early 32
    """
    for name, command in programs.items():
        script += f"$exec auto-next-touch -- {command} >{name}.out 2>{name}.err\n"
    in_guest(folder, script, "-k", request.param)
    return folder, programs


def test_pages_follow_the_threads(guest):
    def figures(name):
        return dict(re.findall(r"(\w+)=(\S+)", (guest[0] / name).read_text()))

    for mode in ["openmp", "pthreads"]:
        assert float(figures(f"{mode}-plain")["local"]) == pytest.approx(0.25, abs=0.02)
        assert figures(f"{mode}-placed")["nodes"] == "0000111122223333"
        assert (
            45
            < float(re.search(r"moved ([\d.]+)", (guest[0] / f"{mode}-placed").read_text())[1])
            < 52
        )
    for name in ["openmp-placed", "pthreads-placed", "large", "limited", "late"]:
        assert float(figures(name)["local"]) >= 0.95, name
        assert figures(name)["value"] == "1.5"
    assert float(figures("limited")["first"]) < 0.6
    assert (figures("one-bank")["nodes"], figures("one-bank")["local"]) == ("00001111", "0.000")
    assert float(figures("interleave")["first"]) == pytest.approx(0.25, abs=0.05)


def test_programs_behave_alike_under_both_kernels(guest):
    folder, programs = guest
    for name, command in programs.items():
        execute("bash", "-c", f"{command} | cmp - {name}.out", cwd=folder)
        assert "auto-next-touch in" in (folder / f"{name}.err").read_text()
    for scene in ["system-calls", "remapping"]:
        assert (folder / scene).read_text() == execute(AWKWARD, scene).stdout
    advice = Summary(folder / "advice")
    assert advice.value("memory_node_3", placement="one-bank:3") > advice.value(
        "memory_node_0", placement="one-bank:3"
    )


@needs_two_cpus
def test_threads_of_llvms_openmp_stay_pinned():
    libraries = sorted(Path("/usr/lib").glob("llvm-*/lib/libomp.so.5")) + sorted(
        Path("/usr/lib").glob("*/libomp.so.5")
    )
    if not libraries:
        pytest.skip("needs libomp")
    script = f"""
import ctypes, glob, re
body = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
ctypes.CDLL("{libraries[0]}").GOMP_parallel(body, None, 0, 0)
for path in glob.glob("/proc/self/task/*/status"):
    print(re.search(r"Cpus_allowed_list:\\s*(\\S+)", open(path).read())[1])
"""
    masks = numagauge(
        "exec", "--placement", "first-touch", "--", sys.executable, "-c", script
    ).stdout.split()
    assert sorted(map(int, masks)) == CPUS
