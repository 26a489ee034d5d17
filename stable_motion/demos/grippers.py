"""Cut a recording into the motions between a gripper's openings and closings."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import median_filter

from stable_motion.arrays import Array
from stable_motion.demos.choice import Choice
from stable_motion.demos.columns import find_candidates, headings_of
from stable_motion.demos.formats.messages import CLOCKS
from stable_motion.demos.formats.table import Table
from stable_motion.demos.glitches import extent
from stable_motion.demos.idle import only_jitters
from stable_motion.errors import StableMotionError

_SWITCH = 0.1  # of its travel: a gripper that turns round by this much has opened or closed
_RECEIVED = CLOCKS.index("received")
_LEAST_TRAVEL = 0.001
_LEAST_MOTION = 0.05  # of the recording's extent


def columns(choice: Choice) -> list[int]:
    """What `closure` needs: the choice's own grippers, or in a bag the time to match others by."""
    if choice.grippers or not choice.table.topic:
        return [heading.index for heading in choice.grippers]
    return [_RECEIVED]


def closure(choice: Choice, tables: Sequence[Table], rows: Array) -> Array:
    """For each row of those `columns`, the gripper's most travelled joint, from 0 to 1."""
    found = list(rows.T) if choice.grippers else []
    for table in tables if choice.table.topic and not choice.grippers else ():
        if grippers := find_candidates(headings_of(table))[1]:
            received, *others = table.values([_RECEIVED, *(h.index for h in grippers)]).T
            found += [_at(rows[:, 0], received, column) for column in others]
    every = np.arange(len(rows), dtype=float)
    filled = [_at(every, every, column) for column in found if np.isfinite(column).any()]
    moving = [c for c in filled if np.ptp(c) > _LEAST_TRAVEL and not only_jitters(c[:, None])]
    if not moving:
        cause = "its gripper never opens or closes" if filled else "it has no gripper"
        raise StableMotionError(
            f"Cannot split {choice.table.label}: {cause}. Leave --split out, or name the column, "
            "as in --columns x,y,z,gripper=COLUMN."
        )
    most: Array = max(moving, key=np.ptp)
    return (most - most.min()) / np.ptp(most)


def motions(closed: Array, values: Array) -> list[slice]:
    """The rows between switches, leaving out stretches in which the arm rests."""
    cuts, direction, farthest = [], 0.0, closed[0]
    for row, value in enumerate(closed.tolist()):
        if direction * (value - farthest) > 0.0:
            farthest = value
        elif abs(value - farthest) > _SWITCH:
            cuts.append(row)
            direction, farthest = value - farthest, value
    parts = map(slice, [0, *cuts], [*cuts, len(values)])
    least = _LEAST_MOTION * extent(values)
    return [part for part in parts if extent(values[part]) > least]


def _at(times: Array, known: Array, values: Array) -> Array:
    """A column at other times, without its holes and stray samples."""
    if not (sound := np.isfinite(values)).any():
        return times * np.nan
    return np.interp(times, known[sound], median_filter(values[sound], 3, mode="mirror"))
