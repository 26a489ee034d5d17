"""Choose what a motion holds from start to end: one of the taught routes, and its noise."""

import numpy as np
from scipy.spatial.distance import cdist

from stable_motion.arrays import Array, Indices, norm, resample
from stable_motion.model_file import Metadata

_ALIKE = 0.1  # of the reach: demonstrations within this of the nearest one are as likely as it
_LATER = 0.1  # of the reach: the end of a demonstration counts as this much farther than its start
_NOISE_LIMIT = 2.0  # standard deviations: an arm should not act on the tails


class Variations:
    """Makes the graph's input `z`: for each motion a one-hot route, then its noise."""

    def __init__(self, metadata: Metadata) -> None:
        self._paths = np.array(metadata.demonstrations) / metadata.reach
        self._reach, self._shares = metadata.reach, np.array(metadata.shares)
        self.routes = np.array(metadata.routes)
        self.count = int(self.routes.max()) + 1
        self.size = self.count + self._paths.shape[2]

    def along(self, routes: Indices) -> Array:
        """The typical motions on (n,) routes."""
        return np.eye(self.size)[routes]

    def route_of(self, path: Array) -> int:
        """The route of the demonstration that is most like a chart path."""
        points = resample(path / self._reach, self._paths.shape[1])
        return int(self.routes[norm(self._paths - points).mean(axis=1).argmin()])

    def choose(self, points: Array, seed: int | None, route: int | None = None) -> Array:
        """For motions from (n, d) chart points; a row's draw does not depend on the later rows.

        Without a seed, the typical motion on the route of the nearest demonstration. With one, a
        draw among the demonstrations about as near, and fresh noise. A `route` leaves only its own
        demonstrations to choose from.
        """
        later = np.linspace(0.0, _LATER, self._paths.shape[1])
        gaps = np.array(
            [(cdist(points / self._reach, p) + later).min(axis=1) for p in self._paths]
        ).T
        if route is not None:
            gaps[:, self.routes != route] = np.inf
        if seed is None:
            return self.along(self.routes[gaps.argmin(axis=1)])
        odds = np.cumsum(self._shares * (gaps <= gaps.min(axis=1, keepdims=True) + _ALIKE), axis=1)
        picks = np.random.default_rng([seed, 0]).random((len(points), 1)) * odds[:, -1:]
        chosen = self.along(self.routes[(odds > picks).argmax(axis=1)])
        noise = np.random.default_rng([seed, 1]).standard_normal(points.shape)
        chosen[:, self.count :] = noise.clip(-_NOISE_LIMIT, _NOISE_LIMIT)
        return chosen
