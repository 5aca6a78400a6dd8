"""The page as its reader gets it, of runs whose figures are made up."""

import re
from pathlib import Path

import pandas
import pytest
from conftest import ROOT, flat, numagauge, refusal
from made_up_runs import MadeUpRun

HOSTILE = "=cmd|<b>$x_$"


def page_of(*words):
    numagauge("report", *words, "--out", "page.html")
    return Path("page.html").read_text()


def text_of(html):
    return flat(re.sub(r"<style>.*?</style>|<[^>]*>", " ", html, flags=re.DOTALL))


def captions(html):
    return re.findall(r'<img alt="([^"]*)"', html)


def saved(pattern):
    (path,) = Path("figures").glob(pattern)
    return path


def test_it_opens_with_the_machine_and_every_plot_is_introduced():
    run = MadeUpRun(nodes=4).add_latency(noisy_cell=(0, 3)).add_bandwidth(slow_bank=2)
    run.add_core_to_core_sample().add_srg({"one-bank": 0.2, "clustered": 0.1})
    html = page_of(run.save("run"), "--figures", "figures")

    links = re.findall(r'<a href="#([^"]+)">([^<]+)', html)
    assert links == re.findall(r'<h2 id="([^"]+)">([^<]+)', html)
    assert [title for _, title in links[:3]] == ["The machine", "Verdict on placements", "Mapping"]
    opening = text_of(html.partition(f'id="{links[1][0]}"')[0])
    assert "latency, local 90.0 ns" in opening
    assert re.search(r"Findings .*[Bb]ank 2 .* What to do:", opening)

    text = text_of(html)
    assert "Each cell is the latency between a cluster of cores (row) and a bank of memory" in text
    assert "more than 5% from it; the widest reaches 20%" in text
    assert "Every cell&#39;s 95% interval lies within 1.0% of it" in text
    assert "±20%" in saved("??-latency.svg").read_text()
    assert "The bars show the time for each placement, with a colour for each input" in text

    classes = pandas.read_csv(saved("*core-to-core*.csv"))
    assert classes[["median", "least", "greatest"]].to_numpy().round().tolist() == [
        [22, 20, 27],
        [116, 110, 131],
    ]


def test_a_single_value_gets_no_chart():
    run = MadeUpRun(nodes=1, sockets=1).add_latency()
    run.add_benchmark("congestion", "bandwidth", x="pattern", series="cores")
    for compute in (0, 1000, 4000):
        run.add_case({"compute": compute, "cores": "all", "pattern": "nearest"}, {"bandwidth": 9})
    html = page_of(run.save("run"))
    assert captions(html) == ["mapping", "congestion bandwidth"]
    latency = html.partition(">latency</h2>")[2].partition("<h2")[0]
    assert "90.0 ns" in latency and "<details>" not in latency


def test_every_pair_of_cpus_is_one_square_in_the_order_of_the_clusters():
    run = MadeUpRun()
    for cluster in run.context["mapping"]["clusters"]:
        cluster["cpus"] = [cluster["id"], cluster["id"] + 2]
    run.add_benchmark("core-to-core", "latency")
    for first in range(4):
        for second in range(first + 1, 4):
            run.add_case({"from": first, "to": second}, {"latency": 10 * first + second}, 0)
    page_of(run.save("run"), "--figures", "figures")
    cells = pandas.read_csv(saved("*core-to-core*.csv"))
    assert list(cells["from"].unique()) == [0, 2, 1, 3]
    assert list(cells["median"][cells["from"] == 2]) == [2, 12, 23]


@pytest.mark.parametrize(
    ("repetitions", "replicated", "stealing"),
    [(9, "no difference found", "2.00"), (3, "too few repetitions", "too few repetitions")],
)
def test_only_a_real_ratio_stands_beside_the_thesis(repetitions, replicated, stealing):
    run = MadeUpRun(repetitions=repetitions)
    run.add_srg({"one-bank": 0.2, "replicate": 0.19, "clustered-stealing": 0.1}, scatter=0.1)
    text = text_of(page_of(run.save("run")))
    assert f"SRG A: replicated over one bank 1.15 {replicated} " in text
    assert f"SRG B: clustered stealing over one bank 1.42 {stealing} " in text


