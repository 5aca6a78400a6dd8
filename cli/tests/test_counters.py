"""Hardware counters: our groups against the installed likwid, and the ways in which it fails."""

import json
import os
import platform
import re
import sys
from pathlib import Path

import pytest
import tomllib
from conftest import BUILD, ROOT, Summary, execute, numagauge, refusal, run

DATA = tomllib.loads((ROOT / "harness/counters/processors.toml").read_text())
OUR_GROUPS = BUILD / "share/numagauge/groups"
# A server of each kind, by likwid's name for it: its maker, family, model and stepping.
INTEL, AMD = "GenuineIntel", "AuthenticAMD"
SERVERS = {
    "haswellEP": (INTEL, 6, 0x3F, 2),
    "broadwellEP": (INTEL, 6, 0x4F, 1),
    "skylakeX": (INTEL, 6, 0x55, 4),
    "CLX": (INTEL, 6, 0x55, 7),
    "ICX": (INTEL, 6, 0x6A, 6),
    "SPR": (INTEL, 6, 0x8F, 8),
    "EMR": (INTEL, 6, 0xCF, 2),
    "GNR": (INTEL, 6, 0xAD, 1),
    "SRF": (INTEL, 6, 0xAF, 3),
    "zen": (AMD, 23, 0x01, 2),
    "zen2": (AMD, 23, 0x31, 0),
    "zen3": (AMD, 25, 0x01, 1),
    "zen4": (AMD, 25, 0x11, 1),
    "zen4c": (AMD, 25, 0xA0, 2),
    "zen5": (AMD, 26, 0x02, 1),
}

# Stands in for the helper. Every count is 9000, which no calibration can pass. FAIL names a request
# that fails, with CODE and with the complaint SAYS, in likwid's own words.
FAKE_LIKWID = """#!{python}
import os, sys
line = open(3, "r+b", 0)
def answer(verb, text):
    if os.environ.get("FAIL") == verb:
        print(os.environ["SAYS"], file=sys.stderr, flush=True)
        text = "error\\t" + os.environ.get("CODE", "-22")
    line.write(text.encode() + b"\\n")
answer("", "likwid\\t" + os.environ.get("BUILT", "5.2\\tdaemon"))
answer("open", "ready\\t" + os.environ.get("PROCESSOR", "ICX") + "\\tMEM\\tUPI\\tCPI")
locality = ["Local data volume [GBytes]", "Remote data volume [GBytes]"]
names = {{"MEM": ["Memory data volume [GBytes]"], "UPI": ["Sent data volume"], "CPI": ["CPI"]}}
for count, request in enumerate(line):
    verb, group = request.decode().split()
    if count == int(os.environ.get("DIE_AT", -1)) or os.path.exists(os.environ.get("DIE_WITH", "")):
        os.abort()
    metrics = names.get(group, locality)
    values = ["\\t" + " ".join(["9000"] * len(sys.argv[2:]))] * len(metrics)
    answer(verb, "ok" + {{"add": "\\t" + "\\t".join([group, *metrics]), "start": "", "stop": "".join(values)}}[verb])
"""

needs_likwid = pytest.mark.skipif(
    not (BUILD / "libexec/numagauge/numagauge-likwid").exists(), reason="built without likwid"
)


def version(text):
    return tuple(int(part) for part in text.split(".")[:2])


def sources_of(likwid_name):
    """Each source of the processor, with the first likwid that has it."""
    for processor in DATA["processors"]:
        if likwid_name in processor["likwid_names"]:
            for quantity in ("locality", "memory", "link"):
                for name in processor.get(quantity, []):
                    source = DATA["sources"][name]
                    yield source, version(source.get("since", processor["since"]))


def events_of(group_file):
    """The counter and the event of each line of a group's event set."""
    event_set = re.search(r"EVENTSET\n(.*?)\n\n", group_file.read_text(), re.DOTALL)[1]
    return [line.split() for line in event_set.splitlines()]


def test_our_groups_are_built_for_the_processors_that_name_them():
    named = {
        f"{likwid_name}/{group}.txt"
        for likwid_name in SERVERS
        for source, _ in sources_of(likwid_name)
        for group in source.get("groups", [])
        if group.startswith("NUMAGAUGE_")
    }
    assert named == {str(path.relative_to(OUR_GROUPS)) for path in OUR_GROUPS.glob("*/*")}


