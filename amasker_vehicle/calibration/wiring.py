"""Comparing when sounds arrived with the layout's distances, for the loop delay and for swapped channels.

A first arrival can be late, when a head or a seat hides the direct sound, but it cannot be early.
"""

import logging

import numpy as np

from ..errors import OperationError
from ..hearing.propagation import SOUND_SPEED_M_PER_S
from ..layout.model import Layout
from .points import Receiver, distances_m, ear_name, ear_positions_m, loudspeaker_name

log = logging.getLogger(__name__)

_SLACK_M = 0.06  # two positions, each wrong by 3 cm
_SURELY_EARLY_M = 0.11
_SURELY_MISPLACED_M = 0.2
_LEAST_EVIDENCE = 2.0  # in units of `_misfit`


def check_wiring(layout: Layout, receivers: list[Receiver], arrival_lags: np.ndarray) -> float:
    """The lag at which the cones move, from (loudspeaker, receiver) arrivals. Raises for a swap."""
    frames_per_m = layout.audio.rate / SOUND_SPEED_M_PER_S
    travelled_m = arrival_lags / frames_per_m
    expected_m = distances_m(layout, np.array([receiver.position_m for receiver in receivers]))
    cabin = np.array([receiver.ear is None for receiver in receivers])
    anchors = cabin if cabin.any() else ~cabin  # microphones at ears are placed by eye
    cones_m = start_m(travelled_m[:, anchors], expected_m[:, anchors])
    travelled_m -= cones_m
    if cabin.any():
        microphones = [receiver.name for receiver in receivers if receiver.ear is None]
        _check_cabin(layout, microphones, travelled_m[:, cabin], expected_m[:, cabin])
    _check_ears(layout, receivers, travelled_m, anchored=bool(cabin.any()))
    return float(cones_m * frames_per_m)


def start_m(travelled_m: np.ndarray, expected_m: np.ndarray) -> float:
    """Sorting makes this hold however the channels are mixed up. The shortest paths are the least hidden."""
    heard = np.isfinite(travelled_m)  # a partition can hide short paths too
    arrivals_m = np.sort(travelled_m[heard])
    shortest = -(-len(arrivals_m) // 3)
    return float(np.median(arrivals_m[:shortest] - np.sort(expected_m[heard])[:shortest]))


def _misfit(late_m: np.ndarray) -> np.ndarray:
    excess = (np.abs(np.nan_to_num(late_m)) / _SLACK_M - 1).clip(0)
    return np.minimum(excess, np.where(late_m < 0, 3, 1))


def _best_order(travelled_m: np.ndarray, expected_m: np.ndarray) -> tuple[np.ndarray, float]:
    """The row of the layout that each measured row fits, and the misfit that is left."""
    from scipy.optimize import linear_sum_assignment  # slow to load, and a well wired car never needs it

    misfits = _misfit(travelled_m[:, None] - expected_m).sum(-1)
    moving = 0.5 * (1 - np.eye(len(misfits)))  # a channel stays where it is unless the evidence says so
    rows, order = linear_sum_assignment(misfits + moving)
    return order, float(misfits[rows, order].sum())


def _check_cabin(
    layout: Layout, microphones: list[str], travelled_m: np.ndarray, expected_m: np.ndarray
) -> None:
    late_m = travelled_m - expected_m
    if not (late_m < -_SURELY_EARLY_M).any():
        return
    loudspeakers = [loudspeaker_name(layout, index) for index in range(len(layout.loudspeakers))]
    explanations = [
        (loudspeakers, *_best_order(travelled_m, expected_m)),
        (microphones, *_best_order(travelled_m.T, expected_m.T)),
    ]
    swaps = [
        ", ".join(
            f"{names[wired]} is where the layout has {names[meant]}"
            for wired, meant in enumerate(order)
            if wired != meant
        )
        for names, order, left in explanations
        if left < _misfit(late_m).sum() - _LEAST_EVIDENCE and left < min(e[2] for e in explanations) + 1
    ]
    if swaps:
        raise OperationError(
            f"swapped channels: {'; or else '.join(swaps)}; correct the cables or the layout's channels"
        )
    if np.nanmin(late_m) < -_SURELY_MISPLACED_M:
        loudspeaker, microphone = np.unravel_index(np.nanargmin(late_m), late_m.shape)
        log.warning(
            "%s is %.0f cm nearer to %s than the layout says; check both positions, and that the amplifier "
            "delays no channel more than another",
            loudspeakers[loudspeaker],
            -100 * np.nanmin(late_m),
            microphones[microphone],
        )


def _check_ears(layout: Layout, receivers: list[Receiver], travelled_m: np.ndarray, anchored: bool) -> None:
    to_ears_m = distances_m(layout, ear_positions_m(layout))
    measured_m = {r.ear: travelled_m[:, index] for index, r in enumerate(receivers) if r.ear}
    named = {receiver.ear: receiver.name for receiver in receivers}
    for (seat, side), arrivals_m in measured_m.items():
        late_m = arrivals_m[:, None, None] - to_ears_m
        if not anchored:
            late_m -= np.nanmedian(late_m, axis=0)
        errors_m = np.nanmean(np.abs(late_m).clip(0, 0.4), axis=0)
        best_seat, best_side = map(int, np.unravel_index(errors_m.argmin(), errors_m.shape))
        if best_seat != seat and errors_m[seat].min() > 2 * errors_m.min() + _SLACK_M:
            raise OperationError(
                f"swapped channels: {named[seat, side]} seems to be at "
                f"{ear_name(layout, (best_seat, best_side))}; move the microphone or correct --ears"
            )
        if side == 0 and (seat, 1) in measured_m:
            # The difference between two ears hardly depends on where the head is.
            agreement = (arrivals_m - measured_m[seat, 1]) * (to_ears_m[:, seat, 0] - to_ears_m[:, seat, 1])
            telling = np.abs(to_ears_m[:, seat, 0] - to_ears_m[:, seat, 1]) > _SLACK_M
            if telling.sum() >= 2 and np.mean(agreement[telling] < 0) > 0.7:
                raise OperationError(
                    f"swapped channels: {named[seat, 0]} and {named[seat, 1]} are the wrong way round; "
                    "--ears takes the left ear first, as the passenger has it"
                )
