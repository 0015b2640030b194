"""The talker network. It is amasker_vehicle.engine.talkers.network, for whole rides and with gradients."""

import torch
from torch import Tensor, nn

from amasker_vehicle.engine.talkers.features import BY_BAND, FEATURES, FIRST_SCORE
from amasker_vehicle.engine.talkers.network import Weights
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
        outputs = self.out(torch.cat([together, remembered.view_as(together)], -1))
        speech, offsets, slopes = outputs.split([1, 2 * BANDS, 2 * BY_BAND], -1)
        by_band = features[..., :FIRST_SCORE].unflatten(-1, (BY_BAND, BANDS))
        followed = (slopes.unflatten(-1, (2, BY_BAND)) @ by_band).flatten(-2)
        return torch.cat([speech, offsets + followed], -1), memory

    def weights(self) -> Weights:
        layers: list[tuple[Tensor, Tensor]] = [(layer.weight, layer.bias) for layer in (self.alone, self.own)]
        from_input, from_memory, input_bias, memory_bias = self.memory.parameters()
        layers += [
            (self.cabin.weight, torch.zeros(WIDTH)),
            (from_input, input_bias),
            (from_memory, memory_bias),
        ]
        layers += [(self.out.weight, self.out.bias)]
        return Weights(*(torch.vstack([weight.T, bias]).detach().numpy() for weight, bias in layers))