def test_two_runs_give_a_plot_of_their_changes_and_named_sides():
    before = MadeUpRun(repetitions=9).add_bandwidth().save("before")
    after = MadeUpRun(repetitions=9).add_bandwidth(slow_bank=1).save("after")
    page_of(before, after, "--figures", "figures")
    changes = pandas.read_csv(saved("01-*.csv"))
    assert list(changes["median"].round()) == [0, -40, 0, -40]
    assert saved("*-before-bandwidth.pdf").exists() and saved("*-after-bandwidth.pdf").exists()


def test_a_folder_of_two_runs_has_figures_too():
    for host in "ab":
        MadeUpRun(host=host).add_latency().save(f"both/{host}")
    page_of("both", "--figures", "figures")
    assert list(pandas.read_csv(saved("*latency-local*.csv"))["host"]) == ["a", "b"]


@pytest.fixture
def fleet():
    for host in ("node0", "node1", "node2", HOSTILE):
        run = MadeUpRun(host=host).add_bandwidth(slow_bank=1 if host == HOSTILE else None)
        run.add_srg({"one-bank": 0.2}).save(f"fleet/{host}")
    Path("fleet/node9").mkdir()
    numagauge("compare", "--write-expect", "loose.toml", "--margin", "50", "fleet/node0")
    return "fleet"


def test_a_fleets_page_passes_and_fails_its_hosts(fleet):
    html = page_of(fleet)
    assert "<b>" not in html
    text = text_of(html)
    assert "5 hosts: 1 FAIL, 1 MISSING, 3 PASS. FAIL =cmd|&lt;b&gt;$x_$ " in text
    assert "MISSING node9 no result" in text and "PASS 3 hosts node0, node1, node2" in text

    text = text_of(page_of(fleet, "--expect", "loose.toml"))
    assert "5 hosts: 1 MISSING, 4 PASS." in text
    assert "bank 1: bandwidth 40% under its group" in text.partition("apart from the limits")[2]


def test_a_fleets_csv(fleet):
    numagauge("compare", fleet, "--csv", "fleet.csv")
    table = pandas.read_csv("fleet.csv")
    outcomes = dict(zip(table["host"], table["outcome"], strict=True))
    passed = dict.fromkeys(["node0", "node1", "node2"], "PASS")
    assert outcomes == {f"'{HOSTILE}": "FAIL", **passed, "node9": "MISSING"}
    cells = table.query("benchmark == 'bandwidth' and cluster == 1 and bank == 1")
    assert list(cells["median"].round()) == [60, 100, 100, 100]
    assert set(table["size"].dropna()) == {1536 * 2**20}
    assert set(table["shape"].dropna()) == {"512x512x512"}
    assert "holds no run" in table["reason"].iloc[-1]

    numagauge("compare", fleet, "--expect", "loose.toml", "--csv", "fleet.csv", status=1)
    assert set(pandas.read_csv("fleet.csv")["outcome"]) == {"PASS", "MISSING"}
    assert "no/fleet.csv" in refusal("compare", fleet, "--csv", "no/fleet.csv")
    assert "would replace" in refusal(
        "compare", fleet, "--expect", "loose.toml", "--csv", "loose.toml"
    )


def test_a_wide_table_goes_on_below_beside_its_labels(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "results/report")
    from page_layout import split_to_fit

    row = ["first-touch", *["1234567.89 GB/s"] * 9, ""]
    parts = split_to_fit({"header": ["title"] * len(row), "rows": [row], "labels": 1})
    assert parts == [[0, 1, 2, 3, 4, 5, 6], [0, 7, 8, 9]]


def test_like_charts_share_a_scale(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "results/report")
    from page_layout import share_scales

    alike = {"name": "latency", "kind": "matrix", "metric": "latency", "unit": "ns"}
    charts = [{**alike, "series": [{"points": [{"y": y}]}]} for y in (150, 4, 90)]
    share_scales(charts)
    assert [chart["extent"] for chart in charts] == [(90, 150), (4, 4), (90, 150)]


@pytest.mark.slow
def test_thirty_two_nodes():
    run = MadeUpRun(nodes=32, sockets=8).add_latency().add_bandwidth(slow_bank=13)
    html = page_of(run.add_srg({"one-bank": 0.2, "clustered": 0.1}).save("run"))
    assert captions(html)[:3] == ["mapping", "latency", "bandwidth"]
    assert "summary.csv has the figures and intervals of all 1024 cases" in text_of(html)
    assert len(html) < 2_000_000
