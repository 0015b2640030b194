"""Turns what each ear needs into noise at the loudspeakers.

Every loudspeaker plays its own noise, so powers add at an ear and no seat has a quiet spot.
"""

import hashlib
from typing import NamedTuple

import numpy as np

from ...dsp.fft import irfft, sine_window
from ...dsp.samples import add, copy
from ...hearing.bands import BANDS, EDGES_HZ, band_means, overlap_hz
from ...hearing.cover import a_weighted
from ...jit import bind, kernel, scratch
from ..cabin_model import CabinModel
from ..stage import Stage
from ..state import State

LARGEST_BOOST = 10.0  # of a band that a loudspeaker plays weakly, over its middle band
LARGEST_FEED_POWER = 0.05  # of full scale, which leaves 13 dB for the noise's peaks
SWEEPS = 3
PHASORS = np.exp(2j * np.pi * np.arange(256) / 256).astype(np.complex64)
PROBE_FADE_S = 0.02
DRAWN_BLOCKS = 16


class Loudspeakers(NamedTuple):
    to_ear: np.ndarray  # loudspeaker, ear, band
    of_ear: np.ndarray  # ear: the one that serves it
    own_gain: np.ndarray  # ear, band: from that one
    widths_hz: np.ndarray  # band


class Synthesiser(NamedTuple):
    to_bins: np.ndarray  # band, bin: from a density to a frame's power
    window: np.ndarray
    phases: np.ndarray  # random bytes
    tails: np.ndarray  # loudspeaker, sample


