"""What the methods with a network share: the field around an encoder, and its training."""

from collections.abc import Callable
from itertools import count

import torch
from torch import Tensor, nn

from stable_motion.learn.batches import Batch, Batches
from stable_motion.learn.encoders import FourierEncoder, GivenEncoder
from stable_motion.learn.forms import dot, dot_plus
from stable_motion.learn.optimise import Progress, Rates, minimise, portion, scaled
from stable_motion.learn.rollouts import Rollouts, ShortRollouts
from stable_motion.learn.samples import Samples

# Lengths are in reaches and times in durations.
_GOAL_RADIUS = 0.03  # within this the field blends into a linear attractor
_GOAL_RATE = 40.0
_FADE = 0.1  # beyond the box, the field turns straight to the goal over this distance
_PATH_WEIGHT = 10.0
_TIMING_WEIGHT = 3.0
_VISIT_PERIOD = 25  # steps of the optimiser
_WIDE_VISIT_PERIOD = 100
_VISITED_OVER = 20  # dimensions

Penalty = Callable[[Batch, Tensor, Tensor], Tensor]
"""A further loss on a batch, given its typical velocities and features."""


class EncodedField(nn.Module):
    """An encoder's velocity, made to settle near the goal and to head for it from far away.

    It runs in float32, as it was trained: ONNX Runtime fuses and vectorises only that, and no
    guarantee rests on a field's accuracy.
    """

    precision = torch.float32
    lower: Tensor
    upper: Tensor
    speed: Tensor

    def __init__(self, samples: Samples, encoder: FourierEncoder | GivenEncoder) -> None:
        super().__init__()
        self.encoder = encoder
        self.register_buffer("speed", torch.tensor(samples.mean_speed))
        for name, corner in zip(("lower", "upper"), samples.box, strict=True):
            self.register_buffer(name, torch.tensor(corner).float())

    def encode(self, x: Tensor, route: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The typical velocity in mean speeds, the features, and how far the encoder is trusted."""
        inside = torch.minimum(torch.maximum(x, self.lower), self.upper)
        typical, features = self.encoder(inside, route)
        beyond = x - inside
        trust = self.away(x) * torch.exp(dot_plus(beyond, beyond, 0.0, -1.0 / _FADE**2))
        return self.blend(x, typical, trust), features, trust

    def typical(self, x: Tensor, route: Tensor) -> Tensor:
        """The typical velocity inside the box."""
        return self.speed * self.blend(x, self.encoder(x, route)[0], self.away(x))

    def away(self, x: Tensor) -> Tensor:
        """0 at the goal, and 1 away from it."""
        return 1.0 - torch.exp(dot(x, x) * (-1.0 / _GOAL_RADIUS**2))

    def blend(self, x: Tensor, typical: Tensor, trust: Tensor) -> Tensor:
        """What is not trusted to the encoder goes straight to the goal, and slows down near it."""
        outward = x / torch.sqrt(dot(x, x) + (self.speed / _GOAL_RATE) ** 2)
        return trust * (typical + outward) - outward

    def fit(
        self,
        batches: Batches,
        rollouts: Rollouts | ShortRollouts,
        steps: int,
        progress: Progress,
        penalty: Penalty,
        rates: Rates,
    ) -> None:
        """Fit velocities first, then rollouts too. `rates` are for what `penalty` trains."""
        calls, period = count(1), _WIDE_VISIT_PERIOD if batches.wide else _VISIT_PERIOD

        def velocity_loss() -> Tensor:
            if len(self.lower) > _VISITED_OVER and next(calls) % period == 0:
                batches.visit(self.typical)
            batch = batches.draw(256, 256)
            typical, features = self.encoder(batch.x, batch.route)
            return batch.velocity_loss(self.speed * typical) + penalty(batch, typical, features)

        def rollout_loss() -> Tensor:
            astray, behind = rollouts.losses(self.typical)
            return velocity_loss() + _PATH_WEIGHT * astray + _TIMING_WEIGHT * behind

        rates = [*self.encoder.rates(), *rates]
        minimise(velocity_loss, rates, steps * 8 // 13, portion(progress, 0.0, 0.35))
        minimise(rollout_loss, scaled(rates, 0.2), steps * 5 // 13, portion(progress, 0.35, 1.0))
