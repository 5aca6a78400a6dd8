"""The program outside its checkout. The tests marked `packaging` need root and take long."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from conftest import BUILD, ROOT, Summary, execute

JOB = ["run", "blur", "--size", "512x512", "--repetitions", "1", "--layout", "16-srp", "--out"]
packaging = pytest.mark.packaging


def test_an_installation_can_be_moved_and_built_against():
    execute("cmake", "--install", BUILD, "--prefix", Path("first").resolve())
    prefix = Path("first").rename("moved here").resolve()
    assert "Report: out/report.html" in execute(prefix / "bin/numagauge", *JOB, "out").stdout
    assert "--sweep" in execute(prefix / "bin/numagauge-submit", "--help").stdout
    assert (prefix / "share/numagauge/layouts/16-srp.toml").exists()
    assert "placement" in (prefix / "share/man/man1/numagauge.1").read_text()
    complete = 'source "$0"; COMP_WORDS=(numagauge run --placement one-bank,fi); COMP_CWORD=3; _numagauge; echo "${COMPREPLY[@]}"'
    assert (
        execute(
            "bash", "-c", complete, prefix / "share/bash-completion/completions/numagauge"
        ).stdout
        == "one-bank,first-touch\n"
    )

    execute(
        "cmake",
        "-S",
        ROOT / "docs/example",
        "-B",
        "example",
        "-G",
        "Ninja",
        f"-DCMAKE_PREFIX_PATH={prefix}",
    )
    execute("cmake", "--build", "example")
    for placement in ["first-touch", "next-touch", "clustered-stealing", "replicate+dynamic"]:
        output = execute("example/example", placement, env={"OMP_PROC_BIND": "true"}).stdout
        assert output.startswith(f"sum {8 * sum(range(5_000_000))},")
    assert "did you mean" in execute("example/example", "first-tuch", status=1).stderr


def test_plain_cmake_names_all_that_is_missing():
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ["PNG", "fmt"]]
    errors = execute("cmake", "-S", ROOT, "-B", "build", "-G", "Ninja", *hidden, status=1).stderr
    assert "libpng-dev" in errors and "libfmt-dev" in errors


@pytest.fixture(scope="module")
def bare():
    """Runs a shell command in a bare Debian 12, which uses this machine's package sources."""
    if os.geteuid() != 0 or not shutil.which("debootstrap"):
        pytest.skip("needs root and debootstrap")
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        root.chmod(0o755)
        mirror = execute(
            "apt-get", "indextargets", "--format", "$(REPO_URI)", "Release: bookworm"
        ).stdout.split()[0]
        execute(
            "debootstrap",
            "--variant=minbase",
            "--include=ca-certificates",
            "bookworm",
            root,
            mirror,
        )
        for settings in ["etc/apt/apt.conf.d", "etc/ssl/certs"]:
            execute(
                "cp", "-rLT", "--remove-destination", f"/{settings}", root / settings, status=None
            )
        shutil.copy("/etc/hosts", root / "etc/hosts")

        def inside(command):
            mounts = 'for d in proc sys dev; do mount --rbind /$d "$0/$d"; done; exec chroot "$0" env -i PATH=/usr/sbin:/usr/bin HOME=/tmp bash -ec "$1"'
            return execute(
                "unshare", "--mount", "sh", "-c", mounts, root, command, timeout=3000
            ).stdout

        yield root, inside


@packaging
def test_the_tarball_needs_nothing(bare):
    root, inside = bare
    tarball = execute(ROOT / "scripts/package", "tarball", timeout=3000).stdout.strip()
    execute("tar", "-xf", tarball, "-C", root / "opt")
    (tree,) = (root / "opt").iterdir()
    binaries = [
        path for path in tree.rglob("*") if path.is_file() and path.read_bytes()[:4] == b"\x7fELF"
    ]
    versions = re.findall(r"GLIBC_2\.(\d+)", execute("objdump", "-p", *binaries).stdout)
    assert max(map(int, versions)) <= 28
    assert (tree / "modulefiles/numagauge").exists()
    inside(
        f"! command -v python3 cc; setpriv --reuid=65534 /opt/*/bin/numagauge {' '.join(JOB)} /tmp/tarball"
    )
    assert Summary(root / "tmp/tarball").statuses() == {"ok"}


@packaging
def test_the_deb(bare):
    root, inside = bare
    shutil.copy(
        execute(ROOT / "scripts/package", "deb", timeout=3000).stdout.strip(),
        root / "tmp/numagauge.deb",
    )
    inside(
        "apt-get update; DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /tmp/numagauge.deb"
    )
    assert "Report: /tmp/deb/report.html" in inside(f"numagauge {' '.join(JOB)} /tmp/deb")
    inside("apt-get purge -y --autoremove numagauge")


@packaging
def test_the_readmes_command_in_a_bare_root(bare):
    root, inside = bare
    execute("git", "clone", ROOT.as_uri(), root / "srv/numagauge")
    assert "report.html" in inside("cd /srv/numagauge; scripts/run").splitlines()[-1]


@packaging
@pytest.mark.skipif(
    not shutil.which("micromamba") or os.geteuid() != 0,
    reason="needs root, to drop it, and micromamba",
)
def test_a_clone_without_root():
    with tempfile.TemporaryDirectory() as home:
        execute("git", "clone", ROOT.as_uri(), f"{home}/clone")
        execute("chown", "-R", "65534", home)
        # With the system's packages all present, scripts/run would have no need of conda-forge.
        command = f"clone/scripts/setup --conda && clone/scripts/run {' '.join(JOB[1:])} out"
        env = {"HOME": home, "MAMBA_ROOT_PREFIX": f"{home}/mamba"}
        done = execute(
            "setpriv", "--reuid=65534", "bash", "-c", command, cwd=home, env=env, timeout=3000
        )
        assert "Report: out/report.html" in done.stdout
