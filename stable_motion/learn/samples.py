"""Turn demonstrations into the states and velocities that a field is fitted to.

Learning happens in the chart at the goal, with the reach as the unit of length and the mean
duration as the unit of time. So one set of defaults serves data of any scale.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.signal import savgol_filter

from stable_motion.arrays import Array, arc_length, interpolate, norm
from stable_motion.demos.demonstrations import Demonstrations
from stable_motion.learn.progress import revisits, with_progress
from stable_motion.learn.routes import Routes, find_routes
from stable_motion.learn.workspace import chart_workspace
from stable_motion.spaces import MAX_SIZE, SPACES, Space

_POINTS = 400  # on each demonstration, evenly spaced along it
_LONGEST_WAIT = 0.03  # of a demonstration's duration, between two points; more is a pause
_SLOWEST = 0.4  # of the mean speed: a field that copied a pause or a slow start would stall there
_BOX_GROWTH = 1.8
_MIN_MARGIN = 0.2  # of the reach, so that the box has room along axes on which nothing moved


@dataclass(frozen=True)
class Samples:
    """Scaled demonstrations.

    Attributes:
        x, v: (demonstrations, points, d) states and velocities.
        times: (demonstrations, points), without pauses.
        workspace: (2, d) corners of the user's box, which may be infinite.
        reach: The largest distance from a demonstration to the goal, in chart units.
        duration: The mean duration, in seconds.
        progress: Whether the last of the d columns is the progress coordinate.
    """

    x: Array
    v: Array
    times: Array
    routes: Routes
    workspace: Array
    reach: float
    duration: float
    space: Space
    progress: bool

    @property
    def dimension(self) -> int:
        return int(self.x.shape[-1])

    @property
    def wide(self) -> bool:
        return len(self.space.weights) > MAX_SIZE

    @property
    def top_speed(self) -> float:
        return float(norm(self.v).max())

    @property
    def mean_speed(self) -> float:
        return float(norm(self.v).mean())

    @property
    def box(self) -> Array:
        """The (2, d) corners of the box around the data, within the workspace."""
        lower, upper = self.x.min(axis=(0, 1)), self.x.max(axis=(0, 1))
        least = _MIN_MARGIN * min(1.0, (MAX_SIZE / len(self.space.weights)) ** 0.5)
        margin = np.maximum(0.5 * (_BOX_GROWTH - 1.0) * (upper - lower), least)
        return np.clip([lower - margin, upper + margin], *self.workspace)

    def flat(self) -> tuple[Array, Array]:
        return self.x.reshape(-1, self.dimension), self.v.reshape(-1, self.dimension)


def sample(
    demos: Demonstrations,
    routes: int = 1,
    workspace: ArrayLike | None = None,
    retraces: bool | None = None,
) -> Samples:
    """Scale and resample cleaned demonstrations; with progress if they retrace themselves."""
    space = SPACES[demos.space](demos.states[0][-1])
    paths = [space.chart_path(states) for states in demos.states]
    reach = max(float(norm(path).max()) for path in paths)
    duration = float(np.mean([times[-1] for times in demos.times]))
    lasting = [times[-1] / duration for times in demos.times]
    curves = [_in_time(t, path / reach) for t, path in zip(demos.times, paths, strict=True)]
    x, v, times = map(np.array, zip(*map(_along_path, lasting, curves), strict=True))
    found = find_routes(x * reach, routes, space, reach)
    progress = revisits(x) if retraces is None else retraces
    if progress:
        curves = with_progress(curves)
        x, v, times = map(np.array, zip(*map(_along_path, lasting, curves), strict=True))
    walls = chart_workspace(workspace, space, paths, reach, x.shape[-1]) / reach
    return Samples(x, v, times, found, walls, reach, duration, space, progress)


def _in_time(times: Array, path: Array) -> Array:
    """One demonstration at even times, with the corners between its samples rounded off."""
    raw = interpolate(np.linspace(0.0, times[-1], 1001), times, path)
    smooth = savgol_filter(raw, int(np.clip(3000 / len(times), 15, 151)) | 1, polyorder=2, axis=0)
    return np.asarray(smooth - np.linspace(0.0, 1.0, len(raw))[:, None] * smooth[-1])


def _along_path(duration: float, smooth: Array) -> tuple[Array, Array, Array]:
    """The states, velocities and times of such a curve, evenly along its length."""
    even = np.linspace(0.0, duration, len(smooth))
    length = arc_length(smooth)
    knots = np.linspace(0.0, length[-1], _POINTS)
    x = interpolate(knots, length, smooth)
    tangent = np.gradient(x, axis=0)
    speed = np.gradient(length, even)
    # Lost samples show as a burst of speed, which must not pass for the top taught one.
    speed = np.interp(knots, length, np.minimum(speed, 2.0 * np.quantile(speed, 0.95)))
    speed = np.maximum(speed, _SLOWEST * length[-1] / duration)
    waits = np.diff(np.interp(knots, length, even), prepend=0.0).clip(max=_LONGEST_WAIT * duration)
    return x, tangent * (speed / (norm(tangent) + 1e-12))[:, None], np.cumsum(waits)
