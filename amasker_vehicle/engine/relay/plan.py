"""How much of each talker goes to each partner, band by band.

Levels cannot chase each other upward: a relay's bounds are fixed by the cabin's paths, whatever the maskers
do, and the maskers are then planned for the voices together with the relays' spill.
"""

from dataclasses import dataclass

import numpy as np

from ...hearing.bands import BANDS, CENTRES_HZ, EDGES_HZ, smearing
from ...hearing.sii import IMPORTANCE, sii
from ...jit import kernel
from ..maskers.situation import Situation
from ..maskers.waterfill import SHAPE, a_weighted
from ..timing import Timing
from ..voices import Voices
from .lift import lift
from .means import COVER_S, LEAP, LEAP_S, Means
from .steering import Steering

AIM_SII = 0.56
PRIVATE_AIM_SII = 0.5  # the last decibels of a private relay cost masker
MASKED_AIM_SII = 0.68  # a masker and the voices under it cost more words than road noise does
HARD_TO_FOLLOW_SII = 0.4
WIDTHS_HZ = np.diff(EDGES_HZ)
PASSBAND = (CENTRES_HZ >= 250) & (CENTRES_HZ <= 6300)
GAIN_S = 1.5
INAUDIBLE_GAIN = 0.01  # from the talker's microphone to an ear

CAP_SHARE, PEAK_SHARE = 0.45, 0.85  # for the mean level, and for loud syllables with the masker
SPILL_LIMIT = 0.8  # of a voice's own power at an outsider's better ear
FURTHEST_FILL = 3.0
PRIVACY_FIRST, UNMASKED = 0.1, 3.0  # of that, once a capped masker misses its level, and where none is wanted
LOOP_LIMIT = 10 ** (-6 / 10)  # of the gain at which the loop's highest peak would ring
FIRST_ECHO_LEFT, ECHO_LEFT_RANGE, ECHO_LEFT_S = 0.06, (0.025, 0.25), 3.0


@dataclass(frozen=True)
class Wishes:
    volumes: np.ndarray  # talker, listener: a power ratio, or 0 where there must be no relay
    outside: tuple[tuple[bool, ...], ...]  # seat, seat: somebody sits there who is not in the conversation
    zones: list[list[int]]


