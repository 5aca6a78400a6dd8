"""`profile` on this host. test_guest_diagnosis.py measures on several nodes."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BUILD, PROGRAM, ROOT, execute, flat, numagauge, refusal
from samples import (
    AWKWARD,
    MPIRUN,
    NEXT_TOUCH,
    REAL,
    build,
    need,
    needs_dispatch,
    real_program,
)
from test_programs_harm import ENDINGS, SCENES

pytestmark = needs_dispatch

MIB = 1 << 20
COMPILERS = {"c": "cc", "cpp": "c++", "f90": "gfortran"}
FOUR_THREADS = {"OMP_NUM_THREADS": "4", "OMP_WAIT_POLICY": "passive"}
# Sampling is unthrottled, so that a short run on a busy host gives enough.
PROFILE = [PROGRAM, "profile", "--no-report", "--overhead", "100"]


def build_patterns(language, folder, flags="-O2 -g"):
    need(COMPILERS[language])
    source = ROOT / f"launch/samples/patterns.{language}"
    execute(COMPILERS[language], *flags.split(), "-fopenmp", source, "-o", folder / language)
    (folder / "data").write_bytes(bytes(8 * MIB))
    return folder / language


class Profile:
    """A profile.json, with the lines of the sample that it is of."""

    def __init__(self, folder, language="c"):
        self.language = language
        self.whole = json.loads(Path(folder, "profile.json").read_text())
        self.allocations = self.whole["allocations"]

    def line(self, comment):
        name = f"patterns.{self.language}"
        lines = (ROOT / "launch/samples" / name).read_text().splitlines()
        (number,) = [n for n, text in enumerate(lines, 1) if re.search(f"(//|!) {comment}$", text)]
        return f"{name}:{number}"

    def __getitem__(self, name):
        (found,) = [a for a in self.allocations if name in (a["name"], Path(a["site"]).name)]
        return found

    def check(self, name, pattern, action, fillers=None):
        found = self[name]
        assert (found["pattern"], found["advice"]["action"]) == (pattern, action), found["text"]
        assert "too few" not in found["advice"]["text"], found["text"]
        if fillers:
            assert found["first_touch"] == {"site": self.line(f"fills {name}"), "threads": fillers}


def profile_patterns(language, *flags, build_flags="-O2 -g"):
    """A host that is very busy gets longer runs, until the samples suffice."""
    program = build_patterns(language, Path.cwd(), build_flags)
    for seconds in (1, 4, 16):
        words = [*flags, "--out", f"out{seconds}", "--", program, seconds]
        done = execute(*PROFILE, *words, *["data"] * (language == "c"), env=FOUR_THREADS)
        assert done.stdout == "1\n"
        profile = Profile(f"out{seconds}", language)
        used = [a for a in profile.allocations if a["kind"] != "rest" and a["name"] != "idle"]
        if all(a["samples"]["rounds"] >= 6 for a in used):
            break
    return profile, flat(done.stderr)


def has_huge_pages():
    setting = Path("/sys/kernel/mm/transparent_hugepage/enabled")
    return setting.exists() and "[never]" not in setting.read_text()


def check_c_patterns(profile, has_huge_pages):
    profile.check("serial", "partitioned", "initialise-in-parallel", fillers=1)
    profile.check("grid", "partitioned", "initialise-in-parallel", fillers=1)
    profile.check("right", "partitioned", "none", fillers=4)
    profile.check("table", "shared", "replicate", fillers=1)
    profile.check("data", "shared", "replicate")
    profile.check("counts", "shared", "interleave", fillers=1)
    profile.check("scratch", "private", "none")
    profile.check("idle", "unused", "none", fillers=1)
    profile.check("fine", "partitioned", "smaller-pages" if has_huge_pages else "none")
    for name in ("serial", "right", "table", "counts", "scratch", "idle", "fine"):
        assert profile[name]["site"] == profile.line(name)
    assert profile.line("uses blocks") in profile["serial"]["advice"]["text"]
    assert [profile[name]["bytes"] for name in ("serial", "grid", "data")] == [8 * MIB] * 3
    assert (profile["scratch"]["blocks"], profile["scratch"]["bytes"]) == (4, 4 * MIB)
    assert [part["thread"] for part in profile["serial"]["use"]["parts"]] == [0, 1, 2, 3]
    for part in profile["serial"]["use"]["parts"]:
        assert part["thread"] / 4 <= part["from"] <= part["to"] <= (part["thread"] + 1) / 4
    assert profile["right"]["local_fraction"] > 0.9 > 0.5 > profile["serial"]["local_fraction"]
    order = [profile.allocations.index(profile[name]) for name in ("serial", "right", "idle")]
    assert order == sorted(order)


def check_cpp_patterns(profile):
    profile.check("field", "partitioned", "initialise-in-parallel")
    profile.check("weights", "shared", "replicate", fillers=1)
    profile.check("left", "partitioned", "initialise-in-parallel", fillers=1)
    profile.check("right", "partitioned", "none", fillers=4)
    for name in ("field", "weights", "left", "right"):
        assert profile[name]["site"] == profile.line(name)
    assert profile["field"]["first_touch"] == {"site": profile.line("field"), "threads": 1}
    assert "std::vector" in profile["field"]["advice"]["text"]


def check_fortran_patterns(profile):
    profile.check("u", "partitioned", "initialise-in-parallel", fillers=1)
    profile.check("v", "partitioned", "none", fillers=4)
    profile.check("tables_", "shared", "replicate")
    assert profile["u"]["site"] == profile["v"]["site"] == profile.line("both")
    assert profile.line("uses") in profile["u"]["advice"]["text"]


def test_planted_patterns_in_c_and_the_page():
    profile, text = profile_patterns("c", "--layout", "16-srp")
    check_c_patterns(profile, has_huge_pages())
    assert profile.whole["predicted"] and "a prediction for the layout 16-srp (4 nodes)" in text
    assert re.search(r"serial, 8 MiB \d+% local \(predicted\) filled by one thread at", text)

    folder = max(Path().glob("out*"), key=os.path.getmtime)
    profile.whole["allocations"] = [{**profile["serial"], "site": "<b>$x$.c:1"}]
    (folder / "profile.json").write_text(json.dumps(profile.whole))
    numagauge("report", folder)
    page = (folder / "report.html").read_text()
    assert page.count("<img") == 1 and "&lt;b&gt;$x$.c:1" in page and "<b>" not in page
    (folder / "profile.json").write_text("{}")
    assert "damaged" in refusal("report", folder)


@pytest.mark.parametrize("level", ["-O2", pytest.param("-O0", marks=pytest.mark.slow)])
def test_planted_patterns_in_cpp(level):
    check_cpp_patterns(profile_patterns("cpp", "--layout", "16-srp", build_flags=f"{level} -g")[0])


def test_planted_patterns_in_fortran_without_a_prediction():
    profile, text = profile_patterns("f90")
    assert not profile.whole["predicted"]
    if "has one node" not in text:
        pytest.skip("this host has several nodes, where the threads' places decide")
    check_fortran_patterns(profile)
    assert profile["u"]["local_fraction"] == 1


@pytest.mark.parametrize(
    ("flags", "heap", "static"), [("-O1", "main", "grid"), ("-O1 -s", r"c\+0x\w+", r"c\+0x\w+")]
)
def test_without_debug_information(flags, heap, static):
    program = build_patterns("c", Path.cwd(), flags)
    done = execute(*PROFILE, "--out", "out", "--", program, 0.1, "data", env=FOUR_THREADS)
    assert "add -g" in flat(done.stderr)
    sites = {a["kind"]: a["site"] for a in Profile("out").allocations if a["bytes"] >= 8 * MIB}
    assert re.fullmatch(heap, sites["heap"]) and re.fullmatch(static, sites["static"])


def test_few_samples_get_no_advice():
    program = build_patterns("c", Path.cwd())
    words = ["--no-report", "--overhead", "0.1", "--out", "out", "--", program, 0, "data"]
    assert "raise --overhead" in flat(numagauge("profile", *words, env=FOUR_THREADS).stderr)
    assert {a["advice"]["action"] for a in Profile("out").allocations} == {"none"}


def test_each_rank_writes_its_own_profile():
    rank = build("rank", Path.cwd())
    execute(*MPIRUN.split(), "-n", 2, "-x", "OMP_NUM_THREADS=2", *PROFILE, "--", rank)
    (job,) = Path("runs").iterdir()
    largest = [Profile(job / f"rank-{number}").allocations[0] for number in (0, 1)]
    assert largest[0]["process"] != largest[1]["process"]


@pytest.mark.parametrize("scene", [*SCENES, *ENDINGS])
def test_awkward_programs_behave_alike(scene):
    status = ENDINGS.get(scene, 0)
    plain = execute(AWKWARD, scene, status=status)
    profiled = execute(*PROFILE, "--out", "out", "--", AWKWARD, scene, status=status, timeout=90)
    assert profiled.stdout == plain.stdout
    assert any(a["samples"]["first_touches"] for a in Profile("out").allocations)


REMAP = """
import mmap, threading
area = mmap.mmap(-1, 32 << 20, flags=mmap.MAP_PRIVATE)
for start in (20, 4, 28, 12):
    area[start << 20] = start
