"""How each part of a car differs from the same part in a reference calibration.

Two cars of one kind differ in their reflections. So this rests on what they share: when the first sound
arrives, its waveform at low frequencies, and the level over a wide band.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import fft
from scipy.optimize import linear_sum_assignment

from ..hearing.propagation import SOUND_SPEED_M_PER_S
from .response import Response
from .wiring import start_m

_BANDS_HZ = ((400, 6400), (2500, 6400))  # all that matters for speech, and the treble alone
_OVER_NOISE = 3.0
_ALIKE_DB = 5.0
_ARRIVAL_SPREAD_M = 0.05
_LEAST_EVIDENCE = (
    0.02  # for a swap, in each path; two microphones that are 2 cm apart give several times this
)
_FEWER_SWAPS = 0.2
_WAVEFORM_HZ = (250, 1000)
_WAVEFORM_MS = (-1.5, -0.5, 1.0, 2.0)  # the corners of a window round the first arrival
_LEVEL_MS = (-4.0, -2.0, 12.0, 18.0)
_NOISE_MS_FROM_END = (20, 40, 60)


@dataclass(frozen=True)
class Differences:
    """Of the loudspeakers or of the microphones, by channel in the layout's order. NaN if unheard."""

    wired_to: np.ndarray  # the part that is really on each channel
    level_db: np.ndarray
    treble_db: np.ndarray
    late_m: np.ndarray
    reversed: np.ndarray


@dataclass(frozen=True)
class Comparison:
    loudspeakers: Differences
    microphones: Differences  # their levels are against one another, so a common change is the loudspeakers'
    late_frames: float  # of all arrivals, as lags of the responses


def compare(car: list[Response], reference: list[Response], rate_hz: int) -> Comparison:
    """Both are by loudspeaker, and something must have been heard in the car."""
    frames_per_m = rate_hz / SOUND_SPEED_M_PER_S
    arrivals_m, expected_m = (
        np.array([r.onset_lags() for r in rs]) / frames_per_m for rs in (car, reference)
    )
    offset_m = start_m(arrivals_m, expected_m)
    playing, hearing = _wiring(arrivals_m - offset_m, expected_m)
    as_wired = np.ix_(playing, hearing)

    late_m = arrivals_m - offset_m - expected_m[as_wired]
    speakers_late_m = _median(late_m, axis=1)
    microphones_late_m = _median(late_m - speakers_late_m[:, None], axis=0)
    aligned_m = expected_m[as_wired] + offset_m + np.nan_to_num(speakers_late_m[:, None] + microphones_late_m)
    now, then = (
        _Paths(car, aligned_m * frames_per_m, rate_hz),
        _Paths(reference, expected_m * frames_per_m, rate_hz),
    )

    likeness = (now.waveforms() * then.waveforms()[as_wired].conj()).sum(-1).real
    on_time = np.abs(arrivals_m - aligned_m) < 2 * _ARRIVAL_SPREAD_M
    speakers_reversed, microphones_reversed = _reversals(likeness * on_time)
    levels, trebles = (_share_out(now.levels_db(hz) - then.levels_db(hz)[as_wired]) for hz in _BANDS_HZ)
    return Comparison(
        Differences(playing, levels[0], trebles[0], speakers_late_m, speakers_reversed),
        Differences(hearing, levels[1], trebles[1], microphones_late_m, microphones_reversed),
        offset_m * frames_per_m,
    )


def common_db(levels_db: np.ndarray) -> float:
    """The level of the sound parts, even where half are not: those that are like the least changed one."""
    known_db = levels_db[np.isfinite(levels_db)]
    if not len(known_db):
        return 0.0
    return float(np.median(known_db[np.abs(known_db - min(known_db, key=abs)) < _ALIKE_DB]))


