"""The progress coordinate, which makes a field of a path that crosses or retraces itself."""

import numpy as np
from scipy.spatial.distance import cdist

from stable_motion.arrays import Array, arc_length

_LEAST_START = 1.5  # reaches; the coordinate ends at 0
_START_PER_LENGTH = 0.45  # a long wave starts higher, or its passes would lie too close together
_DETOUR = 0.04  # of the reach: a shorter way out and back is a wobble
_CLOSENESS = 12.0  # two passes meet if they are this many times closer than the way between them
_TIME_SHARE = 0.65


def revisits(paths: Array) -> bool:
    """Whether at least half of some (n, points, d) paths, in reaches, return to where they were."""

    def returns(path: Array) -> bool:
        length = arc_length(path)
        return bool((length[:, None] - length - _CLOSENESS * cdist(path, path)).max() > _DETOUR)

    return 2 * sum(map(returns, paths)) >= len(paths)


def with_progress(paths: list[Array]) -> list[Array]:
    """Paths that are sampled evenly in time, with the coordinate as their last column.

    It falls with distance, on which demonstrations agree, and with time, so that it rounds off the
    corner where a path turns back, and the arm slows there as it was taught.
    """
    lengths = np.array([arc_length(path) for path in paths])
    start = max(_LEAST_START, _START_PER_LENGTH * lengths[:, -1].mean())
    done = (1.0 - _TIME_SHARE) * lengths / lengths[:, -1:]
    done += np.linspace(0.0, _TIME_SHARE, done.shape[1])
    return list(np.dstack([paths, start * (1.0 - done)]))
