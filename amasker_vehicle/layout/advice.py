"""What is allowed in a layout, but will work badly or looks like a slip."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from pathlib import Path

from .explain import in_words
from .model import Layout, Limits, Seat, Transducer
from .names import fold

FAR_MICROPHONE_M = 0.6
FAR_LOUDSPEAKER_M = 0.4
# A rear door's loudspeaker is often a little nearer to the front seat than to its own.
CLEARLY_NEARER_M = 0.25
TOUCHING_M = 0.1
UNEVEN_HEADS_M = 0.5
# Ordinary speech needs a masker of 65 to 70 dBA in the next row.
LOW_CAP_DBA = 70
LONG_PERIOD_MS = 5
SPEECH_BAND_HZ = 400, 5000  # nine tenths of the SII


def warnings(layout: Layout) -> list[str]:
    return [
        *_zones(layout),
        *_reach(layout),
        *_assignment("microphone", layout.microphones, layout.seats),
        *_assignment("loudspeaker", layout.loudspeakers, layout.seats),
        *_bands(layout),
        *_spacing(layout),
        *_axes(layout.seats),
        *_settings(layout),
    ]


def _zones(layout: Layout) -> Iterator[str]:
    if len({seat.zone for seat in layout.seats}) == 1:
        yield "Every seat is in one zone, so nobody is masked until a seat moves to another."
    for seat in layout.seats:
        partners = [other for other in layout.seats if other.zone == seat.zone and other.occupied]
        if seat.private and (audible := [other.name for other in partners if not other.private]):
            yield f"{seat.name} starts private, but replies from {in_words(audible)} stay audible."


def _reach(layout: Layout) -> Iterator[str]:
    def beyond(parts: Sequence[Transducer], limit_m: float) -> list[str]:
        return [
            seat.name
            for seat in layout.seats
            if all(math.dist(seat.head, part.position) > limit_m for part in parts if seat.name in part.seats)
        ]

    if far := beyond(layout.microphones, FAR_MICROPHONE_M):
        yield (
            f"No microphone is within {FAR_MICROPHONE_M} m of {in_words(far)}, so quiet speech there may be "
            "missed or taken for a neighbour's. Mount one in the roof ahead of the head."
        )
    if far := beyond(layout.loudspeakers, FAR_LOUDSPEAKER_M):
        yield (
            f"No loudspeaker is within {FAR_LOUDSPEAKER_M} m of {in_words(far)}, so a masker meant for there "
            "is loud in the whole cabin. Headrest loudspeakers keep it local."
        )


def _assignment(kind: str, parts: Sequence[Transducer], seats: Sequence[Seat]) -> Iterator[str]:
    for part in parts:
        distances_m = {seat.name: math.dist(seat.head, part.position) for seat in seats}
        nearest = min(distances_m, key=distances_m.__getitem__)
        if min(distances_m[name] for name in part.seats) > distances_m[nearest] + CLEARLY_NEARER_M:
            yield (
                f"The {kind} on channel {part.channel} belongs to {in_words(part.seats)}, but is much "
                f"nearer to {nearest}. Check its seat and its position."
            )
    for one, other in combinations(seats, 2):
        if one.zone != other.zone and all((one.name in p.seats) == (other.name in p.seats) for p in parts):
            yield (
                f"{one.name} and {other.name} are in different zones but share every {kind}, so privacy "
                f"between them will be poor. Give each a {kind} of its own."
            )


def _bands(layout: Layout) -> Iterator[str]:
    low_hz, high_hz = SPEECH_BAND_HZ
    for part in layout.loudspeakers:
        if part.band_hz and (part.band_hz[0] > low_hz or part.band_hz[1] < high_hz):
            yield (
                f"The loudspeaker on channel {part.channel} does not play all of {low_hz} to {high_hz} Hz, "
                "so it cannot hide speech by itself. Write a woofer and its tweeter as one loudspeaker, "
                "with a [loudspeakers.tweeter] table."
            )


def _spacing(layout: Layout) -> Iterator[str]:
    for microphone, loudspeaker in product(layout.microphones, layout.loudspeakers):
        if math.dist(microphone.position, loudspeaker.position) < TOUCHING_M:
            yield (
                f"The microphone on channel {microphone.channel} is within {TOUCHING_M} m of the loudspeaker "
                f"on channel {loudspeaker.channel}, whose echo may drown speech or clip."
            )
    for one, other in combinations(layout.microphones, 2):
        if one.position == other.position:
            yield (
                f"The microphones on channels {one.channel} and {other.channel} have the same position. "
                "Measure each, because their spacing tells where a voice comes from."
            )


def _axes(seats: Sequence[Seat]) -> Iterator[str]:
    by_name = {fold(seat.name): seat for seat in seats}
    pairs = [(seat, by_name.get(name.replace("left", "right"), seat)) for name, seat in by_name.items()]
    mirrored = any(left.head[1] <= right.head[1] for left, right in pairs if left is not right)
    driver = next(seat for seat in seats if seat.driver)
    heights_m = [seat.head[2] for seat in seats]
    signs = {
        "a left seat is not to the left of its right one": mirrored,
        "the driver is not in the front row": any(seat.head[0] > driver.head[0] + 0.5 for seat in seats),
        "the heads are at very different heights": max(heights_m) - min(heights_m) > UNEVEN_HEADS_M,
    }
    if seen := [sign for sign, holds in signs.items() if holds]:
        yield f"The axes may be mixed up: {in_words(seen)}. Positions are [forward, left, up]."


def _settings(layout: Layout) -> Iterator[str]:
    limits, usual = layout.limits, Limits()
    if limits.driver_dba > usual.driver_dba:
        yield f"The driver's cap is above the usual {usual.driver_dba:g} dBA, so sirens are harder to hear."
    if min(limits.driver_dba, limits.passenger_dba) < LOW_CAP_DBA:
        yield f"With a cap under {LOW_CAP_DBA} dBA, ordinary speech will often be too loud to hide."
    if 1000 * layout.audio.period_frames > LONG_PERIOD_MS * layout.audio.rate:
        yield f"Periods longer than {LONG_PERIOD_MS} ms make the masker late for the start of each sentence."
    if layout.vehicle and layout.vehicle.dbc and not Path(layout.vehicle.dbc).exists():
        yield f"vehicle.dbc is {layout.vehicle.dbc!r}, which does not exist, so CAN cannot be decoded."
