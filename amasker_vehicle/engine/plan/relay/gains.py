"""How much of each talker goes to each partner, band by band.

Levels cannot chase each other upward: a relay's bounds are fixed by the cabin's paths, whatever the maskers
do, and the maskers are then planned for the voices together with the relays' spill.
"""

from typing import NamedTuple

import numpy as np

from ....hearing.bands import BANDS, CENTRES_HZ, EDGES_HZ, smearing
from ....hearing.cover import SHAPE, a_weighted
from ....hearing.sii import IMPORTANCE, sii
from ... import margins
from ...cabin_model import CabinModel
from ...state import State
from ..beamformer import Beams
from .lift import lift
from .means import COVER_S, LEAP, LEAP_S, Means

AIM_SII = 0.6
PRIVATE_AIM_SII = 0.57  # the last decibels of a private relay cost masker
MASKED_AIM_SII = 0.68  # a masker and the voices under it cost more words than road noise does
HARD_TO_FOLLOW_SII = 0.4
WIDTHS_HZ = np.diff(EDGES_HZ)
PASSBAND = (CENTRES_HZ >= 250) & (CENTRES_HZ <= 6300)
SMOOTHING = smearing(1.0) * PASSBAND[:, None]  # in bands
SMOOTHING /= SMOOTHING.sum(0)
MOST_LIFT = 8.0
LIFT_UNDER_A_MASKER = 3.0  # is kept free for the compressor; on a loud road, level is worth more
GAIN_S = 1.5
INAUDIBLE_GAIN = 0.01  # from the talker's microphone to an ear

FURTHEST_FILL = 3.0
UNMASKED = 3.0  # times the usual spill, at outsiders who are not masked
FIRST_ECHO_LEFT, ECHO_LEFT_RANGE, ECHO_LEFT_S = 0.06, (0.025, 0.25), 3.0


class _Asked(NamedTuple):
    """What a partner must get of the relay, or else be told which bound holds it."""

    listener: int
    least_pa2: float  # three quarters of the decibels that they asked for; no level is enough for a low SII
    unit_speech: np.ndarray
    at_cap: bool


