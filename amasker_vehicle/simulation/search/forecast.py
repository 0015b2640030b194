"""A guess, in milliseconds, at what a ride would give. It only ranks layouts for riding.

Paths come from the statistical model, and voices are steady. Covers and relays are planned once, with the
engine's own rules and margins.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from ...engine import margins
from ...engine.audience import Audience
from ...engine.plan.relay.gains import AIM_SII, FIRST_ECHO_LEFT, MASKED_AIM_SII, PASSBAND, PRIVATE_AIM_SII
from ...engine.plan.relay.lift import lift
from ...hearing.bands import BANDS, band_densities
from ...hearing.cover import a_weighted, least_masker
from ...hearing.levels import db_spl
from ...hearing.sii import sii
from ...layout.model import SII_LIMITS, Layout
from ..road import RoadNoise
from ..script import Turn
from ..sounds import padded_for_fft
from ..study.links import Hearing, hearings
from ..study.outcomes import Judged, Outcome, worst_of
from ..study.plan import Plan
from .paths import Paths

_MOST_SITUATIONS = 20
_KPH_STEP, _DBA_STEP = 20, 4  # turns that differ by less are one situation
_PEAK_OVER_MEAN = 4.0  # of a feedback path, within a band
_SPARE_LOST = 0.5  # of the cover beyond the aim: a leak is judged in its worst seconds, which have less
_NOTICED_SII = 0.7  # at the talker's microphones; the masker misses part of a voice that is less clear there


@dataclass(frozen=True)
class _Situation:
    voices: dict[int, np.ndarray]  # by talker: the density at 1 m
    road: np.ndarray
    heard: list[Hearing]  # of one of those talkers


class Forecast:
    """For layouts with the seats of this plan's, in its scenario."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._road = plan, cache(partial(_road_density, plan))
        self._voice = cache(_voice_density)
        self._situations = {_switches(plan.layout): self._situations_of(plan)}

    def __call__(self, layout: Layout) -> Outcome:
        if (switches := _switches(layout)) not in self._situations:
            self._situations[switches] = self._situations_of(
                self._plan.again(layout, self._plan.sources.seed)
            )
        paths = Paths(layout, self._plan.cabin.interior)
        return worst_of(each for situation in self._situations[switches] for each in _judge(paths, situation))

    def _situations_of(self, plan: Plan) -> list[_Situation]:
        by_stretch, found = defaultdict(list), {}
        for each in hearings(plan):
            by_stretch[each.turn, each.span].append(each)
        for (turn, (start_s, end_s)), heard in by_stretch.items():
            talking = [each for each in plan.turns if each.start_s < end_s and start_s < each.end_s]
            kph = _KPH_STEP * round(plan.driving.speed_kph.at(start_s) / _KPH_STEP)
            voices = {plan.layout.seat_names.index(each.seat): self._voice(each) for each in talking}
            key = turn.seat, frozenset(voices), kph, round(turn.dba / _DBA_STEP), heard[0].audience
            found[key] = _Situation(voices, self._road(kph), heard)
        return [*found.values()][:: -(-len(found) // _MOST_SITUATIONS) or 1]


def anchored(measured: Outcome, before: Outcome, after: Outcome) -> Outcome:
    """A measured outcome, moved by as much as the forecast moves. Most of its error cancels."""
    moved = dict(measured)
    for pair in measured.keys() & before.keys() & after.keys():
        it, old, new = measured[pair], before[pair], after[pair]
        moved[pair] = Judged(
            pair, it.sii + new.sii - old.sii, it.aim, it.masker_dba + new.masker_dba - old.masker_dba
        )
    return moved


def _switches(layout: Layout) -> object:
    return layout.seats, layout.privacy


def _voice_density(turn: Turn) -> np.ndarray:
    """The recording's own, since a dull voice costs a partner more than most changes gain."""
    rate_hz = 24_000
    return band_densities(padded_for_fft(turn.speech_pa(rate_hz)), rate_hz)


def _road_density(plan: Plan, kph: float) -> np.ndarray:
    rate_hz = plan.layout.audio.rate
    noise_pa = RoadNoise(plan.cabin, kph).take(rate_hz // 2).everywhere
    return band_densities(noise_pa * np.hanning(noise_pa.shape[1]) * np.sqrt(8 / 3), rate_hz).mean(0)


def _judge(paths: Paths, situation: _Situation) -> Iterator[Judged]:
    voices, road, audience = situation.voices, situation.road, situation.heard[0].audience
    direct = {talker: voice * paths.mouth_to_ear[talker] for talker, voice in voices.items()}
    # A relay is planned against the masker, and the masker then against the voice with the relay's spill.
    noise = road + _masker(paths, audience, direct, road)
    relays = {talker: _relay(paths, situation, talker, noise) for talker in voices}
    speech = {talker: direct[talker] + relays[talker][0] for talker in voices}
    played = _masker(paths, audience, speech, road) + sum(relay[1] for relay in relays.values())
    for each in situation.heard:
        talker, listener, wish = each.pair
        ears = 2 * listener, 2 * listener + 1
        index = max(sii(speech[talker][ear], road + played[ear]) for ear in ears)
        if wish == "hidden":
            index += _SPARE_LOST * max(margins.AIM_SHARE * each.aim - index, 0)
            missed = max(_NOTICED_SII - sii(voices[talker] * paths.pickup[talker], road), 0)
            index += missed * max(max(sii(speech[talker][ear], road) for ear in ears) - index, 0)
        yield Judged(each.pair, index, each.aim, float(db_spl(max(a_weighted(played[ear]) for ear in ears))))


def _masker(paths: Paths, audience: Audience, speech: dict[int, np.ndarray], road: np.ndarray) -> np.ndarray:
    """(ear, band): what is played to hide these (ear, band) voices."""
    need, masker = np.zeros((len(paths.caps_pa2), BANDS)), np.zeros(BANDS)
    for talker, at_ears in speech.items():
        for ear, cap_pa2 in enumerate(paths.caps_pa2):
            if not audience.muted and (level := audience.masked[talker][ear // 2]):
                least_masker(at_ears[ear], road, cap_pa2, margins.AIM_SHARE * SII_LIMITS[level], masker)
                need[ear] = np.maximum(need[ear], masker)
    return paths.played_for(need)


def _relay(
    paths: Paths, situation: _Situation, talker: int, noise: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The (ear, band) speech and noise that this talker's relays add."""
    voice, road, audience = situation.voices[talker], situation.road, situation.heard[0].audience
    unmasked_aim = PRIVATE_AIM_SII if any(audience.masked[talker]) else AIM_SII
    volumes = paths.relay_volumes(audience)[talker] * (not audience.muted)
    outside, to_ear = np.repeat(audience.outside[talker], 2), paths.mouth_to_ear[talker]
    better_ear = np.maximum(to_ear[::2], to_ear[1::2]).repeat(2, 0)
    carried = road / paths.pickup[talker]  # as if it came from the mouth
    total, gains = np.zeros_like(noise), np.zeros(BANDS)
    for listener in volumes.nonzero()[0].tolist():
        speaker, ear = paths.relay_route(listener, outside)
        unit = paths.speaker_to_ear[speaker]
        spill = (unit / (margins.RELAY_SPILL * better_ear))[outside].max(0, initial=0)
        feedback = paths.feedback[speaker, talker] * FIRST_ECHO_LEFT * _PEAK_OVER_MEAN / margins.LOOP_GAIN
        most = PASSBAND / np.maximum(spill, feedback) / np.count_nonzero(volumes)
        cap_pa2 = margins.RELAY_MEAN_CAP * paths.caps_pa2[ear]
        brought = unit[ear] * voice, unit[ear] * carried
        masked = any(audience.masked[other][listener] for other in situation.voices)
        aim_sii = MASKED_AIM_SII if masked else unmasked_aim
        lift(voice * to_ear[ear], noise[ear], *brought, most, cap_pa2, aim_sii, gains)
        turned_up = volumes[listener] * gains + max(volumes[listener] - 1, 0) * to_ear[ear] / unit[ear]
        total += np.minimum(turned_up, most) * unit
    return total * voice, total * carried
