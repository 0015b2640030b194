"""AMasker's loss: the target's error, the Bark spectrum's error and a contrastive term.

The mask's cross-entropy joins the target's term, because the engine reads masks as shares of power.
"""

import torch
from torch import nn
from torch.nn import functional

from amasker_vehicle.separation.frames import BANDS, bark_sums
from tools.scenes.corpus import RATE_HZ

from .examples import Truth
from .network import LATENT

ENOUGH = 3e-3  # an error this far under the mixture earns nothing more, which also bounds silent seats
WHITENING = 0.4  # between the plain signal-to-noise ratio, which the lowest bands rule, and one for each band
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
            "target": _error_db(error.clamp(min=0) * weights, weights),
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


def _error_db(error: torch.Tensor, mixture: torch.Tensor) -> torch.Tensor:
    return 10 * torch.log10(1 + error.sum((0, 2)) / (ENOUGH * mixture.sum((0, 2)))).mean()
