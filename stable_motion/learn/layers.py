"""The seeded layers that the networks are made of."""

from itertools import pairwise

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


class Silu(nn.Module):
    """x sigmoid(x), by way of tanh. ONNX Runtime up to 1.23 refuses the usual form in float64."""

    def forward(self, x: Tensor) -> Tensor:
        if x.dtype != torch.float64:
            return nn.functional.silu(x)
        half = 0.5 * x
        return half + half * torch.tanh(half)


def perceptron(sizes: list[int], generator: torch.Generator, gain: float) -> nn.Sequential:
    """Layers with SiLU between them, which start by giving 0. `gain` is that of the first."""
    layers: list[nn.Module] = [Layer(sizes[0], sizes[1], generator, gain, 0.5 * gain), Silu()]
    for inputs, outputs in pairwise(sizes[1:-1]):
        layers += [Layer(inputs, outputs, generator, 1.0), Silu()]
    return nn.Sequential(*layers, Layer(sizes[-2], sizes[-1], generator, 0.0))
