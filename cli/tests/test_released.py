"""What version 0.1.0 promised: its files open whole, and its flags, columns and keys remain.

Everything under released/ was written by that version; its README says how.
"""

import csv
import json
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from conftest import BUILD, ROOT, Summary, execute, flat, numagauge

RELEASED = Path(__file__).parent / "released"
INTERFACE = json.loads((RELEASED / "interface.json").read_text())
COMPARISONS = json.loads((RELEASED / "comparisons.json").read_text())
RUNS = sorted(path.name for path in (RELEASED / "runs").iterdir())
# Later versions may add sentences to these texts, after the released ones.
PROSE = {"verdict", "summary", "preamble"}
# A run of probes has the verdict on the machine in place of this sentence.
REPLACED = "This run has no application, so there are no placements to rank."

USES_THE_HEADER = """
#include <numagauge/placement.hpp>
using numagauge::PlacedArray;
using numagauge::Placer;
double use() {
  Placer plain("interleave");
  Placer placer(std::string("first-touch"), std::string("auto"), 2);
  PlacedArray<int> array = placer.allocate<int>(8, [](std::size_t) { return 1; });
  PlacedArray<const int> table = placer.allocate<const int>(8, [](std::size_t) { return 1; });
  array.for_each([](int*, std::size_t, std::size_t) {});
  const int* first = table.data();
  const std::size_t size = array.size();
  return array.local_fraction() + first[size - 1];
}
"""


@pytest.fixture(autouse=True)
def among_released_files(in_scratch_folder: None) -> None:
    shutil.copytree(RELEASED / "runs", ".", dirs_exist_ok=True)
    for name in ("layout.toml", "expect.toml"):
        shutil.copy(RELEASED / name, name)


def assert_kept(released: Any, now: Any, key: str = "") -> None:
    """`now` may have more keys than `released`, and nothing else may differ."""
    if isinstance(released, dict):
        for name, value in released.items():
            assert_kept(value, now[name], name)
    elif isinstance(released, list):
        for old, new in zip(released, now, strict=True):
            assert_kept(old, new, key)
    elif isinstance(released, float):
        assert now == pytest.approx(released), key
    elif key in PROSE:
        assert now.startswith(released), key
    else:
        assert now == released, key


def assert_lines_kept(released: list[str], now: str) -> None:
    rest = flat(now)
    for line in filter(None, map(flat, released)):
        if line == REPLACED:
            continue
        _, found, rest = rest.partition(line)
        assert found, f"'{line}' is gone from:\n{now}"


def key_paths(value: Any, path: str = "") -> Iterator[str]:
    """Such as /context/mapping/banks/node. Ids become N, since they differ between machines."""
    yield re.sub(r"(?<=[_/])\d+$", "N", path)
    if isinstance(value, dict):
        for key, member in value.items():
            yield from key_paths(member, f"{path}/{key}")
    elif isinstance(value, list):
        for element in value:
            yield from key_paths(element, path)


def journal(folder: str) -> list[Any]:
    return [json.loads(line) for line in Path(folder, "journal.jsonl").read_text().splitlines()]


def results(folder: str) -> Any:
    return json.loads(Path(folder, "results.json").read_text())


def columns(folder: str) -> list[str]:
    with Path(folder, "summary.csv").open(newline="") as file:
        return next(csv.reader(file))


def run_again(folder: str, out: str) -> None:
    command = journal(folder)[0]["command"]
    numagauge(*command[1 : command.index("--out")], "--out", out)


@pytest.mark.parametrize("operands", COMPARISONS)
def test_compare_says_what_it_said(operands: str) -> None:
    released = COMPARISONS[operands]
    text = numagauge("compare", *operands.split(), status=released["status"]).stdout
    assert_lines_kept(released["text"], text)
    if REPLACED in released["text"]:
        assert text.startswith("Machine: ") and REPLACED not in text
    as_json = numagauge("compare", "--json", *operands.split(), status=released["status"]).stdout
    assert_kept(released["json"], json.loads(as_json))


