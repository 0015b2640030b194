"""A slow job: how late does the played sound come back, how loud, and on which channels?

It works on one band, shifted down to a quarter of the rate. Feeds and microphones are whitened, so their
correlation is the paths plus noise of a known size, and every finding has an error bar.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from ...dsp.delay import arrivals, correlations
from ...layout.model import Layout

SLOWER = 4
BAND_START = 5 / 64  # of the rate: 1.25 to 5.25 kHz, above the road's rumble and the cue's tones
GROUPS = 16  # of bins, for whitening
MOMENT = 64  # slow samples, for evening out speech's loudness
LEAD, EARLY, POINTS = 8, 64, 128  # slow samples: before a path, in the part that is compared, in its FFT
BEFORE = EARLY + LEAD  # lags before no delay
FINE = 16  # lags tried for each slow sample
PATH_SPREAD = 0.3  # of one path's power, as people and seats move
NOISE_VARIANCE = 2.0 * (LEAD + EARLY)  # of a path's energy; the noise is measured, and not quite white
FLOOR_ERROR = 0.08 * (LEAD + EARLY)  # shared by all of a loudspeaker's paths
LEAST_EXPECTED = 1.0  # of a loudspeaker's best path; a fainter feed could not show a fault of 13 dB
REPEATS = 2.2  # of the noise, at lags before a feed was played
STEADY = 300.0  # a feed's loudest moment, over its middle one
SURE_ECHO = 6.0  # standard errors
SURE_PATHS = 1.5  # the worth of this many noiseless paths is needed to tell the channels apart
MORE_ALIKE = 0.15  # in the cosine between two patterns of the paths' sizes
SURE_MATCH, CLEARLY_BETTER = 0.65, 1.4  # two rows of seats may resemble each other by up to 0.5


@dataclass(frozen=True)
class Findings:
    """Gains are powers over the calibration's: one for each of `speakers`, then one for them all."""

    speakers: np.ndarray  # those that could be checked
    gains: np.ndarray
    errors: np.ndarray  # standard errors of the gains
    delay_samples: float | None = None  # None if no echo was found
    rotation: tuple[int, int] | None = None  # of playback and capture channels; None if it cannot be told
    match: float = 0.0  # correlation with the calibrated waveforms; a seat that was slid lowers it


