"""Make recordings fit to learn from: continuous, without idle time, and ending at one goal."""

import numpy as np

from stable_motion.arrays import Array, arc_length, norm
from stable_motion.demos.demonstrations import Demonstrations
from stable_motion.demos.glitches import sound_samples
from stable_motion.errors import StableMotionError
from stable_motion.spaces import space_named

_IDLE_RADIUS = 0.002  # of the reach: staying this near the first or last state is idling
_MAX_END_SCATTER = 0.25  # of the reach: ends farther from their centre are different goals


def clean(demos: Demonstrations) -> Demonstrations:
    """Drop spikes, mend signs and wraps, trim idle time, and join the ends. Idempotent."""
    if demos.cleaned:
        return demos
    kind = space_named(demos.space)
    kept = [
        sound_samples(t, kind(x[-1]).chart_path(x), label)
        for t, x, label in zip(demos.times, demos.states, demos.labels, strict=True)
    ]
    sound = [(t[k], x[k]) for t, x, k in zip(demos.times, demos.states, kept, strict=True)]
    space = kind(kind.mean(np.array([x[-1] for _, x in sound])))
    paths = [space.chart_path(x) for _, x in sound]
    reach = max(float(norm(path).max()) for path in paths)

    times, states, idle = [], [], 0.0
    for (t, _), path, label in zip(sound, paths, demos.labels, strict=True):
        moving = _moving(path, reach, label)
        times.append(t[moving] - t[moving][0])
        states.append(space.unchart(_end_at_goal(path[moving])))
        idle += t[-1] - t[0] - times[-1][-1]

    scatter = np.array([norm(path[-1]) for path in paths]) / reach
    if scatter.max() > _MAX_END_SCATTER:
        raise StableMotionError(
            f"The demonstrations do not end at one goal: {demos.labels[scatter.argmax()]} ends "
            f"{scatter.max():.0%} of the motion's reach from their mean end. "
            "Leave out those that end elsewhere, or train a model for each goal."
        )
    cleaned = Demonstrations(times, states, demos.space, demos.names, labels=demos.labels)
    cleaned.cleaned = True
    if spikes := sum(int((~keep).sum()) for keep in kept):
        cleaned.notes.append(f"Left out {spikes} samples that were spikes.")
    if idle >= 0.05:
        cleaned.notes.append(f"Trimmed {idle:.1f} s of idle time at the starts and ends.")
    if kind.columns and (flips := sum(map(_sign_flips, demos.states))):
        cleaned.notes.append(f"Mended {flips} quaternion sign flips.")
    if scatter.max() >= 0.001:
        cleaned.notes.append(f"Moved the ends to one goal, by {scatter.max():.1%} of the reach.")
    return cleaned


def noise_level(path: Array) -> float:
    """Typical length of the white noise on a path; third differences hold 20 times its variance."""
    return float(np.median(norm(np.diff(path, n=3, axis=0))) / np.sqrt(20.0))


def _moving(path: Array, reach: float, label: str) -> slice:
    """From the last sample still at the start to the first that has arrived for good."""
    radius = _IDLE_RADIUS * reach + min(4.0 * noise_level(path), 0.02 * reach)
    away = np.flatnonzero(norm(path - path[0]) > radius)
    short = np.flatnonzero(norm(path - path[-1]) > radius)
    jitter_only = len(path) > 30 and norm(path - path[0]).max() < 10.0 * noise_level(path)
    if not len(away) or not len(short) or short[-1] < away[0] + 1 or jitter_only:
        raise StableMotionError(
            f"Nothing moves in {label}, or only for a sample or two. Leave it out, or record again."
        )
    return slice(away[0] - 1, short[-1] + 2)


def _end_at_goal(path: Array) -> Array:
    """Bend a path smoothly along its length, so that it keeps its start and ends at 0."""
    length = arc_length(path)
    share = (length / length[-1])[:, None]
    return path - share**2 * (3.0 - 2.0 * share) * path[-1]


def _sign_flips(states: Array) -> int:
    return int(((states[1:, -4:] * states[:-1, -4:]).sum(axis=1) < 0.0).sum())
