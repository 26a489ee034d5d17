"""GMR+Sontag (Becerra-Mora and Acosta, Nonlinear Dynamics 2024).

A mixture's velocity is corrected by Sontag's law, so that a learned convex V falls. Each part first
gets a cheap start by itself; then both are optimised together through the law.
"""

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from stable_motion.learn.batches import Batch, Batches
from stable_motion.learn.certificates import ConvexCertificate
from stable_motion.learn.forms import TINY, Lift, Lifted, dot
from stable_motion.learn.mixture import Mixture
from stable_motion.learn.optimise import Progress, minimise, portion
from stable_motion.learn.rollouts import Rollouts
from stable_motion.learn.samples import Samples
from stable_motion.schema import Record

# Lengths are in reaches and times in durations.
_GOAL_RADIUS = 0.015  # within this the field blends into a linear attractor
_GOAL_RATE = 40.0
_LEAST_SPEED = 0.25
_DESCENT_MARGIN = 0.1  # sine of the angle at which demonstrations should cross V's level sets
_GRADIENT_PER_SPEED = 0.3  # fixes V's scale, which rho depends on
_ROLLOUT_WEIGHT = 10.0


class Options(Record):
    """Keyword arguments of `fit`."""

    components: int | None = Field(None, ge=1, le=200)  # K; by BIC if None
    terms: int = Field(32, ge=1, le=200)  # L
    rho0: float = Field(0.04, gt=0.0, lt=1.0)  # more rejects disturbances better, and fits worse
    steps: int = Field(1300, ge=10, le=100_000)  # of the optimiser, over all three stages


def sontag(field: Tensor, gradient: Tensor, rho0: float) -> Tensor:
    """f + u, with u = -max(0, a + rho) b / |b|^2, a = b.f and rho = rho_0 sqrt(a^2 + |b|^4)."""
    a = dot(gradient, field)
    b2 = dot(gradient, gradient) + (TINY if gradient.dtype == torch.float64 else 1e-12)
    return field - torch.relu(a + rho0 * torch.sqrt(a * a + b2 * b2)) / b2 * gradient


class GmrSontag(nn.Module):
    """The field, as it is before training."""

    def __init__(self, samples: Samples, options: Options, seed: int) -> None:
        super().__init__()
        x, v = samples.flat()
        generator = torch.Generator().manual_seed(seed)
        self.rho0 = options.rho0
        self.lift = Lift(samples.dimension)
        self.mixture = Mixture(self.lift, x, v, options.components, seed)
        self.certificate = ConvexCertificate(
            self.lift, torch.tensor(x).float(), options.terms, generator
        )

    def forward(self, state: Lifted) -> tuple[Tensor, Tensor]:
        """The velocity and V. Where the law leaves almost no speed, it is topped up downhill."""
        value, gradient = self.certificate(state)
        velocity = self.corrected(state, gradient)
        least = torch.minimum(4.0 * dot(state.x, state.x).sqrt(), value.new_tensor(_LEAST_SPEED))
        lack = torch.relu(least - dot(velocity, velocity).sqrt())
        return velocity - lack / torch.sqrt(dot(gradient, gradient) + TINY) * gradient, value

    def corrected(self, state: Lifted, gradient: Tensor | None = None) -> Tensor:
        gradient = self.certificate(state)[1] if gradient is None else gradient
        field = self.mixture(state)
        nearness = torch.exp(dot(state.x, state.x) * (-1.0 / _GOAL_RADIUS**2))
        return sontag(field - nearness * (field + _GOAL_RATE * state.x), gradient, self.rho0)


def learn(samples: Samples, options: Options, seed: int, progress: Progress) -> GmrSontag:
    field = GmrSontag(samples, options, seed)
    mixture, certificate = field.mixture, field.certificate
    random = np.random.default_rng(seed)
    batches, rollouts = Batches(samples, field.lift, random), Rollouts(samples, random)
    mixture_rates = [
        ([mixture.roots, mixture.log_weights], 0.02),
        ([mixture.means], 0.003),
        ([mixture.slopes, mixture.velocities], 0.03),
    ]
    shape_rates = [
        ([certificate.base, certificate.roots, certificate.normals], 0.03),
        ([certificate.offsets], 0.01),
    ]

    def certificate_loss() -> Tensor:
        return _descent_loss(certificate, batches.draw(384, 128))

    def mixture_loss() -> Tensor:
        batch = batches.draw(512, 384)
        return batch.velocity_loss(mixture(batch.state))

    def joint_loss() -> Tensor:
        batch = batches.draw(512, 384)
        paths = rollouts.loss(lambda x: field.corrected(field.lift(x)))
        return batch.velocity_loss(field.corrected(batch.state)) + _ROLLOUT_WEIGHT * paths

    rates = [*shape_rates, ([certificate.log_gains], 0.1)]
    minimise(certificate_loss, rates, options.steps * 2 // 5, portion(progress, 0.0, 0.25))
    with torch.no_grad():
        _fix_scale(certificate, batches.draw(2000, 0))
        batches.lead_downhill(lambda state: certificate(state)[1])
    minimise(mixture_loss, mixture_rates, options.steps * 2 // 5, portion(progress, 0.25, 0.5))
    # The gains stay out of this stage, or the optimiser would shrink V until rho vanished.
    rates = [(p, 0.2 * rate) for p, rate in mixture_rates]
    rates += [(p, 0.06 * rate) for p, rate in shape_rates]
    minimise(joint_loss, rates, options.steps // 5, portion(progress, 0.5, 1.0))
    return field


def _descent_loss(certificate: ConvexCertificate, batch: Batch) -> Tensor:
    """Demonstrations should run downhill, and V should be about as steep everywhere."""
    gradient = certificate(batch.state)[1]
    b2 = dot(gradient, gradient) + 1e-12
    uphill = torch.relu(dot(gradient, batch.tangent) * b2.rsqrt() + _DESCENT_MARGIN)
    steepness = torch.log(b2 / (dot(batch.state.x, batch.state.x) + 1e-4))
    return uphill[: batch.taught].square().mean() + 1e-5 * steepness.square().mean()


def _fix_scale(certificate: ConvexCertificate, batch: Batch) -> None:
    ratio = certificate(batch.state)[1].norm(dim=1) / (batch.velocity.norm(dim=1) + 1e-6)
    certificate.scale *= _GRADIENT_PER_SPEED / torch.quantile(ratio, 0.95)
