"""`inspect` under a real kernel with four nodes of two CPUs, in one boot."""

import json

import pytest
from conftest import PROGRAM, in_guest
from test_inspect import MIB, build_planted_process

# Each case has its processes' steps, and the findings that each of them must get.
CASES = {
    "healthy": (["on=0 heap=20 on=2 heap=20 busy=0 busy=2 idle=3"], []),
    "crowded": (["busy=1 busy=1"], ["shared-cpu"]),
    "ranks": (["busy=3", "busy=3"], ["shared-cpu"]),
    "floating": (["busy=-1"], ["not-pinned"]),
    "serial": (["on=0 heap=40 busy=0 busy=2 busy=4 busy=6"], ["memory-on-one-node"]),
    "remote": (["on=0 shared=40 busy=4"], ["remote-memory"]),
    "file": (["on=2 file=data busy=6"], ["file-on-wrong-node"]),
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


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guest")
    build_planted_process(folder)
    (folder / "data").write_bytes(bytes(36 * MIB))
    lines = [INSPECT]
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
