"""The verdict on a machine as users meet it, and the import of Intel MLC's output."""

import json
from pathlib import Path

import pytest
from conftest import CORPUS, Summary, flat, needs_corpus, numagauge, refusal, run

RECORDS = CORPUS / "measurements/mlc"
BANNER = "Intel(R) Memory Latency Checker - v3.11\n"
READ_ONLY = (
    "Using all the threads from each core if Hyper-threading is enabled\n"
    "Using Read-only traffic type\n"
)


def grid(rows, corner="Numa node", columns=None):
    columns = columns or range(len(rows[0]))
    lines = ["\t".join([corner, *map(str, columns)])]
    for node, row in zip(columns, rows, strict=False):
        lines.append("\t".join([f"  {node}", *(f"{cell:.1f}" if cell else "-" for cell in row)]))
    return "\n".join(lines) + "\n\n"


def latencies(rows, **options):
    return "Measuring idle latencies (in ns)...\n\t\tNuma node\n" + grid(rows, **options)


def bandwidths(rows, remarks=READ_ONLY):
    return f"Measuring Memory Bandwidths between nodes within system\n{remarks}" + grid(rows)


def command(options):
    return f"{BANNER}Command line parameters: {options}\n\n"


PEAKS = """Measuring Peak Injection Memory Bandwidths for the system
ALL Reads        :\t200000.0
3:1 Reads-Writes :\t180000.0
Stream-triad like:\t170000.0

"""
LOADED = f"""Measuring Loaded Latencies for the system
{READ_ONLY}Inject\tLatency\tBandwidth
==========================
 00000\t300.00\t 199000.0
 00200\t120.00\t 150000.0
 20000\t 81.00\t   2000.0

"""
TRANSFERS = (
    "Measuring cache-to-cache transfer latency (in ns)...\n"
    "Local Socket L2->L2 HIT  latency\t50.0\nLocal Socket L2->L2 HITM latency\t52.0\n"
    "Remote Socket L2->L2 HITM latency (data address homed in writer socket)\n"
    + grid([[0, 116], [117, 0]], "Writer Numa Node")
    + "Remote Socket L2->L2 HITM latency (data address homed in reader socket)\n"
    + grid([[0, 178], [179, 0]], "Writer Numa Node")
)
TWO_SOCKETS = latencies([[80, 130], [132, 82]])
WHOLE = BANNER + TWO_SOCKETS + PEAKS + bandwidths([[1e5, 5e4], [5e4, 1e5]]) + LOADED + TRANSFERS


def machine_of(folder):
    return json.loads(numagauge("compare", "--json", folder).stdout)["machine"]


def imported(text, *flags, out="out", encoding="utf-8"):
    Path("mlc.txt").write_bytes(text.encode(encoding))
    return numagauge("import", "mlc.txt", "--out", out, *flags)


def verdict_on(text, *flags):
    out = f"out{len(list(Path().glob('out*')))}"
    imported(text, *flags, out=out)
    return machine_of(out)


def medians(machine):
    return {key: figure["median"] for key, figure in machine["figures"].items()}


def kinds(machine):
    return [finding["kind"] for finding in machine["findings"]]


def test_the_verdict_comes_first_in_a_run_of_probes():
    summary = run("latency --cluster 0 --bank 0 --pages base", repetitions=1)
    assert summary.output.index("Machine:") < summary.output.index("latency (")
    assert numagauge("compare", summary.folder).stdout.startswith("Machine:")
    figures = medians(machine_of(summary.folder))
    assert figures == {"local_latency": pytest.approx(summary.value("latency"))}


def test_a_run_without_probes_has_no_verdict_on_the_machine():
    summary = run("blur --size 1MiB --placement first-touch")
    assert "Machine:" not in summary.output
    assert machine_of(summary.folder)["figures"] == {}


def test_every_table_is_imported_under_our_names():
    assert "Machine: Healthy" in imported(WHOLE, "--memory-channels", "12xDDR4-2666").stdout
    summary = Summary("out")
    assert summary.value("latency", benchmark="latency", cluster=1, bank=0) == 132
    assert summary.value("bandwidth", benchmark="bandwidth", cluster=0, bank=1) == 50
    assert summary.value("traffic", mix="3:1", stores="ordinary") == 180
    assert summary.value("traffic", mix="triad", stores="non-temporal") == 170
    assert summary.value("latency", delay=200) == 120
    assert summary.value("latency", line="clean") == 50
    assert summary.value("latency", home="reader", writer=1, reader=0) == 179
    context = json.loads(Path("out/results.json").read_text())["context"]
    assert context["imported"] == "Intel MLC v3.11"
    assert medians(machine_of("out")) == pytest.approx(
        {
            "local_latency": 81,
            "remote_latency": 131,
            "node_bandwidth": 100,
            "remote_bandwidth": 50,
            "machine_bandwidth": 200,
            "theoretical_peak": 255.936,
            "peak_share": 200 / 255.936,
            "knee_bandwidth": 150,
            "knee_latency": 120,
            "loaded_latency": 300,
        }
    )


