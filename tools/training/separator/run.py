"""A training run of a given length, which shows its progress and resumes from its checkpoint."""

import io
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import torch
from tqdm import tqdm

from amasker_vehicle.files import write_atomically

CHECKPOINT_EVERY_S = 30
WARM_UP_STEPS = 100
DECAY_SHARE = 0.8


class Length(NamedTuple):
    minutes: float
    steps: int | None = None  # when given, it counts in place of the time


class Run:
    def __init__(
        self, model: torch.nn.Module, checkpoint: Path, length: Length, learning_rate: float
    ) -> None:
        self.steps, self._learning_rate = 0, learning_rate
        self._model, self._checkpoint, self._length = model, checkpoint, length
        self._optimiser = torch.optim.AdamW(
            model.parameters(), betas=(0.9, 0.98), weight_decay=0.02, fused=True
        )
        self._spent_s = 0.0
        self._losses: dict[str, float] = {}
        if checkpoint.exists():
            saved = torch.load(checkpoint)
            model.load_state_dict(saved["model"])
            self._optimiser.load_state_dict(saved["optimiser"])
            self._spent_s, self.steps = saved["spent_s"], saved["steps"]

    @property
    def _done(self) -> float:
        minutes, steps = self._length
        return min(self.steps / steps if steps else self._spent_s / (60 * minutes), 1)

    def __iter__(self) -> Iterator[int]:
        """One turn for each step that is left."""
        start_s, saved_s = time.monotonic() - self._spent_s, self._spent_s
        shape = "{l_bar}{bar}| {remaining} left{postfix}"
        with tqdm(None, self._checkpoint.stem, 1, initial=self._done, bar_format=shape, mininterval=2) as bar:
            while self._done < 1:
                yield self.steps
                self._spent_s = time.monotonic() - start_s
                bar.set_postfix(step=self.steps, refresh=False, **self._losses)
                bar.update(self._done - bar.n)
                if self._spent_s > saved_s + CHECKPOINT_EVERY_S or self._done == 1:
                    saved_s = self._spent_s
                    self._save()

    def learn(self, loss: torch.Tensor, /, **shown: torch.Tensor) -> None:
        self.steps += 1
        pace = min(self.steps / WARM_UP_STEPS, (1 - self._done) / DECAY_SHARE, 1)
        for group in self._optimiser.param_groups:
            group["lr"] = self._learning_rate * pace
        self._optimiser.zero_grad()
        loss.backward()
        if torch.nn.utils.clip_grad_norm_(self._model.parameters(), 1.0).isfinite():
            self._optimiser.step()
        for name, value in shown.items():
            self._losses[name] = 0.99 * self._losses.get(name, value.item()) + 0.01 * value.item()

    def _save(self) -> None:
        content = io.BytesIO()
        states = {"model": self._model.state_dict(), "optimiser": self._optimiser.state_dict()}
        torch.save(states | {"spent_s": self._spent_s, "steps": self.steps}, content)
        write_atomically(self._checkpoint, content.getvalue())


def fast_arithmetic() -> torch.autocast:
    """bfloat16 where the CPU has it; elsewhere it would be emulated, and slower."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())
