"""The loss and the training loop."""

import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import max_pool1d, pad

from amasker_vehicle.hearing.bands import BANDS

from .examples import Example
from .network import TalkerNetwork

SEATS_IN_A_BATCH, HOPS_IN_A_STEP = 96, 100
LEARNING_RATE = 0.004
FALSE_SPEECH_COST, LOUD_SOUND_COST = 1.5, 5.0
ONSET_COST, ONSET_HOPS, SILENCE_HOPS = 3.0, 8, 20  # a first word is often the secret
SPEECH_WEIGHT, OWN_WEIGHT, REST_WEIGHT = 1.0, 2.0, 0.7
REPORT_S = 30.0


def loss_of(logits: Tensor, speaking: Tensor, shares: Tensor, weights: Tensor) -> Tensor:
    """Cross-entropy is least for the expected share, so a voice's mean level comes out unbiased."""
    labelled, label = ~speaking.isnan(), speaking.nan_to_num()
    lately = max_pool1d(
        pad(label.flatten(1).T[:, None], (ONSET_HOPS + SILENCE_HOPS - 1, 0), "replicate"), SILENCE_HOPS, 1
    )
    onset = label * (1 - lately[:, 0, : len(label)].T.view_as(label))
    # A loud sound that is not speech is rare, and the worst to mistake.
    loud = (weights * shares[..., BANDS:]).mean(-1).clamp(1, LOUD_SOUND_COST)
    cost = labelled * (label + (ONSET_COST - 1) * onset + FALSE_SPEECH_COST * loud * (1 - label))
    return torch.stack(
        [
            SPEECH_WEIGHT * cross_entropy(logits[..., 0], label, cost),
            OWN_WEIGHT * cross_entropy(logits[..., 1 : 1 + BANDS], shares[..., :BANDS], weights),
            REST_WEIGHT * cross_entropy(logits[..., 1 + BANDS :], shares[..., BANDS:]),
        ]
    )


def fit(network: TalkerNetwork, files: list[Path], minutes: float, save: Callable[[], None]) -> None:
    """For so many minutes of processor time. A batch is whole rides with one number of seats."""
    rng, by_seats = np.random.default_rng(0), defaultdict(list)
    examples = [Example(**np.load(path)) for path in files]
    for example in examples:
        by_seats[example.speaking.shape[1]].append(example)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02)
    start_s, reports, losses = time.process_time(), 0, []
    while (done := (time.process_time() - start_s) / 60 / minutes) < 1:
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(1.5 * (1 - done), 1, 0.2 + 40 * done)
        seats = examples[rng.integers(len(examples))].speaking.shape[1]
        rides = [
            by_seats[seats][i] for i in rng.integers(len(by_seats[seats]), size=SEATS_IN_A_BATCH // seats)
        ]
        batch, memory = [torch.from_numpy(np.stack(part, 1)) for part in zip(*rides, strict=True)], None
        for stretch in zip(*(part.split(HOPS_IN_A_STEP) for part in batch), strict=True):
            features, *truth = (part.float() for part in stretch)
            logits, memory = network(features, memory)
            loss, memory = loss_of(logits, *truth), memory.detach()
            optimiser.zero_grad()
            loss.sum().backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5)
            optimiser.step()
            losses.append(loss.detach())
        if time.process_time() - start_s > REPORT_S * (reports + 1):
            print(
                f"{done:.0%}: {len(losses)} steps, losses {torch.stack(losses).mean(0).numpy().round(4)}",
                flush=True,
            )
            reports, losses = reports + 1, []
            save()
    save()
