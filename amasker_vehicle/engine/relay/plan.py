"""How much of each talker goes to each partner, band by band.

Levels cannot chase each other upward: a relay's bounds are fixed by the cabin's paths, whatever the maskers
do, and the maskers are then planned for the voices together with the relays' spill.
"""

from dataclasses import dataclass

import numpy as np

from ...hearing.bands import A_WEIGHTED_WIDTHS_HZ, BANDS, CENTRES_HZ, smearing
from ...hearing.sii import IMPORTANCE, NORMAL_SPEECH_DENSITY, sii
from ...jit import kernel
from ..maskers.situation import Situation
from ..maskers.waterfill import SHAPE, a_weighted
from ..timing import Timing
from ..voices import Voices
from .steering import Steering

AIM_SII = 0.56
PRIVATE_AIM_SII = 0.5  # the last decibels of a private relay cost masker
MASKED_AIM_SII = 0.64  # a masker and the voices under it cost more words than road noise does
HARD_TO_FOLLOW_SII = 0.4
PASSBAND = (CENTRES_HZ >= 250) & (CENTRES_HZ <= 6300)
VOICE_S, COVER_S, GAIN_S = 8.0, 4.0, 1.5
LEAP, LEAP_S = 2.5, 0.25  # a rise by this ratio is followed this fast: a masker has started

# What separation leaves in a seat's speech, as shares of power at its microphone.
NOISE_LEFT, OTHER_VOICE_LEFT, DISTORTION = 0.25, 0.012, 0.06
CLEAN_SHARE = 0.7  # of the speech that it keeps; its changing filters smear the rest
FIRST_KEPT = 0.5  # of the seat's own speech, until it has been measured

LOOP_LIMIT = 10 ** (-6 / 10)  # of the gain at which the loop's highest peak would ring
FIRST_ECHO_LEFT = 10 ** (-12 / 10)
SPILL_LIMIT = 0.8  # of a voice's own power at an outsider's better ear
FURTHEST_FILL = 3.0
PRIVACY_FIRST = 0.1  # of that, once a capped masker misses its level
INAUDIBLE_GAIN = 0.01  # from the talker's microphone to an ear
CAP_SHARE = 0.4  # for the mean level, which loud words exceed
EFFORT = 12.0  # the largest budget, over the cover: past it a relay gets louder and no clearer
CLEAR = 16.0  # over the cover: a band needs no more


@dataclass(frozen=True)
class Wishes:
    volumes: np.ndarray  # talker, listener: a power ratio, or 0 where there must be no relay
    outside: tuple[tuple[bool, ...], ...]  # seat, seat: somebody sits there who is not in the conversation
    zones: list[list[int]]


