"""ROS messages as rows of a table. Each JointState may name other joints, in another order."""

from array import array
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from stable_motion.arrays import Array
from stable_motion.demos.formats.table import Table, check_size
from stable_motion.errors import StableMotionError

CLOCKS = ["stamp", "received"]
Message = tuple[float, float, Sequence[str], Sequence[float]]
"""The two clocks in seconds, the joints' names, and their positions."""

_MAX_ORDERS = 1000


def pose_of(message: Any) -> tuple[tuple[float, ...], tuple[str, str]]:
    """Of a PoseStamped or a TransformStamped: its seven numbers, and its base and tip frames."""
    if hasattr(message, "pose"):
        p, q, tip = message.pose.position, message.pose.orientation, ""
    else:
        p, q, tip = (
            message.transform.translation,
            message.transform.rotation,
            message.child_frame_id,
        )
    return (p.x, p.y, p.z, q.x, q.y, q.z, q.w), (message.header.frame_id, tip)


def joint_columns(joints: Iterable[str]) -> list[str]:
    return [*CLOCKS, *(f"{name}/position" for name in joints)]


def joint_table(label: str, messages: Iterable[Message], step: int, topic: str = "") -> Table:
    """A row for each message that has positions, and a column for each joint that any names."""
    parts: dict[tuple[str, ...], array[float]] = {}
    rows = 0
    for stamp, received, names, positions in messages:
        if len(names) == len(positions) > 0:
            part = parts.setdefault(tuple(names), array("d"))
            part.extend((rows, stamp, received, *positions))
            rows += 1
            if len(parts) > _MAX_ORDERS:
                raise StableMotionError(f"{label} lists its joints in over {_MAX_ORDERS} ways.")
    columns = joint_columns(dict.fromkeys(name for names in parts for name in names))
    check_size(label, columns=len(columns))

    def load(wanted: list[int]) -> Array:
        values = np.full((rows, len(wanted)), np.nan)
        for names, part in parts.items():
            at, *given = np.reshape(part, (-1, len(names) + 3)).T
            own = dict(zip(joint_columns(names), given, strict=True))
            for column, index in enumerate(wanted):
                values[at.astype(int), column] = own.get(columns[index], np.nan)
        return values

    return Table(label, columns, load, lambda _: step, topic)
