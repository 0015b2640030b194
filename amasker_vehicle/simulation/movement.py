"""Who changes their posture, and when."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from ..layout.model import Layout, Seat
from .pose import AHEAD, Pose
from .script import Turn

MOVE_S = 0.6
_TALKER_HOLDS_S = (1.5, 3.5)
_LISTENER_HOLDS_S = (3.0, 9.0)
_MIDDLE_M = 0.1  # somebody this near the car's middle has no side to lean to


@dataclass(frozen=True)
class Move:
    seat: str
    start_s: float
    pose: Pose
    seconds: float = MOVE_S


class Movement:
    """A seat that has any move starts upright. A move that interrupts another goes on from where that was."""

    def __init__(self, moves: Iterable[Move] = ()) -> None:
        self.moves = sorted(moves, key=attrgetter("start_s"))
        self._by_seat: dict[str, list[tuple[Move, Pose]]] = defaultdict(list)  # each with its first pose
        for move in self.moves:
            self._by_seat[move.seat].append((move, self._pose(move.seat, move.start_s)))

    def at(self, time_s: float) -> dict[str, Pose]:
        return {seat: self._pose(seat, time_s) for seat in self._by_seat}

    def _pose(self, seat: str, time_s: float) -> Pose:
        moves = self._by_seat[seat]
        if not (begun := bisect_right(moves, time_s, key=lambda each: each[0].start_s)):
            return AHEAD
        move, first = moves[begun - 1]
        if time_s >= move.start_s + move.seconds:
            return move.pose
        return first.towards(move.pose, np.sin(np.pi / 2 * (time_s - move.start_s) / move.seconds) ** 2)


def random_postures(layout: Layout, turns: Sequence[Turn], rng: np.random.Generator) -> Movement:
    """Everybody keeps one ordinary posture, but leaves it for a talker's during each of their turns."""
    moves = []
    for seat in layout.seats:
        listening = Pose.listening(rng)
        moves.append(Move(seat.name, 0, listening, 0))
        for start_s, end_s in _talking_spans(seat, turns):
            moves.append(Move(seat.name, start_s, talking_pose(layout, seat, rng)))
            moves.append(Move(seat.name, end_s, listening))
    return Movement(moves)


def random_movement(
    layout: Layout, turns: Sequence[Turn], seconds: float, rng: np.random.Generator
) -> Movement:
    """Everybody shifts every few seconds, and talkers do so further and more often, within their turns."""
    moves = []
    for seat in layout.seats:
        moves.append(Move(seat.name, 0, Pose.listening(rng), 0))
        quiet_s = rng.uniform(0, _LISTENER_HOLDS_S[1])
        for start_s, end_s in [*_talking_spans(seat, turns), (seconds, seconds)]:
            for time_s in _times_s(quiet_s, start_s, _LISTENER_HOLDS_S, rng):
                moves.append(Move(seat.name, time_s, Pose.listening(rng)))
            for time_s in _times_s(start_s, end_s, _TALKER_HOLDS_S, rng):
                moves.append(Move(seat.name, time_s, talking_pose(layout, seat, rng)))
            quiet_s = end_s
    return Movement(moves)


def talking_pose(layout: Layout, seat: Seat, rng: np.random.Generator) -> Pose:
    """A driver has to drive, and so keeps to an ordinary posture."""
    if seat.driver:
        return Pose.listening(rng)
    middle_m = np.mean([each.head for each in layout.seats], 0)
    inward_m = (middle_m - seat.head) @ seat.left
    return Pose.talking(rng, float(np.sign(inward_m)) * (abs(inward_m) > _MIDDLE_M))


def _talking_spans(seat: Seat, turns: Sequence[Turn]) -> list[tuple[float, float]]:
    """People settle just before they speak."""
    spans: list[tuple[float, float]] = []
    for turn in sorted((turn for turn in turns if turn.seat == seat.name), key=attrgetter("start_s")):
        start_s = max(turn.start_s - MOVE_S, spans[-1][1] if spans else 0)
        spans.append((start_s, turn.end_s))
    return spans


def _times_s(
    start_s: float, end_s: float, holds_s: tuple[float, float], rng: np.random.Generator
) -> Iterator[float]:
    while start_s < end_s:
        yield start_s
        start_s += rng.uniform(*holds_s)
