"""Estimating the paths to ears that had no microphone, from geometry and the paths that were measured.

A path's power gain in a band is taken to be

    the loudspeaker's strength * (its directivity * the head's shadow / distance^2 + the reverberant field)

The measured paths give the reverberant field, each loudspeaker's strength and the loss through any partition.
The rest is generic.
"""

from functools import cache

import numpy as np
from scipy import fft

from ..hearing import propagation
from ..hearing.bands import CENTRES_HZ, band_gains
from ..hearing.propagation import SOUND_SPEED_M_PER_S
from ..layout.geometry import aim_of
from ..layout.model import Layout
from .measure import LEAD_S
from .partition import transmissions
from .points import CLOSEST_M, distances_m, ear_positions_m
from .record import Record

_OCTAVES_HZ = [250, 1000, 4000, 8000]
# How much weaker a small cone is straight behind it, and an ear from the far side of the head.
_CONE_REAR_DB = np.interp(np.log(CENTRES_HZ), np.log(_OCTAVES_HZ), [-4, -9, -17, -20])
_EAR_REAR_DB = np.interp(np.log(CENTRES_HZ), np.log(_OCTAVES_HZ), [-1.5, -5, -11, -14])
_HEAD_SHAPE = 1.6  # sound bends round a head, so most of its shadow comes past the side
_ROUND_THE_HEADS_M = np.array([1.6, 0.75, 1.15])  # a cabin's length, width and height beyond its heads
_MICROPHONE_TO_PANEL_M = 0.04
_EAR_TO_ROOF_M = 0.25
_PANEL_REFLECTION = 0.65
_EYRING_SHARE = 0.7  # a cabin is too small and too damped for a diffuse field; fitted in simulated ones
_DECAY_GATES_S = (0.012, 0.024)


def estimate_ears(layout: Layout, record: Record) -> np.ndarray:
    """The record's ear paths, with those that were not measured filled in."""
    paths = record.ear_paths.copy()
    if record.ears_measured.all() or not record.microphones_measured.any():
        return paths
    rate_hz = layout.audio.rate
    direct, reverberant, decay_s = expected_gains(layout, record)
    corrections = _corrections(layout, record, direct + reverberant)
    to_ears_m = distances_m(layout, ear_positions_m(layout))
    rng = np.random.default_rng(0)
    for seat, side in np.argwhere(~record.ears_measured):
        gains = (direct + reverberant)[:, seat, side]
        arrival_s = LEAD_S + to_ears_m[:, seat, side] / SOUND_SPEED_M_PER_S
        direct_share = (direct[:, seat, side] / gains).mean(-1)
        shapes = _direct_and_tail(arrival_s, direct_share, decay_s, paths.shape[-1], rate_hz, rng)
        paths[:, seat, side] = _equalised(shapes, gains * corrections[:, seat], rate_hz)
    return paths


def expected_gains(layout: Layout, record: Record) -> tuple[np.ndarray, np.ndarray, float]:
    """Direct and reverberant (loudspeaker, seat, ear, band) gains, and the time for power to fall by e."""
    measured = record.microphones_measured
    paths = record.microphone_paths[:, measured]
    microphones_m = propagation.microphones(layout).positions_m[measured]
    decays_s = _decays_s(paths, layout.audio.rate)
    field = _reverberant_field(layout, decays_s) * _all_round(_CONE_REAR_DB)
    modelled = (_direct(layout, microphones_m) + field * _fading(layout, microphones_m)) * _beside_a_panel(
        _MICROPHONE_TO_PANEL_M
    )
    excess = band_gains(paths, layout.audio.rate) / modelled
    to_microphones, to_seats = transmissions(layout, _smoothed(excess), measured)
    strengths = (_smoothed((excess / to_microphones).mean(1))[:, None] * to_seats)[:, :, None]

    ears_m = ear_positions_m(layout)
    outwards = propagation.ears(layout).directions.reshape(ears_m.shape)
    direct = strengths * _direct(layout, ears_m, outwards)
    at_ears = field * _all_round(_EAR_REAR_DB, _HEAD_SHAPE) * _beside_a_panel(_EAR_TO_ROOF_M)
    return direct, strengths * at_ears * _fading(layout, ears_m), float(np.median(decays_s))


def _corrections(layout: Layout, record: Record, expected: np.ndarray) -> np.ndarray:
    """(loudspeaker, seat, band): an ear errs much as the other ear of its head was seen to."""
    ratios = np.ones_like(expected[:, :, 0])
    for seat, side in np.argwhere(record.ears_measured):
        measured = band_gains(record.ear_paths[:, seat, side], layout.audio.rate)
        ratios[:, seat] = _smoothed(measured / expected[:, seat, side]) ** 0.5
    return ratios


def _direct(layout: Layout, places_m: np.ndarray, outwards: np.ndarray | None = None) -> np.ndarray:
    """(loudspeaker, ..., band) at (..., 3) places, which are ears if they face `outwards`.

    Above its crossover, the sound is the tweeter's.
    """
    gains = np.zeros((len(layout.loudspeakers), *places_m.shape[:-1], len(CENTRES_HZ)))
    for part, of_part in zip(layout.loudspeakers, gains, strict=True):
        above_hz = 0.0
        for driver in part.drivers:
            rays_m, bands = places_m - driver.position, above_hz <= CENTRES_HZ
            pattern = _pattern(_cosines(rays_m, np.array(aim_of(layout, part, driver))), _CONE_REAR_DB[bands])
            if outwards is not None:
                pattern *= _pattern(_cosines(-rays_m, outwards), _EAR_REAR_DB[bands], _HEAD_SHAPE)
            of_part[..., bands] = pattern / (rays_m**2).sum(-1, keepdims=True).clip(CLOSEST_M**2)
            above_hz = driver.high_hz or 0.0
    return gains


