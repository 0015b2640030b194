"""Adds mixed media to the card's period, at the card's rate, behind the limiter."""

import numpy as np

from ...jit import kernel
from ...layout import ports
from ...layout.model import Layout
from ..timing import Timing

FALL_S, RISE_S = 0.02, 0.3
GUARD_RISE_S = 0.5


class Mixer:
    """A loudspeaker's gain follows that of its first seat, or the driver's if it serves that too."""

    def __init__(self, layout: Layout, timing: Timing) -> None:
        speakers, seats = layout.loudspeakers, layout.seat_names
        self._channels = np.array([speaker.channel for speaker in speakers])
        drivers = [seat.name for seat in layout.seats if seat.driver]
        followed = [max(speaker.seats, key=drivers.__contains__) for speaker in speakers]
        self.seat_of_speaker = np.array([seats.index(name) for name in followed])
        self.routes = np.zeros((len(layout.media), 2, len(speakers)), np.float32)  # input, mid or side
        for index, media in enumerate(layout.media):
            pans = ports.pans(layout, media) if media.kind == "mixed" else {}
            for column, speaker in enumerate(speakers):
                if speaker.channel in pans:
                    self.routes[index, :, column] = 1, pans[speaker.channel]
            self.routes[index] *= 10 ** (media.gain_db / 20)
        self._sounding = np.flatnonzero(self.routes.any((0, 1)))
        self.goals = np.ones((len(layout.media), len(seats)))  # input, seat
        self.gains = np.ones((2, *self.goals.shape))  # at the start and the end of the period, all told
        self._ducks, self._guard = self.goals.copy(), np.ones(1)
        self._decays = np.array([timing.decay(seconds) for seconds in (FALL_S, RISE_S, GUARD_RISE_S)])

    def add_to(self, playback: np.ndarray, period: np.ndarray) -> None:
        _mix(
            period, self.routes, self._sounding, self.seat_of_speaker, self._channels, self.goals,
            self._decays, self._ducks, self._guard, self.gains, playback,
        )  # fmt: skip


@kernel
def _approach(goals: np.ndarray, decays: np.ndarray, ducks: np.ndarray) -> None:
    for index in range(len(goals)):
        for seat in range(goals.shape[1]):
            left = ducks[index, seat] - goals[index, seat]
            left *= decays[0] if left > 0 else decays[1]
            ducks[index, seat] = goals[index, seat] + (left if abs(left) > 1e-3 else 0.0)


@kernel
def _mix(
    period: np.ndarray,
    routes: np.ndarray,
    sounding: np.ndarray,
    seat_of_speaker: np.ndarray,
    channels: np.ndarray,
    goals: np.ndarray,
    decays: np.ndarray,
    ducks: np.ndarray,
    guard: np.ndarray,
    gains: np.ndarray,
    playback: np.ndarray,
) -> None:
    """The guard turns all media down together, and only as far as keeps the sum within full scale."""
    _approach(goals, decays, ducks)
    frames, one = len(period), np.float32(1)
    media = np.zeros((len(sounding), frames), np.float32)
    most = 1 - decays[2] * (1 - guard[0]) if guard[0] < 0.999 else 1.0
    for row, speaker in enumerate(sounding):
        seat, channel, sound = seat_of_speaker[speaker], np.uint64(channels[speaker]), media[row]
        for index in range(len(routes)):
            mid, side = routes[index, 0, speaker], routes[index, 1, speaker]
            start = np.float32(gains[1, index, seat] / guard[0])
            slope = np.float32((ducks[index, seat] - start) / frames)
            for frame in range(frames if mid else 0):
                both = mid * period[frame, 2 * index] + side * period[frame, 2 * index + 1]
                sound[frame] += (start + slope * np.float32(frame + 1)) * both
        for frame in range(frames):
            if abs(playback[frame, channel] + sound[frame]) > 1.000001:
                most = min(most, (np.sign(sound[frame]) - playback[frame, channel]) / sound[frame])
    most = max(most, 0.01)
    start, slope = np.float32(guard[0]), np.float32((most - guard[0]) / frames)
    for row, speaker in enumerate(sounding):
        channel = np.uint64(channels[speaker])
        for frame in range(frames):
            total = playback[frame, channel] + (start + slope * np.float32(frame + 1)) * media[row, frame]
            playback[frame, channel] = min(max(total, -one), one)
    guard[0] = most
    for index in range(len(routes)):
        for seat in range(ducks.shape[1]):
            gains[0, index, seat] = gains[1, index, seat]
            gains[1, index, seat] = most * ducks[index, seat]
