"""The separation stage: microphones in; each seat's speech, mask and voice score out."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..dsp.fir import Fir, filter_block
from ..dsp.ring import Ring, spectra_of, write
from ..jit import bind, kernel, scratch
from ..job import Job
from ..layout.model import Layout
from . import post_filter, spatial_filter
from .classical import ClassicalMasks
from .estimate import Estimate, MaskMethod
from .frames import ANALYSIS, BINS, FRAME, HOP, bark_sums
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
        geometry, models = Geometry(layout, rate_hz), models or load_models()
        self._method: MaskMethod
        if layout.separation.method == "network":
            self._method = NetworkMasks(geometry, models.separator)
            embedder = models.voiceprint if layout.separation.voiceprints else None
        else:
            self._method, embedder = ClassicalMasks(layout, geometry, rate_hz), None
        self.references = geometry.references  # for each seat, the microphone whose sound it estimates
        self.frequencies_hz = np.fft.rfftfreq(FRAME, 1 / rate_hz)
        self._history = Ring.of(geometry.microphones, spatial_filter.HISTORY)
        self._spectrum = np.zeros((geometry.microphones, BINS), np.complex64)
        self._take_spectrum = bind(spectra_of, self._history, FRAME, ANALYSIS, self._spectrum)
        self.spatial = SpatialFilter(geometry, self._history)
        self.post = PostFilter(geometry.seats, models.post_filter)
        self.voiceprints = Voiceprints(geometry.seats, embedder)
        self.frames = 0  # how many have been analysed: `estimate` is new when this has grown
        self.estimate: Estimate
        self._bark_sums = bark_sums(rate_hz)
        self._filled = 0
        self._jobs: list[Job] = []
        self.set_zones([seat.zone for seat in layout.seats])
        self._audio = True
        self.process(
            np.zeros((geometry.microphones, HOP), np.float32)
        )  # so that no later block waits for numba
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
            self.adopt(result)
        if not audio:
            self.rest()
        self._audio = audio
        pieces, start = [], 0
        while start < block.shape[1]:
            stop = min(start + HOP - self._filled, block.shape[1])
            piece = np.ascontiguousarray(block[:, start:stop], np.float32)
            pieces.append(speech := np.zeros((len(self.references), stop - start), np.float32))
            _take(piece, audio, self._history, self.spatial.fir, self.post.input, self.post.fir, speech)
            self._filled = (self._filled + stop - start) % HOP
            if not self._filled:
                self._analyse(audio)
            start = stop
        if len(pieces) == 1:
            return pieces[0]
        return np.hstack([np.zeros((len(self.references), 0), np.float32), *pieces])

    def adopt(self, result: object) -> None:
        if isinstance(result, Design):
            self.spatial.adopt(result)
        elif isinstance(result, Clip | Matches):
            self.voiceprints.adopt(result)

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
        self._take_spectrum()
        self.estimate = self._method.estimate(self._spectrum, self._outsiders, self.voiceprints.vectors)
        self.frames += 1
        speech_shares = self.estimate.speech_shares()
        self._jobs += self.voiceprints.listen(self.estimate, speech_shares)
        if audio:
            self._jobs += self.spatial.learn(self.estimate, speech_shares)
            self.post.steer(self.estimate)


@kernel
def _take(
    block: np.ndarray, audio: bool, history: Ring, spatial: Fir, between: Ring, post: Fir, speech: np.ndarray
) -> None:
    write(history, block)
    if audio:
        beams = scratch(speech.shape, np.float32)
        filter_block(spatial, block, beams)
        write(between, beams)
        filter_block(post, beams, speech)
