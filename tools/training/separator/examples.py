"""Training examples, made by the service's own streaming code with the network as it is so far.

The features depend on earlier masks, through the tracker, so the network has to learn from its own.
"""

from typing import NamedTuple

import numpy as np
import torch

from amasker_vehicle.dsp.fft import as_complex
from amasker_vehicle.separation.frames import BAND_SUMS, RUMBLE_BINS, SILENCE, all_spectra, powers
from amasker_vehicle.separation.geometry import Geometry
from amasker_vehicle.separation.models import Session
from amasker_vehicle.separation.network import NetworkMasks
from tools.scenes.corpus import RATE_HZ
from tools.scenes.mixtures import Scene

HEARD_SHARE, ERASED_SHARE = 0.1, 0.1  # a voice of its microphone's power, and the mask's claim of that voice


class Example(NamedTuple):
    """One seat through one scene."""

    features: torch.Tensor  # frame, band, feature
    truth: torch.Tensor  # frame, the fields of Truth, band
    voiceprint: torch.Tensor
    states: torch.Tensor  # frame: the LSTM's before it, from which a crop can start
    missed: np.ndarray  # the frames in which the network erased this seat's speech


class Truth(NamedTuple):
    """For each band. With x the microphone, z the beam and s the target, `sz` is the sum of Re(s z*) over
    the band's power, and so on. They give the exact error of any pair of gains on x and z."""

    log_power: torch.Tensor
    mask: torch.Tensor
    interference: torch.Tensor
    ss: torch.Tensor
    sx: torch.Tensor
    sz: torch.Tensor
    zz: torch.Tensor
    zx: torch.Tensor


def examples_of(scene: Scene, session: Session, voiceprints: np.ndarray, zones: np.ndarray) -> list[Example]:
    geometry = Geometry(scene.layout, RATE_HZ)
    outsiders = zones[:, None] != zones
    spectra, masks = all_spectra(scene.mixture), NetworkMasks(geometry, session)
    features, beams, states, claims = [], [], [], []
    for frame in range(spectra.shape[1]):
        estimate = masks.estimate(spectra[:, frame].copy(), outsiders, voiceprints)
        claims.append(estimate.speech_shares())
        features.append(masks.inputs.copy())
        states.append(masks.network.memories[0][0].copy())
        beams.append(as_complex(masks.features.beams))

    examples = []
    for seat, reference in enumerate(geometry.references):
        x, z = spectra[reference], np.array([beam[seat] for beam in beams])
        s = all_spectra(scene.speech[seat, reference])
        others = all_spectra(scene.speech[outsiders[seat], reference].sum(0))
        power, target = powers(x) @ BAND_SUMS + SILENCE, powers(s) @ BAND_SUMS
        mask = target / (target + powers(x - s) @ BAND_SUMS + SILENCE)
        pairs = [(others, others), (s, s), (s, x), (s, z), (z, z), (z, x)]
        products = [((a * b.conj()).real @ BAND_SUMS / power).clip(-1e4, 1e4) for a, b in pairs]
        truth = np.stack([np.log(power / power.mean()), mask, *products], 1)
        share = target[:, RUMBLE_BINS:].sum(1) / power[:, RUMBLE_BINS:].sum(1)
        erased = (share > HEARD_SHARE) & (np.array(claims)[:, seat] < ERASED_SHARE * share)
        examples.append(
            Example(
                torch.from_numpy(np.array([frame[seat] for frame in features])).bfloat16(),
                torch.from_numpy(truth).half(),
                torch.from_numpy(voiceprints[seat]),
                torch.from_numpy(np.array([state[seat] for state in states])).half(),
                np.flatnonzero(erased),
            )
        )
    return examples
