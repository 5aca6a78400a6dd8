"""Where exec puts threads and pages, under a real kernel with several nodes."""

import re
import shutil
import sys

import pytest
from conftest import PROGRAM, SANDBOX, execute, in_guest
from samples import AWKWARD, MPIRUN, SERIAL, TOOLS, armed, build, figures, need, write_inputs

PROLOGUE = f"""
export OMP_WAIT_POLICY=passive
exec="{PROGRAM} exec --placement"
next="$exec auto-next-touch"
"""
STORIES = ["static", "early", "checked", "system"]


def sampled_share(text):
    return int(re.search(r"(\d+)% of sampled pages ended near their users", text)[1])


@pytest.fixture(scope="module", params=["linux-image-amd64", "linux-image-6.12-amd64"])
def guest(request, tmp_path_factory):
    """Four nodes of four CPUs. It gives a function that reads what a command has printed."""
    folder = tmp_path_factory.mktemp("programs")
    write_inputs(folder)
    build("masks", folder)
    build("common", folder)
    script = f"""{PROLOGUE}
    $exec first-touch --threads 16 -- {SERIAL} openmp 32 >plain
    for story in openmp pthreads; do $next -- {SERIAL} $story 64 &>$story; done
    for story in {" ".join(STORIES)}; do $next --threads 4 -- {SERIAL} $story 24 2 &>$story; done
    $next --threads 4 -- ./common query &>fortran
    $next --threads 4 -- {SERIAL} openmp 160 &>large
    $next --threads 4 --serial-limit 32MiB -- {SERIAL} openmp 120 &>limited
    $exec one-bank:2 --threads 8 --bind close -- {SERIAL} openmp 8 &>one-bank
    $exec interleave --threads 4 -- {SERIAL} openmp 64 >interleave
    $exec first-touch --threads 4 -- ./masks >openmp-masks
    $exec first-touch -- ./masks 16 >own-masks
    for scene in system-calls remapping; do $next -- {AWKWARD} $scene >$scene; done
    """
    for name in ["xz", "python"]:
        need(TOOLS[name].split()[0])
        script += f"$next -- {TOOLS[name]} >{name}.out 2>{name}.err\n"
    in_guest(folder, script, "-k", request.param)
    return folder


@pytest.mark.parametrize("name", ["openmp", "pthreads", *STORIES, "fortran", "large", "limited"])
def test_pages_follow_the_threads(guest, name):
    text = (guest / name).read_text()
    assert float(figures(text)["local"]) >= 0.9, text
    assert sampled_share(text) >= 85 and "warning" not in text, text
    if name != "fortran":
        assert figures(text)["value"] == ("1.75" if name in STORIES else "1.5")


def test_no_more_moves_than_must(guest):
    for name in ["openmp", "pthreads"]:
        text = (guest / name).read_text()
        assert figures(text)["nodes"] == "0000111122223333"
        assert 45 < float(re.search(r"moved ([\d.]+)", text)[1]) < 68


def test_the_other_placements(guest):
    def read(name):
        return figures((guest / name).read_text())

    assert float(read("plain")["local"]) == pytest.approx(0.25, abs=0.02)
    assert float(read("limited")["first"]) < 0.6
    assert float(read("interleave")["first"]) == pytest.approx(0.25, abs=0.05)
    assert (read("one-bank")["nodes"], read("one-bank")["local"]) == ("00001111", "0.000")
    assert "every access will be remote" in (guest / "one-bank").read_text()


def test_workers_get_a_core_each_and_in_order_beside_a_helper(guest):
    assert (guest / "openmp-masks").read_text().split() == ["0", "4", "8", "12"]
    assert (guest / "own-masks").read_text().split() == [str(cpu) for cpu in range(16)]


def test_programs_behave_alike_under_both_kernels(guest):
    for name in ["xz", "python"]:
        execute("bash", "-c", f"{TOOLS[name]} | cmp - {name}.out", cwd=guest)
        assert max(armed((guest / f"{name}.err").read_text())) >= 1
    for scene in ["system-calls", "remapping"]:
        assert (guest / scene).read_text() == execute(AWKWARD, scene).stdout


@pytest.mark.slow
def test_long_phases_and_numpy(tmp_path):
    write_inputs(tmp_path)
    # khugepaged would join pages across the borders of the parts, which have only 4 MiB here.
    script = f"""{PROLOGUE}
    echo 3600000 >/sys/kernel/mm/transparent_hugepage/khugepaged/scan_sleep_millisecs
    OPENBLAS_NUM_THREADS=4 $next --threads 4 -- {sys.executable} multiply.py query &>numpy
    for story in parallel shared; do $next --threads 4 -- {SERIAL} $story 16 60 &>$story; done
    $next --threads 4 -- {SERIAL} shifted 16 200 &>shifted
    $next --threads 4 --arm-after 0.2 -- {SERIAL} early 16 60 &>delayed
    """
    in_guest(tmp_path, script)
    for name in ["numpy", "shifted", "delayed"]:
        text = (tmp_path / name).read_text()
        assert float(figures(text)["local"]) >= 0.9, text
    assert "warning" not in (tmp_path / "parallel").read_text()
    shared = (tmp_path / "shared").read_text()
    assert sampled_share(shared) < 85 and "that is poor" in shared, shared


def assert_ranks_are_placed(folder, name, ranks, threads):
    texts = [(folder / f"{name}.{rank}").read_text() for rank in range(ranks)]
    masks = re.findall(r"cpus=(\S+)", "".join(texts))
    assert all(mask.isdigit() for mask in masks), masks
    assert len(set(masks)) == len(masks) == threads, masks
    assert all(float(figures(text)["local"]) >= 0.9 for text in texts), texts


@pytest.mark.slow
@pytest.mark.parametrize("ranks", [1, 2, 4])
def test_open_mpi_ranks_divide_the_cpus_that_they_share(tmp_path, ranks):
    """Two sockets, each of two cores with two CPUs."""
    build("rank", tmp_path)
    threads = {"core": 2 * ranks, "socket": min(4 * ranks, 8), "none": 8}
    script = PROLOGUE
    for binding in threads:
        mapping = "" if binding == "none" else "--map-by socket"
        script += f"{MPIRUN} -n {ranks} {mapping} --bind-to {binding} $next -- ./rank {binding}\n"
    done = in_guest(tmp_path, script, "-s", "2s")
    assert len(set(done.stdout.split())) == 1 and "not pinned" not in done.stderr
    for binding, count in threads.items():
        assert_ranks_are_placed(tmp_path, binding, ranks, count)


@pytest.mark.slow
def test_slurm_tasks_divide_the_cpus_that_they_share(tmp_path):
    if not shutil.which("slurmd"):
        pytest.skip("needs Slurm")
    build("masks", tmp_path)
    bindings = ["cores", "sockets", "none"]
    steps = "".join(
        f"srun -N1 -n4 -c2 --cpu-bind={binding} {PROGRAM} exec --placement first-touch -- ./masks >{binding}\n"
        for binding in bindings
    )
    (tmp_path / "steps.sh").write_text(steps)
    in_guest(tmp_path, f"{SANDBOX} bash steps.sh", "-s", "2s")
    for binding in bindings:
        assert sorted((tmp_path / binding).read_text().split()) == list("01234567"), binding
