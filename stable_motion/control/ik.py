"""From a twist of the tool to joint velocities, as a quadratic programme."""

import math

import numpy as np

from stable_motion.arrays import Array
from stable_motion.control.constraints import Barrier, Bounds, minimise
from stable_motion.spaces import Pose

TWIST_WEIGHTS = Pose.weights
_DAMPING = 0.008  # m; directions in which the arm has less leverage than this are given up
_POSTURE_GAIN = 4.0  # per metre that the hand travels


def leverage(jacobian: Array) -> float:
    """In the direction in which the arm has least, m."""
    return float(np.linalg.svd(TWIST_WEIGHTS[:, None] * jacobian, compute_uv=False)[-1])


class DifferentialIK:
    """Minimises |W (J v - twist)|^2 + damping^2 |v - v_posture|^2 within bounds on v.

    The posture velocity leads towards the middle of the joints' ranges, hardest near their ends. It
    is proportional to the hand's speed, so the joints' path does not depend on how fast it is
    travelled, and nothing creeps at the goal.
    """

    def __init__(self, lower: Array, upper: Array) -> None:
        limited = np.isfinite(lower) & np.isfinite(upper)
        self._middle = 0.5 * (np.where(limited, lower, 0.0) + np.where(limited, upper, 0.0))
        self._half_range = np.maximum(0.5 * (upper - lower), 1e-6)
        self._damping = _DAMPING**2 * np.eye(len(lower))
        self._weights = TWIST_WEIGHTS[:, None]

    def solve(
        self,
        q: Array,
        jacobian: Array,
        twist: Array,
        bounds: Bounds,
        barrier: Barrier | None = None,
    ) -> Array:
        weighted, target = self._weights * jacobian, TWIST_WEIGHTS * twist
        offset = (q - self._middle) / self._half_range
        pull = _DAMPING**2 * _POSTURE_GAIN * math.hypot(*target.tolist())
        linear = offset * (0.3 * pull + 3.0 * pull * offset * offset) - target.dot(weighted)
        return minimise(weighted.T.dot(weighted) + self._damping, linear, bounds, barrier)

    def inverse(self, jacobian: Array) -> Array:
        """What takes a twist to joint velocities while nothing is in the way."""
        weighted = self._weights * jacobian
        hessian = weighted.T.dot(weighted) + self._damping
        return np.linalg.solve(hessian, weighted.T * TWIST_WEIGHTS)
