"""The packages and the README's commands, in a bare Debian 12. They need root and take long."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from conftest import ROOT, Summary, execute

pytestmark = pytest.mark.packaging
JOB = "blur --size 512x512 --repetitions 1 --layout 16-srp --out"
HOUR = 3600
# The mounts end with their namespace, so removing the root cannot reach into the host's.
ENTER = """mount --bind "$0" "$0"
for d in proc sys dev; do mount --rbind /$d "$0/$d"; done
exec chroot --userspec="$1:$1" "$0" env -i PATH=/usr/sbin:/usr/bin HOME=/tmp bash -ec "$2"
"""


class Bare:
    def __init__(self, root):
        self.root = root

    def run(self, command, user=0, status=0):
        words = ["unshare", "--mount", "sh", "-ec", ENTER, self.root, user, command]
        return execute(*words, timeout=HOUR, status=status)

    def clone(self, path, user=0):
        execute("git", "clone", ROOT.as_uri(), self.root / path)
        execute("chown", "-R", user, self.root / path)


@pytest.fixture(scope="module")
def pristine():
    """It uses this machine's package sources, and starts no services."""
    if os.geteuid() != 0 or not shutil.which("debootstrap"):
        pytest.skip("needs root and debootstrap")
    with tempfile.TemporaryDirectory() as name:
        root = Path(name, "root")
        sources = execute("apt-get", "indextargets", "--format", "$(REPO_URI)", "Release: bookworm")
        options = ["--variant=minbase", "--include=ca-certificates"]
        execute("debootstrap", *options, "bookworm", root, sources.stdout.split()[0])
        for settings in ["etc/apt/apt.conf.d", "etc/ssl/certs", "etc/hosts"]:
            execute("cp", "-rLT", "--remove-destination", f"/{settings}", root / settings)
        (root / "usr/sbin/policy-rc.d").write_text("#!/bin/sh\nexit 101\n")
        (root / "usr/sbin/policy-rc.d").chmod(0o755)
        yield root


@pytest.fixture
def bare(pristine):
    with tempfile.TemporaryDirectory() as name:
        execute("cp", "-a", pristine, name)
        yield Bare(Path(name, "root"))


def package(kind):
    return execute(ROOT / "scripts/package", kind, timeout=HOUR).stdout.strip()


def check_examples_build_against(prefix):
    """With this machine's compilers and Google Benchmark, through CMake and through pkg-config."""
    env = {"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig", "OMP_PROC_BIND": "true", "MIB": "1"}
    examples = prefix / "share/doc/numagauge/examples"
    programs = {"c": "triad", "fortran": "smooth", "kernel": "axpy", "placer": "example"}
    for folder, program in programs.items():
        execute("cmake", "-S", examples / folder, "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}")
        execute("cmake", "--build", folder)
        assert "local" in execute(f"{folder}/{program}", env=env).stdout
    for compiler, source, module in [
        ("cc", "c/triad.c", "numagauge"),
        ("c++", "kernel/axpy.cpp", "numagauge-benchmark"),
    ]:
        flags = execute("pkg-config", "--cflags", "--libs", module, env=env).stdout.split()
        execute(compiler, "-fopenmp", examples / source, *flags)
        assert "local" in execute("./a.out", env=env).stdout


def check_commands_work(bare, program):
    """Those that need a helper or a data file beside the program, and those for a new server."""
    (bare.root / "tmp/mlc.txt").write_text(
        "Measuring idle latencies (in ns)...\n\t\tNuma node\nNuma node\t0\t1\n"
        "0\t80.0\t130.0\n1\t130.0\t80.0\n"
    )
    awk = "awk 'BEGIN { for (i = 0; i < 200000; i++) seen[i] }'"
    for line, expected in [
        ("import mlc.txt --out imported", "Machine: Healthy"),
        ("run --preset machine --size 1MiB --repetitions 1 --no-report --out machine", "Machine: "),
        (
            f"advise --placement interleave --repetitions 2 --no-report --out advice -- {awk}",
            "as-is",
        ),
        (f"profile --no-report --out profile -- {awk}; cat profile/profile.json", "allocations"),
        ("inspect --json $$; true", '"threads"'),
        ("doctor --json; true", '"counters"'),
    ]:
        assert expected in bare.run(f"cd /tmp; set +e; {program} {line}", user=65534).stdout, line


def test_the_tarball_needs_nothing(bare):
    execute("tar", "-xf", package("tarball"), "-C", bare.root / "opt")
    (tree,) = (bare.root / "opt").iterdir()
    binaries = [
        path for path in tree.rglob("*") if path.is_file() and path.read_bytes()[:4] == b"\x7fELF"
    ]
    headers = execute("objdump", "-p", *binaries).stdout
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", headers))) <= 28
    assert all(path.startswith("$ORIGIN") for path in re.findall(r"PATH +(\S+)", headers))
    assert (tree / "modulefiles/numagauge").exists()
    check_examples_build_against(tree)
    bare.run("command -v python3 cc", status=1)
    # The tree is root's, so this user cannot write to it.
    bare.run(f"/opt/*/bin/numagauge run {JOB} /tmp/out", user=65534)
    assert Summary(bare.root / "tmp/out").statuses() == {"ok"}
    placed = bare.run("/opt/*/bin/numagauge exec --placement interleave -- echo hi", user=65534)
    assert (placed.stdout, placed.stderr) == ("hi\n", "")
    check_commands_work(bare, "/opt/*/bin/numagauge")


def test_the_deb(bare):
    shutil.copy(package("deb"), bare.root / "tmp/numagauge.deb")
    bare.run(
        "apt-get update; DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /tmp/numagauge.deb"
    )
    assert "Report: /tmp/out/report.html" in bare.run(f"numagauge run {JOB} /tmp/out", 65534).stdout
    check_commands_work(bare, "numagauge")
    # The bare system's /usr has a C library too, which must not stand in for this machine's.
    execute("dpkg-deb", "--extract", bare.root / "tmp/numagauge.deb", "unpacked")
    check_examples_build_against(Path("unpacked/usr").resolve())


@pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba")
def test_a_clone_without_root(bare):
    bare.clone("srv/clone", user=65534)
    command = f"cd /tmp; /srv/clone/scripts/run {JOB} out"
    assert "micromamba" in bare.run(command, user=65534, status=2).stderr
    shutil.copy(shutil.which("micromamba"), bare.root / "usr/bin")
    assert "Report: out/report.html" in bare.run(command, user=65534).stdout


def test_the_readmes_two_commands(bare):
    bare.clone("srv/clone")
    *_, verdict, report = re.split(r"\n(?=\S)", bare.run("cd /srv/clone; scripts/run").stdout)
    assert verdict.startswith("Verdict") and report.startswith("Report: runs/")
    print(bare.run("cd /srv/clone; scripts/test").stdout)
