"""The policy and the probe of docs/architecture.md work as that page says: one file each."""

import re
import shutil
from pathlib import Path

import pytest
from conftest import ROOT, Summary, execute, in_guest

APPLICATIONS = ["blur", "srg", "histogram", "fft", "epfilter", "raytrace", "stencil"]


def copy_sources(target):
    listing = execute("git", "-C", ROOT, "ls-files", "-z").stdout
    for name in filter(None, listing.split("\0")):
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, target / name)


@pytest.mark.slow
def test_a_policy_and_a_probe_each_need_one_new_file():
    source = Path("source").resolve()
    copy_sources(source)
    page = (ROOT / "docs/architecture.md").read_text()
    examples = re.findall(r"Save it as\s+`([^`]+)`.*?```cpp\n(.*?)```", page, re.DOTALL)
    assert len(examples) == 2
    for name, text in examples:
        assert not (source / name).exists()
        (source / name).write_text(text)
    execute("cmake", "-S", source, "-B", "build", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=None")
    execute("cmake", "--build", "build", timeout=1800)
    library = ["-Lbuild/placement", "-lnumagauge-placement", "-Wl,-rpath,build/placement"]
    headers = source / "placement/public"
    execute("c++", "-I", headers, source / "examples/placer/main.cpp", *library, "-o", "example")

    once = "build/numagauge run --no-report --repetitions 1 --size 256KiB --pages base"
    script = f"""set -e
        {once} --out policy --placement next-bank {" ".join(APPLICATIONS)}
        {once} --out probe search
        ./example next-bank >example.txt"""
    in_guest(Path.cwd(), script, "-s", "2x2")

    policy = Summary("policy")
    assert policy.statuses() == {"ok"}
    for application in APPLICATIONS:
        assert policy.rows(benchmark=application, placement="next-bank")
    assert max(policy.values("local_fraction", benchmark="blur")) == 0
    assert ", 0% local" in Path("example.txt").read_text()
    probe = Summary("probe")
    assert probe.value("page_node", cluster=0, bank=1) == 1
    assert len(probe.values("bandwidth")) == 4
