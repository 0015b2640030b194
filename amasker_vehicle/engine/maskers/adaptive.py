"""The default masker: the least sound that meets the privacy level, spent where words would get through.

Its mean spectrum is planned for the last seconds of speech. Around that mean it follows only the speech's
loudness, because a masker that follows the spectrum too carries the words itself. Where a partner is
relayed it has no texture, which would cost their words too; their voice confuses a listener more anyway.
"""

import numpy as np

from ...hearing.bands import BANDS
from ...hearing.sii import IMPORTANCE, NORMAL_SPEECH_DENSITY
from ...jit import kernel
from ..timing import Timing
from .situation import Situation
from .texture import Texture
from .waterfill import add_shortfall, least_cover

MEMORY_S = 3.0
PLAN_STEPS = 4
IDLE_PLAN_STEPS = 2  # one silent seat is planned this often
TIMBRE_S = 4.0
RELEASE_S = 0.2
STEADY_SHARE = 0.7  # of the mean power; the rest follows the speech
HOLD_S, FADE_S, SILENT_S = 0.5, 0.25, 2.5  # after the last word

# The start of a turn has no history to plan from, so it gets more masker and less texture.
NEW_TURN_S, ONSET_S = 0.8, 0.3
ONSET_FOLLOWING, ONSET_TEXTURE = 1.3, 0.4
PEAK_ALLOWANCE_SII = 0.2  # how far over the aim a loud syllable may rise where the road covers the rest

FIRST_STEPS, FIRST_LOUDNESS = 3, 2.5  # a normal voice is assumed until one is heard
FIRST_MOMENT = np.r_[NORMAL_SPEECH_DENSITY, np.ones(BANDS), FIRST_LOUDNESS]
TEXTURE, LOUDNESS = BANDS, 2 * BANDS  # columns of the history, after the voice's bands


class AdaptiveMasker:
    def __init__(self, situation: Situation, timing: Timing) -> None:
        self._now, self._timing = situation, timing
        seats, ears = situation.aim_sii.shape
        self._texture = Texture(situation.rng, timing)
        self._timbre = np.ones((seats, BANDS))  # over normal speech
        self._weights = np.tile(IMPORTANCE / NORMAL_SPEECH_DENSITY, (seats, 1))
        self._history = np.zeros((seats, timing.steps(MEMORY_S), 2 * BANDS + 1))
        self._history[:, :FIRST_STEPS] = FIRST_MOMENT
        self._steps = np.full(seats, FIRST_STEPS)
        self._loudness, self._mean_loudness = np.zeros(seats), np.full(seats, FIRST_LOUDNESS)
        self._turn_s = np.zeros(seats)
        self._cover = np.zeros((seats, ears, BANDS))
        self._need = np.zeros((ears, BANDS))
        self._release = timing.decay(RELEASE_S)
        self._turn, self._masking, self._nothing = 0, True, np.zeros_like(self._need)

    def step(self) -> None:
        now = self._now
        self._turn = (self._turn + 1) % (IDLE_PLAN_STEPS * len(now.speaking))
        masked = now.aim_sii.max(1).tolist()
        self._masking = any(masked)
        for talker, speaking in enumerate(now.speaking.tolist()):
            if not masked[talker]:
                # A shout that was let through must not set the level of what follows.
                self._history[talker, :FIRST_STEPS], self._steps[talker] = FIRST_MOMENT, FIRST_STEPS
                continue
            if speaking:
                self._remember(talker)
            # A silent seat's plan is kept fresh too, for its first word.
            due = self._turn_s[talker] < ONSET_S or (self._steps[talker] + talker) % PLAN_STEPS == 0
            if due if speaking else IDLE_PLAN_STEPS * talker == self._turn:
                self._mean_loudness[talker] = _plan(
                    self._history[talker, : self._steps[talker]], now.to_ear[talker], now.road,
                    now.aim_sii[talker], now.reached_sii[talker], now.cap_pa2, now.relayed_to,
                    self._cover[talker],
                )  # fmt: skip

    def process(self) -> np.ndarray:
        now = self._now
        if not self._masking:
            return self._nothing
        self._texture.process()
        _follow(
            now.voices, self._weights, now.silent_s, self._release, self._timing.block_s, self._loudness,
            self._turn_s,
        )  # fmt: skip
        _respond(
            self._loudness, self._mean_loudness, now.silent_s, self._turn_s, self._texture.gains, self._cover,
            now.relayed_to, now.aim_sii, now.road, now.cap_pa2, self._need,
        )  # fmt: skip
        return self._need

    def _remember(self, talker: int) -> None:
        moment = self._history[talker, self._steps[talker] % self._history.shape[1]]
        moment[:TEXTURE], moment[TEXTURE:LOUDNESS] = self._now.step_voices[talker], self._texture.gains
        moment[LOUDNESS] = self._loudness[talker]
        self._steps[talker] += 1
        _learn_timbre(moment, self._timing.step_s / TIMBRE_S, self._timbre[talker], self._weights[talker])


