"""The card's mixer as a calibration records it. All that one file holds was measured at one setting."""

import logging
from dataclasses import replace

from ..audio.mixer import SIDES, Control, Side
from ..audio.mixer_changes import changes, followed, in_words
from ..errors import OperationError
from ..layout.model import Layout
from .points import EarChannels
from .record import Record

log = logging.getLogger(__name__)

HIGHEST_SETTING = (
    "The amplifier must be at the highest volume that it can ever be given: the level caps hold only up to "
    "the volume that is measured now. The test sounds start as a whisper."
)


def with_mixer(record: Record, layout: Layout, now: tuple[Control, ...], ears: EarChannels | None) -> Record:
    """For a call that measures paths, with these ears; or, with None, for one that finds the sensitivity."""
    recorded = record.mixer or ()
    sides: tuple[Side, ...] = SIDES if ears is not None and record.keeps_paths(layout, ears) else ("capture",)
    if found := [change for side in sides for change in changes(recorded, now, layout.audio, side)]:
        raise OperationError(
            f"{in_words(found)}, so the earlier measurements no longer hold; put it back, or start again "
            "with --fresh"
        )
    if ears is not None:
        _tell_of_limits(layout, now)
        return replace(record, mixer=now)
    if record.mixer is None and record.microphones_measured.any():
        return record  # nobody knows the mixer at which those paths were measured
    kept = [control for control in recorded if control.side == "playback"]
    return replace(record, mixer=(*kept, *(control for control in now if control.side == "capture")))


def _tell_of_limits(layout: Layout, controls: tuple[Control, ...]) -> None:
    if not (playback := followed(controls, layout.audio, "playback")):
        log.info("%r shows no mixer control, so the service has none to follow.", layout.audio.playback)
    below = [c.name for c in playback if c.highest_db is not None and min(c.values) < c.highest_db]
    if below:
        log.info("The card's %s can go higher; the service will undo any rise.", ", ".join(map(repr, below)))
