"""The stable step: a field, with the guarantee that holds for any weights, state and dt."""

from typing import Protocol

import torch
from torch import Tensor, nn

from stable_motion.learn.certificates import Certificate, Proposal, Shrinking, confined
from stable_motion.learn.forms import at_least, dot
from stable_motion.learn.samples import Samples

GUARD_VERSION = 1
DECAY_RATE = 1e-3  # k, per duration; small, so that the shrink only mops up second-order error
SPEED_CAP = 1.25  # times the top taught speed


class Field(Protocol):
    """The torch module that a method learns, in units of the reach and the duration."""

    variation_size: int

    @property
    def certificate(self) -> Certificate: ...

    def __call__(self, x: Tensor, variation: Tensor) -> tuple[Tensor, Tensor]:
        """The (n, d) velocity, along which V should fall to first order, and the (n, 1) V."""
        ...


class StableStep(nn.Module):
    """A step from chart points over dt seconds, in float64 whatever the field's `precision`.

    An Euler step at bounded speed is kept inside the box (or no farther out than it was). Where
    the certificate can shrink, `mend` then gives V(x+) <= exp(-k dt) V(x).
    """

    precision = torch.float64
    box: Tensor
    workspace: Tensor

    def __init__(self, field: Field, samples: Samples) -> None:
        super().__init__()
        self.field = field
        self.proved = isinstance(field.certificate, Shrinking)
        self.reach, self.duration = samples.reach, samples.duration
        self.max_speed = SPEED_CAP * samples.top_speed
        self.register_buffer("box", torch.from_numpy(samples.box), persistent=False)
        self.register_buffer("workspace", torch.from_numpy(samples.workspace), persistent=False)
        for part in self.cpu().modules():  # outermost first, so each has its own or its owner's
            if precision := getattr(part, "precision", None):
                part.to(precision)

    def propose(self, point: Tensor, dt: Tensor, variation: Tensor) -> tuple[Tensor, Tensor]:
        """The Euler step's end, and V at its start."""
        x = point / self.reach
        velocity, value = self.field(x, variation)
        speed = torch.sqrt(at_least(dot(velocity, velocity), self.max_speed**2))
        return confined(x + velocity * (self._stride(dt) / speed), x, self.box) * self.reach, value

    def check(self, point: Tensor, dt: Tensor, variation: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The same, and whether V has fallen enough at the end."""
        end, value = self.propose(point, dt, variation)
        return end, value, self.field.certificate.value(end / self.reach) <= self._decay(dt) * value

    def mend(self, point: Tensor, dt: Tensor, end: Tensor, value: Tensor, fine: Tensor) -> Tensor:
        """The ends, shrunk where they are not fine. Only those are worked on."""
        assert isinstance(self.field.certificate, Shrinking)
        rows = torch.nonzero(~fine)[:, 0]
        step = Proposal(
            point.index_select(0, rows) / self.reach,
            end.index_select(0, rows) / self.reach,
            value.index_select(0, rows),
            self._decay(dt),
            self._stride(dt),
            self.workspace,
        )
        shrunk = self.field.certificate.shrink(step) * self.reach
        return end.scatter(0, rows[:, None].expand_as(shrunk), shrunk)

    def _stride(self, dt: Tensor) -> Tensor:
        return dt * (self.max_speed / self.duration)

    def _decay(self, dt: Tensor) -> Tensor:
        return torch.exp(dt * (-DECAY_RATE / self.duration))