class RelayPlan:
    def __init__(self, now: Situation, voices: Voices, timing: Timing) -> None:
        seats = len(now.speaking)
        self._now, self._voices, self.means = now, voices, Means(now, voices, timing)
        self._smear = smearing(0.7) * PASSBAND
        self._spill = np.zeros(now.to_ear.shape)  # as `to_ear`, but for any sound at the talker's microphone
        self._echo_left = FIRST_ECHO_LEFT  # of the power that the loudspeakers bring to the microphones
        self.gains = np.zeros((seats, seats, BANDS))  # talker, listener: power, from the talker's microphone
        self.most_powers = np.ones((seats, seats))  # talker, listener: of the relayed signal, for the cap
        self.planned = np.zeros(seats, bool)  # by talker: some gain is not zero
        self.limits: list[str | None] = [None] * seats  # by talker: why a partner is still hard to reach

    def measure_echo(self, removed_db: float, elapsed_s: float) -> None:
        """Take what the canceller now removes. With the calibrated paths, that sets the stability limit."""
        left = min(max(10 ** (-removed_db / 10), ECHO_LEFT_RANGE[0]), ECHO_LEFT_RANGE[1])
        self._echo_left += elapsed_s / ECHO_LEFT_S * (left - self._echo_left)

    def update(
        self, talker: int, wishes: Wishes, steering: Steering, privacy_short: bool, elapsed_s: float
    ) -> None:
        """Move this talker's gains towards what their partners need now."""
        self.limits[talker] = None
        aims, gains = self._aims(talker, wishes), self.gains[talker]
        if not (aims or self.planned[talker]):
            return
        wanted = self._wanted(talker, aims, wishes, steering, PRIVACY_FIRST if privacy_short else 1.0)
        follow_s = LEAP_S if wanted.sum() > LEAP * gains.sum() else GAIN_S
        gains += min(elapsed_s / follow_s, 1) * (wanted - gains)
        inaudible = (gains * steering.to_ear.max(1)).max(1) < INAUDIBLE_GAIN
        gains[inaudible | (wishes.volumes[talker] == 0)] = 0
        self.planned[talker] = gains.any()
        self._spill[talker] = (gains[:, None] * steering.to_ear).sum(0)

    def to_ear(self, relayed: np.ndarray) -> np.ndarray:
        """(talker, ear, band): each voice at each ear, by the air and by all the relays that carry it."""
        return _with_spill(self._voices.to_ear, self.means.in_signals(relayed), self._spill)

    def rehearse(self) -> None:
        """Compile the kernels."""
        ones = np.ones(BANDS)
        lift(ones, ones, ones, ones, ones, 1.0, 1.0, ones.copy())
        self.means.listen(self.planned, self.means.cover, self.means.speech)
        self.to_ear(self.planned)
        sii(ones, ones)  # a kernel that comes from the cache does not load those that it calls
        a_weighted(ones)

    def _aims(self, talker: int, wishes: Wishes) -> dict[int, float]:
        """The SII to reach at each partner who falls short of it unaided."""
        now, cover, aims = self._now, self.means.cover, {}
        direct = self.means.speech[talker] * self._voices.to_ear[talker]
        masked = (now.silent_s < COVER_S) @ now.aim_sii > 0
        unmasked_aim = PRIVATE_AIM_SII if now.aim_sii[talker].any() else AIM_SII
        for listener in wishes.volumes[talker].nonzero()[0].tolist():
            aim = MASKED_AIM_SII if masked[2 * listener] else unmasked_aim
            if max(sii(direct[ear], cover[ear]) for ear in (2 * listener, 2 * listener + 1)) < aim:
                aims[listener] = aim
        return aims

    def _wanted(
        self, talker: int, aims: dict[int, float], wishes: Wishes, steering: Steering, spill_share: float
    ) -> np.ndarray:
        now, means, wanted = self._now, self.means, np.zeros_like(self.gains[talker])
        costs = self._costs(talker, wishes, steering, spill_share)
        speech, noise, cover = means.speech[talker] * means.carried[talker], means.noise[talker], means.cover
        worst, at_cap = 1.0, False
        for listener, aim in aims.items():
            ears = slice(2 * listener, 2 * listener + 2)
            ear = ears.start + (np.log(steering.to_ear[listener, ears] / cover[ears]) @ IMPORTANCE).argmax()
            unit, cap_pa2, gains = (
                steering.to_ear[listener, ear],
                CAP_SHARE * now.cap_pa2[ear],
                wanted[listener],
            )
            direct, most = (
                means.speech[talker] * self._voices.to_ear[talker, ear],
                PASSBAND / costs[listener].max(0),
            )
            index = lift(direct, cover[ear], unit * speech, unit * noise, most, cap_pa2, aim, gains)
            gains[:] = wishes.volumes[talker, listener] * gains @ self._smear
            signal = gains * (speech + noise) + 1e-30
            at_ear_pa2 = a_weighted(signal * unit)
            room_pa2 = max(PEAK_SHARE * now.cap_pa2[ear] - a_weighted(cover[ear] - now.road[ear]), cap_pa2)
            self.most_powers[talker, listener] = signal @ WIDTHS_HZ * room_pa2 / at_ear_pa2
            gains /= max(at_ear_pa2 / cap_pa2, 1)
            if index < worst:
                worst, at_cap = index, at_ear_pa2 > 0.8 * cap_pa2
        used = (wanted[:, None] * costs).sum(0)
        if worst < HARD_TO_FOLLOW_SII:
            self.limits[talker] = _limit(at_cap, float(used[0].max()), float(used[1:].max()))
        return wanted / np.maximum(used.max(0), 1)

    def _costs(self, talker: int, wishes: Wishes, steering: Steering, spill_share: float) -> np.ndarray:
        """(listener, bound, band): the share of each bound that a gain of 1 uses. The first is stability."""
        now, voices = self._now, self._voices
        feedback = voices.seat_means[talker] @ steering.to_microphone * (self._echo_left / LOOP_LIMIT)
        # The talker spills on outsiders, and so do masked voices that are left in the talker's signal.
        carried = self.means.in_signals(np.ones(len(self.gains), bool))[:, talker]
        exposed = now.aim_sii > 0
        allowed = np.where(exposed, spill_share, UNMASKED)[..., None] * SPILL_LIMIT
        exposed[talker] = np.repeat(wishes.outside[talker], 2)
        better_ear = np.maximum(voices.to_ear[:, ::2], voices.to_ear[:, 1::2]).repeat(2, 1)
        # Where a voice is weak its masker has cover to spare, so its spill may fill those bands up.
        weakness = np.log(SHAPE / self.means.speech)
        filled = np.exp(weakness - (weakness @ IMPORTANCE)[:, None]).clip(1, FURTHEST_FILL)
        sensitivity = (exposed[..., None] * (carried / filled)[:, None] / (allowed * better_ear)).max(0)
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
def _with_spill(by_air: np.ndarray, in_signals: np.ndarray, spill: np.ndarray) -> np.ndarray:
    to_ear = by_air.copy()
    for talker in range(len(spill)):
        for seat in range(len(spill)):
            for ear in range(spill.shape[1]):
                for band in range(BANDS):
                    to_ear[talker, ear, band] += in_signals[talker, seat, band] * spill[seat, ear, band]
    return to_ear
