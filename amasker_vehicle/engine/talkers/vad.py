"""Voice activity detection (VAD): a seat speaks if it hears more than noise, echo and other seats explain."""

from typing import NamedTuple

import numpy as np

from ...dsp.samples import largest
from ...hearing.bands import BANDS, EDGES_HZ
from ...hearing.sii import IMPORTANCE
from ...jit import kernel, scratch
from ..timing import Timing

# A narrow band of noise flickers more, so it must stand higher to count.
OVER_NOISE = 1.5 + 2.5 / np.sqrt(np.maximum(np.diff(EDGES_HZ) / 62.5, 1))
OVER_ECHO = 4.0
OVER_CROSSTALK = 2.5
BAND_LIMIT_DB = 4.5  # so that one harmonic in a dip of the cabin's response cannot decide
FEWEST_BANDS = 10

# Mean excess over the bands, in dB. A seat that is already in the conversation needs less.
ALONE_DB, OVER_OTHERS_DB = 0.25, 0.75
IN_CONVERSATION_SHARE = 0.55
TDOA_AGREES_SHARE, TDOA_DISAGREES_SHARE = 0.25, 1.5
SEPARATOR_AGREES_SHARE, SEPARATOR_SURE = 0.2, 0.12
TDOA_SURE, TDOA_LEAD = 0.2, 0.12  # diffuse sound scores about 0.1

HANGOVER_S = 0.4
# Road noise, too, fires now and then. So a blip that breaks a long silence is taken back if nothing follows.
BLIP_S, BLIP_WAIT_S, LONG_SILENCE_S = 0.014, 0.006, 1.5
UNHURRIED_SHARE = 2.0  # where no masker waits for the verdict
CONVERSATION_S = 20.0


class Vad(NamedTuple):
    twins: np.ndarray
    block_s: float
    decays: tuple[float, float, float]  # of the next three
    level: np.ndarray  # seat, band
    held: np.ndarray  # seat, band: its peaks over the noise
    evidence_db: np.ndarray  # seat
    onsets_s: np.ndarray  # seat: the silence before its last onset, and its sound since

    @classmethod
    def of(cls, twins: np.ndarray, timing: Timing) -> "Vad":
        seats, decays = len(twins), (timing.decay(0.006), timing.decay(0.014), timing.decay(0.011))
        level, held = np.zeros((2, seats, BANDS))
        return cls(twins, timing.block_s, decays, level, held, np.zeros(seats), np.zeros((seats, 2)))


@kernel
def _find_excess(vad: Vad, levels: np.ndarray, crosstalk: np.ndarray, excess_db: np.ndarray) -> None:
    level, held, decays = vad.level, vad.held, vad.decays
    heard, noise, echo = levels[0], levels[1], levels[2]
    seats = len(heard)
    for seat in range(seats):
        for band in range(BANDS):
            level[seat, band] = heard[seat, band] + decays[0] * (level[seat, band] - heard[seat, band])
            held[seat, band] = max(level[seat, band] - noise[seat, band], decays[1] * held[seat, band], 1e-30)
    telling = 0
    for band in range(BANDS):
        for seat in range(seats):
            if level[seat, band] > 2 * OVER_NOISE[band] * noise[seat, band]:
                telling += 1
                break
    # In road noise a voice shows in few bands, and those must be enough.
    scale = 1 / (max(telling, FEWEST_BANDS) if telling > 1 else BANDS)
    for seat in range(seats):
        for band in range(BANDS):
            spill = 0.0
            for other in range(seats):
                spill = max(spill, crosstalk[other, seat, band] * held[other, band])
            explained = OVER_NOISE[band] * noise[seat, band] + OVER_ECHO * echo[seat, band]
            explained += OVER_CROSSTALK * spill
            if level[seat, band] > explained:
                excess_db[seat] += scale * min(10 * np.log10(level[seat, band] / explained), BAND_LIMIT_DB)


@kernel
def detect(
    vad: Vad, levels: np.ndarray, crosstalk: np.ndarray, tdoa_scores: np.ndarray, shares: np.ndarray,
    eager: bool, silent_s: np.ndarray, voiced_s: np.ndarray, speaking: np.ndarray,
) -> None:  # fmt: skip
    """`levels` is (heard, noise, echo) by seat and band. Where a masker waits for the verdict, be `eager`."""
    caution = 1.0 if eager else UNHURRIED_SHARE
    seats, anyone, evidence_db, block_s = len(speaking), speaking.any(), vad.evidence_db, vad.block_s
    excess_db = scratch((seats,), np.float64)
    _find_excess(vad, levels, crosstalk, excess_db)
    for seat in range(seats):
        excess = max(excess_db[seat] - 0.5 * (largest(excess_db) - excess_db[seat]), 0.0)
        for other in range(seats):
            if vad.twins[seat, other] and tdoa_scores[other] > tdoa_scores[seat] + TDOA_LEAD:
                excess = 0.0
        evidence_db[seat] = excess + vad.decays[2] * (evidence_db[seat] - excess) + 1e-30
    for seat in range(seats):
        leads = evidence_db[seat] == largest(evidence_db) and (speaking[seat] or not anyone)
        needed_db = ALONE_DB if leads else OVER_OTHERS_DB
        share = 0.0
        for band in range(BANDS):
            share += IMPORTANCE[band] * shares[seat, band]
        if silent_s[seat] < CONVERSATION_S:
            needed_db *= IN_CONVERSATION_SHARE
            if share > SEPARATOR_SURE and not leads:  # only the separator hears one voice under another
                needed_db *= SEPARATOR_AGREES_SHARE
        if tdoa_scores[seat] > TDOA_SURE and tdoa_scores[seat] == largest(tdoa_scores):
            needed_db *= TDOA_AGREES_SHARE
        elif not speaking[seat] and largest(tdoa_scores) > tdoa_scores[seat] + 2 * TDOA_LEAD:
            needed_db *= TDOA_DISAGREES_SHARE
        fires = evidence_db[seat] > needed_db * (caution if silent_s[seat] > LONG_SILENCE_S else 1.0)
        silent_s[seat] = _silence_s(fires, silent_s[seat], block_s, vad.onsets_s[seat])
        speaking[seat] = silent_s[seat] < HANGOVER_S
        voiced_s[seat] += fires * block_s


@kernel
def _silence_s(fires: bool, silent_s: float, block_s: float, onset_s: np.ndarray) -> float:
    if fires:
        if silent_s > LONG_SILENCE_S:
            onset_s[0], onset_s[1] = silent_s, 0.0
        onset_s[1] += block_s
        return 0.0
    if 0 < onset_s[1] < BLIP_S and silent_s > BLIP_WAIT_S:
        onset_s[1] = 0.0
        return float(onset_s[0] + silent_s)
    return silent_s + block_s
