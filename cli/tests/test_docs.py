import re
import shlex

import pytest
from conftest import ROOT, numagauge

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_run_and_links_lead_somewhere(page):
    text = page.read_text()
    prose = re.sub(r"```.*?```", "", text, flags=re.DOTALL)
    for link in re.findall(r"\]\(([^)#]+)", prose):
        assert (page.parent / link).exists(), link
    for block in re.findall(r"```sh\n(.*?)```", text, re.DOTALL):
        for line in re.findall(r"^numagauge (.*)", block, re.MULTILINE):
            words = shlex.split(line, comments=True)
            briefly = words[0] == "run" and "--repetitions" not in words
            numagauge(
                *words,
                *["--repetitions", "1", "--no-report"] * (briefly and words[1] != "--resume"),
            )
    for layout in re.findall(r"```toml\n(.*?)```", text, re.DOTALL):
        with open("layout.toml", "w") as file:
            file.write(layout)
        numagauge("topo", "--layout", "layout.toml")


def test_the_papers_commands_plan():
    commands = re.findall(
        r"^\|.*\|.*\| `([^`]+)` \|", (ROOT / "docs/papers.md").read_text(), re.MULTILINE
    )
    assert len(commands) == 13
    for command in commands:
        assert (
            "Estimate"
            in numagauge("run", "--preset", "paper", "--dry-run", *command.split()).stdout
        )
