"""Measures the sections of docs/results.md again, and rewrites them in place.

The page itself gives each section's command, so the method that a reader sees is the one that was run:

    <!-- section NAME -->           or <!-- section NAME, slow -->, which runs only when it is named
    ```sh
    python -m tools.benchmarks.MODULE OPTIONS $FOLDER
    ```
    whatever that command printed
    <!-- end -->

A $FOLDER comes from the environment. A section whose command breaks keeps its old figures, and one whose
check misses its goal gets the new ones.
"""

import os
import re
import resource
import shlex
import subprocess
import sys
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from string import Template

from amasker_vehicle.errors import InputError
from amasker_vehicle.files import write_atomically
from tools.command_line import GOAL_MISSED, argument_parser

PAGE = Path(__file__).parents[2] / "docs" / "results.md"
SECTION = re.compile(
    r"<!-- section (?P<name>[\w-]+)(?P<slow>, slow)? -->\n"
    r"```sh\npython -m (?P<command>tools\.[^\n]+)\n```\n"
    r"(?P<figures>(?:(?!<!-- section ).)*?)<!-- end -->",
    re.DOTALL,
)


@dataclass(frozen=True)
class Section:
    command: str  # what follows `python -m`
    slow: bool
    span: tuple[int, int]  # of its figures in the page

    @property
    def variables(self) -> list[str]:
        return Template(self.command).get_identifiers()


def sections_of(page: str) -> dict[str, Section]:
    found = {
        match["name"]: Section(match["command"], bool(match["slow"]), match.span("figures"))
        for match in SECTION.finditer(page)
    }
    if len(found) != page.count("<!-- section "):
        raise InputError("a section lacks its command or its end, or has another's name")
    return found


def as_markdown(output: str) -> str:
    """Tables and sentences stay as they are. Columns that are lined up with spaces need a fence."""
    blocks = []
    for paragraph in output.strip("\n").split("\n\n"):
        for is_table, group in groupby(paragraph.splitlines(), lambda line: line.startswith("|")):
            text = "\n".join(group)
            blocks.append(f"```\n{text}\n```" if "  " in text and not is_table else text)
    return "\n" + "\n\n".join(blocks) + "\n"


def output_of(section: Section) -> str | None:
    words = [Template(word).substitute(os.environ) for word in shlex.split(section.command)]
    # One thread, as in the service, or a pool's idling would count as processor time.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    run = subprocess.run([sys.executable, "-m", *words], stdout=subprocess.PIPE, text=True, env=environment)
    return run.stdout if run.returncode in (0, GOAL_MISSED) and run.stdout.strip() else None


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(path: Path, name: str, section: Section) -> bool:
    print(f"{name}: python -m {section.command}", flush=True)
    before_s = children_cpu_s()
    if (output := output_of(section)) is None:
        print(f"{name} failed, and keeps its old figures", file=sys.stderr)
        return False
    page = path.read_text("utf-8")  # only now, since it may have been edited during a long run
    start, end = sections_of(page)[name].span
    write_atomically(path, (page[:start] + as_markdown(output) + page[end:]).encode())
    print(f"{name}: written, after {children_cpu_s() - before_s:.0f} s of processor time", flush=True)
    return True


def chosen(sections: dict[str, Section], names: list[str]) -> dict[str, Section]:
    """Every mistake is found here, before the first of the long runs."""
    for name in names:
        if name not in sections:
            raise InputError(f"there is no section {name}; the page has {', '.join(sections)}")
    picked = {name: sections[name] for name in names or sections if names or not sections[name].slow}
    for name, section in picked.items():
        if unset := [variable for variable in section.variables if not os.environ.get(variable)]:
            raise InputError(f"{name} needs {', '.join(unset)} in the environment")
    return picked


def main() -> int:
    parser = argument_parser()
    parser.add_argument("names", nargs="*", metavar="SECTION", help="default: all that are not slow")
    parser.add_argument("--list", action="store_true", help="show the sections and their commands, and stop")
    parser.add_argument("--page", type=Path, default=PAGE, help="a copy of the page to rewrite in its place")
    args = parser.parse_args()
    sections = sections_of(args.page.read_text("utf-8"))
    if args.list:
        for name, section in sections.items():
            print(f"{name:12} {'slow' if section.slow else '':5} python -m {section.command}")
        return 0
    written = [measure(args.page, *each) for each in chosen(sections, args.names).items()]
    return 0 if all(written) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (InputError, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(2)
