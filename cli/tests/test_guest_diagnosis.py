"""`inspect` and `profile` under a real kernel with four nodes of two CPUs, in one boot."""

import json

import pytest
from conftest import PROGRAM, in_guest
from test_inspect import MIB, build_planted_process
from test_profile import (
    Profile,
    build_patterns,
    check_c_patterns,
    check_cpp_patterns,
    check_fortran_patterns,
)

# Each case has its processes' steps, and the findings that each of them must get.
CASES = {
    "healthy": (["on=0 heap=20 on=2 heap=20 busy=0 busy=2 idle=3"], []),
    "ranks": (["busy=3", "busy=3"], ["shared-cpu"]),
    "serial": (
        ["on=0 heap=40 file=large busy=0 busy=2 busy=4 busy=6 busy=6"],
        ["shared-cpu", "memory-on-one-node", "file-on-wrong-node"],
    ),
    "remote": (["on=0 shared=40 busy=4"], ["remote-memory"]),
    "floating": (["busy=-1"], ["not-pinned"]),
    "full": (["on=6 heap=$((room - 15))"], ["node-nearly-full"]),
}
INSPECT = f"""
inspect() {{
  local name=$1 ids=() id
  shift
  for steps; do read -r id < <(exec ./planted $steps); ids+=("$id"); done
  {PROGRAM} inspect --json "${{ids[@]}}" >"$name.json"
  kill "${{ids[@]}}"
  room=$(awk '/MemFree|\\(file\\)/ {{ sum += $4 }} END {{ print int(sum / 1024) }}' \\
    /sys/devices/system/node/node3/meminfo)
}}
"""

# The balancer would move the planted arrays. Sampling is unthrottled, since an emulated fault is slow.
PROFILE = f"""
echo 0 >/proc/sys/kernel/numa_balancing
export OMP_NUM_THREADS=4 OMP_PLACES={{0}},{{2}},{{4}},{{6}} OMP_WAIT_POLICY=passive
# A busy host gets longer runs, until the samples suffice.
profile() {{
  for seconds in 10 30 90; do
    rm -rf "$1.profile"
    $before {PROGRAM} profile --no-report --overhead 100 --out "$1.profile" -- "./$1" $seconds $2
    grep -q 'too few' "$1.profile/profile.json" || break
  done
}}
"""


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guest")
    build_planted_process(folder)
    build_patterns("c", folder)
    (folder / "data").write_bytes(bytes(8 * MIB))
    (folder / "large").write_bytes(bytes(36 * MIB))
    lines = [PROFILE, "profile c data", INSPECT]
    for name, (processes, _) in CASES.items():
        lines.append(f"inspect {name} " + " ".join(f'"{steps}"' for steps in processes))
    in_guest(folder, "\n".join(lines), "-s", "4x2")
    return folder


@pytest.mark.parametrize("name", CASES)
def test_inspect_finds_what_was_planted_and_nothing_else(guest, name):
    steps, expected = CASES[name]
    processes = json.loads((guest / f"{name}.json").read_text())["processes"]
    assert len(processes) == len(steps)
    for process in processes:
        assert [finding["kind"] for finding in process["findings"]] == expected
        assert all(finding["text"] and finding["remedy"] for finding in process["findings"])


def test_inspect_names_the_nodes(guest):
    (process,) = json.loads((guest / "remote.json").read_text())["processes"]
    assert {"kind": "shared", "node": 0, "bytes": 40 * MIB} in process["memory"]
    assert [thread["node"] for thread in process["threads"]] == [0, 2]
    assert f"migratepages {process['pid']} all 2" in process["findings"][0]["remedy"]


def test_profile_measures_the_planted_patterns(guest):
    profile = Profile(guest / "c.profile")
    assert not profile.whole["predicted"]
    check_c_patterns(profile, has_huge_pages=True)
    # The profiler has moved no page.
    assert {node for _, node, _ in profile["serial"]["map"]["pages"]} == {0}
    assert {node for _, node, _ in profile["right"]["map"]["pages"]} == {0, 1, 2, 3}


@pytest.mark.slow
def test_profile_measures_cpp_and_fortran_under_exec(tmp_path):
    for language in ("cpp", "f90"):
        build_patterns(language, tmp_path)
    # The C++ program pins nothing itself. Its four threads come after the main one.
    script = f"""{PROFILE}
    profile f90
    echo never >/sys/kernel/mm/transparent_hugepage/enabled
    unset OMP_PLACES
    before="{PROGRAM} exec --placement first-touch --threads 5 --" profile cpp
    """
    in_guest(tmp_path, script, "-s", "4x2")
    check_fortran_patterns(Profile(tmp_path / "f90.profile", "f90"))
    check_cpp_patterns(Profile(tmp_path / "cpp.profile", "cpp"))
