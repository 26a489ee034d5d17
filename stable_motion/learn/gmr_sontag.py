"""GMR+Sontag (Becerra-Mora and Acosta, Nonlinear Dynamics 2024).

A mixture's velocity is corrected by Sontag's law, so that a learned V falls. Each part first
gets a cheap start by itself; then both are optimised together through the law.
"""

from functools import partial
from typing import Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from stable_motion.learn.batches import Batch, Batches
from stable_motion.learn.certificates import ConvexCertificate
from stable_motion.learn.forms import TINY, Lift, dot
from stable_motion.learn.latent import InvertibleCertificate
from stable_motion.learn.mixture import Mixture
from stable_motion.learn.optimise import Progress, Rates, minimise, portion, scaled
from stable_motion.learn.psi import COUPLINGS, Couplings
from stable_motion.learn.rollouts import Rollouts
from stable_motion.learn.samples import Samples
from stable_motion.schema import Record

# Lengths are in reaches and times in durations.
_GOAL_RADIUS = 0.015  # within this the field blends into a linear attractor
_GOAL_RATE = 40.0
_LEAST_SPEED = 0.25
_DESCENT_MARGIN = 0.1  # sine of the angle at which demonstrations should cross V's level sets
_GRADIENT_PER_SPEED = 0.3  # fixes V's scale, which rho depends on
_KAPPA = 5.0  # of CLF-DM's rho = rho_0 (1 - exp(-kappa |x|))
_ROLLOUT_WEIGHT = 10.0
_LAG = 0.7  # a field at the demonstrations' middle pace would leave the quicker half unfinished


class Options(Record):
    """Keyword arguments of `fit`."""

    components: int | None = Field(None, ge=1, le=200)  # K; by BIC if None
    certificate: Literal["convex", "learned"] = "convex"  # the latter is that of `sfmds_hard`
    terms: int = Field(32, ge=1, le=200)  # L
    rho0: float = Field(0.04, gt=0.0, lt=1.0)  # more gives a smaller residual set
    rho: Literal["sontag", "clf_dm"] = "sontag"  # the latter is the baseline that the paper beats
    steps: int = Field(1300, ge=10, le=100_000)  # of the optimiser, over all three stages


def sontag(field: Tensor, gradient: Tensor, rho0: float, shape: Tensor | None = None) -> Tensor:
    """f + u, with u = -max(0, a + rho) b / |b|^2, a = b.f and rho = rho_0 sqrt(a^2 + |b|^4).

    A `shape` takes the place of the root.
    """
    a = dot(gradient, field)
    b2 = dot(gradient, gradient) + (TINY if gradient.dtype == torch.float64 else 1e-12)
    rho = rho0 * (torch.sqrt(a * a + b2 * b2) if shape is None else shape)
    return field - torch.relu(a + rho) / b2 * gradient


class GmrSontag(nn.Module):
    """The field, as it is before training."""

    variation_size = 0
    certificate: ConvexCertificate | InvertibleCertificate

    def __init__(self, samples: Samples, options: Options, seed: int) -> None:
        super().__init__()
        x, v = samples.flat()
        generator = torch.Generator().manual_seed(seed)
        self.rho0, self.rho = options.rho0, options.rho
        lift = Lift(samples.dimension)
        self.mixture = Mixture(lift, x, v, options.components, seed)
        if options.certificate == "convex":
            self.certificate = ConvexCertificate(
                lift, torch.tensor(x).float(), options.terms, generator
            )
        else:
            psi = Couplings(samples.dimension, COUPLINGS, generator)
            self.certificate = InvertibleCertificate(psi, samples.dimension)

    def forward(self, x: Tensor, variation: Tensor) -> tuple[Tensor, Tensor]:
        """The velocity and V. Where the law leaves almost no speed, it is topped up downhill."""
        value, gradient = self.certificate(x)
        velocity = self.corrected(x, gradient)
        least = torch.minimum(4.0 * dot(x, x).sqrt(), value.new_tensor(_LEAST_SPEED))
        lack = torch.relu(least - dot(velocity, velocity).sqrt())
        return velocity - lack / torch.sqrt(dot(gradient, gradient) + TINY) * gradient, value

    def corrected(self, x: Tensor, gradient: Tensor | None = None) -> Tensor:
        gradient = self.certificate(x)[1] if gradient is None else gradient
        field = self.mixture(x)
        nearness = torch.exp(dot(x, x) * (-1.0 / _GOAL_RADIUS**2))
        shape = None
        if self.rho == "clf_dm":
            shape = 1.0 - torch.exp(-_KAPPA * torch.sqrt(dot(x, x) + TINY))
        return sontag(field - nearness * (field + _GOAL_RATE * x), gradient, self.rho0, shape)


