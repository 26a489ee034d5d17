"""Position, speed, acceleration and jerk limits that slow a motion along its path."""

from math import hypot, sqrt
from operator import le

import numpy as np

from stable_motion.arrays import Array

_SLACK = 1e-3  # an axis that needs a velocity this small does not hold the others back
_WINDOW = 0.04  # s


def stoppable(
    ends: Array, acceleration: Array, dt: float, gain: float = 5.0
) -> tuple[Array, Array]:
    """The least and greatest velocities that can still stop between (2, n) ends, seen from here.

    v dt + v^2 / 2a <= room, so braking at `a` from the next tick on stays inside. The last of the
    room is closed at `gain` per second, so that neither noise nor an arm that lags overshoots it.
    Beyond an end, the bound leads back.
    """
    gain, lower, upper = min(gain, 0.5 / dt), [], []
    # On this few numbers a loop is quicker than NumPy, and a comparison than `min`.
    for least, most, a in zip(*ends.tolist(), acceleration.tolist(), strict=True):
        step, twice = a * dt, a + a
        braking, closing = step - sqrt(step * step + twice * abs(least)), gain * least
        lower.append(closing if closing > braking else braking)
        braking, closing = sqrt(step * step + twice * abs(most)) - step, gain * most
        upper.append(closing if closing < braking else braking)
    return np.array(lower), np.array(upper)


def share_within(velocity: Array, lower: Array, upper: Array) -> float:
    """The largest share of a velocity, up to 1, that takes no axis past its bound."""
    allowed = np.maximum(np.where(velocity > 0.0, upper, -lower), 0.0)
    return min(1.0, float(((allowed + _SLACK) / (np.abs(velocity) + 1e-300)).min()))


def within(values: Array, lower: Array, upper: Array) -> bool:
    numbers = values.tolist()
    return all(map(le, lower.tolist(), numbers)) and all(map(le, numbers, upper.tolist()))


def clip(values: Array, lower: Array, upper: Array) -> Array:
    """`numpy.clip` at a third of its cost."""
    return np.minimum(np.maximum(values, lower), upper)


class Limit:
    """A bound on each axis of a velocity or acceleration, and on its effect at the hand."""

    def __init__(self, axes: Array, linear: float, angular: float) -> None:
        self.axes = axes
        self._linear, self._angular = linear, angular

    def hand_load(self, twist: Array) -> float:
        """The greatest of one or more hands', whose twists follow each other."""
        x, y, z, p, q, r, *others = twist.tolist()
        load = max(hypot(x, y, z) / self._linear, hypot(p, q, r) / self._angular)
        return max(load, self.hand_load(twist[6:])) if others else load

    def load(self, vector: Array, jacobian: Array | None) -> float:
        """How many times the limit a vector takes."""
        load: float = max(map(abs, (vector / self.axes).tolist()))
        return load if jacobian is None else max(load, self.hand_load(jacobian.dot(vector)))

    def quickness(self, acceleration: "Limit") -> float:
        """How many times a second these speeds can be lost, at least."""
        hand = acceleration._linear / self._linear, acceleration._angular / self._angular
        return min(*hand, float((acceleration.axes / self.axes).min()))

    def scaled(self, vector: Array, jacobian: Array | None, factor: float = 1.0) -> Array:
        """`vector`, shortened where need be to lie within `factor` times the limit."""
        load = self.load(vector, jacobian)
        return vector if load <= factor else vector * (factor / load)


class Smoother:
    """Limits jerk by averaging the velocities of the last `duration` seconds.

    The average's acceleration is (v(t) - v(t - T)) / T, so its jerk is at most 2 a / T. An average
    also keeps every convex bound that its terms keep: speed and acceleration, by axis or as a
    length, and the joints' ranges. It treats all axes alike, so they stay in step.
    """

    def __init__(self, size: int, rate: float) -> None:
        count = max(1, round(_WINDOW * rate))
        self.duration = count / rate
        self._recent = np.zeros((count, size))
        self._weights = np.full(count, 1.0 / count)
        self._next = 0

    @property
    def at_rest(self) -> bool:
        return not self._recent.any()

    def allowed(self, acceleration: float, jerk: float) -> float:
        """The acceleration that keeps within both limits."""
        return min(acceleration, 0.5 * jerk * self.duration)

    def add(self, velocity: Array) -> Array:
        self._recent[self._next] = velocity
        self._next = (self._next + 1) % len(self._recent)
        return self._weights.dot(self._recent)

    def scale(self, share: float) -> None:
        self._recent *= share
