"""An end-of-line check: short chirps in one car, judged against the calibration of another of its kind."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, get_args

import numpy as np

from ..audio.device import Device
from ..audio.mixer import SIDES, read_controls
from ..audio.mixer_changes import changes, followed
from ..errors import OperationError
from ..layout.model import Layout
from . import faults, points
from .comparison import Differences, common_db, compare
from .loudness import SWEEP_DBA
from .measure import probe_each
from .model import NOMINAL_FULL_SCALE_DB_SPL, Calibration
from .player import Player
from .record import Record
from .response import Response
from .session import Session, unbroken

Kind = Literal["loudspeaker", "microphone"]
Code = Literal["dead", "swapped", "reversed", "weak", "loud", "misplaced", "mixer"]

# Two sound loudspeakers can be 4 dB apart, and two microphones 2 dB. Their mounting and the trim add to that.
TOLERANCES_DB: dict[Kind, float] = {"loudspeaker": 5.5, "microphone": 4.0}
COMMON_TOLERANCE_DB = 4.0
TREBLE_ALLOWANCE_DB = 4.0
DEAD_DB = -25.0  # crosstalk is heard even on an empty input
MISPLACED_M = 0.2  # more than a seat slides

_WHISPER = 10 ** (-20 / 20)  # under the caps even if the amplifier is 25 dB louder than the reference's
_DELAY_ALLOWANCE_S = 0.1
_NOISIEST_DBA = 55.0


@dataclass(frozen=True)
class Defect:
    code: Code
    message: str
    part: Kind | None = None  # None if it is the whole car's
    channel: int | None = None


@dataclass(frozen=True)
class Verdict:
    defects: list[Defect]
    loop_delay_ms: float | None = None
    levels_db: dict[Kind, dict[int, float | None]] = field(default_factory=dict)  # by channel


def verify(
    device: Device,
    layout: Layout,
    calibration: Calibration,
    tolerance_db: float | None = None,
    progress: bool = False,
) -> Verdict:
    """`tolerance_db` replaces every default one. Raises OperationError if the cabin is too noisy."""
    rate_hz = layout.audio.rate
    reference = [Response.of_paths(paths, rate_hz) for paths in calibration.microphone_paths]
    longest_delay_s = calibration.loop_delay_frames / rate_hz + _DELAY_ALLOWANCE_S

    def play(player: Player) -> Verdict:
        receivers = points.receivers(layout, {})
        session = Session(player, layout, receivers, calibration.full_scale_db_spl, longest_delay_s)
        probes = probe_each(session, partial(_probe, session, reference), progress)
        if any(probe.through_air for probe in probes):
            faults.check_clear(probes, session.background_in_words())
            verdict = _judge(layout, probes, reference, tolerance_db)
        else:
            causes = "the amplifier is off, the inputs are muted, or the card's delay is 0.1 s longer"
            verdict = Verdict([Defect("dead", f"no microphone heard any loudspeaker: {causes}")])
        background_dba = session.loudness.background_dbfs + (
            calibration.full_scale_db_spl or NOMINAL_FULL_SCALE_DB_SPL
        )
        if background_dba > _NOISIEST_DBA and any(defect.code == "dead" for defect in verdict.defects):
            raise OperationError(
                f"the cabin is too noisy to tell a dead part from a drowned one "
                f"({session.background_in_words()}); {faults.QUIETEN}"
            )
        return verdict

    return unbroken(device, layout, play)


def _judge(
    layout: Layout, probes: list[Response], reference: list[Response], tolerance_db: float | None
) -> Verdict:
    rate_hz = layout.audio.rate
    found = compare(probes, reference, rate_hz)
    delay_frames = found.late_frames + Response.lead_frames(rate_hz)
    everywhere_db = common_db(found.loudspeakers.level_db)
    defects = []
    if abs(everywhere_db) > (tolerance_db or COMMON_TOLERANCE_DB):
        message = (
            f"all sound is {everywhere_db:+.0f} dB from the reference; check the volume and the input gain"
        )
        defects.append(Defect("loud" if everywhere_db > 0 else "weak", message))
    else:
        everywhere_db = 0.0
    speakers = _Parts("loudspeaker", layout, found.loudspeakers, everywhere_db)
    microphones = _Parts("microphone", layout, found.microphones, 0.0)
    defects += [*speakers.defects(tolerance_db), *microphones.defects(tolerance_db)]
    levels_db = {parts.kind: parts.levels_db() for parts in (speakers, microphones)}
    return Verdict(defects, round(1000 * delay_frames / rate_hz, 2), levels_db)


def _probe(session: Session, reference: list[Response], channel: int) -> tuple[float, Response]:
    """The reference tells how loud to play, and a whisper first shows whether this car is louder."""
    index = [part.channel for part in session.layout.loudspeakers].index(channel)
    planned = session.loudness.amplitude(reference[index], SWEEP_DBA, index)
    whisper = session.chirp(channel, planned * _WHISPER)
    amplitude = min(planned, session.loudness.amplitude(whisper, SWEEP_DBA, index))
    return amplitude, session.chirp(channel, amplitude)


def fitted(record: Record, layout: Layout, verdict: Verdict) -> Record:
    """The reference with a sound car's own delay and levels, so that the level caps hold in that car."""
    speakers, microphones = (
        10 ** (np.array(list(verdict.levels_db[kind].values()), np.float32) / 20) for kind in get_args(Kind)
    )
    assert verdict.loop_delay_ms is not None
    return replace(
        record,
        loop_delay_frames=max(round(verdict.loop_delay_ms * layout.audio.rate / 1000), 0),
        microphone_paths=record.microphone_paths * np.outer(speakers, microphones)[..., None],
        ear_paths=record.ear_paths * speakers[:, None, None, None],
    )


