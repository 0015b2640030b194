"""Plans a second copy of each navigation prompt, which lifts it over the talk and the maskers that hide that.

The copy is equalised to add only what each band lacks: the caps leave no room to turn a whole voice up.
"""

import numpy as np

from ...dsp.fft import minimum_phase
from ...hearing.bands import A_WEIGHTED_WIDTHS_HZ, BANDS, WIDTHS_HZ, band_gains, bands_to_bins
from .. import margins
from ..cabin_model import EQUALISER_TAPS, CabinModel
from ..stage import Stage
from ..state import LoopState, State

OVER_DIN = 10 ** (8 / 10)  # in every band: an SII of 0.7, once loud syllables are held down
MOST_TILT, DEEPEST_CUT = 100.0, 1e-4  # of a band's gain: over the whole copy's, and under the largest
LOUD_SYLLABLE = 2.5  # over the copy's mean power
MOST_COMPRESSION = 3.0  # of that mean under the cap, which lifts the soft syllables
MEMORY_S, DIN_S = 2.0, 0.7  # of the means
FIRST_S = 0.1  # of a ride's first prompt, before its level is known
GAP_S, PAUSE_S = 0.2, 2.0  # between a prompt's words, and between the passengers'
POINTS = 4 * EQUALISER_TAPS


class PromptLift(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._state = state.prompt_lift, state
        self._to_bins = bands_to_bins(POINTS, model.timing.rate_hz)
        self._prompts = {
            index: _Prompt(model, state, index)
            for index, media in enumerate(model.layout.media)
            if media.role == "navigation"
        }
        for index, prompt in self._prompts.items():
            self.out.routes[:, index] = prompt.route

    def step(self) -> None:
        out, state = self.out, self._state
        allowed = state.loop.in_order and state.loop.state < LoopState.MEASURING and not state.ducking.cause
        for index, prompt in self._prompts.items():
            if prompt.listen() and allowed:
                gains, out.most[index] = prompt.plan()
                shape = (gains / gains.max()).clip(DEEPEST_CUT) @ self._to_bins
                out.equalisers[index] = np.sqrt(gains.max()) * minimum_phase(np.sqrt(shape))[:EQUALISER_TAPS]
                out.revision += 1
            elif out.equalisers[index].any():
                out.equalisers[index] = 0
                out.revision += 1


def _loudspeakers(model: CabinModel, seat: int) -> np.ndarray:
    """A door's, if the seat's masker uses one. No ear can get near it, so the cap allows it 3 dB more."""
    shares = model.ordinary_covers[seat].loudspeakers.shares.max(1)
    far = (shares > 0) & (shares < 1)
    return far if far.any() else shares > 0


class _Prompt:
    """One input's mean spectra, over the ears that it is for."""

    def __init__(self, model: CabinModel, state: State, index: int) -> None:
        self._model, self._state, self._index = model, state, index
        seats = np.isin(model.layout.seat_names, model.layout.media[index].seats)
        self._ears, self._others = seats.repeat(2), np.flatnonzero(~seats)
        self.route = np.any([_loudspeakers(model, seat) for seat in np.flatnonzero(seats).tolist()], 0)
        self._to_ear = band_gains(model.ear_paths[self.route].sum(0)[self._ears], model.timing.rate_hz)
        self._sent, self._present, self._din = np.full((3, BANDS), 1e-30)
        self._heard_s = 0.0

    def listen(self) -> bool:
        """Returns whether a prompt is playing against more than the road."""
        state, talkers, step_s = self._state, self._state.talkers, self._model.timing.step_s
        masker = state.noise.step_density[self._ears]
        busy = talkers.silent_s[self._others].min(initial=np.inf) < PAUSE_S or masker.any()
        if busy:
            voices, to_ear = talkers.step_density[self._others], state.exposure.to_ear[self._others]
            din = np.einsum("tb,teb->eb", voices.clip(0), to_ear[:, self._ears]) + masker
            self._din += step_s / DIN_S * (din.mean(0) - self._din)
        lined_up = state.media.signals[2 * self._index].any()  # a reference is silent until then
        if state.media.silent_s[self._index] < GAP_S and lined_up:
            self._heard_s = min(self._heard_s + step_s, MEMORY_S)
            rate, presence = step_s / self._heard_s, state.media_presence
            self._sent += rate * (presence.signal_densities[2 * self._index] - self._sent)
            self._present += rate * (presence.step_density[self._ears].mean(0) - self._present)
        return bool(busy and state.ducking.playing[self._index] and self._heard_s > FIRST_S)

    def plan(self) -> tuple[np.ndarray, float]:
        """The copy's gain in each band, and the most power that it may have."""
        state, model, ears = self._state, self._model, self._ears
        lacking = (OVER_DIN * (self._din + state.road.density[ears].mean(0)) - self._present).clip(1e-30)
        at_ears = self._sent * self._to_ear + 1e-30
        brought = at_ears.mean(0)
        whole_gain = (lacking @ A_WEIGHTED_WIDTHS_HZ) / (brought @ A_WEIGHTED_WIDTHS_HZ)
        gains = np.minimum(lacking / brought, MOST_TILT * whole_gain)
        safety = state.listeners.safety_factors[:, ears]
        masker = np.einsum("sb,seb,se->eb", state.noise.step_feeds, model.speaker_to_ear[:, ears], safety)
        room_pa2 = state.loop.cap_share * np.minimum(state.media_presence.room_pa2, model.caps_pa2)[ears]
        room_pa2 = (room_pa2 - masker @ A_WEIGHTED_WIDTHS_HZ).clip(1e-30) / safety[self.route].max(0)
        headroom = (margins.PROMPT_CAP * room_pa2 / (gains * at_ears @ A_WEIGHTED_WIDTHS_HZ)).min()
        most = gains * self._sent @ WIDTHS_HZ * min(headroom, LOUD_SYLLABLE)
        return gains * min(headroom * MOST_COMPRESSION, 1), most
