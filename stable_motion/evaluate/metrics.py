"""Distances between paths, as docs/benchmarks.md defines them."""

import numpy as np
from scipy.spatial.distance import cdist

from stable_motion.arrays import Array, resample

_PATH_POINTS = 300


def dtw(first: Array, second: Array) -> float:
    """Sum of distances along the best alignment of two paths, per point of the second.

    Row i of the table is D[j] = C[j] + min(entry[j], D[j - 1]), where entry comes from row i - 1.
    With S the running sum of C, that is S[j] + min over k <= j of (entry[k] - S[k - 1]).
    """
    costs = cdist(first, second)
    sums = np.cumsum(costs, axis=1)
    row = sums[0]
    for cost, total in zip(costs[1:], sums[1:], strict=True):
        entry = np.minimum(row, np.concatenate([row[:1], row[:-1]]))
        row = total + np.minimum.accumulate(entry + cost - total)
    return float(row[-1]) / len(second)


def path_error(travelled: Array, taught: Array, reach: float) -> float:
    """DTW between two chart paths regardless of their timing, as a share of the reach."""
    return dtw(resample(travelled, _PATH_POINTS), resample(taught, _PATH_POINTS)) / reach
