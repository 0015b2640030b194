"""Table 1, figure 8, and words against level: one conversation, and the masker by itself."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from scipy import signal

from amasker_vehicle.hearing.bands import band_means
from amasker_vehicle.hearing.levels import dba
from amasker_vehicle.hearing.sii import sii
from amasker_vehicle.simulation.sounds import padded_for_fft
from tools.scenes.corpus import text_of

from .ideal import masker_for
from .listener import Passage, best_placed, passage
from .rides import RATE_HZ, Condition, Trial, outsiders, pink_noise, power_pa2
from .words import Said, Transcriber

# (window in ms, reshaped): the paper's WER
TABLE_1 = {
    (12, False): 0.041,
    (32, False): 0.043,
    (64, False): 0.136,
    (128, False): 0.844,
    (256, False): 0.959,
    (12, True): 0.979,
}
IN_THE_CAR = {"paper": "AMasker in the car", "adaptive": "ours in the car"}
DELAYS_MS = (0, 12, 24, 32, 48, 64, 128)
LEVELS_DB = (0, 5, 10, 15)  # A-weighted, over the voice at the ear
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


def _over_voice_db(heard: Passage) -> float:
    masker_dba, speech_dba = dba(padded_for_fft(np.array([heard.playback_pa, heard.speech_pa])), RATE_HZ)
    return float(masker_dba - speech_dba)


def _at_level(heard: Passage, over_voice_db: float) -> Said:
    gain = 10 ** ((over_voice_db - _over_voice_db(heard)) / 20)
    return replace(heard, playback_pa=gain * heard.playback_pa).heard()


class Maskers:
    def __init__(self, trials: list[Trial], recogniser: Transcriber) -> None:
        self._trials, self._recogniser = trials, recogniser
        self._in_car = cache(self._ride)
        turns = [turn for each in trials for talker in each.talk.talkers for turn in each.talk.scored(talker)]
        self._dry = [(text_of(turn.clip), turn.speech_pa(RATE_HZ)) for turn in turns]

    def _ride(self, masker: str) -> list[Passage]:
        """What the best placed outsider hears. The relay is off, so all of the playback is masker."""
        found = []
        for trial in self._trials:
            heard = trial.engine(masker, Condition(), relay=False)
            for talker in trial.talk.talkers:
                turns = trial.talk.scored(talker)
                _, outsider = best_placed(heard, turns, outsiders(talker))
                found += [passage(heard, turn, outsider) for turn in turns]
        return found

    def leakage(self) -> Iterator[list[str]]:
        ideal = [[(text, masker_for(speech, *kind)) for text, speech in self._dry] for kind in TABLE_1]
        played = [[(each.text, each.playback_pa) for each in self._in_car(masker)] for masker in IN_THE_CAR]
        rows = {_ideal_name(*kind): str(paper) for kind, paper in TABLE_1.items()}
        rows |= dict.fromkeys(IN_THE_CAR.values(), "")
        for (name, paper), count in zip(
            rows.items(), self._recogniser.count_all(ideal + played), strict=True
        ):
            yield [name, f"{count.error_rate:.2f}", paper, f"{count.recovered:.2f}"]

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
        for masker, name in {"pink": "pink noise", "paper": "AMasker", "adaptive": "ours"}.items():
            heard = self._in_car("adaptive" if masker == "pink" else masker)
            if masker == "pink":
                heard = [replace(each, playback_pa=pink_noise(each.speech_pa.shape, 0)) for each in heard]
            chosen_db = None if masker == "pink" else float(np.mean(list(map(_over_voice_db, heard))))
            groups = [[_at_level(each, level_db) for each in heard] for level_db in LEVELS_DB]
            shares = [count.recovered for count in self._recogniser.count_all(groups)]
            curves[name] = shares, chosen_db
            yield [
                name,
                *(f"{share:.2f}" for share in shares),
                "" if chosen_db is None else f"{chosen_db:.1f}",
            ]
        if plot:
            save_plot(curves, plot)


def save_plot(curves: dict[str, tuple[list[float], float | None]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((6, 3.6), layout="constrained")
    axes = figure.add_subplot(ylim=(0, 1), xticks=LEVELS_DB, ylabel="share of words overheard")
    axes.set_xlabel("masker over the voice at the outsider's ear, dB (A-weighted)")
    for (name, (shares, own_db)), marker in zip(curves.items(), "s^o", strict=True):
        (line,) = axes.plot(LEVELS_DB, shares, marker=marker, markersize=4, label=name)
        if own_db is not None:
            axes.axvline(own_db, color=line.get_color(), linestyle=":", linewidth=1.2)
    axes.plot([], [], ":", color="grey", label="the level that it chose")
    axes.legend(framealpha=1)
    axes.grid(axis="y", alpha=0.3)
    figure.savefig(path, dpi=100)