class Gains:
    def __init__(self, model: CabinModel, state: State, means: Means) -> None:
        self._model, self._state, self._means, seats = model, state, means, model.seats
        self._echo_left = FIRST_ECHO_LEFT  # of the power that the loudspeakers bring to the microphones
        self.gains = np.zeros((seats, seats, BANDS))  # talker, listener: power, from the talker's microphone
        self.spill = np.zeros((seats, 2 * seats, BANDS))  # to each ear, for any sound at that microphone
        self.most_pa2 = np.ones((seats, seats))  # talker, listener: of the relayed signal, for the cap
        self.most_lifts = np.ones(seats)  # by talker
        self.limits: list[str | None] = [None] * seats
        ones = np.ones(BANDS)  # these load the kernels, which the first word must not wait for
        lift(ones, ones, ones, ones, ones, a_weighted(ones), sii(ones, ones), ones.copy())

    def follow_erle(self, erle_db: float, elapsed_s: float) -> None:
        """With the calibrated paths, what the canceller removes sets the stability limit."""
        left = min(max(10 ** (-erle_db / 10), ECHO_LEFT_RANGE[0]), ECHO_LEFT_RANGE[1])
        self._echo_left += elapsed_s / ECHO_LEFT_S * (left - self._echo_left)

    def update(self, talker: int, beams: Beams, elapsed_s: float) -> bool:
        """Move this talker's gains towards what their partners need now. Returns whether they changed."""
        self.limits[talker] = None
        aims, gains = self._aims(talker), self.gains[talker]
        if not (aims or gains.any()):
            return False
        costs = self._costs(talker, beams)
        loop_costs = costs[:, 0].copy()
        costs[[listener for listener, aim in aims.items() if aim == MASKED_AIM_SII], 0] *= LIFT_UNDER_A_MASKER
        wanted = self._wanted(talker, aims, beams, costs)
        follow_s = LEAP_S if wanted.sum() > LEAP * gains.sum() else GAIN_S
        gains += min(elapsed_s / follow_s, 1) * (wanted - gains)
        inaudible = (gains * beams.to_ear.max(1)).max(1) < INAUDIBLE_GAIN
        gains[inaudible | (self._state.policy.relay_volumes[talker] == 0)] = 0
        self.spill[talker] = (gains[:, None] * beams.to_ear).sum(0)
        # The compressor's lift raises the loop's gain too, so it gets what is left of that bound.
        self.most_lifts[talker] = max(1 / max((gains * loop_costs).sum(0).max(), 1 / MOST_LIFT), 1)
        return True

    def _aims(self, talker: int) -> dict[int, float]:
        """The SII to reach at each partner who falls short of it unaided, or has turned the relay up."""
        talkers, policy, cover, aims = self._state.talkers, self._state.policy, self._means.cover, {}
        direct = self._means.speech[talker] * talkers.to_ear[talker]
        masked = (talkers.silent_s < COVER_S) @ policy.aim_sii > 0
        unmasked_aim = PRIVATE_AIM_SII if policy.aim_sii[talker].any() else AIM_SII
        for listener in policy.relay_volumes[talker].nonzero()[0].tolist():
            aim = MASKED_AIM_SII if masked[2 * listener] else unmasked_aim
            unaided = max(sii(direct[ear], cover[ear]) for ear in (2 * listener, 2 * listener + 1))
            if unaided < aim or policy.relay_volumes[talker, listener] > 1:
                aims[listener] = aim
        return aims

    def _wanted(self, talker: int, aims: dict[int, float], beams: Beams, costs: np.ndarray) -> np.ndarray:
        state, means, caps_pa2 = self._state, self._means, self._state.listeners.upright_caps_pa2
        wanted, volumes = np.zeros_like(self.gains[talker]), state.policy.relay_volumes[talker]
        speech, noise, cover = means.speech[talker] * means.carried[talker], means.noise(talker), means.cover
        asked: list[_Asked] = []
        for listener, aim in aims.items():
            ears = slice(2 * listener, 2 * listener + 2)
            ear = ears.start + (np.log(beams.to_ear[listener, ears] / cover[ears]) @ IMPORTANCE).argmax()
            unit, gains = beams.to_ear[listener, ear], wanted[listener]
            most = PASSBAND / costs[listener].max(0)
            direct = means.speech[talker] * state.talkers.to_ear[talker, ear]
            cap_pa2 = margins.RELAY_MEAN_CAP * caps_pa2[ear]
            index = lift(direct, cover[ear], unit * speech, unit * noise, most, cap_pa2, aim, gains)
            response, volume = unit * means.carried[talker], volumes[listener]
            relayed = _smoothed(gains * response)
            unheld_pa2 = a_weighted(direct + relayed * means.speech[talker])
            # Turned up, the voice as a whole gets louder, also where it needed no relay.
            unaided = _smoothed(max(volume - 1, 0) * state.talkers.to_ear[talker, ear])
            gains[:] = PASSBAND * (volume * relayed + unaided) / response
            signal = gains * (speech + noise) + 1e-30
            at_ear_pa2 = a_weighted(signal * unit)
            room_pa2 = max(
                margins.RELAY_PEAK_CAP * caps_pa2[ear] - a_weighted(cover[ear] - state.road.density[ear]),
                cap_pa2,
            )
            self.most_pa2[talker, listener] = signal @ WIDTHS_HZ * room_pa2 / at_ear_pa2
            gains /= max(at_ear_pa2 / cap_pa2, 1)
            if index < HARD_TO_FOLLOW_SII or volume > 1:
                least_pa2 = volume**0.75 * unheld_pa2 if index >= HARD_TO_FOLLOW_SII else np.inf
                asked.append(
                    _Asked(
                        listener, least_pa2 - a_weighted(direct), unit * speech, at_ear_pa2 > 0.8 * cap_pa2
                    )
                )
        used = (wanted[:, None] * costs).sum(0)
        wanted /= np.maximum(used.max(0), 1)
        for each in asked:
            if a_weighted(wanted[each.listener] * each.unit_speech) < each.least_pa2:
                self.limits[talker] = _limit(each.at_cap, float(used[0].max()), float(used[1:].max()))
        return wanted

    def _costs(self, talker: int, beams: Beams) -> np.ndarray:
        """(listener, bound, band): the share of each bound that a gain of 1 uses. The first is stability."""
        policy, exposure, to_ear = self._state.policy, self._state.exposure, self._state.talkers.to_ear
        feedback = (
            self._model.seat_means[talker] @ beams.to_microphone * (self._echo_left / margins.LOOP_GAIN)
        )
        # The talker spills on outsiders, and so do masked voices that are left in the talker's signal.
        carried = self._means.in_signals(np.ones(len(self.gains), bool))[:, talker]
        missed = (policy.aim_sii > 0) & (margins.AIM_SHARE * exposure.sii > policy.aim_sii) & exposure.capped
        exposed = policy.aim_sii[: len(to_ear)] > 0
        masked_share = margins.RELAY_SPILL_IN_A_LAPSE if missed.any() else 1
        allowed = margins.RELAY_SPILL * np.where(exposed, masked_share, UNMASKED)[..., None]
        exposed[talker] = np.repeat(policy.audience.outside[talker], 2)
        better_ear = np.maximum(to_ear[:, ::2], to_ear[:, 1::2]).repeat(2, 1)
        # Where a voice is weak its masker has cover to spare, so its spill may fill those bands up.
        weakness = np.log(SHAPE / self._means.speech)
        filled = np.exp(weakness - (weakness @ IMPORTANCE)[:, None]).clip(1, FURTHEST_FILL)
        sensitivity = (exposed[..., None] * (carried / filled)[:, None] / (allowed * better_ear)).max(0)
        return np.concatenate([feedback[:, None], sensitivity * beams.to_ear], 1)


def _smoothed(response: np.ndarray) -> np.ndarray:
    """From the mouth to the ear, so that the voice keeps its colour while the paths' peaks are evened out."""
    return (np.sqrt(response) @ SMOOTHING) ** 2


def _limit(at_cap: bool, of_stability: float, of_spill: float) -> str:
    if at_cap:
        return "relay_capped"
    if max(of_stability, of_spill) < 0.8:
        return "relay_noise"
    return "relay_spill" if of_spill > of_stability else "relay_feedback"
