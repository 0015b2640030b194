"""A study's figures, as text for a terminal."""

import textwrap
from collections.abc import Sequence
from typing import Any

from .advice import GRADE_WORDS
from .links import WORST_FIRST

_WIDTH = 100
_OPENING = "This is a simulation: the real engine in a modelled car ({layout}), for {seconds:.0f} s."
_HEADINGS = (
    ("", "", "SII with", "SII with", "at the", "", ""),
    ("talker", "heard at", "privacy off", "privacy on", "worst", "aim", ""),
)
_LEGEND = (
    "SII is the speech intelligibility index at the better ear: 0 is none of the speech and 1 is all of it."
)


def summarise(figures: dict[str, Any]) -> str:
    headline = figures["headline"]
    paragraphs = [
        _OPENING.format(**figures),
        _in_words(headline),
        aligned([*_HEADINGS, *map(_row, _worst_for_each_talker(figures["links"]))], "<<>>>><"),
        _LEGEND,
    ]
    for who in ("outsiders", "partners"):
        if counts := figures["words"] and figures["words"][who]:
            paragraphs.append(
                f"Of {counts['spoken']} words, a recogniser among the {who} got "
                f"{counts['off']['recovered']:.0%} with privacy off and "
                f"{counts['on']['recovered']:.0%} with it on."
            )
    for finding in figures["advice"]:
        paragraphs.append(_in_words(finding))
    return "\n\n".join(paragraphs)


def _in_words(finding: dict[str, Any]) -> str:
    title = f"{GRADE_WORDS[finding['grade']].upper()}: {finding['title'].removesuffix('.')}."
    return textwrap.fill(" ".join([title, *finding["sentences"]]), _WIDTH)


def aligned(rows: Sequence[Sequence[str]], sides: str) -> str:
    """`sides` has < or > for each column."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    cells = (
        [f"{c:{side}{width}}" for c, side, width in zip(row, sides, widths, strict=True)] for row in rows
    )
    return "\n".join("  ".join(row).rstrip() for row in cells)


def _worst_for_each_talker(links: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The outsider who hears them best and the partner who hears them worst, with the worst news first."""

    def rank(link: dict[str, Any]) -> tuple[int, float]:
        miss = (link["on"]["worst_sii"] - link["aim"]) * (-1 if link["wish"] == "shared" else 1)
        return WORST_FIRST.index(link["on"]["verdict"]), -miss

    worst = {(link["talker"], link["wish"]): link for link in sorted(links, key=rank, reverse=True)}
    return sorted(worst.values(), key=rank)


def _row(link: dict[str, Any]) -> tuple[str, ...]:
    siis = link["off"]["sii"], link["on"]["sii"], link["on"]["worst_sii"], link["aim"]
    return link["talker"], link["listener"], *(f"{sii:.2f}" for sii in siis), link["on"]["verdict"]
