"""The manual's links lead somewhere, and its examples run."""

import re
import subprocess
import sys

import pytest

from tests.support.broker import ROOT
from tests.support.product import COMMAND

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def block(page, heading, language):
    section = page.read_text().partition(f"## {heading}\n")[2]
    return re.search(rf"```{language}\n(.*?)```", section, re.DOTALL)[1]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_readmes_example_and_then_the_python_one(wespoke):
    def run(*command):
        return subprocess.run(
            command, cwd=wespoke.folder, env=wespoke.environment(), capture_output=True, text=True, check=True
        )

    shell = block(PAGES[0], "Use it", "sh").replace(".venv/bin/wespoke", COMMAND)
    told = run("bash", "-e", "-c", shell).stdout.partition("<caller_memory>")[2]
    assert "text" in told
    assert "4111" not in told
    run(sys.executable, "-c", block(ROOT / "docs/control.md", "From Python", "python"))
    assert [entry["action"] for entry in wespoke.lines("audit")] == ["add", "erase"]
