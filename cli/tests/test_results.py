"""compare, report and doctor."""

import json
import os
import runpy
import shutil
import sys
from html.parser import HTMLParser
from pathlib import Path

import pandas
import pytest
from conftest import ROOT, execute, numagauge, refusal, run

LABEL = "<script>alert(1)</script> $x^$"
FILE = "=1+1 <b>$a_$.pgm"
GOOGLE_COMPARE = Path("/usr/share/benchmark/compare.py")


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    (folder / FILE).write_bytes(b"P5 64 64 255 " + bytes(range(64)) * 64)
    line = "run latency hierarchy congestion blur srg --layout 16-srp --size 64KiB --pages base --repetitions 6 --placement one-bank,clustered --out run"
    done = numagauge(
        *line.split(),
        "--label",
        LABEL,
        "--input",
        FILE,
        "--cores",
        "one",
        "--cluster",
        "0,1",
        "--miss-rate",
        "0",
        cwd=folder,
    )
    assert done.stdout.endswith("Report: run/report.html\n"), done.stderr
    return folder / "run"


def test_the_page_keeps_users_text_as_text_and_needs_nothing_else(whole):
    class Reader(HTMLParser):
        def __init__(self):
            super().__init__()
            self.tags, self.text = [], ""

        def handle_starttag(self, tag, attrs):
            self.tags.append(tag)
            assert all(
                value.startswith(("data:", "#")) for name, value in attrs if name in ("src", "href")
            )

        def handle_data(self, data):
            self.text += data

    page = Reader()
    page.feed((whole / "report.html").read_text())
    assert not {"script", "b"} & set(page.tags)
    assert page.tags.count("img") >= 10
    assert LABEL in page.text and FILE in page.text
    assert (
        page.text.index("Verdict")
        < page.text.index("Mapping")
        < page.text.index("What was not measured")
    )


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_page_opens_without_errors_or_requests(whole):
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"
    flags += " --enable-logging=stderr --user-data-dir=profile --dump-dom" + (
        " --no-sandbox" if os.geteuid() == 0 else ""
    )
    done = execute("chromium", *flags.split(), (whole / "report.html").as_uri())
    assert "Verdict" in done.stdout
    # The page's policy forbids every request, so any attempt would show on the console.
    assert "default-src 'none'" in done.stdout
    assert "CONSOLE" not in done.stderr


def test_figures_for_papers():
    folder = run("latency blur --size 64KiB").folder
    numagauge("report", folder, "--figures", "figures")
    stems = {path.stem for path in Path("figures").iterdir()}
    assert len(list(Path("figures").iterdir())) == 3 * len(stems) >= 9
    assert list(pandas.read_csv(next(Path("figures").glob("*blur*.csv")))["placement"])[:2] == [
        "one-bank",
        "first-touch",
    ]


def test_without_python_the_run_says_how_to_draw_later():
    done = numagauge(
        "run",
        "latency",
        "--size",
        "4KiB",
        "--repetitions",
        "1",
        "--out",
        "out",
        env={"NUMAGAUGE_PYTHON": "/nowhere"},
    )
    assert "numagauge report out" in done.stderr
    assert sorted(path.name for path in Path("out").iterdir()) == [
        "journal.jsonl",
        "machine.xml",
        "results.json",
        "summary.csv",
    ]


def test_pandas_reads_both_files(whole):
    summary = pandas.read_csv(whole / "summary.csv")
    assert summary["median"].dtype == float
    assert f"'{FILE}" in set(summary["input"])
    repetitions = pandas.json_normalize(
        json.loads((whole / "results.json").read_text())["benchmarks"]
    )
    assert set(repetitions.groupby("name").size()) == {6}
    assert {"page_faults", "migrations", "real_time"} <= set(repetitions)


@pytest.mark.skipif(not GOOGLE_COMPARE.exists(), reason="needs the package libbenchmark-tools")
def test_googles_compare_reads_the_results():
    folder = run("blur --size 8x8 --placement one-bank --threads 1", repetitions=9).folder
    done = execute(
        sys.executable,
        GOOGLE_COMPARE,
        "--no-color",
        "benchmarks",
        folder / "results.json",
        folder / "results.json",
    )
    assert "U Test, Repetitions: 9 vs 9" in done.stdout


def test_one_run_is_ranked(whole):
    assert "Verdict:" in numagauge("compare", whole).stdout
    applications = json.loads(numagauge("compare", "--json", whole).stdout)["applications"]
    assert [entry["benchmark"] for entry in applications] == ["blur", "srg", "srg", "srg"]
    times = [entry["median"] for entry in applications[0]["ranking"]]
    assert times == sorted(times) and applications[0]["baseline"] == "one-bank"


def edited(whole, name, change):
    results = json.loads((whole / "results.json").read_text())
    change(results)
    Path(name).mkdir()
    Path(name, "results.json").write_text(json.dumps(results))
    return name


def test_a_fleet_and_its_acceptance(whole):
    Path("fleet/node9").mkdir(parents=True)
    for number in range(4):
        edited(
            whole,
            f"fleet/node{number}",
            lambda results, n=number: results["context"].update(host_name=f"node{n}"),
        )
    assert "node9: no result" in numagauge("compare", "fleet").stdout
    numagauge("report", "fleet")
    assert "1 MISSING, 4 PASS" in Path("fleet/report.html").read_text()
    numagauge("compare", "--write-expect", "good.toml", whole)
    output = numagauge(
        "compare", "--expect", "good.toml", *sorted(Path("fleet").iterdir()), status=1
    ).stdout
    assert output.count("PASS") == 4 and output.endswith("--nodes node9\n")


@pytest.mark.parametrize("command", ["compare", "report"])
def test_bad_folders(whole, command):
    Path("empty").mkdir()
    Path("cut").mkdir()
    Path("cut/results.json").write_text((whole / "results.json").read_text()[:5000])
    assert "does not exist" in refusal(command, "nowhere")
    assert "not a run folder" in refusal(command, "empty")
    assert "is damaged" in refusal(command, whole, "cut")
    assert "newer numagauge" in refusal(
        command, edited(whole, "newer", lambda r: r["context"].update(format_version=2))
    )
    assert "is damaged" in refusal(
        command, edited(whole, "odd", lambda r: r["context"].update(mapping=3))
    )


def test_the_doctor_gives_a_command_for_each_warning():
    checks = json.loads(numagauge("doctor", "--json").stdout)["checks"]
    assert (
        " ".join(check["name"] for check in checks)
        == "balancing thp governor load cpuset policy container memory tiering counters"
    )
    assert all(check["fix"] for check in checks if check["status"] != "ok")


def test_a_bar_without_a_result_says_so(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "results/report")
    bars = runpy.run_path(str(ROOT / "results/report/plots.py"))["bars"]
    series = [{"label": "", "points": [{"y": 2.0, "low": 1.0, "high": 3.0}, None]}]
    block = {"metric": "time", "unit": "s", "x_axis": "x", "x_values": ["ran", "skipped"]}
    texts = bars({**block, "series": series}).axes[0].texts
    assert [text.get_text().strip() for text in texts] == ["2.00", "no result"]
