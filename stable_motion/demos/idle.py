"""Cut out the time in which an arm stands still: before a motion, after it, and in between."""

import math

import numpy as np

from stable_motion.arrays import Array, norm
from stable_motion.demos.glitches import extent, noise_level
from stable_motion.errors import StableMotionError

_RADIUS = 0.002  # of the reach: staying this near one state is idling
_LEAST_MOTION = 0.003  # m or rad
_SHORTEST_PAUSE = 0.5  # s
_PAUSE_FACTOR = 20.0  # times as long as the arm usually takes to leave that radius


class NothingMovesError(StableMotionError):
    """Among other recordings, such a one is merely left out."""


def only_jitters(path: Array) -> bool:
    """Whether noise explains all of a path, of any scale."""
    if len(path) < 32:
        return not extent(path) > 0.0
    means = np.array([part.mean(axis=0) for part in np.array_split(path, 8)])
    noise = noise_level(path)
    return extent(path) <= 20.0 * noise and extent(means) <= 3.0 * noise


def stands_still(values: Array) -> bool:
    """The same for a robot's recording, in which a tiny drift is no motion either."""
    ends = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    whole = values[np.isfinite(values).all(axis=1)]
    return not (ends[1] > ends[0] + _LEAST_MOTION).any() or (
        len(whole) > 32 and only_jitters(whole)
    )


def nothing_moves(label: str) -> NothingMovesError:
    return NothingMovesError(
        f"Nothing moves in {label}, or only for a sample or two. Record the motion again."
    )


def idle_radius(path: Array, reach: float) -> float:
    return _RADIUS * reach + min(4.0 * noise_level(path), 0.02 * reach)


def moving(path: Array, radius: float, label: str) -> slice:
    """From the last sample still at the start to the first that has arrived for good."""
    away = np.flatnonzero(norm(path - path[0]) > radius)
    short = np.flatnonzero(norm(path - path[-1]) > radius)
    if not len(away) or not len(short) or short[-1] < away[0] + 1:
        raise nothing_moves(label)
    return slice(away[0] - 1, short[-1] + 2)


def without_pauses(times: Array, path: Array, radius: float) -> tuple[Array, Array]:
    """The path with each pause, and the samples within it, replaced by one slow stride."""
    marks, last = [0], path[0].tolist()
    for index, row in enumerate(path):
        if math.dist(point := row.tolist(), last) > radius:
            marks.append(index)
            last = point
    waits = np.diff(times[marks])
    usual = float(np.median(waits))
    kept, saved = np.ones(len(times), dtype=bool), np.zeros(len(times))
    for pause in np.flatnonzero(waits > max(_SHORTEST_PAUSE, _PAUSE_FACTOR * usual)):
        begin, end = marks[pause], marks[pause + 1]
        # A stride over lost samples takes long too, but no longer than its length calls for.
        strides = math.dist(path[begin], path[end]) / radius
        kept[begin + 1 : end], saved[end] = False, max(0.0, waits[pause] - (3.0 + strides) * usual)
    return (times - np.cumsum(saved))[kept], path[kept]
