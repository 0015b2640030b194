"""Naming the channel that is dead, clipping or drowned in noise."""

import logging
from typing import NamedTuple

import numpy as np

from ..errors import OperationError
from ..hearing.bands import CENTRES_HZ
from ..layout.model import Layout
from .points import Receiver, distances_m, loudspeaker_name
from .response import TREBLE, Response, is_clipped

log = logging.getLogger(__name__)

_LOUDER_THAN_OTHERS_DB = 18
_FAINTER_THAN_OTHERS_DB = 22  # crosstalk can make an empty input hear something
_LEAST_PEAK_DB = 28
_LEAST_CLARITY_DB = 16  # noise then adds 0.1 dB to a band, and the echo canceller has a fair start
_NEGLIGIBLE_PATH_DB = 28  # under an ear's strongest, as it is through a partition
QUIETEN = "switch off the engine and the fan, shut the doors and keep still"


class Fault(NamedTuple):
    message: str
    too_loud: bool  # a quieter sweep might do better


def names(receivers: list[Receiver], chosen: np.ndarray) -> str:
    return ", ".join(receivers[index].name for index in np.flatnonzero(chosen))


def check_numbers(recording: np.ndarray, receivers: list[Receiver]) -> None:
    if (broken := ~np.isfinite(recording).all(-1)).any():
        raise OperationError(
            f"samples that are not numbers on {names(receivers, broken)}; check the input's format"
        )


def check_background(background: np.ndarray, receivers: list[Receiver]) -> None:
    if (clipped := is_clipped(background)).any():
        raise OperationError(
            f"clipping with nothing playing on {names(receivers, clipped)}; turn the input gain down, "
            "or if the cabin is too noisy, " + QUIETEN
        )


def check_alive(layout: Layout, receivers: list[Receiver], probes: list[Response], background: str) -> None:
    heard = np.array([probe.heard for probe in probes])
    if not any(probe.through_air for probe in probes):
        raise OperationError(
            "no microphone heard any loudspeaker: the microphones are dead or muted, the amplifier is off "
            f"or turned too low, or the cabin is too noisy ({background})"
        )
    dead = ~heard.any(0)
    gains = np.array([probe.treble_gains for probe in probes])[heard.any(1)]
    # Against the other receivers, and for the typical loudspeaker, so that a near one does not count.
    relative_db = np.median(10 * np.log10(gains / np.median(gains[:, ~dead], axis=1, keepdims=True)), axis=0)
    noises = np.mean([probe.noise_gains[:, TREBLE] for probe in probes], axis=(0, 2))
    if (loud := ~dead & (noises >= 10 * np.median(noises)) & (relative_db > _LOUDER_THAN_OTHERS_DB)).any():
        raise OperationError(
            f"{relative_db[loud].max():.0f} dB more gain than on the other inputs, which means clipping in "
            f"use, on {names(receivers, loud)}; give every input the same gain, or state its gain_db"
        )
    check_clear(probes, background)
    # Most loudspeakers may be behind a partition, so a receiver is also judged by the one nearest to it.
    to_receivers_m = distances_m(layout, np.array([receiver.position_m for receiver in receivers]))[
        heard.any(1)
    ]
    at_1_m = gains * to_receivers_m**2
    nearby = (at_1_m / np.median(at_1_m[:, ~dead], axis=1, keepdims=True))[
        to_receivers_m.argmin(0), range(len(receivers))
    ]
    dead |= np.maximum(relative_db, 10 * np.log10(nearby)) < -_FAINTER_THAN_OTHERS_DB
    unheard = [loudspeaker_name(layout, int(index)) for index in np.flatnonzero(~heard.any(1))]
    found = []
    if dead.any():
        found.append(f"dead input: little or nothing was heard on {names(receivers, dead)}")
    if unheard:
        found.append(f"dead output: no microphone heard {', '.join(unheard)}")
    if found:
        raise OperationError(f"{'; '.join(found)}; check cables, power, gain and the channel's number")


def check_clear(probes: list[Response], background: str) -> None:
    if np.median([probe.peaks_over_noise_db.max() for probe in probes if probe.heard.any()]) < _LEAST_PEAK_DB:
        raise OperationError(
            f"the cabin is too noisy to hear the loudspeakers clearly ({background}); {QUIETEN}, "
            "or if it is quiet, turn the amplifier up"
        )


def warn_of_noisy_ears(receivers: list[Receiver], sweeps: list[Response], background: str) -> None:
    gains, noises = np.array([(sweep.gains, sweep.noise_gains) for sweep in sweeps]).swapaxes(0, 1)
    audible = gains > gains.max(0) * 10 ** (-_NEGLIGIBLE_PATH_DB / 10)
    drowned = np.mean(audible & (gains < 10 * noises), axis=(0, 2))
    noisy = (drowned > 0.15) & np.array([receiver.ear is not None for receiver in receivers])
    if noisy.any():
        log.warning(
            "noise makes the far loudspeakers' paths to %s uncertain (%s); for better ones, %s",
            names(receivers, noisy),
            background,
            QUIETEN,
        )


def sweep_fault(
    name: str, receivers: list[Receiver], probe: Response, sweep: Response, background: str
) -> Fault | None:
    """What spoiled a sweep, if anything did."""
    if sweep.clipped.any():
        return Fault(f"clipping on {names(receivers, sweep.clipped)}; turn the input gain down", True)
    if sweep.flat_topped.any():
        where = names(receivers, sweep.flat_topped)
        return Fault(f"clipping below full scale on {where}; check its preamplifier's gain and supply", False)
    best = sweep.peaks_over_noise_db.argmax()
    speech = (CENTRES_HZ >= 250) & (CENTRES_HZ <= 6300)
    clarity_db = np.median(
        10 * np.log10(sweep.gains[best] / (sweep.noise_gains[best] + 1e-30) + 1e-9)[speech]
    )
    if clarity_db < _LEAST_CLARITY_DB:
        return Fault(
            f"the cabin is too noisy: {name} was only {max(clarity_db, 0):.0f} dB over the noise and "
            f"{_LEAST_CLARITY_DB} dB is needed ({background}); {QUIETEN}",
            False,
        )
    # Whatever clips short of the converter's full scale passes a loud sweep less well than a quiet chirp.
    sure = probe.peaks_over_noise_db > 35
    squeezed = sure & (sweep.treble_gains < 0.7 * probe.treble_gains)
    if squeezed.any() and squeezed.sum() == sure.sum() > 1:
        return Fault(f"clipping or a limiter on {name}; switch off the amplifier's dynamics processing", True)
    if squeezed.any():
        return Fault(
            f"clipping or automatic gain on {names(receivers, squeezed)}; use a lower, fixed gain", True
        )
    return None
