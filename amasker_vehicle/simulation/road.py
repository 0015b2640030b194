"""Road noise: a diffuse field whose level and colour follow the speed."""

import numpy as np
import scipy.fft

from ..hearing.levels import a_weighting, pascals
from ..hearing.propagation import SOUND_SPEED_M_PER_S
from .cabin import Cabin, Received
from .weather import FAIR, Impacts, Swell

_HOP_S = 0.032
_TOP_HZ = 10_000  # above this, a car is quieter than its microphones' hiss
_DOWNPOUR_DBA = 61.0  # of the drops that are too many to be heard one by one
_COARSE_DB, _SURFACE_S = 8.0, 3.0  # the most that a surface adds to the tyres' noise, and how long one lasts
_GUST_DB, _GUST_S = 10.0, 0.7
_TURBULENCE_DBA = 68.0  # on the microphones, in gusts through an open window at 50 km/h


class RoadNoise:
    """An endless stream. `speed_kph`, `window_open` (0 to 1) and `weather` may be changed between calls."""

    def __init__(
        self, cabin: Cabin, speed_kph: float = 0.0, seed: int = 0, rate_hz: int | None = None
    ) -> None:
        self.speed_kph = speed_kph
        self.window_open = 0.0
        self.weather = FAIR
        self._cabin = cabin
        self._rng = np.random.default_rng([seed, 2])
        rate_hz = rate_hz or cabin.layout.audio.rate
        self._hop = hop = scipy.fft.next_fast_len(round(_HOP_S * rate_hz), real=True)
        hz = np.fft.rfftfreq(2 * hop, 1 / rate_hz)
        hz = hz[hz < _TOP_HZ]

        # Each colour has 1 Pa² after A weighting.
        rumble = hz**4 / (hz**4 + 35**4) / (1 + (hz / 110) ** 2.4) / (1 + (hz / 1600) ** 2)
        wind = hz**2 / (hz**2 + 60**2) / (1 + (hz / 250) ** 1.5) / (1 + (hz / 3000) ** 2)
        rain = hz**2 / (hz**2 + 400**2) / (1 + (hz / 2500) ** 2)
        eddies = hz**2 / (hz**2 + 40**2) / (1 + (hz / 120) ** 3.5)
        colours = (c / (c @ np.abs(a_weighting(hz)) ** 2) for c in (rumble, wind, rain, eddies))
        self._rumble, self._wind, self._rain, self._eddies = colours

        # The weather draws apart, so that it leaves the rest of the noise as it would have been.
        surface_rng, gust_rng, self._eddy_rng, impact_rng = np.random.default_rng([seed, 6]).spawn(4)
        self._surface = Swell(_SURFACE_S * rate_hz / hop, surface_rng)
        self._gusts = Swell(_GUST_S * rate_hz / hop, gust_rng)
        self._impacts = Impacts(cabin, rate_hz, impact_rng)

        places_m = np.array([receiver.position for receiver in cabin.receivers()])
        apart_m = np.linalg.norm(places_m[:, None] - places_m, axis=-1)
        coherence = np.sinc(2 * hz[:, None, None] * apart_m / SOUND_SPEED_M_PER_S)
        mixing = np.linalg.cholesky(0.999 * coherence + 0.001 * np.eye(len(places_m)))
        self._mixing = (mixing * cabin.receiver_gains).astype(np.float32)
        self._window = np.sin(np.pi * (np.arange(2 * hop) + 0.5) / (2 * hop)).astype(np.float32)
        self._ready = np.zeros((len(places_m), 0), np.float32)
        self._overlap = self._frame()[:, hop:]

    def take(self, frames: int) -> Received:
        """The next (receiver, frame) pascals."""
        pieces = [self._ready]
        for _ in range(self._ready.shape[1], frames, self._hop):
            frame = self._frame()
            impacts_pa = self._impacts.take(self._hop, self.weather, abs(self.speed_kph))
            pieces.append(self._overlap + frame[:, : self._hop] + impacts_pa)
            self._overlap = frame[:, self._hop :]
        ready = np.hstack(pieces) if len(pieces) > 1 else self._ready
        self._ready = ready[:, frames:]
        return self._cabin.received(ready[:, :frames])

    def _frame(self) -> np.ndarray:
        pace = abs(self.speed_kph) / 50
        fan_pa2, tyres_pa2, wind_pa2 = pascals(40) ** 2, pascals(55.6) ** 2, pascals(44.5) ** 2
        window_pa2 = self.window_open * (pascals(48) ** 2 + pascals(63) ** 2 * pace**4)
        coarse = 10 ** (_COARSE_DB * self.weather.rough * next(self._surface) / 10)
        gust = 10 ** (_GUST_DB * self.weather.gusts * next(self._gusts) / 10)
        power_pa2 = (fan_pa2 / 2 + tyres_pa2 * pace**2.7 * coarse) * self._rumble
        power_pa2 += (fan_pa2 / 2 + wind_pa2 * pace**5 * gust + window_pa2 * gust) * self._wind
        power_pa2 += self.weather.rain * pascals(_DOWNPOUR_DBA) ** 2 * self._rain
        draws = self._rng.standard_normal((*self._mixing.shape[:2], 2), np.float32)
        spectra = (self._mixing @ draws).view(np.complex64)[..., 0].T
        amplitudes = (self._hop * np.sqrt(power_pa2)).astype(np.float32)
        spectra = spectra * amplitudes
        if eddies_pa2 := self.window_open * (gust - 1) / 10 * pascals(_TURBULENCE_DBA) ** 2 * pace**4:
            self._blow_on_microphones(spectra, eddies_pa2)
        return scipy.fft.irfft(spectra, 2 * self._hop) * self._window

    def _blow_on_microphones(self, spectra: np.ndarray, eddies_pa2: float) -> None:
        """Turbulence is no sound: each microphone has its own, and no ear hears it."""
        microphones = self._cabin.received(spectra).microphones
        draws = self._eddy_rng.standard_normal((*microphones.shape, 2), np.float32).view(np.complex64)[..., 0]
        microphones += draws * self._hop * np.sqrt(eddies_pa2 * self._eddies)