class Noise(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._state, self._key = (out := state.noise), state, state.inputs.noise_key
        timing, (speakers, block), self._to_ear = model.timing, out.feeds.shape, model.speaker_to_ear
        own = model.speaker_to_ear[model.speaker_of_ear, np.arange(2 * model.seats)]
        own = np.maximum(own, np.median(own, 1, keepdims=True) / LARGEST_BOOST) + 1e-30
        shared_hz = overlap_hz(EDGES_HZ, (np.arange(block + 2) - 0.5) * timing.rate_hz / (2 * block))
        shared_hz[:, [0, -1]] = 0
        window, to_bins = sine_window(2 * block), (2 * block**2 * shared_hz).astype(np.float32)
        self._leakage = _leakage(shared_hz, window, timing.rate_hz) / timing.blocks_per_step
        self._phases, self._most_a_block = np.zeros(DRAWN_BLOCKS * out.feeds.size, np.uint8), out.feeds.size
        self._used, self._draws, self._blocks = len(self._phases), 0, timing.blocks_per_step
        self._played, self._spared = np.zeros((speakers, BANDS)), np.zeros_like(out.spared_density)
        self._render = bind(
            _render, state.masker.need_density, state.probe.density, timing.decay(PROBE_FADE_S),
            np.zeros_like(own), state.media_presence.density, state.ducking.masker_shares,
            state.media_presence.room_pa2, model.own_safety_factor,
            Loudspeakers(model.speaker_to_ear, model.speaker_of_ear, own, shared_hz.sum(1)),
            Synthesiser(to_bins, window, self._phases, np.zeros_like(out.feeds)), self._spared, self._played,
            out.feeds,
        )  # fmt: skip

    def process(self) -> None:
        if self._used + self._most_a_block > len(self._phases):
            # A cryptographic stream: whoever could predict the noise could subtract it from a recording.
            self._draws, self._used = self._draws + 1, 0
            self._phases.data[:] = hashlib.shake_128(self._key + self._draws.to_bytes(8)).digest(
                len(self._phases)
            )
        self._used = self._render(self._used, self._state.output.gain, self._state.probe.despite_mute)

    def step(self) -> None:
        np.einsum("sb,seb->eb", self._played @ self._leakage, self._to_ear, out=self.out.step_density)
        np.divide(self._spared, self._blocks, out=self.out.spared_density)
        self._played[:] = self._spared[:] = 0


def _leakage(shared_hz: np.ndarray, window: np.ndarray, rate_hz: float) -> np.ndarray:
    """(band asked for, band heard): a frame this short blurs the narrow bands."""
    fine, points = 16, len(window)
    kernel_power = np.abs(np.fft.fft(window, fine * points)) ** 2
    kernel_power /= kernel_power.sum() * rate_hz / (fine * points)
    spread = np.array([np.roll(kernel_power, fine * k) for k in range(points // 2 + 1)])
    return shared_hz @ spread[:, : fine * points // 2 + 1] @ band_means(fine * points, rate_hz)


@kernel
def _render(
    masker: np.ndarray, probe_goal: np.ndarray, probe_decay: float, probe: np.ndarray, media: np.ndarray,
    shares: np.ndarray, room_pa2: np.ndarray, safety: np.ndarray, speakers: Loudspeakers,
    synthesiser: Synthesiser, spared: np.ndarray, played: np.ndarray, feeds: np.ndarray, used: int,
    output_gain: float, probe_only: bool,
) -> int:  # fmt: skip
    """Returns how many of the phases are used up."""
    need, density = scratch(masker.shape, np.float64), scratch(played.shape, np.float64)
    for ear in range(len(need)):
        for band in range(BANDS):
            level = probe_goal[ear, band] + probe_decay * (probe[ear, band] - probe_goal[ear, band])
            probe[ear, band] = level if level > 1e-15 else 0.0
            covered = min(media[ear, band], masker[ear, band])
            spared[ear, band] += covered
            need[ear, band] = shares[ear] * max(
                (masker[ear, band] - covered) * (not probe_only), probe[ear, band]
            )
        excess = safety[ear] * a_weighted(need[ear]) / room_pa2[ear]
        for band in range(BANDS if excess > 1 else 0):
            need[ear, band] /= excess
    rows = scratch((len(feeds),), np.int64)
    playing = rows[: share_out(need, speakers, density, rows)]
    add(density, output_gain**2, played)
    return synthesise(synthesiser, density, playing, used, feeds)


@kernel
def share_out(need: np.ndarray, speakers: Loudspeakers, density: np.ndarray, playing: np.ndarray) -> int:
    """Each loudspeaker adds what the others leave undone at its ears. Lists and counts those that play."""
    count = 0
    for speaker in range(len(density)):
        for ear in range(len(need)):
            if speakers.of_ear[ear] == speaker and need[ear].sum() > 0:
                playing[count] = speaker
                count += 1
                break
    wanted, others = scratch((BANDS,), np.float64), scratch((BANDS,), np.float64)
    for _ in range(SWEEPS):
        for speaker in playing[:count]:
            wanted.fill(0)
            density[speaker].fill(0)
            for ear in range(len(need)):
                if speakers.of_ear[ear] != speaker:
                    continue
                others.fill(0)
                for other in playing[:count]:
                    for band in range(BANDS):
                        others[band] += density[other, band] * speakers.to_ear[other, ear, band]
                for band in range(BANDS):
                    wanted[band] = max(
                        wanted[band], (need[ear, band] - others[band]) / speakers.own_gain[ear, band]
                    )
            power = 1e-30
            for band in range(BANDS):
                power += wanted[band] * speakers.widths_hz[band]
            for band in range(BANDS):
                density[speaker, band] = wanted[band] * min(LARGEST_FEED_POWER / power, 1.0)
    return count


@kernel
def synthesise(
    made: Synthesiser, density: np.ndarray, playing: np.ndarray, used: int, feeds: np.ndarray
) -> int:
    """Frames of these (loudspeaker, band) densities with random phases, overlapped by half."""
    block, power = feeds.shape[1], scratch((feeds.shape[1],), np.float32)
    spectra = scratch((len(playing), block + 1), np.complex64)
    frames = scratch((len(playing), 2 * block), np.float32)
    for row, speaker in enumerate(playing):
        power.fill(0)
        for band in range(BANDS):
            level = np.float32(density[speaker, band])
            for k in range(block):
                power[k] += level * made.to_bins[band, k]
        phases = made.phases[used + row * block :]
        for k in range(block):
            size, phasor = np.sqrt(power[k]), PHASORS[phases[k]]
            spectra[row, k] = complex(size * phasor.real, size * phasor.imag)
    if len(playing):
        irfft(spectra, frames)
    for speaker in range(len(feeds)):
        copy(made.tails[speaker], feeds[speaker])
    made.tails.fill(0)
    for row, speaker in enumerate(playing):
        feed, tail, falling = feeds[speaker], made.tails[speaker], made.window[block:]
        later = frames[row, block:]
        for n in range(block):
            feed[n] += made.window[n] * frames[row, n]
        for n in range(block):
            tail[n] = falling[n] * later[n]
    return used + len(playing) * block