class LoopCheck:
    """Holds only constants, so any thread may run it."""

    def __init__(self, layout: Layout, paths: np.ndarray) -> None:
        early = paths[..., : SLOWER * EARLY]
        self._paths = _band(early, SLOWER * POINTS)
        self._profiles = np.abs(fft.ifft(self._paths)[..., :EARLY]) ** 2
        self._playback = np.array([part.channel for part in layout.loudspeakers])
        self._capture = np.array([part.channel for part in layout.microphones])
        self._card = layout.audio.playback_channels, layout.audio.capture_channels

    def run(self, speakers: np.ndarray, feeds: np.ndarray, heard: np.ndarray, deaf: np.ndarray) -> Findings:
        """The feeds of these `speakers` end with `heard`, and start earlier by the longest delay."""
        lead, spare = divmod(feeds.shape[1] - heard.shape[1], SLOWER)
        lead += BEFORE
        points = 1024 * -(-(feeds.shape[1] + SLOWER * (BEFORE + 2)) // 1024)
        # Differences, or the rumble's cut ends would spread over the band.
        played, played_shape, filled = _whitened(np.diff(feeds), points)
        captured, captured_shape, _ = _whitened(np.diff(heard), points)
        length = heard.shape[1] // SLOWER // MOMENT * MOMENT
        captured = captured[:, :length]
        moments = np.abs(captured.reshape(len(heard), -1, MOMENT)) ** 2
        evening = (moments.mean(-1) + 1e-12).repeat(MOMENT, 1) ** -0.5

        starts = np.arange(lead, -1, -1)  # where the heard stretch begins in the feeds, lag by lag
        so_far = np.cumsum(np.abs(played) ** 2, 1, dtype=float)
        in_view = so_far[:, starts + length] - so_far[:, starts]
        in_view += 1e-4 * so_far[:, -1:] + 1e-30
        evened = fft.fft(captured * evening, played.shape[1])
        responses = correlations((feed.conj() * evened for feed in fft.fft(played)), -starts)
        responses /= np.sqrt(in_view)[:, None]

        # A relay's feed repeats what the microphones have just heard, which would pass for a path.
        own = (np.abs(responses[..., :BEFORE]) ** 2).mean(-1).max(1) < REPEATS
        # A burst over a faint feed rings through the whitening, and so does the word that set it off.
        levels = (np.abs(played[:, lead : lead + length].reshape(len(feeds), -1, MOMENT)) ** 2).mean(-1)
        own &= levels.max(1) < STEADY * np.median(levels, 1)
        if not own.any():
            return Findings(speakers[own], np.ones(1), np.full(1, np.inf))
        speakers, responses, in_view = speakers[own], responses[own], in_view[own]
        # A feed with gaps in its spectrum puts all its power into the rest of the band.
        played, played_shape = played[own], (played_shape * filled / filled.mean(1, keepdims=True))[own]

        # Energy finds the delay roughly, whatever the wiring and wherever the seats have been slid.
        rough = int(arrivals(responses, self._profiles[speakers].sum((0, 1)), LEAD).argmax())
        # A feed's noise depends on how its spectrum and its moments match what else was heard.
        before = (np.abs(responses[..., rough : rough + EARLY]) ** 2).mean(-1) + 1e-30
        floor = before.mean(0).clip(1) * before.mean(1, keepdims=True) / before.mean()
        window = slice(rough + EARLY, rough + BEFORE + EARLY)
        found = (np.abs(responses[..., window]) ** 2).sum(-1) / floor - (LEAD + EARLY)

        shape = (played_shape[:, None] / captured_shape).repeat(POINTS // GROUPS, -1)
        power = np.abs(played[:, starts[rough + BEFORE] :][:, :length]) ** 2
        expected = (np.abs(self._paths[speakers] * shape) ** 2).mean(-1) / floor
        expected *= (power @ evening.T) ** 2 / in_view[:, rough + BEFORE, None]
        gains, errors = _gains(found, expected * ~deaf)
        if found.sum() < SURE_ECHO * np.sqrt(found.size * NOISE_VARIANCE):
            return Findings(speakers, gains, errors)

        clear = (found - np.sqrt(NOISE_VARIANCE)).clip(0) / (found + LEAD + EARLY)
        if clear.sum() < min(SURE_PATHS, 0.7 * clear.size):
            return Findings(speakers, gains, errors, float(SLOWER * rough + spare))
        colour = np.exp(np.average(np.log(shape), (0, 1), clear))
        # Each path's size as found, and how large a path of size 1 would have been found.
        sizes = np.sqrt([clear * found.clip(0), expected / (self._profiles[speakers].sum(-1) + 1e-30)])
        rotation, match, lag = self._compare(speakers, responses[..., window], clear, colour, sizes)
        return Findings(speakers, gains, errors, SLOWER * (rough + lag - LEAD) + spare, rotation, match)

    def _compare(
        self,
        speakers: np.ndarray,
        responses: np.ndarray,
        clear: np.ndarray,
        colour: np.ndarray,
        sizes: np.ndarray,
    ) -> tuple[tuple[int, int], float, float]:
        """Try every rotation of the card's channels. Returns the best, its match and its lag."""

        def on_card(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
            card = np.zeros((*self._card, values.shape[-1]), np.complex64)
            card[np.ix_(self._playback[rows], self._capture)] = values
            return fft.fft2(card, axes=(0, 1))

        now = on_card(_unit(fft.fft(responses, POINTS)) * np.sqrt(clear)[..., None], speakers)
        then = on_card(_unit(self._paths * colour), np.arange(len(self._paths)))
        cross = fft.ifft2(now * then.conj(), axes=(0, 1)) / clear.sum()
        matches = np.abs(fft.ifft(cross, 4 * POINTS, norm="forward")[..., : 4 * 2 * LEAD]).max(-1)
        best = matches.argmax() if matches.max() > CLEARLY_BETTER * matches[0, 0] else 0
        if matches.flat[best] < SURE_MATCH:
            # Slid seats change every waveform, but a loudspeaker stays loudest at its own seat's microphones.
            every, calibrated = np.arange(len(self._paths)), np.sqrt(self._profiles.sum(-1, keepdims=True))
            found, unit = sizes[..., None]
            product, power = (
                fft.ifft2(on_card(a, speakers) * on_card(b, every).conj(), axes=(0, 1)).real
                for a, b in ((found * unit, calibrated), (unit**2, calibrated**2))
            )
            likeness = product / (np.linalg.norm(found) * np.sqrt(power.clip(1e-3 * power.max())))
            best = likeness.argmax() if likeness.max() > likeness[0, 0, 0] + MORE_ALIKE else 0
        playback, capture = np.unravel_index(best, self._card)
        match = float(matches[playback, capture])
        lag = np.abs(fft.ifft(cross[playback, capture], FINE * POINTS)[: FINE * 2 * LEAD]).argmax() / FINE
        return (int(playback), int(capture)), match, float(lag) if match > SURE_MATCH else LEAD


def _band(sound: np.ndarray, points: int) -> np.ndarray:
    first = round(BAND_START * points)
    return fft.rfft(sound, points)[..., first : first + points // SLOWER]


def _whitened(sound: np.ndarray, points: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The band as slow complex samples with a flat spectrum.

    Also, by group, the amplitude that was divided out and the power that is left: 1, or less in a gap.
    """
    groups = _band(sound, points).reshape(len(sound), GROUPS, -1)
    power = (np.abs(groups) ** 2).mean(-1)
    shape = np.sqrt(power + 0.003 * power.mean(1, keepdims=True) + 1e-12)
    flat = fft.ifft((groups / shape[..., None]).reshape(len(sound), -1))
    return flat, shape.astype(float), power / shape**2 + 1e-6


def _unit(spectra: np.ndarray) -> np.ndarray:
    return spectra / (np.linalg.norm(spectra, axis=-1, keepdims=True) + 1e-20)


def _gains(found: np.ndarray, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weighted least squares over (loudspeaker, microphone) energies."""
    noise_variance = NOISE_VARIANCE + 2 * found.clip(0)
    weights = expected / (NOISE_VARIANCE + 2 * expected + (PATH_SPREAD * expected) ** 2)
    sums = np.sum([weights * found, weights * expected, weights**2 * noise_variance], -1) + 1e-30
    sums[2] += (FLOOR_ERROR * weights.sum(1)) ** 2
    product, power, variance = np.c_[sums, sums.sum(1)]
    audible = np.r_[expected.max(1) > LEAST_EXPECTED, True]
    return product / power, np.where(audible, np.sqrt(variance) / power, np.inf)
