"""Table 1, figure 8, and words against level: one conversation, and the masker by itself."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from scipy import signal

from amasker_vehicle.hearing.bands import band_means
from amasker_vehicle.hearing.levels import dba
from amasker_vehicle.hearing.sii import sii
from amasker_vehicle.simulation.sounds import padded_for_fft
from amasker_vehicle.simulation.words import Recogniser

from .conversations import Talk
from .ideal import masker_for
from .listener import Passage, best_placed, joined, passages, text_in, total
from .rides import RATE_HZ, Condition, Trial, outsiders, pink_noise, power_pa2

# (window in ms, reshaped): the paper's WER
TABLE_1 = {
    (12, False): 0.041,
    (32, False): 0.043,
    (64, False): 0.136,
    (128, False): 0.844,
    (256, False): 0.959,
    (12, True): 0.979,
}
IN_THE_CAR = {"paper": "AMasker in the car", "steady": "steady in the car", "adaptive": "ours in the car"}
DELAYS_MS = (0, 12, 24, 32, 48, 64, 128)
LEVELS_DB = (0, 4, 8, 12, 16)  # A-weighted, over the voice at the ear
FRAME = 12 * RATE_HZ // 1000
SPEECH_RANGE_DB = 30


def _ideal_name(window_ms: int, reshape: bool) -> str:
    return f"M{'#' if reshape else '*'}, {window_ms} ms"


def short_time_sii(speech_pa: np.ndarray, masker_pa: np.ndarray) -> float:
    """The mean over the 12 ms frames that hold speech. An SII of long-term spectra cannot see a delay."""
    speech, masker = (
        signal.spectrogram(sound_pa, RATE_HZ, "hann", FRAME, FRAME // 2, detrend=False)[2].T
        for sound_pa in (speech_pa.astype(float), masker_pa.astype(float))
    )
    spoken = speech.sum(1) > np.percentile(speech.sum(1), 99) * 10 ** (-SPEECH_RANGE_DB / 10)
    to_bands = band_means(FRAME, RATE_HZ)
    return float(np.mean(list(map(sii, speech[spoken] @ to_bands, masker[spoken] @ to_bands))))


def _over_voice_db(masker_pa: np.ndarray, speech_pa: np.ndarray) -> float:
    return float(dba(padded_for_fft(masker_pa), RATE_HZ) - dba(padded_for_fft(speech_pa), RATE_HZ))


class Maskers:
    def __init__(self, trials: list[Trial], talks: list[Talk], recogniser: Recogniser) -> None:
        """The `talks` give the clean speech for the maskers that need no car."""
        self._trials, self._recogniser = trials, recogniser
        self._in_car = cache(self._ride)
        self._dry = [
            (text_in(turns), np.concatenate([turn.speech_pa(RATE_HZ) for turn in turns]))
            for talk in talks
            for talker in talk.talkers
            for turns in joined(talk.scored(talker))
        ]

    def _ride(self, masker: str) -> list[Passage]:
        """What the best placed outsider hears. The relay is off, so all of the playback is masker."""
        found = []
        for trial in self._trials:
            heard = trial.engine(masker, Condition(), relay=False)
            for talker in trial.talk.talkers:
                turns = trial.talk.scored(talker)
                found += passages(heard, turns, best_placed(heard, turns, outsiders(talker))[1])
        return found

    def leakage(self) -> Iterator[list[str]]:
        texts = [text for text, _ in self._dry]
        for (window_ms, reshape), paper in TABLE_1.items():
            sounds = [masker_for(speech, window_ms, reshape) for _, speech in self._dry]
            count = self._recogniser.count(sounds, texts, RATE_HZ)
            yield [
                _ideal_name(window_ms, reshape),
                f"{count.error_rate:.2f}",
                str(paper),
                f"{count.recovered:.2f}",
            ]
        for masker, name in IN_THE_CAR.items():
            count = total(each.words(self._recogniser, each.playback_pa) for each in self._in_car(masker))
            yield [name, f"{count.error_rate:.2f}", "", f"{count.recovered:.2f}"]

    def delay(self) -> Iterator[list[str]]:
        sounds = {
            _ideal_name(12, reshape): [(speech, masker_for(speech, 12, reshape)) for _, speech in self._dry]
            for reshape in (False, True)
        }
        for masker, name in IN_THE_CAR.items():
            sounds[name] = [(each.speech_pa, each.playback_pa) for each in self._in_car(masker)]
        for name, pairs in sounds.items():
            speech, masker_pa = map(np.concatenate, zip(*pairs, strict=True))
            indexes = [short_time_sii(speech, np.roll(masker_pa, ms * RATE_HZ // 1000)) for ms in DELAYS_MS]
            msr_db = 10 * np.log10(power_pa2(masker_pa) / power_pa2(speech))
            yield [name, *(f"{index:.2f}" for index in indexes), f"{msr_db:.1f}"]

    def levels(self, plot: Path | None) -> Iterator[list[str]]:
        """Each recorded masker is turned up or down afterwards, and the parked car's own noise stays."""
        curves = {}
        for masker, name in {
            "pink": "pink noise",
            "paper": "AMasker",
            "steady": "steady",
            "adaptive": "ours",
        }.items():
            heard = self._in_car("adaptive" if masker == "pink" else masker)
            sounds = [pink_noise(e.speech_pa.shape, 0) if masker == "pink" else e.playback_pa for e in heard]
            own_db = [
                _over_voice_db(sound, each.speech_pa) for sound, each in zip(sounds, heard, strict=True)
            ]
            shares = [
                total(
                    each.words(
                        self._recogniser, each.speech_pa + each.rest_pa + sound * 10 ** ((level_db - db) / 20)
                    )
                    for each, sound, db in zip(heard, sounds, own_db, strict=True)
                ).recovered
                for level_db in LEVELS_DB
            ]
            curves[name] = shares, None if masker == "pink" else float(np.mean(own_db))
            yield [
                name,
                *(f"{share:.2f}" for share in shares),
                "" if masker == "pink" else f"{np.mean(own_db):.1f}",
            ]
        if plot:
            save_plot(curves, plot)


def save_plot(curves: dict[str, tuple[list[float], float | None]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((6, 3.6), layout="constrained")
    axes = figure.add_subplot(ylim=(0, 1), xticks=LEVELS_DB, ylabel="share of words overheard")
    axes.set_xlabel("masker over the voice at the outsider's ear, dB (A-weighted)")
    for (name, (shares, own_db)), marker in zip(curves.items(), "s^Do", strict=True):
        (line,) = axes.plot(LEVELS_DB, shares, marker=marker, markersize=4, label=name)
        if own_db is not None:
            axes.axvline(own_db, color=line.get_color(), linestyle=":", linewidth=1.2)
    axes.plot([], [], ":", color="grey", label="the level that it chose")
    axes.legend(framealpha=1)
    axes.grid(axis="y", alpha=0.3)
    figure.savefig(path, dpi=100)
