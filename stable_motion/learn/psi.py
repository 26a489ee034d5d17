"""The maps psi of the learned certificates."""

import torch
from torch import Tensor, nn

from stable_motion.learn.layers import Layer, perceptron
from stable_motion.learn.optimise import Rates

COUPLINGS = 6
_COUPLING_WIDTH = 24
_ENCODER_WIDTH = 48


class Coupling(nn.Module):
    """Scales (by 1/e to e) and shifts the axes that are `moved`, by a function of the others."""

    moved: Tensor
    kept: Tensor

    def __init__(self, moved: Tensor, generator: torch.Generator) -> None:
        super().__init__()
        self.register_buffer("moved", moved)
        self.register_buffer("kept", 1.0 - moved[:, None], persistent=False)
        self.hidden = Layer(len(moved), _COUPLING_WIDTH, generator, 4.0, 2.0)
        self.scale = nn.Parameter(torch.zeros(_COUPLING_WIDTH, len(moved)))
        self.shift = nn.Parameter(torch.zeros(_COUPLING_WIDTH, len(moved)))

    def forward(self, x: Tensor) -> Tensor:
        units = self._units(x)
        return torch.addmm(x * self._factor(units), units, self.shift * self.moved)

    def inverse(self, z: Tensor) -> Tensor:
        units = self._units(z)
        return (z - units @ (self.shift * self.moved)) / self._factor(units)

    def _units(self, x: Tensor) -> Tensor:
        return torch.tanh(torch.addmm(self.hidden.bias, x, self.hidden.weight * self.kept))

    def _factor(self, units: Tensor) -> Tensor:
        return torch.exp(torch.tanh(units @ (self.scale * self.moved)))


class Couplings(nn.Sequential):
    """Invertible for any weights. Each pair of layers splits the axes anew and moves both."""

    def __init__(self, dimension: int, count: int, generator: torch.Generator) -> None:
        orders = [torch.randperm(dimension, generator=generator) for _ in range(count)]
        masks = [((orders[index // 2] + index) % 2).float() for index in range(count)]
        super().__init__(*(Coupling(mask, generator) for mask in masks))

    def inverse(self, z: Tensor) -> Tensor:
        for coupling in reversed(list(self)):
            z = coupling.inverse(z)  # type: ignore[operator]
        return z

    def rates(self) -> Rates:
        hidden = [p for name, p in self.named_parameters() if "hidden" in name]
        return [
            (hidden, 0.025),
            ([p for name, p in self.named_parameters() if "hidden" not in name], 0.005),
        ]


class Encoder(nn.Module):
    """No structure: the state, plus a network of it."""

    def __init__(self, dimension: int, generator: torch.Generator) -> None:
        super().__init__()
        sizes = [dimension, _ENCODER_WIDTH, _ENCODER_WIDTH, dimension]
        self.network = perceptron(sizes, generator, 4.0)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.network(x)  # type: ignore[no-any-return]

    def rates(self) -> Rates:
        return [(list(self.parameters()), 0.005)]
