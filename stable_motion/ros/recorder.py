"""Record a topic of joint states or poses, one demonstration from each Enter to the next."""

import os
import select
import shlex
import sys
import time
from contextlib import suppress
from typing import Any

from geometry_msgs.msg import PoseStamped, TransformStamped
from rclpy.exceptions import InvalidTopicNameException
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState

from stable_motion.demos.formats.messages import CLOCKS, joint_columns, pose_of
from stable_motion.demos.takes import Takes
from stable_motion.errors import StableMotionError, listed
from stable_motion.files import as_cell
from stable_motion.ros import messages
from stable_motion.ros.node import STEADY, ConfiguredNode
from stable_motion.schema import Record
from stable_motion.spaces import Pose

_TYPES = {
    "sensor_msgs/msg/JointState": JointState,
    "geometry_msgs/msg/PoseStamped": PoseStamped,
    "geometry_msgs/msg/TransformStamped": TransformStamped,
}
QUEUE = QoSProfile(depth=2000, reliability=ReliabilityPolicy.BEST_EFFORT)  # matches any publisher
_PATIENCE = 5.0  # s before it says what it is waiting for
_LISTEN = 0.5  # s, to hear from every publisher of a topic before the columns are fixed
_SILENCE = 1.0  # s


class Recorder(ConfiguredNode[Record]):
    def __init__(self, takes: Takes, topic: str) -> None:
        super().__init__("recorder", Record)
        try:
            self._topic = self.resolve_topic_name(topic)
        except (InvalidTopicNameException, ValueError, RuntimeError):
            raise StableMotionError(f"{topic!r} is no topic's name; try /joint_states.") from None
        self._takes, self._saved = takes, 0
        self._began = self._heard = time.monotonic()
        self._first: float | None = None  # when the first message came
        self._subscribed = self._prompted = self._warned = False
        self.create_timer(0.02, self._tick, clock=STEADY)
        _tell(f"Waiting for {self._topic}.")

    def finish(self) -> None:
        self._stop()
        if self._saved:
            folder = shlex.quote(str(self._takes.folder))
            _tell(f"Learn them with: stable-motion train {folder} -o motion.onnx")

    def _on_message(self, message: Any) -> None:
        if not (row := row_of(message)):
            return
        if late := self._takes.add(row):
            _tell(f"Only later demonstrations will have {listed(late)}, which has just appeared.")
        self._heard, self._warned = time.monotonic(), False
        self._first = self._first or self._heard

    def _tick(self) -> None:
        now = time.monotonic()
        if self._first is None:
            self._look(now)
        elif now > self._first + _LISTEN:
            if not self._prompted:
                self._prompted = True
                _tell("Ready. Enter starts a demonstration, and Enter stops it; Ctrl-C ends.")
            if now > self._heard + _SILENCE and not self._warned:
                self._warned = True
                _tell(f"Nothing has come on {self._topic} for {_SILENCE:g} s.")
            self._read_keys()

    def _look(self, now: float) -> None:
        topics = dict(self.get_topic_names_and_types())
        if not self._subscribed and self._topic in topics:
            if (kind := topics[self._topic][0]) not in _TYPES:
                raise StableMotionError(
                    f"{self._topic} carries {kind}. Give a --topic of {listed(_TYPES)}."
                )
            self.create_subscription(_TYPES[kind], self._topic, self._on_message, QUEUE)
            self._subscribed = True
        if now > self._began + _PATIENCE and not self._warned:
            self._warned = True
            usable = [n for n, kinds in topics.items() if kinds[0] in _TYPES and n != self._topic]
            advice = f"--topic could be {listed(usable)}" if usable else "check ROS_DOMAIN_ID"
            _tell(f"No positions have come on {self._topic} yet; {advice}.")

    def _read_keys(self) -> None:
        if not select.select([sys.stdin], [], [], 0.0)[0]:
            return
        typed = b""
        with suppress(OSError):  # the terminal is gone
            typed = os.read(sys.stdin.fileno(), 4096)
        if not typed:
            self.exit_code = 0
        for _ in range(typed.count(b"\n")):
            if self._takes.running:
                self._stop()
            else:
                self._takes.start()
                self._began = time.monotonic()
                _tell(f"Recording {self._takes.path}; Enter stops it.")

    def _stop(self) -> None:
        takes = self._takes
        if not takes.running:
            return
        takes.stop()
        self._saved += bool(takes.rows)
        seconds = time.monotonic() - self._began
        if takes.rows:
            _tell(f"Saved {takes.path}: {takes.rows} samples over {seconds:.1f} s.")
        else:
            _tell(f"Nothing came on {self._topic}, so nothing was saved.")


def row_of(message: Any) -> dict[str, Any]:
    """What a recording keeps of a message that has just come; empty if it has no positions."""
    clocks = messages.seconds(message.header.stamp), time.time()
    if not isinstance(message, JointState):
        values, frames = pose_of(message)
        row: dict[str, Any] = dict(zip([*CLOCKS, *Pose.columns], [*clocks, *values], strict=True))
        row["frame_id"], row["child_frame_id"] = map(as_cell, frames)
        return row
    if len(message.name) == len(message.position) > 0:
        return dict(zip(joint_columns(message.name), [*clocks, *message.position], strict=True))
    return {}


def _tell(line: str) -> None:
    with suppress(OSError):  # a closed terminal must not end a take
        print(line, flush=True)
