"""Networks that take a state and its one-hot route to a typical velocity, in mean speeds.

Each also gives `width` features, for the head of a flow.
"""

from copy import deepcopy

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from stable_motion.learn.forms import dot_plus
from stable_motion.learn.given import Given
from stable_motion.learn.layers import Layer
from stable_motion.learn.optimise import Rates
from stable_motion.learn.samples import Samples

_WAVES = 48  # Fourier features, of 1 to 22 radians a reach
_LEAST_PACE = 0.2  # of the mean speed, so that a slow start leaves no spot where a motion lingers


class FourierEncoder(nn.Module):
    def __init__(self, samples: Samples, width: int, generator: torch.Generator) -> None:
        super().__init__()
        dimension, routes = samples.dimension, samples.routes.size
        self.width = width
        self.waves = Layer(dimension, _WAVES, generator, dimension**0.5, 3.0)
        frequencies = self.waves.weight.data * torch.logspace(0.0, 1.35, _WAVES)
        self.waves.weight.data = _travelled(samples) @ frequencies
        self.first = Layer(_WAVES, width, generator, 1.4)
        self.linear = nn.Parameter(torch.randn(dimension, width, generator=generator))
        self.routes = nn.Parameter(0.3 * torch.randn(routes, width, generator=generator))
        self.second = Layer(width, width, generator, 1.4)
        self.heading = Layer(width, dimension, generator, 0.1)
        self.pace = Layer(width, 1, generator, 0.0)
        self.pace.bias.data -= 1.0

    def forward(self, x: Tensor, route: Tensor) -> tuple[Tensor, Tensor]:
        first = torch.addmm(self.first(torch.sin(self.waves(x))), x, self.linear)
        features = silu(self.second(silu(torch.addmm(first, route, self.routes))))
        heading = self.heading(features)  # apart from the pace, so that timing cannot bend the path
        pace = _LEAST_PACE + 3.0 * torch.sigmoid(self.pace(features))
        return heading * (pace / torch.sqrt(dot_plus(heading, heading, 0.1))), features

    def rates(self) -> Rates:
        waves = self.waves.weight
        return [([waves], 0.03), ([p for p in self.parameters() if p is not waves], 0.01)]


class GivenEncoder(nn.Module):
    """A copy of a user's network for each route."""

    def __init__(self, samples: Samples, network: Given) -> None:
        super().__init__()
        self.width = samples.dimension
        self.each = nn.ModuleList(deepcopy(network) for _ in range(samples.routes.size))

    def forward(self, x: Tensor, route: Tensor) -> tuple[Tensor, Tensor]:
        parts = [network(x) * route[:, i : i + 1] for i, network in enumerate(self.each)]
        typical = sum(parts[1:], parts[0])
        return typical, typical

    def rates(self) -> Rates:
        return [group for network in self.each for group in network.rates()]  # type: ignore[operator]


def _travelled(samples: Samples) -> Tensor:
    """A (d, d) map that keeps the directions in which the demonstrations move, and drops the rest.

    Fine waves along the others would only blur the pull back to the path.
    """
    tangents = nn.functional.normalize(torch.tensor(samples.flat()[1]))
    spread, axes = torch.linalg.eigh(tangents.T @ tangents)
    return (axes * (spread / spread[-1]).clamp(min=0.0) ** 0.25 @ axes.T).float()
