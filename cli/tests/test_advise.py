"""advise on this host: its race, its recipe, and what it does when things go wrong."""

import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import (
    CORPUS,
    CPUS,
    PROGRAM,
    SANDBOX,
    Summary,
    execute,
    flat,
    needs_corpus,
    needs_two_cpus,
    numagauge,
    refusal,
)
from samples import MPIRUN, build, need

RATE = ["--metric", r"Rate: (\S+)", "--higher-is-better"]
BRIEFLY = ["--placement", "as-is", "--repetitions", 1, "--no-report", "--out", "out"]


def verdict_of(folder):
    (verdict,) = json.loads(numagauge("compare", "--json", folder).stdout)["applications"]
    return verdict


def journal(folder):
    return [json.loads(line) for line in Path(folder, "journal.jsonl").read_text().splitlines()]


def start(*words):
    line = [str(word) for word in (PROGRAM, "advise", *words)]
    return subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def dry_run(machine, *words, command="advise", **options):
    xml = CORPUS / "topologies" / f"{machine}.xml"
    return numagauge(command, "--dry-run", "--machine", xml, *words, **options).stdout


def test_it_ranks_by_the_programs_figure_and_a_failure_never_wins():
    script = 'case {threads}$OMP_PLACES in 1) n=10;; 2) n=20;; 1?*) n=30;; *) echo "Rate: 99"; exit 1;; esac; echo "Rate: $n"'
    line = "advise --placement first-touch --threads 1,2 --repetitions 6 --out out"
    hooks = ["--prepare", "echo >>prepared", "--check", 'grep Rate "$NUMAGAUGE_OUTPUT"']
    done = numagauge(*line.split(), *hooks, *RATE, "--", "sh", "-c", script, status=1)
    assert "will run 25 times" in done.stderr.splitlines()[0]
    assert Summary("out").statuses(placement="first-touch", threads=2) == {"failed"}
    # On a busy host, disturbed runs are taken again.
    runs = len(list(Path("out/output").glob("*.out")))
    assert len(Path("prepared").read_text()) == runs >= 1 + 3 * 6 + 1
    verdict = verdict_of("out")
    assert verdict["ranking"][0]["placement"] == "first-touch / 1 thread"
    assert "<pre>" in Path("out/report.html").read_text()


def test_losers_are_dropped_and_the_recipe_needs_only_a_shell():
    need("numactl")
    script = 'n=$((100 / {B})); [ "$OMP_PROC_BIND" ] && n=$((n * 2)); echo "Rate: $n it\'s"'
    line = "advise --placement interleave --set B=8,1,4,2 --no-report --out out"
    done = numagauge(*line.split(), *RATE, "--", "sh", "-c", script)
    fewest, most = map(int, re.search(r"will run (\d+) to (\d+) times", done.stderr).groups())
    assert fewest <= len(journal("out")) <= most < 8 * 9
    verdict = verdict_of("out")
    finalists = [rival["placement"] for rival in verdict["ranking"] if not rival["dropped"]]
    assert finalists == ["interleave / B=1", "as-is / B=1"]
    assert Summary("out").rows(metric="metric", setting="as-is / B=8")[0]["samples"] == "2"
    assert "dropped after 2 runs" in done.stdout
    recipe = verdict["recipe"]
    assert "numagauge" not in recipe["shell"] and f"\n{recipe['shell']}\n" in done.stdout
    assert recipe["slurm"].startswith("srun ")
    # A verdict leaves out a rival that other work has disturbed more than the rest.
    if verdict["recommended"]:
        assert verdict["winner"] == "interleave / B=1"
        assert execute("sh", "-c", recipe["shell"]).stdout == "Rate: 200 it's\n"


def test_exec_prints_the_recipe_that_advise_times():
    flags = ["--placement", "interleave", "--threads", "cores", "--pages", "base"]
    program = ["--", "grep", "THP_enabled", "/proc/self/status"]
    script = numagauge("exec", "--dry-run", *flags, *program).stdout
    assert script.splitlines()[-1] in numagauge("advise", "--dry-run", *flags, *program).stdout
    assert execute("sh", "-c", script).stdout == "THP_enabled:\t0\n"
    assert numagauge("exec", *flags, *program).stdout == "THP_enabled:\t0\n"


