"""Talk in the simulated sedan: through the real engine, or through one of the paper's baselines."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal

import numpy as np
from scipy import signal

from amasker_vehicle.engine.controls import Controls
from amasker_vehicle.hearing.levels import pascals
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.layout.model import Layout
from amasker_vehicle.separation.frames import HOP
from amasker_vehicle.separation.separator import Separator
from amasker_vehicle.simulation.cabin import Cabin, Pose, exact_calibration
from amasker_vehicle.simulation.car import SimulatedCar
from amasker_vehicle.simulation.recording import Recording
from amasker_vehicle.simulation.ride import Event, Scene, ride
from amasker_vehicle.simulation.script import Turn
from tools.scenes.paths import SWAY_S, swaying_pose, through

from .conversations import Talk

RATE_HZ, PERIOD_FRAMES = 16_000, 64  # the engine's own rate makes the simulation cheaper
FRONT, REAR = ("driver", "passenger"), ("rear_left", "rear_right")
PARTNER = {one: other for pair in (FRONT, REAR) for one, other in (pair, pair[::-1])}
BASELINE_GAIN_DB = 10
NOISE_SOURCE_M = (0.85, 0.0, 0.35)  # low between the rows
SLIDE_S, SLIDE_M = 30, 0.1
POSE_PERIODS = 64

ByTalker = Callable[[str], Recording]  # in which all of that talker's sound counts as their speech


@dataclass(frozen=True)
class Condition:
    speed_kph: float = 0
    noise_db: float | None = None  # over the other conversation
    movement: Literal["static", "moderate", "intensive"] = "static"


def sedan(masker: str = "adaptive") -> Layout:
    return load_layout("sedan", [f"audio.rate={RATE_HZ}", f"privacy.masker={masker}"])


def outsiders(seat: str) -> tuple[str, str]:
    return REAR if seat in FRONT else FRONT


def power_pa2(sound_pa: np.ndarray) -> float:
    return float(np.mean(sound_pa.astype(float) ** 2))


def pink_noise(shape: tuple[int, ...], seed: int) -> np.ndarray:
    """From 100 Hz up, with a power of 1."""
    hz = np.fft.rfftfreq(shape[-1], 1 / RATE_HZ)
    white = np.fft.rfft(np.random.default_rng([seed, 5]).standard_normal(shape))
    noise = np.fft.irfft(white * (hz >= 100) / np.sqrt(hz.clip(1)), shape[-1])
    return noise / noise.std()


@dataclass(frozen=True)
class Trial:
    """One cabin and one talk, for every system alike."""

    talk: Talk
    seed: int

    def engine(self, masker: str, condition: Condition, relay: bool = True) -> Recording:
        """Whoever talks is private."""
        layout, talking = sedan(masker), {turn.seat for turn in self.talk.turns}
        seats = Controls.from_layout(layout).seats
        controls = Controls(tuple(replace(seat, private=seat.name in talking, relay=relay) for seat in seats))
        return self._ride(layout, controls, condition)

    def unprocessed(self) -> Recording:
        layout = sedan()
        seats = tuple(replace(seat, relay=False) for seat in Controls.from_layout(layout).seats)
        return self._ride(layout, Controls(seats, muted=True), Condition())

    def fixed_masker(self, quiet: Recording) -> Recording:
        """Pink noise from each headrest, over all that the seat hears but its own voice."""
        names, frames = quiet.layout.seat_names, quiet.playback_pa.shape[-1]
        feeds = pink_noise((len(names), 2, frames), self.seed)
        noise_pa = sum(self._from_headrest(seat, feed) for seat, feed in zip(names, feeds, strict=True))
        around_pa = [quiet.heard_pa(seat) - quiet.speech_pa[seat][index] for index, seat in enumerate(names)]
        gain = 10 ** (BASELINE_GAIN_DB / 10) * power_pa2(np.array(around_pa)) / power_pa2(np.array(noise_pa))
        return replace(quiet, playback_pa=np.sqrt(gain) * noise_pa)

    def relay_only(self, quiet: Recording) -> ByTalker:
        """Our separator's speech at the partner's headrest, over the other conversation, with no feedback.

        The engine's own relay would stay off: with no masker and no road, the partners are easy to hear.
        """
        layout, relays_pa = quiet.layout, {}
        microphones = quiet.capture[:, [part.channel for part in layout.microphones]].T
        separator, heard_pa = Separator(layout, RATE_HZ), microphones * pascals(self._cabin.full_scale_db_spl)
        hops = np.split(heard_pa, range(HOP, heard_pa.shape[1], HOP), axis=1)
        speech = np.hstack([separator.process(hop, [job() for job in separator.take_jobs()]) for hop in hops])
        speech = np.pad(speech, ((0, 0), (exact_calibration(self._cabin).loop_delay_frames, 0)))
        for talker, voice in zip(layout.seat_names, speech[:, : len(quiet.capture)], strict=True):
            holds_floor = np.zeros(len(voice), bool)
            for turn in self.talk.turns:
                holds_floor[round(turn.start_s * RATE_HZ) : round(turn.end_s * RATE_HZ)] |= (
                    turn.seat == talker
                )
            relay_pa = self._from_headrest(PARTNER[talker], np.array([voice * holds_floor] * 2))
            listener = layout.seat_names.index(PARTNER[talker])
            other_pa = sum(quiet.speech_pa[seat][listener] for seat in outsiders(talker))
            gain = power_pa2(np.array(other_pa)) / power_pa2(relay_pa[listener][:, holds_floor])
            relays_pa[talker] = relay_pa * np.sqrt(10 ** (BASELINE_GAIN_DB / 10) * gain)

        def by_talker(talker: str) -> Recording:
            speech_pa = quiet.speech_pa | {talker: quiet.speech_pa[talker] + relays_pa[talker]}
            others_pa = np.sum([relay_pa for seat, relay_pa in relays_pa.items() if seat != talker], 0)
            return replace(quiet, speech_pa=speech_pa, playback_pa=others_pa)

        return by_talker

    @cached_property
    def _cabin(self) -> Cabin:
        return Cabin(sedan(), self.seed).occupied()

    def _from_headrest(self, seat: str, feeds: np.ndarray) -> np.ndarray:
        own = [index for index, part in enumerate(self._cabin.layout.loudspeakers) if seat in part.seats][:2]
        return np.sum(list(map(through, feeds, self._cabin.loudspeaker_paths().ears[own])), 0)

    def _ride(self, layout: Layout, controls: Controls, condition: Condition) -> Recording:
        cabin, rng = Cabin(layout, self.seed), np.random.default_rng([self.seed, 6])
        turns, events = self.talk.turns + self.talk.intrusions, list[Event]()
        if condition.movement == "moderate":
            turns = [replace(turn, pose=Pose.random(rng)) for turn in turns]
            for index, at_s in enumerate(np.arange(SLIDE_S, self.talk.seconds, SLIDE_S)):
                moved = cabin.occupied().slid("passenger", SLIDE_M * (index % 2 == 0))
                events.append((at_s, partial(SimulatedCar.change_cabin, cabin=moved)))
        if condition.movement == "intensive":
            turns, events = [], [event for turn in turns for event in _swaying(turn, rng.random())]
        if condition.noise_db is not None:
            noise_pa = self._noise_pa(condition.noise_db)
            events.append((0, partial(SimulatedCar.add_sound, sound_pa=noise_pa, position_m=NOISE_SOURCE_M)))
        scene = Scene(self.talk.seconds, turns, controls, condition.speed_kph, events, self.seed)
        return ride(cabin.occupied(), exact_calibration(cabin), scene)

    def _noise_pa(self, over_speech_db: float) -> np.ndarray:
        """Pink noise whose power at the ears is this far over that of the other conversation."""
        names, speech_pa2 = self._cabin.layout.seat_names, []
        for turn in self.talk.turns:
            paths = self._cabin.mouth_paths(turn.seat).ears[
                [names.index(seat) for seat in outsiders(turn.seat)]
            ]
            speech_pa2.append(power_pa2(through(turn.speech_pa(RATE_HZ), paths)))
        noise = pink_noise((round(self.talk.seconds * RATE_HZ),), self.seed)
        noise_pa2 = power_pa2(through(noise, self._cabin.paths_from(NOISE_SOURCE_M).ears))
        return noise * np.sqrt(10 ** (over_speech_db / 10) * np.mean(speech_pa2) / noise_pa2)


def _swaying(turn: Turn, phase: float) -> Iterator[Event]:
    """The turn in pieces that fade into each other, from a mouth that circles and turns."""
    hop = POSE_PERIODS * PERIOD_FRAMES
    padded_pa = np.pad(turn.speech_pa(RATE_HZ), (hop, 2 * hop))
    # In the middle of a period, so that no rounding can start one piece a period later than the next.
    first_s = ((turn.start_s * RATE_HZ - hop) // PERIOD_FRAMES + 0.5) * PERIOD_FRAMES / RATE_HZ
    for start in range(0, len(padded_pa) - 2 * hop, hop):
        pose = swaying_pose(phase + start / RATE_HZ / SWAY_S)
        piece_pa = padded_pa[start : start + 2 * hop] * signal.get_window("hann", 2 * hop)
        yield (
            first_s + start / RATE_HZ,
            partial(SimulatedCar.say, seat=turn.seat, speech_pa=piece_pa, pose=pose),
        )
