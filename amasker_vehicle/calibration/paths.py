"""Measuring a car's paths and adding them to what is already known of it."""

import logging
from dataclasses import replace

import numpy as np

from ..audio.device import Device
from ..errors import OperationError
from ..hearing.bands import band_gains
from ..layout.model import Layout
from . import points
from .estimate import estimate_ears, expected_gains
from .measure import Measurement, measure
from .points import EarChannels, Receiver
from .record import Record
from .response import TREBLE, shift_frames

log = logging.getLogger(__name__)

_SAME_GAIN_DB = 2.0
_PLAUSIBLE_EAR_DB = 6.0


def measure_paths(
    device: Device,
    layout: Layout,
    ears: EarChannels | None = None,
    record: Record | None = None,
    *,
    ear_gain_db: float = 0.0,
    progress: bool = False,
) -> Record:
    """Measures the cabin's microphones and these ears, keeps the rest of `record`, and estimates other ears.

    `ear_gain_db` is how much more sensitive the microphones at the ears are than the cabin's. Raises
    OperationError for a fault in the car. The device is left open.
    """
    record = record or Record.empty(layout)
    receivers = points.receivers(layout, ears or {})
    full_scale_db_spl = record.full_scale(layout)
    if full_scale_db_spl is not None and all(receiver.ear for receiver in receivers):
        full_scale_db_spl -= min(ear_gain_db, 0)
    measurement = measure(device, layout, receivers, full_scale_db_spl, progress)
    delay_frames = _delay_in_step_with(record, layout, receivers, measurement)
    paths = np.array([response.paths(delay_frames) for response in measurement.responses])

    microphone_paths, ear_paths = (
        _as_long(old, paths) for old in (record.microphone_paths, record.ear_paths)
    )
    microphones_measured, ears_measured = record.microphones_measured.copy(), record.ears_measured.copy()
    for index, receiver in enumerate(receivers):
        if receiver.ear:
            ear_paths[:, *receiver.ear] = paths[:, index] / 10 ** (ear_gain_db / 20)
            ears_measured[receiver.ear] = True
        else:
            microphone_paths[:, receiver.microphone] = paths[:, index]
            microphones_measured[receiver.microphone] = True
    new = replace(
        record,
        loop_delay_frames=delay_frames,
        microphone_paths=microphone_paths,
        microphones_measured=microphones_measured,
        ear_paths=ear_paths,
        ears_measured=ears_measured,
    )
    _check_same_gains(record, new, layout, receivers, record.keeps_paths(layout, ears or {}))
    _warn_of_odd_ears(new, layout, receivers)
    return replace(new, ear_paths=estimate_ears(layout, new))


def _as_long(stored: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """A copy. Paths that a program saved may have another length."""
    fitted = np.zeros((*stored.shape[:-1], measured.shape[-1]), np.float32)
    fitted[..., : stored.shape[-1]] = stored[..., : measured.shape[-1]]
    return fitted


def _measured_again(record: Record, receivers: list[Receiver]) -> dict[int, int]:
    """The microphone of each receiver that the record has paths for."""
    return {
        index: receiver.microphone
        for index, receiver in enumerate(receivers)
        if receiver.microphone is not None and record.microphones_measured[receiver.microphone]
    }


def _delay_in_step_with(
    record: Record, layout: Layout, receivers: list[Receiver], measurement: Measurement
) -> int:
    """The card's delay differs from call to call, yet tap 0 must be the same instant in all of them."""
    again = _measured_again(record, receivers)
    if not again:
        return measurement.loop_delay_frames
    now = np.array([r.paths(measurement.loop_delay_frames)[list(again)] for r in measurement.responses])
    shift = shift_frames(now, record.microphone_paths[:, list(again.values())], layout.audio.rate)
    # More than a millisecond is no error of the geometry: the stored paths are no longer alike.
    return max(measurement.loop_delay_frames + shift * (abs(shift) < layout.audio.rate / 1000), 0)


def _check_same_gains(
    old: Record, new: Record, layout: Layout, receivers: list[Receiver], keeps_paths: bool
) -> None:
    """The level caps would be wrong if paths from before a change of volume were kept."""
    again = list(_measured_again(old, receivers).values())
    if not again:
        return
    before, now = (
        band_gains(record.microphone_paths[:, again], layout.audio.rate)[..., TREBLE].mean(-1) + 1e-30
        for record in (old, new)
    )
    # At the microphones that hear each loudspeaker best, since a partition may have opened or shut.
    nearest = np.argsort(before)[:, -2:]
    ratios_db = np.take_along_axis(10 * np.log10(now / before), nearest, 1)
    changes_db = np.take_along_axis(ratios_db, np.abs(ratios_db).argmin(1, keepdims=True), 1)[:, 0]
    worst = int(np.abs(changes_db).argmax())
    if abs(changes_db[worst]) <= _SAME_GAIN_DB:
        return
    change = (
        f"{points.loudspeaker_name(layout, worst)} is heard {changes_db[worst]:+.0f} dB from the last call"
    )
    if keeps_paths:
        raise OperationError(
            f"{change}, so the earlier measurements no longer hold; put the volume and the input gain back, "
            "or start again with --fresh"
        )
    if old.full_scale_db_spl is not None:
        log.warning("%s; if it is the input gain that changed, find the sensitivity again", change)


def _warn_of_odd_ears(record: Record, layout: Layout, receivers: list[Receiver]) -> None:
    if not record.microphones_measured.any() or not any(receiver.ear for receiver in receivers):
        return
    direct, reverberant, _ = expected_gains(layout, record)
    for receiver in receivers:
        if receiver.ear:
            measured = band_gains(record.ear_paths[:, *receiver.ear], layout.audio.rate)
            excess_db = np.median(10 * np.log10(measured / (direct + reverberant)[:, *receiver.ear]))
            if abs(excess_db) > _PLAUSIBLE_EAR_DB:
                log.warning(
                    "%s is %+.0f dB from what the cabin's microphones suggest; if its sensitivity differs "
                    "from theirs, the level caps will be wrong by as much: measure again with --ear-gain-db",
                    receiver.name,
                    excess_db,
                )