@pytest.fixture(scope="module")
def likwid_on(tmp_path_factory):
    """Runs the installed likwid-perfctr as though this machine had another processor."""
    if platform.machine() != "x86_64":
        pytest.skip("this host's likwid has no tables for x86")
    folder = tmp_path_factory.mktemp("likwid")
    # likwid would try each of that processor's registers before it lists them.
    (folder / "untried.c").write_text("void perfmon_check_counter_map(int cpu) {}")
    execute("cc", "-shared", "-fPIC", folder / "untried.c", "-o", folder / "untried.so")
    host = execute("lstopo-no-graphics", "--no-io", "--of", "xml").stdout

    def likwid(likwid_name, *words):
        xml = host
        keys = ("CPUVendor", "CPUFamilyNumber", "CPUModelNumber", "CPUStepping")
        for key, value in zip(keys, SERVERS[likwid_name], strict=True):
            xml = re.sub(f'"{key}" value="[^"]*"', f'"{key}" value="{value}"', xml)
        (folder / "machine.xml").write_text(xml)
        env = {"HWLOC_XMLFILE": folder / "machine.xml", "LD_PRELOAD": folder / "untried.so"}
        return execute("likwid-perfctr", *words, env=env).stdout

    return likwid


@needs_likwid
def test_the_installed_likwid_has_every_event_and_group_that_we_use(likwid_on):
    installed = version(re.search(r"Version (\S+)", likwid_on("zen2", "--version"))[1])
    checked = set()
    for name in SERVERS:
        sources = [source for source, since in sources_of(name) if since <= installed]
        if not sources:
            continue
        assert f"CPU short:\t{name}\n" in likwid_on(name, "-i")
        listing = likwid_on(name, "-e")
        counters_of = dict(re.findall(r"^(\w+), 0x\w+, 0x\w+, ([\w|]+)", listing, re.MULTILINE))
        for source in sources:
            groups = source.get("groups", [])
            ours = [group for group in groups if group.startswith("NUMAGAUGE_")]
            for group in ours:
                for counter, event in events_of(OUR_GROUPS / name / f"{group}.txt"):
                    assert f"\n{counter}, " in listing, (name, counter)
                    assert counter.startswith(tuple(counters_of[event].split("|"))), (name, event)
            if groups and not ours:
                offered = re.findall(r"^\s*(\w+)\t", likwid_on(name, "-a"), re.MULTILINE)
                assert set(groups) <= set(offered), name
        checked.add(name)
    assert checked >= {"haswellEP", "skylakeX", "ICX", "zen2", "zen3"}


@needs_likwid
def test_perf_event_open_is_given_the_events_of_our_group(likwid_on):
    listing = likwid_on("zen2", "-e")
    configs = {"local": [], "remote": []}
    for _, event in events_of(OUR_GROUPS / "zen2/NUMAGAUGE_FILLS.txt"):
        number, mask = re.search(rf"^{event}, (\w+), (\w+)", listing, re.MULTILINE).groups()
        configs["local" if "LOCAL" in event else "remote"].append(
            int(mask, 0) << 8 | int(number, 0)
        )
    assert configs == {key: DATA["events"]["zen-fills"][key] for key in configs}


@pytest.fixture
def fake_likwid():
    Path("likwid").write_text(FAKE_LIKWID.format(python=sys.executable))
    Path("likwid").chmod(0o755)
    return {"NUMAGAUGE_LIKWID_HELPER": str(Path("likwid").resolve())}


def checkup(env):
    checks = json.loads(numagauge("doctor", "--json", env=env).stdout)["checks"]
    return next(check for check in checks if check["name"] == "counters")


def test_counters_come_from_extra_repetitions(fake_likwid):
    summary = run(
        "blur --size 64x64 --placement one-bank --counter-group cpi", repetitions=2, env=fake_likwid
    )
    assert summary.rows(metric="time")[0]["samples"] == "2"
    assert summary.value("likwid_cpi_cpi") == 9000
    assert "memory_bandwidth (unreliable)" in summary.output
    assert "whole socket (likwid's MEM)" in summary.output
    assert "did you mean 'CPI'" in refusal("run", "blur", "--counter-group", "CPU", env=fake_likwid)