area.resize(96 << 20)
print(area[20 << 20], area[95 << 20])
"""


def test_a_mapping_that_was_armed_before_its_first_touch_can_be_remapped():
    done = execute(*PROFILE, "--out", "out", "--", sys.executable, "-c", REMAP)
    assert done.stdout == "20 0\n"
    (area,) = [a for a in Profile("out").allocations if a["bytes"] == 96 * MIB]
    assert area["samples"]["first_touches"] == 4


def test_a_row_of_like_vectors_is_told_apart_when_the_budget_is_spent():
    lines = [f"  v{number}.resize(1 << 18);" for number in range(12)]
    names = ", ".join(f"v{number}" for number in range(12))
    source = ["#include <vector>", f"std::vector<double> {names};", "int main() {", *lines, "}"]
    Path("row.cpp").write_text("\n".join(source))
    execute("c++", "-g", "row.cpp", "-o", "row")
    numagauge("profile", "--no-report", "--overhead", "0.1", "--out", "out", "--", "./row")
    found = {(a["site"], a["name"]) for a in Profile("out").allocations if a["kind"] == "heap"}
    assert found == {(f"row.cpp:{number + 4}", f"v{number}") for number in range(12)}


IN_CI = ("jemalloc",)


@pytest.mark.parametrize(
    "name", [name if name in IN_CI else pytest.param(name, marks=pytest.mark.slow) for name in REAL]
)
def test_real_programs_give_the_same_output(name):
    run = real_program(name)
    assert run(*PROFILE, "--out", "out", "--").stdout == run().stdout
    assert Profile(next(Path("out").glob("**/profile.json")).parent).allocations


def test_a_script_keeps_its_streams_and_status():
    script = "tr a b; echo $(echo c | cat); exit 7"
    done = execute(*PROFILE, "--", "bash", "-c", script, input="a\n", status=7)
    assert done.stdout == "b\nc\n"
    assert "ended with exit status 7" in done.stderr and "No allocation" in done.stderr


COUNT_SIGNALS = """
import os, signal, time
data = bytearray(b"x") * (4 << 20)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
print(os.getpid(), flush=True)
signal.sigwaitinfo([signal.SIGTERM])
print("again" if signal.sigtimedwait([signal.SIGTERM], 0.6) else "once", flush=True)
os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_arrives_once_and_a_killed_program_leaves_its_profile(send):
    command = [*PROFILE, "--out", "out", "--", sys.executable, "-c", COUNT_SIGNALS]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
        process.stdout.readline()
        send(process.pid, signal.SIGTERM)
        assert process.stdout.read() == b"once\n"
    assert process.returncode == -signal.SIGKILL
    assert any(a["bytes"] >= 4 * MIB for a in Profile("out").allocations)


