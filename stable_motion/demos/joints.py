"""Decide which joints make the motion, and undo their wrapping."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stable_motion.arrays import Array
from stable_motion.demos.headings import SIDES, words_of
from stable_motion.demos.notes import Notes
from stable_motion.demos.recording import Recording
from stable_motion.demos.units import check_joints
from stable_motion.errors import StableMotionError, listed
from stable_motion.spaces import MAX_SIZE

_ONE_ARM = 8  # joints; a recording of no more is of one arm, and all of it counts
_STILL = 0.03  # of the most travelled joint's range
_STILL_AT_MOST = 0.05  # rad
_WHEEL = re.compile("wheel|caster", re.IGNORECASE)
_ARM = {"arm", "shoulder", "elbow", "forearm", "wrist"}


def moving_joints(recordings: Sequence[Recording], asked: bool, notes: Notes) -> list[str]:
    """Those that move, and the rest of their limbs: a still wrist is part of the taught posture."""
    ranges: dict[str, float] = {}
    spelt: dict[str, str] = {}
    for recording in recordings:
        low, high = np.quantile(_unwrapped(recording.values), [0.001, 0.999], axis=0)
        for name, travel in zip(recording.names, high - low, strict=True):
            name = spelt.setdefault(name.casefold(), name)
            ranges[name] = max(ranges.get(name, 0.0), travel)
    least = min(_STILL * max(ranges.values()), _STILL_AT_MOST)
    moving = [name for name, travel in ranges.items() if travel >= least]
    limbs = {_limb(name) for name in moving}
    everywhere = set.intersection(*({name.casefold() for name in r.names} for r in recordings))
    one_arm = len(ranges) <= _ONE_ARM
    kept = [
        name
        for name in ranges
        if name in moving
        or (
            name.casefold() in everywhere
            and (asked or (one_arm and not _WHEEL.search(name)) or _limb(name) in limbs)
        )
    ]
    if len(kept) > MAX_SIZE:
        raise StableMotionError(
            f"{len(kept)} joints move, over the limit of {MAX_SIZE}. Choose some with --joints."
        )
    if dropped := [name for name in ranges if name not in kept]:
        notes.say(f"Left out {len(dropped)} joints that do not move: {listed(dropped, 4)}.")
    if held := [name for name in kept if name not in moving]:
        notes.say(f"Kept joints that do not move, as part of the posture: {listed(held)}.")
    if len(kept) > _ONE_ARM and len(limbs) > 1 and not asked:
        notes.say("More than one limb moves; --joints chooses one, as in --joints '*right*'.")
    return kept


def with_joints(recordings: Sequence[Recording], names: list[str], notes: Notes) -> list[Recording]:
    """The recordings with just these joints, in this order, and continuous."""
    tables = []
    for recording in recordings:
        own = {name.casefold(): index for index, name in enumerate(recording.names)}
        if missing := [name for name in names if name.casefold() not in own]:
            raise StableMotionError(
                f"{recording.label} lacks {listed(missing)}; it has {listed(recording.names)}. "
                "Every recording needs the same joints; choose them with --joints."
            )
        order = [own[name.casefold()] for name in names]
        if order != sorted(order):
            notes.say("Matched the joints by name, as they come in another order.")
        if unsure := [i for i in order if recording.names[i] in recording.unsure]:
            check_joints(
                [recording.names[i] for i in unsure], recording.values[:, unsure], recording.label
            )
        tables.append(recording.values[:, order])

    smooth = [_unwrapped(values) for values in tables]
    # Ends on the two sides of the seam are a turn apart too, in a joint that is known to wrap.
    wraps = np.any([(a != b).any(axis=0) for a, b in zip(tables, smooth, strict=True)], axis=0)
    for values in smooth:
        values -= math.tau * wraps * np.rint((values[-1] - smooth[0][-1]) / math.tau)
    if wraps.any():
        notes.say(f"Unwrapped {listed(np.array(names)[wraps].tolist())}.")
    return [replace(r, names=names, values=v) for r, v in zip(recordings, smooth, strict=True)]


def _unwrapped(values: Array) -> Array:
    """Without steps of a whole turn, and ending where they did."""
    steps = np.diff(values, axis=0, append=values[-1:])
    turns = np.sign(steps) * (np.abs(np.abs(steps) - math.tau) < 1.0)
    turns *= np.abs(values).max(axis=0) < 1.01 * math.tau
    return np.asarray(values + math.tau * np.cumsum(turns[::-1], axis=0)[::-1])


def _limb(name: str) -> tuple[str, ...]:
    words = [word for word in words_of(name) if not word.isdecimal()]
    return tuple(w for w in words if w in SIDES) if _ARM.intersection(words) else tuple(words)
