"""The talker network. Seats share their weights and meet only in a maximum, so it fits any layout."""

import torch
from torch import Tensor, nn

from amasker_vehicle.engine.talkers.features import BY_BAND, FEATURES, FIRST_SCORE
from amasker_vehicle.hearing.bands import BANDS

WIDTH = 48


class TalkerNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.alone = nn.Linear(FEATURES, WIDTH)
        self.own, self.cabin = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH, bias=False)
        self.memory = nn.GRU(WIDTH, WIDTH)
        self.out = nn.Linear(2 * WIDTH, 1 + 2 * BANDS + 2 * BY_BAND)

    def forward(self, features: Tensor, memory: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """From (hop, ride, seat, feature), the logits of speech and of the two shares of each band."""
        alone = self.alone(features).relu()
        together = (self.own(alone) + self.cabin(alone.amax(2, keepdim=True))).relu()
        remembered, memory = self.memory(together.flatten(1, 2), memory)
        return self.logits(features, together, remembered.view_as(together)), memory

    def logits(self, features: Tensor, together: Tensor, remembered: Tensor) -> Tensor:
        """A band's shares also follow its own features, as steeply as the moment calls for."""
        speech, offsets, slopes = self.out(torch.cat([together, remembered], -1)).split(
            [1, 2 * BANDS, 2 * BY_BAND], -1
        )
        leading = [-1] if features.dim() == 2 else features.shape[:-1]
        by_band = features[..., :FIRST_SCORE].reshape(*leading, BY_BAND, BANDS)
        followed = (slopes.reshape(*leading, 2, BY_BAND) @ by_band).reshape(*leading, 2 * BANDS)
        return torch.cat([speech, offsets + followed], -1)


class OneHop(nn.Module):
    """As the engine runs it: (seat, feature) to probabilities and shares."""

    def __init__(self, network: TalkerNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, features: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        network = self.network
        alone = network.alone(features).relu()
        together = (network.own(alone) + network.cabin(alone.amax(0, keepdim=True))).relu()
        remembered = network.memory(together.unsqueeze(0), memory.unsqueeze(0))[1].squeeze(0)
        return network.logits(features, together, remembered).sigmoid(), remembered
