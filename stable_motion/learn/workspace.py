"""The box that a user asks motions to stay in, checked and taken to the chart."""

import numpy as np
from numpy.typing import ArrayLike

from stable_motion.arrays import Array, as_array
from stable_motion.errors import StableMotionError
from stable_motion.spaces import Space

_GRAZE = 0.02  # of the reach: demonstrations along a wall cross it by their noise
_UNBOUNDED = 1e30  # finite, so that the model file can hold it


def chart_workspace(
    given: ArrayLike | None, space: Space, paths: list[Array], reach: float, columns: int
) -> Array:
    """The (2, columns) corners in the chart. A pose's box may leave out the turns."""
    dimension = len(space.weights)
    box = np.outer([-_UNBOUNDED, _UNBOUNDED], np.ones(columns))
    if given is None:
        return box
    values = as_array(given, "`workspace`")
    sizes = (3, 6) if space.name == "pose" else (dimension,)
    if values.shape not in [shape for size in sizes for shape in ((2, size), (2 * size,))]:
        raise StableMotionError(
            f"`workspace` has shape {values.shape}; give the {sizes[0]} least values, then the "
            f"{sizes[0]} greatest."
        )
    values = values.reshape(2, -1)
    if not (values[0] < values[1]).all():
        raise StableMotionError(
            f"`workspace` is {values.tolist()}; each least value must be below its greatest."
        )
    axes = slice(values.shape[1])
    goal = space.readable(np.zeros(dimension))[axes]
    box[:, axes] = ((values - goal) * space.weights[axes]).clip(-_UNBOUNDED, _UNBOUNDED)
    points = np.vstack(paths)
    lower, upper = box[:, :dimension]
    outside = np.maximum(lower - points, points - upper).max() > _GRAZE * reach
    if outside or (box[0] > 0.0).any() or (box[1] < 0.0).any():
        extent = space.readable(np.array([points.min(axis=0), points.max(axis=0)]))[:, axes]
        raise StableMotionError(
            f"`workspace` must hold the goal and the demonstrations, which reach from "
            f"{extent[0].round(4).tolist()} to {extent[1].round(4).tolist()}."
        )
    return box
