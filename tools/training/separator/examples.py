"""Training examples, made by the service's own streaming code with the network as it is so far.

The features depend on earlier masks, through the tracker, so the network has to learn from its own.
"""

from typing import NamedTuple

import numpy as np
import torch

from amasker_vehicle.dsp.fft import as_complex
from amasker_vehicle.separation.estimate import Frame
from amasker_vehicle.separation.frames import BAND_SUMS, BINS, HOP, RUMBLE_BINS, SILENCE, all_spectra, powers
from amasker_vehicle.separation.geometry import Geometry
from amasker_vehicle.separation.models import Layers
from amasker_vehicle.separation.network import NetworkMasks
from tools.scenes.corpus import RATE_HZ
from tools.scenes.mixtures import Scene

HEARD_SHARE = 0.1  # of a microphone's power
WRONG_RATIO = 0.2  # between a seat's share of that power and its mask's claim, either way


class Example(NamedTuple):
    """One seat through one scene."""

    features: torch.Tensor  # frame, band, feature
    truth: torch.Tensor  # frame, the fields of Truth, band
    voiceprint: torch.Tensor
    states: torch.Tensor  # frame: the LSTM's before it, from which a crop can start
    faults: tuple[np.ndarray, np.ndarray]  # frames in which it erased this seat's speech, or took another's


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


def examples_of(scene: Scene, layers: Layers, voiceprints: np.ndarray, zones: np.ndarray) -> list[Example]:
    geometry = Geometry(scene.layout, RATE_HZ)
    outsiders = zones[:, None] != zones
    spectra = all_spectra(scene.mixture)
    now = Frame(np.zeros((geometry.microphones, BINS), np.complex64), outsiders, voiceprints)
    masks = NetworkMasks(geometry, layers, now)
    features, beams, states, claims = [], [], [], []
    for frame in range(spectra.shape[1]):
        now.spectrum[:] = spectra[:, frame]
        states.append(masks.state.copy())
        masks.update()
        claims.append(masks.estimate.speech_shares.copy())
        features.append(masks.features.values.mT.copy())
        beams.append(as_complex(masks.features.beams))

    spoken = scene.speech[:, 0, : spectra.shape[1] * HOP].sum(0).reshape(-1, HOP).std(1)
    examples, anybody_speaks = [], spoken > 0.3 * spoken.mean()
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
        claim = np.array(claims)[:, seat]
        erased = (share > HEARD_SHARE) & (claim < WRONG_RATIO * share)
        taken = (claim > HEARD_SHARE) & (share < WRONG_RATIO * claim) & anybody_speaks
        examples.append(
            Example(
                torch.from_numpy(np.array([frame[seat] for frame in features])).bfloat16(),
                torch.from_numpy(truth).half(),
                torch.from_numpy(voiceprints[seat]),
                torch.from_numpy(np.array([state[seat] for state in states])).half(),
                (np.flatnonzero(erased), np.flatnonzero(taken)),
            )
        )
    return examples