def learn(
    samples: Samples, options: Options, seed: int, progress: Progress, device: str = "cpu"
) -> GmrSontag:
    field = GmrSontag(samples, options, seed).to(device)
    mixture, certificate = field.mixture, field.certificate
    random = np.random.default_rng(seed)
    batches, rollouts = Batches(samples, random, device), Rollouts(samples, random, device)
    mixture_rates: Rates = [
        ([mixture.roots, mixture.log_weights], 0.02),
        ([mixture.means], 0.003),
        ([mixture.slopes, mixture.velocities], 0.03),
    ]

    def mixture_loss() -> Tensor:
        batch = batches.draw(512, 384)
        return batch.velocity_loss(mixture(batch.x), _LAG)

    def joint_loss() -> Tensor:
        batch = batches.draw(512, 384)
        astray = rollouts.losses(lambda x, _: field.corrected(x))[0]
        return batch.velocity_loss(field.corrected(batch.x), _LAG) + _ROLLOUT_WEIGHT * astray

    shape_rates: Rates = []
    steps, first = options.steps * 2 // 5, portion(progress, 0.0, 0.25)
    if isinstance(certificate, ConvexCertificate):
        shape_rates = [
            ([certificate.base, certificate.roots, certificate.normals], 0.03),
            ([certificate.offsets], 0.01),
        ]
        rates: Rates = [*shape_rates, ([certificate.log_gains], 0.1)]
        minimise(partial(_descent_loss, certificate, batches), rates, steps, first)
    else:
        certificate.fit(batches, steps, first)
    _fix_scale(field, batches.draw(2000, 0))
    batches.lead_downhill(lambda x: certificate(x)[1])
    minimise(mixture_loss, mixture_rates, steps, portion(progress, 0.25, 0.5))
    # V's gains stay out of this stage, or the optimiser would shrink V until rho vanished.
    rates = [*scaled(mixture_rates, 0.2), *scaled(shape_rates, 0.06)]
    minimise(joint_loss, rates, options.steps // 5, portion(progress, 0.5, 1.0))
    return field


def _descent_loss(certificate: ConvexCertificate, batches: Batches) -> Tensor:
    """Demonstrations should run downhill, and V should be about as steep everywhere."""
    batch = batches.draw(384, 128)
    gradient = certificate(batch.x)[1]
    b2 = dot(gradient, gradient) + 1e-12
    uphill = torch.relu(dot(gradient, batch.tangent) * b2.rsqrt() + _DESCENT_MARGIN)
    steepness = torch.log(b2 / (dot(batch.x, batch.x) + 1e-4))
    return uphill[: batch.taught].square().mean() + 1e-5 * steepness.square().mean()


@torch.no_grad()
def _fix_scale(field: GmrSontag, batch: Batch) -> None:
    ratio = field.certificate(batch.x)[1].norm(dim=1) / (batch.velocity.norm(dim=1) + 1e-6)
    field.certificate.scale *= _GRADIENT_PER_SPEED / torch.quantile(ratio, 0.95)
