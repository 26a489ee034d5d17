"""Group things by the gaps between them: the ends of demonstrations, or their routes."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from stable_motion.arrays import Array, Indices


def clusters(
    gaps: Array,
    widest: float,
    clear_gap: float,
    contrast: float,
    *,
    by_chance: int = 0,
    most: int | None = None,
) -> Indices:
    """A number for each of n things, given their (n, n) gaps. No group is wider than `widest`.

    Groups that are over `clear_gap` apart, and `contrast` times tighter than that, are kept apart
    too, except in the first `by_chance` merges. Beyond `most` groups, the nearest are merged.
    """
    if len(gaps) == 1:
        return np.zeros(1, int)
    tree = linkage(squareform(np.maximum(gaps, gaps.T), checks=False), "complete")
    heights = np.append(0.0, tree[:, 2])
    clear = (heights[1:] > clear_gap) & (heights[1:] > contrast * heights[:-1])
    clear[:by_chance] = False
    numbers = fcluster(tree, min([widest, *0.999 * heights[1:][clear]]), "distance")
    if most is not None and numbers.max() > most:
        numbers = fcluster(tree, most, "maxclust")
    return np.asarray(numbers)