def on_each_line(prefix):
    return "".join(prefix + line for line in WHOLE.splitlines(keepends=True))


PASTED = {
    "from Windows": (WHOLE.replace("\n", "\r\n"), "utf-16"),
    "with carriage returns": (WHOLE.replace("\n", "\r"), "utf-8"),
    "marked": (WHOLE.replace("132.0", "**132.0**").replace(" 00200", '"00200'), "utf-8"),
    "quoted": (on_each_line("> > "), "utf-8"),
    "in a comment": ("/*\n" + on_each_line(" * ") + " */\n", "utf-8"),
    "from srun": (on_each_line("0: "), "utf-8"),
    "from a web page": (WHOLE.replace("\t", "\u00a0 ").replace("\n", "\n\n"), "utf-8"),
    "annotated": (WHOLE.replace("130.0\n", "130.0 <- odd?\n# 2 sockets\n"), "utf-8"),
    "among prose": (f"Measuring it was easy.\n```\n{WHOLE}```\n1 2.5 3.5\n3 runs\n", "utf-8-sig"),
}


@pytest.mark.parametrize("form", PASTED)
def test_output_is_read_as_people_paste_it(form):
    text, encoding = PASTED[form]
    imported(WHOLE, out="plain")
    imported(text, encoding=encoding)
    assert Summary("out").all == Summary("plain").all


DAMAGED = {
    "it is empty": "\n",
    "none of MLC's headings": "Function  Best Rate MB/s\nCopy:  12345.6\n",
    "it is not text": "\x7fELF\0\0",
    "printed no table": BANNER + "alloc_mem_onnode(): unable to mbind\n",
    "latency matrix of line 1 has no figures": "Measuring idle latencies (in ns)...\n",
    "line 6: the row has 1 figure, and the matrix 2 columns": WHOLE.replace("\t82.0", ""),
    "line 5: '8' is not a figure": TWO_SOCKETS[: TWO_SOCKETS.index("82.0") + 1],
    "'80,0' is not a figure": WHOLE.replace("80.0", "80,0", 1),
    "'-80.0' is not a figure": WHOLE.replace("80.0", "-80.0", 1),
    "'0.0' is not a figure": WHOLE.replace("200000.0", "0.0"),
    "row 0 twice": WHOLE.replace("  1\t132", "  0\t132"),
    "other nodes than the matrices before": WHOLE.replace("  1\t132.0\t82.0\n", ""),
    "more than 256 nodes": latencies([[80] * 257]),
    "more than 100 runs": TWO_SOCKETS * 101,
}


@pytest.mark.parametrize("cause", DAMAGED)
def test_anything_else_is_refused_with_the_cause(cause):
    Path("mlc.txt").write_text(DAMAGED[cause])
    assert cause in refusal("import", "mlc.txt", "--out", "out")
    assert not Path("out").exists()


def test_wrong_commands_are_refused_and_nothing_is_lost():
    imported(WHOLE)
    kept = Path("out/results.json").read_text()
    assert "already holds a run" in refusal("import", "mlc.txt", "--out", "out")
    assert "cannot resume" in refusal("run", "latency", "--resume", "--out", "out")
    assert Path("out/results.json").read_text() == kept
    assert "--out DIR" in refusal("import", "mlc.txt")
    assert "one file" in refusal("import", "mlc.txt", "mlc.txt", "--out", "new")
    assert "absent.txt" in refusal("import", "absent.txt", "--out", "new")
    assert "correct --sockets" in refusal("import", "mlc.txt", "--out", "new", "--sockets", "3")
    with open("long.txt", "wb") as file:
        file.truncate(17 << 20)
    assert "is over 16" in refusal("import", "long.txt", "--out", "new")


def test_a_test_that_failed_is_named_and_the_rest_is_kept():
    done = imported(BANNER + TWO_SOCKETS + "Measuring Loaded Latencies for the system\nKilled\n")
    assert "the loaded latency of line 8 has no figures" in done.stderr
    assert medians(machine_of("out"))["local_latency"] == 81


def test_figures_of_other_traffic_or_a_few_cores_are_kept_but_not_judged():
    slow = [[1e5, 5e3], [5e3, 1e4]]
    text = command("--latency_matrix") + TWO_SOCKETS
    text += command("--bandwidth_matrix -W5") + bandwidths(slow, remarks="")
    text += command("--bandwidth_matrix -k1-4") + bandwidths(slow)
    text += bandwidths(slow, remarks=READ_ONLY.splitlines(keepends=True)[0])
    imported(text)
    assert set(medians(machine_of("out"))) == {"local_latency", "remote_latency"}
    summary = Summary("out")
    assert summary.value("traffic", operation="1:1", cluster=1, bank=1) == 10
    assert summary.value("traffic", operation="unknown", cluster=1, bank=1) == 10
    assert summary.value("bandwidth", options="'-k1-4", cluster=1, bank=1) == 10


