"""Make recordings fit to learn from: continuous, without idle time, and ending at one goal."""

from copy import copy

import numpy as np

from stable_motion.arrays import Array, arc_length, norm
from stable_motion.demos import glitches, idle
from stable_motion.demos.demonstrations import Demonstrations, are_axes
from stable_motion.demos.notes import SIGN_FLIPS, Notes
from stable_motion.demos.strays import strays
from stable_motion.errors import StableMotionError
from stable_motion.spaces import Space, sign_flips, space_named

Take = tuple[Array, Array]
"""A demonstration's times and states."""


def clean(demos: Demonstrations, apart: float = np.inf) -> Demonstrations:
    """Mend each demonstration, leave out those that do not belong, and join the ends. Idempotent.

    Ends that are `apart` in the chart are different goals, however long the motion is.
    """
    if demos.cleaned:
        return demos
    kind, notes = space_named(demos.space), Notes()
    takes, labels, refusals = [], [], []
    for times, states, label in zip(demos.times, demos.states, demos.labels, strict=True):
        try:
            takes.append(_mended(times, states, kind, label, notes))
            labels.append(label)
        except StableMotionError as refusal:
            refusals.append(refusal)
    if len(refusals) > len(takes):
        raise refusals[0]
    hand = bool(kind.columns) or are_axes(demos.names)
    reasons = strays([states for _, states in takes], kind, labels, apart, hand)

    cleaned = copy(demos)
    cleaned.notes = [*demos.notes, *notes.lines()]
    cleaned.notes += [f"Left out a recording. {refusal}" for refusal in refusals]
    cleaned.notes += [f"Left out {labels[i]}: {reason}." for i, reason in sorted(reasons.items())]
    kept = [index for index in range(len(takes)) if index not in reasons]
    space = kind(kind.mean(np.array([takes[index][1][-1] for index in kept])))
    paths = [space.chart_path(takes[index][1]) for index in kept]
    scatter = max(norm(path[-1]) for path in paths) / max(norm(path).max() for path in paths)
    if scatter >= 0.001:
        cleaned.notes.append(f"Moved the ends to one goal, by {scatter:.1%} of the reach.")
    cleaned.times = [takes[index][0] for index in kept]
    cleaned.states = [space.unchart(_ending_at(0.0, path)) for path in paths]
    cleaned.labels, cleaned.cleaned = [labels[index] for index in kept], True
    return cleaned


def _mended(times: Array, states: Array, kind: type[Space], label: str, notes: Notes) -> Take:
    """One demonstration, from t = 0."""
    sound = glitches.without_spikes(kind(states[-1]).chart_path(states))
    space = kind(states[sound][-1])
    times, raw = times[sound], space.chart_path(states[sound])
    if idle.only_jitters(raw):
        raise idle.nothing_moves(label)
    radius = idle.idle_radius(raw)
    times, raw, jumps = glitches.bridge_jumps(times, raw, label)
    path = glitches.smoothed(raw)
    moving = idle.moving(times, path, radius, label)
    busy, travelled = idle.without_pauses(times[moving], path[moving], radius)
    if kind.columns:
        notes.count(SIGN_FLIPS, sign_flips(states[:, -4:]).sum())
    notes.count("Left out {:.0f} samples that were spikes.", (~sound).sum())
    notes.count("Bridged {:.0f} jumps where samples were lost.", jumps)
    notes.count("Smoothed the noise in {:.0f} demonstrations.", path is not raw)
    span = np.ptp(times[moving])
    notes.count("Trimmed {:.1f} s of idle time at the starts and ends.", np.ptp(times) - span)
    notes.count("Cut out {:.1f} s of pauses.", span - np.ptp(busy))
    return busy - busy[0], space.unchart(_ending_at(path[-1], travelled))


def _ending_at(end: Array | float, path: Array) -> Array:
    """Bend a path smoothly along its length, so that it keeps its start and ends there."""
    length = arc_length(path)
    share = (length / length[-1])[:, None]
    return path - share**2 * (3.0 - 2.0 * share) * (path[-1] - end)
