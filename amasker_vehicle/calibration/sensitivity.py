"""Finding the microphones' sensitivity from a sound whose level is known."""

import numpy as np
from scipy import fft

from ..audio.device import Device
from ..errors import InputError, OperationError
from ..layout.audio import FULL_SCALE_RANGE_DB_SPL
from ..layout.model import Layout
from . import faults, points, sweeps
from .loudness import SWEEP_DBA, dbfs_a
from .measure import check_channels
from .player import Player
from .response import is_clipped
from .session import Session, unbroken

METER_NOISE_S = 12.0

_METER_OVER_BACKGROUND_DB = 10
_CALIBRATOR_S = 3.0
_CALIBRATOR_TONES_HZ = (250, 1000)


def play_for_meter(
    device: Device, layout: Layout, microphone: int, full_scale_db_spl: float | None, progress: bool = False
) -> float:
    """Plays a steady noise for a meter beside this microphone. Gives its A-weighted level of full scale."""
    receivers = points.receivers(layout, {})
    to_microphone_m = points.distances_m(layout, receivers[microphone].position_m)
    # Loud at the meter and quiet at any ear.
    loudspeaker = int((points.to_nearest_ear_m(layout) / to_microphone_m).argmax())
    channel = layout.loudspeakers[loudspeaker].channel
    rate_hz = layout.audio.rate

    def play(player: Player) -> float:
        session = Session(player, layout, receivers, full_scale_db_spl)
        probes, _ = check_channels(session, progress)
        # The amplitude is set by the loudest band, and noise that is spread over ten is quieter than that.
        amplitude = session.loudness.amplitude(probes[loudspeaker], SWEEP_DBA + 3, loudspeaker)
        rms = min(amplitude / 2**0.5, sweeps.HIGHEST_AMPLITUDE / 2)
        noise = sweeps.steady_noise(rate_hz, METER_NOISE_S, rms)
        heard = session.record(channel, noise)[microphone, rate_hz : len(noise) - rate_hz // 10]
        if is_clipped(heard):
            raise OperationError(f"clipping on {receivers[microphone].name}; turn the input gain down")
        level_dbfs = float(dbfs_a(heard, rate_hz))
        margin_db = level_dbfs - dbfs_a(session.background[microphone], rate_hz)
        if margin_db < _METER_OVER_BACKGROUND_DB:
            raise OperationError(
                f"the cabin is too noisy: the meter's noise was only {margin_db:.0f} dB over the background "
                f"and {_METER_OVER_BACKGROUND_DB} dB is needed; {faults.QUIETEN}"
            )
        return level_dbfs - layout.microphones[microphone].gain_db

    return unbroken(device, layout, play)


def hear_calibrator(device: Device, layout: Layout) -> tuple[int, float]:
    """The capture channel that a calibrator is on, and its tone's level of full scale. Nothing is played."""
    rate_hz = layout.audio.rate
    recording = unbroken(device, layout, lambda player: player.listen(_CALIBRATOR_S))[:, rate_hz // 2 :]
    recording = np.nan_to_num(recording).clip(-1, 1)
    window = np.hanning(recording.shape[-1])
    powers = 2 * np.abs(fft.rfft(recording * window)) ** 2 / (len(window) * (window**2).sum())
    hz = fft.rfftfreq(len(window), 1 / rate_hz)
    tones = np.max([powers[:, np.abs(hz / tone - 1) < 0.03].sum(-1) for tone in _CALIBRATOR_TONES_HZ], axis=0)
    channel = int(tones.argmax())
    if is_clipped(recording[channel]):
        raise OperationError(
            f"clipping on capture channel {channel}; use the calibrator's lower level, or turn down the "
            "gain of every input"
        )
    quarters = [part.std() for part in np.array_split(recording[channel], 4)]
    if tones[channel] <= 0.9 * powers[channel, hz > 100].sum() or max(quarters) > 1.06 * min(quarters):
        raise OperationError(
            "no capture channel has a steady tone of 250 Hz or 1 kHz; fit the calibrator over a microphone "
            "and switch it on first"
        )
    gain_db = sum(part.gain_db for part in layout.microphones if part.channel == channel)
    return channel, float(10 * np.log10(tones[channel])) - gain_db


def full_scale_from(level_db_spl: float, captured_dbfs: float) -> float:
    full_scale_db_spl = round(level_db_spl - captured_dbfs, 2)
    lowest, highest = FULL_SCALE_RANGE_DB_SPL
    if not lowest <= full_scale_db_spl <= highest:
        raise InputError(
            f"a level of {level_db_spl:g} dB would put the microphones' full scale at "
            f"{full_scale_db_spl:.0f} dB SPL, and it must be from {lowest} to {highest}; check the level"
        )
    return full_scale_db_spl
