"""SFMDS with the soft constraint: any psi, and a penalty on velocities that do not lower V."""

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from stable_motion.learn import sfmds
from stable_motion.learn.batches import Batch, Batches
from stable_motion.learn.latent import LatentCertificate
from stable_motion.learn.optimise import Progress, portion
from stable_motion.learn.psi import Encoder
from stable_motion.learn.rollouts import rollouts_of
from stable_motion.learn.samples import Samples
from stable_motion.learn.vetting import vetted


class Options(sfmds.Options):
    penalty: float = Field(2.0, ge=0.0, le=1e4)  # 0 leaves the flow with no constraint


class SfmdsSoft(sfmds.Sfmds):
    """The field, as it is before training."""

    def __init__(self, samples: Samples, options: Options, seed: int) -> None:
        generator = torch.Generator().manual_seed(seed)
        psi = (
            Encoder(samples.dimension, generator)
            if options.psi is None
            else vetted(options.psi, "psi", samples)
        )
        super().__init__(samples, options, LatentCertificate(psi, samples.dimension), generator)

    def forward(self, x: Tensor, variation: Tensor) -> tuple[Tensor, Tensor]:
        return self.velocity(x, variation), self.certificate.value(x)


def learn(
    samples: Samples, options: Options, seed: int, progress: Progress, device: str = "cpu"
) -> SfmdsSoft:
    field = SfmdsSoft(samples, options, seed).to(device)
    random = np.random.default_rng(seed)
    batches, rollouts = Batches(samples, random, device), rollouts_of(samples, random, device)

    def hinge(batch: Batch, typical: Tensor, features: Tensor) -> Tensor:
        taught = batch.taught // 4  # states are penalised, and twice as many around them
        rows = slice(batch.taught - taught, batch.taught + 2 * taught)
        x, away = batch.x[rows], field.away(batch.x[rows])
        noise = batches.noise(len(x)) * away
        velocity = field.flow(field.blend(x, typical[rows], away), features[rows], noise, None)
        direction = torch.nn.functional.normalize(velocity)
        return options.penalty * field.certificate.descent_loss(x, direction, taught, around=1.0)

    if options.penalty:
        field.certificate.fit(batches, options.steps // 4, portion(progress, 0.0, 0.15))
        batches.lead_downhill(field.certificate.gradient)
    steps, rest = options.steps * 2 // 3, portion(progress, 0.15, 1.0)
    sfmds.fit_flow(field, batches, rollouts, steps, rest, hinge if options.penalty else None)
    return field
