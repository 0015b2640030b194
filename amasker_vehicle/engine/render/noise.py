"""Turns what each ear needs into noise at the loudspeakers.

Every loudspeaker plays its own noise, so powers add at an ear and no seat has a quiet spot.
"""

import numpy as np

from ...dsp.samples import add
from ...hearing.bands import BANDS
from ...hearing.sharing import Loudspeakers, hold_to_caps, share_out
from ...jit import bind, kernel, scratch
from ..cabin_model import CabinModel
from ..margins import MASKER_CAP
from ..stage import Stage
from ..state import State
from .synthesis import Synthesis, Synthesiser, synthesise
from .yielding import Yielding, give_way

PROBE_FADE_S = 0.02


class Noise(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._state = (out := state.noise), state
        timing, listeners = model.timing, state.listeners
        self._synthesis = Synthesis(model, state)
        played, spared = np.zeros_like(out.step_feeds), np.zeros_like(out.spared_density)
        self._render = bind(
            _render, state.masker.need_density, state.sounds.extra_density, state.probe.density,
            timing.decay(PROBE_FADE_S), np.zeros_like(spared), state.media_presence.density,
            state.ducking.masker_shares, model.caps_pa2, state.media_presence.room_pa2, model.speaker_to_ear,
            listeners.safety_factors, Loudspeakers(listeners.to_ear, listeners.shares, listeners.drives),
            self._synthesis.arrays, spared, played, Yielding.of(model, state), out.feeds,
        )  # fmt: skip
        self._sum_up = bind(
            _sum_up, played, spared, self._synthesis.leakage, timing.blocks_per_step, model.speaker_to_ear,
            listeners.to_ear, out.step_feeds, out.step_density, out.least_density, out.spared_density,
        )  # fmt: skip

    def process(self) -> None:
        self._synthesis.draw()
        self._render(self._state.output.gain, self._state.probe.despite_mute)

    def step(self) -> None:
        self._sum_up()


@kernel
def _render(
    masker: np.ndarray, extra: np.ndarray, probe_goal: np.ndarray, probe_decay: float, probe: np.ndarray,
    media: np.ndarray, shares: np.ndarray, caps_pa2: np.ndarray, room_pa2: np.ndarray, upright: np.ndarray,
    safety: np.ndarray, speakers: Loudspeakers, synthesiser: Synthesiser, spared: np.ndarray,
    played: np.ndarray, yielding: Yielding, feeds: np.ndarray, output_gain: float, probe_only: bool,
) -> None:  # fmt: skip
    need, density = scratch(masker.shape, np.float64), scratch(played.shape, np.float64)
    most_pa2 = scratch(caps_pa2.shape, np.float64)
    for ear in range(len(need)):
        for band in range(BANDS):
            level = probe_goal[ear, band] + probe_decay * (probe[ear, band] - probe_goal[ear, band])
            probe[ear, band] = level if level > 1e-15 else 0.0
            wanted = masker[ear, band] + extra[ear, band]
            covered = min(media[ear, band], wanted)
            spared[ear, band] += covered
            need[ear, band] = shares[ear] * max((wanted - covered) * (not probe_only), probe[ear, band])
        most_pa2[ear] = MASKER_CAP * min(caps_pa2[ear], room_pa2[ear])
    rows = scratch((len(feeds),), np.int64)
    playing = rows[: share_out(need, speakers, density, rows)]
    hold_to_caps(upright, safety, most_pa2, playing, density)
    give_way(yielding, density)
    add(density, output_gain**2, played)
    synthesise(synthesiser, density, playing, feeds)


@kernel
def _sum_up(
    played: np.ndarray, spared: np.ndarray, leakage: np.ndarray, blocks: int, to_upright: np.ndarray,
    to_least: np.ndarray, feeds: np.ndarray, upright: np.ndarray, least: np.ndarray, mean_spared: np.ndarray,
) -> None:  # fmt: skip
    """Turns a step's sums into its means."""
    for mean in (feeds, upright, least, mean_spared):
        mean.fill(0)
    for speaker, feed in enumerate(feeds):
        for asked in range(BANDS):
            for band in range(BANDS):
                feed[band] += played[speaker, asked] / blocks * leakage[asked, band]
        for ear in range(len(upright)):
            for band in range(BANDS):
                upright[ear, band] += feed[band] * to_upright[speaker, ear, band]
                least[ear, band] += feed[band] * to_least[speaker, ear, band]
    add(spared, 1 / blocks, mean_spared)
    played.fill(0)
    spared.fill(0)
