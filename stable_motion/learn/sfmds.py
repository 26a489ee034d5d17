"""What the two variants of SFMDS share: the field around the flow, and the flow's training."""

from collections.abc import Callable

import torch
from pydantic import Field
from torch import Tensor, nn

from stable_motion.learn.batches import Batch, Batches
from stable_motion.learn.flow import Flow, HalfSpace
from stable_motion.learn.forms import dot
from stable_motion.learn.latent import LatentCertificate
from stable_motion.learn.optimise import Progress, Rates, minimise, portion, scaled
from stable_motion.learn.rollouts import Rollouts
from stable_motion.learn.samples import Samples
from stable_motion.schema import Record

# Lengths are in reaches and times in durations.
_GOAL_RADIUS = 0.03  # within this the field blends into a linear attractor
_GOAL_RATE = 40.0
_FADE = 0.1  # beyond the box, the field turns straight to the goal over this distance
_REBOUND = 0.3  # of an uphill velocity comes back downhill, so that no motion rests against V
_NOISE_WITH_PROGRESS = 0.2  # the whole of it would stray to the next pass, and skip a swing
_PATH_WEIGHT = 10.0
_TIMING_WEIGHT = 3.0


class Options(Record):
    """Keyword arguments of `fit` that both variants take."""

    routes: int = Field(8, ge=1, le=20)  # at most
    width: int = Field(96, ge=8, le=1024)  # of the flow's encoder
    steps: int = Field(1950, ge=10, le=1_000_000)  # of the optimiser, over all three stages


class Sfmds(nn.Module):
    """A flow, made to settle near the goal and to head for it from far away."""

    lower: Tensor
    upper: Tensor
    speed: Tensor

    def __init__(
        self,
        samples: Samples,
        options: Options,
        certificate: LatentCertificate,
        generator: torch.Generator,
    ) -> None:
        super().__init__()
        self._sizes = [samples.routes.size, samples.dimension]
        self._progress = samples.progress
        self.variation_size = sum(self._sizes)
        self.certificate = certificate
        self.flow = Flow(samples, options.width, generator)
        self.register_buffer("speed", torch.tensor(samples.mean_speed))
        for name, corner in zip(("lower", "upper"), samples.box, strict=True):
            self.register_buffer(name, torch.tensor(corner).float())

    def velocity(self, x: Tensor, variation: Tensor, allowed: HalfSpace | None = None) -> Tensor:
        """For each state's one-hot route and noise; `allowed` is in mean speeds."""
        route, noise = variation.split(self._sizes, dim=1)
        if self._progress:
            noise = _NOISE_WITH_PROGRESS * noise
        inside = torch.minimum(torch.maximum(x, self.lower), self.upper)
        typical, features = self.flow.encode(inside, route)
        beyond = x - inside
        trust = self.away(x) * torch.exp(dot(beyond, beyond) * (-1.0 / _FADE**2))
        typical = self.blend(x, typical, trust)
        if allowed is not None:
            rebound = _REBOUND * torch.relu(dot(allowed.normal, typical))
            allowed = HalfSpace(allowed.normal, allowed.margin + rebound)
        return self.speed * self.flow(typical, features, noise * trust, allowed)  # type: ignore[no-any-return]

    def away(self, x: Tensor) -> Tensor:
        """0 at the goal, and 1 away from it."""
        return 1.0 - torch.exp(dot(x, x) * (-1.0 / _GOAL_RADIUS**2))

    def blend(self, x: Tensor, typical: Tensor, trust: Tensor) -> Tensor:
        """What is not trusted to the flow goes straight to the goal, and slows down near it."""
        outward = x / torch.sqrt(dot(x, x) + (self.speed / _GOAL_RATE) ** 2)
        return trust * (typical + outward) - outward


Penalty = Callable[[Batch, Tensor, Tensor], Tensor]
"""A further loss on a batch, given its typical velocities and features."""


def fit_flow(
    field: Sfmds,
    batches: Batches,
    rollouts: Rollouts,
    steps: int,
    progress: Progress,
    penalty: Penalty | None = None,
) -> None:
    """Fit velocities first, then whole rollouts too. With a `penalty`, psi is trained as well."""
    flow = field.flow

    def velocity_loss() -> Tensor:
        batch = batches.draw(256, 256)
        typical, features = flow.encode(batch.x, batch.route)
        # The head learns from fixed features, so its noisy loss cannot blur the typical motion.
        fixed, taught = (typical.detach()[::4], features.detach()[::4]), batch.velocity[::4]
        matching = flow.matching_loss(*fixed, batches.noise(len(taught)), taught / field.speed)
        loss = batch.velocity_loss(field.speed * typical) + matching
        return loss if penalty is None else loss + penalty(batch, typical, features)

    def typical(x: Tensor, route: Tensor) -> Tensor:
        return field.speed * field.blend(x, flow.encode(x, route)[0], field.away(x))

    def rollout_loss() -> Tensor:
        astray, behind = rollouts.losses(typical)
        return velocity_loss() + _PATH_WEIGHT * astray + _TIMING_WEIGHT * behind

    waves = flow.waves.weight
    rates: Rates = [([waves], 0.03), ([p for p in flow.parameters() if p is not waves], 0.01)]
    if penalty is not None:
        rates.append((list(field.certificate.parameters()), 0.002))
    minimise(velocity_loss, rates, steps * 8 // 13, portion(progress, 0.0, 0.35))
    minimise(rollout_loss, scaled(rates, 0.2), steps * 5 // 13, portion(progress, 0.35, 1.0))
