"""The maps psi of the learned certificates."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from stable_motion.learn.layers import Layer, perceptron
from stable_motion.learn.optimise import Rates

COUPLINGS = 6
_COUPLING_WIDTH = 24
_ENCODER_WIDTH = 48


class Coupling(nn.Module):
    """Shifts the axes that are `moved` by a function of the others: x + tanh(x W + b) S."""

    moved: Tensor
    kept: Tensor

    def __init__(self, moved: Tensor, generator: torch.Generator) -> None:
        super().__init__()
        self.register_buffer("moved", moved)
        self.register_buffer("kept", 1.0 - moved[:, None], persistent=False)
        self.hidden = Layer(len(moved), _COUPLING_WIDTH, generator, 4.0, 2.0)
        self.shift = nn.Parameter(torch.zeros(_COUPLING_WIDTH, len(moved)))

    def forward(self, x: Tensor, units: Tensor | None = None) -> Tensor:
        return torch.addmm(x, self.units(x) if units is None else units, self.shift * self.moved)

    def inverse(self, z: Tensor) -> Tensor:
        return torch.addmm(z, self.units(z), self.shift * -self.moved)

    def units(self, x: Tensor) -> Tensor:
        return torch.tanh(torch.addmm(self.hidden.bias, x, self.hidden.weight * self.kept))

    def pull_back(self, gradient: Tensor, units: Tensor) -> Tensor:
        """From a gradient by the output to that by the input."""
        inner = (gradient @ (self.shift * self.moved).T) * (1.0 - units * units)
        return torch.addmm(gradient, inner, (self.hidden.weight * self.kept).T)


class Couplings(nn.Sequential):
    """Invertible for any weights. Each pair of layers splits the axes anew and moves both.

    They keep volumes, which leaves V's level sets free to take any shape. Layers that scale as well
    would more than double psi's share of a step.
    """

    def __init__(self, dimension: int, count: int, generator: torch.Generator) -> None:
        orders = [torch.randperm(dimension, generator=generator) for _ in range(count)]
        masks = [((orders[index // 2] + index) % 2).float() for index in range(count)]
        super().__init__(*(Coupling(mask, generator) for mask in masks))

    def inverse(self, z: Tensor) -> Tensor:
        for coupling in reversed(list(self)):
            z = coupling.inverse(z)  # type: ignore[operator]
        return z

    def linearised(self, x: Tensor) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
        """psi(x), and what takes a gradient by that to one by x. Autograd cannot be exported."""
        tape: list[tuple[Any, Tensor]] = []
        for coupling in self:
            tape.append((coupling, coupling.units(x)))  # type: ignore[operator]
            x = coupling(x, tape[-1][1])

        def pull_back(gradient: Tensor) -> Tensor:
            for coupling, units in reversed(tape):
                gradient = coupling.pull_back(gradient, units)
            return gradient

        return x, pull_back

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
