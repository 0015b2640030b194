"""The methods that are compared.

Each takes (sound, microphone, sample), where the mixture comes first and then parts of it. It adapts to
the mixture, puts the parts through the same changing filters, and gives (sound, seat, sample) with no delay.
"""

import numpy as np
import pyroomacoustics
from scipy import signal

from amasker_vehicle.dsp.fir import Fir
from amasker_vehicle.layout.separation import Separation
from amasker_vehicle.separation.frames import HOP
from amasker_vehicle.separation.geometry import Geometry
from amasker_vehicle.separation.models import Models
from amasker_vehicle.separation.separator import DELAY_SAMPLES, Separator
from amasker_vehicle.separation.whole_frames import separated
from tools.scenes.corpus import RATE_HZ
from tools.scenes.mixtures import Scene

IDEAL_FRAME, IVA_FRAME, IVA_ITERATIONS = 512, 2048, 20


def si_sdr_db(estimate: np.ndarray, truth: np.ndarray) -> float:
    wanted = truth * (estimate @ truth) / (truth @ truth)
    return float(10 * np.log10((wanted @ wanted) / ((estimate - wanted) ** 2).sum()))


def references_of(scene: Scene) -> np.ndarray:
    return Geometry(scene.layout, RATE_HZ).references


def own_speech(scene: Scene) -> np.ndarray:
    return scene.speech[np.arange(len(scene.speech)), references_of(scene)]


def separator_for(scene: Scene, models: Models, **settings: object) -> Separator:
    layout = scene.layout.model_copy(update={"separation": Separation.model_validate(settings)})
    return Separator(layout, RATE_HZ, models=models)


def staged(separator: Separator, sounds: np.ndarray) -> np.ndarray:
    firs = separator.spatial.fir, separator.post.fir
    inputs = sounds.shape[1], len(separator.references)
    shadows = [[Fir.of(fir.taps, count) for fir, count in zip(firs, inputs, strict=True)] for _ in sounds[1:]]
    padded = np.pad(sounds, ((0, 0), (0, 0), (0, DELAY_SAMPLES)))
    outputs = []
    for start in range(0, padded.shape[2], HOP):
        mixture, *parts = padded[..., start : start + HOP].copy()
        post_taps = separator.post.fir.taps.copy()
        outputs.append([separator.process(mixture, [job() for job in separator.take_jobs()])])
        for part, shadow in zip(parts, shadows, strict=True):
            for fir, taps in zip(shadow, (separator.spatial.fir.taps, post_taps), strict=True):
                fir.set_taps(taps)
                part = fir.process(part)
            outputs[-1].append(part)
    return np.concatenate(outputs, axis=2)[..., DELAY_SAMPLES:]


def whole(separator: Separator, sounds: np.ndarray) -> np.ndarray:
    """Its beams cannot be given each row's sound alone, so those outputs are not numbers."""
    speech = np.hstack(list(separated(separator, sounds[:1])))[:, : sounds.shape[2]]
    return np.array([speech, *np.full((len(sounds) - 1, *speech.shape), np.nan)])


def stft(sound: np.ndarray, frame: int) -> np.ndarray:
    return signal.stft(sound, nperseg=frame, noverlap=3 * frame // 4)[2]


def istft(spectra: np.ndarray, frame: int, samples: int) -> np.ndarray:
    return signal.istft(spectra, nperseg=frame, noverlap=3 * frame // 4)[1][..., :samples]


def ideal_masks(scene: Scene, sounds: np.ndarray) -> dict[str, np.ndarray]:
    spectra, targets = (
        stft(sounds[:, references_of(scene)], IDEAL_FRAME),
        stft(own_speech(scene), IDEAL_FRAME),
    )
    target, rest = np.abs(targets) ** 2, np.abs(spectra[0] - targets) ** 2
    masks = {"ideal binary mask": target > rest, "ideal ratio mask": target / (target + rest + 1e-30)}
    return {name: istft(spectra * mask, IDEAL_FRAME, sounds.shape[2]) for name, mask in masks.items()}


def auxiva(scene: Scene, sounds: np.ndarray) -> dict[str, np.ndarray]:
    """It sees the whole recording at once and is told the number of talkers, and each seat is given the
    output that suits it best."""
    spectra, talkers = stft(sounds, IVA_FRAME), scene.speech.any((1, 2)).sum()
    count = min(talkers, sounds.shape[1])
    scaled = spectra[0].T / spectra[0].std()
    unmixing = pyroomacoustics.bss.auxiva(scaled, count, IVA_ITERATIONS, return_filters=True)[1]
    sources = np.einsum("fsm,pmft->psft", unmixing.astype(np.complex64), spectra)
    plain, masked = [], []
    for reference, target in zip(references_of(scene), stft(own_speech(scene), IVA_FRAME), strict=True):
        heard = spectra[0, reference]
        images = sources * (np.vecdot(sources[0], heard) / np.vecdot(sources[0], sources[0]))[..., None]
        best = (np.abs(images[0] - target) ** 2).sum((1, 2)).argmin()
        power, rest = np.abs(images[0]) ** 2, np.abs(heard - images[0].sum(0)) ** 2
        plain.append(images[:, best])
        masked.append(images[:, best] * np.sqrt(power[best] / (power.sum(0) + rest + 1e-30)))
    outputs = {"AuxIVA": plain, "AuxIVA and a mask": masked}
    return {name: istft(np.stack(seats, 1), IVA_FRAME, sounds.shape[2]) for name, seats in outputs.items()}
