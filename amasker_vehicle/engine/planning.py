"""One plan for the cabin: what each ear gets of maskers and relays, and what privacy that gives."""

import hashlib
from collections.abc import Callable

import numpy as np

from ..hearing.bands import A_WEIGHTED_WIDTHS_HZ
from ..layout.model import Layout
from . import policy
from .audience import Audience
from .cabin import Cabin
from .exposure import Exposure
from .fader import Fader
from .limiter import HEADROOM
from .listening import Listening
from .maskers.adaptive import AdaptiveMasker
from .maskers.paper import PaperMasker
from .maskers.situation import Masker, Situation
from .maskers.steady import SteadyMasker
from .media.media import Media
from .media.priorities import Priorities
from .probe import Probe
from .relay.relay import Relay
from .render import Renderer
from .road import Road
from .shouts import Shouts
from .timing import Timing

MASKERS: dict[str, Callable[[Situation, Timing], Masker]] = {
    "adaptive": AdaptiveMasker,
    "paper": PaperMasker,
    "steady": SteadyMasker,
}
OVERLAP_S = 0.25  # a seat without the floor is relayed while it speaks, or turns would lose their ends
NEAR_CAP, CAPPED_RATE = 0.4, 0.1


class Planning:
    def __init__(
        self,
        layout: Layout,
        cabin: Cabin,
        listening: Listening,
        road: Road,
        timing: Timing,
        noise_key: bytes,
        media: Media | None = None,
    ) -> None:
        seats = len(layout.seats)
        self._cabin, self._listening, self._timing = cabin, listening, timing
        self.shouts, self.exposure = Shouts(seats, timing), Exposure(seats, timing)
        self.now = Situation(
            speaking=listening.seats.speaking,
            silent_s=listening.seats.silent_s,
            voices=listening.voices.clear_density,
            step_voices=listening.step_voices,
            to_ear=listening.voices.to_ear.copy(),
            road=road.density,
            aim_sii=np.zeros((seats, 2 * seats)),
            reached_sii=self.exposure.sii,
            cap_pa2=cabin.caps_pa2
            * HEADROOM
            / cabin.safety_factor[cabin.speaker_of_ear, np.arange(2 * seats)],
            relayed_to=np.zeros(2 * seats, bool),
            interference_bark=lambda: listening.separator.interference_bark,
            rng=np.random.default_rng(list(hashlib.sha256(noise_key).digest())),
        )
        self.masker = MASKERS[layout.privacy.masker](self.now, timing)
        self.renderer = Renderer(cabin.speaker_to_ear, cabin.speaker_of_ear, timing, noise_key)
        self.relay = Relay(self.now, listening.voices, cabin, timing)
        self._probe = Probe(2 * seats, timing)
        self._media, self._relay_fader = media, Fader(timing)
        # Road noise, masker and media at each ear, over the last step. Claims rest on the sure cover, which
        # counts media only where they stood in for a masker: a loud beat hides no word between beats.
        self.cover = self.sure_cover = road.density
        self.media_density = np.zeros_like(road.density)
        self.far_aim_sii = np.zeros(2 * seats)  # by ear
        self.masking = False  # some seat would be masked if it spoke
        self._capped_share = np.zeros(2 * seats)
        self._planned_for: object = None

    @property
    def capped(self) -> np.ndarray:
        """The ears whose masker was held down by their cap when somebody last spoke."""
        return self._capped_share > 0.5

    def process(self, speech: np.ndarray, *, relay: bool, far_need: np.ndarray | None = None) -> np.ndarray:
        """This block's (loudspeaker, sample) feeds. `far_need` is the masker that a call's far end needs."""
        need, media = self.masker.process(), self._media
        if far_need is not None:
            need = np.maximum(need, far_need)
        if media:
            need = media.presence.left_of(need, media.priorities.ear_shares)
        feeds = self.renderer.process(self._probe.added_to(need))
        if media and (media.priorities.cause or self._relay_fader.gain < 1):
            self._add_ducked_relay(feeds, speech, relay, media.priorities)
        else:
            self.relay.add_to(feeds, speech, relay)
        return feeds

    def _add_ducked_relay(
        self, feeds: np.ndarray, speech: np.ndarray, on: bool, priorities: Priorities
    ) -> None:
        relayed = np.zeros_like(feeds)
        self.relay.add_to(relayed, speech, on)
        whole = relayed.copy()
        self._relay_fader.apply(whole, not priorities.cause)
        feeds += whole + priorities.speaker_gains * (relayed - whole)

    def obey(self, audience: Audience) -> None:
        shouting = tuple(self.shouts.shouting.tolist())
        if (reasons := (audience, shouting)) == self._planned_for:
            return
        self._planned_for = reasons
        aim_sii = policy.aims(audience, shouting)
        self.far_aim_sii = policy.far_end_aims(audience)
        # What was said before masking began is no reason to mask harder now.
        self.exposure.forget((aim_sii > 0) & (self.now.aim_sii == 0))
        self.now.aim_sii[:], self.masking = aim_sii, bool(aim_sii.any())
        self._listening.separator.set_zones([str(group) for group in audience.groups])
        self.relay.obey(
            policy.relay_wishes(audience, self._cabin.speaker_of_ear, self._listening.voices.twins)
        )

    def measure_cover(self) -> None:
        self.cover = self.sure_cover = self.now.road + self.renderer.take_played(self._timing.blocks_per_step)
        if self._media:
            in_place_of_masker, self.media_density = self._media.presence.take_means()
            self.cover, self.sure_cover = self.cover + self.media_density, self.cover + in_place_of_masker

    def judge(self) -> None:
        now = self.now
        self.shouts.step(now.step_voices * self._listening.voices.at_source)
        if min(now.silent_s.tolist()) < self._timing.step_s:
            near_cap = (self.sure_cover - now.road) @ A_WEIGHTED_WIDTHS_HZ > NEAR_CAP * now.cap_pa2
            self._capped_share += CAPPED_RATE * (near_cap - self._capped_share)
        self.exposure.step(now.speaking, now.step_voices, now.to_ear, self.sure_cover)

    def plan_relay(self, allowed: bool, *, checking: bool, wary: bool) -> Callable[[], object] | None:
        """Returns a job, if one is needed. From here on, the relays' spill is part of each voice."""
        now, relay, identity = self.now, self.relay, self._listening.identity
        identity.pass_floor(relay.wishes.zones, now.silent_s.tolist())
        may_talk = (identity.holds_floor | (now.silent_s < OVERLAP_S)) & ~self.shouts.shouting & allowed
        job = relay.step(may_talk, self.cover, privacy_short=self._privacy_short)
        self._probe.step(self._probed(wary) if checking else None, now.road)
        now.to_ear[:] = relay.plan.to_ear(relay.relayed) if relay.needed else self._listening.voices.to_ear
        return job

    def _privacy_short(self) -> bool:
        """A masker at its cap misses its level."""
        now = self.now
        return bool(
            ((now.aim_sii > 0) & (policy.AIM_SHARE * now.reached_sii > now.aim_sii) & self.capped).any()
        )

    def _probed(self, wary: bool) -> np.ndarray:
        """A wary loop is checked before anybody speaks: with microphones out of order, no masker starts."""
        relayed_to = self.relay.plan.gains[self.relay.relayed].sum((0, 2))
        return np.asarray(relayed_to + wary * self.now.aim_sii[:, ::2].sum(0) > 0)
