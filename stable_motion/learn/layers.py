"""The seeded layer that the networks are made of."""

import torch
from torch import Tensor, nn


class Layer(nn.Module):
    """An affine map. Weights start with a spread of `gain` / sqrt(inputs), biases of `offset`."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        generator: torch.Generator,
        gain: float,
        offset: float = 0.0,
    ) -> None:
        super().__init__()
        weight = torch.randn(inputs, outputs, generator=generator)
        self.weight = nn.Parameter(weight * (gain / inputs**0.5))
        self.bias = nn.Parameter(offset * torch.randn(outputs, generator=generator))

    def forward(self, x: Tensor) -> Tensor:
        return torch.addmm(self.bias, x, self.weight)
