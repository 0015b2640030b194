"""The separation stage: microphones in; each seat's speech, mask and voice score out."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..layout.model import Layout
from . import post_filter, spatial_filter
from .classical import ClassicalMasks
from .estimate import Estimate, Job, MaskMethod
from .frames import FRAME, HOP, bark_sums, shift_in, spectra
from .geometry import Geometry
from .models import Models, load_models
from .network import NetworkMasks
from .post_filter import PostFilter
from .spatial_filter import Design, SpatialFilter
from .voiceprints import Clip, Matches, Voiceprints

DELAY_SAMPLES = spatial_filter.DELAY_SAMPLES + post_filter.DELAY_SAMPLES


class Separator:
    """Pure once built: the same blocks and results give the same output, in the unit of the input.

    Raises InputError if a model is missing or damaged, or if the microphones do not suit the method.
    """

    def __init__(self, layout: Layout, rate_hz: float, *, models: Models | None = None) -> None:
        geometry = Geometry(layout, rate_hz)
        self._method: MaskMethod
        if layout.separation.method == "network":
            models = models or load_models()
            self._method = NetworkMasks(geometry, models.separator)
            embedder = models.voiceprint if layout.separation.voiceprints else None
        else:
            self._method, embedder = ClassicalMasks(layout, geometry, rate_hz), None
        self.references = geometry.references  # for each seat, the microphone whose sound it estimates
        self.frequencies_hz = np.fft.rfftfreq(FRAME, 1 / rate_hz)
        self.spatial, self.post = SpatialFilter(geometry), PostFilter(geometry.seats)
        self.voiceprints = Voiceprints(geometry.seats, embedder)
        self.frames = 0  # how many have been analysed: `estimate` is new when this has grown
        self.estimate: Estimate
        self._bark_sums = bark_sums(rate_hz)
        self._history = np.zeros((geometry.microphones, spatial_filter.HISTORY), np.float32)
        self._filled = 0
        self._jobs: list[Job] = []
        self.set_zones([seat.zone for seat in layout.seats])
        self._audio = True
        self.process(self._history[:, :HOP].copy())  # so that no later block waits for numba
        self.frames = 0

    def set_zones(self, zones: Sequence[str]) -> None:
        """Each seat's zone. It decides whose speech counts as interference."""
        self._outsiders = np.array(zones)[:, None] != np.array(zones)

    @property
    def interference_bark(self) -> np.ndarray:
        """(seat, Bark band): the power of other zones' speech at the seat's microphone."""
        return self.estimate.interference @ self._bark_sums

    def process(self, block: np.ndarray, results: Iterable[object] = (), audio: bool = True) -> np.ndarray:
        """Each seat's speech, DELAY_SAMPLES late, for a (microphone, sample) block of any length.

        `results` are what earlier jobs returned; other stages' results are passed over. Without `audio`
        the speech is zero, and only the masks and the voice scores are kept up.
        """
        for result in results:
            if isinstance(result, Design):
                self.spatial.adopt(result)
            elif isinstance(result, Clip | Matches):
                self.voiceprints.adopt(result)
        if not audio:
            self.rest()
        self._audio = audio
        pieces, start = [], 0
        while start < block.shape[1]:
            stop = min(start + HOP - self._filled, block.shape[1])
            piece = np.ascontiguousarray(block[:, start:stop], np.float32)
            shift_in(self._history, piece)
            if audio:
                pieces.append(self.post.process(self.spatial.fir.process(piece)))
            self._filled = (self._filled + stop - start) % HOP
            if not self._filled:
                self._analyse(audio)
            start = stop
        return np.concatenate(pieces, 1) if pieces else np.zeros((len(self.references), start), np.float32)

    def rest(self) -> None:
        """Drop the sound under way, or it would be played when the speech is next wanted."""
        if self._audio:
            self.spatial.pause()
            self.post.pause()
        self._audio = False

    def take_jobs(self) -> list[Job]:
        """Pure slow jobs. Run each on any thread, and pass what it returns to a later `process`."""
        jobs, self._jobs = self._jobs, []
        return jobs

    def _analyse(self, audio: bool) -> None:
        spectrum = spectra(self._history[:, -FRAME:])
        self.estimate = self._method.estimate(spectrum, self._outsiders, self.voiceprints.vectors)
        self.frames += 1
        self._jobs += self.voiceprints.listen(self.estimate)
        if audio:
            self._jobs += self.spatial.learn(self._history, self.estimate)
            self.post.steer(self.estimate)
