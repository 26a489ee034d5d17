"""A loss on whole rollouts, at the cost of one batch.

Small errors in velocity add up along a path, so a fit ends on the distance between rollouts and
demonstrations. Stepping through a rollout and back would cost a pass of the field for every step.
Instead the rollouts are kept from one optimiser step to the next, when they barely change, and one
Newton step on all of their points at once brings them up to date and carries the gradient.
"""

from collections.abc import Callable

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
_JOLT = 0.002  # of the reach, each step: else the fit could balance a path on a ridge
_SMOOTH = 0.004  # of the reach: the distance counts squared below this, and plainly above


class Rollouts:
    """Paths along a field's direction from the taught starts, by the implicit midpoint rule."""

    def __init__(self, samples: Samples, random: np.random.Generator) -> None:
        self._random = random
        chosen = slice(None, None, -(-len(samples.x) // _MAX_PATHS))
        x, v = samples.x[chosen], samples.v[chosen]
        knots = np.linspace(0, _SHARE * (x.shape[1] - 1), _STEPS + 1).round().astype(int)
        lengths = np.array([arc_length(path) for path in x])
        self._taught = torch.tensor(x).float()
        self._tangents = torch.tensor(v / (norm(v)[..., None] + 1e-12)).float()
        self._points = self._taught[:, knots]
        self._strides = torch.tensor(np.diff(lengths[:, knots])).float()[..., None]
        # Each point is compared with the nearest of the taught ones at a similar stage of the path.
        window = np.arange(-40, 41, 4)
        self._candidates = torch.tensor(np.clip(knots[1:, None] + window, 0, x.shape[1] - 1))

    def loss(self, velocity: Callable[[Tensor], Tensor]) -> Tensor:
        """Mean distance from rollouts of `velocity`, (n, d) to (n, d), to the demonstrations."""

        def stride(points: Tensor) -> Tensor:
            v = velocity(points.flatten(0, -2)).view_as(points)
            return self._strides * v * torch.rsqrt((v * v).sum(-1, keepdim=True) + 1e-3)

        before, after = self._points[:, :-1], self._points[:, 1:]
        middle, eye = 0.5 * (before + after), torch.eye(before.shape[-1])
        step = stride(middle)
        with torch.no_grad():
            slopes = (stride(middle + _PROBE * eye[:, None, None]) - step).permute(1, 2, 3, 0)
            size = slopes.square().sum((2, 3), keepdim=True).sqrt()
            carry = eye + slopes / size.clamp(
                min=_PROBE
            )  # capped, or a sharp bend would blow it up
        noise = torch.from_numpy(self._random.standard_normal(step.shape, np.float32))
        jolts = _JOLT / len(eye) ** 0.5 * noise
        change = _accumulate(carry, before + step + jolts - after)
        moved = after + change.detach().clamp(-_TRUST, _TRUST)
        self._points = torch.cat([before[:, :1], moved], dim=1)

        gaps = (self._taught[:, self._candidates] - moved[:, :, None]).square().sum(-1)
        nearest = self._candidates[torch.arange(_STEPS), gaps.argmin(-1)]
        rows = torch.arange(len(moved))[:, None]
        error = moved + (change - change.detach()) - self._taught[rows, nearest]
        along = (error * self._tangents[rows, nearest]).sum(-1)
        return torch.sqrt(error.square().sum(-1) - 0.9 * along.square() + _SMOOTH**2).mean()


def _accumulate(carry: Tensor, inputs: Tensor) -> Tensor:
    """Solve y[t] = carry[t] y[t - 1] + inputs[t] along axis 1, in log2(steps) rounds."""
    span = 1
    while span < inputs.shape[1]:
        earlier = (carry[:, span:] * inputs[:, :-span, None]).sum(-1)
        inputs = inputs + torch.nn.functional.pad(earlier, (0, 0, span, 0))
        carry = torch.cat([carry[:, :span], carry[:, span:] @ carry[:, :-span]], dim=1)
        span *= 2
    return inputs
