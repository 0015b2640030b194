"""A study's figures, as text for a terminal."""

import textwrap
from collections.abc import Sequence
from typing import Any

_WIDTH = 100
_OPENING = "This is a simulation: the real engine in a modelled car ({layout}), for {seconds:.0f} s."
_HEADINGS = (
    ("", "", "SII with", "SII with", "worst", ""),
    ("talker", "heard at", "privacy off", "privacy on", "turn", ""),
)
_LEGEND = (
    "SII is the speech intelligibility index at the better ear: 0 is none of the speech and 1 is all of it."
)


def summarise(figures: dict[str, Any]) -> str:
    headline = figures["headline"]
    paragraphs = [
        _OPENING.format(**figures),
        " ".join([headline["title"], *headline["sentences"]]),
        aligned([*_HEADINGS, *map(_row, _worst_for_each_talker(figures["links"]))], "<<>>><"),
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
        paragraphs.append(textwrap.fill(" ".join([f"{finding['title']}.", *finding["sentences"]]), _WIDTH))
    return "\n\n".join(paragraphs)


def aligned(rows: Sequence[Sequence[str]], sides: str) -> str:
    """`sides` has < or > for each column."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    cells = (
        [f"{c:{side}{width}}" for c, side, width in zip(row, sides, widths, strict=True)] for row in rows
    )
    return "\n".join("  ".join(row).rstrip() for row in cells)


def _worst_for_each_talker(links: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The outsider who hears them best, and the partner who hears them worst."""
    ranked = sorted(links, key=lambda link: link["on"]["worst_sii"] * (-1 if link["wish"] == "shared" else 1))
    worst = {(link["talker"], link["wish"]): link for link in ranked}
    return sorted((link for link in links if link in worst.values()), key=lambda link: link["wish"])


def _row(link: dict[str, Any]) -> tuple[str, ...]:
    siis = link["off"]["sii"], link["on"]["sii"], link["on"]["worst_sii"]
    return link["talker"], link["listener"], *(f"{sii:.2f}" for sii in siis), link["on"]["verdict"]