@pytest.mark.parametrize("folder", RUNS)
def test_the_journal_alone_gives_the_same_tables(folder: str) -> None:
    Path(folder, "results.json").unlink()
    tables = "\n".join(COMPARISONS[folder]["text"]).partition("Verdict:")[0]
    assert_lines_kept(tables.splitlines(), numagauge("compare", folder).stdout)


@pytest.mark.parametrize(
    ("folders", "words"),
    [
        ("application", "pays off against serial-touch"),
        ("advise", "Use interleave"),
        ("probe unfinished", "The topologies differ"),
        ("levels scaling unfinished", "its run is unfinished"),
    ],
)
def test_report_draws_them(folders: str, words: str) -> None:
    numagauge("report", *folders.split(), "--out", "page.html")
    assert words in Path("page.html").read_text()


def test_the_unfinished_run_resumes_and_keeps_its_samples() -> None:
    # A run resumes only on its own host and build, so this one's context replaces the released one.
    run_again("unfinished", "here")
    header, *samples = journal("unfinished")
    for key in ("host_name", "build", "settings", "room", "mapping"):
        header[key] = journal("here")[0][key]
    lines = [json.dumps(record) + "\n" for record in (header, *samples)]
    Path("unfinished/journal.jsonl").write_text("".join(lines))
    released_latency = Summary("unfinished").value("latency")

    numagauge("run", "--resume", "--out", "unfinished", "--no-report")
    assert journal("unfinished")[1 : len(lines)] == samples
    summary = Summary("unfinished")
    assert summary.value("latency") == released_latency
    assert [row["samples"] for row in summary.rows(metric="time")] == ["4", "4"]


def test_a_new_run_has_the_released_columns_and_keys() -> None:
    run_again("unfinished", "new")
    released_columns = columns("unfinished")
    assert columns("new")[: len(released_columns)] == released_columns
    for read in (journal, results):
        assert set(key_paths(read("unfinished"))) - set(key_paths(read("new"))) == set()


def test_the_pinned_layout_gives_the_same_mapping() -> None:
    line = "topo --json --machine probe/machine.xml --layout layout.toml"
    assert_kept(INTERFACE["topo"], json.loads(numagauge(*line.split()).stdout))


def test_the_doctor_keeps_its_checks_and_keys() -> None:
    checks = json.loads(numagauge("doctor", "--json").stdout)["checks"]
    assert set(INTERFACE["doctor_checks"]) <= {check["name"] for check in checks}
    assert set(INTERFACE["doctor_keys"]) <= {key for check in checks for key in check}


@pytest.mark.parametrize("command", INTERFACE["flags"])
def test_every_flag_remains(command: str) -> None:
    help_text = numagauge(command, "--help").stdout
    declared = re.findall(r"^  (?:-\w,)?(--[\w-]+)", help_text, re.MULTILINE)
    assert set(INTERFACE["flags"][command].split()) - set(declared) == set()


def test_every_benchmark_and_placement_remains() -> None:
    listed = re.findall(r"^[\w-]+", numagauge("list").stdout, re.MULTILINE)
    assert set(INTERFACE["benchmarks"]) <= set(listed)
    line = "run blur --dry-run --size 64x64 --machine probe/machine.xml --placement"
    plan = numagauge(*line.split(), ",".join(INTERFACE["placements"])).stdout
    assert re.findall(r"placement=([\w+-]+)", plan) == INTERFACE["placements"]


def test_the_installed_header_and_library_keep_their_declarations() -> None:
    Path("user.cpp").write_text(USES_THE_HEADER)
    compiler = os.environ.get("CXX", "c++")
    execute(compiler, "-std=c++20", "-fsyntax-only", "-I", ROOT / "placement/public", "user.cpp")
    library = next(BUILD.rglob("libnumagauge-placement.so"))
    exported = execute("nm", "--dynamic", "--defined-only", library).stdout
    assert [name for name in INTERFACE["symbols"] if name not in exported] == []
