"""Mixtures from the simulated car, and ways to run and judge the stage."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.signal import oaconvolve

from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.separation.frames import HOP, RUMBLE_BINS
from amasker_vehicle.separation.separator import DELAY_SAMPLES, Separator
from amasker_vehicle.simulation.cabin import Cabin, Pose
from amasker_vehicle.simulation.road import RoadNoise
from amasker_vehicle.simulation.speech import find_voices, read_speech

RATE = 16_000


@cache
def cabin_of(name):
    return Cabin(load_layout(name), seed=7)


@cache
def voice(index, rate_hz=RATE):
    return np.concatenate([read_speech(clip, rate_hz) for clip in find_voices()[index]])


def talk(name, seat, who, start_s, end_s, seconds, turn_deg=0.0, rate_hz=RATE):
    return spoken(cabin_of(name), seat, who, start_s, end_s, seconds, Pose(turn_deg), rate_hz)


def spoken(cabin, seat, who, start_s, end_s, seconds, pose, rate_hz=RATE):
    """(microphone, sample) pascals of one turn."""
    dry = np.zeros(round(seconds * rate_hz), np.float32)
    span = slice(round(start_s * rate_hz), round(end_s * rate_hz))
    dry[span] = np.resize(voice(who, rate_hz), span.stop - span.start)
    paths = cabin.mouth_paths(cabin.layout.seat_names[seat], pose, rate_hz).microphones
    return oaconvolve(dry[None], paths, axes=1)[:, : len(dry)].astype(np.float32)


def road(name, speed_kph, seconds, rate_hz=RATE):
    return RoadNoise(cabin_of(name), speed_kph, rate_hz=rate_hz).take(round(seconds * rate_hz)).microphones


def separator_for(name, *overrides, rate_hz=RATE):
    return Separator(load_layout(name, overrides), rate_hz)


@dataclass
class Output:
    speech: np.ndarray  # seat, sample; without the delay
    masks: np.ndarray  # frame, seat, bin
    claimed: np.ndarray  # frame, seat: the power of its own speech
    bark: np.ndarray  # frame, seat, band
    scores: np.ndarray  # frame, seat


def run(separator, sound, audio=True):
    speech, frames = [], []
    for start in range(0, sound.shape[1], HOP):
        results = [job() for job in separator.take_jobs()]
        speech.append(separator.process(sound[:, start : start + HOP], results, audio))
        masks, powers = separator.estimate.masks, separator.estimate.powers
        claimed = (masks * powers)[:, RUMBLE_BINS:].sum(1)
        frames.append(
            (masks.copy(), claimed, separator.interference_bark, separator.voiceprints.scores.copy())
        )
    aligned = np.pad(np.hstack(speech)[:, DELAY_SAMPLES:], ((0, 0), (0, DELAY_SAMPLES)))
    return Output(aligned, *map(np.array, zip(*frames, strict=True)))


def db(ratio):
    return 10 * np.log10(ratio)


def si_sdr_db(estimate, truth):
    wanted = truth * (estimate @ truth) / (truth @ truth)
    return db((wanted**2).sum() / ((estimate - wanted) ** 2).sum())


def improvement_db(estimate, mixture, truth):
    return si_sdr_db(estimate, truth) - si_sdr_db(mixture, truth)
