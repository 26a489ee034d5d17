"""The array type of the package, and the conversion of users' numbers to it."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stable_motion.errors import StableMotionError

Array = NDArray[np.float64]
Indices = NDArray[np.intp]


def as_array(values: ArrayLike, what: str) -> Array:
    """`values` as float64; `what` names them in the error."""
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise StableMotionError(f"{what} must be an array of numbers: {error}.") from None


def norm(vectors: Array) -> Array:
    """Euclidean length along the last axis; a third of `numpy.linalg.norm`'s time on one vector."""
    return np.sqrt(np.add.reduce(vectors * vectors, axis=-1))


def arc_length(path: Array) -> Array:
    """Distance travelled up to each point of an (n, d) path."""
    return np.concatenate([[0.0], np.cumsum(norm(np.diff(path, axis=0)))])


def interpolate(at: Array, knots: Array, path: Array) -> Array:
    """Rows of `path`, given at non-decreasing `knots`, interpolated linearly to `at`."""
    return np.column_stack([np.interp(at, knots, column) for column in path.T])


def resample(path: Array, count: int) -> Array:
    """`count` points evenly spaced along a path."""
    length = arc_length(path)
    return interpolate(np.linspace(0.0, length[-1], count), length, path)
