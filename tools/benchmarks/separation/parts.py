"""The figures that are not about audio: masks, Bark spectra, voices and cost."""

import time
from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy

import numpy as np
from scipy.ndimage import uniform_filter1d

from amasker_vehicle.separation.frames import BAND_SUMS, HOP, RUMBLE_BINS, all_spectra, bark_sums, powers
from amasker_vehicle.separation.models import Models
from amasker_vehicle.separation.separator import Separator
from amasker_vehicle.separation.voice import embed
from tools.scenes.corpus import RATE_HZ
from tools.scenes.mixtures import Scene

from .methods import own_speech, references_of, separator_for
from .scenes import PAUSE_S, TURN_S, zones_of

BARK_RANGE_DB = 30
FRAMES_A_TURN = (TURN_S + PAUSE_S) * RATE_HZ / HOP


def frames_of(separator: Separator, scene: Scene) -> Iterator[Separator]:
    for start in range(0, scene.mixture.shape[1] - HOP + 1, HOP):
        results = [job() for job in separator.take_jobs()]
        separator.process(scene.mixture[:, start : start + HOP], results, audio=False)
        yield separator


def bark_errors_db(scene: Scene, models: Models) -> dict[str, float]:
    """The mean absolute error, with each band limited to BARK_RANGE_DB under its loud passages."""
    references, zones, to_bark = references_of(scene), zones_of(scene), BAND_SUMS @ bark_sums(RATE_HZ)
    mixture = all_spectra(scene.mixture[references])
    road = powers(all_spectra((scene.mixture - scene.speech.sum(0))[references])).mean(1, keepdims=True)
    others = [
        scene.speech[zones != zone, reference].sum(0)
        for zone, reference in zip(zones, references, strict=True)
    ]
    truth = powers(all_spectra(np.array(others))) @ to_bark
    frames = [
        (s.interference_bark, s.estimate.targets.copy())
        for s in frames_of(separator_for(scene, models), scene)
    ]
    decoded, targets = (np.stack(part, 1) for part in zip(*frames, strict=True))
    subtracted = powers(mixture - targets) @ to_bark
    estimates = {
        "second decoder": decoded,
        "mixture less target": subtracted,
        "mixture less target and the true mean road noise": subtracted - road @ to_bark,
    }
    floor = np.percentile(truth, 99, axis=1, keepdims=True) * 10 ** (-BARK_RANGE_DB / 10)
    talkers = scene.speech.any((1, 2))
    return {
        f"Bark error in dB, {name}": np.abs(10 * np.log10(bark.clip(floor) / truth.clip(floor)))[
            talkers
        ].mean()
        for name, bark in estimates.items()
    }


def turn_taking(scene: Scene, models: Models) -> dict[str, float]:
    """For a scene in which one seat talks at a time."""
    frames = defaultdict(list)
    for separator in frames_of(separator_for(scene, models), scene):
        estimate, voiceprints = separator.estimate, separator.voiceprints
        frames["claimed"].append((estimate.masks * estimate.powers)[:, RUMBLE_BINS:].sum(1))
        frames["voice"].append(voiceprints.scores.copy())
        frames["known"].append(voiceprints.known)
    claimed, voice, known = map(np.array, frames.values())
    truth = powers(all_spectra(own_speech(scene)))[..., RUMBLE_BINS:].sum(2).T
    talker, loudness = truth.argmax(1), truth.max(1)
    spoken = loudness > 0.03 * loudness.mean()
    silent = uniform_filter1d(truth, 9, axis=0) < 1e-6 * loudness.mean()
    onsets = np.flatnonzero(spoken & (np.convolve(spoken, np.r_[0, np.ones(12)])[: len(spoken)] == 0))
    found = claimed[np.arange(len(talker)), talker] > 0.25 * loudness
    return {
        "speech claimed by a silent seat, in dB": 10 * np.log10(claimed[silent].sum() / 3 / truth.sum()),
        "onsets found by their second frame, in %": 100 * (found[onsets] | np.roll(found, -1)[onsets]).mean(),
        "seat right by masks alone, in %": 100 * (claimed.argmax(1) == talker)[spoken].mean(),
        "seat right by voice alone, in %": 100 * (voice.argmax(1) == talker)[spoken & known.all(1)].mean(),
    }


def voiceprints_of(scene: Scene, plan: list[list[int]], models: Models) -> Iterator[tuple[int, np.ndarray]]:
    """The speaker and the voiceprint of each turn, from the separator's own estimate of its speech."""
    estimates = [deepcopy(separator.estimate) for separator in frames_of(separator_for(scene, models), scene)]
    for index, (seat,) in enumerate(plan):
        turn = estimates[round(index * FRAMES_A_TURN) : round((index + 1) * FRAMES_A_TURN)]
        speech = [frame.masks[seat] * frame.powers[seat] for frame in turn if frame.speech_shares[seat] > 0.3]
        yield scene.speakers[seat], embed(models.voiceprint, np.array(speech) @ BAND_SUMS)


def equal_error_rate(clips: list[tuple[int, np.ndarray]]) -> float:
    speakers, vectors = map(np.array, zip(*clips, strict=True))
    pairs = np.triu_indices(len(clips), 1)
    cosines, same = (vectors @ vectors.T)[pairs], (speakers[:, None] == speakers)[pairs]
    return min(
        max((cosines[same] < limit).mean(), (cosines[~same] >= limit).mean()) for limit in cosines[same]
    )


def core_shares(scene: Scene, models: Models) -> dict[str, float]:
    """CPU time over audio time, in the engine's blocks of 64 samples."""
    shares = {}
    for name, audio in (("masks only", False), ("with audio", True)):
        separator, jobs_s, start_s = separator_for(scene, models), 0.0, time.process_time()
        for start in range(0, scene.mixture.shape[1], 64):
            results = []
            for job in separator.take_jobs():
                jobs_s -= time.process_time()
                results.append(job())
                jobs_s += time.process_time()
            separator.process(scene.mixture[:, start : start + 64], results, audio)
        audio_s = scene.mixture.shape[1] / RATE_HZ
        shares[f"core share, {name}"] = (time.process_time() - start_s) / audio_s
        shares[f"core share, {name}, of which slow jobs"] = jobs_s / audio_s
    return shares
