"""Linear constraints on a velocity, and the quadratic programme that keeps to them."""

from collections.abc import Sequence
from dataclasses import dataclass

import daqp
import numpy as np

from stable_motion.arrays import Array
from stable_motion.control.limits import clip

Bounds = tuple[Array, Array]

_SLACK = 1e-5  # m/s


@dataclass(frozen=True)
class Barrier:
    """rows v >= least. A positive `least` is a demand to move away."""

    rows: Array
    least: Array

    @classmethod
    def between(cls, rows: Array, bounds: Bounds) -> "Barrier":
        return cls(np.vstack([rows, -rows]), np.concatenate([bounds[0], -bounds[1]]))

    def joined(self, other: "Barrier | None") -> "Barrier":
        if other is None:
            return self
        return Barrier(np.vstack([self.rows, other.rows]), np.append(self.least, other.least))

    def admits(self, velocity: Array) -> bool:
        return bool(min((self.rows.dot(velocity) - self.least).tolist()) > -_SLACK)


@dataclass(frozen=True)
class Sidestep:
    """Makes `row` v at least `speed`, by adding `motion`, which adds 1 to it."""

    row: Array
    motion: Array
    speed: float

    def bend(self, velocity: Array) -> Array:
        return velocity + self.motion * max(0.0, self.speed - float(self.row.dot(velocity)))


def minimise(
    hessian: Array, linear: Array, bounds: Sequence[Array], barrier: Barrier | None
) -> Array:
    """The v within the bounds and the barrier with the least v' hessian v / 2 + linear' v.

    Demands that cannot all be met are lowered, in the end to not moving closer.
    """
    lower, upper = bounds
    velocity, _, flag, _ = daqp.solve(hessian, linear, np.zeros((0, len(linear))), upper, lower)
    if barrier and flag > 0 and not barrier.admits(velocity):
        upper = np.append(upper, np.full(len(barrier.least), np.inf))
        for share in (1.0, 0.5, 0.2, 0.0):
            least = np.append(lower, np.minimum(barrier.least, share * barrier.least))
            velocity, _, flag, _ = daqp.solve(hessian, linear, barrier.rows, upper, least)
            if flag > 0:
                break
    return velocity if flag > 0 else np.zeros(len(linear))  # no way to go: stand, and stall


def nearest(
    velocity: Array, bounds: Sequence[Array], barrier: Barrier | None, metric: Array | None = None
) -> Array:
    """To `velocity`, of those within the bounds and the barrier. `metric` is diagonal."""
    clipped = clip(velocity, *bounds)
    if barrier is None or barrier.admits(clipped):
        return clipped
    metric = np.eye(len(velocity)) if metric is None else metric
    return minimise(metric, -metric.dot(velocity), bounds, barrier)
