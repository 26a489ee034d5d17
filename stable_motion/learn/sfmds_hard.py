"""SFMDS with the hard constraint: an invertible psi, and a projection inside the flow."""

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from stable_motion.learn import sfmds
from stable_motion.learn.batches import Batches
from stable_motion.learn.flow import HalfSpace
from stable_motion.learn.forms import TINY, dot
from stable_motion.learn.latent import InvertibleCertificate
from stable_motion.learn.optimise import Progress, portion
from stable_motion.learn.psi import COUPLINGS, Couplings
from stable_motion.learn.rollouts import Rollouts
from stable_motion.learn.samples import Samples

_LEAST_DESCENT = 0.03  # of the mean speed: the slowest that a motion may cross V's level sets


class Options(sfmds.Options):
    couplings: int = Field(COUPLINGS, ge=2, le=32)  # layers of psi


class SfmdsHard(sfmds.Sfmds):
    """The field, as it is before training."""

    def __init__(self, samples: Samples, options: Options, seed: int) -> None:
        generator = torch.Generator().manual_seed(seed)
        psi = Couplings(samples.dimension, options.couplings, generator)
        super().__init__(samples, options, InvertibleCertificate(psi, samples.dimension), generator)

    def forward(self, x: Tensor, variation: Tensor) -> tuple[Tensor, Tensor]:
        value, gradient = self.certificate(x)
        normal = gradient / torch.sqrt(dot(gradient, gradient) + TINY)
        margin = torch.minimum(dot(x, x).sqrt(), x.new_tensor(_LEAST_DESCENT))
        return self.velocity(x, variation, HalfSpace(normal, margin)), value


def learn(
    samples: Samples, options: Options, seed: int, progress: Progress, device: str = "cpu"
) -> SfmdsHard:
    field = SfmdsHard(samples, options, seed).to(device)
    random = np.random.default_rng(seed)
    batches, rollouts = Batches(samples, random, device), Rollouts(samples, random, device)
    field.certificate.fit(batches, options.steps // 3, portion(progress, 0.0, 0.25))
    batches.lead_downhill(lambda x: field.certificate(x)[1])
    sfmds.fit_flow(field, batches, rollouts, options.steps * 2 // 3, portion(progress, 0.25, 1.0))
    return field
