"""Mend what the sensor added to a path: spikes, jumps over lost samples, and noise."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter

from stable_motion.arrays import Array, Indices, interpolate, norm
from stable_motion.errors import StableMotionError

_WINDOW = 7  # samples; up to three bad ones in a row are found
# Shares of the path's extent.
_LEAST_SPIKE = 0.03
_LEAST_JUMP = 0.02
_LONGEST_BRIDGE = 1 / 3
_LEAST_NOISE = 2e-4

_LONGEST_SWAP = 0.15  # of the samples
_SMOOTHING_WINDOWS = (7, 11, 17, 27, 43, 69, 111, 177, 283, 453)
_TRIAL_SAMPLES = 20_000


def noise_level(path: Array) -> float:
    """Typical length of the white noise on a path; third differences hold 20 times its variance."""
    return float(np.median(norm(np.diff(path, n=3, axis=0))) / np.sqrt(20.0))


def extent(path: Array) -> float:
    return float(norm(np.ptp(path, axis=0)))


def zeroed(values: Array) -> NDArray[np.bool_]:
    """Rows of zeros that are leapt to or from, which a tracker gives for a lost marker."""
    zero = ~values.any(axis=1)
    if values.shape[1] < 2 or zero.all() or not zero.any():
        return np.zeros(len(values), dtype=bool)
    strides, edges = norm(np.diff(values, axis=0)), np.diff(zero)
    leaps = edges & (strides > 3.0 * strides[~edges].max(initial=0.0))
    stretch = np.append(0, np.cumsum(edges))
    return zero & np.isin(stretch, [*stretch[:-1][leaps], *stretch[1:][leaps]])


def without_spikes(path: Array) -> NDArray[np.bool_]:
    """Which samples to keep: those that an arm could have passed through."""
    if len(path) < 3 * _WINDOW:
        return np.ones(len(path), dtype=bool)
    typical = np.column_stack([median_filter(axis, _WINDOW, mode="mirror") for axis in path.T])
    strides = _usual(norm(np.diff(path, axis=0, prepend=path[1:2])))
    return norm(path - typical) <= np.maximum(6.0 * strides, _LEAST_SPIKE * extent(typical))


def bridge_jumps(times: Array, path: Array, label: str) -> tuple[Array, Array, int]:
    """Fill each jump in along a straight line, at the speed around it. Also counts the jumps."""
    gaps, usual = _jumps(path)
    if not len(gaps):
        return times, path, 0
    strides, size = norm(path[gaps[:, 1]] - path[gaps[:, 0]]), extent(path)
    if strides.max() > _LONGEST_BRIDGE * size:
        raise StableMotionError(
            f"{label} leaps by {strides.max() / size:.0%} of its extent in one sample, "
            f"{times[gaps[strides.argmax(), 1]] - times[0]:.2f} s in. Cut out the part where "
            "tracking was lost, or leave a column that switches out with --columns."
        )
    # With noise, an arm's strides say little of its speed, so the motion's own pace bounds it.
    counts = np.ceil(np.clip(strides / usual, 1, 100)).astype(int)
    needed = np.minimum(counts * np.median(np.diff(times)), strides / size * np.ptp(times))
    delays, kept = np.zeros(len(times)), np.ones(len(times), dtype=bool)
    delays[gaps[:, 1]] = np.maximum(needed - np.diff(times[gaps])[:, 0], 0.0)
    times, bridges = times + np.cumsum(delays), []
    for (before, after), count in zip(gaps, counts, strict=True):
        kept[before + 1 : after] = False
        bridges.append(np.linspace(times[before], times[after], count + 1)[1:-1])
    filled = np.unique(np.concatenate([times[kept], *bridges]))
    return filled, interpolate(filled, times[kept], path[kept]), len(gaps)


def _jumps(path: Array) -> tuple[Indices, Array]:
    """The (n, 2) last sound samples before and first after each jump, and the strides around it.

    A jump that another soon undoes, as when a tracker takes the wrong marker, is one with it.
    """
    moves = np.diff(path, axis=0)
    # A tracker that has lost its marker repeats itself, so only changes count as samples.
    fresh = np.append(0, np.flatnonzero(moves.any(axis=1)) + 1)
    if len(fresh) < 3 * _WINDOW:
        return np.zeros((0, 2), int), np.zeros(0)
    moves = moves[fresh[1:] - 1]
    strides = norm(moves)
    beside = np.maximum(np.append(0.0, strides[:-1]), np.append(strides[1:], 0.0))
    usual = np.maximum(_usual(strides), np.median(strides))
    least = np.maximum(np.maximum(5.0 * usual, 3.0 * beside), _LEAST_JUMP * extent(path))
    spans: list[list[int]] = []
    for jump in np.flatnonzero(strides > least).tolist():
        out = spans[-1][0] if spans and spans[-1][0] == spans[-1][1] else -len(path)
        soon = jump - out < _LONGEST_SWAP * len(moves)
        if soon and norm(moves[out] + moves[jump]) < 0.5 * strides[out]:
            spans[-1][1] = jump
        else:
            spans.append([jump, jump])
    found = np.array(spans, int).reshape(-1, 2)
    return fresh[found + np.arange(2)], np.maximum(usual, beside)[found[:, 0]]


def smoothed(path: Array) -> Array:
    """Local cubics over the window that best predicts each sample from its neighbours.

    A path with next to no noise is returned as it is. So is one that the shortest window suits
    best: what looks like noise there is motion that was sampled slowly.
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

    best = min(windows, key=error)
    return path if best == windows[0] else np.asarray(savgol_filter(path, best, 3, axis=0))


def _usual(values: Array) -> Array:
    return np.asarray(median_filter(values, 3 * _WINDOW, mode="mirror"))
