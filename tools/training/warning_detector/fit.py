"""The loss and the training loop."""

import time
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch.nn import functional

from amasker_vehicle.engine.monitor.warnings.analysis import SETTLING_STRIDES
from amasker_vehicle.engine.monitor.warnings.network import LAGS

from .car import HOPS
from .network import Trained
from .rides import DUE, MISNAMED, QUIET, SOUNDING
from .tones import Random

STREAMS, STRETCH_HOPS = 12, 128
MOST_ODDS = 8.0  # of drawing a ride that is all false alarms, over one with none
WINDOWS_HOPS = (30, 5, 30)  # a warning of each kind is heard in time if any of these hops says so
EARLY_HOPS, EARLY_WEIGHT = (14, 5, 14), 0.3  # and it is better still if one of so many does
# For one hop, against a warning that is missed.
FALSE_ALARM_WEIGHT, LATE_WEIGHT, MISNAMED_WEIGHT = 0.6, 0.03, 0.015


def _stretches(rng: Random, rides: list[np.ndarray], odds: np.ndarray) -> Iterator[tuple]:
    """Ride after ride, each moved by a few bins so that no line is learned by its place."""
    start = STRETCH_HOPS * int(rng.integers(HOPS // STRETCH_HOPS))
    while True:
        number, shift = rng.choice(len(rides), p=odds / odds.sum()), rng.integers(-3, 4)
        ride = np.asarray(rides[number])
        for first in range(start, HOPS, STRETCH_HOPS):
            hops = np.arange(first - sum(LAGS), first + STRETCH_HOPS).clip(0)
            counted = hops[sum(LAGS) :, None] >= SETTLING_STRIDES
            labels = np.where(counted, ride["labels"][first : first + STRETCH_HOPS], 255)
            yield np.roll(ride["by_bin"][hops], shift, 1), ride["place"][hops], labels, number
        start = 0


def loss_of(
    scores: torch.Tensor, earlier: torch.Tensor, labels: torch.Tensor, softness: float
) -> torch.Tensor:
    """Scores are (ride, hop, kind). A soft maximum lets every hop of a warning learn at first."""
    whole = torch.cat([earlier, scores], 1)
    windows = [
        whole[..., kind].unfold(1, hops, 1)[:, -scores.shape[1] :] for kind, hops in enumerate(WINDOWS_HOPS)
    ]

    def missed(lengths_hops: tuple[int, ...]) -> torch.Tensor:
        parts = [window[..., :hops] for window, hops in zip(windows, lengths_hops, strict=True)]
        best = [(part * (part / softness).softmax(2).detach()).sum(2) for part in parts]
        return functional.softplus(-torch.stack(best, 2))

    late = missed(WINDOWS_HOPS) * ((labels == DUE) + LATE_WEIGHT * (labels == SOUNDING))
    late += missed(EARLY_HOPS) * EARLY_WEIGHT * (labels == DUE)
    false = functional.softplus(scores) * (
        FALSE_ALARM_WEIGHT * (labels == QUIET) + MISNAMED_WEIGHT * (labels == MISNAMED)
    )
    return (late + false).sum() / len(scores)


def fit(
    network: Trained, rides: list[np.ndarray], steps: int, rng: Random, pace: float, save: Callable[[], None]
) -> None:
    """A `pace` under 1 scales the learning rates, for a network that is already trained.

    Most rides soon teach nothing, so one that comes near to a false alarm is drawn more often.
    """
    matrices: list = [*network.filters, network.memory.weight_ih_l0, network.memory.weight_hh_l0]
    others = [weights for weights in network.parameters() if not any(weights is m for m in matrices)]
    optimisers = [
        torch.optim.Muon(matrices, 0.012 * pace, weight_decay=0.03),
        torch.optim.AdamW(others, 0.004 * pace, weight_decay=0),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            each, lambda step: min((step + 1) / 30, 1, 1.6 * (1 - step / steps))
        )
        for each in optimisers
    ]
    odds = np.full(len(rides), 2.0)
    streams = [_stretches(rng, rides, odds) for _ in range(STREAMS)]
    state, earlier, losses = None, torch.zeros(STREAMS, STRETCH_HOPS, len(WINDOWS_HOPS)), []
    for step in range(steps):
        by_bin, place, labels, numbers = (
            torch.from_numpy(np.array(part)) for part in zip(*map(next, streams), strict=True)
        )
        scores, state = network(by_bin.float().mul_(1 / 255), place / 255, state)
        softness = max(20 * (1 - 10 * step / steps), 1) if pace == 1 else 1
        loss = loss_of(scores, earlier, labels, softness)
        network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
        # The state runs on from one ride into the next, so the network learns to listen for hours.
        kept = torch.from_numpy(rng.random((1, STREAMS, 1)) > 0.03)
        state, earlier = tuple(part.detach() * kept for part in state), scores.detach()
        nearest = (earlier.sigmoid() * (labels == QUIET)).amax((1, 2)).numpy()
        odds[numbers] += 0.25 * (1 + MOST_ODDS * nearest - odds[numbers])
        losses.append(loss.item())
        if (step + 1) % 250 == 0 or step + 1 == steps:
            save()
            print(
                f"step {step + 1}: loss {np.mean(losses[-250:]):.3f}, {time.process_time():.0f} s", flush=True
            )
