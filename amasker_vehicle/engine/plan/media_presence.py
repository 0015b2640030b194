"""The media at each ear: the least that is surely there, which masks, and the most, which uses up the cap."""

import numpy as np

from ...hearing.bands import A_WEIGHTED_WIDTHS_HZ, BANDS, band_gains, band_means, smearing
from ...jit import bind, kernel
from .. import margins
from ..cabin_model import CabinModel
from ..stage import Stage
from ..state import LoopState, State

VERIFY_STEPS = 4
RISE_S, FALL_S = 0.016, 0.008  # of what is counted: a click hides no word, and a gap must be filled at once
LEVEL_S, LEVEL_FALL_S = 0.1, 0.5


class MediaPresence(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._model, self._state = (out := state.media_presence), model, state
        routes, timing, self._smear = model.media_routes, model.timing, smearing(1.0)
        paths = model.full_scale_pa * np.tensordot(routes, model.calibration.microphone_paths, 1)
        self._to_microphones = band_gains(paths, model.layout.audio.rate).mean(1) @ self._smear + 1e-30
        self._to_bands = band_means(2 * timing.block, timing.rate_hz) @ self._smear
        broadband = model.speaker_to_ear.mean(-1)
        shares = np.einsum("is,ts,se->ite", routes[::2] ** 2, model.speakers_at_seat, broadband) + 1e-30
        self._mixed = ~model.is_reference.repeat(2)[:, None, None]
        self._least, most = (model.media_to_ear * share for share in model.media_range)
        self._gains = np.array([0 * most, most])  # least, most
        self._sums, self._steps = np.zeros_like(out.density), 0
        self._at_ears = bind(
            _at_ears, state.media.densities, self._gains, state.mixer.gains,
            shares / shares.sum(1, keepdims=True),
            np.array([timing.decay(seconds) for seconds in (RISE_S, FALL_S, LEVEL_S, LEVEL_FALL_S)]),
            model.caps_pa2, out.signal_densities, np.zeros((2, len(out.density))), self._sums, out.density,
            out.room_pa2,
        )  # fmt: skip

    def process(self) -> None:
        self._at_ears()

    def step(self) -> None:
        np.divide(self._sums, self._model.timing.blocks_per_step, out=self.out.step_density)
        self._sums.fill(0)
        self._steps += 1
        if self._steps % VERIFY_STEPS == 0 and self._state.ducking.playing.any():
            self._verify()

    def _verify(self) -> None:
        """Count only what the microphones bear out."""
        model, aec, loop = self._model, self._state.aec, self._state.loop
        most = aec.media_paths @ self._to_bands
        least = (aec.media_paths - aec.media_path_errors).clip(0) @ self._to_bands
        borne_out = np.minimum(least.mean(1) / (margins.MEDIA_ECHO_BORNE_OUT * self._to_microphones), 1)[
            :, None
        ]
        at_seats = np.minimum(model.seat_means @ least, np.median(least, 1, keepdims=True)).repeat(2, 1)
        sure = np.where(self._mixed, self._least * borne_out, margins.REFERENCE_AT_EAR[0] * at_seats)
        self._gains[0] = (loop.state < LoopState.SUSPECT and not loop.fault) * margins.MEDIA_AT_EAR * sure
        at_seats = (model.seat_means @ most).repeat(2, 1)
        self._gains[1] = np.where(self._mixed, self._gains[1], margins.REFERENCE_AT_EAR[1] * at_seats)


@kernel
def _at_ears(
    densities: np.ndarray, gains: np.ndarray, seat_gains: np.ndarray, seat_shares: np.ndarray,
    decays: np.ndarray, caps_pa2: np.ndarray, counted: np.ndarray, levels_pa2: np.ndarray, sums: np.ndarray,
    density: np.ndarray, room_pa2: np.ndarray,
) -> None:  # fmt: skip
    for signal in range(len(counted)):
        for band in range(BANDS):
            excess = counted[signal, band] - densities[signal, band]
            counted[signal, band] += 1e-30 - excess * (1 - (decays[1] if excess > 0 else decays[0]))
    for ear in range(len(density)):
        power_pa2 = 1e-30
        for band in range(BANDS):
            density[ear, band] = 0
        for signal in range(len(counted)):
            share = 0.0
            for seat in range(seat_gains.shape[1]):
                share += seat_shares[signal // 2, seat, ear] * seat_gains[signal // 2, seat] ** 2
            for band in range(BANDS):
                density[ear, band] += share * gains[0, signal, ear, band] * counted[signal, band]
                most = share * gains[1, signal, ear, band] * densities[signal, band]
                power_pa2 += most * A_WEIGHTED_WIDTHS_HZ[band]
        for band in range(BANDS):
            sums[ear, band] += density[ear, band]
        levels_pa2[0, ear] = power_pa2 + decays[2] * (levels_pa2[0, ear] - power_pa2)
        levels_pa2[1, ear] = max(levels_pa2[0, ear], decays[3] * levels_pa2[1, ear])
        room_pa2[ear] = max(caps_pa2[ear] - levels_pa2[1, ear], margins.LEAST_ROOM * caps_pa2[ear])
