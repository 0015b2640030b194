"""Curves over the ride's time, as SVG paths in a box of 1000 by 100 that the page stretches."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ...hearing.levels import db_spl
from ..study.ears import Ears
from ..study.links import Link
from ..study.rides import Study

_MOST_POINTS = 400
_LEVELS_DBA = (30, 50, 70, 90)

Curve = tuple[np.ndarray, np.ndarray]  # times and values


@dataclass(frozen=True)
class Chart:
    ticks: tuple[float, ...]  # evenly spaced, from the bottom to the top
    paths: dict[str, str]  # by the class that styles each

    @classmethod
    def of(cls, ticks: tuple[float, ...], seconds: float, curves: dict[str, Iterable[Curve]]) -> "Chart":
        def path(times_s: np.ndarray, values: np.ndarray) -> str:
            # What is under the scale runs along out of sight.
            heights = np.interp(
                values, (2 * ticks[0] - ticks[1], ticks[-1]), (100 + 100 / (len(ticks) - 1), 0)
            )
            return "M" + " ".join(
                f"{x:.1f},{y:.1f}" for x, y in zip(1000 * times_s / seconds, heights, strict=True)
            )

        paths = {name: "".join(path(*piece) for piece in pieces) for name, pieces in curves.items()}
        return cls(ticks, {name: path for name, path in paths.items() if path})


def time_ticks(seconds: float) -> list[int]:
    step_s = next(step for step in (1, 2, 5, 10, 20, 30, 60, 120) if seconds / step <= 7)
    return list(range(0, int(0.96 * seconds) + 1, step_s))


def speed_chart(study: Study) -> Chart:
    seconds, speeds = study.plan.seconds, study.plan.driving.speed_kph
    times_s = np.linspace(0, seconds, _MOST_POINTS)
    half_kph = 30 * (int(max(speeds.values) / 60) + 1)
    curve = times_s, np.array([speeds.at(time_s) for time_s in times_s])
    return Chart.of((0, half_kph, 2 * half_kph), seconds, {"speed": [curve]})


def sii_chart(study: Study, listener: int) -> Chart:
    links = [link for link in study.links if link.listener == listener]
    curves: dict[str, list[Curve]] = {name: [] for name in ("aim", "off", "hidden", "shared", "open")}
    step_s = max(2 * study.on.step_s, study.plan.seconds / _MOST_POINTS)
    for link in links:
        curves["off"] += _sii_curves(study.off, link, step_s)
        curves[link.wish] += _sii_curves(study.on, link, step_s)
        if link.wish == "hidden":
            curves["aim"] += [(np.array(each.span), np.full(2, each.aim)) for each in link.stretches]
    return Chart.of((0, 0.5, 1), study.plan.seconds, dict(curves))


def level_chart(study: Study, listener: int, cap_dba: float) -> Chart:
    ears, seconds = study.on, study.plan.seconds
    pooled = max(2, len(ears.noise) // _MOST_POINTS)

    def levels(powers: np.ndarray) -> list[Curve]:
        """From (step, ear) Pa², at the louder ear."""
        means = powers[: len(powers) // pooled * pooled].reshape(-1, pooled, 2).mean(1)
        return [((np.arange(len(means)) + 0.5) * pooled * ears.step_s, db_spl(means.max(1)))]

    voices = np.delete(ears.speech[:, :, listener, :, -1], listener, 0).sum(0)
    curves: dict[str, Iterable[Curve]] = {
        "cap": [(np.array([0, seconds]), np.full(2, cap_dba))],
        "road": levels(ears.noise[:, listener, :, -1]),
        "voices": levels(voices),
        "playback": levels(ears.playback[:, listener, :, -1]),
    }
    return Chart.of(_LEVELS_DBA, seconds, curves)


def _sii_curves(ears: Ears, link: Link, step_s: float) -> Iterator[Curve]:
    """A window slides along inside each stretch."""
    for span in link.spans:
        siis, windows = zip(*ears.windows(link.talker, link.listener, span, step_s), strict=True)
        yield np.r_[span[0], np.mean(windows, 1), span[1]], np.pad(siis, 1, "edge")
