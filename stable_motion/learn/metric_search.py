"""Learn a contraction metric for a model that is already exported, and measure its rates."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from stable_motion.arrays import Array, Indices, resample
from stable_motion.evaluate.audit import reproduce
from stable_motion.evaluate.contraction import REGIONS, Contraction
from stable_motion.learn.metric import Metric, contraction_rates, hinge
from stable_motion.learn.optimise import minimise
from stable_motion.model import Model

_STEPS = 1500
_STATES = 1500  # in each region; a third are kept from training, and reported on
_NEAR = 0.05  # of the reach
_PROBE = 1e-4  # of the reach; a user's network runs in float32
_LEAST_RATE = 0.5  # per duration


class _Steps(NamedTuple):
    """Steps of the graph in scaled states, each followed by its one-hot route."""

    before: Tensor
    after: Tensor
    jacobian: Tensor


def measure(model: Model, seed: int) -> Contraction:
    random, dt = np.random.default_rng(seed), model.max_dt
    points, routes, regions = _states(model, random)
    steps = _steps(model, points, routes)
    size = points.shape[1]
    metric = Metric(torch.eye(size), size + model.routes, torch.Generator().manual_seed(seed))
    unseen = np.arange(len(points)) % 3 == 0
    seen = np.flatnonzero(~unseen)

    def rates(rows: Indices) -> Tensor:
        before, after, jacobian = (part[rows] for part in steps)
        return contraction_rates(jacobian, metric(before), metric(after), dt)

    def loss() -> Tensor:
        rows = random.choice(seen, max(16, min(256, 2048 // size)))
        return hinge(rates(rows), _LEAST_RATE / model.duration)

    minimise(loss, metric.rates(), _STEPS, lambda _: None)
    with torch.no_grad():
        eye, kept = torch.eye(size), torch.from_numpy(unseen)
        plain = contraction_rates(steps.jacobian[kept], eye, eye, dt)[:, -1]
        spread = torch.linalg.eigvalsh(metric(steps.before[kept]))
        return Contraction(
            states=model.geometry.unchart(points[unseen, : model.dimension]),
            regions=regions[unseen],
            rates=rates(np.flatnonzero(unseen))[:, -1].double().numpy(),
            plain_rates=plain.double().numpy(),
            overshoot=float((spread.max() / spread.min()).sqrt()),
        )


def _states(model: Model, random: np.random.Generator) -> tuple[Array, Indices, Indices]:
    """Points of the graph in each of `REGIONS`, their routes, and their regions."""
    paths = np.array([resample(path, 2000) for path in reproduce(model, model.taught_paths)])
    regions = np.arange(len(REGIONS)).repeat(_STATES)
    quarters = np.where(regions < 4, regions, random.integers(4, size=len(regions)))
    chosen = random.integers(len(paths), size=len(regions))
    points = paths[chosen, 500 * quarters + random.integers(500, size=len(regions))]
    shape = _STATES, points.shape[1]
    points[regions == 4] += _NEAR * model.scales * random.normal(size=shape) / shape[1] ** 0.5
    lower, upper = np.array(model.metadata.box)
    points[regions == 5] = random.uniform(lower, upper, shape)
    return points, model.variations.routes[chosen], regions


def _steps(model: Model, points: Array, routes: Indices) -> _Steps:
    variations, scales = model.variations.along(routes), model.scales

    def step(x: Array) -> Array:
        return model.advance(x * scales, model.max_dt, variations)[0] / scales

    x = points / scales
    after = step(x)
    slopes = [(step(x + _PROBE * axis) - after) / _PROBE for axis in np.eye(x.shape[1])]
    ends = [np.hstack([states, variations[:, : model.routes]]) for states in (x, after)]
    return _Steps(*(torch.tensor(part).float() for part in (*ends, np.stack(slopes, axis=2))))
