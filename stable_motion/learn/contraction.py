"""A field and a contraction metric, learned together (Rezazadeh, Kolarich, Kia and Mehr)."""

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from stable_motion.learn.batches import Batch, Batches
from stable_motion.learn.encoders import FourierEncoder
from stable_motion.learn.field import EncodedField
from stable_motion.learn.forms import dot
from stable_motion.learn.metric import Metric, contraction_loss
from stable_motion.learn.optimise import Progress
from stable_motion.learn.rollouts import Rollouts
from stable_motion.learn.samples import Samples
from stable_motion.schema import Record

_STEP = 1 / 400  # of a duration: the longest that is run
_PROBED = 384  # states in each batch's contraction loss, with the probes around them
_FULL_WEIGHT = 8  # dimensions at most; a sum over more rates would drown the way back to the data


class Options(Record):
    """Keyword arguments of `fit`."""

    rate: float = Field(1.0, gt=0.0, le=100.0)  # of contraction, per duration
    penalty: float = Field(0.5, ge=0.0, le=1e4)  # the hinge's weight
    width: int = Field(96, ge=8, le=1024)
    steps: int = Field(1300, ge=10, le=1_000_000)


class Contracting(EncodedField):
    """The field, as it is before training. Motions that all draw together have one route."""

    variation_size = 0

    def __init__(self, samples: Samples, options: Options, seed: int) -> None:
        generator = torch.Generator().manual_seed(seed)
        super().__init__(samples, FourierEncoder(samples, options.width, generator))
        self.metric = Metric(torch.eye(samples.dimension), samples.dimension, generator)

    @property
    def certificate(self) -> "Contracting":
        return self

    def forward(self, x: Tensor, variation: Tensor) -> tuple[Tensor, Tensor]:
        """f, and V = |T f|^2. f is the way to a neighbour, so V falls wherever f contracts."""
        velocity = self.velocity(x.float())
        value = dot(velocity, (self.metric(x.float()) * velocity[:, None]).sum(2))
        return velocity.to(x.dtype), value.to(x.dtype)

    def value(self, x: Tensor) -> Tensor:
        return self.forward(x, x[:, :0])[1]

    def velocity(self, x: Tensor) -> Tensor:
        return self.speed * self.encode(x, torch.ones_like(x[:, :1]))[0]


def learn(
    samples: Samples, options: Options, seed: int, progress: Progress, device: str = "cpu"
) -> Contracting:
    field = Contracting(samples, options, seed).to(device)
    random = np.random.default_rng(seed)
    batches, rollouts = Batches(samples, random, device), Rollouts(samples, random, device)
    count = max(12, _PROBED // (samples.dimension + 1)) // 3
    weight = options.penalty * min(1.0, _FULL_WEIGHT / samples.dimension) ** 2

    def contracting(batch: Batch, typical: Tensor, features: Tensor) -> Tensor:
        x = batch.x[batch.taught - count : batch.taught + 2 * count]
        return weight * contraction_loss(field.velocity, field.metric, x, _STEP, options.rate)

    field.fit(batches, rollouts, options.steps, progress, contracting, field.metric.rates())
    return field
