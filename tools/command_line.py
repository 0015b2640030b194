"""What every tool's command line has in common."""

import argparse
import sys
from collections.abc import Iterable, Sequence

GOAL_MISSED = 3  # the exit status of a check whose figures are sound; Python's own errors give 1 and 2


def argument_parser() -> argparse.ArgumentParser:
    """For the tool that is running. Its docstring is its help."""
    tool = sys.modules["__main__"]
    assert tool.__spec__, "run it as `python -m tools.KIND.NAME`"
    return argparse.ArgumentParser(
        prog=f"python -m {tool.__spec__.name.removesuffix('.__main__')}",
        description=tool.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """In Markdown, for the results page. Each row shows as soon as it has been measured."""
    print(f"\n| {' | '.join(headings)} |\n{'|---' * len(headings)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
