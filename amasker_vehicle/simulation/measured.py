"""A cabin in which measured impulse responses take the place of some or all of the modelled ones."""

from collections.abc import Sequence

import numpy as np

from ..errors import InputError
from ..hearing.bands import band_gains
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
        for response in responses:
            source = response.source
            if source not in self._empty:
                self._empty[source] = (
                    super().mouth_paths(source).everywhere
                    if isinstance(source, str)
                    else super()._loudspeaker_path(source, layout.audio.rate)
                )
            fitted = _fitted(response, self._empty[source][response.receivers], layout.audio.rate)
            self._measured.setdefault(source, {}).update(zip(response.receivers, fitted, strict=True))

    def mouth_paths(self, seat: str, pose: Pose | None = None, rate_hz: int | None = None) -> Received:
        modelled = super().mouth_paths(seat, AHEAD if seat in self._measured else pose, rate_hz)
        return self.received(self._replaced(seat, modelled.everywhere))

    def _loudspeaker_path(self, index: int, rate_hz: int) -> np.ndarray:
        return self._replaced(index, super()._loudspeaker_path(index, rate_hz))

    def _replaced(self, source: Source, paths: np.ndarray) -> np.ndarray:
        """People change a measured path as they do the model's, or the calibration would be flawless."""
        for receiver, measured in self._measured.get(source, {}).items():
            empty = self._empty[source][receiver]
            change = (paths[receiver] - empty) * np.linalg.norm(measured) / np.linalg.norm(empty)
            paths[receiver] = measured + change
        return paths


def _fitted(response: Response, modelled: np.ndarray, rate_hz: int) -> np.ndarray:
    """One shift and one gain serve a whole file, so what differs between its channels is kept."""
    entry, taps, length = response.entry, response.taps, modelled.shape[1]
    start = _arrival(taps) - _arrival(modelled) if entry.zero_s is None else round(entry.zero_s * rate_hz)
    kept = np.pad(taps, [(0, 0), (length, length + max(start, 0))])[:, length + start :][:, :length]
    kept = kept * np.linspace(_FADE_PARTS, 0, length).clip(0, 1)
    # Door loudspeakers ring on in the bass, which speech does not need.
    power, whole, expected = (band_gains(each, rate_hz).sum(0) for each in (kept, taps, modelled))
    if (lost := 1 - (power / whole) @ IMPORTANCE) > _MOST_LOST:
        raise InputError(
            f"{entry.file}: {lost:.0%} of the sound is outside the {PATH_S} s after time zero, and at most "
            f"{_MOST_LOST:.0%} may be; give an impulse response of a car, and check zero_s"
        )
    to_model_db = 10 * np.log10(expected / power) @ IMPORTANCE
    gain_db = to_model_db if entry.gain_db is None else entry.gain_db
    if abs(gain_db - to_model_db) > _FURTHEST_FROM_MODEL_DB:
        raise InputError(
            f"{entry.file}: gain_db is {gain_db:g}, but {to_model_db:.0f} would give the model's level; "
            f"it must be within {_FURTHEST_FROM_MODEL_DB} dB of that, or be left out"
        )
    return kept * 10 ** (gain_db / 20)


def _arrival(paths: np.ndarray) -> int:
    """The first sound at the receiver that gets most."""
    strongest = np.abs(paths[(paths**2).sum(1).argmax()])
    return int(np.argmax(strongest > _ARRIVED * strongest.max()))
