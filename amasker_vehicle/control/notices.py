"""Refusals, notes and warnings, each with a stable code by which the page translates it."""

from collections.abc import Iterable
from typing import Any

from ..engine.status import Coded

TEXTS = {
    # Refusals.
    "own_seat_only": "this screen may change only {seat}",
    "own_seat_empty": "this screen may not mark its own seat as empty",
    "others_privacy": "this screen may not end or join the privacy of {seats}",
    "line_taken": "this screen may not take the {line} from {seats}",
    "driver_call": "the driver's screen may not take the call, unless its token has `may_call = true`",
    "driver_never_empty": "{seat} is the driver's seat, which is never empty",
    "no_line": "the layout has no [{line}] table, which says where its sound goes",
    "line_undecided": "{seats} have not let each other in; give the {line} to a seat, or accept first",
    "no_intercom": "{seat} is the driver's seat, to which the intercom leads",
    "would_expose": "nothing was done, because that would expose {seats}",
    "too_late": "nothing was done, because the request arrived after its deadline",
    # Notes on a change.
    "nobody_outside": "nobody is outside zone {zone}, so everybody can still follow it",
    "replies_audible": "replies from {seats} stay audible; turn on all of zone {zone} to hide them",
    "not_private": "not private now: {reason}",
    "nothing_to_mask": "nobody is outside zone {zone}, so there is nothing to mask",
    "muted": "the service is muted",
    "mute_lapsed": "the mute that {seat} set has ended, because it would expose a private seat",
    "newcomers_wait": "{seat} is private and stays hidden from {seats} until it accepts",
    "nobody_waiting": "nobody was waiting for {seats} to accept",
    "left_out": "the {line} leaves out {seats}, whom the zone has not let in",
    "line_held": "the {line} is still with {seats}",
    "line_open": "the {line}'s uplink is still open for {seats}",
    "shared_microphones": "{seats} may be heard too, on the microphones of {seat}",
    "after_call": "this takes effect for {seats} when the call ends",
    "occupancy_overruled": "a seat sensor or a voice overrules this for {seat}",
    # Warnings in the status.
    "openings": "people outside may hear through the open {openings}",
    "dose_high": "the service's sound has given {seats} half of the 80 dBA action value's daily dose",
    "dose_reached": "the service's sound has given {seats} a day's noise dose of 80 dBA; use privacy less",
    "recording": "every microphone is being recorded to {path}; `amasker-vehicle record off` stops it",
    "recording_with_call": (
        "every microphone, and any call, is being recorded to {path}; `amasker-vehicle record off` stops it"
    ),
    "recording_ended": "the recording in {path} has ended: {cause}",
    "recording_left": "an earlier recording of the cabin is still in {path}; delete it if it is not needed",
    "switches_unsaved": "cannot write {path} ({cause}), so a restart will lose the switches",
    "switches_unknown": (
        "the switches in {path} cannot be trusted ({cause}), so every seat was hidden from every other; "
        "`amasker-vehicle reset` returns to the layout's settings"
    ),
}


class _Notice(str):
    coded: Coded


def notice(code: str, **parameters: str | Iterable[str]) -> str:
    """English text that remembers its code, so it can go wherever a message goes."""
    values: dict[str, Any] = {key: v if isinstance(v, str) else list(v) for key, v in parameters.items()}
    text = _Notice(TEXTS[code].format_map({key: _in_words(key, value) for key, value in values.items()}))
    text.coded = Coded(code, values, str(text))
    return text


def coded(text: str) -> Coded:
    return text.coded if isinstance(text, _Notice) else Coded("other", {}, text)


def _in_words(key: str, value: str | list[str]) -> str:
    if key == "openings":  # such as window.rear_left
        value = [" ".join(reversed(opening.split(".", 1))) for opening in value]
    return value if isinstance(value, str) else ", ".join(value)
