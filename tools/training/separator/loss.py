"""AMasker's loss: the target's error, the Bark spectrum's error and a contrastive term.

The mask's cross-entropy joins the target's term, because the engine reads masks as shares of power.
"""

import torch
from torch import nn
from torch.nn import functional

from amasker_vehicle.separation.dual_decoder import LATENT
from amasker_vehicle.separation.frames import BANDS, bark_sums
from tools.scenes.corpus import RATE_HZ

from .examples import Truth

ENOUGH = 3e-3  # an error this far under the mixture earns nothing more, which also bounds silent seats
WHITENING = 0.4  # between the plain signal-to-noise ratio, which the lowest bands rule, and one for each band
LOSS_WEIGHT = 0.3  # of a decibel by which a voice comes out too soft, against one of error
FAINT = 0.03  # of the mixture: a voice this soft counts half in that
CONTRAST_EVERY = 11  # shares no factor with the batch size, so it visits every seat
TEMPERATURE = 0.2


class Loss(nn.Module):
    def __init__(self, contrastive: bool) -> None:
        super().__init__()
        self.clean_encoder = nn.Linear(BANDS, LATENT)
        self.bark_sums = torch.from_numpy(bark_sums(RATE_HZ))
        self.priorities = torch.tensor([1.0, 0.6, 0.3, 0.03 * contrastive])
        self.usual = nn.Buffer(torch.ones(4))

    def forward(
        self, logits: torch.Tensor, target: torch.Tensor, interference: torch.Tensor, truth: Truth
    ) -> tuple[torch.Tensor, dict[str, torch.Tensor]]:
        by_output = logits.permute(2, 0, 1).contiguous().float().view(4, *truth.mask.shape)
        on_x, on_z, share = by_output[1:].sigmoid()
        power = truth.log_power.exp()
        weights = power * power.mean(0) ** -WHITENING
        error = (
            truth.ss
            + on_x * (on_x - 2 * truth.sx)
            + on_z * (on_z * truth.zz + 2 * (on_x * truth.zx - truth.sz))
        )
        bark, true_bark, whole = (
            ((part * power) @ self.bark_sums + 1e-9) ** 0.3 for part in (share, truth.interference, 1)
        )
        terms = {
            "target": _error_db(error.clamp(min=0) * weights, weights)
            + LOSS_WEIGHT * _loss_db(on_x * truth.sx + on_z * truth.sz, truth.ss, weights),
            "mask": functional.binary_cross_entropy_with_logits(by_output[0], truth.mask),
            "bark": _error_db((bark - true_bark) ** 2, whole**2),
            "contrast": self._contrast(target, interference, truth.mask.flatten(0, 1)),
        }
        # Each term is scaled by its own running mean, so that none swamps the others as they fall.
        values = torch.stack(list(terms.values()))
        self.usual.lerp_(values.detach(), 0.02)
        return (self.priorities * values / (self.usual + 1e-3)).sum(), terms

    def _contrast(self, target: torch.Tensor, interference: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """The target's latent vector must be nearer to the true target's than to the interference's."""
        clean = self.clean_encoder(mask[::CONTRAST_EVERY])
        target, interference, clean = (
            functional.normalize(vector.float())
            for vector in (target[::CONTRAST_EVERY], interference[::CONTRAST_EVERY], clean)
        )
        similarities = torch.cat([target @ clean.T, (target * interference).sum(1, keepdim=True)], 1)
        losses = -(similarities / TEMPERATURE).log_softmax(1).diagonal()
        speaking = mask[::CONTRAST_EVERY].mean(1) > 0.05
        return (losses * speaking).sum() / speaking.sum().clamp(min=1)


def _loss_db(passed: torch.Tensor, speech: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """For the least error, a voice that is in doubt is left out. But then the tracker never learns it."""
    passed, speech = ((part * weights).sum((0, 2)) / weights.sum((0, 2)) for part in (passed, speech))
    kept = (passed / (speech + 1e-6)).clamp(0, 1)
    return (speech / (speech + FAINT) * -20 * torch.log10(0.05 + 0.95 * kept)).mean()


def _error_db(error: torch.Tensor, mixture: torch.Tensor) -> torch.Tensor:
    return 10 * torch.log10(1 + error.sum((0, 2)) / (ENOUGH * mixture.sum((0, 2)))).mean()
