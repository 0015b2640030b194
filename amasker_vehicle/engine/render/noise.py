"""Turns what each ear needs into noise at the loudspeakers.

Every loudspeaker plays its own noise, so powers add at an ear and no seat has a quiet spot.
"""

from typing import NamedTuple

import numpy as np

from ...dsp.samples import add
from ...hearing.bands import BANDS
from ...hearing.cover import a_weighted
from ...jit import bind, kernel, scratch
from ..cabin_model import CabinModel
from ..stage import Stage
from ..state import State
from .synthesis import Synthesis, Synthesiser, synthesise
from .yielding import Yielding, give_way

LARGEST_BOOST = 10.0  # of a band that a loudspeaker plays weakly, over its middle band
LARGEST_FEED_POWER = 0.05  # of full scale, which leaves 13 dB for the noise's peaks
SWEEPS = 3
PROBE_FADE_S = 0.02


class Loudspeakers(NamedTuple):
    to_ear: np.ndarray  # loudspeaker, ear, band
    of_ear: np.ndarray  # ear: the one that serves it
    own_gain: np.ndarray  # ear, band: from that one
    widths_hz: np.ndarray  # band


class Noise(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._state = (out := state.noise), state
        timing, speakers, self._to_ear = model.timing, len(out.feeds), model.speaker_to_ear
        own = model.speaker_to_ear[model.speaker_of_ear, np.arange(2 * model.seats)]
        own = np.maximum(own, np.median(own, 1, keepdims=True) / LARGEST_BOOST) + 1e-30
        self._synthesis, self._blocks = Synthesis(model, state), timing.blocks_per_step
        self._played, self._spared = np.zeros((speakers, BANDS)), np.zeros_like(out.spared_density)
        self._render = bind(
            _render, state.masker.need_density, state.sounds.extra_density, state.probe.density,
            timing.decay(PROBE_FADE_S),
            np.zeros_like(own), state.media_presence.density, state.ducking.masker_shares,
            state.media_presence.room_pa2, model.own_safety_factor,
            Loudspeakers(model.speaker_to_ear, model.speaker_of_ear, own, self._synthesis.widths_hz),
            self._synthesis.arrays, self._spared, self._played, Yielding.of(model, state), out.feeds,
        )  # fmt: skip

    def process(self) -> None:
        self._synthesis.draw()
        self._render(self._state.output.gain, self._state.probe.despite_mute)

    def step(self) -> None:
        mean = self._played @ self._synthesis.leakage / self._blocks
        np.einsum("sb,seb->eb", mean, self._to_ear, out=self.out.step_density)
        np.divide(self._spared, self._blocks, out=self.out.spared_density)
        self._played[:] = self._spared[:] = 0


@kernel
def _render(
    masker: np.ndarray, extra: np.ndarray,
    probe_goal: np.ndarray, probe_decay: float, probe: np.ndarray, media: np.ndarray,
    shares: np.ndarray, room_pa2: np.ndarray, safety: np.ndarray, speakers: Loudspeakers,
    synthesiser: Synthesiser, spared: np.ndarray, played: np.ndarray, yielding: Yielding, feeds: np.ndarray,
    output_gain: float, probe_only: bool,
) -> None:  # fmt: skip
    need, density = scratch(masker.shape, np.float64), scratch(played.shape, np.float64)
    for ear in range(len(need)):
        for band in range(BANDS):
            level = probe_goal[ear, band] + probe_decay * (probe[ear, band] - probe_goal[ear, band])
            probe[ear, band] = level if level > 1e-15 else 0.0
            wanted = masker[ear, band] + extra[ear, band]
            covered = min(media[ear, band], wanted)
            spared[ear, band] += covered
            need[ear, band] = shares[ear] * max((wanted - covered) * (not probe_only), probe[ear, band])
        excess = safety[ear] * a_weighted(need[ear]) / room_pa2[ear]
        for band in range(BANDS if excess > 1 else 0):
            need[ear, band] /= excess
    rows = scratch((len(feeds),), np.int64)
    playing = rows[: share_out(need, speakers, density, rows)]
    give_way(yielding, density)
    add(density, output_gain**2, played)
    synthesise(synthesiser, density, playing, feeds)


@kernel
def share_out(need: np.ndarray, speakers: Loudspeakers, density: np.ndarray, playing: np.ndarray) -> int:
    """Each loudspeaker adds what the others leave undone at its ears. Lists and counts those that play."""
    count = 0
    for speaker in range(len(density)):
        for ear in range(len(need)):
            if speakers.of_ear[ear] == speaker and need[ear].sum() > 0:
                playing[count] = speaker
                count += 1
                break
    wanted, others = scratch((BANDS,), np.float64), scratch((BANDS,), np.float64)
    for _ in range(SWEEPS):
        for speaker in playing[:count]:
            wanted.fill(0)
            density[speaker].fill(0)
            for ear in range(len(need)):
                if speakers.of_ear[ear] != speaker:
                    continue
                others.fill(0)
                for other in playing[:count]:
                    for band in range(BANDS):
                        others[band] += density[other, band] * speakers.to_ear[other, ear, band]
                for band in range(BANDS):
                    wanted[band] = max(
                        wanted[band], (need[ear, band] - others[band]) / speakers.own_gain[ear, band]
                    )
            power = 1e-30
            for band in range(BANDS):
                power += wanted[band] * speakers.widths_hz[band]
            for band in range(BANDS):
                density[speaker, band] = wanted[band] * min(LARGEST_FEED_POWER / power, 1.0)
    return count
