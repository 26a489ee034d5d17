"""Sort demonstrations into routes: groups that one field can follow without averaging them."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from stable_motion.arrays import Array, Indices, norm
from stable_motion.demos.clusters import clusters
from stable_motion.spaces import Space

_EXAMPLES = 20
_FORK = 0.15  # of the reach: paths that meet and then part by more are different routes
_CLEAR_FORK = 0.06  # and so are groups that part by this much,
_CONTRAST = 4.0  # if that is this many times more than the paths within them do
_FANNING = 2.0  # a field can widen a gap by this factor without a fork


class Routes(NamedTuple):
    """Each demonstration's route, and a few examples that stand for them all."""

    labels: Indices  # (demonstrations,), from 0 in the order in which the routes first appear
    examples: Indices  # (at most 20,) demonstrations
    shares: Array  # of the demonstrations, that each example stands for

    @property
    def size(self) -> int:
        return int(self.labels.max()) + 1

    def spread(self, count: int) -> Indices:
        """About `count` demonstrations, taken evenly from each route."""
        stride = -(-len(self.labels) // count)
        each = [np.flatnonzero(self.labels == route)[::stride] for route in range(self.size)]
        return np.concatenate(each)


def find_routes(paths: Array, limit: int, space: Space, reach: float) -> Routes:
    """At most `limit` routes among (n, points, d) chart paths, evenly spaced along each.

    Paths that start apart and merge share a route. Those that fork or cross do not.
    """
    examples, nearest = _examples(paths[:, ::10].reshape(len(paths), -1))
    forks = [[_fork(paths[i], paths[j], space) / reach for j in examples] for i in examples]
    labels = clusters(np.array(forks), _FORK, _CLEAR_FORK, _CONTRAST, most=limit)
    in_order = list(dict.fromkeys(labels[nearest]))
    labels = np.array([in_order.index(label) for label in labels[nearest]])
    return Routes(labels, examples, np.bincount(nearest) / len(paths))


def _examples(rows: Array) -> tuple[Indices, Indices]:
    """Rows that cover the rest, each the farthest from those before; and each row's nearest."""
    if len(rows) <= _EXAMPLES:
        return np.arange(len(rows)), np.arange(len(rows))
    chosen = [int(cdist(rows, rows.mean(axis=0)[None]).argmin())]
    while len(chosen) < _EXAMPLES and (gaps := cdist(rows, rows[chosen]).min(axis=1)).any():
        chosen.append(int(gaps.argmax()))
    chosen.sort()
    return np.array(chosen), cdist(rows, rows[chosen]).argmin(axis=1)


def _fork(path: Array, other: Array, space: Space) -> float:
    """How far a path gets from another after having been near it."""
    gaps = cdist(path[::4], other).min(axis=1)
    # Two ways round from one state begin a whole turn apart in the chart.
    start = np.tile(space.unchart(path[0]), (len(other), 1))
    nearest = np.minimum(np.minimum.accumulate(gaps), norm(space.chart(start, other) - other).min())
    return max(0.0, float((gaps - _FANNING * nearest).max()))
