"""The real likwid on the model machine, whose exact misses reach it through counter_shim.c."""

import json

import pytest
from conftest import BUILD, ONCE, PROGRAM, ROOT, Summary, execute, flat, in_guest

pytestmark = pytest.mark.skipif(
    not (BUILD / "libexec/numagauge/numagauge-likwid").exists(), reason="built without likwid"
)

# On two nodes, half of the reads are remote unless each thread's pages lie on its own node.
TRUE_SHARES = {"one-bank": 0.5, "interleave": 0.5, "first-touch": 0}
RIVALS = ",".join(f"{placement}+static" for placement in TRUE_SHARES)
PREAMBLE = f"""
shimmed() {{ env LD_PRELOAD=$PWD/shim.so "$@"; }}
reads="{ONCE} bandwidth --scope policies --operation read --size 8MiB --pages base --counters"
# count NAME RIVALS VARIABLE...
count() {{ shimmed "${{@:3}}" $reads --placement $2 --out $1 >$1.out 2>$1.err; }}
checkup() {{ shimmed {PROGRAM} doctor --json >$1.json; }}
"""
QUICK = f"count likwid {RIVALS}"
SOURCES = f"""
count miscounted one-bank+static COUNTER_SHIM_FAULT=all-local
count half one-bank+static COUNTER_SHIM_FAULT=half
count switched one-bank+static COUNTER_SHIM_FAULT=all-local COUNTER_SHIM_PERF=model
count perf {RIVALS} COUNTER_SHIM_PERF=model NUMAGAUGE_LIKWID_HELPER=false
{ONCE} blur --size 256x256 --placement first-touch --counter-group CPI --out zeros 2>zeros.err
"""
OBSTACLES = f"""
# signal_all SIGNAL sends it to every process of a run that is counting, as Slurm does.
signal_all() {{
  mkdir /sys/fs/cgroup/command/$1
  (echo 0 >/sys/fs/cgroup/command/$1/cgroup.procs; ulimit -Sn 256; count $1 {RIVALS}) &
  until [[ -s $1/journal.jsonl ]]; do sleep 1; done
  for process in $(</sys/fs/cgroup/command/$1/cgroup.procs); do
    [[ $(</proc/$process/comm) != numagauge-likwi* ]] || cat /proc/$process/limits >$1.limits
  done
  kill -$1 $(</sys/fs/cgroup/command/$1/cgroup.procs)
  while grep -q . /sys/fs/cgroup/command/$1/cgroup.procs; do sleep 1; done
  checkup after-$1
}}
signal_all TERM
signal_all USR1
signal_all KILL
LIKWID_FORCE=1 checkup forced
touch /run/likwid.lock; chown nobody /run/likwid.lock
checkup locked
"""


def boot(folder, script):
    execute(
        "cc", "-O2", "-shared", "-fPIC", ROOT / "scripts/counter_shim.c", "-o", folder / "shim.so"
    )
    # The counts do not depend on the delay, so it is short.
    in_guest(folder, PREAMBLE + script, "-s", "2x2", "-d", "1", "-t", "800")
    return folder


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    return boot(tmp_path_factory.mktemp("counters"), QUICK)


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    return boot(tmp_path_factory.mktemp("counters"), SOURCES)


@pytest.fixture(scope="module")
def obstacles(tmp_path_factory):
    return boot(tmp_path_factory.mktemp("counters"), OBSTACLES)


def record(folder):
    return json.loads((folder / "results.json").read_text())["context"]["counters"]


def shares(folder):
    rows = Summary(folder).rows(metric="remote_share")
    return {row["placement"].removesuffix("+static"): float(row["median"]) for row in rows}


def finding(folder, name):
    checks = json.loads((folder / f"{name}.json").read_text())["checks"]
    return next(check["finding"] for check in checks if check["name"] == "counters")


def test_likwid_gives_the_true_remote_share(guest):
    assert "counters:" not in (guest / "likwid.err").read_text()
    assert record(guest / "likwid")["groups"] == "NUMAGAUGE_FILLS, MEM"
    assert record(guest / "likwid")["unreliable"] == {}
    assert shares(guest / "likwid") == pytest.approx(TRUE_SHARES, abs=0.05)
    assert "from DRAM (likwid's NUMAGAUGE_FILLS)" in flat((guest / "likwid.out").read_text())


def test_likwid_finds_the_traffic_on_the_socket_that_holds_the_pages(guest):
    summary = Summary(guest / "likwid")
    for placement, share in {"one-bank": 1, "interleave": 0.5}.items():
        rows = [row for row in summary.all if row["placement"].startswith(placement)]
        volumes = {row["metric"]: float(row["median"]) for row in rows}
        on_first_socket = volumes["memory_volume_socket_0"] / volumes["memory_volume"]
        assert on_first_socket == pytest.approx(share, abs=0.05)


@pytest.mark.slow
def test_events_that_take_remote_lines_for_local_are_caught(sources):
    unreliable = record(sources / "miscounted")["unreliable"]
    assert "a chase from CPU 0 to node 1" in unreliable["remote_share"]
    assert "memory_bandwidth" not in unreliable


@pytest.mark.slow
def test_memory_channels_that_count_half_are_caught(sources):
    unreliable = record(sources / "half")["unreliable"]
    assert "of a stream" in unreliable["memory_bandwidth"]
    assert "remote_share" not in unreliable


@pytest.mark.slow
def test_perf_event_open_gives_the_true_remote_share_without_likwid(sources):
    assert record(sources / "perf")["unreliable"] == {}
    assert shares(sources / "perf") == pytest.approx(TRUE_SHARES, abs=0.05)
    assert "(perf_event_open)" in record(sources / "perf")["scopes"]["remote_share"]


@pytest.mark.slow
def test_perf_event_open_takes_over_from_a_likwid_that_miscounts(sources):
    counters = record(sources / "switched")
    assert counters["groups"] == "perf_event_open, MEM"
    assert counters["unreliable"] == {}
    assert shares(sources / "switched") == pytest.approx({"one-bank": 0.5}, abs=0.05)


@pytest.mark.slow
def test_counters_that_read_zero_give_no_metrics(sources):
    assert (sources / "zeros.err").read_text().count("counters read 0") == 1
    metrics = {row["metric"] for row in Summary(sources / "zeros").all}
    assert {"likwid_cpi_runtime_rdtsc_s", "allocations_node_1"} <= metrics
    assert not metrics & {"memory_bandwidth", "remote_share", "local_accesses"}


@pytest.mark.slow
def test_a_signalled_job_leaves_the_counters_free(obstacles):
    for signal in ("TERM", "USR1"):
        assert "will use likwid's NUMAGAUGE_FILLS" in finding(obstacles, f"after-{signal}")
    # Nothing can clear up after SIGKILL, which shows that the check above can fail.
    assert "register PMC0 is in use" in finding(obstacles, "after-KILL")
    assert "will use likwid's NUMAGAUGE_FILLS" in finding(obstacles, "forced")


@pytest.mark.slow
def test_the_helper_raises_its_limit_on_descriptors(obstacles):
    limits = (obstacles / "TERM.limits").read_text().splitlines()
    soft, hard = next(line for line in limits if "open files" in line).split()[3:5]
    assert soft == hard != "256"


@pytest.mark.slow
def test_a_locked_likwid_is_quoted(obstacles):
    assert 'likwid says "Access to performance monitoring registers locked"' in finding(
        obstacles, "locked"
    )
