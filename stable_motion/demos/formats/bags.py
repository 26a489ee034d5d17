"""ROS 1 and ROS 2 bags, through `rosbags`. Messages of other topics are never decoded."""

from array import array
from collections.abc import Iterator
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from stable_motion.demos.formats.messages import CLOCKS, joint_table, pose_of
from stable_motion.demos.formats.table import Table, check_size, parsing, stride
from stable_motion.errors import StableMotionError, listed
from stable_motion.spaces import Pose

_JOINTS = "sensor_msgs/msg/JointState"
_TYPES = (_JOINTS, "geometry_msgs/msg/PoseStamped", "geometry_msgs/msg/TransformStamped")
_ADVICE = "If its recording was cut off, `ros2 bag reindex` or `rosbag reindex` may mend it."
_typestore = cache(get_typestore)  # for bags from before ROS 2 Iron, which hold no definitions

Stream = Iterator[tuple[float, float, Any]]
"""Each message, after its stamp and the time at which it was received."""


def read_bag(path: Path, budget: int, topic: str, all_joints: bool) -> list[Table]:
    """A table for `topic` and, if asked, those of joints; without one, for all that are usable."""
    with (
        parsing(path, "a bag", _ADVICE),
        AnyReader([path], default_typestore=_typestore(Stores.LATEST)) as bag,
    ):
        topics = bag.topics
        usable = [name for name, info in topics.items() if info.msgtype in _TYPES and info.msgcount]
        wanted = [name for name in usable if topic.strip("/") in ("", name.strip("/"))]
        if not wanted:
            held = (f"{name} ({topics[name].msgtype})" for name in usable or topics)
            raise StableMotionError(
                f"{path} has no JointState, PoseStamped or TransformStamped messages"
                f"{topic and ' on '}{topic}. It holds {listed(held) or 'nothing'}."
            )
        wanted += [name for name in usable if all_joints and topics[name].msgtype == _JOINTS]
        return [_table(bag, str(path), name, budget) for name in dict.fromkeys(wanted)]


def _table(bag: AnyReader, label: str, topic: str, budget: int) -> Table:
    info = bag.topics[topic]
    check_size(f"{topic} in {label}", rows=info.msgcount)
    raw = bag.messages(info.connections)
    first = next(raw)
    example: Any = bag.deserialize(first[2], first[0].msgtype)
    step = stride(info.msgcount, budget, len(CLOCKS) + len(getattr(example, "name", Pose.columns)))

    def stream() -> Stream:
        for connection, received, content in islice(chain([first], raw), 0, None, step):
            message: Any = bag.deserialize(content, connection.msgtype)
            stamp = message.header.stamp
            yield stamp.sec + 1e-9 * stamp.nanosec, 1e-9 * received, message

    if info.msgtype != _JOINTS:
        return _pose_table(label, stream(), step, topic)
    states = ((stamp, received, m.name, m.position.tolist()) for stamp, received, m in stream())
    return joint_table(label, states, step, topic)


def _pose_table(label: str, stream: Stream, step: int, topic: str) -> Table:
    numbers, frames = array("d"), set()
    for stamp, received, message in stream:
        pose, between = pose_of(message)
        numbers.extend((stamp, received, *pose))
        frames.add(between)
    values = np.reshape(numbers, (-1, 9))

    def load(wanted: list[int]) -> Any:
        if len(frames) > 1:
            raise StableMotionError(
                f"{topic} in {label} mixes poses of several frames: "
                f"{listed(' to '.join(filter(None, pair)) for pair in sorted(frames))}. Record one."
            )
        return values[:, wanted]

    return Table(label, [*CLOCKS, *Pose.columns], load, lambda _: step, topic, min(frames))
