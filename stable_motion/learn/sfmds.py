"""What the two variants of SFMDS share: the flow on an encoder, and the flow's training."""

from typing import Annotated

import torch
from pydantic import Field, InstanceOf, PlainSerializer
from torch import Tensor, nn

from stable_motion.learn.batches import Batch, Batches
from stable_motion.learn.encoders import FourierEncoder, GivenEncoder
from stable_motion.learn.field import EncodedField, Penalty
from stable_motion.learn.flow import Flow, HalfSpace
from stable_motion.learn.forms import dot_plus
from stable_motion.learn.latent import LatentCertificate
from stable_motion.learn.optimise import Progress, Rates
from stable_motion.learn.rollouts import Rollouts, ShortRollouts
from stable_motion.learn.samples import Samples
from stable_motion.learn.vetting import vetted
from stable_motion.schema import Record

REBOUND = 0.3  # of an uphill velocity comes back downhill, so that no motion rests against V
_NOISE_WITH_PROGRESS = 0.2  # the whole of it would stray to the next pass, and skip a swing

Network = Annotated[InstanceOf[nn.Module], PlainSerializer(lambda network: type(network).__name__)]


class Options(Record):
    """Keyword arguments of `fit` that both variants take."""

    routes: int = Field(8, ge=1, le=20)  # at most
    width: int = Field(96, ge=8, le=1024)  # of the flow's encoder
    steps: int = Field(1950, ge=10, le=1_000_000)  # of the optimiser, over all three stages
    flow: Network | None = None  # the user's own encoder
    psi: Network | None = None


class Sfmds(EncodedField):
    def __init__(
        self,
        samples: Samples,
        options: Options,
        certificate: LatentCertificate,
        generator: torch.Generator,
    ) -> None:
        super().__init__(
            samples,
            FourierEncoder(samples, options.width, generator)
            if options.flow is None
            else GivenEncoder(samples, vetted(options.flow, "flow", samples)),
        )
        self._sizes = [samples.routes.size, samples.dimension]
        self._progress = samples.progress
        self.variation_size = sum(self._sizes)
        self.certificate = certificate
        self.flow = Flow(samples.dimension, self.encoder.width, generator)

    def velocity(self, x: Tensor, variation: Tensor, allowed: HalfSpace | None = None) -> Tensor:
        """For each state's one-hot route and noise; `allowed` is in mean speeds, and float32."""
        route, noise = variation.float().split(self._sizes, dim=1)
        if self._progress:
            noise = _NOISE_WITH_PROGRESS * noise
        typical, features, trust = self.encode(x.float(), route)
        if allowed is not None:
            rebound = torch.relu(dot_plus(allowed.normal, typical, 0.0, REBOUND))
            allowed = HalfSpace(allowed.normal, allowed.margin + rebound)
        velocity: Tensor = self.flow(typical, features, noise * trust, allowed)
        return (self.speed * velocity).to(x.dtype)


def fit_flow(
    field: Sfmds,
    batches: Batches,
    rollouts: Rollouts | ShortRollouts,
    steps: int,
    progress: Progress,
    penalty: Penalty | None = None,
) -> None:
    """With a `penalty`, psi is trained as well."""

    def matching(batch: Batch, typical: Tensor, features: Tensor) -> Tensor:
        # The head learns from fixed features, so its noisy loss cannot blur the typical motion.
        fixed, taught = (typical.detach()[::4], features.detach()[::4]), batch.velocity[::4]
        loss = field.flow.matching_loss(*fixed, batches.noise(len(taught)), taught / field.speed)
        return loss if penalty is None else loss + penalty(batch, typical, features)

    rates: Rates = [(list(field.flow.parameters()), 0.01)]
    if penalty is not None:
        rates += [(weights, 0.002) for weights, _ in field.certificate.psi.rates()]
    field.fit(batches, rollouts, steps, progress, matching, rates)
