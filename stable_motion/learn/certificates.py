"""Lyapunov functions that are valid for any weights."""

from typing import NamedTuple, Protocol, runtime_checkable

import torch
from torch import Tensor, nn

from stable_motion.learn.forms import TINY, Lift, at_least, dot

_FLOOR = 0.003  # under P_0's eigenvalues, so that V is positive definite


class Proposal(NamedTuple):
    """A step that the field would like to take."""

    start: Tensor  # (n, d)
    end: Tensor  # (n, d)
    value: Tensor  # (n, 1): V at the start
    decay: Tensor  # (1,): the share of that value which may remain
    stride: Tensor  # (1,): the longest step that the speed bound allows
    workspace: Tensor  # (2, d): corners


def confined(end: Tensor, start: Tensor, box: Tensor) -> Tensor:
    """A step's end, clipped to a (2, d) box; from outside it, to no farther out than the start."""
    return end.maximum(start.minimum(box[0])).minimum(start.maximum(box[1]))


class Certificate(Protocol):
    def value(self, x: Tensor) -> Tensor:
        """V at (n, d) states, as (n, 1)."""
        ...


@runtime_checkable
class Shrinking(Certificate, Protocol):
    """A certificate whose structure proves convergence."""

    def shrink(self, step: Proposal) -> Tensor:
        """For steps over which V has not fallen enough, states at which it has."""
        ...


class ConvexCertificate(nn.Module):
    """V(x) = x'P_0 x + sum_l max(0, x'P_l x + w_l'x - c_l)^2, with P_0 > 0, P_l >= 0, c_l >= 0.

    With c = 0 and w = -P m this is the paper's function. An offset lets a term set in away from the
    goal, so the level sets can nest round a snake or a hook. Each bracket is convex and at most 0
    at the goal, so V stays convex, and V(s x) <= s^2 V(x) for 0 <= s <= 1.
    """

    scale: Tensor
    floor: Tensor

    def __init__(self, lift: Lift, states: Tensor, terms: int, generator: torch.Generator) -> None:
        super().__init__()
        self.lift = lift
        eye = torch.eye(states.shape[1])
        noise = torch.randn(terms, *eye.shape, generator=generator)
        normals = nn.functional.normalize(torch.randn(terms, len(eye), generator=generator))
        extent = (normals @ states.T).amax(dim=1, keepdim=True).clamp(min=0.01)
        self.base = nn.Parameter(0.3 * eye)
        self.roots = nn.Parameter(0.6 * (eye + 0.3 * noise))
        self.normals = nn.Parameter(normals)
        self.offsets = nn.Parameter(0.2 * extent * torch.rand(terms, 1, generator=generator))
        self.log_gains = nn.Parameter(torch.zeros(terms, 1))
        self.register_buffer("scale", torch.ones(()))
        self.register_buffer("floor", _FLOOR * eye, persistent=False)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """V as (n, 1), and its (n, d) gradient."""
        state, (first, others) = self.lift(x), self._forms()
        active = torch.relu(state.outer @ others.T)
        value = torch.addmm(dot(active, active), state.outer, first.T)
        return value, self.lift.times(torch.addmm(2.0 * first, active, 4.0 * others), state)

    def value(self, x: Tensor) -> Tensor:
        return self.forward(x)[0]

    def shrink(self, step: Proposal) -> Tensor:
        """Back off from the step's end y towards p = s x, one stride straight to the goal.

        V(p) <= s^2 V(x) is below the level, and V(p + t (y - p)) <= (1 - t) V(p) + t V(y), which
        gives t. The result lies between p and y, so it is within the speed bound and the box as
        they are; scaling y towards the goal instead can leap where V is steep.
        """
        distance = torch.sqrt(dot(step.start, step.start) + TINY)
        s = torch.minimum(torch.relu(1.0 - step.stride / distance), step.decay)
        low = s * s * step.value
        room = step.decay * step.value - low
        excess = self.value(step.end) - low
        retreat = s * step.start
        return retreat + room / at_least(torch.maximum(excess, room), TINY) * (step.end - retreat)

    def _forms(self) -> tuple[Tensor, Tensor]:
        """The flattened symmetric S with h'S h = x'P_0 x, and those of the brackets."""
        head, last = self.lift.head, self.lift.last
        first = head.T @ (self.base.T @ self.base + self.floor) @ head * self.scale
        roots = self.roots @ head
        linear = torch.cat([self.normals, -self.offsets.abs()], dim=1)[:, :, None] * last
        others = roots.transpose(1, 2) @ roots + 0.5 * (linear + linear.transpose(1, 2))
        return first.reshape(1, -1), others.flatten(1) * (self.log_gains.exp() * self.scale.sqrt())