def _fading(layout: Layout, places_m: np.ndarray) -> np.ndarray:
    """Reflections that have further to come are weaker too. This is 1 at 1 m."""
    return distances_m(layout, places_m)[..., None].clip(0.5) ** -0.5


def _cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(first, axis=-1) * np.linalg.norm(second, axis=-1)
    return (first * second).sum(-1) / lengths.clip(1e-9)


def _pattern(cosines: np.ndarray, rear_db: np.ndarray, shape: float = 1.0) -> np.ndarray:
    return 10 ** (((1 - cosines[..., None]) / 2).clip(0) ** shape * rear_db / 10)


def _all_round(rear_db: np.ndarray, shape: float = 1.0) -> np.ndarray:
    return _pattern(np.linspace(-1, 1, 50), rear_db, shape).mean(0)


def _beside_a_panel(distance_m: float) -> np.ndarray:
    """Waterhouse's effect: near a surface, long waves add in phase with their reflections."""
    return 1 + _PANEL_REFLECTION * np.sinc(4 * distance_m * CENTRES_HZ / SOUND_SPEED_M_PER_S)


def _decays_s(paths: np.ndarray, rate_hz: int) -> np.ndarray:
    """By band, the time in which the cabin's ringing loses 4.3 dB."""
    seconds = np.arange(paths.shape[-1]) / rate_hz
    gates = [np.sin(np.pi / 2 * ((seconds - at_s) / 0.008 + 0.5).clip(0, 1)) ** 2 for at_s in _DECAY_GATES_S]
    earlier, later = (_smoothed(band_gains(paths * gate, rate_hz).sum((0, 1)) + 1e-30) for gate in gates)
    return (np.ptp(_DECAY_GATES_S) / np.log(earlier / later).clip(0.1)).clip(0.002, 0.02)


def _reverberant_field(layout: Layout, decays_s: np.ndarray) -> np.ndarray:
    """Eyring's reverberant power, beside the direct sound at 1 m from a source that sounds all round."""
    size_m = np.ptp([seat.head for seat in layout.seats], axis=0) + _ROUND_THE_HEADS_M
    size_m[1] = max(size_m[1], 1.4)
    surface_m2 = 2 * (size_m * np.roll(size_m, 1)).sum()
    between_walls_s = 4 * size_m.prod() / surface_m2 / SOUND_SPEED_M_PER_S
    return _EYRING_SHARE * 16 * np.pi / surface_m2 / np.expm1(between_walls_s / decays_s)


def _smoothed(gains: np.ndarray) -> np.ndarray:
    """Over about an octave: finer detail belongs to where a microphone happens to be."""
    logs = np.log(np.pad(gains.clip(1e-30), [(0, 0)] * (gains.ndim - 1) + [(1, 1)], mode="edge"))
    return np.exp((logs[..., :-2] + 2 * logs[..., 1:-1] + logs[..., 2:]) / 4)


def _direct_and_tail(
    arrival_s: np.ndarray,
    direct_share: np.ndarray,
    decay_s: float,
    taps: int,
    rate_hz: int,
    rng: np.random.Generator,
) -> np.ndarray:
    since_s = np.arange(taps) / rate_hz - arrival_s[:, None]
    tails = rng.standard_normal(since_s.shape) * (since_s > 0.001) * np.exp(-since_s.clip(0) / (2 * decay_s))
    shapes = tails * np.sqrt((1 - direct_share) / (tails**2).sum(-1))[:, None]
    shapes[np.arange(len(shapes)), np.abs(since_s).argmin(-1)] = np.sqrt(direct_share)
    return shapes


@cache
def _log_filters(taps: int, rate_hz: int) -> np.ndarray:
    """(band, bin): the logarithm of the minimum-phase filter that raises one band by a neper."""
    points = 2 * taps
    log_hz = np.log(fft.rfftfreq(points, 1 / rate_hz).clip(1))
    spread = np.array([np.interp(log_hz, np.log(CENTRES_HZ), band) for band in np.eye(len(CENTRES_HZ))])
    cepstra = fft.irfft(spread, points)
    cepstra[:, 1:taps] *= 2
    cepstra[:, taps + 1 :] = 0
    return fft.rfft(cepstra).astype(np.complex64)


def _equalised(paths: np.ndarray, gains: np.ndarray, rate_hz: int) -> np.ndarray:
    """(path, tap) through minimum-phase filters that give them these (path, band) gains."""
    paths, taps = paths.astype(np.float32), paths.shape[-1]
    for _ in range(4):
        nepers = (np.log(gains / band_gains(paths, rate_hz)) / 2).astype(np.float32)
        filters = np.exp(nepers @ _log_filters(taps, rate_hz))
        paths = fft.irfft(fft.rfft(paths, 2 * taps) * filters)[:, :taps]
    return paths