def _wiring(arrivals_m: np.ndarray, expected_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The loudspeaker and the microphone on each channel. Either kind may be the first to be put right."""

    def misfit(orders: tuple[np.ndarray, np.ndarray]) -> float:
        # A car is like its mirror image, so one swap fits as well as the swap of all the other pairs.
        moved = sum(np.mean(order != np.arange(len(order))) for order in orders)
        return float(_misfit(arrivals_m - expected_m[np.ix_(*orders)]).mean() + _FEWER_SWAPS * moved)

    def settled(hearing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        for _ in range(2):
            playing = _best_order(arrivals_m, expected_m[:, hearing])
            hearing = _best_order(arrivals_m.T, expected_m[playing].T)
        return playing, hearing

    starts = (np.arange(arrivals_m.shape[1]), _best_order(arrivals_m.T, expected_m.T))
    return min(map(settled, starts), key=misfit)


def _misfit(late_m: np.ndarray) -> np.ndarray:
    """At most 1, because a faint path's first arrival can be anywhere."""
    squares = (np.nan_to_num(late_m) / _ARRIVAL_SPREAD_M) ** 2
    return squares / (1 + squares)


def _best_order(arrivals_m: np.ndarray, expected_m: np.ndarray) -> np.ndarray:
    moving = _LEAST_EVIDENCE * (1 - np.eye(len(arrivals_m)))
    order = linear_sum_assignment(_misfit(arrivals_m[:, None] - expected_m).mean(-1) + moving)[1]
    # Two neighbours are told apart by the time between them, in which an error that they share cancels.
    for one, other in combinations(range(len(order)), 2):
        found_m, meant_m = (
            arrivals_m[one] - arrivals_m[other],
            expected_m[order[one]] - expected_m[order[other]],
        )
        if _misfit(found_m + meant_m).mean() + _LEAST_EVIDENCE < _misfit(found_m - meant_m).mean() / 2:
            order[[one, other]] = order[[other, one]]
    return order


class _Paths:
    """Responses, and the (loudspeaker, microphone) lags of their first arrivals."""

    def __init__(self, responses: list[Response], lags: np.ndarray, rate_hz: int) -> None:
        self._responses, self._lags, self._rate_hz = responses, lags, rate_hz

    def waveforms(self) -> np.ndarray:
        """(loudspeaker, microphone, bin) spectra with a norm of 1."""
        spectra = self._spectra(self._lags, _WAVEFORM_MS, _WAVEFORM_HZ)
        return spectra / np.linalg.norm(spectra, axis=-1, keepdims=True).clip(1e-30)

    def levels_db(self, band_hz: tuple[int, int]) -> np.ndarray:
        """NaN where a path is lost in the noise."""

        def power(lags: np.ndarray) -> np.ndarray:
            return (np.abs(self._spectra(lags, _LEVEL_MS, band_hz)) ** 2).sum(-1)

        ends = np.broadcast_to(
            [[each.impulse_responses.shape[-1]] for each in self._responses], self._lags.shape
        )
        noise = np.mean([power(ends - ms * self._rate_hz / 1000) for ms in _NOISE_MS_FROM_END], axis=0)
        heard = power(self._lags)
        return 10 * np.log10(np.where(heard > _OVER_NOISE * noise, heard - noise, np.nan))

    def _spectra(
        self, lags: np.ndarray, window_ms: tuple[float, ...], band_hz: tuple[int, int]
    ) -> np.ndarray:
        """For pink noise, so that each octave counts alike."""
        frames_per_ms = self._rate_hz / 1000
        steps = np.arange(round(window_ms[0] * frames_per_ms), round(window_ms[-1] * frames_per_ms))
        pieces = [
            np.take_along_axis(each.impulse_responses, taps.clip(0, each.impulse_responses.shape[-1] - 1), -1)
            for each, taps in zip(
                self._responses, np.nan_to_num(lags).round().astype(int)[..., None] + steps, strict=True
            )
        ]
        hz = fft.rfftfreq(2 * len(steps), 1 / self._rate_hz)
        band = (hz >= band_hz[0]) & (hz <= band_hz[1])
        spectra = fft.rfft(pieces * np.interp(steps / frames_per_ms, window_ms, (0, 1, 1, 0)), 2 * len(steps))
        return spectra[..., band] / np.sqrt(hz[band])


def _reversals(likeness: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A path's sign is its loudspeaker's times its microphone's. The worst part is turned until all agree."""
    signs, count = np.ones(sum(likeness.shape)), len(likeness)
    for _ in range(2 * len(signs)):
        signed = likeness * np.outer(signs[:count], signs[count:])
        agreements = np.r_[signed.sum(1), signed.sum(0)]
        if agreements.min() >= 0:
            break
        signs[agreements.argmin()] *= -1
    return signs[:count] < 0, signs[count:] < 0


def _share_out(changes_db: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each path's change is its loudspeaker's plus its microphone's."""
    known_db = np.ma.masked_invalid(changes_db)
    microphones_db = np.zeros(changes_db.shape[1])
    for _ in range(5):
        speakers_db = (known_db - np.nan_to_num(microphones_db)).mean(1)
        microphones_db = (known_db - speakers_db[:, None]).mean(0).filled(np.nan) + common_db(
            speakers_db.filled(np.nan)
        )
        microphones_db -= common_db(microphones_db)
    return (known_db - np.nan_to_num(microphones_db)).mean(1).filled(np.nan), microphones_db


def _median(values: np.ndarray, axis: int) -> np.ndarray:
    """NaN where all are, without the warning that `nanmedian` gives."""
    return np.ma.median(np.ma.masked_invalid(values), axis).filled(np.nan)
