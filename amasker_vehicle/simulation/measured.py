"""A cabin in which measured impulse responses take the place of some or all of the modelled ones."""

from collections.abc import Sequence

import numpy as np

from ..errors import InputError
from ..hearing.bands import BANDS, CENTRES_HZ, band_gains
from ..hearing.sii import IMPORTANCE
from ..layout.model import Layout
from .cabin import Cabin, Received
from .interior import USUAL_INTERIOR, Interior
from .pose import AHEAD, Pose
from .responses import Response, Source
from .room import PATH_S

_ARRIVED = 0.2  # of a response's peak
_FADE_PARTS = 8  # the last eighth fades out
_MOST_LOST = 0.1  # of the power
_FURTHEST_FROM_MODEL_DB = 30
_PASSBAND_DB = 20  # under the band that is strongest against the model
_OVER_THE_FLOOR = 10  # in power
_FEWEST_PIECES = 5  # to find a noise floor in


class MeasuredCabin(Cabin):
    """Only at the card's rate. A measured mouth keeps one pose."""

    def __init__(
        self,
        layout: Layout,
        responses: Sequence[Response],
        seed: int = 0,
        interior: Interior = USUAL_INTERIOR,
    ) -> None:
        super().__init__(layout, seed, interior)
        self._measured: dict[Source, dict[int, np.ndarray]] = {}
        self._empty: dict[Source, np.ndarray] = {}
        indexes = {channel: i for i, part in enumerate(layout.loudspeakers) for channel in part.channels}
        for response in responses:
            source = response.source
            if source not in self._empty:
                self._empty[source] = (
                    super().mouth_paths(source).everywhere
                    if isinstance(source, str)
                    else super()._channel_path(indexes[source], source, layout.audio.rate)
                )
            modelled, plays = self._empty[source][response.receivers], _bands_played(layout, source)
            fitted = _fitted(response, modelled, plays, layout.audio.rate)
            self._measured.setdefault(source, {}).update(zip(response.receivers, fitted, strict=True))

    def mouth_paths(self, seat: str, pose: Pose | None = None, rate_hz: int | None = None) -> Received:
        modelled = super().mouth_paths(seat, AHEAD if seat in self._measured else pose, rate_hz)
        return self.received(self._replaced(seat, modelled.everywhere))

    def _channel_path(self, index: int, channel: int, rate_hz: int) -> np.ndarray:
        return self._replaced(channel, super()._channel_path(index, channel, rate_hz))

    def _replaced(self, source: Source, paths: np.ndarray) -> np.ndarray:
        """People change a measured path as they do the model's, or the calibration would be flawless."""
        rate_hz = self.layout.audio.rate
        for receiver, measured in self._measured.get(source, {}).items():
            empty = self._empty[source][receiver]
            gains = np.sqrt(band_gains(measured, rate_hz) / band_gains(empty, rate_hz))
            colour = np.interp(np.fft.rfftfreq(len(empty), 1 / rate_hz), CENTRES_HZ, gains)
            paths[receiver] = measured + np.fft.irfft(
                np.fft.rfft(paths[receiver] - empty) * colour, len(empty)
            )
        return paths


def _bands_played(layout: Layout, source: Source) -> np.ndarray:
    """Outside the band that the layout gives it, a model says nothing about a measured part's level."""
    drivers = [driver for part in layout.loudspeakers for driver in part.drivers if driver.channel == source]
    if not drivers:
        return np.ones(BANDS, bool)
    return ((drivers[0].low_hz or 0) <= CENTRES_HZ) & ((drivers[-1].high_hz or np.inf) >= CENTRES_HZ)


def _fitted(response: Response, modelled: np.ndarray, plays: np.ndarray, rate_hz: int) -> np.ndarray:
    """One shift and one gain serve a whole file, so what differs between its channels is kept."""
    entry, taps, length = response.entry, response.taps, modelled.shape[1]
    start = _arrival(taps) - _arrival(modelled) if entry.zero_s is None else round(entry.zero_s * rate_hz)
    pieces = _pieces(taps, start, length)
    kept = pieces[0] * np.linspace(_FADE_PARTS, 0, length).clip(0, 1)
    power, expected, by_piece = (band_gains(each, rate_hz).sum(-2) for each in (kept, modelled, pieces))
    floor = np.median(by_piece, 0) if len(pieces) >= _FEWEST_PIECES else np.zeros(BANDS)
    whole = (by_piece * (by_piece > _OVER_THE_FLOOR * floor)).sum(0) * plays
    if not whole.any():
        raise InputError(
            f"{entry.label}: nothing in it stands out from its noise in the source's band; "
            "give an impulse response of that source"
        )
    # A tweeter or a woofer is judged where it plays. Doors ring on in the bass, which speech does not need.
    against_model = whole / expected
    passband = against_model > against_model.max() * 10 ** (-_PASSBAND_DB / 10)
    power, expected, whole, weights = (each[passband] for each in (power, expected, whole, IMPORTANCE))
    if (lost := 1 - np.average(power / whole, weights=weights)) > _MOST_LOST:
        raise InputError(
            f"{entry.label}: {lost:.0%} of the sound is outside the {PATH_S} s after time zero, and at most "
            f"{_MOST_LOST:.0%} may be; give an impulse response of a car, and check zero_s"
        )
    to_model_db = np.median(10 * np.log10(expected / power))  # a mean would go by the passband's skirts
    gain_db = to_model_db if entry.gain_db is None else entry.gain_db
    if abs(gain_db - to_model_db) > _FURTHEST_FROM_MODEL_DB:
        raise InputError(
            f"{entry.label}: gain_db is {gain_db:g}, but {to_model_db:.0f} would give the model's level; "
            f"it must be within {_FURTHEST_FROM_MODEL_DB} dB of that, or be left out"
        )
    return kept * 10 ** (gain_db / 20)


def _pieces(taps: np.ndarray, start: int, length: int) -> np.ndarray:
    """(piece, receiver, tap): the whole file, beginning with the piece from `start`."""
    before = -start % length if start >= 0 else -start
    frames = max(before + taps.shape[1], before + start + length)
    padded = np.pad(taps, [(0, 0), (before, frames - before - taps.shape[1] + -frames % length)])
    return np.roll(padded, -(before + start), 1).reshape(len(taps), -1, length).swapaxes(0, 1)


def _arrival(paths: np.ndarray) -> int:
    """The first sound at the receiver that gets most."""
    strongest = np.abs(paths[(paths**2).sum(1).argmax()])
    return int(np.argmax(strongest > _ARRIVED * strongest.max()))
