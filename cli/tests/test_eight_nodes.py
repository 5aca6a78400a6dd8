"""Placement on eight nodes, and in a job that is granted nodes whose numbers have gaps."""

import re

import pytest
from conftest import BUILD, ONCE, PROGRAM, ROOT, Summary, execute, in_guest
from samples import SERIAL, figures
from test_library import SETTING_UP
from test_profile import Profile, build_patterns

pytestmark = pytest.mark.slow

NODES = {"eight": "01234567", "gaps": "136"}
SCRIPT = f"""
{SETTING_UP}
echo 0 >/proc/sys/kernel/numa_balancing
export OMP_WAIT_POLICY=passive
place() {{
  for placement in first-touch next-touch; do
    OMP_PROC_BIND=spread OMP_PLACES=cores ./triad $placement >$1-$placement
  done
  {PROGRAM} exec --placement auto-next-touch -- {SERIAL} openmp 96 >$1-exec
  {ONCE} blur --size 24MiB --placement one-bank,first-touch,next-touch --out $1-blur
}}
place eight
echo +cpuset >/sys/fs/cgroup/cgroup.subtree_control
echo 3-5,9-11,18-20 >/sys/fs/cgroup/command/cpuset.cpus
echo 1,3,6 >/sys/fs/cgroup/command/cpuset.mems
place gaps
{PROGRAM} exec --placement one-bank:2 --dry-run -- true >recipe
{PROGRAM} advise --repetitions 1 --no-report --out advise -- {SERIAL} openmp 16
OMP_NUM_THREADS=3 OMP_PLACES={{3}},{{9}},{{18}} \\
  {PROGRAM} profile --no-report --overhead 100 --out profile -- ./c 20 data
"""


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("eight")
    execute("cmake", "--install", BUILD, "--prefix", folder)
    (package,) = folder.glob("**/numagauge.pc")
    flags = execute("pkg-config", "--cflags", "--libs", package).stdout.split()
    flags.append(f"-Wl,-rpath,{package.parents[1]}")
    execute("cc", "-O2", "-fopenmp", ROOT / "examples/c/triad.c", *flags, "-o", folder / "triad")
    build_patterns("c", folder)
    in_guest(folder, SCRIPT, "-s", "8x3", "-m", "256")
    return folder


@pytest.mark.parametrize("grant", NODES)
def test_the_benchmarks_the_library_and_exec_place_pages(guest, grant):
    nodes = NODES[grant]
    blur = Summary(guest / f"{grant}-blur")
    one_nodes_share = pytest.approx(1 / len(nodes), abs=0.02)
    assert blur.value("local_fraction", placement="one-bank") == one_nodes_share
    for placement in ["first-touch", "next-touch"]:
        assert blur.value("local_fraction", placement=placement) >= 0.95
        shares = re.findall(r"(\d+)%", (guest / f"{grant}-{placement}").read_text())
        assert int(shares[0]) / 100 == one_nodes_share and int(shares[1]) >= 95
    program = figures((guest / f"{grant}-exec").read_text())
    assert program["nodes"] == "".join(3 * node for node in nodes)
    assert float(program["local"]) >= 0.95


def test_recipes_name_nodes_and_not_banks(guest):
    assert "--membind=6 " in (guest / "recipe").read_text()
    tried = (guest / "advise/results.json").read_text()
    assert "--interleave=1,3,6 " in tried
    assert "--physcpubind=3-5,9-11 --membind=1,3 " in tried


def test_profile_measures_across_the_gaps(guest):
    profile = Profile(guest / "profile")
    assert profile["serial"]["local_fraction"] == pytest.approx(1 / 3, abs=0.1)
    assert profile["right"]["local_fraction"] > 0.9
