"""Takes the service's own sound out of the microphones: a partitioned frequency-domain Kalman filter.

The filter's uncertainty is one number for each microphone, loudspeaker and bin, spread over the partitions
by the cabin's decay. That makes the update as cheap as NLMS, and still tells how much echo is left.
"""

import numpy as np

from . import echo_kernels, fourier
from .echo_fit import EchoFit
from .timing import Timing

FIRST_UNCERTAINTY = 0.5  # of a path's power: people and seats are not where they were in calibration
DRIFT_PER_S = 0.005  # of a path's power
ERROR_S = 0.012


class EchoCanceller:
    """Starts from (loudspeaker, microphone, tap) paths. Tap 0 follows the references with no delay.

    The last `media_rows` are not loudspeakers but media, each of which may play on many.
    """

    def __init__(self, paths: np.ndarray, timing: Timing, media_rows: int = 0) -> None:
        speakers, microphones, taps = paths.shape
        self._own = own = speakers - media_rows
        block, bins = timing.block, timing.block + 1
        parts = -(-taps // block)
        self._forward, inverse = fourier.forward(2 * block), fourier.inverse(2 * block)
        self._from_first_half, self._from_second_half = np.split(self._forward, 2)
        self._to_first_half, self._to_second_half = map(np.ascontiguousarray, np.split(inverse, 2, 1))
        self._filters = np.zeros((speakers, microphones, parts, 2, bins), np.float32)
        self._flat_filters = self._filters.reshape(speakers, microphones, parts, 2 * bins)
        self.path_power, self._uncertainty = np.zeros((2, speakers, microphones, bins), np.float32)
        self.replace_paths(slice(None), paths)
        power = (self._filters[:own] ** 2).sum(-2) + 1e-12
        profile = (power.sum((0, 1, 3)) / power.sum()) ** 0.7
        self._profile = (profile / profile.sum()).astype(np.float32)
        self._history = np.zeros((speakers, parts, 2, bins), np.float32)
        self.reference_power = np.zeros((speakers, bins), np.float32)
        self._references = np.zeros((speakers, 2 * block), np.float32)
        self._silent_blocks = np.full(speakers, parts + 2)
        self._heard_power = np.zeros(microphones)
        self._error_power = np.zeros((microphones, bins), np.float32)
        self._echoes = np.zeros((speakers, microphones, 2, bins), np.float32)
        self._echo = np.zeros((microphones, 2, bins), np.float32)
        self._blocks = 0
        self._drift, self._error_decay = DRIFT_PER_S * timing.block_s, timing.decay(ERROR_S)
        self._early_parts = timing.blocks(0.008)  # they hold most of a path's energy
        self.fit = EchoFit(speakers, own, timing)
        self.drift_boost = 1.0
        self.residual = np.zeros_like(self._error_power)  # the expected |FFT|² of a block's leftover echo
        self.mark()

    @property
    def playing(self) -> np.ndarray:
        """The rows whose sound is still in the air."""
        return self._silent_blocks <= len(self._profile)

    @property
    def removed_db(self) -> float | None:
        """How far under the echo the filter expects its leftover to be, or None if nothing plays."""
        if not self.residual.any():
            return None
        echo = (self.path_power * self.reference_power[:, None]).sum()
        return float(10 * np.log10(0.5 * echo / self.residual.sum()))

    def start_again(self, paths: np.ndarray) -> None:
        """Drop what has been learned, for paths of the same shape as the first."""
        self._load(slice(None), paths)
        self._uncertainty[:] = FIRST_UNCERTAINTY * self.path_power
        self.fit.forget()

    def replace_paths(self, rows: slice, paths: np.ndarray) -> None:
        """For rows that now stand for other sources."""
        self._load(rows, paths)
        power = (self._filters[rows] ** 2).sum((2, 3)) + 1e-12
        self.path_power[rows] = 0.5 * (power + power.mean(1, keepdims=True))
        self._uncertainty[rows] = FIRST_UNCERTAINTY * self.path_power[rows]

    def learn_afresh(self, rows: slice, power: np.ndarray) -> None:
        """For paths of which only a (microphone, bin) power is known."""
        self._filters[rows] = 0
        self.path_power[rows] = self._uncertainty[rows] = power

    def expect(self, rows: slice, power: np.ndarray, unknown: float) -> None:
        """Say how strong these paths are, and what share of that is at least still to be learned."""
        self.path_power[rows] = power
        self._uncertainty[rows] = np.maximum(self._uncertainty[rows], unknown * self.path_power[rows])

    def path_powers(self, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        """(row, microphone, bin): the power of the paths as learned, and of their likely error."""
        return np.einsum("smpck,smpck->smk", self._filters[rows], self._filters[rows]), self._uncertainty[
            rows
        ]

    def media_echo(self) -> np.ndarray:
        """The (microphone, sample) echo of the media in the last block."""
        echo = self._echoes[self._own :][self.playing[self._own :]].sum(0)
        return echo.reshape(len(echo), -1) @ self._to_second_half

    def mark(self) -> None:
        """Remember the paths as they are now."""
        self._marked = self._filters[: self._own, :, : self._early_parts] * self.fit.band
        self._marked_power = np.einsum("smpck,smpck->s", self._marked, self._marked) + 1e-20

    def since_mark(self) -> np.ndarray:
        """How much of each loudspeaker's marked paths is in the present ones: 1 if nothing has changed."""
        early = self._filters[: self._own, :, : self._early_parts]
        return np.einsum("smpck,smpck->s", early, self._marked) / self._marked_power

    def process(self, heard: np.ndarray, references: np.ndarray) -> np.ndarray:
        """(microphone, sample) less the echo of (loudspeaker, sample)."""
        parts = len(self._profile)
        playing = echo_kernels.take_references(references, self._references, self._silent_blocks, parts)
        if not len(playing):
            self.residual[:] = self.reference_power[:] = 0
            self.fit.forget()
            return heard
        self._blocks += 1
        newest = -self._blocks % parts
        echo_kernels.predict(
            self._references[playing] @ self._forward, playing, newest, self._history, self._filters,
            self._profile, self.reference_power, self._echoes, self._echo,
        )  # fmt: skip
        cleaned = self._echo.reshape(len(heard), -1) @ self._to_second_half
        echo_kernels.subtract(heard, self._error_decay, self._heard_power, cleaned)
        errors = (cleaned @ self._from_second_half).reshape(self._echo.shape)
        self.fit.process(errors, self._echoes, playing, self._error_power)
        echo_kernels.adapt(
            errors, playing, newest, self._history, self._filters, self._profile, self.reference_power,
            self._uncertainty, self.path_power, self.fit.misfit, self._drift * self.drift_boost,
            self._error_power, self._error_decay, self.residual,
        )  # fmt: skip
        # Cut off what has wrapped round in the filters. One loudspeaker at a time, in turn, is enough.
        if not newest:
            turn = self._flat_filters[playing[self._blocks // parts % len(playing)]].reshape(
                -1, len(self._to_first_half)
            )
            np.matmul(turn @ self._to_first_half, self._from_first_half, out=turn)
        return cleaned

    def _load(self, rows: slice, paths: np.ndarray) -> None:
        block, parts = len(self._from_first_half), self._filters.shape[2]
        padded = np.pad(paths, [(0, 0), (0, 0), (0, parts * block - paths.shape[-1])]).astype(np.float32)
        filters = self._filters[rows]
        filters[:] = (padded.reshape(-1, block) @ self._from_first_half).reshape(filters.shape)
