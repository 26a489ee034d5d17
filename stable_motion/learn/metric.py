"""Contraction metrics M(x) = T(x)'T(x), and the rates at which a step contracts in them."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from stable_motion.learn.forms import dot
from stable_motion.learn.layers import perceptron
from stable_motion.learn.optimise import Rates

_WIDTH = 48
_LOG_SCALE = 1.5
_FLOOR = 0.005
_PROBE = 2e-3


class Metric(nn.Module):
    """M = exp(2 s) (0.005 I + W'W / |W|^2), with |s| < 1.5, and s and W from a network.

    So T's singular values lie between 0.016 and 4.5 for any weights, and it cannot collapse.
    W starts as `root`. The network may see more `inputs` than the state, such as a route.
    """

    root: Tensor
    floor: Tensor

    def __init__(self, root: Tensor, inputs: int, generator: torch.Generator) -> None:
        super().__init__()
        self.dimension = len(root)
        self.network = perceptron([inputs, _WIDTH, _WIDTH, root.numel() + 1], generator, 4.0)
        self.register_buffer("root", root * (self.dimension**0.5 / root.norm()))
        self.register_buffer("floor", _FLOOR * torch.eye(self.dimension), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        """(n, d, d) for (n, inputs)."""
        scale, entries = self.network(x).split([1, self.dimension**2], dim=1)
        entries = entries + self.root.flatten()
        root = (entries / torch.sqrt(dot(entries, entries) + 1e-12)).reshape(-1, *self.root.shape)
        size = torch.exp(2.0 * _LOG_SCALE * torch.tanh(scale))
        return size[:, :, None] * (root.transpose(1, 2) @ root + self.floor)

    def rates(self) -> Rates:
        return [(list(self.parameters()), 0.01)]


def contraction_rates(jacobian: Tensor, before: Tensor, after: Tensor, dt: float) -> Tensor:
    """The (n, d) rates, fastest first, at which a step over dt draws neighbours together.

    They are -log(sigma) / dt for the singular values sigma of T(F(x)) F'(x) T(x)^-1, so the last
    is the worst over all small d of -log(|T(F(x)) (F(x + d) - F(x))| / |T(x) d|) / dt.
    """
    root = torch.linalg.cholesky_ex(before).L
    carried = torch.linalg.solve_triangular(root, jacobian.transpose(1, 2), upper=False)
    squares = torch.linalg.eigvalsh(carried @ after @ carried.transpose(1, 2))
    return torch.log(squares.clamp(min=1e-6)) * (-0.5 / dt)


def hinge(rates: Tensor, least: float) -> Tensor:
    """On rates below `least`. It grows slowly, or a few states on a ridge would rule the fit."""
    return torch.log1p(torch.relu(1.0 - rates / least)).sum(1).mean()


def contraction_loss(
    velocity: Callable[[Tensor], Tensor], metric: Metric, x: Tensor, dt: float, least: float
) -> Tensor:
    """The hinge for Euler steps along a field from (n, d) states."""
    eye = torch.eye(x.shape[1], device=x.device)
    probed = velocity(torch.cat([x, (x[:, None] + _PROBE * eye).flatten(0, 1)]))
    here, around = probed[: len(x)], probed[len(x) :].view(len(x), *eye.shape)
    jacobian = eye + (dt / _PROBE) * (around - here[:, None]).transpose(1, 2)
    before, after = metric(torch.cat([x, x + dt * here])).chunk(2)
    return hinge(contraction_rates(jacobian, before, after, dt), least)