def test_a_buffer_that_fits_the_caches_decides_nothing():
    text = command("--latency_matrix -b8m") + "Using buffer size of 8.000MiB\n"
    assert verdict_on(text + latencies([[20, 20], [20, 20]], corner="Socket"))["findings"] == []


def test_sockets_are_inferred_and_the_user_settles_a_flat_matrix():
    in_turn = [[80, 140, 88, 142], [140, 80, 141, 88], [88, 141, 80, 140], [142, 88, 140, 80]]
    for flags in [], ["--sockets", "2"]:
        machine = verdict_on(latencies(in_turn), "--processor", "Xeon Gold 6230", *flags)
        assert (machine["outcome"], machine["mode"]) == ("healthy", "SNC2")
    flat_matrix = latencies([[107, 107], [107, 107]])
    assert verdict_on(flat_matrix)["outcome"] == "cannot-tell"
    assert verdict_on(flat_matrix, "--sockets", "1")["outcome"] == "healthy"
    assert kinds(verdict_on(flat_matrix, "--sockets", "2")) == ["flat-matrix"]


def test_nodes_may_be_sparse_or_lack_cpus_or_memory():
    rows = [[80, 0, 140, 400], [90, 0, 150, 410], [140, 0, 80, 780]]
    machine = verdict_on(latencies(rows, columns=[0, 1, 8, 250]))
    assert machine["outcome"] == "healthy"
    assert medians(machine) == {"local_latency": 80, "remote_latency": 140, "cpu_less_latency": 400}


def test_one_slow_latency_is_a_finding_only_if_it_is_large_or_borne_out():
    slow = latencies([[80, 160], [130, 105]])
    assert verdict_on(slow)["outcome"] == "cannot-tell"
    assert verdict_on(slow + bandwidths([[1e5, 5e4], [5e4, 1e5]]))["outcome"] == "cannot-tell"
    assert kinds(verdict_on(slow + bandwidths([[1e5, 5e4], [5e4, 7e4]]))) == ["slow-bank"]
    assert verdict_on(latencies([[80, 180], [130, 130]]))["findings"][0]["banks"] == [1]


def test_repeated_tests_become_runs_and_none_is_paired_by_guess():
    one_node = command("--latency_matrix") + latencies([[113]])
    two_nodes = command("--latency_matrix") + TWO_SOCKETS
    imported(one_node + two_nodes + command("--loaded_latency") + LOADED)
    first, second, third = (medians(machine_of(f"out/{number}")) for number in (1, 2, 3))
    assert first == {"local_latency": 113}
    assert second == {"local_latency": 81, "remote_latency": 131}
    assert third["knee_bandwidth"] == 150


def test_an_import_stands_beside_a_run_of_ours():
    imported(WHOLE)
    ours = run("latency --cluster 0 --bank 0 --pages base")
    text = flat(numagauge("compare", "out", ours.folder).stdout)
    assert "latency, local 81.0 ns" in text
    assert "one reading of each figure" in text
    assert "stints" not in text


@needs_corpus
@pytest.mark.parametrize(
    ("name", "findings", "figures"),
    [
        ("xeon-8180-2s", [], {"remote_latency": 131.1, "knee_bandwidth": 160.2429}),
        ("xeon-e5-2699v3-2s", [], {"local_latency": 99.9, "machine_bandwidth": 115.78241}),
        ("xeon-6548y-2s", [], {"remote_bandwidth": 120.30555}),
        ("xeon-e5-2630v4-2s-flat", ["flat-matrix"], {"machine_bandwidth": 93.6114}),
    ],
)
def test_of_real_servers_only_the_flat_one_is_flagged(name, findings, figures):
    numagauge("import", RECORDS / f"{name}.txt", "--out", "out")
    machine = machine_of("out")
    assert kinds(machine) == findings
    assert machine["outcome"] == ("unhealthy" if findings else "healthy")
    assert {key: medians(machine)[key] for key in figures} == pytest.approx(figures)


@needs_corpus
def test_a_real_epyc_in_two_modes():
    record = RECORDS / "epyc-9354p-nps1-nps4.txt"
    numagauge("import", record, "--out", "out", "--processor", "EPYC 9354P")
    modes = [machine_of("out/1"), machine_of("out/2")]
    assert [(machine["mode"], machine["findings"]) for machine in modes] == [
        ("NPS1", []),
        ("NPS4", []),
    ]
    split, whole = json.loads(numagauge("compare", "--json", "out/1", "out/2").stdout)["modes"]
    assert split.startswith("NPS4 is better for programs that keep")
    assert "105 ns against 113 ns" in split
    assert "372 GB/s against 355 GB/s" in split
    assert whole.startswith("NPS1 is better for programs whose threads share")
    assert "113 ns against 117 ns" in whole
