"""The flow-matching field that the SFMDS variants share.

The velocity at x is a typical velocity plus h_1, where dh/dtau = u(h, tau; x) carries the noise h_0
to the demonstrations' scatter about it. x is encoded once, and only a small head runs in the inner
steps. u(0, tau; x) = 0, so no noise gives exactly the typical velocity.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from stable_motion.learn.forms import TINY, dot_plus
from stable_motion.learn.layers import Layer

INNER_STEPS = 3
_HEAD_WIDTH = 24
_SCATTER = 0.2  # of the typical speed: the length of a typical h_0


class HalfSpace(NamedTuple):
    """The velocities v with normal.v + margin <= 0."""

    normal: Tensor  # (n, d), of length 1
    margin: Tensor  # (n, 1)

    def excess(self, velocity: Tensor) -> Tensor:
        return dot_plus(self.normal, velocity, self.margin)


class Flow(nn.Module):
    """The head. It works in units of the mean taught speed, on `width` features of the state."""

    def __init__(self, dimension: int, width: int, generator: torch.Generator) -> None:
        super().__init__()
        self.scatter = _SCATTER / dimension**0.5
        self.gates = Layer(width, _HEAD_WIDTH, generator, 0.3, 0.5)
        inward = torch.randn(INNER_STEPS, dimension, _HEAD_WIDTH, generator=generator)
        self.inward = nn.Parameter(inward / dimension**0.5)
        self.outward = nn.Parameter(torch.zeros(INNER_STEPS, _HEAD_WIDTH, dimension))

    def forward(
        self, typical: Tensor, features: Tensor, noise: Tensor, allowed: HalfSpace | None
    ) -> Tensor:
        """The velocity at tau = 1.

        With `allowed`, each inner step is projected so that the distance from that set falls at
        least linearly, and is 0 at tau = 1.
        """
        gates, h = torch.sigmoid(self.gates(features)), self._source(typical, noise)
        if allowed is not None:
            allowed = HalfSpace(allowed.normal, allowed.excess(typical))
            distance = torch.relu(allowed.excess(h))
        zero = h.new_tensor([0.0])  # with a bias, the product and its ReLU are one node
        for step in range(INNER_STEPS):
            units = gates * torch.relu(torch.addmm(zero, h, self.inward[step]))
            h = torch.addmm(h, units, self.outward[step] / INNER_STEPS)
            if allowed is not None:
                left = 1.0 - (step + 1) / INNER_STEPS
                wider = (
                    allowed._replace(margin=allowed.margin - left * distance) if left else allowed
                )
                h = h - torch.relu(wider.excess(h)) * allowed.normal
        return typical + h

    def matching_loss(
        self, typical: Tensor, features: Tensor, noise: Tensor, taught: Tensor
    ) -> Tensor:
        """Conditional flow matching, on straight paths from noise to the taught residuals."""
        start = self._source(typical, noise)
        way = taught - typical - start
        h = torch.stack([start + step / INNER_STEPS * way for step in range(INNER_STEPS)])
        u = (torch.sigmoid(self.gates(features)) * torch.relu(h @ self.inward)) @ self.outward
        return (u - way).square().mean() / self.scatter**2

    def _source(self, typical: Tensor, noise: Tensor) -> Tensor:
        """h_0. It shrinks with the typical speed, which it could otherwise cancel."""
        return noise * torch.sqrt(dot_plus(typical, typical, TINY, self.scatter**2))
