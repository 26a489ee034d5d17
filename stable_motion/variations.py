"""Choose what a motion holds from start to end: a route, a branch of the chart, and noise."""

from functools import cached_property

import numpy as np

from stable_motion.arrays import Array, Indices, norm, resample
from stable_motion.model_file import Metadata
from stable_motion.spaces import Space

_ALIKE = 0.1  # of the reach: demonstrations within this of the nearest one are as likely as it
_LATER = 0.1  # of the reach: the end of a demonstration counts as this much farther than its start
_LATER_PASS = 0.5  # the same where a motion has progress, so that a start does not skip a wave
_SHAPE_POINTS = 50
_NOISE_LIMIT = 2.0  # standard deviations: an arm should not act on the tails


class Variations:
    """Makes the graph's input `z`: for each motion a one-hot route, then its noise."""

    def __init__(self, metadata: Metadata, space: Space) -> None:
        paths, self._space = np.array(metadata.demonstrations), space
        self._paths, self._progress = np.split(paths, [len(space.weights)], axis=2)
        self._later = np.linspace(0.0, _LATER_PASS if metadata.progress else _LATER, paths.shape[1])
        self._reach, self._shares = metadata.reach, np.array(metadata.shares)
        self.routes = np.array(metadata.routes)
        self.count = int(self.routes.max()) + 1
        self.size = self.count + paths.shape[2]

    def along(self, routes: Indices, seed: int | None = None) -> Array:
        """For motions on (n,) routes: the typical ones, or with a seed each with its own noise."""
        chosen = np.eye(self.size)[routes]
        if seed is not None:
            noise = np.random.default_rng([seed, 1]).standard_normal(chosen[:, self.count :].shape)
            chosen[:, self.count :] = noise.clip(-_NOISE_LIMIT, _NOISE_LIMIT)
        return chosen

    def route_of(self, path: Array) -> int:
        """The route of the demonstration that is most like a chart path."""
        gaps = norm(self._shapes - resample(path, _SHAPE_POINTS)).mean(axis=1)
        return int(self.routes[gaps.argmin()])

    @cached_property
    def _shapes(self) -> Array:
        return np.array([resample(path, _SHAPE_POINTS) for path in self._paths])

    def begin(
        self, states: Array, seed: int | None = None, route: int | None = None
    ) -> tuple[Array, Array]:
        """Chart points and `z` for motions from (n, size) states. No row depends on later ones.

        Unless it is given, the route is that of the nearest demonstration, or with a seed that of
        one drawn among those about as near. The branch is the one nearest that route, and
        the progress, if any, that of its earliest pass nearby.
        """
        points = np.array([self._charted(states, path) for path in self._paths])
        gaps = np.array([*map(self._nearest, points, self._paths)])[:, 0].T
        if route is not None:
            routes = np.full(len(states), route)
        elif seed is None:
            routes = self.routes[gaps.argmin(axis=1)]
        else:
            alike = gaps <= gaps.min(axis=1, keepdims=True) + _ALIKE
            odds = np.cumsum(self._shares * alike, axis=1)
            picks = np.random.default_rng([seed, 0]).random((len(states), 1)) * odds[:, -1:]
            routes = self.routes[(odds > picks).argmax(axis=1)]
        nearest = np.where(self.routes == routes[:, None], gaps, np.inf).argmin(axis=1)
        chosen = self.with_progress(points[nearest, np.arange(len(states))], routes)
        return chosen, self.along(routes, seed)

    def with_progress(self, points: Array, routes: Indices) -> Array:
        """Chart points, with the progress that a motion from each begins at, if it has any."""
        if not self._progress.size:
            return points
        gaps, stages = np.swapaxes([self._nearest(points, path) for path in self._paths], 0, 1)
        path = np.where(self.routes[:, None] == routes, gaps, np.inf).argmin(axis=0)
        stage = stages[path, np.arange(len(points))].astype(int)
        return np.hstack([points, self._progress[path, stage]])

    def _nearest(self, points: Array, path: Array) -> tuple[Array, Indices]:
        """Each point's distance from a path, in reaches, and where. `cdist` is slow to import."""
        squares = norm(points)[:, None] ** 2 + norm(path) ** 2 - 2.0 * points @ path.T
        gaps = np.sqrt(squares.clip(min=0.0)) / self._reach + self._later
        return gaps.min(axis=1), gaps.argmin(axis=1)

    def _charted(self, states: Array, path: Array) -> Array:
        """Each state on the branch of the logarithm that lies nearest a path."""
        if self._space.name == "euclidean":
            return self._space.chart(states)
        anchors = path[:: max(1, len(path) // 20), None]
        points = self._space.chart(np.tile(states, (len(anchors), 1, 1)), anchors)
        return points[norm(points - anchors).argmin(axis=0), np.arange(len(states))]
