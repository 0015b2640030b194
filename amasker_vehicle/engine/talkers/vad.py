"""Voice activity detection (VAD): from the network's probabilities to who speaks, and how loudly."""

from typing import NamedTuple

import numpy as np

from ...hearing.bands import BANDS
from ...jit import kernel, scratch
from .network import OUTPUTS, OWN, REST

SPEECH = 0.6  # the probability that anybody speaks, from which it counts
# Of the likeliest seat's. So a voice between seats is everybody's there, and is masked as all of theirs.
MIGHT_BE_THEIRS, UNLIKELY = 0.3, 0.1
GOES_ON = 0.35  # for a seat that is speaking already
HANGOVER_S = 0.15  # the network itself bridges shorter gaps
# A bump can pass for a word's start. So a blip that breaks a silence is taken back if nothing follows.
BLIP_S, LONG_SILENCE_S = 0.08, 0.5
# Under a sound that is far louder, a small error of its share would be a large one of the voice.
DROWNED, OVER_USUAL, USUAL_S = 0.7, 3.0, 1.5


class Vad(NamedTuple):
    hop_s: float
    estimates: np.ndarray  # seat, output
    onsets_s: np.ndarray  # seat: the silence before its last onset, and its sound since
    usual: np.ndarray  # seat, band: its voice's mean at its microphones

    @classmethod
    def of(cls, hop_s: float, usual: np.ndarray) -> "Vad":
        return cls(hop_s, np.zeros((len(usual), OUTPUTS), np.float32), np.zeros((len(usual), 2)), usual)


@kernel
def detect(vad: Vad, allowed: bool, silent_s: np.ndarray, voiced_s: np.ndarray, speaking: np.ndarray) -> None:
    total = likeliest = 0.0
    for seat in range(len(speaking)):
        total, likeliest = total + vad.estimates[seat, 0], max(likeliest, vad.estimates[seat, 0])
    for seat in range(len(speaking)):
        probability = vad.estimates[seat, 0]
        starts = total > SPEECH and probability > max(MIGHT_BE_THEIRS * likeliest, UNLIKELY)
        fires = allowed and (starts or (speaking[seat] and probability > GOES_ON))
        silent_s[seat] = _silence_s(fires, silent_s[seat], vad.hop_s, vad.onsets_s[seat])
        speaking[seat] = silent_s[seat] < HANGOVER_S
        voiced_s[seat] += fires * probability * vad.hop_s


@kernel
def _silence_s(fires: bool, silent_s: float, hop_s: float, onset_s: np.ndarray) -> float:
    if fires:
        if silent_s > LONG_SILENCE_S:
            onset_s[0], onset_s[1] = silent_s, 0.0
        onset_s[1] += hop_s
        return 0.0
    if 0 < onset_s[1] < BLIP_S:
        onset_s[1] = 0.0
        return float(onset_s[0] + silent_s)
    return silent_s + hop_s


@kernel
def measure(vad: Vad, heard: np.ndarray, speaking: np.ndarray, voices: np.ndarray, rest: np.ndarray) -> None:
    """Of what each seat hears: its voice, supposing that it does speak, and what is nobody's speech."""
    loudest_rest = scratch((BANDS,), np.float64)
    for seat, estimate in enumerate(vad.estimates):
        for band in range(BANDS):
            rest[seat, band] = estimate[REST + band] * heard[seat, band]
            loudest_rest[band] = max(loudest_rest[band], rest[seat, band])
    for seat, estimate in enumerate(vad.estimates):
        scale, rate = speaking[seat] / max(estimate[0], 0.5), speaking[seat] * vad.hop_s / USUAL_S
        for band in range(BANDS):
            voice, usual = min(scale * estimate[OWN + band], 1.0) * heard[seat, band], vad.usual[seat, band]
            if voice < DROWNED * loudest_rest[band]:
                voice = min(voice, OVER_USUAL * usual)
            voices[seat, band], vad.usual[seat, band] = voice, usual + rate * (voice - usual)
