"""The default masker: the least sound that meets the privacy level, spent where words would get through.

Its mean spectrum is planned for the last seconds of speech. Around that mean it follows only the speech's
loudness, because a masker that follows the spectrum too carries the words itself. Where a partner is
relayed it has no swells, which would cost their words too; their voice confuses a listener more anyway.
"""

import numpy as np

from ....hearing.bands import BANDS
from ....hearing.cover import raise_need
from ....jit import bind, kernel, scratch
from ...cabin_model import CabinModel
from ...stage import Stage
from ...state import ONSET_S, STEADY_SHARE, State
from .swells import Swells

ATTACK_S, RELEASE_S, FIRST_WORD_S = 0.05, 0.2, 0.25  # the first word is followed at once
HOLD_S, FADE_S, SILENT_S = 0.4, 0.25, 2.4  # after the last word
# The start of a turn has no history to plan from, so it gets more masker and shallower swells.
NEW_TURN_S, ONSET_FOLLOWING, ONSET_SWELLS = 0.8, 0.85, 0.5


class AdaptiveMasker(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._policy = (out := state.masker), state.policy
        talkers, plan, timing = state.talkers, state.masker_plan, model.timing
        self._swells = Swells(state.inputs.noise_key, timing, out.swells)
        self._follow = bind(
            _follow, talkers.density, plan.weights, talkers.silent_s,
            (timing.decay(ATTACK_S), timing.decay(RELEASE_S)), timing.block_s, out.loudness, out.turn_s,
        )  # fmt: skip
        self._respond = bind(
            _respond, out.loudness, plan.mean_loudness, talkers.silent_s, out.turn_s, out.swells,
            plan.cover_density, state.relay.listening, state.policy.aim_sii, state.road.density,
            state.listeners.masker_caps_pa2, out.need_density,
        )  # fmt: skip

    def process(self) -> None:
        if self._policy.masking:
            self._swells.process()
            self._follow()
        self._respond()


@kernel
def _follow(
    voices: np.ndarray, weights: np.ndarray, silent_s: np.ndarray, decays: tuple[float, float],
    block_s: float, loudness: np.ndarray, turn_s: np.ndarray,
) -> None:  # fmt: skip
    for talker in range(len(voices)):
        level = 1e-9
        for band in range(BANDS):
            level += voices[talker, band] * weights[talker, band]
        left = loudness[talker] - level
        attack = decays[0] if turn_s[talker] > FIRST_WORD_S else 0.0
        loudness[talker] = level + left * (attack if left < 0 else decays[1])
        turn_s[talker] = 0.0 if silent_s[talker] > NEW_TURN_S else turn_s[talker] + block_s


@kernel
def _respond(
    loudness: np.ndarray, mean_loudness: np.ndarray, silent_s: np.ndarray, turn_s: np.ndarray,
    swells: np.ndarray, cover: np.ndarray, relayed_to: np.ndarray, aim_sii: np.ndarray, road: np.ndarray,
    cap_pa2: np.ndarray, need: np.ndarray,
) -> None:  # fmt: skip
    need.fill(0)
    swing, even = scratch((BANDS,), np.float64), scratch((BANDS,), np.float64)
    for talker in range(len(loudness)):
        if silent_s[talker] > SILENT_S:
            continue
        fresh = min(max(2 - turn_s[talker] / ONSET_S, 0.0), 1.0)
        following = (1 - fresh) * (1 - STEADY_SHARE) + fresh * ONSET_FOLLOWING
        level = STEADY_SHARE + following * loudness[talker] / mean_loudness[talker]
        level *= np.exp(-max(silent_s[talker] - HOLD_S, 0.0) / FADE_S)
        for band in range(BANDS):
            swing[band] = level * (1 + (1 - fresh + fresh * ONSET_SWELLS) * (swells[band] - 1))
            even[band] = level
        for ear in range(len(need)):
            if aim_sii[talker, ear]:
                raise_need(
                    cover[talker, ear], even if relayed_to[ear] else swing, road[ear], cap_pa2[ear], need[ear]
                )
