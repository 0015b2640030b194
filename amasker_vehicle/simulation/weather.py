"""Rain, gusts and rough roads: what makes road noise unsteady."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.signal

from ..hearing.levels import dba
from .cabin import Cabin
from .convolver import Convolver

_BUMPS_PER_KM = 30  # on the roughest road
_BUMP_S, _BUMP_DBA = 0.25, (52.0, 66.0)  # over that time, 1 m from the wheel, at 50 km/h
_WHEELBASE_M = 2.8
_DROPS_PER_S = 40  # that stand out, in a downpour
_DROP_S, _DROP_DBA = 0.02, (42.0, 62.0)
_AHEAD_S = 2.0  # a rear wheel's bump, at walking pace, is due this much later at the most
_WHEELS, _ROOF = 4, 4  # places that sound


@dataclass(frozen=True)
class Weather:
    """Each is from 0 to 1."""

    rain: float = 0.0  # 1 is a downpour
    gusts: float = 0.0  # they matter at speed, and most through an open window
    rough: float = 0.0  # bumps, and a surface that keeps changing


FAIR = Weather()


class Swell(Iterator[float]):
    """An endless value between 0 and 1, which glides to a new one every so many steps."""

    def __init__(self, steps: float, rng: np.random.Generator) -> None:
        self._steps, self._rng, self._place = steps, rng, 0.0
        self._start, self._end = rng.random(2).tolist()

    def __next__(self) -> float:
        self._place += 1 / self._steps
        if self._place >= 1:
            self._start, self._end, self._place = self._end, self._rng.random(), 0.0
        return self._start + (self._end - self._start) * self._place


class Impacts:
    """Bumps at the wheels and single drops on the roof. Unlike the road's noise, each has its direction."""

    def __init__(self, cabin: Cabin, rate_hz: int, rng: np.random.Generator) -> None:
        self._cabin, self._rate_hz, self._rng = cabin, rate_hz, rng
        self._convolver: Convolver | None = None

    def take(self, frames: int, weather: Weather, speed_kph: float) -> np.ndarray | float:
        """The next (receiver, frame) pascals, or 0 until the first impact. `frames` must not change."""
        seconds, rng = frames / self._rate_hz, self._rng
        bumps = rng.poisson(weather.rough * _BUMPS_PER_KM * speed_kph / 3600 * seconds)
        drops = rng.poisson(weather.rain * _DROPS_PER_S * seconds)
        if not (self._convolver or bumps or drops):
            return 0.0
        self._convolver = self._convolver or Convolver(self._paths(), frames)
        for _ in range(bumps):
            side, start = rng.integers(2), rng.integers(frames)
            level_dba = rng.uniform(*_BUMP_DBA) + 10 * np.log10(speed_kph / 50)
            self._add(side, start, self._bump(), level_dba)
            later_s = min(_WHEELBASE_M / (speed_kph / 3.6), _AHEAD_S)
            self._add(side + 2, start + round(later_s * self._rate_hz), self._bump(), level_dba)
        for _ in range(drops):
            self._add(
                _WHEELS + rng.integers(_ROOF), rng.integers(frames), self._drop(), rng.uniform(*_DROP_DBA)
            )
        now = self._due[:, :frames].copy()
        self._due[:, :-frames], self._due[:, -frames:] = self._due[:, frames:], 0
        return self._convolver.process(now)

    @cached_property
    def _due(self) -> np.ndarray:
        """(place, frame): what is still to sound."""
        return np.zeros((_WHEELS + _ROOF, round((_AHEAD_S + 2 * _BUMP_S) * self._rate_hz)), np.float32)

    def _add(
        self, place: int | np.integer, start: int | np.integer, sound: np.ndarray, level_dba: float
    ) -> None:
        self._due[place, start : start + len(sound)] += sound * 10 ** (
            (level_dba - dba(sound, self._rate_hz)) / 20
        )

    def _paths(self) -> np.ndarray:
        """The front wheels, the rear ones, and the roof over the outermost heads."""
        low_m, high_m = self._cabin.heads_m.min(0), self._cabin.heads_m.max(0)
        wheels_m = [
            (x, y, low_m[2] - 0.75)
            for x in (high_m[0] + 0.85, low_m[0] - 0.3)
            for y in (high_m[1] + 0.25, low_m[1] - 0.25)
        ]
        roof_m = [
            (x, y, high_m[2] + 0.2) for x in (high_m[0] + 0.7, low_m[0] - 0.3) for y in (high_m[1], low_m[1])
        ]
        return np.array(
            [self._cabin.paths_from(place_m, self._rate_hz).everywhere for place_m in wheels_m + roof_m]
        )

    def _bump(self) -> np.ndarray:
        """The body's thud, and the trim's rattle."""
        time_s, rng = np.arange(round(_BUMP_S * self._rate_hz)) / self._rate_hz, self._rng
        thud = self._noise(len(time_s), 40, rng.uniform(150, 400)) * np.exp(-time_s / rng.uniform(0.03, 0.06))
        rattle = self._noise(len(time_s), 600, rng.uniform(1500, 4000)) * np.exp(
            -time_s / rng.uniform(0.01, 0.04)
        )
        return thud + rng.uniform(0.02, 0.2) * rattle

    def _drop(self) -> np.ndarray:
        time_s = np.arange(round(_DROP_S * self._rate_hz)) / self._rate_hz
        return np.sin(2 * np.pi * self._rng.uniform(700, 5000) * time_s) * np.exp(-time_s / 0.002)

    def _noise(self, samples: int, low_hz: float, high_hz: float) -> np.ndarray:
        band = scipy.signal.butter(2, (low_hz, high_hz), "band", fs=self._rate_hz, output="sos")
        noise = scipy.signal.sosfilt(band, self._rng.standard_normal(samples))
        return noise / noise.std()
