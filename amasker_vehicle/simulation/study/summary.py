"""A study's figures, as text for a terminal."""

import textwrap
from collections.abc import Sequence
from typing import Any

from ...layout.explain import in_words
from ...layout.values import listed
from .advice import GRADE_WORDS
from .links import WORST_FIRST

WIDTH = 100
_OPENING = "This is a simulation: the real engine in a modelled car ({layout}), for {seconds:.0f} s."
_HEADINGS = (
    ("", "", "SII with", "SII with", "at the", "", ""),
    ("talker", "heard at", "privacy off", "privacy on", "worst", "aim", ""),
)
_COMPARED = (
    ("", "microphones +", "outsiders'", "", "", "partners'", "", "", "masker,", "rides that"),
    ("layout", "loudspeakers", "worst SII", "", "mean", "worst SII", "", "mean", "dBA", "met all aims"),
)
LEGEND = (
    "SII is the speech intelligibility index at the better ear: 0 is none of the speech and 1 is all of it."
)


def summarise(figures: dict[str, Any]) -> str:
    headline = figures["headline"]
    paragraphs = [
        _OPENING.format(**figures),
        _in_words(headline),
        aligned([*_HEADINGS, *map(_row, _worst_for_each_talker(figures["links"]))], "<<>>>><"),
        LEGEND,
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
    changes = {"No remedy": "dead_ends", "Remedy": "remedies", "Saving": "saving"}
    for word, key in changes.items():
        for entry in listed(figures.get(key)) or ():
            paragraphs += [_in_words(entry, word), *map(_step, entry.get("steps", ()))]
    return "\n\n".join(paragraphs)


def summarise_comparison(figures: dict[str, Any]) -> str:
    def judged(figure: dict[str, Any] | None) -> tuple[str, ...]:
        return (f"{figure['worst']:.2f}", figure["verdict"], f"{figure['mean']:.2f}") if figure else ("",) * 3

    rows = [
        (
            each["layout"],
            f"{each['microphones']} + {each['loudspeakers']}",
            *judged(each["sii"]),
            *judged(each["partner_sii"]),
            f"{each['masker_dba']:.0f}",
            f"{each['rides_met']} of {len(each['rides'])}",
        )
        for each in figures["layouts"]
    ]
    opening = (
        f"This is a simulation: the real engine in modelled cars, with seeds {in_words(figures['seeds'])} "
        f"and people in {in_words(figures['postures'])} postures. The best layout comes first."
    )
    table = aligned([*_COMPARED, *rows], "<>><>><>>>")
    return "\n\n".join([textwrap.fill(opening, WIDTH), table, LEGEND])


def _in_words(finding: dict[str, Any], word: str | None = None) -> str:
    title = f"{(word or GRADE_WORDS[finding['grade']]).upper()}: {finding['title'].removesuffix('.')}."
    return textwrap.fill(" ".join([title, *finding["sentences"]]), WIDTH)


def _step(step: dict[str, str]) -> str:
    return textwrap.indent(f"# {step['do']}{':' if step['lines'] else '.'}\n{step['lines']}".strip(), "    ")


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
