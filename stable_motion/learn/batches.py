"""Training batches: taught states, and states around them that are taught to lead back."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.spatial import KDTree
from torch import Tensor

from stable_motion.arrays import Array, Indices, norm
from stable_motion.learn.forms import dot
from stable_motion.learn.samples import Samples

_SURROUNDINGS = 12_000  # for each route
_WIDE_SURROUNDINGS = 4000
_WIDE_SHARE = 8  # with wide states, batches are this many times smaller
_VISITORS = 12  # motions, of 100 steps over three durations
_SPREAD = (0.004, 0.8)  # of the reach
_GROUPS = 12  # of demonstrations, at most, whose ways back are blended
_PULL = 3.5  # per reach travelled: how fast a motion closes in on a demonstration
_SURROUNDINGS_WEIGHT = 0.3
_SMOOTHING = 12  # points each way along a demonstration, at most
_FAR = 0.15  # of the reach: from here out, targets must lead clearly downhill


class Batch(NamedTuple):
    """The first `taught` rows come from demonstrations, and the rest from their surroundings."""

    x: Tensor
    route: Tensor  # one-hot
    velocity: Tensor
    tangent: Tensor
    taught: int
    mean_speed: float

    def velocity_loss(self, velocity: Tensor, lag: float = 0.0) -> Tensor:
        """A robust error that counts leaving the path most; `lag` adds weight to being slow."""
        error = (velocity - self.velocity) / self.mean_speed
        along = dot(error, self.tangent)
        size = torch.sqrt(
            dot(error, error) - 0.75 * along**2 + lag * torch.relu(-along) ** 2 + 0.01
        )
        return size[: self.taught].mean() + _SURROUNDINGS_WEIGHT * size[self.taught :].mean()


class Batches:
    """A fixed pool of states and target velocities to draw from."""

    _gradient: Callable[[Tensor], Tensor] | None

    def __init__(self, samples: Samples, random: np.random.Generator, device: str) -> None:
        x, v = samples.flat()
        labels, routes = samples.routes.labels, np.arange(samples.routes.size)
        self._samples, self._gradient = samples, None
        self._count = _WIDE_SURROUNDINGS if samples.wide else _SURROUNDINGS
        each = [_surroundings(samples, labels == route, self._count, random) for route in routes]
        labels = np.append(labels.repeat(samples.x.shape[1]), routes.repeat(self._count))
        around, targets, gaps = map(np.concatenate, zip(*each, strict=True))
        self._random, self._taught = random, len(x)
        self.wide = samples.wide
        self._share = _WIDE_SHARE if samples.wide else 1
        self._x, self._v, self._routes, self._gaps = (
            torch.tensor(values, dtype=torch.float32, device=device)
            for values in (
                np.vstack([x, around]),
                np.vstack([v, targets]),
                np.eye(len(routes))[labels],
                gaps[:, None],
            )
        )
        self._mean_speed = float(norm(np.vstack([v, targets])).mean())

    def draw(self, taught: int, around: int) -> Batch:
        taught, around = taught // self._share, around // self._share
        first = self._random.integers(self._taught, size=taught)
        others = self._random.integers(self._taught, len(self._x), size=around)
        rows = torch.from_numpy(np.concatenate([first, others])).to(self._x.device)
        x, route, velocity = (t.index_select(0, rows) for t in (self._x, self._routes, self._v))
        tangent = velocity * torch.rsqrt(dot(velocity, velocity) + 1e-12)
        return Batch(x, route, velocity, tangent, taught, self._mean_speed)

    def noise(self, rows: int) -> Tensor:
        return self._x.new_tensor(self._random.standard_normal((rows, self._x.shape[1])))

    @torch.no_grad()
    def lead_downhill(self, gradient: Callable[[Tensor], Tensor]) -> None:
        """Bend the surroundings' targets to agree with a certificate, which would cancel them."""
        self._gradient, rows = gradient, slice(self._taught, None)
        self._v[rows] = self._downhill(self._x[rows], self._v[rows], self._gaps)

    @torch.no_grad()
    def visit(self, velocity: Callable[[Tensor, Tensor], Tensor]) -> None:
        """Replace some surroundings by states that a field's own motions pass through.

        Scattered states cannot fill many dimensions, and a field drifts into the gaps.
        """
        samples, random = self._samples, self._random
        route = random.integers(samples.routes.size)
        chosen, first = samples.routes.labels == route, self._taught + route * self._count
        starts = samples.x[random.choice(np.flatnonzero(chosen), _VISITORS), 0]
        lower, upper = samples.box
        starts[::2] = random.uniform(lower, upper, starts[::2].shape)
        path = [self._x.new_tensor(starts)]
        for _ in range(100):
            path.append(path[-1] + 0.03 * velocity(path[-1], self._routes[[first] * _VISITORS]))
        states = torch.cat(path[1::2]).nan_to_num().cpu().double().numpy().clip(lower, upper)
        states = states[norm(states) > _SPREAD[0]]
        if len(states):
            targets, gaps = _leading_back(samples, chosen, states)
            x, v, gap = map(self._x.new_tensor, (states, targets, gaps[:, None]))
            rows = torch.from_numpy(first + random.choice(self._count // 2, len(x), replace=False))
            self._x[rows], self._v[rows] = x, self._downhill(x, v, gap)

    def _downhill(self, x: Tensor, targets: Tensor, gaps: Tensor) -> Tensor:
        if self._gradient is None:
            return targets
        slopes = [self._gradient(part) for part in x.split(1000 // self._share)]
        uphill = torch.nn.functional.normalize(torch.cat(slopes))
        margin = 0.3 * targets.norm(dim=1, keepdim=True) * (gaps / _FAR).clamp(max=1.0)
        return targets - uphill * torch.relu(dot(uphill, targets) + margin)


def _surroundings(
    samples: Samples, chosen: NDArray[np.bool_], count: int, random: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Scattered states, their targets, and their distance from the data."""
    points = samples.x.shape[1]
    x = samples.x[chosen].reshape(-1, samples.dimension)
    spread = np.exp(random.uniform(np.log(_SPREAD[0]), np.log(_SPREAD[1]), (count, 1)))
    noise = random.normal(size=(count, x.shape[1])) / np.sqrt(x.shape[1])
    centres = random.integers(len(x), size=count)
    # Motions begin near the starts and must settle at the goal, so a tenth lie around each.
    centres[::10] -= centres[::10] % points
    centres[1::10] = points - 1
    states = x[centres] + spread * noise
    # Another tenth fill the box and its faces, which in many dimensions lie far from the data.
    lower, upper = samples.box
    states[2::10] = lower + (upper - lower) * random.uniform(-0.1, 1.1, states[2::10].shape)
    states = np.clip(states, lower, upper)
    return states, *_leading_back(samples, chosen, states)


def _leading_back(
    samples: Samples, chosen: NDArray[np.bool_], states: Array
) -> tuple[Array, Array]:
    """Targets for the states, and their distance from the data.

    Each demonstration has a say, by the inverse square of its distance. Were the nearest alone to
    decide, a start between two would be drawn onto one of them, and not follow both.
    """
    rows = np.flatnonzero(chosen)
    groups = np.array_split(rows, 1 if samples.wide else min(len(rows), _GROUPS))
    speed = float(norm(samples.v[rows].reshape(-1, samples.dimension)).mean())
    each = [_towards(samples, group, speed, states) for group in groups]
    targets, gaps = map(np.array, zip(*each, strict=True))
    weights = (gaps + 1e-12) ** -2
    return np.einsum("gn,gnd->nd", weights / weights.sum(axis=0), targets), gaps.min(axis=0)


def _towards(samples: Samples, rows: Indices, speed: float, states: Array) -> tuple[Array, Array]:
    """The nearest velocity of some demonstrations plus a pull, and the distance to it."""
    points = samples.x.shape[1]
    x, v = (values[rows].reshape(-1, samples.dimension) for values in (samples.x, samples.v))
    gaps, nearest = _nearest(x, states) if samples.wide else KDTree(x).query(states, eps=0.05)
    local = _smoothed(x, v, points, nearest, gaps)
    cap = np.maximum(norm(local), speed)[:, None]
    # Beyond the goal, going on as the demonstrations ended would cancel the pull, and crawl.
    onward = np.minimum(1.0, norm(x[nearest]) / (gaps + 1e-12))[:, None]
    targets = onward * local + _PULL * cap * (x[nearest] - states)
    return targets * np.minimum(1.0, cap / (norm(targets)[:, None] + 1e-12)), gaps


def _nearest(x: Array, states: Array) -> tuple[Array, Indices]:
    """By matrix products: in many dimensions a tree would visit every point, and slowly."""
    from sklearn.metrics import pairwise_distances_argmin_min

    nearest, gaps = pairwise_distances_argmin_min(states, x)
    return gaps, nearest


def _smoothed(x: Array, v: Array, points: int, nearest: Indices, gaps: Array) -> Array:
    """The velocity at the nearest samples, averaged along the path over twice the gap to them.

    Wiggles, such as those at a recording's start, should not steer a motion that is far off.
    """
    spacing = norm(x[1::points] - x[::points])[nearest // points] + 1e-12
    span = np.minimum(2.0 * gaps / spacing, _SMOOTHING).astype(int)
    first = nearest - np.minimum(span, nearest % points)
    last = nearest + np.minimum(span, points - 1 - nearest % points)
    sums = np.cumsum(np.vstack([np.zeros_like(v[:1]), v]), axis=0)
    return (sums[last + 1] - sums[first]) / (last + 1 - first)[:, None]
