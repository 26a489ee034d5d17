"""A loss on whole rollouts, at the cost of one batch.

Small errors in velocity add up along a path, so a fit ends on the distance between rollouts and
demonstrations. Stepping through a rollout and back would cost a pass of the field for every step.
Instead the rollouts are kept from one optimiser step to the next, when they barely change, and one
Newton step on all of their points at once brings them up to date and carries the gradient.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

from stable_motion.arrays import arc_length, norm
from stable_motion.learn.samples import Samples

_STEPS = 64
_MAX_PATHS = 12
_SHARE = 0.96  # of each path; nearer the goal the direction of the field is not defined
_TRUST = 0.02  # of the reach: the most that one Newton step moves a point
_PROBE = 2e-3  # of the reach: the finite difference for the field's Jacobian
_JACOBIAN_AGE = 3  # optimiser steps for which the field's Jacobian is kept
_JOLT = 0.004  # of the reach, each step: else the fit could balance a path on a ridge
_SMOOTH = 0.004  # of the reach: the distance counts squared below this, and plainly above
_SHORT_PATHS = 4
_SHORT_STEPS = 8
_SHORT_STRIDE = 4  # taught points


class Rollouts:
    """Paths along a field's direction from the taught starts, by the implicit midpoint rule."""

    def __init__(self, samples: Samples, random: np.random.Generator, device: str) -> None:
        self._random, self._calls = random, 0
        chosen = samples.routes.spread(_MAX_PATHS)
        x, v = samples.x[chosen], samples.v[chosen]
        knots = np.linspace(0, _SHARE * (x.shape[1] - 1), _STEPS + 1).round().astype(int)
        lengths = np.array([arc_length(path) for path in x])
        tensor = partial(torch.tensor, dtype=torch.float32, device=device)
        self._taught, self._points = tensor(x), tensor(x[:, knots])
        self._tangents, self._speeds = tensor(v / (norm(v)[..., None] + 1e-12)), tensor(norm(v))
        self._times = tensor(samples.times[chosen])
        self._routes = tensor(np.eye(samples.routes.size)[samples.routes.labels[chosen]])
        self._strides = tensor(np.diff(lengths[:, knots])[..., None])
        self._eye = self._carry = tensor(np.eye(samples.dimension))
        # Each point is compared with the nearest of the taught ones at a similar stage of the path.
        window = np.clip(knots[1:, None] + np.arange(-40, 41, 4), 0, x.shape[1] - 1)
        self._candidates = torch.tensor(window, device=device)

    def losses(self, velocity: Callable[[Tensor, Tensor], Tensor]) -> tuple[Tensor, Tensor]:
        """How far rollouts stray from the demonstrations, and how far they run ahead or behind.

        `velocity` takes (n, d) states and their one-hot routes.
        """

        def stride(points: Tensor) -> tuple[Tensor, Tensor]:
            routes = self._routes[:, None].expand(*points.shape[:-1], -1)
            v = velocity(points.flatten(0, -2), routes.flatten(0, -2)).view_as(points)
            time = self._strides * torch.rsqrt((v * v).sum(-1, keepdim=True) + 1e-3)
            return v * time, time[..., 0]

        before, after = self._points[:, :-1], self._points[:, 1:]
        middle = 0.5 * (before + after)
        step, time = stride(middle)
        if self._calls % _JACOBIAN_AGE == 0:
            with torch.no_grad():
                probed = stride(middle + _PROBE * self._eye[:, None, None])[0]
                slopes = (probed - step).permute(1, 2, 3, 0)
                size = slopes.square().sum((2, 3), keepdim=True).sqrt()
                # Capped, or a sharp bend would blow it up.
                self._carry = self._eye + slopes / size.clamp(min=_PROBE)
        self._calls += 1
        jolts = _JOLT / len(self._eye) ** 0.5 * self._random.standard_normal(step.shape)
        change = _accumulate(self._carry, before + step + step.new_tensor(jolts) - after)
        moved = after + change.detach().clamp(-_TRUST, _TRUST)
        self._points = torch.cat([before[:, :1], moved], dim=1)

        gaps = (self._taught[:, self._candidates] - moved[:, :, None]).square().sum(-1)
        rows = torch.arange(len(moved), device=moved.device)[:, None]
        nearest = rows, self._candidates.gather(1, gaps.argmin(-1).T).T
        error = moved + (change - change.detach()) - self._taught[nearest]
        along = (error * self._tangents[nearest]).sum(-1)
        astray = torch.sqrt(error.square().sum(-1) - 0.9 * along.square() + _SMOOTH**2)
        behind = (time.cumsum(1) - self._times[nearest]) * self._speeds[nearest] - along.detach()
        return astray.mean(), torch.sqrt(behind.square().mean(1) + _SMOOTH**2).mean()


class ShortRollouts:
    """For wide states, whose Jacobian is out of reach: a few Euler steps along a demonstration."""

    def __init__(self, samples: Samples, random: np.random.Generator, device: str) -> None:
        self._random = random
        tensor = partial(torch.tensor, dtype=torch.float32, device=device)
        x, v = samples.x[:, ::_SHORT_STRIDE], samples.v[:, ::_SHORT_STRIDE]
        times = norm(np.diff(x, axis=1)) / norm(0.5 * (v[:, 1:] + v[:, :-1]))
        self._taught, self._times = tensor(x), tensor(times[..., None])
        self._routes = tensor(np.eye(samples.routes.size)[samples.routes.labels])

    def losses(self, velocity: Callable[[Tensor, Tensor], Tensor]) -> tuple[Tensor, Tensor]:
        """As for `Rollouts`, but the first is the whole distance, and the second 0."""
        count, points = self._taught.shape[:2]
        paths = torch.from_numpy(self._random.integers(count, size=_SHORT_PATHS))
        first = torch.from_numpy(self._random.integers(points - _SHORT_STEPS, size=_SHORT_PATHS))
        x = self._taught[paths, first]
        for step in range(_SHORT_STEPS):
            x = x + self._times[paths, first + step] * velocity(x, self._routes[paths])
        error = x - self._taught[paths, first + _SHORT_STEPS]
        return torch.sqrt(error.square().sum(1) + _SMOOTH**2).mean(), x.new_zeros(())


def rollouts_of(
    samples: Samples, random: np.random.Generator, device: str
) -> Rollouts | ShortRollouts:
    return (ShortRollouts if samples.wide else Rollouts)(samples, random, device)


def _accumulate(carry: Tensor, inputs: Tensor) -> Tensor:
    """Solve y[t] = carry[t] y[t - 1] + inputs[t] along axis 1, in log2(steps) rounds."""
    span = 1
    while span < inputs.shape[1]:
        earlier = (carry[:, span:] * inputs[:, :-span, None]).sum(-1)
        inputs = inputs + torch.nn.functional.pad(earlier, (0, 0, span, 0))
        carry = torch.cat([carry[:, :span], carry[:, span:] @ carry[:, :-span]], dim=1)
        span *= 2
    return inputs
