"""Under CI=true, a test that skips for want of a package fails."""

import sys
from pathlib import Path

from conftest import execute

SAMPLES = {
    "test_module.py": "import pytest\npytest.importorskip('no_such_module')\n",
    "test_functions.py": """
import pytest
from conftest import execute

@pytest.mark.skipif(True, reason="needs a package")
def test_marked(): pass

def test_tool_missing(): execute("sh", "-c", "echo guest: qemu not found >&2; exit 77")
def test_host_unfit(): execute("sh", "-c", "echo guest: this host is no x86_64 >&2; exit 77")
def test_corpus(): pytest.skip("no corpus")
""",
}


def outcome_of_samples(ci: str, status: int) -> str:
    for name, text in SAMPLES.items():
        Path(name).write_text(text)
    env = {"CI": ci, "PYTHONPATH": str(Path(__file__).parent)}
    options = ["-p", "conftest", "--continue-on-collection-errors"]
    return execute(sys.executable, "-m", "pytest", *options, env=env, status=status).stdout


def test_only_skips_that_no_installation_can_cure_pass_under_ci() -> None:
    assert "1 failed, 2 skipped, 2 errors" in outcome_of_samples("true", status=1)
    assert "5 skipped" in outcome_of_samples("", status=0)