class RelayPlan:
    def __init__(self, now: Situation, voices: Voices, timing: Timing) -> None:
        self._now, self._voices, self._step_s = now, voices, timing.step_s
        seats = len(now.speaking)
        self._speech = np.tile(NORMAL_SPEECH_DENSITY, (seats, 1))
        self._spoken_s = np.full(seats, 0.2)
        self._cover = np.zeros((2 * seats, BANDS))
        self._smear = smearing(0.7)
        self._spill = np.zeros(now.to_ear.shape)  # as `to_ear`, but for any sound at the talker's microphone
        normal = 0.1 * NORMAL_SPEECH_DENSITY * voices.own_gain
        self._separated = np.array(
            [FIRST_KEPT * normal, normal]
        )  # what separation gives, and what it is given
        self._carried = FIRST_KEPT * voices.own_gain  # from a voice at 1 m to its separated speech
        self.gains = np.zeros((seats, seats, BANDS))  # talker, listener: power, from the talker's microphone
        self.planned = np.zeros(seats, bool)  # by talker: some gain is not zero
        self.echo_left = FIRST_ECHO_LEFT  # of the power that the loudspeakers bring to the microphones
        self.limits: list[str | None] = [None] * seats  # by talker: why a partner is still hard to reach

    def listen(self, talkers: np.ndarray, cover: np.ndarray, separated: np.ndarray | None) -> None:
        """Take a step's (ear, band) cover and, if it was made, the (seat, band) separated speech."""
        now = self._now
        _remember(
            talkers,
            now.step_voices,
            now.road,
            cover,
            self._step_s,
            self._spoken_s,
            self._speech,
            self._cover,
        )
        if separated is not None:
            _measure_kept(
                talkers,
                now.step_voices,
                separated - NOISE_LEFT * self._voices.levels[1],
                self._voices.own_gain,
                self._step_s,
                self._separated,
                self._carried,
            )

    def update(
        self, talker: int, wishes: Wishes, steering: Steering, privacy_short: bool, elapsed_s: float
    ) -> None:
        """Move this talker's gains towards what their partners need now."""
        self.limits[talker] = None
        gains, wanted = self.gains[talker], self._wanted(talker, wishes, steering, privacy_short)
        if not (self.planned[talker] or wanted.any()):
            return
        gains += min(elapsed_s / (LEAP_S if wanted.sum() > LEAP * gains.sum() else GAIN_S), 1) * (
            wanted - gains
        )
        inaudible = (gains * steering.to_ear.max(1)).max(1) < INAUDIBLE_GAIN
        gains[inaudible | (wishes.volumes[talker] == 0)] = 0
        self.planned[talker] = gains.any()
        self._spill[talker] = np.einsum("lb,leb->eb", gains, steering.to_ear)

    def _wanted(self, talker: int, wishes: Wishes, steering: Steering, privacy_short: bool) -> np.ndarray:
        now, cover, wanted = self._now, self._cover, np.zeros_like(self.gains[talker])
        speech = np.maximum(self._speech[talker], 1e-16)
        direct = speech * self._voices.to_ear[talker]
        unmasked_aim = PRIVATE_AIM_SII if now.aim_sii[talker].any() else AIM_SII
        aims = {}
        for listener in np.flatnonzero(wishes.volumes[talker]).tolist():
            aim = MASKED_AIM_SII if now.aim_sii[now.silent_s < COVER_S, 2 * listener].any() else unmasked_aim
            if max(sii(direct[ear], cover[ear]) for ear in (2 * listener, 2 * listener + 1)) < aim:
                aims[listener] = aim
        if not aims:
            return wanted

        costs = self._costs(talker, wishes, steering, PRIVACY_FIRST if privacy_short else 1.0)
        source = CLEAN_SHARE * speech * self._carried[talker]
        noise = NOISE_LEFT * self._voices.levels[1, talker]
        worst, at_cap = 1.0, False
        for listener, aim in aims.items():
            ears = slice(2 * listener, 2 * listener + 2)
            ear = ears.start + int(
                (np.log(steering.to_ear[listener, ears] / cover[ears]) @ IMPORTANCE).argmax()
            )
            unit, cap_pa2, gains = (
                steering.to_ear[listener, ear],
                CAP_SHARE * now.cap_pa2[ear],
                wanted[listener],
            )
            most = PASSBAND / costs[listener].max(0)
            index = _lift(direct[ear], cover[ear], unit * source, unit * noise, most, cap_pa2, aim, gains)
            gains[:] = wishes.volumes[talker, listener] * gains @ self._smear * PASSBAND
            over_cap = a_weighted(gains * unit * (source / CLEAN_SHARE + noise)) / cap_pa2
            gains /= max(over_cap, 1)
            if index < worst:
                worst, at_cap = index, over_cap > 0.8
        used = (wanted[:, None] * costs).sum(0)
        if worst < HARD_TO_FOLLOW_SII:
            self.limits[talker] = _limit(at_cap, float(used[0].max()), float(used[1:].max()))
        return wanted / used.max(0).clip(1)

    def rehearse(self) -> None:
        """Compile the kernel."""
        ones = np.ones(BANDS)
        _lift(ones, ones, ones, ones, ones, 1.0, 1.0, ones.copy())
        self.listen(self.planned, self._cover, self._speech)
        self.to_ear(self.planned)

    def to_ear(self, relayed: np.ndarray) -> np.ndarray:
        """(talker, ear, band): each voice at each ear, by the air and by all the relays that carry it."""
        voices = self._voices
        return _with_spill(voices.to_ear, self._in_signals(relayed), self._spill)

    def _in_signals(self, relayed: np.ndarray) -> np.ndarray:
        """(talker, seat, band): how much of each voice is in each seat's separated speech."""
        return _in_signals(self._voices.crosstalk, self._voices.own_gain, self._carried, relayed)

    def _costs(self, talker: int, wishes: Wishes, steering: Steering, spill_share: float) -> np.ndarray:
        """(listener, bound, band): the share of each bound that a gain of 1 uses. The first is stability."""
        now, voices = self._now, self._voices
        feedback = voices.seat_means[talker] @ steering.to_microphone * self.echo_left / LOOP_LIMIT
        # The talker spills on outsiders, and so do masked voices that are left in the talker's signal.
        carried = self._in_signals(np.ones(len(self.gains), bool))[:, talker]
        exposed = now.aim_sii > 0
        exposed[talker] = np.repeat(wishes.outside[talker], 2)
        better_ear = np.maximum(voices.to_ear[:, ::2], voices.to_ear[:, 1::2]).repeat(2, 1)
        # Where a voice is weak its masker has cover to spare, so its spill may fill those bands up.
        weakness = np.log(SHAPE / self._speech.clip(1e-16))
        filled = np.exp(weakness - (weakness @ IMPORTANCE)[:, None]).clip(1, FURTHEST_FILL)[:, None]
        allowed = np.where(now.aim_sii > 0, spill_share, 3)[..., None] * SPILL_LIMIT * filled * better_ear
        sensitivity = (exposed[..., None] * carried[:, None] / allowed).max(0)
        return np.concatenate([feedback[:, None], sensitivity * steering.to_ear], 1)


