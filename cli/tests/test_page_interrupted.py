"""A page that is interrupted while Python draws it leaves nothing behind."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import PROGRAM
from made_up_runs import MadeUpRun

# It draws the page as Python would, and then lingers, so that a signal finds it at work.
LINGERING_PYTHON = f"""#!/bin/sh
{sys.executable} "$@" || exit
echo $$ >pid.new && mv pid.new pid
exec sleep 60
"""


def interrupt_drawing(words, stop):
    """Gives the exit status, the messages, and the id that Python had."""
    Path("python").write_text(LINGERING_PYTHON)
    Path("python").chmod(0o755)
    env = {**os.environ, "NUMAGAUGE_PYTHON": "./python"}
    with subprocess.Popen([PROGRAM, *words], env=env, stderr=subprocess.PIPE, text=True) as program:
        while not Path("pid").exists():
            assert program.poll() is None, program.stderr.read()
            time.sleep(0.02)
        program.send_signal(stop)
        messages = program.communicate()[1]
    return program.returncode, messages, int(Path("pid").read_text())


def end_if_alive(process_id):
    try:
        os.kill(process_id, signal.SIGKILL)
    except ProcessLookupError:
        return False
    return True


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=str)
def test_report_keeps_the_old_page(stop):
    folder = MadeUpRun().save("run")
    (folder / "report.html").write_text("the old page")
    status, messages, python = interrupt_drawing(["report", folder], stop)
    was_left_running = end_if_alive(python)
    assert sorted(path.name for path in folder.iterdir()) == ["report.html", "results.json"]
    assert (folder / "report.html").read_text() == "the old page"
    if stop != signal.SIGKILL:
        assert status == 3 and "run/report.html was not written" in messages
        assert not was_left_running


def test_profile_keeps_its_result_and_its_programs_status():
    words = ["profile", "--out", "out", "--", "sh", "-c", "exit 7"]
    status, messages, python = interrupt_drawing(words, signal.SIGINT)
    assert not end_if_alive(python)
    assert [path.name for path in Path("out").iterdir()] == ["profile.json"]
    assert status == 7 and "numagauge report out" in messages
