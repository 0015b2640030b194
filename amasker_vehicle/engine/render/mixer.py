"""Adds mixed media to the card's period, at the card's rate, behind the limiter."""

from typing import NamedTuple

import numpy as np

from ...dsp.fade import ramp
from ...dsp.ring import Ring, write
from ...dsp.samples import add, copy, energy, within_full_scale
from ...jit import bind, kernel, scratch
from ..cabin_model import CabinModel
from ..stage import Stage
from ..state import State

FALL_S, RISE_S, GUARD_RISE_S = 0.02, 0.3, 0.5
HISS = 10 ** (-78 / 10)  # of full scale: an idle input keeps no row of the echo canceller busy


class Desk(NamedTuple):
    routes: np.ndarray  # signal, loudspeaker
    seat_of_speaker: np.ndarray
    channels: np.ndarray  # by loudspeaker
    from_card: np.ndarray  # by media
    decays: tuple[float, float, float]
    ducks: np.ndarray  # media, seat: the gains without the guard
    guard: np.ndarray  # one gain: it turns all media down, only as far as keeps the sum within full scale


class Mixer(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._loop, layout = (out := state.mixer), state.loop, model.layout
        decays = model.timing.decay(FALL_S), model.timing.decay(RISE_S), model.timing.decay(GUARD_RISE_S)
        channels = np.array([speaker.channel for speaker in layout.loudspeakers])
        out.gains[model.from_card] = 0
        desk = Desk(
            model.media_routes,
            model.seat_of_speaker,
            channels,
            model.from_card,
            decays,
            out.gains.copy(),
            np.ones(1),
        )
        self._play = bind(
            _play, desk, state.ducking.media_gains, state.media.period, state.media.signals,
            state.downlink.sound[0], state.output.limiter_gains, state.output.period,
            out.gains, out.played, out.period,
        )  # fmt: skip

    def process(self) -> None:
        self._play(self._loop.in_order)


@kernel
def _play(
    desk: Desk, goals: np.ndarray, media: np.ndarray, signals: np.ndarray,
    downlink: np.ndarray, limiter_gains: np.ndarray, own: np.ndarray, gains: np.ndarray, played: Ring,
    period: np.ndarray, in_order: bool,
) -> None:  # fmt: skip
    before, rows = scratch(gains.shape, np.float64), scratch((len(played.sound), len(downlink)), np.float32)
    for index in range(len(goals)):
        copy(gains[index], before[index])
        wanted = in_order or not desk.from_card[index]  # the channel may be a microphone's, and would howl
        for seat in range(goals.shape[1]):
            goal = wanted * goals[index, seat]
            left = desk.ducks[index, seat] - goal
            left *= desk.decays[0] if left > 0 else desk.decays[1]
            desk.ducks[index, seat] = goal + (left if abs(left) > 1e-3 else 0.0)
    copy(own.reshape(-1), period.reshape(-1))
    mix(desk, media, gains, period)
    _as_played(desk, signals, before, gains, rows)
    for n in range(len(downlink) if len(rows) > 2 * gains.size + 2 * len(gains) else 0):
        rows[-1, n] = downlink[n] * limiter_gains[n]
    write(played, rows)


@kernel
def mix(desk: Desk, media: np.ndarray, gains: np.ndarray, period: np.ndarray) -> None:
    """Moves the (media, seat) `gains` to the ducks', under the guard."""
    frames, guard = len(period), desk.guard[0]
    sounds, both = scratch((len(desk.channels), frames), np.float32), scratch((frames,), np.float32)
    most = 1 - desk.decays[2] * (1 - guard) if guard < 0.999 else 1.0
    for speaker, channel in enumerate(desk.channels):
        seat, sound, own = desk.seat_of_speaker[speaker], sounds[speaker], period[:, channel]
        for index in range(len(gains)):
            mid, side = desk.routes[2 * index, speaker], desk.routes[2 * index + 1, speaker]
            if mid:
                for frame in range(frames):
                    both[frame] = mid * media[frame, 2 * index] + side * media[frame, 2 * index + 1]
                ramp(both, gains[index, seat] / guard, desk.ducks[index, seat])
                for frame in range(frames):
                    sound[frame] += both[frame]
        for frame in range(frames):
            if abs(own[frame] + sound[frame]) > 1.000001:
                most = min(most, (np.sign(sound[frame]) - own[frame]) / sound[frame])
    desk.guard[0] = most = max(most, 0.01)
    for speaker, channel in enumerate(desk.channels):
        ramp(sounds[speaker], guard, most)
        own = period[:, channel]
        for frame in range(frames):
            own[frame] = within_full_scale(own[frame] + sounds[speaker, frame])
    gains.fill(0)
    add(desk.ducks, most, gains)


@kernel
def _as_played(
    desk: Desk, signals: np.ndarray, before: np.ndarray, gains: np.ndarray, rows: np.ndarray
) -> None:
    """For the echo canceller: each signal at its loudest seat's gain, and what each seat lacks of that."""
    (inputs, seats), used = gains.shape, scratch((gains.shape[1],), np.bool_)
    for signal in range(2 * inputs):
        if energy(signals[signal]) <= HISS * signals.shape[1]:
            continue
        index, start, end = signal // 2, 0.0, 0.0
        used.fill(False)
        for speaker, seat in enumerate(desk.seat_of_speaker):
            if desk.routes[signal, speaker]:
                used[seat], start, end = True, max(start, before[index, seat]), max(end, gains[index, seat])
        copy(signals[signal], rows[signal])
        ramp(rows[signal], start, end)
        for seat in range(seats):
            if used[seat]:
                dip = rows[2 * inputs + signal * seats + seat]
                copy(signals[signal], dip)
                ramp(dip, before[index, seat] - start, gains[index, seat] - end)
