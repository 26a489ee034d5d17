"""Find samples that no arm could have passed through, such as a tracker's dropouts."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter

from stable_motion.arrays import Array, norm
from stable_motion.errors import StableMotionError

_WINDOW = 7  # samples; up to three bad ones in a row are found
_LEAST_SPIKE = 0.03  # of the path's extent
_LEAST_LEAP = 0.2


def sound_samples(times: Array, path: Array, label: str) -> NDArray[np.bool_]:
    """Which samples to keep. Spikes are left out; a leap that does not come back is refused."""
    if len(path) < 3 * _WINDOW:
        return np.ones(len(path), dtype=bool)
    typical = np.column_stack([median_filter(axis, _WINDOW, mode="mirror") for axis in path.T])
    extent = norm(np.ptp(typical, axis=0))
    strides = _usual(norm(np.diff(path, axis=0, prepend=path[1:2])))
    keep = norm(path - typical) <= np.maximum(6.0 * strides, _LEAST_SPIKE * extent)

    strides = norm(np.diff(path[keep], axis=0))
    speeds = strides / np.diff(times[keep])
    leaps = (strides > _LEAST_LEAP * extent) & (speeds > 10.0 * _usual(speeds))
    if leaps.any():
        raise StableMotionError(
            f"{label} leaps by {strides[leaps][0] / extent:.0%} of its extent in one sample, at "
            f"t = {times[keep][1:][leaps][0]:g}. Cut out the part where tracking was lost."
        )
    return keep


def _usual(values: Array) -> Array:
    return np.asarray(median_filter(values, 3 * _WINDOW, mode="mirror"))
