"""A program behaves under exec as it does alone."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD, PROGRAM, execute, flat, numagauge
from samples import (
    AWKWARD,
    NEXT_TOUCH,
    REAL,
    armed,
    build,
    needs_dispatch,
    real_program,
)

pytestmark = needs_dispatch

SCENES = [
    *("system-calls", "remapping", "own-protection", "signals", "stacks", "timer-on-a-fiber"),
    *("old-handlers", "no-interruptions", "crowd", "small-signal-stack", "stop-and-continue"),
    "shared-memory-clone",
]
# These end in another program, or in a crash, and so without a closing line of their own.
ENDINGS = {"children": 0, "own-pinning": 0, "blocked-across-exec": 0}
ENDINGS |= {"crash": -signal.SIGSEGV, "sent-crash": -signal.SIGSEGV}


def run_scene(scene, *flags, status=0):
    """Compares the output with that of a plain run, and returns the closing line."""
    plain = execute(AWKWARD, scene, status=status)
    placed = execute(*NEXT_TOUCH, *flags, "--", AWKWARD, scene, status=status, timeout=60)
    assert placed.stdout == plain.stdout
    return placed.stderr


@pytest.mark.parametrize("scene", SCENES)
def test_awkward_programs_behave_alike(scene):
    assert max(armed(run_scene(scene))) >= 31


@pytest.mark.parametrize("scene", ENDINGS)
def test_children_and_crashes_are_alike(scene):
    run_scene(scene, status=ENDINGS[scene])


@pytest.mark.parametrize("scene", ["waiting-call", "idle"])
def test_arming_after_a_delay(scene):
    assert max(armed(run_scene(scene, "--arm-after", "0.2"))) >= 31


def test_a_sleeping_thread_keeps_its_buffer_when_new_data_is_armed():
    assert max(armed(run_scene("armed-again"))) >= 90


def test_c11_threads_are_followed_like_any_others():
    assert max(armed(run_scene("c11-threads"))) >= 90


def test_a_fork_that_starts_threads_says_that_it_is_not_placed():
    lines = run_scene("threads-after-fork")
    assert "nothing was armed, since it was forked" in lines and max(armed(lines)) >= 31


def test_a_program_with_address_sanitizer_runs():
    done = execute(*NEXT_TOUCH, "--threads", 2, "--", build("sanitized", Path.cwd()), timeout=60)
    assert len(done.stdout.split()) == 2


def test_what_the_kernel_writes_beside_thread_local_data_is_spared():
    done = execute(*NEXT_TOUCH, "--", build("large-tls", Path.cwd()))
    assert done.stdout == "3\n" and max(armed(done.stderr)) >= 3


def test_calls_with_known_buffers_leave_the_rest_armed():
    plain = execute(AWKWARD, "known-calls").stdout.split()
    placed = execute(*NEXT_TOUCH, "--", AWKWARD, "known-calls").stdout.split()
    assert placed[:-1] == plain[:-1]
    assert (plain[-1], placed[-1]) == ("0", "1")


def test_a_call_that_prevents_arming_is_named():
    line = run_scene("waiting-unknown-call", "--arm-after", "0.2")
    assert "nothing was armed, since one of its threads stayed in a call of vmsplice" in line


def test_a_process_near_the_limit_of_mappings_is_not_armed():
    if int(Path("/proc/sys/vm/max_map_count").read_text()) > 2_000_000:
        pytest.skip("this host allows too many mappings to use up")
    assert re.search("nothing was armed.*vm.max_map_count", run_scene("few-mappings"))


def test_the_closing_line_goes_only_to_the_users_standard_error():
    assert run_scene("reused-standard-error") == ""
    assert Path("data").read_text() == "data\n"
    script = f"{AWKWARD} system-calls 2>errors >/dev/null"
    execute(*NEXT_TOUCH, "--", "sh", "-c", script)
    assert Path("errors").read_text() == ""

    reading, writing = os.pipe()
    os.close(reading)
    assert subprocess.run([*NEXT_TOUCH, "--", "true"], stderr=writing).returncode == 0
    os.close(writing)


def program_placements():
    listed = re.search(r"PLACEMENT ([\w, -]+);", flat(numagauge("exec", "--help").stdout))[1]
    return listed.split(", ")


@pytest.mark.parametrize("name", REAL)
def test_real_programs_give_the_same_output_under_every_placement(name):
    run = real_program(name)
    plain = run()
    placements = program_placements()
    assert "auto-next-touch" in placements and len(placements) >= 5
    for placement in placements:
        placed = run(PROGRAM, "exec", "--placement", placement, "--")
        assert placed.stdout == plain.stdout, placement
        complaints = [row for row in placed.stderr.splitlines() if not row.startswith("numagauge:")]
        assert complaints == plain.stderr.splitlines(), placement
        if placement == "auto-next-touch":
            # Arming waits for timer ticks, which a short run on a busy host may not get.
            lines = [placed.stderr]
            while min(armed(lines[-1])) < 1 and len(lines) < 3:
                lines.append(run(PROGRAM, "exec", "--placement", placement, "--").stderr)
            assert min(armed(lines[-1])) >= 1, lines


def test_the_library_needs_libc_alone():
    headers = execute("objdump", "-p", BUILD / "libexec/numagauge/libnumagauge-preload.so").stdout
    needed = re.findall(r"NEEDED +(\S+)", headers)
    assert needed
    assert all(name.startswith(("libc.", "libdl.", "libpthread.", "ld-")) for name in needed)
