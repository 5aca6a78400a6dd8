"""Before and after, gates, limits and warnings, on runs whose times are made up."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas
import pytest
from conftest import flat, numagauge, refusal

# Within a run, samples scatter by 1%.
SCATTER = [1.0, 0.995, 1.005, 0.99, 1.01, 1.002]


@pytest.fixture(scope="module")
def template(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("template") / "run"
    line = "run blur --size 64x64 --threads 1 --placement one-bank,clustered --repetitions 6"
    numagauge(*line.split(), "--no-report", "--out", folder)
    return folder


def edited(folder: Path, name: str, change: Callable[[dict[str, Any]], None]) -> str:
    results = json.loads((folder / "results.json").read_text())
    change(results)
    Path(name).mkdir()
    Path(name, "results.json").write_text(json.dumps(results))
    return name


def made_up(
    template: Path,
    name: str,
    blur_seconds: float,
    stints: tuple[float, float, float] = (1, 1, 1),
    warnings: tuple[str, ...] = (),
) -> str:
    """A run of blur with known times. Each stint scales two of the six rounds."""

    def change(results: dict[str, Any]) -> None:
        for case in results["context"]["plan"][0]["cases"]:
            case["warnings"] = []
        for entry in results["benchmarks"]:
            number = entry["repetition_index"]
            entry["stint"] = number // 2
            entry["time"] = blur_seconds * SCATTER[number] * stints[number // 2]
            entry["warnings"] = list(warnings)

    return edited(template, name, change)


def gate(*operands: str, status: int = 0) -> str:
    return flat(numagauge("compare", *operands, "--fail-on-regression", "5", status=status).stdout)


def test_two_runs_and_a_regression(template: Path) -> None:
    before = made_up(template, "before", 1.0)
    assert "0 worse and 2 no different" in gate(before, made_up(template, "same", 1.004))
    # A real loss under the gate passes, and one over it does not.
    assert "2 worse" in gate(before, made_up(template, "slightly", 1.04))
    output = gate(before, made_up(template, "slower", 1.08, warnings=("disturbed",)), status=1)
    assert "Regression: blur, placement=clustered is 8.0% worse (after: disturbed)" in output
    assert "One run a side cannot tell a change from the machine's drift" in output
    assert "2 better" in gate("slower", before)


def test_a_changed_setting_is_named(template: Path) -> None:
    edited(template, "after", lambda results: results["context"]["settings"].update(thp="odd"))
    settings = json.loads(numagauge("compare", "--json", template, "after").stdout)["settings"]
    assert [(setting["name"], setting["after"]) for setting in settings] == [("thp", "odd")]


def test_a_runs_own_drift_widens_the_judgement(template: Path) -> None:
    before = made_up(template, "before", 1.0, stints=(0.95, 1, 1.05))
    after = made_up(template, "after", 1.14, stints=(0.95, 1, 1.05))
    output = gate(before, after)
    assert "within drift" in output and "Undecided: blur, placement=one-bank is 14.0%" in output


def test_compare_and_expect_say_where_they_disagree(template: Path) -> None:
    good = made_up(template, "good", 1.0, stints=(0.88, 1, 1.12))
    written = numagauge("compare", "--write-expect", "good.toml", good)
    assert "varied by more than the margin of 10%" in written.stderr
    drifted = made_up(template, "drifted", 1.14, stints=(0.88, 1, 1.12))
    assert "it would fail 2 figures not shown to be worse here" in gate(good, drifted)
    output = flat(numagauge("compare", "--expect", "good.toml", drifted, status=1).stdout)
    assert "spans the limit of 1.10 s" in output and "allow nothing for drift" in output

    output = gate(made_up(template, "steady", 1.0), made_up(template, "slower", 1.08), status=1)
    assert "it would pass 2 figures found worse here" in output
    assert numagauge("compare", "--expect", "good.toml", "slower").stdout.endswith("All pass.\n")


def test_with_several_runs_a_side_the_run_is_the_unit(template: Path) -> None:
    def side(name: str, *times: float) -> list[str]:
        return [made_up(template, f"{name}{n}", seconds) for n, seconds in enumerate(times)]

    before = ["--before", *side("a", 0.94, 1.0, 1.06)]
    like = side("b", 1.12, 1.0, 1.08)
    gate("a0", "b0", status=1)
    assert "3 before, 3 after" in gate(*before, "--after", *like)

    output = gate(*before, "--after", *side("c", 1.25, 1.3, 1.35), "--csv", "out.csv", status=1)
    assert "Regression: blur, placement=one-bank is 30.1% worse" in output
    rows = pandas.read_csv("out.csv")
    assert list(rows["outcome"]) == ["worse", "worse"] and set(rows["runs_after"]) == {3}
    # SciPy's ttest_ind on the logarithms of the runs' times gives this p.
    assert list(rows["p"]) == pytest.approx([0.00308534] * 2, rel=1e-4)
    assert all(rows["ci_low"] < 1.3) and all(rows["ci_high"] > 1.3)


def test_sides_that_cannot_be_compared(template: Path) -> None:
    run_a, run_b = made_up(template, "a", 1), made_up(template, "b", 1)
    sides = ["--before", run_a, "--after", run_b]
    assert "go together" in refusal("compare", "--before", run_a, run_b)
    assert "on neither side" in refusal("compare", template, *sides)
    assert "named twice" in refusal("compare", *sides, "./b/")
    assert "does not exist" in refusal("compare", *sides, "nowhere")
    assert "does not compare sides" in refusal("compare", *sides, "--expect", "x.toml")
    assert "--csv compares two runs" in refusal("compare", run_a, "--csv", "out.csv")
    assert "no/out.csv" in refusal("compare", *sides, "--csv", "no/out.csv")


def test_warnings_show_in_every_form(template: Path) -> None:
    def disturb_one_bank(results: dict[str, Any]) -> None:
        for entry in results["benchmarks"]:
            if entry["case"].endswith("placement=one-bank"):
                entry.update(time=2 * entry["time"], warnings=["disturbed"])

    folder = edited(Path(made_up(template, "calm", 1.0)), "warned", disturb_one_bank)
    assert "Warning" not in numagauge("compare", "calm").stdout
    output = flat(numagauge("compare", folder).stdout)
    under_table = "Warning: disturbed (placement=one-bank): a thread lost its CPU"
    in_verdict = "Warnings: disturbed (one-bank)."
    assert under_table in output and in_verdict in output
    assert "treated differently" in output.partition("Verdict:")[0]
    numagauge("report", folder)
    page = Path(folder, "report.html").read_text()
    assert under_table in page and in_verdict in page
    ranked = json.loads(numagauge("compare", "--json", folder).stdout)
    (blur,) = ranked["applications"]
    assert blur["winner"] is None and blur["warnings"] == ["disturbed"]
    assert [case["warnings"] for case in ranked["warnings"]] == [["disturbed"]]
