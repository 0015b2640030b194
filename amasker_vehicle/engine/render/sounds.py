"""Turns the masker into the sound that each listener has chosen, and keeps up their bed.

The listener is the one who must not overhear, so a choice may not thin the masker out. It adds to the bands
that the sound is rich in, and makes all of them flicker about their mean. The noise is synthesised as ever.
"""

import hashlib
from typing import NamedTuple

import numpy as np

from ...hearing.bands import BANDS
from ...hearing.cover import a_weighted
from ...hearing.texture import FRAME_S, FRAMES
from ...jit import bind, kernel, scratch
from ..cabin_model import CabinModel
from ..stage import Stage
from ..state import State
from .textures import built_in_textures

BODY = 0.7  # the sound's own spectrum, as a share of the masker's power
GRAIN_S = 0.1, 0.3  # a texture is read in pieces from anywhere in it, so it has no loop, rhythm or sweep
BED_CAP = 0.25  # of the cap, since a bed may play all day
BED_OVER_PLAN = 1.3  # so that the masker seldom shows above it
BED_RISE_S, BED_FALL_S, BED_FADE_S = 3.0, 30.0, 0.15
PLAIN = -1


class Bed(NamedTuple):
    wanted: np.ndarray  # talker, ear
    planned: np.ndarray  # talker, ear, band
    density: np.ndarray  # ear, band: the most that is planned, followed slowly
    faders: np.ndarray  # ear
    decays: tuple[float, float, float]  # of the rise, the fall and the fade


class Textures(NamedTuple):
    shapes: np.ndarray  # texture, band
    gains: np.ndarray  # texture, frame, band
    chosen: np.ndarray  # seat: a texture, or PLAIN
    starts: np.ndarray  # seat: the frame at which its grain began


class Sounds(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._state, timing = state.sounds, state, model.timing
        self._rng = np.random.default_rng(list(hashlib.sha256(b"sounds" + state.inputs.noise_key).digest()))
        textures = built_in_textures(self._rng) | dict(state.inputs.textures)
        self._numbers = {name: number for number, name in enumerate(textures)}
        shapes = np.array([texture.shape for texture in textures.values()])
        gains = np.array([texture.gains for texture in textures.values()])
        self._textures = Textures(shapes, gains, np.zeros(model.seats, int), np.zeros(model.seats, int))
        planned, extra = state.masker_plan.density, self.out.extra_density
        decays = timing.decay(BED_RISE_S), timing.decay(BED_FALL_S), timing.decay(BED_FADE_S)
        wanted = np.zeros(planned.shape[:2], bool)
        self._bed = Bed(wanted, planned, np.zeros_like(extra), np.zeros(len(extra)), decays)
        self._block_s, self._grain_s, self._age_s = timing.block_s, 0.0, 0.0
        self._play = bind(
            _play, state.masker.need_density, state.masker.swells, state.relay.listening,
            state.listeners.masker_caps_pa2, self._bed, self._textures, extra,
        )  # fmt: skip
        self.obey()

    def obey(self) -> None:
        """A shout is let through, so it stops every bed."""
        policy, wanted = self._state.policy, self._bed.wanted
        self._textures.chosen[:] = [self._numbers.get(name, PLAIN) for name in policy.audience.sounds]
        wanted[:] = (policy.aim_sii > 0) & np.repeat(policy.audience.beds, 2)
        wanted[: len(policy.audience.occupied)] &= np.array(policy.audience.occupied)[:, None]
        wanted &= not self._state.talkers.shouting.any()
        self._in_use = True

    def process(self) -> None:
        if not self._in_use:
            return
        self._age_s += self._block_s
        if self._age_s > self._grain_s:
            self._age_s, self._grain_s = 0.0, self._rng.uniform(*GRAIN_S)
            self._textures.starts[:] = self._rng.integers(FRAMES, size=len(self._textures.starts))
        self._in_use = self._play(round(self._age_s / FRAME_S))


@kernel
def _play(
    masker: np.ndarray, swells: np.ndarray, relayed_to: np.ndarray, caps_pa2: np.ndarray,
    bed: Bed, textures: Textures, extra: np.ndarray, age_frames: int,
) -> bool:  # fmt: skip
    """Returns whether any ear has more than the plain masker."""
    sound, in_use = scratch((BANDS,), np.float64), False
    extra.fill(0)
    for ear in range(len(masker)):
        texture, level = textures.chosen[ear // 2], _follow_plan(bed, ear)
        if texture == PLAIN and not level:
            continue
        in_use = True
        level *= min(BED_CAP * caps_pa2[ear] / (a_weighted(bed.density[ear]) + 1e-30), 1.0)
        for band in range(BANDS):
            swell = 1.0 if relayed_to[ear] else swells[band]
            sound[band] = max(masker[ear, band], level * swell * bed.density[ear, band])
        if texture != PLAIN:
            body_pa2, frame = BODY * a_weighted(sound), (textures.starts[ear // 2] + age_frames) % FRAMES
            for band in range(BANDS):
                sound[band] = max(sound[band], body_pa2 * textures.shapes[texture, band])
        # Near the cap, all the power that is allowed must go to the masker.
        share = min(max(caps_pa2[ear] / (a_weighted(sound) + 1e-30) - 1, 0.0), 1.0)
        for band in range(BANDS):
            gain = 1.0 if texture == PLAIN else textures.gains[texture, frame, band]
            extra[ear, band] = share * (gain * sound[band] - masker[ear, band])
    return in_use


@kernel
def _follow_plan(bed: Bed, ear: int) -> float:
    """Returns how far this ear's bed has faded in."""
    (rise, fall, fade), wanted = bed.decays, False
    for talker in range(len(bed.wanted)):
        wanted |= bed.wanted[talker, ear]
    for band in range(BANDS if wanted else 0):
        goal = 0.0
        for talker in range(len(bed.wanted)):
            goal = max(goal, bed.wanted[talker, ear] * BED_OVER_PLAN * bed.planned[talker, ear, band])
        left = bed.density[ear, band] - goal
        # While it fades in, it goes straight to the plan.
        bed.density[ear, band] = goal + left * (rise if left < 0 else fall) * (bed.faders[ear] > 0.99)
    fader = wanted + fade * (bed.faders[ear] - wanted)
    bed.faders[ear] = fader if fader > 1e-4 else 0.0
    return bed.faders[ear]
