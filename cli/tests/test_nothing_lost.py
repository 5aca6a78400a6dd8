"""No command may cost the user a result or an input."""

import os
import resource
import shlex
import subprocess
from pathlib import Path

import pytest
from conftest import PROGRAM, Summary, needs_two_cpus, numagauge, refusal, run

RUN = shlex.split(
    "run latency --size 4KiB --pages base --cluster 0 --bank 0 --repetitions 3 --no-report --out out"
)
JOURNAL = Path("out/journal.jsonl")
RESULTS = Path("out/results.json")


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_an_empty_journal_does_not_replace_the_results():
    numagauge(*RUN)
    JOURNAL.write_text("")
    before = contents("out")
    assert "no journal to resume" in refusal(*RUN, "--resume")
    assert contents("out") == before
    numagauge("compare", "out")


def test_a_cut_journal_gets_its_samples_back_from_the_results():
    numagauge(*RUN)
    before = contents("out")
    lines = JOURNAL.read_text().splitlines(keepends=True)
    JOURNAL.write_text("".join(lines[:2]))
    numagauge(*RUN, "--resume")
    assert contents("out")["summary.csv"] == before["summary.csv"]
    assert len(JOURNAL.read_text().splitlines()) == len(lines)


@pytest.mark.parametrize("first_repeated_line", [0, 1])
def test_a_repeated_journal_line_counts_once(first_repeated_line):
    numagauge(*RUN)
    before = contents("out")
    lines = JOURNAL.read_text().splitlines(keepends=True)
    JOURNAL.write_text("".join(lines + lines[first_repeated_line:]))
    numagauge(*RUN, "--resume")
    assert {row["samples"] for row in Summary("out").all} == {"3"}
    assert RESULTS.read_bytes() == before["results.json"]


@pytest.mark.parametrize("file", [JOURNAL, RESULTS])
def test_deep_json_is_refused(file):
    numagauge(*RUN)
    deep = '"deep":' + "[" * 200_000 + "]" * 200_000 + ","
    file.write_text(file.read_text().replace('"format_version"', deep + '"format_version"', 1))
    if file == JOURNAL:
        RESULTS.unlink()
    assert "more than 100 levels" in refusal("compare", "out")


@pytest.mark.parametrize("command", ["topo", "run --dry-run"])
def test_deep_xml_is_refused(command):
    sets = 'cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1"'
    groups = f'<object type="Group" {sets}>' * 200_000 + "</object>" * 200_000
    machine = f'<object type="Machine" os_index="0" {sets}>{groups}</object>'
    Path("deep.xml").write_text(f'<topology version="2.0">{machine}</topology>')
    # This picks hwloc's own parser, which has no limit, even where libxml2 is installed.
    own_parser = {"HWLOC_LIBXML": "0"}
    message = refusal(*command.split(), "--machine", "deep.xml", env=own_parser)
    assert "more than 100 levels" in message


def test_a_deep_toml_key_is_refused():
    Path("deep.toml").write_text("a." * 200_000 + "a = 1")
    assert "line 1: it has more than 10000 dots" in refusal("sweep", "deep.toml")
    Path("deep.toml").write_text("a." * 10_000 + "a = 1")
    assert "unknown key" in refusal("sweep", "deep.toml")


def test_brackets_in_a_label_are_no_nesting():
    numagauge(*RUN, "--label", '\\"' + "[" * 200)
    numagauge("compare", "out")


@pytest.mark.parametrize("name", ["in.pgm", "./in.pgm", "link.pgm"])
def test_the_output_may_not_be_the_input(name):
    Path("in.pgm").write_text("P2 1 1 9 4")
    Path("link.pgm").symlink_to("in.pgm")
    assert "replace the input" in refusal("run", "blur", "--input", name, "--output", "in.pgm")
    assert Path("in.pgm").read_text() == "P2 1 1 9 4"


def test_two_applications_say_whose_output_is_kept():
    line = "--size 256x256 --placement first-touch --output"
    alone = run(f"epfilter {line} alone.pgm")
    both = run(f"epfilter blur {line} both.pgm")
    assert "--output" not in alone.output
    assert both.output.count("epfilter runs later, and replaces this result in --output") == 1
    assert Path("both.pgm").read_bytes() == Path("alone.pgm").read_bytes()


def test_no_output_replaces_a_file_of_a_run():
    numagauge(*RUN)
    before = contents("out")
    for words in [
        ["topo", "--pin", "out/machine.xml"],
        ["report", "out", "--out", "out/results.json"],
        ["compare", "out", "out", "--csv", "out/summary.csv"],
        ["compare", "out", "out", "out", "--csv", "out/summary.csv"],
    ]:
        assert "would replace" in refusal(*words)
    assert contents("out") == before


def test_an_input_whose_name_is_not_utf8_is_resumed():
    name = os.fsdecode(b"caf\xe9.pgm")
    Path(name).write_text("P2 1 1 9 4")
    line = ["run", "blur", "--input", name, "--placement", "first-touch", "--repetitions", "2"]
    ending = ["--no-report", "--resume", "--out", "out"]
    for words in [line, line, ["run"]]:
        subprocess.run([PROGRAM, *words, *ending], check=True, capture_output=True)
        assert Summary("out").rows(metric="time", samples=2)
        RESULTS.unlink()
        JOURNAL.write_bytes(b"".join(JOURNAL.read_bytes().splitlines(keepends=True)[:-1]))


@needs_two_cpus
def test_threads_that_openmp_cannot_start_skip_only_their_cases():
    summary = run(
        "blur --size 64x64 --placement first-touch --threads 1,2 --runtime openmp",
        env={"OMP_STACKSIZE": "64G"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (32 << 30, 32 << 30)),
    )
    assert summary.statuses(threads=1) == {"ok"}
    assert "cannot start 2 OpenMP threads" in summary.rows(threads=2, status="skipped")[0]["reason"]
