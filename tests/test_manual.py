import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from amasker_vehicle.errors import InputError
from tools.benchmarks import results
from tools.command_line import GOAL_MISSED

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("models/*.md")]


def prose(page: Path) -> str:
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []


def test_the_readme_leads_to_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)\)", prose(ROOT / "README.md")))
    assert listed == {page.name for page in ROOT.glob("docs/*.md")}


def test_every_section_of_the_results_names_a_tool_that_exists():
    sections = results.sections_of(results.PAGE.read_text("utf-8")).values()
    assert sections and all(find_spec(section.command.split()[0]) for section in sections)


def section(title: str, command: str, figures: str = "\nold\n") -> str:
    return (
        f"Its method.\n\n<!-- section {title} -->\n```sh\npython -m {command}\n```\n{figures}<!-- end -->\n"
    )


def measure_again(page: Path, *names: str, **variables: str) -> subprocess.CompletedProcess:
    command = [sys.executable, "-m", "tools.benchmarks.results", "--page", page, *names]
    return subprocess.run(command, capture_output=True, text=True, cwd=ROOT, env=os.environ | variables)


def test_results_are_rewritten_in_place_but_not_by_a_command_that_fails(tmp_path):
    page, listing = tmp_path / "a page.md", "tools.benchmarks.results --list --page $OTHER_PAGE"
    (other := tmp_path / "another page.md").write_text(section("listed", "tools.example"))
    kept = section("broken", "tools.benchmarks.results unknown") + section("long, slow", listing)
    page.write_text(before := kept + section("quick", listing))

    refused = measure_again(page)
    assert (refused.returncode, refused.stdout, page.read_text()) == (2, "", before)
    assert "quick needs OTHER_PAGE" in refused.stderr

    run = measure_again(page, OTHER_PAGE=str(other))
    assert run.returncode == 1 and "broken failed" in run.stderr
    printed = "\n```\nlisted             python -m tools.example\n```\n"
    assert page.read_text() == kept + section("quick", listing, printed)


def test_a_check_that_misses_its_goal_replaces_the_better_figures(tmp_path, monkeypatch):
    (tools := tmp_path / "tools").mkdir()
    (tools / "__init__.py").touch()
    (tools / "check.py").write_text(f"print('19 of 20')\nraise SystemExit({GOAL_MISSED})")
    (page := tmp_path / "page.md").write_text(section("check", "tools.check", "\n20 of 20\n"))
    monkeypatch.chdir(tmp_path)

    assert results.measure(page, "check", results.sections_of(page.read_text())["check"])
    assert page.read_text() == section("check", "tools.check", "\n19 of 20\n")


def test_a_section_without_its_end_does_not_swallow_the_next():
    page = section("one", "tools.example").replace("<!-- end -->", "") + section("two", "tools.example")
    with pytest.raises(InputError, match="its end"):
        results.sections_of(page)
