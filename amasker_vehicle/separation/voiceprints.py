"""Each seat's voiceprint, learned during the ride, and how well the voice now heard matches it.

Voiceprints are biometric. They live in this object alone, and nothing here writes or prints them.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..jit import bind, kernel, scratch
from ..job import Job
from .estimate import Estimate
from .frames import BANDS, BINS, RUMBLE_BINS, SILENCE, band_sums
from .models import Session
from .voice import FEWEST_STEPS, embed

# Counted in frames of 16 ms. Pauses do not count, except in the last.
LEARN_STEPS = 200
SCORE_STEPS, SCORE_EVERY = 32, 16
PAUSE_STEPS = 25

CLEAN_RATIO = 20  # of a seat's speech to all other speech
SAME_VOICE = 0.35  # the cosine under which a new clip is a new occupant's
REMEMBERED_CLIPS = 8
# The cosine at which a short clip is as likely to be the owner's as not, and the slope of the log odds.
EVEN_ODDS, ODDS_SLOPE = 0.21, 12.0
NO_OPINION = 0.5


@dataclass(frozen=True, repr=False)
class Clip:
    seat: int
    occupant: int
    voiceprint: np.ndarray


@dataclass(frozen=True, repr=False)
class Matches:
    occupants: np.ndarray
    scores: np.ndarray


class Voiceprints:
    def __init__(self, estimate: Estimate, vectors: np.ndarray, session: Session | None) -> None:
        """Without a model it learns nothing, and has no opinion."""
        self._session, self._speech_shares, seats = session, estimate.speech_shares, len(vectors)
        self.vectors = vectors
        self.scoring = True  # else it only learns the voiceprints
        self.scores = np.full(seats, NO_OPINION)
        self._sums = np.zeros_like(self.vectors)
        self._occupants = np.zeros(seats, int)  # counts the changes, so that a late result can be told
        self._clean: list[list[np.ndarray]] = [[] for _ in range(seats)]
        self._recent = np.zeros((seats, SCORE_STEPS, BANDS), np.float32)
        self._spoken_steps = self._silent_steps = 0
        self._own, self._any_speech = np.zeros((2, seats, BANDS), np.float32)
        self._measure = bind(_speech_bands, estimate.masks, estimate.powers, self._own, self._any_speech)

    @property
    def known(self) -> np.ndarray:
        return np.any(self.vectors, axis=1)

    def forget(self, seat: int) -> None:
        self.vectors[seat] = self._sums[seat] = self._recent[:] = 0
        self.scores[seat] = NO_OPINION
        self._occupants[seat] += 1
        self._clean[seat].clear()
        self._spoken_steps = 0

    def listen(self) -> list[Job]:
        if self._session is None:
            return []
        if max(self._speech_shares.tolist()) < 0.3:
            self._silent_steps += 1
            if self._silent_steps == PAUSE_STEPS:
                self._spoken_steps, self.scores[:] = 0, NO_OPINION
            return []
        self._silent_steps = 0
        alone = self._measure()
        jobs = self._collect(self._session, alone) if alone >= 0 else []
        return jobs + self._compare(self._session, self._any_speech) if self.scoring else jobs

    def adopt(self, result: Clip | Matches) -> None:
        if isinstance(result, Matches):
            current = (result.occupants == self._occupants) & (self._silent_steps < PAUSE_STEPS)
            self.scores = np.where(current, result.scores, NO_OPINION)
        elif result.occupant == self._occupants[result.seat]:
            seat = result.seat
            if self.known[seat] and self.vectors[seat] @ result.voiceprint < SAME_VOICE:
                self.forget(seat)
            self._sums[seat] += result.voiceprint - self._sums[seat] / REMEMBERED_CLIPS
            self.vectors[seat] = self._sums[seat] / np.linalg.norm(self._sums[seat])

    def _collect(self, session: Session, seat: int) -> list[Job]:
        self._clean[seat].append(self._own[seat].copy())
        if len(self._clean[seat]) < LEARN_STEPS:
            return []
        steps, self._clean[seat] = self._clean[seat], []
        return [partial(_embed_clip, session, seat, int(self._occupants[seat]), steps)]

    def _compare(self, session: Session, speech: np.ndarray) -> list[Job]:
        self._recent[:, self._spoken_steps % SCORE_STEPS] = speech
        self._spoken_steps += 1
        if self._spoken_steps < FEWEST_STEPS or self._spoken_steps % SCORE_EVERY or not self.known.any():
            return []
        order = np.arange(max(self._spoken_steps - SCORE_STEPS, 0), self._spoken_steps) % SCORE_STEPS
        return [partial(_match, session, self._recent[:, order], self.vectors.copy(), self._occupants.copy())]


@kernel
def _speech_bands(masks: np.ndarray, powers: np.ndarray, own: np.ndarray, any_speech: np.ndarray) -> int:
    """By seat and band: its own speech, and anybody's. Returns the seat that speaks alone, or -1."""
    speech, claimed = scratch((2, *masks.shape), np.float32), scratch((BINS,), np.float32)
    for seat in range(len(masks)):
        for k in range(BINS):
            claimed[k] += masks[seat, k]
    for seat in range(len(masks)):
        for k in range(BINS):
            speech[0, seat, k] = powers[seat, k] * masks[seat, k]
            # A score must not depend on where the masks place the talker.
            speech[1, seat, k] = powers[seat, k] * min(claimed[k], np.float32(1))
    band_sums(speech[0], own)
    band_sums(speech[1], any_speech)
    leader, loudest, total = 0, 0.0, 0.0
    for seat in range(len(masks)):
        loudness = own[seat, RUMBLE_BINS:].sum()
        total += loudness
        if loudness > loudest:
            leader, loudest = seat, loudness
    return leader if loudest >= CLEAN_RATIO * (total - loudest) + SILENCE else -1


def _embed_clip(session: Session, seat: int, occupant: int, steps: list[np.ndarray]) -> Clip:
    return Clip(seat, occupant, embed(session, np.array(steps)))


def _match(session: Session, speech: np.ndarray, voiceprints: np.ndarray, occupants: np.ndarray) -> Matches:
    scores = np.full(len(speech), NO_OPINION)
    for seat in np.flatnonzero(voiceprints.any(1)):
        cosine = embed(session, speech[seat]) @ voiceprints[seat]
        scores[seat] = 1 / (1 + np.exp(ODDS_SLOPE * (EVEN_ODDS - cosine)))
    return Matches(occupants, scores)