@kernel
def _learn_timbre(voice: np.ndarray, rate: float, timbre: np.ndarray, weights: np.ndarray) -> None:
    """Loudness is judged against a voice's own spectrum, so that a hiss counts as much as a vowel."""
    level = 1e-9
    for band in range(BANDS):
        timbre[band] += rate * (max(voice[band], 0.0) / NORMAL_SPEECH_DENSITY[band] - timbre[band])
        level += IMPORTANCE[band] * timbre[band]
    for band in range(BANDS):
        weights[band] = IMPORTANCE[band] / NORMAL_SPEECH_DENSITY[band] / (timbre[band] / level + 0.05)


@kernel
def _follow(
    voices: np.ndarray,
    weights: np.ndarray,
    silent_s: np.ndarray,
    release: float,
    block_s: float,
    loudness: np.ndarray,
    turn_s: np.ndarray,
) -> None:
    for talker in range(len(voices)):
        level = 1e-9
        for band in range(BANDS):
            level += voices[talker, band] * weights[talker, band]
        loudness[talker] = max(level, release * loudness[talker])
        turn_s[talker] = 0.0 if silent_s[talker] > NEW_TURN_S else turn_s[talker] + block_s


@kernel
def _respond(
    loudness: np.ndarray,
    mean_loudness: np.ndarray,
    silent_s: np.ndarray,
    turn_s: np.ndarray,
    texture: np.ndarray,
    cover: np.ndarray,
    relayed_to: np.ndarray,
    aim_sii: np.ndarray,
    road: np.ndarray,
    cap_pa2: np.ndarray,
    need: np.ndarray,
) -> None:
    need[:] = 0
    swing, even, wanted = np.empty(BANDS), np.empty(BANDS), np.empty(BANDS)
    for talker in range(len(loudness)):
        if silent_s[talker] > SILENT_S:
            continue
        fresh = min(max(2 - turn_s[talker] / ONSET_S, 0.0), 1.0)
        following = (1 - fresh) * (1 - STEADY_SHARE) + fresh * ONSET_FOLLOWING
        level = STEADY_SHARE + following * loudness[talker] / mean_loudness[talker]
        level *= np.exp(-max(silent_s[talker] - HOLD_S, 0.0) / FADE_S)
        for band in range(BANDS):
            swing[band] = level * (1 + (1 - fresh + fresh * ONSET_TEXTURE) * (texture[band] - 1))
            even[band] = level
        for ear in range(len(need)):
            if aim_sii[talker, ear]:
                wanted[:] = 0
                add_shortfall(
                    cover[talker, ear],
                    even if relayed_to[ear] else swing,
                    road[ear],
                    cap_pa2[ear],
                    1.0,
                    wanted,
                )
                for band in range(BANDS):
                    need[ear, band] = max(need[ear, band], wanted[band])


@kernel
def _plan(
    history: np.ndarray,
    to_ear: np.ndarray,
    road: np.ndarray,
    aim_sii: np.ndarray,
    reached_sii: np.ndarray,
    cap_pa2: np.ndarray,
    relayed_to: np.ndarray,
    cover: np.ndarray,
) -> float:
    """Find the cover that would have met the aim over the remembered speech. Returns its mean loudness."""
    moments, columns = history.shape
    mean = np.zeros(columns)
    for moment in range(moments):
        for column in range(columns):
            mean[column] += history[moment, column] / moments
    swings = np.zeros(((moments + 1) // 2, BANDS))  # in pairs, which halves the search
    for moment in range(moments):
        level = STEADY_SHARE + (1 - STEADY_SHARE) * history[moment, LOUDNESS] / mean[LOUDNESS]
        for band in range(BANDS):
            swings[moment // 2, band] += level * history[moment, TEXTURE + band] * len(swings) / moments
    steady, silence, speech = np.ones((1, BANDS)), np.zeros(BANDS), np.empty(BANDS)
    for ear in range(len(road)):
        aim = aim_sii[ear]
        if not aim:
            continue
        for band in range(BANDS):
            speech[band] = max(mean[band], 1e-16) * to_ear[ear, band]
        floor_pa2 = least_cover(
            speech, steady, silence, cap_pa2[ear], aim + PEAK_ALLOWANCE_SII, 0.0, cover[ear]
        )
        if reached_sii[ear] >= 0:  # make up for what the plan has missed or overdone so far
            aim += min(max(0.8 * (aim - reached_sii[ear]), -0.4 * aim), 0.15 * aim)
        least_cover(
            speech, steady if relayed_to[ear] else swings, road[ear], cap_pa2[ear], aim, floor_pa2, cover[ear]
        )
    return mean[LOUDNESS]
