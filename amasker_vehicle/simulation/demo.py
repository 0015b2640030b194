"""The demo's table and sound files. The demo itself is a study of a built-in scenario."""

import io
from collections import Counter
from pathlib import Path

import numpy as np
import soundfile

from ..files import write_atomically
from ..layout.model import SII_LIMITS
from .report.happenings import life
from .scenario.usual import private_zone
from .study.figures import seat_figures
from .study.rides import Study
from .study.summary import aligned

WAV_PEAK = 0.9
_TEXT = """This is a simulation: the real engine in a modelled car ({layout}) at {speed_kph:g} km/h.
The calibration {calibration}.
The conversation is in the zone {zone!r}. Talking: {talkers}.{life}

{table}

SII is the speech intelligibility index at the better ear, for the talker heard best:
0 is none of the speech and 1 is all of it. The aim outside the zone is at most {aim:.2f}.
Levels are at the louder ear, with privacy on.
At the end of each turn, the talker's status read: {verdicts}."""
_HEADINGS = (
    ("", "", "SII with", "SII with", "voice", "road", "masker", "loudest"),
    ("seat", "is", "privacy off", "privacy on", "dBA", "dBA", "dBA", "second dBA"),
)


def describe(study: Study) -> str:
    plan, layout = study.plan, study.plan.layout
    told = Counter(study.told(turn.seat, (turn.start_s, turn.end_s)).privacy for turn in plan.turns)
    measured = plan.sources.measure
    return _TEXT.format(
        layout=layout.name,
        speed_kph=plan.scenario.speed_kph,
        calibration="was measured with sweeps"
        if measured
        else "is the model's own, taken while it was empty",
        zone=private_zone(layout),
        talkers=", ".join(dict.fromkeys(turn.seat for turn in plan.turns)),
        life="".join(f"\nFrom {time_s:g} s: {words}." for time_s, words in life(plan)),
        table=aligned([*_HEADINGS, *(_row(study, seat) for seat in range(len(layout.seats)))], "<<>>>>>>"),
        aim=SII_LIMITS[layout.privacy.level],
        verdicts=", ".join(f"{verdict} ({count} of {told.total()})" for verdict, count in told.items()),
    )


def write_sounds(study: Study, folder: Path) -> None:
    """One gain serves every file, so that their loudness can be compared."""
    gain = WAV_PEAK / study.peak_pa
    for switch, ears in (("off", study.off), ("on", study.on)):
        for seat, sound_pa in zip(study.plan.layout.seat_names, ears.sound_pa, strict=True):
            sound = gain * sound_pa.astype(np.float32)
            write_wav(folder / f"{seat}-privacy-{switch}.wav", sound, ears.sound_rate_hz)


def write_wav(path: Path, ears: np.ndarray, rate_hz: int) -> None:
    wav = io.BytesIO()
    soundfile.write(wav, ears.T, rate_hz, "PCM_16", format="WAV")
    write_atomically(path, wav.getvalue())


def _row(study: Study, index: int) -> tuple[str, ...]:
    layout, on = study.plan.layout, study.on
    seat, turns = layout.seats[index], study.plan.turns
    if not (seat.occupied or seat.driver):
        role = "empty"
    else:
        role = "in the zone" if seat.zone == private_zone(layout) else "outside"
    # An empty seat has no links, but shows what somebody would hear there.
    spans = {
        talker: own
        for talker, name in enumerate(layout.seat_names)
        if talker != index and (own := [(turn.start_s, turn.end_s) for turn in turns if turn.seat == name])
    }
    siis = [
        f"{max(ears.mean_sii(talker, index, own) for talker, own in spans.items()):.2f}" if spans else "-"
        for ears in (study.off, on)
    ]
    voice_dba = max((on.levels_dba(talker, index, own)[0] for talker, own in spans.items()), default=None)
    figures = seat_figures(study, index)
    levels_dba = voice_dba, figures["road_dba"], figures["playback_dba"], figures["loudest_second_dba"]
    return seat.name, role, *siis, *("-" if dba is None else f"{dba:.0f}" for dba in levels_dba)
