"""The manual's links lead somewhere, and its commands work.

In a guide, every line of a block marked `sh` is run. On other pages, those that start with
numagauge are. A block marked `console` shows a session that needs another machine or other files,
so only the flags of its commands are checked.
"""

import functools
import os
import re
from pathlib import Path

import pytest
from conftest import BUILD, ROOT, SANDBOX, execute, flat, in_guest, numagauge

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
GUIDES = [
    DOCS / f"{name}.md"
    for name in ("server-health", "which-placement", "how-to-launch", "which-array")
]
SLURM_GUIDE = DOCS / "slurm.md"


def for_each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def links(page):
    return re.findall(r"\]\(([^)#]*)#?([^)]*)\)", re.sub(r"`[^`]*`", "", prose(page)))


def anchors(page):
    """The names that GitHub gives to the page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    is_guide = page in [*GUIDES, SLURM_GUIDE]
    return [line for line in lines if is_guide or line.startswith("numagauge ")]


def cheaply(line):
    """The command with one repetition, a small size and no report, unless it says otherwise."""
    line = re.sub(r"\./solver$", "./solver 4 2", line)
    if "run --resume" in line or "--dry-run" in line:
        return line
    for flag, value, subcommands in [
        ("--repetitions", "1", "run|advise"),
        ("--size", "4MiB", "run"),
        ("--no-report", "", "run|advise|profile"),
    ]:
        if flag not in line:
            line = re.sub(rf"numagauge ({subcommands}) ", rf"\g<0>{flag} {value} ", line)
    return line


def script_for(lines):
    """Makes the current folder look like the top of the source tree, with the build on PATH."""
    for folder in ("docs", "scripts"):
        os.symlink(ROOT / folder, folder)
    setting_up = ["set -ex", f"export PATH='{BUILD}':$PATH NUMAGAUGE='{BUILD}/numagauge'"]
    return "\n".join([*setting_up, *lines])


@functools.cache
def flags_of(subcommand):
    return set(re.findall(r"--[\w-]+", numagauge(subcommand, "--help").stdout))


@for_each(PAGES)
def test_links_lead_to_files_and_headings(page):
    for name, anchor in links(page):
        if name.startswith("https://"):
            continue
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_installed_manual_has_what_its_links_lead_to():
    execute("cmake", "--install", BUILD, "--prefix", "prefix")
    pages = set(Path("prefix/share/doc/numagauge").rglob("*.md"))
    assert len(pages) == len(PAGES)
    # The page on the source is for those who have it.
    for page in [page for page in pages if page.name != "architecture.md"]:
        for name, _ in links(page):
            assert name.startswith("https://") or (page.parent / name).exists(), (page, name)


def test_the_readme_leads_to_every_page():
    linked = {ROOT / name for name, _ in links(ROOT / "README.md")}
    assert set(DOCS.glob("*.md")) <= linked


def test_the_sources_name_only_pages_that_exist():
    found = execute("grep", "-rohE", r"docs/[a-z-]+\.md", *ROOT.glob("[!b.]*/"), ROOT / "base")
    for name in set(found.stdout.split()):
        assert (ROOT / name).exists(), name


@for_each([page for page in PAGES if page != SLURM_GUIDE and commands(page)])
def test_commands_run(page):
    execute("bash", "-c", script_for(map(cheaply, commands(page))))


def test_commands_that_are_only_shown_have_real_flags():
    shown = [
        (page.name, *found)
        for page in PAGES
        for block in blocks(page, "console")
        for found in re.findall(r"^\$ .*?\bnumagauge (\w+)(.*)", block, re.MULTILINE)
    ]
    assert shown
    for name, subcommand, rest in shown:
        own_words = re.split(r" -- | #| \|", rest)[0]
        assert set(re.findall(r"--[\w-]+", own_words)) <= flags_of(subcommand), name


def test_the_layout_file_is_read():
    (layout,) = blocks(DOCS / "layouts.md", "toml")
    Path("layout.toml").write_text(layout)
    assert "two-by-two: 2 clusters" in numagauge("topo", "--layout", "layout.toml").stdout


def test_the_papers_commands_plan():
    additions = re.findall(r"^\|.*\|.*\| `([^`]+)` \|", prose(DOCS / "papers.md"), re.MULTILINE)
    assert len(additions) == 13
    for words in additions:
        plan = numagauge("run", "--preset", "paper", "--dry-run", *words.split())
        assert "Estimate" in plan.stdout


@pytest.mark.slow
@for_each(GUIDES)
def test_a_guide_can_be_followed_to_the_letter(page):
    execute("bash", "-c", script_for(commands(page)))
    for report in re.findall(r"`(runs/\w+/report\.html)`", prose(page)):
        assert Path(report).exists()


@pytest.mark.slow
def test_the_slurm_guide_can_be_followed_to_the_letter():
    # Both hosts are this machine, whose timings may well fail the limits. That is status 1.
    lines = [
        re.sub(r".* --expect .*", r"\g<0> || [ $? = 1 ]", line) for line in commands(SLURM_GUIDE)
    ]
    done = execute(SANDBOX, "bash", "-c", script_for(lines))
    assert "2 runs in 1 group" in done.stdout
    assert re.search(r"^(PASS|FAIL) +node2", done.stdout, re.MULTILINE)
    assert Path("fleet/report.html").exists()


@pytest.mark.slow
def test_profile_gives_the_guides_advice_on_four_nodes():
    page = DOCS / "which-array.md"
    build, profile, *_ = commands(page)
    script = script_for([f"{profile.replace('--out', '--no-report --out')} 32 100"])
    execute("bash", "-c", build)
    said = flat(in_guest(Path.cwd(), script, "-s", "4x2").stderr)
    shown = flat(blocks(page, "text")[0])
    cause_and_advice = re.search(r"filled by one thread .*? solver\.c:\d+\.", shown)[0]
    assert cause_and_advice in said
