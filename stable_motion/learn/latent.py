"""Certificates V(x) = |psi(x) - psi(0)|^2, for a learned map psi."""

import torch
from torch import Tensor, nn

from stable_motion.learn.batches import Batches
from stable_motion.learn.certificates import Proposal, confined
from stable_motion.learn.forms import TINY, dot
from stable_motion.learn.given import Given
from stable_motion.learn.optimise import Progress, minimise
from stable_motion.learn.psi import Couplings, Encoder

_AT_GOAL = 1e-24  # taken off V, so that rounding in psi(x) - psi(0) cannot make it rise at the goal
_AT_GOAL_IN_FLOAT32 = 1e-10
_LOOK_AHEAD = 1 / 400  # of a duration: the step that `admit` judges a velocity by
_RUNGS = (0.5, 0.06, 0.004)  # of a stride: the shrink's steps towards the goal, in psi's space
_SLOW_DOWNS = (1.0, 1e-2, 1e-4, 1e-6)
_LEEWAY = 1.5  # strides: the farthest that the shrink may take a step
_DESCENT_MARGIN = 0.2  # cosine of the widest angle that motions should make with the way to psi(0)
_PROBE = 2e-3  # of the reach: the finite difference in training
_SURROUNDINGS_WEIGHT = 0.02
_STRETCH_WEIGHT = 3e-4


class LatentCertificate(nn.Module):
    """V for any psi. Only training makes it a Lyapunov function."""

    precision = torch.float64
    scale: Tensor
    origin: Tensor  # (1, d)

    def __init__(self, psi: Couplings | Encoder | Given, dimension: int) -> None:
        super().__init__()
        self.psi, self.dimension = psi, dimension
        self._at_goal = _AT_GOAL_IN_FLOAT32 if isinstance(psi, Given) else _AT_GOAL
        self.register_buffer("scale", torch.ones(()))
        self.register_buffer("origin", torch.zeros(1, dimension), persistent=False)

    def value(self, x: Tensor) -> Tensor:
        return self._value(self.psi(x) - self.psi(self.origin))

    def gradient(self, x: Tensor) -> Tensor:
        """For training."""
        with torch.enable_grad():
            x = x.detach().requires_grad_()
            return torch.autograd.grad(self.value(x).sum(), x)[0]

    def _value(self, z: Tensor) -> Tensor:
        weights = self.scale * (self.origin.T + 1.0)
        return torch.relu(torch.addmm(-self._at_goal * self.scale, z * z, weights))

    def descent_loss(
        self, x: Tensor, direction: Tensor, taught: int, around: float = _SURROUNDINGS_WEIGHT
    ) -> Tensor:
        """A hinge on unit directions that do not lower V, and a penalty on psi's stretch.

        The first `taught` rows count fully, and the others with the weight `around`.
        """
        sideways = nn.functional.normalize(x.roll(1, 0) - x.roll(2, 0))
        points = [x, x + _PROBE * direction, x + _PROBE * sideways, self.origin]
        images, origin = self.psi(torch.cat(points)).split(3 * len(x))
        z, along, across = (images - origin).chunk(3)
        along, across = (along - z) / _PROBE, (across - z) / _PROBE
        z2, along2, across2 = (dot(w, w) + 1e-8 for w in (z, along, across))
        cosine = dot(along, z) * torch.rsqrt(z2 * torch.maximum(along2, across2))
        uphill = torch.relu(cosine + _DESCENT_MARGIN).square()
        stretch = torch.log(torch.cat([along2, across2])).square().mean()
        hinge = uphill[:taught].mean() + around * uphill[taught:].mean()
        return hinge + _STRETCH_WEIGHT * stretch

    def fit(self, batches: Batches, steps: int, progress: Progress) -> None:
        """Shape V so that the demonstrations run downhill."""

        def loss() -> Tensor:
            batch = batches.draw(192, 64)
            return self.descent_loss(batch.x, batch.tangent, batch.taught)

        minimise(loss, self.psi.rates(), steps, progress)


class InvertibleCertificate(LatentCertificate):
    """With an invertible psi, V is 0 only at the goal, and has no other minimum."""

    psi: Couplings | Given

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """V as (n, 1), and its (n, d) gradient."""
        assert isinstance(self.psi, Couplings)
        image, pull_back = self.psi.linearised(x)
        z = image - self.psi(self.origin)
        return self._value(z), pull_back(z * (2.0 * self.scale))

    def admit(
        self, x: Tensor, velocity: Tensor, descent: Tensor, rebound: float
    ) -> tuple[Tensor, Tensor]:
        """The velocity, with its step projected onto the admissible ball in psi's space; and V.

        The ball's radius is |z| less `descent` over the step, and less `rebound` of any rise.
        This needs no gradient of V, which for a user's network could not be exported.
        """
        origin = self.psi(self.origin)
        start, end = self.psi(x) - origin, self.psi(x + _LOOK_AHEAD * velocity) - origin
        before, after = (torch.sqrt(dot(z, z) + TINY) for z in (start, end))
        radius = torch.relu(before - _LOOK_AHEAD * descent - rebound * torch.relu(after - before))
        projected = (self.psi.inverse(end * (radius / after) + origin) - x) / _LOOK_AHEAD
        value = self._value(start)
        return torch.where((after > radius) & (value > 0.0), projected, velocity), value

    def shrink(self, step: Proposal) -> Tensor:
        """The first of these states that is within reach, and at which V has fallen enough.

        1. The step's end, scaled towards the goal in psi's space.
        2. Ever shorter steps straight to the goal there. The last few lower V at a share s of the
           rate k, so that an ill-conditioned psi slows the motion and does not make it leap.
        3. The start, if a workspace bars all those.
        """
        origin = self.psi(self.origin)
        start, end = self.psi(step.start) - origin, self.psi(step.end) - origin
        length = torch.sqrt(dot(start, start) + TINY)
        shares = [torch.relu(1.0 - r * step.stride / length).minimum(step.decay) for r in _RUNGS]
        slowed = [step.decay**s for s in _SLOW_DOWNS]
        scaled = end * (shares[1] * length / torch.sqrt(dot(end, end) + TINY))
        targets = torch.stack([scaled, *(start * share for share in shares + slowed)])
        decays = [step.decay] * (1 + len(shares)) + slowed

        states = self.psi.inverse(targets.reshape(-1, self.dimension) + origin)
        states = states.reshape(len(decays), -1, self.dimension)
        states = confined(states, step.start, step.workspace)
        values = self.value(states.reshape(-1, self.dimension)).reshape(len(decays), -1, 1)
        low = values <= torch.stack(decays)[:, None] * step.value
        moves = (states - step.start).square().sum(2, keepdim=True)
        good = low & (moves <= (_LEEWAY * step.stride) ** 2)
        result = torch.where(low[-1], states[-1], step.start)
        for index in reversed(range(len(decays) - 1)):
            result = torch.where(good[index], states[index], result)
        return result
