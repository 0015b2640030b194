"""The file that lists measured impulse responses."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
import soxr
from pydantic import BeforeValidator, Field, model_validator

from ..errors import InputError
from ..layout.audio import MOST_CHANNELS
from ..layout.model import Layout
from ..layout.names import resolve
from ..layout.rules import MOST_SEATS
from ..layout.table import Table
from ..layout.values import Text, listed
from .response_files import LONGEST_S, MOST_FILE_CHANNELS, read_together
from .user_files import FileName, Names, Number, blaming, load_tables

UNUSED = "-"
_MOST_FILES = 2 * (MOST_CHANNELS + MOST_SEATS) * MOST_SEATS

Source = str | int  # a seat's mouth, or a playback channel


class Entry(Table):
    file: Annotated[
        tuple[FileName, ...], BeforeValidator(listed), Field(min_length=1, max_length=MOST_FILE_CHANNELS)
    ]
    mouth: Text | None = None
    loudspeaker: Text | None = None  # its playback channel, or its name
    to: Names = Field((), max_length=MOST_FILE_CHANNELS)
    gain_db: Number | None = Field(None, ge=-120, le=120)
    zero_s: Number | None = Field(None, ge=0, le=LONGEST_S)

    @property
    def label(self) -> str:
        return self.file[0] if len(self.file) == 1 else f"{self.file[0]} with the other files"

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if (self.mouth is None) == (self.loudspeaker is None):
            raise ValueError(
                'give either mouth = "SEAT" or loudspeaker = CHANNEL, as the source of the sound'
            )
        return self


class Listing(Table):
    version: Literal[1]
    responses: tuple[Entry, ...] = Field(min_length=1, max_length=_MOST_FILES)


@dataclass(frozen=True)
class Response:
    entry: Entry
    source: Source
    receivers: list[int]  # as in cabin.Received
    taps: np.ndarray  # receiver, tap: at the card's rate


def load_responses(path: Path, layout: Layout) -> list[Response]:
    listing, responses = load_tables(Listing, path, "a list of responses"), []
    names, taken = _receiver_names(layout), set()
    for index, entry in enumerate(listing.responses):
        with blaming(f"{path}: responses.{index}"):
            response = _read(entry, layout, names)
            for receiver in response.receivers:
                if (response.source, receiver) in taken:
                    raise InputError(f"the path from this source to {names[receiver]} is given twice")
                taken.add((response.source, receiver))
        responses.append(response)
    return responses


def _receiver_names(layout: Layout) -> list[str]:
    ears = [f"{seat}.{side}" for seat in layout.seat_names for side in ("left", "right")]
    return [*(f"microphone.{microphone.channel}" for microphone in layout.microphones), *ears]


def _source(entry: Entry, layout: Layout) -> Source:
    if entry.mouth is not None:
        return resolve(entry.mouth, layout.seat_names, "seat")
    known = {part.name: part.channels for part in layout.loudspeakers if part.name}
    known |= {str(channel): (channel,) for part in layout.loudspeakers for channel in part.channels}
    channel, *others = known[resolve(str(entry.loudspeaker), known, "loudspeaker channel")]
    if others:
        raise InputError(
            f"{entry.loudspeaker} has its woofer on channel {channel} and its tweeter on {others[0]}; "
            "measure each, and give its channel"
        )
    return channel


def _read(entry: Entry, layout: Layout, names: list[str]) -> Response:
    source = _source(entry, layout)
    to = [resolve(name, [*names, UNUSED], "receiver") for name in entry.to] or names
    sound, rate_hz = read_together([Path(name) for name in entry.file])
    if sound.shape[1] != len(to):
        wanted = f"`to` names {len(to)}" if entry.to else f"the layout has {len(to)} microphones and ears"
        raise InputError(
            f"{entry.label} has {sound.shape[1]} channels, but {wanted}; "
            f'name each in `to`, such as "{names[0]}", "{names[-1]}" or "{UNUSED}" for none'
        )
    used = [channel for channel, name in enumerate(to) if name != UNUSED]
    if not used:
        raise InputError("`to` names no microphone or ear")
    if silent := [to[channel] for channel in used if not sound[:, channel].any()]:
        raise InputError(f'{entry.label} is silent for {silent[0]}; put "{UNUSED}" in its place in `to`')
    margin = rate_hz // 50  # for the resampler's ringing
    padded = np.pad(sound[:, used].astype(float), [(0, margin), (0, 0)])
    taps = soxr.resample(padded, rate_hz, layout.audio.rate).T * rate_hz / layout.audio.rate
    return Response(entry, source, [names.index(to[channel]) for channel in used], taps)
