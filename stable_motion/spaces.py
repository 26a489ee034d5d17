"""The four state spaces: the chart at the goal, and its inverse.

Everything is learned and stepped in the chart, where the goal is 0. Functions take one state or any
batch of them along leading axes. Quaternions are `x y z w`; rotations act from the left, so that
angular velocities are in the base frame.
"""

import math
from operator import add, mul, sub
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stable_motion.arrays import Array, as_array
from stable_motion.errors import StableMotionError, unknown

MAX_SIZE = 64  # numbers in a state; a larger one is wide, and needs the user's own networks
METRES_PER_RADIAN = 0.2
"""The length that one radian counts as, wherever turning is weighed against moving."""

_TURN = 2.0 * math.pi
_TINY = 1e-150
_LARGEST = 1e12  # Sontag's law takes a state's twelfth power; far beyond this float64 overflows


class Euclidean:
    """Positions, or joints with limits. The other spaces refine it."""

    name = "euclidean"
    columns: tuple[str, ...] = ()  # fixed by the space; empty where any number will do

    def __init__(self, goal: Array) -> None:
        self.goal = goal
        self.weights = np.ones(len(goal))  # chart units per metre or radian, for each axis

    def chart(self, states: Array, near: Array | None = None) -> Array:
        """The logarithm at the goal, on the branch nearest the chart point `near` (default 0)."""
        return states - self.goal

    def unchart(self, points: Array) -> Array:
        return points + self.goal

    def chart_path(self, states: Array) -> Array:
        """An (n, size) path as a continuous curve whose end is on the branch nearest 0."""
        return self.chart(states)

    def step_from(self, states: Array, before: Array, after: Array) -> Array:
        """The state at chart point `after`, written as continuously as can be with `states`."""
        return self.unchart(after)

    def tangent(self, before: Array, after: Array) -> Array:
        """The move between two chart points, in metres and radians along the base's axes."""
        return after - before

    def readable(self, points: Array) -> Array:
        """Chart points as they were recorded, but with orientations as turns from the goal."""
        offset = np.append(self.goal[:-4], np.zeros(3)) if self.columns else self.goal
        return points / self.weights + offset

    @classmethod
    def mean(cls, states: Array) -> Array:
        """The centre of (n, size) states that lie close together."""
        first = cls(states[0])
        return first.unchart(first.chart(states).mean(axis=0))

    @classmethod
    def checked(cls, values: ArrayLike, size: int, what: str) -> Array:
        """Users' states as an array, or an error that says what is wrong with `what`."""
        states = as_array(values, what)
        if states.shape[-1:] != (size,):
            raise StableMotionError(
                f"{what} has shape {states.shape}, but a state here has {size} numbers."
            )
        flat = states.ravel()
        if not flat.dot(flat) < _LARGEST**2:
            raise StableMotionError(f"{what} holds NaN, infinity or a number over {_LARGEST:g}.")
        return states


class Torus(Euclidean):
    """Continuous joints: angles that differ by whole turns are one state."""

    name = "torus"

    def chart(self, states: Array, near: Array | None = None) -> Array:
        points = states - self.goal
        return points - _TURN * np.rint((points if near is None else points - near) / _TURN)

    def chart_path(self, states: Array) -> Array:
        return np.unwrap(self.chart(states)[::-1], axis=0)[::-1]

    def step_from(self, states: Array, before: Array, after: Array) -> Array:
        return states + (after - before)