def test_only_the_program_is_timed():
    Path("numactl").write_text('#!/bin/sh\nsleep 3\nshift\nexec "$@"\n')
    Path("numactl").chmod(0o755)
    path = {"PATH": f"{Path.cwd()}:{os.environ['PATH']}"}
    numagauge("advise", *BRIEFLY, "--placement", "first-touch", "--", "true", env=path)
    assert Summary("out").value("time", placement="first-touch") < 3


def test_too_few_repetitions_are_announced_before_the_first_run():
    line = "advise --placement interleave --repetitions 3 --dry-run -- true"
    assert "a verdict needs --repetitions 5" in numagauge(*line.split()).stdout


def test_an_unreadable_figure_costs_only_the_warm_up():
    done = numagauge(
        "advise", "--no-report", "--out", "out", *RATE, "--", "echo", "Rate: 1,234", status=1
    )
    assert "decimal comma" in flat(done.stdout)
    assert [path.name for path in Path("out/output").glob("*.out")] == ["warm-up.1.out"]


def test_a_change_of_unit_is_refused():
    script = 'if [ -e ran ]; then echo "Rate: 900 MB/s"; else echo "Rate: 1.1 GB/s"; fi; touch ran'
    numagauge("advise", *BRIEFLY, *RATE, "--", "sh", "-c", script, status=1)
    assert "keep to one unit" in Summary("out").all[0]["reason"]


def test_a_long_output_takes_no_memory():
    script = 'echo "Rate: 7"; head -c 100M /dev/zero; echo; yes "step 1 of many" | head -c 100M'
    advising = start(*BRIEFLY, *RATE, "--", "sh", "-c", script)
    _, status, usage = os.wait4(advising.pid, 0)
    assert status == 0 and Summary("out").value("metric") == 7
    assert usage.ru_maxrss < max(80 << 10, 2 * resident_kib())
    for path in Path("out/output").iterdir():
        path.unlink()


