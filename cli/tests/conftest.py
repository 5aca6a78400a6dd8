"""What the end-to-end tests share. They use the program as its users do."""

import csv
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("NUMAGAUGE_BUILD", ROOT / "build"))
PROGRAM = BUILD / "numagauge"
CORPUS = Path(os.environ.get("NUMAGAUGE_CORPUS", ROOT.parent / "shared/corpus"))
SANDBOX = ROOT / "scripts/slurm-sandbox"
CPUS = sorted(os.sched_getaffinity(0))
CANNOT_RUN_HERE = 77
# Under CI=true every package is installed, so a skip is a failure. The exceptions are what no
# installation can supply: the corpus, and what the processor, the kernel or a container withholds.
EXPECTED_SKIPS = ("no corpus", "this host")


def registered_placements():
    if not PROGRAM.exists():
        return []
    listing = subprocess.run([PROGRAM, "list"], capture_output=True, text=True, check=True).stdout
    return re.search(r"--placement +([^;]+);", listing)[1].replace(",", " ").split()


# All but autonuma, which needs a second node and half a minute.
PLACEMENTS = ",".join(name for name in registered_placements() if name != "autonuma")
# For a shell script: one repetition, and no time spent on the page.
ONCE = f"{shlex.quote(str(PROGRAM))} run --no-report --repetitions 1"

needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="no corpus")
needs_two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="this host grants only one CPU")


def execute(*words, status=0, env=None, timeout=600, **options):
    """Runs a command, which must end with `status` unless that is None."""
    done = subprocess.run(
        [str(word) for word in words],
        capture_output=True,
        text=True,
        env={**os.environ, **(env or {})},
        timeout=timeout,
        **options,
    )
    if done.returncode == CANNOT_RUN_HERE:
        # The guest or the sandbox cannot run here, and says why after its own name.
        pytest.skip(re.sub(r"^[\w-]+: ", "", done.stderr.strip()))
    assert status is None or done.returncode == status, done.stdout + done.stderr
    return done


def numagauge(*words, **options):
    return execute(PROGRAM, *words, **options)


def refusal(*words, **options):
    """The one line that bad input gets."""
    done = numagauge(*words, status=2, **options)
    assert done.stdout == ""
    assert done.stderr.count("\n") == 1, done.stderr
    return done.stderr


def flat(text):
    return " ".join(text.split())


class Summary:
    """A run folder's summary.csv, and what the run printed."""

    def __init__(self, folder, output=""):
        self.folder = Path(folder)
        self.output = flat(output)
        with open(self.folder / "summary.csv", newline="") as file:
            self.all = list(csv.DictReader(file))

    def rows(self, **where):
        """The rows with these values, at least one. In a column's name, __ stands for a dash."""
        where = {key.replace("__", "-"): str(value) for key, value in where.items()}
        found = [row for row in self.all if all(row[k] == v for k, v in where.items())]
        assert found, f"no row with {where}"
        return found

    def values(self, metric, **where):
        return [float(row["median"]) for row in self.rows(metric=metric, **where)]

    def value(self, metric, **where):
        (only,) = self.values(metric, **where)
        return only

    def statuses(self, **where):
        return {row["status"] for row in self.rows(**where)}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks the tests that use the guest or the Slurm sandbox."""
    for item in items:
        uses_guest = {"guest", "four"} & set(item.fixturenames)
        if uses_guest or {"in_guest", "SANDBOX"} & set(item.function.__code__.co_names):
            item.add_marker(pytest.mark.emulated)


def fail_unexpected_skip(report: pytest.TestReport | pytest.CollectReport) -> None:
    if os.environ.get("CI") != "true" or not report.skipped or hasattr(report, "wasxfail"):
        return
    _file, _line, message = report.longrepr
    reason = message.removeprefix("Skipped: ")
    if not reason.startswith(EXPECTED_SKIPS):
        report.outcome = "failed"
        report.longrepr = f"unexpected skip under CI=true: {reason}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    outcome = yield
    fail_unexpected_skip(outcome.get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    outcome = yield
    fail_unexpected_skip(outcome.get_result())


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line, *words, repetitions=1, prefix=(), **options):
    """Runs benchmarks into a new folder. `line` is split at spaces, and `words` are not."""
    folder = f"run{len(list(Path().glob('run*')))}"
    flags = ["--no-report", "--repetitions", repetitions, "--out", folder]
    done = execute(*prefix, PROGRAM, "run", *line.split(), *words, *flags, **options)
    return Summary(folder, done.stdout)


def in_guest(folder, script, *options):
    """Runs a bash script under a real multi-node kernel, in `folder`."""
    (folder / "guest.sh").write_text(script)
    # The guest has a /tmp of its own, and the project may lie in the host's.
    shares = [word for path in {ROOT, BUILD.resolve()} for word in ("-p", path)]
    command = [ROOT / "scripts/guest", *shares, *options, "bash", "guest.sh"]
    return execute(*command, cwd=folder, timeout=1000)