@pytest.mark.parametrize("when", [{"DIE_AT": "0"}, {"DIE_WITH": "out/journal.jsonl"}])
def test_the_run_goes_on_when_likwid_dies(fake_likwid, when):
    line = "run blur --size 64x64 --placement one-bank,interleave --counters --repetitions 1"
    done = numagauge(*line.split(), "--no-report", "--out", "out", env={**fake_likwid, **when})
    assert done.stderr.count("likwid died") == 1
    assert Summary("out").statuses() == {"ok"}


def test_a_missing_group_is_said_once_with_the_likwid_that_has_it(fake_likwid):
    env = {**fake_likwid, "PROCESSOR": "zen4", "BUILT": "5.3\tdaemon"}
    line = "run blur --size 64x64 --placement one-bank --counters --repetitions 1"
    done = numagauge(*line.split(), "--no-report", "--out", "out", env=env)
    assert len(re.findall(r"no memory_bandwidth: it takes likwid 5\.[45]", done.stderr)) == 1
    counters = json.loads(Path("out/results.json").read_text())["context"]["counters"]
    assert "no memory_bandwidth" in counters["missing"]
    assert "memory_bandwidth" not in counters["scopes"]


def test_perf_event_open_follows_the_program_that_advise_starts():
    execute("cc", "-shared", "-fPIC", ROOT / "scripts/counter_shim.c", "-o", "shim.so")
    env = {
        "LD_PRELOAD": Path("shim.so").resolve(),
        "COUNTER_SHIM_PERF": "page-faults",
        "NUMAGAUGE_LIKWID_HELPER": "false",
    }
    if "will use perf_event_open" not in checkup(env)["finding"]:
        pytest.skip("this host refuses perf_event_open")
    pages = 20000
    program = f"""import mmap
memory = mmap.mmap(-1, {pages} * mmap.PAGESIZE)
memory.madvise(mmap.MADV_NOHUGEPAGE)
memory[:: mmap.PAGESIZE] = bytes({pages})"""
    line = "advise --counters --placement as-is --repetitions 1 --no-report --out out --"
    done = numagauge(*line.split(), sys.executable, "-c", program, env=env)
    assert min(Summary("out").values("local_accesses")) > pages
    # Page faults are no accesses, which the calibration sees.
    assert "local_accesses (unreliable)" in done.stdout


@pytest.mark.parametrize(
    "fault, cause, fix",
    [
        (
            {"FAIL": "add", "SAYS": "ERROR: The selected register PMC0 is in use."},
            "the counters are in use",
            "LIKWID_FORCE|nmi_watchdog",
        ),
        (
            {"FAIL": "open", "SAYS": "Access to performance monitoring registers locked"},
            "likwid is locked",
            "likwid.lock",
        ),
        (
            {
                "FAIL": "start",
                "SAYS": "Setup of counters failed for thread 0",
                "CODE": "-1",
                "BUILT": "5.4\tperf_event",
            },
            "built on perf_event",
            "perf_event_paranoid=0",
        ),
    ],
    ids=["busy", "locked", "perf_event"],
)
def test_the_doctor_starts_a_group_and_quotes_likwid(fake_likwid, fault, cause, fix):
    check = checkup({**fake_likwid, **fault})
    assert check["status"] == "warning"
    assert cause in check["finding"] and fault["SAYS"] in check["finding"]
    assert re.search(fix, check["fix"]) and "chmod" not in check["fix"]


def test_the_doctor_suggests_no_daemon_where_there_are_no_counters(fake_likwid):
    if os.path.exists("/sys/bus/event_source/devices/cpu") or platform.machine() != "x86_64":
        pytest.skip("this host has hardware counters")
    check = checkup({**fake_likwid, "FAIL": "open", "SAYS": "Cannot get access to MSRs."})
    assert "no hardware counters" in check["finding"]
    assert "chmod" not in check["fix"] and "modprobe" not in check["fix"]
