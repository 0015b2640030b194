"""The separation stage: microphones in; each seat's speech, mask and voice score out."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..dsp.fir import Fir, filter_block
from ..dsp.ring import Ring, spectra_of, write
from ..dsp.samples import copy
from ..jit import bind, kernel, scratch
from ..job import Job
from ..layout.model import Layout
from . import post_filter, spatial_filter
from .classical import ClassicalMasks
from .estimate import Frame, MaskMethod
from .frames import ANALYSIS, FRAME, HOP, bark_sums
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
        seats, microphones = geometry.seats, geometry.microphones
        self._frame = frame = Frame.of(seats, microphones)
        self._method: MaskMethod
        if layout.separation.method == "network":
            self._method = NetworkMasks(geometry, models.separator, frame)
            embedder = models.voiceprint if layout.separation.voiceprints else None
        else:
            self._method, embedder = ClassicalMasks(layout, geometry, rate_hz, frame), None
        self.estimate = self._method.estimate
        self.frames = 0  # how many have been analysed: `estimate` is new when this has grown
        self.references = geometry.references  # for each seat, the microphone whose sound it estimates
        self.frequencies_hz = np.fft.rfftfreq(FRAME, 1 / rate_hz)
        history = Ring.of(microphones, spatial_filter.HISTORY)
        self.spatial = SpatialFilter(geometry, history, self.estimate)
        self.post = PostFilter(self.estimate, models.post_filter)
        self.voiceprints = Voiceprints(self.estimate, frame.voiceprints, embedder)
        self._sound, self._speech = (np.zeros((rows, HOP), np.float32) for rows in (microphones, seats))
        filters = self.spatial.fir, self.post.input, self.post.fir
        self._take = bind(_take, self._sound, history, *filters, self._speech)
        self._take_spectrum = bind(spectra_of, history, FRAME, ANALYSIS, frame.spectrum)
        self._bark_sums = bark_sums(rate_hz)
        self._filled = 0
        self._jobs: list[Job] = []
        self.set_zones([seat.zone for seat in layout.seats])
        self._audio = True
        self.process(self._sound)  # so that no later block waits for numba
        self.frames = 0

    def set_zones(self, zones: Sequence[str]) -> None:
        """Each seat's zone. It decides whose speech counts as interference."""
        self._frame.outsiders[:] = np.array(zones)[:, None] != np.array(zones)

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
        speech, start = np.empty((len(self._speech), block.shape[1]), np.float32), 0
        while count := min(HOP - self._filled, block.shape[1] - start):
            self._sound[:, :count] = block[:, start : start + count]
            self._take(count, audio)
            speech[:, start : start + count] = self._speech[:, :count]
            start, self._filled = start + count, (self._filled + count) % HOP
            if not self._filled:
                self._analyse(audio)
        return speech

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
        self._method.update()
        self.frames += 1
        self._jobs += self.voiceprints.listen()
        if audio:
            self._jobs += self.spatial.learn()
            self.post.steer()


@kernel
def _take(
    sound: np.ndarray, history: Ring, spatial: Fir, between: Ring, post: Fir, speech: np.ndarray,
    count: int, audio: bool,
) -> None:  # fmt: skip
    """The first `count` samples of the sound, which give as many of the speech."""
    block, both = scratch((len(sound), count), np.float32), scratch((2, len(speech), count), np.float32)
    for microphone in range(len(sound)):
        copy(sound[microphone], block[microphone])
    write(history, block)
    if audio:
        filter_block(spatial, block, both[0])
        write(between, both[0])
        filter_block(post, both[0], both[1])
    for seat in range(len(speech)):
        copy(both[1, seat], speech[seat])
