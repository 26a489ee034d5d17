"""Training batches: taught states, and states around them that are taught to lead back."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from stable_motion.arrays import Array, norm
from stable_motion.learn.forms import Lift, Lifted, dot
from stable_motion.learn.samples import Samples

_SURROUNDINGS = 12_000
_SPREAD = (0.004, 0.8)  # of the reach
_PULL = 4.0  # per reach travelled: how fast a motion closes in on the nearest demonstration
_SURROUNDINGS_WEIGHT = 0.3
_FAR = 0.15  # of the reach: from here out, targets must lead clearly downhill


class Batch(NamedTuple):
    """The first `taught` rows come from demonstrations, and the rest from their surroundings."""

    state: Lifted
    velocity: Tensor
    tangent: Tensor
    taught: int
    mean_speed: float

    def velocity_loss(self, velocity: Tensor) -> Tensor:
        """A robust error that counts leaving the path most, then lagging, then running ahead.

        Demonstrations differ in pace. A field fitted to their middle pace would leave the quicker
        half unfinished.
        """
        error = (velocity - self.velocity) / self.mean_speed
        along = dot(error, self.tangent)
        size = torch.sqrt(
            dot(error, error) - 0.75 * along**2 + 0.7 * torch.relu(-along) ** 2 + 0.01
        )
        return size[: self.taught].mean() + _SURROUNDINGS_WEIGHT * size[self.taught :].mean()


class Batches:
    """A fixed pool of states and target velocities to draw from."""

    def __init__(self, samples: Samples, lift: Lift, random: np.random.Generator) -> None:
        x, v = samples.flat()
        around, targets, gaps = _surroundings(samples, random)
        self._lift, self._random, self._taught = lift, random, len(x)
        self._x = torch.tensor(np.vstack([x, around])).float()
        self._v = torch.tensor(np.vstack([v, targets])).float()
        self._gaps = torch.tensor(gaps).float()[:, None]
        self._mean_speed = float(norm(np.vstack([v, targets])).mean())

    def draw(self, taught: int, around: int) -> Batch:
        first = self._random.integers(self._taught, size=taught)
        others = self._random.integers(self._taught, len(self._x), size=around)
        rows = torch.from_numpy(np.concatenate([first, others]))
        velocity = self._v.index_select(0, rows)
        tangent = velocity * torch.rsqrt(dot(velocity, velocity) + 1e-12)
        state = self._lift(self._x.index_select(0, rows))
        return Batch(state, velocity, tangent, taught, self._mean_speed)

    def lead_downhill(self, gradient: Callable[[Lifted], Tensor]) -> None:
        """Bend the surroundings' targets to agree with a certificate, which would cancel them."""
        slopes = [gradient(self._lift(x)) for x in self._x[self._taught :].split(1000)]
        uphill = torch.nn.functional.normalize(torch.cat(slopes))
        targets = self._v[self._taught :]
        margin = 0.3 * targets.norm(dim=1, keepdim=True) * (self._gaps / _FAR).clamp(max=1.0)
        targets -= uphill * torch.relu(dot(uphill, targets) + margin)


def _surroundings(samples: Samples, random: np.random.Generator) -> tuple[Array, Array, Array]:
    """States, their distance from the data, and as target the nearest velocity plus a pull."""
    x, v = samples.flat()
    spread = np.exp(random.uniform(np.log(_SPREAD[0]), np.log(_SPREAD[1]), (_SURROUNDINGS, 1)))
    noise = random.normal(size=(_SURROUNDINGS, samples.dimension)) / np.sqrt(samples.dimension)
    states = np.clip(x[random.integers(len(x), size=_SURROUNDINGS)] + spread * noise, *samples.box)
    gaps, nearest = KDTree(x).query(states, eps=0.05)
    cap = np.maximum(norm(v[nearest]), norm(v).mean())[:, None]
    # Beyond the goal, going on as the demonstrations ended would cancel the pull, and crawl.
    onward = np.minimum(1.0, norm(x[nearest]) / (gaps + 1e-12))[:, None]
    targets = onward * v[nearest] + _PULL * cap * (x[nearest] - states)
    return states, targets * np.minimum(1.0, cap / (norm(targets)[:, None] + 1e-12)), gaps
