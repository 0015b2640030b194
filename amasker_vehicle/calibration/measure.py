"""Measuring the loop delay and every loudspeaker's path to every microphone that is plugged in."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from ..audio.device import Device, StreamRestarted
from ..errors import OperationError
from ..layout.model import Layout
from . import faults, sweeps
from .loudness import SWEEP_DBA
from .points import Receiver, loudspeaker_name
from .response import Response, shift_frames
from .session import Session, unbroken
from .wiring import check_wiring

LEAD_S = 0.0006  # ahead of the cone, for the converters' ringing and for errors in the positions

_STEADY_S = 0.0002
_MOST_REPEATS = 3
_QUIETER = 10 ** (-10 / 20)


@dataclass(frozen=True)
class Measurement:
    loop_delay_frames: int
    responses: list[Response]  # by loudspeaker


def measure(
    device: Device, layout: Layout, receivers: list[Receiver], full_scale_db_spl: float | None, progress: bool
) -> Measurement:
    return unbroken(
        device,
        layout,
        lambda player: _measure(Session(player, layout, receivers, full_scale_db_spl), progress),
    )


def probe_each(
    session: Session, probe: Callable[[int], tuple[float, Response]], progress: bool
) -> list[Response]:
    """`probe` takes a playback channel, and gives its last chirp's amplitude and response."""
    with _progress(session.layout, "checking the wiring", progress) as bar:
        found = [(part.channel, *probe(part.channel)) for part in bar]
    # A delay that moved between the chirps would pass for swapped or dead channels.
    for channel, amplitude, response in [each for each in found if each[2].clear.any()][:1]:
        _check_steady(session.chirp(channel, amplitude), response, session.layout)
    return [response for _, _, response in found]


def check_channels(session: Session, progress: bool) -> tuple[list[Response], float]:
    """Chirps on every loudspeaker, and the lag at which the cones move. Louder sound is safe after this."""
    layout, probes = session.layout, probe_each(session, session.probe, progress)
    faults.check_alive(layout, session.receivers, probes, session.background_in_words())
    return probes, check_wiring(
        layout, session.receivers, np.array([probe.arrival_lags() for probe in probes])
    )


def _measure(session: Session, progress: bool) -> Measurement:
    layout = session.layout
    probes, cone_lag = check_channels(session, progress)
    responses: list[Response] = []
    repeats_left = _MOST_REPEATS
    with _progress(layout, "measuring", progress) as bar:
        for index, _ in enumerate(bar):
            amplitude = session.loudness.amplitude(probes[index], SWEEP_DBA, index)
            response, fault = _sweep(session, index, amplitude, probes[index])
            if fault and repeats_left:
                repeats_left -= 1
                quieter = _QUIETER if fault.too_loud else 1
                response, fault = _sweep(session, index, amplitude * quieter, probes[index])
            if fault:
                raise OperationError(fault.message)
            responses.append(response)
    faults.warn_of_noisy_ears(session.receivers, responses, session.background_in_words())
    return Measurement(max(round(cone_lag - LEAD_S * layout.audio.rate), 0), responses)


def _progress(layout: Layout, doing: str, shown: bool) -> tqdm:
    return tqdm(
        layout.loudspeakers, doing, unit="loudspeaker", disable=None if shown else True, mininterval=0.5
    )


def _sweep(
    session: Session, loudspeaker: int, amplitude: float, probe: Response
) -> tuple[Response, faults.Fault | None]:
    response = session.sweep(
        session.layout.loudspeakers[loudspeaker].channel,
        sweeps.measuring_sweep(session.layout.audio.rate, amplitude),
    )
    _check_steady(response, probe, session.layout)
    name = loudspeaker_name(session.layout, loudspeaker)
    return response, faults.sweep_fault(
        name, session.receivers, probe, response, session.background_in_words()
    )


def _check_steady(later: Response, earlier: Response, layout: Layout) -> None:
    rate_hz = layout.audio.rate
    both = later.clear & earlier.clear
    if both.any():
        moved = shift_frames(later.around_peak()[both], earlier.around_peak()[both], rate_hz)
        if abs(moved) > _STEADY_S * rate_hz:
            raise StreamRestarted(f"the loop delay moved by {1000 * moved / rate_hz:+.1f} ms")
