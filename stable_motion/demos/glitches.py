"""Mend what the sensor added to a path: sign flips, spikes, jumps over lost samples, and noise."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter

from stable_motion.arrays import Array, interpolate, norm
from stable_motion.demos.notes import Notes
from stable_motion.errors import StableMotionError

_WINDOW = 7  # samples; up to three bad ones in a row are found
# Shares of the path's extent.
_LEAST_SPIKE = 0.03
_LEAST_JUMP = 0.02
_LONGEST_BRIDGE = 1 / 3
_LEAST_NOISE = 2e-4

_SMOOTHING_WINDOWS = (7, 11, 17, 27, 43, 69, 111, 177, 283, 453)
_TRIAL_SAMPLES = 20_000


def noise_level(path: Array) -> float:
    """Typical length of the white noise on a path; third differences hold 20 times its variance."""
    return float(np.median(norm(np.diff(path, n=3, axis=0))) / np.sqrt(20.0))


def extent(path: Array) -> float:
    return float(norm(np.ptp(path, axis=0)))


def continuous(quaternions: Array, notes: Notes) -> Array:
    """Without the flips of sign that would pass for motion."""
    flips = (quaternions * np.roll(quaternions, 1, axis=0)).sum(axis=1, keepdims=True) < 0.0
    flips[:1] = False
    notes.count("Mended {:.0f} quaternion sign flips.", flips.sum())
    return np.where(np.cumsum(flips, axis=0) % 2, -quaternions, quaternions)


def without_spikes(path: Array) -> NDArray[np.bool_]:
    """Which samples to keep: those that an arm could have passed through."""
    if len(path) < 3 * _WINDOW:
        return np.ones(len(path), dtype=bool)
    typical = np.column_stack([median_filter(axis, _WINDOW, mode="mirror") for axis in path.T])
    strides = _usual(norm(np.diff(path, axis=0, prepend=path[1:2])))
    return norm(path - typical) <= np.maximum(6.0 * strides, _LEAST_SPIKE * extent(typical))


def bridge_jumps(times: Array, path: Array, label: str) -> tuple[Array, Array, int]:
    """Fill each jump in along a straight line, at the speed around it. Also counts the jumps."""
    strides = norm(np.diff(path, axis=0))
    # A tracker that has lost its marker repeats itself, so only changes count as samples.
    fresh = np.append(0, np.flatnonzero(strides) + 1)
    if len(fresh) < 3 * _WINDOW:
        return times, path, 0
    strides, waits, size = strides[fresh[1:] - 1], np.diff(times[fresh]), extent(path)
    usual = np.maximum(_usual(strides), np.median(strides))
    jumps = np.flatnonzero(strides > np.maximum(5.0 * usual, _LEAST_JUMP * size))
    if not len(jumps):
        return times, path, 0
    if strides[worst := jumps[strides[jumps].argmax()]] > _LONGEST_BRIDGE * size:
        raise StableMotionError(
            f"{label} leaps by {strides[worst] / size:.0%} of its extent in one sample, "
            f"{times[fresh[worst + 1]] - times[0]:.2f} s in. Cut out the part where tracking was "
            "lost."
        )
    # With noise, an arm's strides say little of its speed, so the motion's own pace bounds it.
    counts = np.ceil(np.minimum(strides[jumps] / usual[jumps], 100)).astype(int)
    needed = np.minimum(counts * np.median(waits), strides[jumps] / size * (times[-1] - times[0]))
    delays, kept = np.zeros(len(times)), np.ones(len(times), dtype=bool)
    delays[fresh[jumps + 1]] = np.maximum(needed - waits[jumps], 0.0)
    times, bridges = times + np.cumsum(delays), []
    for before, after, count in zip(fresh[jumps], fresh[jumps + 1], counts, strict=True):
        kept[before + 1 : after] = False
        bridges.append(np.linspace(times[before], times[after], count + 1)[1:-1])
    filled = np.unique(np.concatenate([times[kept], *bridges]))
    return filled, interpolate(filled, times[kept], path[kept]), len(jumps)


def smoothed(path: Array) -> Array:
    """Local cubics over the window that best predicts each sample from its neighbours.

    A path with next to no noise is returned as it is.
    """
    windows = [window for window in _SMOOTHING_WINDOWS if 4 * window <= len(path)]
    noise = noise_level(path) if windows else 0.0
    if noise <= _LEAST_NOISE * extent(path):
        return path
    from scipy.signal import savgol_coeffs, savgol_filter  # slower to import than all the rest

    trial = path[max(0, len(path) - _TRIAL_SAMPLES) // 2 :][:_TRIAL_SAMPLES]

    def error(window: int) -> float:
        own_weight = savgol_coeffs(window, 3)[window // 2]
        misses = norm(trial - savgol_filter(trial, window, 3, axis=0)) / (1.0 - own_weight)
        return float(np.mean(misses**2))

    return np.asarray(savgol_filter(path, min(windows, key=error), 3, axis=0))


def _usual(values: Array) -> Array:
    return np.asarray(median_filter(values, 3 * _WINDOW, mode="mirror"))