def test_what_cannot_work_is_refused_at_once():
    def refused(*words, **options):
        return refusal("profile", *words, **options)

    Path("empty.c").write_text("int main(void) { return 0; }")
    execute("cc", "-static", "empty.c", "-o", "static")
    assert "linked statically" in refused("--", "./static")
    Path("setuid").write_bytes(Path("/bin/true").read_bytes())
    Path("setuid").chmod(0o4755)
    assert "setuid" in refused("--", "./setuid")
    foreign = bytearray(Path("/bin/true").read_bytes())
    foreign[18] = 183  # the ELF header's number for AArch64
    Path("foreign").write_bytes(foreign)
    Path("foreign").chmod(0o755)
    assert "another architecture" in refused("--", "./foreign")
    assert "mpirun [ITS OPTIONS] numagauge profile" in refused("--", "mpirun", "-n", "2", "true")
    assert "put exec first" in refused("--", *NEXT_TOUCH, "--", "true")
    assert "no percentage" in refused("--overhead", "nan", "--", "true")
    assert "missing.xml" in refused("--machine", "missing.xml", "--", "true")
    assert not Path("runs").exists()
    execute(*PROFILE, "--out", "out", "--", "true")
    assert "already holds" in refused("--out", "out", "--", "touch", "ran")
    assert not Path("ran").exists()


def test_only_the_profilers_library_stands_in_for_malloc():
    def exports(name):
        return execute("nm", "-D", "--defined-only", BUILD / "libexec/numagauge" / name).stdout

    assert " malloc\n" in exports("libnumagauge-profile.so")
    assert " malloc\n" not in exports("libnumagauge-preload.so")
    assert "_Unwind" not in exports("libnumagauge-profile.so")
