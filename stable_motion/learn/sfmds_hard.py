"""SFMDS with the hard constraint: an invertible psi, and a projection inside the flow."""

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from stable_motion.learn import sfmds
from stable_motion.learn.batches import Batches
from stable_motion.learn.flow import HalfSpace
from stable_motion.learn.forms import TINY, dot, dot_plus
from stable_motion.learn.given import Given
from stable_motion.learn.latent import InvertibleCertificate
from stable_motion.learn.optimise import Progress, portion
from stable_motion.learn.psi import COUPLINGS, Couplings
from stable_motion.learn.rollouts import rollouts_of
from stable_motion.learn.samples import Samples
from stable_motion.learn.vetting import check_inverse, vetted

_LEAST_DESCENT = 0.03  # of the mean speed: the slowest that a motion may cross V's level sets


class Options(sfmds.Options):
    couplings: int = Field(COUPLINGS, ge=2, le=32)  # layers of psi


class SfmdsHard(sfmds.Sfmds):
    """The field, as it is before training."""

    certificate: InvertibleCertificate

    def __init__(self, samples: Samples, options: Options, seed: int) -> None:
        generator = torch.Generator().manual_seed(seed)
        psi = (
            Couplings(samples.dimension, options.couplings, generator)
            if options.psi is None
            else vetted(options.psi, "psi", samples, invertible=True)
        )
        super().__init__(samples, options, InvertibleCertificate(psi, samples.dimension), generator)

    def forward(self, x: Tensor, variation: Tensor) -> tuple[Tensor, Tensor]:
        margin = _margin(x.float())
        if isinstance(self.certificate.psi, Given):
            descent = (self.speed * margin).to(x.dtype)
            return self.certificate.admit(x, self.velocity(x, variation), descent, sfmds.REBOUND)
        value, gradient = self.certificate(x)
        normal = gradient / torch.sqrt(dot_plus(gradient, gradient, TINY))
        return self.velocity(x, variation, HalfSpace(normal.float(), margin)), value


def _margin(x: Tensor) -> Tensor:
    return torch.minimum(dot(x, x).sqrt(), x.new_tensor(_LEAST_DESCENT))


def learn(
    samples: Samples, options: Options, seed: int, progress: Progress, device: str = "cpu"
) -> SfmdsHard:
    field = SfmdsHard(samples, options, seed).to(device)
    random = np.random.default_rng(seed)
    batches, rollouts = Batches(samples, random, device), rollouts_of(samples, random, device)
    field.certificate.fit(batches, options.steps // 3, portion(progress, 0.0, 0.25))
    if isinstance(field.certificate.psi, Given):
        check_inverse(field.certificate.psi, samples)
    batches.lead_downhill(field.certificate.gradient)
    sfmds.fit_flow(field, batches, rollouts, options.steps * 2 // 3, portion(progress, 0.25, 1.0))
    return field
