"""A blind listening test: each masking sound over sentences of its own, as an outsider hears it."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, cycle, zip_longest
from pathlib import Path

import jinja2
import numpy as np

from ..control.rules import only_at, with_switches
from ..engine.controls import Controls
from ..errors import InputError
from ..files import write_atomically
from ..layout.model import Layout
from ..layout.sounds import sound_names
from .cabin import Cabin, exact_calibration
from .demo import WAV_PEAK, write_wav
from .ride import Scene, ride
from .scenario.usual import private_zone
from .script import Turn
from .speech import NORMAL_DBA, raised_by_db

PAGE = "blind-test.html"
NO_MASKER = "no masker"  # a hidden control
_LEAD_S, _PAUSE_S, _TAIL_S, _LONGEST_S = 1.5, 0.5, 0.5, 8.0
_MOST_SENTENCES = 2  # of a trial


@dataclass(frozen=True)
class Trial:
    sound: str
    sii: float
    heard_pa: np.ndarray  # ear, frame
    unmasked_pa: np.ndarray


def write_blind_test(
    layout: Layout, voices: Sequence[Sequence[Path]], speed_kph: float, seed: int, folder: Path
) -> Path:
    """The order is new each time, whatever the seed. No sentence comes twice, since it would be known."""
    sounds = [*sound_names(layout.sounds), None]
    random.SystemRandom().shuffle(sounds)
    clips = list(filter(None, chain(*zip_longest(*voices))))
    if not (each := min((len(clips) - 1) // len(sounds), _MOST_SENTENCES)):
        raise InputError(f"the blind test needs {len(sounds) + 1} recordings of speech, and has {len(clips)}")
    cabin = Cabin(layout, seed)
    level, *trials = (
        _trial(cabin, sound, clips[max(each * index - each + 1, 0) : each * index + 1], speed_kph, seed)
        for index, sound in enumerate([None, *sounds])
    )
    files = {"blind-level.wav": level.heard_pa}
    for number, trial in enumerate(trials, 1):
        files |= {f"blind-{number}.wav": trial.heard_pa, f"blind-{number}-unmasked.wav": trial.unmasked_pa}
    gain = WAV_PEAK / max(np.abs(sound_pa).max() for sound_pa in files.values())
    for name, sound_pa in files.items():
        write_wav(folder / name, gain * sound_pa, layout.audio.rate)
    page = jinja2.Template(Path(__file__).with_name(PAGE).read_text("utf-8"), autoescape=True)
    write_atomically(folder / PAGE, page.render(trials=trials).encode())
    return folder / PAGE


def _trial(cabin: Cabin, sound: str | None, clips: Sequence[Path], speed_kph: float, seed: int) -> Trial:
    layout, zone = cabin.layout, private_zone(cabin.layout)
    present = [seat for seat in layout.seats if seat.occupied or seat.driver]
    talkers = [seat.name for seat in present if seat.zone == zone]
    listener = min(present, key=lambda seat: (seat.zone == zone, not seat.driver)).name
    controls = only_at(Controls.from_layout(layout), private=talkers if sound else ())
    if sound:
        controls = with_switches(controls, layout.seat_names, sound=sound)
    turns: list[Turn] = []
    for talker, clip in zip(cycle(talkers), clips):
        start_s = turns[-1].end_s + _PAUSE_S if turns else _LEAD_S
        turns.append(Turn(talker, start_s, clip, NORMAL_DBA + raised_by_db(speed_kph), longest_s=_LONGEST_S))
    scene = Scene(turns[-1].end_s + _TAIL_S, turns, controls, speed_kph, seed=seed)
    heard = ride(cabin.occupied(), exact_calibration(cabin), scene)
    heard_pa, playback_pa = heard.heard_pa(listener), heard.playback_pa[layout.seat_names.index(listener)]
    sii = max(heard.sii(turn.seat, listener) for turn in turns)
    return Trial(sound or NO_MASKER, sii, heard_pa, heard_pa - playback_pa)
