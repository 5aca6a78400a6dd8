"""compare, report, doctor and the counters."""

import json
import os
import runpy
import shutil
import sys
from html.parser import HTMLParser
from pathlib import Path

import pandas
import pytest
from conftest import BUILD, ONCE, ROOT, Summary, execute, in_guest, numagauge, refusal, run

LABEL = "<script>alert(1)</script> $x^$"
FILE = "=1+1 <b>$a_$.pgm"
GOOGLE_COMPARE = Path("/usr/share/benchmark/compare.py")

# Stands in for the helper, with a local stream that reads ten times too much.
FAKE_LIKWID = """#!{python}
import os, sys
line = open(3, "r+b", 0)
say = lambda text: line.write(text.encode() + b"\\n")
say("ready\\tzen2\\tMEM\\tNUMA\\tCPI")
names = {{"NUMA": ["Local data volume [GBytes]", "Remote data volume [GBytes]"], "MEM": ["Memory data volume [GBytes]"], "CPI": ["CPI"]}}
for count, request in enumerate(line):
    verb, group = request.decode().split()
    if count == int(os.environ.get("DIE_AT", -1)):
        os.abort()
    values = ["\\t" + " ".join(["9000"] * len(sys.argv[2:]))] * len(names[group])
    say("ok" + {{"add": "\\t" + "\\t".join([group, *names[group]]), "start": "", "stop": "".join(values)}}[verb])
"""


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
                value.startswith("data:") for name, value in attrs if name in ("src", "href")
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
    folder = run("latency blur --size 64KiB --pages base").folder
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
    assert "node9: no result" in Path("fleet/report.html").read_text()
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


@pytest.fixture
def fake_likwid():
    Path("likwid").write_text(FAKE_LIKWID.format(python=sys.executable))
    Path("likwid").chmod(0o755)
    return {"NUMAGAUGE_LIKWID_HELPER": str(Path("likwid").resolve())}


def test_counters_come_from_extra_repetitions(fake_likwid):
    summary = run(
        "blur --size 64x64 --placement one-bank --counter-group CPI", repetitions=2, env=fake_likwid
    )
    assert summary.rows(metric="time")[0]["samples"] == "2"
    assert summary.value("remote_share") == 0.5
    assert summary.value("likwid_cpi_cpi") == 9000
    assert "memory_bandwidth (unreliable)" in summary.output and "whole socket" in summary.output
    assert "did you mean 'CPI'" in refusal("run", "blur", "--counter-group", "CPU", env=fake_likwid)


@pytest.mark.parametrize("die_at", ["0", "11"])
def test_the_run_goes_on_when_likwid_dies(fake_likwid, die_at):
    line = "run blur --size 64x64 --counters --repetitions 1 --no-report --out out"
    assert (
        numagauge(*line.split(), env={**fake_likwid, "DIE_AT": die_at}).stderr.count("likwid died")
        == 1
    )
    assert Summary("out").statuses() == {"ok"}


@pytest.mark.skipif(
    not (BUILD / "libexec/numagauge/numagauge-likwid").exists(), reason="built without likwid"
)
def test_the_real_likwid_in_the_guest(tmp_path):
    script = f"{ONCE} blur --size 256x256 --threads 2 --placement first-touch --counter-group CPI --out out"
    done = in_guest(tmp_path, script, "-s", "2s", "-m", "256", "-c", "EPYC-Rome")
    assert done.stderr.count("counters read 0") == 1
    results = json.loads(Path("out/results.json").read_text())
    assert results["context"]["counters"]["groups"] == "NUMA, MEM, CPI"
    assert sum(entry["name"].endswith("/counted") for entry in results["benchmarks"]) == 3
    metrics = {row["metric"] for row in Summary("out").all}
    assert {"likwid_cpi_runtime_rdtsc_s", "allocations_node_1"} <= metrics
    assert not metrics & {"memory_bandwidth", "remote_share", "local_accesses"}


def test_a_bar_without_a_result_says_so(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "results/report")
    bars = runpy.run_path(str(ROOT / "results/report/plots.py"))["bars"]
    series = [{"label": "", "points": [{"y": 2.0, "low": 1.0, "high": 3.0}, None]}]
    block = {"metric": "time", "unit": "s", "x_axis": "x", "x_values": ["ran", "skipped"]}
    texts = bars({**block, "series": series}).axes[0].texts
    assert [text.get_text().strip() for text in texts] == ["2.00", "no result"]
