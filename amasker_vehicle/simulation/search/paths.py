"""A layout's paths as powers by band, from the statistical model of a cabin."""

import numpy as np

from ...engine import margins
from ...engine.audience import Audience
from ...engine.cabin_model import serving_speakers
from ...engine.plan.policy import relay_volumes
from ...hearing import propagation
from ...hearing.bands import A_WEIGHTED_WIDTHS_HZ, BANDS, CENTRES_HZ
from ...hearing.coverage import FAR_SHARES, HEADREST_M, LARGEST_BOOST
from ...hearing.levels import pascals
from ...hearing.postures import ORDINARY, posed_ears
from ...hearing.propagation import Aimed
from ...hearing.sharing import Loudspeakers, share_out
from ...hearing.sii import IMPORTANCE
from ...layout.model import Layout
from ..interior import Interior
from ..room import OCTAVES_HZ

_ARRAY_GAIN = 0.5  # the power of the number of microphones; road noise is partly the same at all


class Paths:
    """Ears are each seat's left and right. A loudspeaker's own level is left out, as the engine undoes it."""

    def __init__(self, layout: Layout, interior: Interior) -> None:
        self._partition, limits = interior.partition, layout.limits
        mouths, ears = propagation.mouths(layout), propagation.ears(layout)
        speakers, microphones = propagation.loudspeakers(layout), propagation.microphones(layout)
        own = propagation.own_microphones(layout)
        means = own / own.sum(1, keepdims=True)
        at_own = np.einsum("tm,tmb->tb", means, self._gains(mouths, microphones))
        caps_dba = [limits.driver_dba if seat.driver else limits.passenger_dba for seat in layout.seats]
        self.caps_pa2 = margins.LIMITER_HEADROOM * np.repeat([pascals(dba) ** 2 for dba in caps_dba], 2)
        self.mouth_to_ear, self.speaker_to_ear = self._gains(mouths, ears), self._gains(speakers, ears)
        self.pickup = at_own * own.sum(1, keepdims=True) ** _ARRAY_GAIN  # talker, band: against the road
        self.feedback = means @ self._gains(speakers, microphones) / at_own  # loudspeaker, talker, band
        self._plays = _plays(layout)
        self._reach = np.exp(np.log(self.speaker_to_ear * self._plays[:, None]) @ IMPORTANCE)
        self._speaker_of_ear = serving_speakers(layout, self._reach)
        self._loudspeakers = self._planned_for_postures(layout, speakers)
        self._twins = (own[:, None] == own).all(-1) & ~np.eye(len(own), dtype=bool)

    def relay_volumes(self, audience: Audience) -> np.ndarray:
        return relay_volumes(audience, self._speaker_of_ear, self._twins)

    def relay_route(self, listener: int, outside_ears: np.ndarray) -> tuple[int, int]:
        """The loudspeaker that spills least for its level at the listener, and the ear that it serves."""
        ears = np.array([2 * listener, 2 * listener + 1])
        reach = self._reach[self._speaker_of_ear[ears]]
        best = (reach[[0, 1], ears] / (reach @ outside_ears + 1e-9)).argmax()
        return int(self._speaker_of_ear[ears[best]]), int(ears[best])

    def played_for(self, need: np.ndarray) -> np.ndarray:
        """The (ear, band) noise that comes of meeting this need, spill included, with everybody upright."""
        capped = need * (self.caps_pa2 / (need @ A_WEIGHTED_WIDTHS_HZ + 1e-30)).clip(max=1)[:, None]
        feeds = np.zeros(self._plays.shape)
        share_out(capped, self._loudspeakers, feeds, np.zeros(len(feeds), int))
        playable = (LARGEST_BOOST * self._plays).clip(max=1)
        at_ears = np.einsum("sb,seb->eb", feeds * playable, self.speaker_to_ear)
        return at_ears / max((at_ears @ A_WEIGHTED_WIDTHS_HZ / self.caps_pa2).max(), 1)

    def _planned_for_postures(self, layout: Layout, speakers: Aimed) -> Loudspeakers:
        """A seat's nearest far loudspeaker helps, and each ear counts in the posture where it gets least."""
        shares = 1.0 * (self._speaker_of_ear == np.arange(len(self._plays))[:, None])
        spare, least = ~shares.any(1), []
        for index, seat in enumerate(layout.seats):
            ears = slice(2 * index, 2 * index + 2)
            away_m = np.linalg.norm(speakers.positions_m - seat.head, axis=1)
            far = spare & (away_m > HEADREST_M) & [seat.name in part.seats for part in layout.loudspeakers]
            if far.any():
                shares[np.where(far, away_m, np.inf).argmin(), ears] = FAR_SHARES[-1]
            gains = self._gains(speakers, posed_ears(seat, ORDINARY)).reshape(len(shares), 2, -1, BANDS)
            levels = np.log(gains[self._speaker_of_ear[ears], [0, 1]]) @ IMPORTANCE
            least.append(gains[:, [0, 1], levels.argmin(1)])
        to_ear = np.ascontiguousarray(np.concatenate(least, 1))
        return Loudspeakers(to_ear, shares, 1 / to_ear)

    def _gains(self, sources: Aimed, receivers: Aimed) -> np.ndarray:
        gains = propagation.modelled_gains(sources, receivers)
        if partition := self._partition:
            ahead = [each.positions_m[:, 0] > partition.x_m for each in (sources, receivers)]
            passes = np.interp(np.log(CENTRES_HZ), np.log(OCTAVES_HZ), partition.passes)
            gains[ahead[0][:, None] != ahead[1]] *= passes**2
        return gains


def _plays(layout: Layout) -> np.ndarray:
    """(loudspeaker, band): its power against that in its own band."""
    low_hz, high_hz = np.array([part.band_hz or (0, np.inf) for part in layout.loudspeakers]).T[..., None]
    return ((1 + (low_hz / CENTRES_HZ) ** 4) * (1 + (CENTRES_HZ / high_hz) ** 4)) ** -2
