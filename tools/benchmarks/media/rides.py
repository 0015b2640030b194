"""Rides with a head unit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import soundfile

from amasker_vehicle.control.rules import with_switches
from amasker_vehicle.engine.controls import Controls
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.layout.media import MediaInput
from amasker_vehicle.simulation import media
from amasker_vehicle.simulation.cabin import Cabin, Pose, exact_calibration
from amasker_vehicle.simulation.recording import Recording
from amasker_vehicle.simulation.ride import Scene, ride
from amasker_vehicle.simulation.script import Turn
from amasker_vehicle.simulation.speech import find_voices, read_speech
from tools.scenes.timed_engine import TimedEngine

LINE_GAIN_DB = 8.0  # brings a normal voice, in pascals at 1 m, to 26 dB under full scale
SENTENCE_S = (3.0, 7.0)


@dataclass
class Car:
    name: str
    speech: Path
    seed: int
    kind: str = "mixed"

    @cached_property
    def empty(self) -> Cabin:
        """The inputs come on PCMs, so that any layout has room for them."""
        doors = list(media.door_channels(load_layout(self.name)))
        played_on = f", loudspeakers = {doors}" if doors and self.kind == "mixed" else ""
        inputs = (
            f'{{name = "music", pcm = "music", kind = "{self.kind}"{played_on}}}, '
            f'{{name = "guide", pcm = "guide", channels = 0, role = "navigation", kind = "{self.kind}"}}'
        )
        phone = ["call.far_end.pcm=far", "call.uplink.pcm=up"]
        return Cabin(load_layout(self.name, [f"media=[{inputs}]", *phone]), self.seed)

    @cached_property
    def cabin(self) -> Cabin:
        return self.empty.occupied()

    @property
    def rate_hz(self) -> int:
        return self.empty.layout.audio.rate

    def input(self, name: str) -> MediaInput:
        return next(each for each in self.empty.layout.media if each.name == name)

    def turns(self, seat: str, voice: int, starts_s: Sequence[float]) -> list[Turn]:
        """Whole sentences, so that their transcripts fit."""
        voices, rng = find_voices(self.speech), np.random.default_rng([self.seed, voice])
        clips = [c for c in voices[(4 * self.seed + voice) % len(voices)] if self._is_sentence(c)]
        clips += [c for other in voices for c in other if len(clips) < len(starts_s) and self._is_sentence(c)]
        return [
            Turn(seat, at_s, clip, pose=Pose.random(rng)) for at_s, clip in zip(starts_s, clips, strict=False)
        ]

    def on_line(self, turns: Sequence[Turn]) -> np.ndarray:
        """(frame, 1): these turns as a phone or a radio would deliver them."""
        sound = np.zeros(
            (round(max(turn.end_s for turn in turns) * self.rate_hz) + self.rate_hz // 10, 1), np.float32
        )
        for turn in turns:
            speech = read_speech(turn.clip, self.rate_hz, turn.dba + LINE_GAIN_DB)
            sound[round(turn.start_s * self.rate_hz) :][: len(speech), 0] += speech
        return sound

    def controls(self, **switches: Sequence[str]) -> Controls:
        """For each switch, the seats that have it on."""
        controls = Controls.from_layout(self.empty.layout)
        controls = with_switches(controls, self.empty.layout.seat_names, private=False)
        for switch, names in switches.items():
            controls = with_switches(controls, names, **{switch: True})
        return controls

    def ride(self, scene: Scene, sounds: dict[str, np.ndarray]) -> tuple[Recording, media.HeadUnit]:
        layout, calibration = self.empty.layout, exact_calibration(self.empty)
        engine = TimedEngine(layout, calibration, self.seed.to_bytes(32))
        engine.cpu_s = 0.0
        head_unit = media.HeadUnit(layout, engine, sounds)
        return ride(self.cabin, calibration, replace(scene, seed=self.seed), head_unit), head_unit

    def apart(self, heard: Recording, name: str, sound: np.ndarray) -> tuple[Recording, np.ndarray]:
        """The ride with this input moved from the playback into the noise, and the input at the ears."""
        late = round(media.OWN_DELAY_S * self.rate_hz) if self.kind == "reference" else 0
        padded = np.pad(sound, [(late, len(heard.playback)), (0, 0)])[: len(heard.playback)]
        played = media.feeds(heard.layout, self.input(name), padded)
        own_pa = media.at_ears(self.cabin, heard.playback - played)
        input_pa = heard.playback_pa - own_pa
        return replace(heard, playback_pa=own_pa, noise_pa=heard.noise_pa + input_pa), input_pa

    @staticmethod
    def _is_sentence(clip: Path) -> bool:
        return SENTENCE_S[0] < soundfile.info(clip).duration < SENTENCE_S[1]
