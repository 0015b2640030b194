"""Acoustic echo cancellation (AEC): takes all that the loudspeakers play out of the microphones."""

import math

import numpy as np

from ...dsp.lanes import LANES, lanes, load, padded, sum_of
from ...dsp.ring import Ring, read, write
from ...dsp.samples import copy, energy
from ...jit import bind, kernel, scratch
from ..cabin_model import CabinModel
from ..stage import Stage
from ..state import State
from .aec_filter import EchoFilter, cancel
from .media_echo import LeftOver, MediaPaths, add_left_over

DRIFT_PER_S = 0.005  # of a path's power
OPEN_CABIN_DRIFT = 5.0  # times that, while a door or a window is open
# A relay's feed correlates with the voice at the microphone, so a full step would learn to cancel the voice.
RELAYED_STEP = 0.15
EARLY_S = 0.008  # holds most of a path's energy
WATCH_STEPS = 4
SURE_JUMP, SURE_RELAYED_JUMP = 5.5, 8.0  # in standard errors; a held vowel resembles its own relay's echo


class Aec(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._model, self._state = (out := state.aec), model, state
        self._speakers, self._media = len(model.layout.loudspeakers), MediaPaths(model)
        self._filter = aec = EchoFilter.of(self._expected_paths(), self._speakers, model.timing)
        self._early = aec.paths[: self._speakers, :, :, : model.timing.blocks(EARLY_S)]
        self._marked = np.zeros(self._early.shape, np.float32)
        self._mark()
        self._watch = bind(_watch, aec, self._marked, out.playing, out.path_match)
        self._drift, self._steps = DRIFT_PER_S * model.timing.block_s, 0
        self._resets = self._checks = self._routes = 0
        self._cancel = bind(
            _cancel, aec, LeftOver.of(model), state.output.played, state.mixer.played, state.media.signals,
            model.is_reference.repeat(2), state.relay.feeds, state.noise.feeds, state.microphones.heard_pa,
            state.microphones.deaf, out.without_media_pa, out.cleaned_pa, out.residual_echo,
        )  # fmt: skip

    def process(self) -> None:
        jump = self._cancel(self._state.loop.delay_samples, self._drift)
        sure = abs(jump) > SURE_JUMP and (
            abs(jump) > SURE_RELAYED_JUMP or not self._state.relay.listening.any()
        )
        self.out.echo_jump = sure and (1 if jump > 0 else -1)

    def step(self) -> None:
        out, aec, state = self.out, self._filter, self._state
        opened = any(state.inputs.controls.vehicle.openings.values())
        self._drift = DRIFT_PER_S * self._model.timing.block_s * (OPEN_CABIN_DRIFT if opened else 1)
        np.less_equal(aec.silent_blocks[: self._speakers], len(aec.profile), out=out.playing)
        self._steps += 1
        if self._steps % WATCH_STEPS:
            return
        erle = self._watch()
        out.erle_db = 10 * math.log10(erle) if erle else None
        if any(state.ducking.playing.tolist()):
            self._media.follow_references(aec, state.media)
            signals = slice(self._speakers, self._speakers + len(out.media_paths))
            bins = out.media_paths.shape[-1]
            out.media_paths[:] = aec.learned_power(signals)[..., :bins]
            out.media_path_errors[:] = aec.uncertainty[signals, :, :bins]

    def adopt(self, result: object) -> None:
        """Follow what the other stages have made of it."""
        loop, routes, aec = self._state.loop, self._state.downlink_plan.routes, self._filter
        if loop.resets != self._resets:
            aec.start_again(slice(None), self._expected_paths())
            aec.fit.sums.fill(0)
        if loop.checks != self._checks:
            self._mark()
        if routes != self._routes:
            aec.replace_paths(slice(-1, None), self._far_end_path())
        self._resets, self._checks, self._routes = loop.resets, loop.checks, routes
        self._media.follow_references(aec, self._state.media)

    def _mark(self) -> None:
        """Remember the paths as they were checked."""
        in_band = self._early * self._filter.fit.inside.reshape(-1, 1, 1, 1, LANES)
        self._marked[:] = in_band / ((in_band**2).sum((1, 2, 3, 4, 5), keepdims=True) + 1e-20)
        self.out.path_match.fill(1)

    @property
    def _late_frames(self) -> int:
        return self._state.loop.delay_frames % self._model.layout.audio.decimation

    def _speaker_paths(self) -> np.ndarray:
        return self._model.echo_paths[self._late_frames] * self._state.loop.amplitudes[:, None, None]

    def _far_end_path(self) -> np.ndarray:
        paths, taps = self._speaker_paths(), self._state.downlink_plan.beamformer
        points = 2 ** int(np.ceil(np.log2(paths.shape[-1] + taps.shape[-1])))
        spectra = np.fft.rfft(paths, points) * np.fft.rfft(taps, points)
        return np.fft.irfft(spectra.sum(0, keepdims=True))[..., : paths.shape[-1]]

    def _expected_paths(self) -> np.ndarray:
        media = self._media.paths(self._late_frames, self._state.loop.amplitudes)
        far_end = [self._far_end_path()] if self._model.layout.call else []
        return np.concatenate([self._speaker_paths(), media, *far_end])


@kernel
def _cancel(
    aec: EchoFilter, left_over: LeftOver, feeds: Ring, media: Ring, signals: np.ndarray,
    is_reference: np.ndarray, relay: np.ndarray, noise: np.ndarray, heard: np.ndarray, deaf: np.ndarray,
    for_checks: Ring, cleaned: np.ndarray, residual: np.ndarray, delay_samples: float, drift: float,
) -> float:  # fmt: skip
    speakers, without_media = aec.fit.speakers, scratch(heard.shape, np.float32)
    references = scratch((len(aec.paths), heard.shape[1]), np.float32)
    read(feeds, delay_samples, references[:speakers])
    read(media, delay_samples, references[speakers:])
    for signal in range(len(is_reference)):
        if is_reference[signal]:
            copy(signals[signal], references[speakers + signal])
    for speaker in range(speakers):
        relayed, unrelated = energy(relay[speaker]), energy(noise[speaker]) + 1e-20
        aec.step_shares[speaker] = (unrelated + RELAYED_STEP * relayed) / (unrelated + relayed)
    jump = cancel(aec, heard, references, deaf, drift, without_media, cleaned, residual)
    write(for_checks, without_media)  # music is far from the plain noise that a check's error bars allow for
    if len(references) > speakers:
        add_left_over(left_over, aec, residual)
    return jump


@kernel
def _watch(aec: EchoFilter, marked: np.ndarray, playing: np.ndarray, matches: np.ndarray) -> float:
    """Matches the early paths with the marked ones. Returns the echo over its residual, or 0."""
    rows, microphones, width = aec.path_power.shape
    echo = residual = lanes(0)
    for row in range(rows):
        for microphone in range(microphones):
            for k in range(0, width, LANES):
                echo += load(aec.path_power, (row, microphone, k)) * load(aec.reference_power, (row, k))
                residual += load(aec.uncertainty, (row, microphone, k)) * load(aec.reference_power, (row, k))
    for speaker in range(len(marked) if playing.sum() else 0):
        match = lanes(0)
        for strip in range(aec.fit.first_bin // LANES, padded(aec.fit.end_bin) // LANES):
            for microphone in range(microphones):
                for early in range(2 * marked.shape[3]):
                    where = speaker, strip, microphone, early // 2, early % 2, 0
                    match += load(marked, where) * load(aec.paths, where)
        matches[speaker] = sum_of(match)
    return sum_of(echo) / sum_of(residual) if sum_of(residual) else 0.0
