"""Which seats are speaking: those whose microphones hear more than noise, echo and other seats explain."""

import numpy as np

from ..hearing.bands import BANDS, EDGES_HZ
from ..hearing.sii import IMPORTANCE
from ..jit import kernel
from .timing import Timing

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
AT_ONCE_S, AT_ONCE_HOLD_S = 0.9, 6.0
PROOF_OF_OCCUPANT_S = 0.25
NEVER = 1e9


class Seats:
    def __init__(self, twins: np.ndarray, timing: Timing) -> None:
        """`twins` marks pairs of seats that level cannot tell apart, because they share microphones."""
        count = len(twins)
        self._twins, self._block_s = twins, timing.block_s
        self._decays = np.array([timing.decay(seconds) for seconds in (0.006, 0.014, 0.011, 3.0)])
        self._level, self._held = np.zeros((2, count, BANDS))
        self._excess_db, self._evidence_db = np.zeros((2, count))
        self._step_s, self._at_once_s, self._apart_s = timing.step_s, 0.0, NEVER
        self._spoken_s = np.zeros(count)
        self._onsets_s = np.zeros((count, 2))  # the silence before a seat's last onset, and its sound since
        self.silent_s = np.full(count, NEVER)
        self.speaking = np.zeros(count, bool)
        self.trust_voices = True  # not while uncancelled echo could pass for one
        self.found = np.zeros(count, bool)  # somebody has spoken in the seat

    @property
    def sole_talker(self) -> int | None:
        speaking = self.speaking.tolist()
        return speaking.index(True) if sum(speaking) == 1 else None

    @property
    def talking_at_once(self) -> bool:
        """Lately, and for longer than it takes to hand over a turn."""
        return self._apart_s < AT_ONCE_HOLD_S

    def step(self) -> None:
        self._at_once_s = self._at_once_s + self._step_s if sum(self.speaking.tolist()) > 1 else 0.0
        self._apart_s = 0.0 if self._at_once_s > AT_ONCE_S else self._apart_s + self._step_s
        if not self.trust_voices:
            self._spoken_s.fill(0)
        self.found |= self._spoken_s > PROOF_OF_OCCUPANT_S

    def process(
        self,
        levels: np.ndarray,
        crosstalk: np.ndarray,
        tdoa_scores: np.ndarray,
        shares: np.ndarray,
        eager: bool,
    ) -> None:
        """`levels` is (heard, noise, echo) by seat and band, and `crosstalk` is (talker, seat, band).

        `shares` is the separator's (seat, band) estimate of how much is the seat's own speech.
        """
        _find_excess(levels, crosstalk, self._decays, self._level, self._held, self._excess_db)
        _decide(
            self._excess_db, tdoa_scores, shares, self._twins, self._decays, self._block_s,
            1.0 if eager else UNHURRIED_SHARE, self._evidence_db, self._onsets_s, self.silent_s,
            self._spoken_s, self.speaking,
        )  # fmt: skip


@kernel
def _find_excess(
    levels: np.ndarray,
    crosstalk: np.ndarray,
    decays: np.ndarray,
    level: np.ndarray,
    held: np.ndarray,
    excess_db: np.ndarray,
) -> None:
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
    excess_db.fill(0)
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
def _decide(
    excess_db: np.ndarray,
    tdoa_scores: np.ndarray,
    shares: np.ndarray,
    twins: np.ndarray,
    decays: np.ndarray,
    block_s: float,
    caution: float,
    evidence_db: np.ndarray,
    onsets_s: np.ndarray,
    silent_s: np.ndarray,
    spoken_s: np.ndarray,
    speaking: np.ndarray,
) -> None:
    seats, anyone = len(speaking), speaking.any()
    for seat in range(seats):
        excess = max(excess_db[seat] - 0.5 * (excess_db.max() - excess_db[seat]), 0.0)
        for other in range(seats):
            if twins[seat, other] and tdoa_scores[other] > tdoa_scores[seat] + TDOA_LEAD:
                excess = 0.0
        evidence_db[seat] = excess + decays[2] * (evidence_db[seat] - excess) + 1e-30
    for seat in range(seats):
        leads = evidence_db[seat] == evidence_db.max() and (speaking[seat] or not anyone)
        needed_db = ALONE_DB if leads else OVER_OTHERS_DB
        share = 0.0
        for band in range(BANDS):
            share += IMPORTANCE[band] * shares[seat, band]
        if silent_s[seat] < CONVERSATION_S:
            needed_db *= IN_CONVERSATION_SHARE
            if share > SEPARATOR_SURE and not leads:  # only the separator hears one voice under another
                needed_db *= SEPARATOR_AGREES_SHARE
        if tdoa_scores[seat] > TDOA_SURE and tdoa_scores[seat] == tdoa_scores.max():
            needed_db *= TDOA_AGREES_SHARE
        elif not speaking[seat] and tdoa_scores.max() > tdoa_scores[seat] + 2 * TDOA_LEAD:
            needed_db *= TDOA_DISAGREES_SHARE
        fires = evidence_db[seat] > needed_db * (caution if silent_s[seat] > LONG_SILENCE_S else 1.0)
        silent_s[seat] = _silence_s(fires, silent_s[seat], block_s, onsets_s[seat])
        speaking[seat] = silent_s[seat] < HANGOVER_S
        spoken_s[seat] = decays[3] * spoken_s[seat] + fires * block_s + 1e-30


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