def _limit(at_cap: bool, of_stability: float, of_spill: float) -> str:
    if at_cap:
        return "the relay is held down by the level cap"
    if max(of_stability, of_spill) < 0.8:
        return "the road is too loud at the talker's microphone for a clear relay"
    if of_spill > of_stability:
        return "the relay is held down to keep it from the other zones"
    return "the relay is held down to prevent feedback"


@kernel
def _remember(
    speaking: np.ndarray,
    voices: np.ndarray,
    road: np.ndarray,
    cover: np.ndarray,
    step_s: float,
    spoken_s: np.ndarray,
    mean_speech: np.ndarray,
    mean_cover: np.ndarray,
) -> None:
    anyone = speaking.any()
    for ear in range(len(cover)):
        rate = step_s / (LEAP_S if a_weighted(cover[ear]) > LEAP * a_weighted(mean_cover[ear]) else COVER_S)
        for band in range(BANDS):
            now = cover[ear, band] if anyone else road[ear, band]
            mean_cover[ear, band] = max(
                mean_cover[ear, band] + rate * (now - mean_cover[ear, band]), road[ear, band], 1e-16
            )
    for seat in range(len(speaking)):
        spoken_s[seat] = min(spoken_s[seat] + step_s * speaking[seat], VOICE_S)
        for band in range(BANDS if speaking[seat] else 0):
            mean_speech[seat, band] += (
                step_s / spoken_s[seat] * (voices[seat, band] - mean_speech[seat, band])
            )


@kernel
def _measure_kept(
    speaking: np.ndarray,
    voices: np.ndarray,
    separated: np.ndarray,
    own_gain: np.ndarray,
    step_s: float,
    means: np.ndarray,
    carried: np.ndarray,
) -> None:
    for seat in range(len(speaking)):
        given_out, taken_in = means[0, seat], means[1, seat]
        for band in range(BANDS if speaking[seat] else 0):
            given_out[band] += step_s / VOICE_S * (separated[seat, band] - given_out[band])
            taken_in[band] += step_s / VOICE_S * (voices[seat, band] * own_gain[seat, band] - taken_in[band])
            kept = given_out[band] / max(taken_in[band], 1e-16)
            carried[seat, band] = own_gain[seat, band] * min(max(kept, 0.1), 1.5)


@kernel
def _in_signals(
    crosstalk: np.ndarray, own_gain: np.ndarray, carried: np.ndarray, relayed: np.ndarray
) -> np.ndarray:
    shares = np.empty(crosstalk.shape)
    for talker in range(len(relayed)):
        for seat in range(len(relayed)):
            for band in range(BANDS):
                left = (
                    OTHER_VOICE_LEFT * crosstalk[talker, seat, band] * own_gain[talker, band] * relayed[seat]
                )
                shares[talker, seat, band] = carried[talker, band] if seat == talker else left
    return shares


@kernel
def _with_spill(by_air: np.ndarray, in_signals: np.ndarray, spill: np.ndarray) -> np.ndarray:
    to_ear = by_air.copy()
    for talker in range(len(spill)):
        for seat in range(len(spill)):
            for ear in range(spill.shape[1]):
                for band in range(BANDS):
                    to_ear[talker, ear, band] += in_signals[talker, seat, band] * spill[seat, ear, band]
    return to_ear


@kernel
def _lift(
    direct: np.ndarray,
    cover: np.ndarray,
    speech: np.ndarray,
    noise: np.ndarray,
    most: np.ndarray,
    cap_pa2: float,
    aim_sii: float,
    gains: np.ndarray,
) -> float:
    """Find the least gains that meet the aim, with power spent as for a masker. Returns the SII reached.

    `speech` and `noise` are what a gain of 1 brings to the ear.
    """
    low, high, index = 0.01 * a_weighted(cover), EFFORT * a_weighted(cover), 0.0
    heard, covered = np.empty(BANDS), np.empty(BANDS)
    for _ in range(8):
        budget_pa2 = np.sqrt(low * high)
        power_pa2 = 0.0
        for band in range(BANDS):
            # From `drowned` on, the relay's own noise is louder than the cover, and more gain earns less.
            drowned = cover[band] / (noise[band] / speech[band] + DISTORTION)
            room = max(drowned - direct[band], 0.0)
            best = (np.sqrt(room**2 + 4 * room * budget_pa2 * SHAPE[band]) - drowned - direct[band]) / 2
            added = max(min(best, CLEAR * cover[band] - direct[band]), 0.0)
            gains[band] = min(added / speech[band], most[band])
            power_pa2 += gains[band] * (speech[band] / CLEAN_SHARE + noise[band]) * A_WEIGHTED_WIDTHS_HZ[band]
            heard[band] = direct[band] + gains[band] * speech[band]
            covered[band] = cover[band] + gains[band] * (noise[band] + DISTORTION * speech[band])
        index = sii(heard, covered)
        if index < aim_sii and power_pa2 < cap_pa2:
            low = budget_pa2
        else:
            high = budget_pa2
    return index
