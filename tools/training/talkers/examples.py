"""Training examples, with features from the engine's own code."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage, signal

from amasker_vehicle.dsp.ring import write
from amasker_vehicle.engine.talkers.features import Features, describe_levels, describe_positions
from amasker_vehicle.engine.talkers.noise import NoiseTracker
from amasker_vehicle.engine.talkers.position import Positions, correlate, locate
from amasker_vehicle.engine.timing import Timing
from amasker_vehicle.hearing.analyser import Analyser, analyse, analyse_all
from amasker_vehicle.hearing.bands import BANDS, smearing
from amasker_vehicle.jit import bind
from tools.scenes.corpus import RATE_HZ

from .scenes import Scene

HOP = 128
TIMING = Timing(RATE_HZ, HOP)
SOUNDING = 0.003  # of a turn's mean power
GAP_HOPS = 14  # speech lasts through gaps this long, and its end may be seen as much later again
AUDIBLE = 0.25  # the mean share of what a seat hears, in its clearest bands


class Example(NamedTuple):
    """Each is by hop and seat, and then by band or feature."""

    features: np.ndarray
    speaking: np.ndarray  # 1, 0, or NaN where either will do
    shares: np.ndarray  # of what the seat hears: its own speech, and then all that is nobody's speech
    weights: np.ndarray  # what it hears, over what an error is measured against


def example_of(scene: Scene, rng: np.random.Generator) -> Example:
    features = Features.of(scene.layout, np.ones(len(scene.rest)))
    means, talk, seats = features.seat_means, scene.speech.sum(0), len(scene.speech)

    def at_seat(seat: int, sound: np.ndarray) -> np.ndarray:
        own = means[seat] > 0
        return analyse_all(sound[own], HOP, RATE_HZ).mean(1) + 1e-20

    own, others = np.zeros((2, talk.shape[1] // HOP, seats, BANDS))
    for seat in range(seats):
        if scene.dry[seat].any():
            own[:, seat] = at_seat(seat, scene.speech[seat])
        others[:, seat] = at_seat(seat, talk - scene.speech[seat])
    rest = means @ analyse_all(scene.rest, HOP, RATE_HZ)
    heard = own + others + rest

    sounding = (scene.dry.reshape(seats, -1, HOP) ** 2).mean(-1).T > SOUNDING
    clear = sounding & (np.sort(own / heard)[..., -4:].mean(-1) > AUDIBLE)
    speaking = np.where(_held(clear, GAP_HOPS), 1.0, np.where(_held(sounding, 2 * GAP_HOPS), np.nan, 0.0))
    speaking[scene.laughing[:, ::HOP].T & (speaking == 0)] = np.nan
    values = _features(features, scene, talk + scene.rest, _held(clear, 50).max(1), rng)
    # A silent seat's error is measured against the others' voices.
    voices = own.sum(0) / (sounding.sum(0)[:, None] + 1)
    usual = np.where(sounding.any(0)[:, None], voices, 0.3 * voices.max(0)) + np.percentile(rest, 30, 0)
    parts = (
        values,
        speaking,
        np.concatenate([own, rest], -1) / np.tile(heard, 2),
        (heard / usual).clip(0.3, 30),
    )
    return Example(*(part.astype(np.float16) for part in parts))


def _held(flags: np.ndarray, hops: int) -> np.ndarray:
    return ndimage.maximum_filter1d(flags, hops, 0, origin=(hops - 1) // 2, mode="constant")


def _features(
    features: Features, scene: Scene, mixture: np.ndarray, speech: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    analyser, (heard, noise, echo, mean) = (
        Analyser.of(len(mixture), RATE_HZ),
        np.zeros((4, len(mixture), BANDS)),
    )
    positions, tracker = Positions.of(scene.layout, TIMING, analyser), NoiseTracker(mean, noise, TIMING)
    block = np.zeros((len(mixture), HOP), np.float32)
    each_hop = (
        bind(write, analyser.sound, block),
        bind(analyse, analyser, heard),
        bind(correlate, positions, analyser.spectra, noise, echo),
        bind(describe_levels, features, heard, noise, echo),
    )
    each_step = bind(locate, positions), bind(describe_positions, features, positions)
    values = np.zeros((len(speech), *features.values.shape), np.float32)
    for hop, echo[:] in enumerate(_echo_estimates(scene.echo, rng)):
        block[:] = mixture[:, hop * HOP : (hop + 1) * HOP]
        for work in each_hop:
            work()
        values[hop] = features.values
        mean += heard / TIMING.blocks_per_step
        if (hop + 1) % TIMING.blocks_per_step == 0:
            tracker.step(bool(speech[hop]))
            mean[:] = 0
            for work in each_step:
                work()
    return values


def _echo_estimates(echo: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A canceller's idea of what it leaves is blurred, and mostly too high."""
    decay = rng.uniform(0.3, 0.75)
    smooth = signal.lfilter([1 - decay], [1, -decay], analyse_all(echo, HOP, RATE_HZ), 0)
    error_db = rng.triangular(-7, 2, 9) + rng.normal(0, 2, (len(echo), BANDS))
    return smooth @ smearing(rng.uniform(0.7, 1.5)) * 10 ** (error_db / 10)