def mixer_defects(layout: Layout, record: Record) -> list[Defect]:
    recorded = record.mixer or ()
    now = read_controls(layout.audio) if recorded else ()
    found = [str(change) for side in SIDES for change in changes(recorded, now, layout.audio, side)]
    names = {control.name for control in now}
    wanted = [control for side in SIDES for control in followed(recorded, layout.audio, side)]
    found += [f"{control} cannot be read" for control in wanted if control.name not in names]
    return [Defect("mixer", message) for message in dict.fromkeys(found)]


class _Parts:
    """The loudspeakers or the microphones. `common_db` is a change that has been reported for all of them."""

    def __init__(self, kind: Kind, layout: Layout, found: Differences, common_db: float) -> None:
        self.kind, self._found, self._common_db = kind, found, common_db
        parts = layout.loudspeakers if kind == "loudspeaker" else layout.microphones
        name = points.loudspeaker_name if kind == "loudspeaker" else points.microphone_name
        self._channels = [part.channel for part in parts]
        self._names = [name(layout, index) for index in range(len(parts))]

    def levels_db(self) -> dict[int, float | None]:
        levels_db = (None if np.isnan(db) else round(float(db), 1) for db in self._found.level_db)
        return dict(zip(self._channels, levels_db, strict=True))

    def defects(self, tolerance_db: float | None) -> Iterator[Defect]:
        if self._found.reversed.all():
            yield Defect("reversed", "every loudspeaker, or else every microphone, has its polarity reversed")
        for index, channel in enumerate(self._channels):
            for code, words in self._wrongs(index, tolerance_db or TOLERANCES_DB[self.kind]):
                yield Defect(code, f"{self._names[index]} {words}", self.kind, channel)

    def _wrongs(self, index: int, tolerance_db: float) -> Iterator[tuple[Code, str]]:
        found = self._found
        level_db, treble_db = (
            found.level_db[index] - self._common_db,
            found.treble_db[index] - self._common_db,
        )
        if not level_db > DEAD_DB:
            yield "dead", "is dead; check its cable, its power and the channel's number"
            return
        if found.wired_to[index] != index:
            yield "swapped", f"is where the layout has {self._names[found.wired_to[index]]}"
        if found.reversed[index] and not found.reversed.all():
            yield "reversed", "has its polarity reversed; exchange its two wires"
        if abs(level_db) > tolerance_db:
            yield "loud" if level_db > 0 else "weak", f"is {level_db:+.0f} dB from the reference"
        elif not treble_db > -tolerance_db - TREBLE_ALLOWANCE_DB:
            yield "weak", "has lost its treble; look for a cover over it, or a dead tweeter"
        if abs(found.late_m[index]) > MISPLACED_M:
            way = "farther off" if found.late_m[index] > 0 else "nearer"
            yield (
                "misplaced",
                (
                    f"sounds {100 * abs(found.late_m[index]):.0f} cm {way} than in the reference; check its "
                    "position, and any delay that is set for its channel"
                ),
            )
