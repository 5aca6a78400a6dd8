"""The command exec, and how it pins threads on this host."""

import shutil
import signal
import sys
from pathlib import Path

import pytest
from conftest import CPUS, PROGRAM, execute, needs_two_cpus, numagauge, refusal
from samples import MPIRUN, NEXT_TOUCH, build, need, needs_dispatch

FIRST_TOUCH = [PROGRAM, "exec", "--placement", "first-touch"]
# On two CPUs, a mask that is no single CPU is the whole grant.
TWO_CPUS = ["taskset", "-c", ",".join(map(str, CPUS[:2]))]
BOTH = sorted(map(str, CPUS[:2]))


@pytest.fixture(scope="module")
def masks(tmp_path_factory):
    return build("masks", tmp_path_factory.mktemp("masks"))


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


@needs_two_cpus
@pytest.mark.parametrize("own_threads", [[], ["2"]])
def test_a_sleeping_helper_takes_no_workers_cpu(masks, own_threads):
    done = execute(*TWO_CPUS, *FIRST_TOUCH, "--threads", 2, "--", masks, *own_threads)
    assert sorted(done.stdout.split()) == BOTH


@needs_two_cpus
def test_more_workers_than_cpus_never_share_a_pin(masks):
    done = execute(*TWO_CPUS, *FIRST_TOUCH, "--", masks, 5)
    pinned = [mask for mask in done.stdout.split() if mask.isdigit()]
    assert sorted(pinned) == BOTH


@needs_two_cpus
def test_one_thread_is_pinned_but_its_children_are_not():
    script = "grep Cpus_allowed_list /proc/$$/status; env -u OMP_NUM_THREADS nproc"
    done = execute(*TWO_CPUS, *FIRST_TOUCH, "--threads", 1, "--", "sh", "-c", script)
    _, own, childs = done.stdout.split()
    assert own.isdigit() and childs == "2"


@needs_two_cpus
def test_a_static_openmp_program_is_pinned_by_its_runtime():
    program = build("static-masks", Path.cwd())
    done = execute(*TWO_CPUS, *FIRST_TOUCH, "--", program)
    assert sorted(done.stdout.split()) == BOTH and done.stderr == ""


@needs_two_cpus
def test_a_scripts_processes_do_not_pin_to_the_same_cpus(masks):
    script = f"""
import subprocess, threading
threading.Thread(target=int).start()
subprocess.run("{masks}")
"""
    done = execute(*TWO_CPUS, *FIRST_TOUCH, "--", sys.executable, "-c", script)
    assert not any(mask.isdigit() for mask in done.stdout.split())
    assert "another process of this launch" in done.stderr
    one_by_one = execute(*TWO_CPUS, *FIRST_TOUCH, "--", "sh", "-c", f"{masks}; {masks}")
    assert sorted(one_by_one.stdout.split()) == sorted(BOTH * 2)


@needs_two_cpus
def test_ranks_divide_a_mask_that_they_share(masks):
    need("mpirun")
    launch = [*TWO_CPUS, *MPIRUN.split(), "--bind-to", "none", "-n"]
    assert sorted(execute(*launch, 2, *FIRST_TOUCH, "--", masks).stdout.split()) == BOTH
    crowded = execute(*launch, 3, *FIRST_TOUCH, "--", masks)
    assert crowded.stderr.count("not pinned: 3 ranks share 2 CPUs") == 3
    assert not any(mask.isdigit() for mask in crowded.stdout.split())


@needs_two_cpus
def test_a_rank_among_unknown_others_is_not_pinned(masks):
    done = execute(*FIRST_TOUCH, "--", masks, env={"FLUX_TASK_LOCAL_ID": "1"})
    assert "not pinned: other ranks may have the same CPUs" in done.stderr
    assert not any(mask.isdigit() for mask in done.stdout.split())


def test_a_refusal_to_pin_is_reported(masks):
    done = execute(build("no-pinning", Path.cwd()), *FIRST_TOUCH, "--", masks)
    assert "not pinned: the kernel refuses" in done.stderr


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


def test_bad_input():
    assert "no such executable" in refusal("advise", "--", "./missing")
    under_exec = refusal("exec", "--placement", "interleave", "--", "srun", "-n4", "./app")
    assert "srun [ITS OPTIONS] numagauge exec" in under_exec
    assert "two dashes" in refusal("advise", "true")
    assert "no regular expression" in refusal("advise", "--metric", "(", "--", "true")
    assert "auto-next-touch" in refusal("exec", "--placement", "next-touch", "--", "true")
    assert not list(Path().iterdir())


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
