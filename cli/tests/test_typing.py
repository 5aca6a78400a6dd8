"""Names, ranges and times as people type them, and the remedy for what cannot be taken."""

from pathlib import Path

import pytest
from conftest import numagauge, refusal, run


def plan(line):
    """The cases of a dry run, without the lines that depend on the free memory."""
    text = numagauge(*line.split(), "--layout", "16-srp", "--dry-run").stdout
    return [row for row in text.splitlines() if "=" in row]


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("run blur --size 1MiB --threads 2-4,8", "run blur --size 1MiB --threads 2,3,4,8"),
        ("run latency --size 1MiB --cluster 0-2 --bank 1-1", "run latency --size 1MiB --cluster 0,1,2 --bank 1"),
        ("RUN Blur --SIZE=1mib --Placement First_Touch,ONE_BANK+Static --kernel SIMD",
         "run blur --size 1MiB --placement first-touch,one-bank+static --kernel simd"),
        ("run loaded_latency a1 --size 1MiB --random_seed 2", "run loaded-latency A1 --size 1MiB --random-seed 2"),
        ("run srg --input b --size 1MiB --threads Sweep --preset QUICK", "run srg --input B --size 1MiB --threads sweep"),
    ],
)  # fmt: skip
def test_it_plans_the_same_cases(typed, plain):
    assert plan(typed) == plan(plain) != []


def test_layouts_programs_and_sweeps_take_any_spelling():
    assert (
        numagauge("topo", "--layout", "16_SRP").stdout
        == numagauge("topo", "--layout", "16-srp").stdout
    )
    launch = ["--dry-run", "--layout", "16-srp", "--", "true"]
    typed = numagauge("exec", "--placement", "Interleave:0-1", "--threads", "Cores", *launch)
    plain = numagauge("exec", "--placement", "interleave:0/1", "--threads", "cores", *launch)
    assert typed.stdout == plain.stdout != ""
    launch[-1:] = ["echo", "{threads}"]
    typed = numagauge("advise", "--placement", "First_Touch", "--threads", "1-2", *launch)
    plain = numagauge("advise", "--placement", "first-touch", "--threads", "1,2", *launch)
    assert typed.stdout == plain.stdout != ""
    Path("sweep.toml").write_text("Random_Seed = [1]")
    assert numagauge("sweep", "sweep.toml").stdout == "task001\t--random-seed\t1\n"


def test_a_run_takes_a_time_in_words_and_stores_plain_names():
    summary = run("Blur --size 64x64 --placement First_Touch --time-limit 1h30min")
    assert {row["placement"] for row in summary.all} == {"first-touch"}


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("run latency --size 1 GB", "write --size 1GB"),
        ("run --size=1.5 GiB blur", "write --size 1.5GiB"),
        ("run blur --size 4096 x 4096", "write --size 4096x4096"),
        ("run blur --threads 1 2 4", "write --threads 1,2,4"),
        ("run blur --threads 1, 2", "write --threads 1,2"),
        ("run blur --time-limit 1h 30 min", "write --time-limit 1h30min"),
        ("advise --budget 10 min -- true", "write --budget 10min"),
        ("run blur --threads 4-2", "write it as 2-4"),
        ("run latency --cluster 0-99999", "give a shorter one"),
        ("run blur --placement one-bank interleave", "write --placement interleave, with commas"),
        ("run full", "write --preset full"),
        ("run GB", "choose from"),
        ("exec --placement next-touch -- true", "it is auto-next-touch"),
        ("exec --placement clustered -- true", "library in the program"),
        ("exec --placement interleave --threads 2 7z", "after two dashes"),
    ],
)
def test_the_remedy_is_the_one_that_was_meant(line, remedy):
    message = refusal(*line.split())
    assert remedy in message
    assert "did you mean" not in message