def resident_kib():
    """A child starts with the peak of the process that forked it."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) // 2 + 1024


def test_the_columns_count_busy_threads_and_file_pages():
    Path("table").write_bytes(bytes(48 << 20))
    numagauge(
        "advise", *BRIEFLY, "--threads", 3, "--", build("where", Path()).resolve(), 1, "table"
    )
    rows = Summary("out").all

    def total(family):
        return sum(float(row["median"]) for row in rows if row["metric"].startswith(family))

    assert total("threads_node_") == pytest.approx(3)
    assert total("memory_node_") > (48 + 16) << 20


# The program ignores SIGTERM, and has a child in a session of its own.
STUBBORN = "trap '' TERM; setsid sleep 300 & echo $$ $! >ids.new; mv ids.new ids; wait"


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=lambda how: how.name)
def test_the_program_ends_with_advise(how):
    advising = start(*BRIEFLY, "--", "sh", "-c", STUBBORN)
    wait_until(Path("ids").exists)
    advising.send_signal(how)
    advising.wait()
    for process in Path("ids").read_text().split():
        wait_until(lambda process=process: not Path("/proc", process).exists())


def test_a_pre_empted_run_is_not_recorded_even_if_the_program_ends_well():
    script = """echo >>runs; echo 'Rate: 5'
    if [ $(wc -l <runs) = 2 ]; then trap 'echo Rate: 99; exit 0' TERM; echo $$ >id; sleep 300 & wait; fi"""
    line = [*BRIEFLY, *RATE, "--resume", "--", "sh", "-c", script]
    advising = start(*line)
    wait_until(lambda: Path("id").exists() and Path("id").read_text())
    advising.terminate()
    os.kill(int(Path("id").read_text()), signal.SIGTERM)
    assert advising.wait() == 3
    numagauge("advise", *line)
    assert Summary("out").value("metric") == 5


def test_resuming_measures_a_failed_run_again():
    line = [*BRIEFLY, "--resume", "--", "test", "-e", "licence"]
    numagauge("advise", *line, status=1)
    Path("licence").touch()
    numagauge("advise", *line)
    assert Summary("out").statuses() == {"ok"}
    assert "failed" not in numagauge("compare", "out").stdout


def test_a_full_disk_stops_the_run_and_spoils_no_case():
    if execute("unshare", "--mount", "--map-root-user", "true", status=None).returncode != 0:
        pytest.skip("this host refuses namespaces")
    Path("disk").mkdir()
    program = "echo >>runs; [ $(wc -l <runs) = 3 ] && cat /dev/zero >disk/hog; echo Rate: 5 || true"
    advise = f"{PROGRAM} advise --placement interleave --repetitions 3 --metric 'Rate: (.*)' --no-report --resume --out disk/out -- sh -c '{program}'"
    script = f"""mount -t tmpfs -o size=2M tmpfs disk
    {advise} 2>full; echo $? >status; rm disk/hog
    grep -c '"failed"' disk/out/journal.jsonl >failures
    {advise} && cp -r disk/out ."""
    execute("unshare", "--mount", "--map-root-user", "sh", "-c", script)
    assert Path("status").read_text() == "1\n" and Path("failures").read_text() == "0\n"
    assert "add --resume" in Path("full").read_text()
    assert [row["samples"] for row in Summary("out").rows(metric="metric")] == ["3", "3"]


def test_a_budget_ends_a_run_that_would_outlast_it_and_a_larger_one_goes_on():
    script = "echo >>runs; [ $(wc -l <runs) != 2 ] || sleep 300"
    line = ["advise", *BRIEFLY, "--resume"]
    done = numagauge(*line, "--budget", "3s", "--", "sh", "-c", script, status=3, timeout=100)
    assert "the budget ended" in done.stderr
    Path("runs").write_text("\n\n")
    numagauge(*line, "--budget", "10m", "--", "sh", "-c", script)
    assert Summary("out").statuses() == {"ok"}


def test_a_run_of_the_released_version_resumes_with_its_own_rivals():
    flags = ["--repetitions", 2, "--no-report", "--out", "out"]
    released = "autonuma,first-touch,one-bank,interleave,auto-next-touch"
    numagauge("advise", "--placement", released, *flags, "--", "true")
    header, *samples = journal("out")
    del header["options"]["placement"], header["plan"][0]["looks"]
    for case in header["plan"][0]["cases"]:
        del case["facts"]
    kept = [{key: value for key, value in line.items() if key != "heat"} for line in samples[:4]]
    Path("out/journal.jsonl").write_text(
        "".join(json.dumps(line) + "\n" for line in [header, *kept])
    )
    numagauge("advise", "--resume", *flags, "--", "true")
    assert journal("out")[1:5] == kept
    assert Summary("out").rows(metric="time", placement="one-bank")[0]["samples"] == "2"


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("--ranks 1 -- mpirun -np 1 --bind-to none true a", "-- mpirun -np {ranks} true a"),
        ("-- mpirun -np {ranks} true", "{ranks} needs --ranks; write: --ranks 1"),
        ("-- mpirun true", "-- mpirun -np {ranks} true"),
        ("--ranks 1 --set B=1 -- srun -p test true {B}", "-- srun -p test -n {ranks} true {B}"),
        ("--ranks 3 -- srun -N2 -n{ranks} true", "3 ranks cannot be divided evenly among 2 hosts"),
        ("--ranks 99999 -- mpirun -np {ranks} true", "99999 ranks need more than"),
        ("--ranks 1 -- true {ranks}", "-- mpirun -np {ranks} PROGRAM"),
        ("--ranks 1 -- mpirun -np {ranks} ./missing", "no such executable"),
        ("--ranks 1 -- mpirun -np {ranks} true : -np 1 true", "one program for all ranks"),
        ("--ranks 1 -- mpirun -np {rank} true", "write {ranks}"),
        ("--set B=1,2 -- true", "-- true {B}"),
        ("--set B=1,2 -- true {B} {C}", "add --set C=V1,V2"),
        ("--set B -- true {B}", "write it like BLOCK=64,128"),
        ("--set B=1 --set B=2 -- true {B}", "names B twice"),
        ("--set threads=1,2 -- true {threads}", "write --threads 1,2"),
        ("--threads many -- true", "a number, cores or cpus"),
        ("--pages large -- true", "base, huge"),
        ("--placement one-socket:99 -- true", "no CPU on socket '99'"),
        ("--placement preferred:0/1 -- true", "takes one bank"),
        ("--files missing -- true", "cannot read missing"),
        ("--budget soon -- true", "--budget"),
    ],
)
def test_what_cannot_work_is_refused_with_what_can(line, remedy):
    for launcher in {"mpirun", "srun"} & set(line.split()):
        need(launcher)
    assert remedy in refusal("advise", *line.split())
    assert not list(Path().iterdir())


def test_the_programs_own_braces_are_left_alone():
    script = "echo '{print}' ${threads:-none} {} {threads}"
    numagauge("advise", *BRIEFLY, "--threads", 3, "--", "sh", "-c", script)
    assert Path("out/output/as-is.1.out").read_text() == "{print} none {} 3\n"


@needs_corpus
def test_smt_is_a_rival_where_the_machine_has_it():
    text = dry_run("xeon-e5-2s", "--", "true")
    assert "OMP_NUM_THREADS=16 OMP_PLACES=cores OMP_PROC_BIND=spread numactl --localalloc" in text
    assert "OMP_NUM_THREADS=32 OMP_PLACES=threads OMP_PROC_BIND=spread numactl --localalloc" in text


@needs_corpus
def test_one_socket_takes_all_of_its_nodes_and_its_share_of_the_threads():
    line = ["--placement", "one-socket:1", "--", "./solver"]
    text = dry_run("epyc-9555-2s-nps4", *line, command="exec", env={"OMP_NUM_THREADS": "128"})
    assert "OMP_NUM_THREADS=64 " in text and "--cpunodebind=4-7 --membind=4-7 ./solver" in text


@needs_corpus
@pytest.mark.parametrize(
    ("machine", "nodes"),
    [
        ("epyc-7a53-1s-nps4", [3, 3, 1, 1, 0, 0, 2, 2]),
        ("epyc-9555-2s-nps4", [1, 2, 6, 7]),
        ("power9-2s-gpu-nodes-v1", [0, 0, 8, 8]),
    ],
)
def test_topo_lists_the_gpus_by_node_and_no_console(machine, nodes):
    line = ["topo", "--machine", CORPUS / "topologies" / f"{machine}.xml"]
    devices = json.loads(numagauge(*line, "--json").stdout)["devices"]
    assert [gpu["nodes"] for gpu in devices if gpu["kind"] == "gpu"] == [[node] for node in nodes]
    assert re.search(rf"node {nodes[0]}\n    gpu +\S+  gpu0", numagauge(*line).stdout)


@needs_corpus
def test_near_finds_the_device_and_each_ranks_gpu():
    def nodes(*words, **options):
        return re.findall(r"--cpunodebind=(\S+)", dry_run("epyc-9555-2s-nps4", *words, **options))

    for device, node in [("mlx5_4", "6"), ("/dev/nvme0n1", "0"), ("16:00.0", "2"), ("gpu", "1")]:
        assert nodes("--near", device, "--", "./solver", command="exec") == [node]
    visible = {"CUDA_VISIBLE_DEVICES": "3,1"}
    assert nodes("--near", "gpu", "--", "./solver", command="exec", env=visible) == ["7"]
    need("mpirun")
    ranks = "--near gpu --threads cores -- mpirun -np 4 true"
    assert nodes(*ranks.split()) == ["1", "2", "6", "7"]


def ranks_in(path):
    return sorted(
        map(json.loads, Path(path).read_text().splitlines()), key=lambda rank: rank["rank"]
    )


@needs_two_cpus
def test_mpirun_gives_each_rank_cpus_of_its_own_within_a_narrow_mask():
    need("mpirun")
    build("where", Path())
    line = f"advise --ranks 1 --placement interleave --repetitions 1 --no-report --out out -- {MPIRUN} -np {{ranks}} ./where"
    execute("taskset", "-c", CPUS[-1], PROGRAM, *line.split())
    (rank,) = ranks_in("out/output/interleave.1.out")
    assert rank["threads"] == [str(CPUS[-1])] and rank["array"].startswith("interleave")


@needs_two_cpus
def test_srun_gives_each_rank_cpus_of_its_own():
    build("where", Path())
    if json.loads(numagauge("topo", "--json").stdout)["machine"]["cores"] < 2:
        pytest.skip("this host has only one core")
    advise = f"{PROGRAM} advise --ranks 2 --threads 1 --placement interleave --repetitions 1 --no-report --out out -- srun -n {{ranks}} ./where"
    execute(
        SANDBOX, "sbatch", "--wait", "--exclusive", "--nodes=1", "--output=log", "--wrap", advise
    )
    first, second = ranks_in("out/output/interleave.1.out")
    assert len(first["threads"]) == 1 and first["threads"] != second["threads"]
    assert first["array"].startswith("interleave") and second["array"].startswith("interleave")
