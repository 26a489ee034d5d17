"""The stable step: a field, with the guarantee that holds for any weights, state and dt."""

from typing import Protocol

import torch
from torch import Tensor, nn

from stable_motion.learn.certificates import Certificate, Proposal
from stable_motion.learn.forms import Lift, Lifted, at_least, dot
from stable_motion.learn.samples import Samples

GUARD_VERSION = 1
DECAY_RATE = 1e-3  # k, per duration; small, so that the shrink only mops up second-order error
SPEED_CAP = 1.25  # times the top taught speed


class Field(Protocol):
    """The torch module that a method learns, in units of the reach and the duration."""

    @property
    def lift(self) -> Lift: ...

    @property
    def certificate(self) -> Certificate: ...

    def __call__(self, state: Lifted) -> tuple[Tensor, Tensor]:
        """The (n, d) velocity, along which V already falls to first order, and the (n, 1) V."""
        ...


class StableStep(nn.Module):
    """x+ and V(x) from chart points x and dt in seconds, with V(x+) <= exp(-k dt) V(x).

    An Euler step at bounded speed is kept inside the box (or no farther out than it was), and then
    shrunk if V lies above its allowed level. Runs in float64.
    """

    lower: Tensor
    upper: Tensor

    def __init__(self, field: Field, samples: Samples) -> None:
        super().__init__()
        self.field = field
        self.reach, self.duration = samples.reach, samples.duration
        self.max_speed = SPEED_CAP * samples.top_speed
        for name, corner in zip(("lower", "upper"), samples.box, strict=True):
            self.register_buffer(name, torch.tensor(corner), persistent=False)
        self.double()

    def forward(self, point: Tensor, dt: Tensor) -> tuple[Tensor, Tensor]:
        x = point / self.reach
        velocity, value = self.field(self.field.lift(x))
        stride = dt * (self.max_speed / self.duration)
        speed = torch.sqrt(at_least(dot(velocity, velocity), self.max_speed**2))
        end = x + velocity * (stride / speed)
        end = torch.maximum(end, torch.minimum(x, self.lower))
        end = torch.minimum(end, torch.maximum(x, self.upper))
        decay = torch.exp(dt * (-DECAY_RATE / self.duration))
        end = self.field.certificate.shrink(Proposal(x, end, value, decay, stride))
        return end * self.reach, value
