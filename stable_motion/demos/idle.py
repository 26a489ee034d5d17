"""Cut out the time in which an arm stands still: before a motion, after it, and in between."""

import math

import numpy as np
from scipy.ndimage import median_filter

from stable_motion.arrays import Array, arc_length, norm
from stable_motion.demos.glitches import extent, noise_level
from stable_motion.errors import StableMotionError

_RADIUS = 0.002  # of the reach: staying this near one state is idling
_TREMOR = 0.025  # of the reach
_EASING = 0.25  # of the time between: a smooth motion takes less to get that far from either end
_LEAST_MOTION = 0.01  # m or rad
_SHORTEST_PAUSE = 0.5  # s
_PAUSE_FACTOR = 20.0  # times as long as the arm takes to leave that radius, before and after


class UnusableError(StableMotionError):
    """A recording holds no motion. Among others, it is merely left out."""


def only_jitters(path: Array) -> bool:
    """Whether noise explains all of a path, of any scale."""
    if len(path) < 32:
        return not extent(path) > 0.0
    means = np.array([part.mean(axis=0) for part in np.array_split(path, 8)])
    noise = noise_level(path)
    return extent(path) <= 20.0 * noise and extent(means) <= 3.0 * noise


def stands_still(values: Array) -> bool:
    """The same for every column of a robot's recording, in which a tremor is no motion either."""
    known = (column[np.isfinite(column), None] for column in values.T)
    return not any(len(c) and np.ptp(c) > _LEAST_MOTION and not only_jitters(c) for c in known)


def nothing_moves(label: str) -> UnusableError:
    return UnusableError(
        f"Nothing moves in {label}, or only for a sample or two. Record the motion again."
    )


def idle_radius(path: Array) -> float:
    """For a path that ends at 0."""
    reach = float(norm(path).max())
    return _RADIUS * reach + min(4.0 * noise_level(path), 0.02 * reach)


def moving(times: Array, path: Array, radius: float, label: str) -> slice:
    """From the last sample still at the start to the first that has arrived for good."""
    first, last = _leaves(path, radius), len(path) - 1 - _leaves(path[::-1], radius)
    if last < first + 3:
        raise nothing_moves(label)
    # A hand's tremor leaves that radius too, but it gets nowhere.
    wide = _TREMOR * float(norm(path - path[-1]).max())
    begin, end = _leaves(path, wide), len(path) - 1 - _leaves(path[::-1], wide)
    ease = _EASING * (times[end] - times[begin])
    early, late = np.searchsorted(times, [times[begin] - ease, times[end] + ease]).tolist()
    first = early if first < early < begin and _wanders(path[first : early + 1]) else first
    last = late if end < late < last and _wanders(path[late : last + 1]) else last
    return slice(first, last + 1)


def _leaves(path: Array, radius: float) -> int:
    """The last sample before a path first gets a radius away from its start."""
    return int(np.append(norm(path - path[0]) > radius, True).argmax()) - 1


def _wanders(path: Array) -> bool:
    return bool(arc_length(path)[-1] > 3.0 * extent(path))


def without_pauses(times: Array, path: Array, radius: float) -> tuple[Array, Array]:
    """The path with each pause, and the samples within it, replaced by one slow stride."""
    marks, last = [0], path[0].tolist()
    for index, row in enumerate(path):
        if math.dist(point := row.tolist(), last) > radius:
            marks.append(index)
            last = point
    waits = np.diff(times[marks])
    usual = median_filter(waits, 7, mode="mirror")  # locally, since a slow insertion is no pause
    kept, saved = np.ones(len(times), dtype=bool), np.zeros(len(times))
    for pause in np.flatnonzero(waits > np.maximum(_SHORTEST_PAUSE, _PAUSE_FACTOR * usual)):
        begin, end = marks[pause], marks[pause + 1]
        # A stride over lost samples takes long too, but no longer than its length calls for.
        strides = math.dist(path[begin], path[end]) / radius
        kept[begin + 1 : end] = False
        saved[end] = max(0.0, waits[pause] - (3.0 + strides) * usual[pause])
    return (times - np.cumsum(saved))[kept], path[kept]