class Rotation(Euclidean):
    """Unit quaternions, charted by the rotation vector of q g^-1; q and -q are one state.

    Any columns before the quaternion are a position, charted by its difference from the goal's.
    """

    name = "rotation"
    columns: tuple[str, ...] = ("qx", "qy", "qz", "qw")
    weights = np.full(3, METRES_PER_RADIAN)

    def __init__(self, goal: Array) -> None:
        *self._position, x, y, z, w = goal.tolist()
        length = math.hypot(x, y, z, w)
        self._turn = x, y, z, w = x / length, y / length, z / length, w / length
        self._inverse = -x, -y, -z, w
        self.goal = np.array([*self._position, *self._turn])

    def chart(self, states: Array, near: Array | None = None) -> Array:
        xp, parts = _split(states)
        (x, y, z), angle = _axis_angle(xp, _product(parts[-4:], self._inverse))
        offset = angle
        if near is not None:
            u, v, w = _split(near)[1][-3:]
            offset = angle - (x * u + y * v + z * w) / METRES_PER_RADIAN
        length = METRES_PER_RADIAN * (angle - _TURN * xp.rint(offset / _TURN))
        return _join(xp, [*map(sub, parts, self._position), x * length, y * length, z * length])

    def unchart(self, points: Array) -> Array:
        return _join(*self._unchart(points))

    def chart_path(self, states: Array) -> Array:
        # With signs that never flip on the way back from the goal, the angle runs on past pi.
        backwards = continuous(np.vstack([self._turn, states[::-1, -4:]]))
        axis, angle = _axis_angle(np, _product(backwards[:0:-1].T, self._inverse))
        if angle.max() > 0.95 * _TURN:
            raise StableMotionError(
                "A demonstration turns a full circle, where orientations have no continuous chart. "
                "Split it in two, or learn it in joint space."
            )
        return self.chart(states, np.transpose(axis * angle) * METRES_PER_RADIAN)

    def step_from(self, states: Array, before: Array, after: Array) -> Array:
        xp, parts = self._unchart(after)
        sign = xp.copysign(1.0, sum(map(mul, parts[-4:], _split(states)[1][-4:])))
        return _join(xp, [*parts[:-4], *[sign * part for part in parts[-4:]]])

    def tangent(self, before: Array, after: Array) -> Array:
        xp, (*start, i, j, k) = _split(before)
        *end, x, y, z = _split(after)[1]
        (x, y, z), angle = _axis_angle(xp, _product(_exp(xp, x, y, z), _exp(xp, -i, -j, -k)))
        angle = angle - _TURN * xp.rint(angle / _TURN)
        return _join(xp, [*map(sub, end, start), x * angle, y * angle, z * angle])

    @classmethod
    def checked(cls, values: ArrayLike, size: int, what: str) -> Array:
        states = super().checked(values, size, what)
        xp, (*_, x, y, z, w) = _split(states)
        if xp.any(abs(x * x + y * y + z * z + w * w - 1.0) > 0.1):
            raise StableMotionError(f"{what} holds a quaternion (qx qy qz qw) not of length 1.")
        return states

    def _unchart(self, points: Array) -> tuple[Any, list[Any]]:
        xp, (*position, x, y, z) = _split(points)
        turn = _product(_exp(xp, x, y, z), self._turn)
        return xp, [*map(add, position, self._position), *turn]


class Pose(Rotation):
    """R^3 x SO(3), so that turning does not bend the position."""

    name = "pose"
    columns = ("x", "y", "z", *Rotation.columns)
    weights = np.array([1.0, 1.0, 1.0, *Rotation.weights])


def sign_flips(quaternions: Array) -> NDArray[np.bool_]:
    """Which of (n, 4) quaternions have the other sign than the one before."""
    flips = np.zeros(len(quaternions), dtype=bool)
    flips[1:] = (quaternions[1:] * quaternions[:-1]).sum(axis=1) < 0.0
    return flips


def continuous(quaternions: Array) -> Array:
    """The same orientations, with the first one's sign and no flips."""
    return np.where(np.cumsum(sign_flips(quaternions))[:, None] % 2, -quaternions, quaternions)


# The formulas above work on components: arrays for a batch, but plain floats for one state, on
# which NumPy would take ten times as long.
_FLOATS = SimpleNamespace(
    sqrt=math.sqrt,
    sin=math.sin,
    cos=math.cos,
    arctan2=math.atan2,
    copysign=math.copysign,
    rint=round,
    any=bool,
)


def _split(values: Array) -> tuple[Any, Any]:
    """The functions to use, and the components along the last axis."""
    return (_FLOATS, values.tolist()) if values.ndim == 1 else (np, np.moveaxis(values, -1, 0))


def _join(xp: Any, parts: list[Any]) -> Array:
    return np.stack(parts, axis=-1) if xp is np else np.array(parts)


def _product(first: Any, second: Any) -> tuple[Any, Any, Any, Any]:
    (x, y, z, w), (i, j, k, s) = first, second
    return (
        w * i + x * s + y * k - z * j,
        w * j - x * k + y * s + z * i,
        w * k + x * j - y * i + z * s,
        w * s - x * i - y * j - z * k,
    )


def _exp(xp: Any, x: Any, y: Any, z: Any) -> tuple[Any, Any, Any, Any]:
    """The quaternion of a rotation vector in chart units."""
    length = xp.sqrt(x * x + y * y + z * z) + _TINY
    half = length * (0.5 / METRES_PER_RADIAN)
    gain = xp.sin(half) / length
    return gain * x, gain * y, gain * z, xp.cos(half)


def _axis_angle(xp: Any, quaternion: Any) -> tuple[Any, Any]:
    """A unit axis, and an angle from 0 to a full turn."""
    x, y, z, w = quaternion
    sine = xp.sqrt(x * x + y * y + z * z) + _TINY
    return (x / sine, y / sine, z / sine), 2.0 * xp.arctan2(sine, w)


Space = Euclidean
SPACES: dict[str, type[Space]] = {kind.name: kind for kind in (Euclidean, Torus, Rotation, Pose)}


def space_named(name: str) -> type[Space]:
    if not isinstance(name, str) or name not in SPACES:
        raise unknown("space", name, SPACES)
    return SPACES[name]
