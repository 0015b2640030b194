"""Checks of the layout and of the files that go with it."""

from collections.abc import Iterator
from pathlib import Path

from ...audio.mixer import CARD_BACKENDS, SIDES, read_controls
from ...audio.mixer_changes import correction
from ...errors import InputError
from ...layout.advice import warnings
from ...layout.model import Layout
from ...layout.vehicle import Vehicle
from ...resources import resource
from ...separation.models import load_models, read_model
from ..settings import Settings
from .finding import Finding


def check_layout(layout: Layout) -> Iterator[Finding]:
    advice = [Finding("layout", "warning", warning) for warning in warnings(layout)]
    yield from advice or [Finding("layout", "ok", f"{layout.name} is valid")]


def check_calibration(layout: Layout, path: Path | None, backend: str) -> Iterator[Finding]:
    if path is None:
        yield Finding("calibration", "warning", "not checked; give --calibration FILE")
        return
    try:
        settings = Settings.load(layout, path, backend)
    except InputError as error:
        yield Finding("calibration", "problem", str(error))
        return
    yield from (Finding("sensitivity", "warning", warning) for warning in settings.warnings)
    if backend in CARD_BACKENDS:
        yield _judge_mixer(settings)
    calibration = settings.calibration
    yield Finding("provenance", "ok", f"the calibration is {calibration.provenance}")
    pairs = zip(layout.seat_names, calibration.ears_measured, strict=True)
    if calibration.full_scale_db_spl is None:
        yield Finding("calibration", "problem", "the sensitivity is unknown; run `calibrate --meter`")
    elif estimated := [name for name, measured in pairs if not measured]:
        text = f"the ears of {', '.join(estimated)} are estimated; measure them with `calibrate --ears`"
        yield Finding("calibration", "warning", text)
    else:
        yield Finding("calibration", "ok", "it fits the layout, and every ear is measured")


def _judge_mixer(settings: Settings) -> Finding:
    audio = settings.layout.audio
    now = read_controls(audio)
    if not settings.mixer:
        if now:
            return Finding("mixer", "warning", "the calibration has not recorded it; run `calibrate` again")
        return Finding("mixer", "ok", "the card has none")
    corrections = [correction(settings.mixer, now, audio, side) for side in SIDES]
    if changed := [each.warning for each in corrections if each.warning]:
        exact = all(each.exact for each in corrections)
        return Finding("mixer", "warning" if exact else "problem", "; ".join(changed))
    if missing := {control.name for control in settings.mixer} - {control.name for control in now}:
        return Finding("mixer", "warning", f"{min(missing)!r} was calibrated, but cannot be read now")
    return Finding("mixer", "ok", "it is set as calibrated")


def check_models() -> Iterator[Finding]:
    try:
        load_models()
        read_model(resource("models") / "warnings.npz")
        read_model(resource("models") / "talkers.npz")
    except InputError as error:
        yield Finding("models", "problem", str(error))
    else:
        yield Finding("models", "ok", "they load, and match their checksums")


def check_signals(vehicle: Vehicle) -> Iterator[Finding]:
    from ...vehicle.decoder import Decoder
    from ...vehicle.feed import check_installed

    try:
        check_installed(vehicle)
        faults = Decoder(vehicle).faults
    except InputError as error:
        faults = [str(error)]
    yield from (Finding("signals", "warning", fault) for fault in faults)
    if not faults:
        yield Finding("signals", "ok", "every mapped signal can be read")
