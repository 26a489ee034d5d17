"""Conversions between ROS messages and arrays."""

import array
from collections.abc import Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from geometry_msgs.msg import PoseStamped, TwistStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from stable_motion.arrays import Array
from stable_motion.control.cadence import horizon
from stable_motion.control.controller import Status
from stable_motion.control.settings import Settings

COMMAND_TYPES = {
    "joint_position": Float64MultiArray,
    "joint_velocity": Float64MultiArray,
    "joint_trajectory": JointTrajectory,
    "twist": TwistStamped,
    "pose": PoseStamped,
}
CARTESIAN = (PoseStamped, TwistStamped)
_LEVELS = {
    "waiting": DiagnosticStatus.WARN,
    "stalled": DiagnosticStatus.WARN,
    "fault": DiagnosticStatus.ERROR,
}


def seconds(stamp: Time) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)


def doubles(values: Array) -> "array.array[float]":
    """The one sequence type that a message takes without checking each element."""
    return array.array("d", values.tobytes())


def _parts(message: Any) -> list[tuple[Any, str]]:
    """The vectors of a stamped pose, twist or wrench, each with its fields' names."""
    if isinstance(message, PoseStamped):
        return [(message.pose.position, "xyz"), (message.pose.orientation, "xyzw")]
    if isinstance(message, TwistStamped):
        return [(message.twist.linear, "xyz"), (message.twist.angular, "xyz")]
    return [(message.wrench.force, "xyz"), (message.wrench.torque, "xyz")]


def command_message(settings: Settings) -> Any:
    """An empty command, to `write` into.

    A trajectory is one point with positions alone, since a final velocity would be refused. Its
    stamp stays 0, which means now: the present time can be refused as past.
    """
    message = COMMAND_TYPES[settings.command]()
    if isinstance(message, JointTrajectory):
        message.joint_names, message.points = list(settings.joints), [JointTrajectoryPoint()]
        set_time(message.points[0].time_from_start, horizon(settings.rate))
    return message


def read(message: Any, joints: Sequence[str] = ()) -> Array:
    """A message's numbers. Of a trajectory, its end, in the order of `joints` if they are given."""
    if isinstance(message, Float64MultiArray):
        return np.array(message.data)
    if isinstance(message, JointState):
        return np.array(message.position)
    if isinstance(message, JointTrajectory):
        positions = message.points[-1].positions if message.points else ()
        named = dict(zip(message.joint_names, positions, strict=False))
        return np.array([named.get(name, np.nan) for name in joints or message.joint_names])
    return np.array([getattr(part, field) for part, fields in _parts(message) for field in fields])


def write(message: Any, values: Array, frame: str, time: float) -> Any:
    """Fill such a message in, and return it."""
    if isinstance(message, Float64MultiArray):
        message.data = doubles(values)
        return message
    if isinstance(message, JointState):
        message.position = doubles(values)
        return stamp(message, time)
    if isinstance(message, JointTrajectory):
        message.points[-1].positions = doubles(values)
        return message
    stamp(message, time).header.frame_id = frame
    numbers = iter(values.tolist())
    for part, fields in _parts(message):
        for field in fields:
            setattr(part, field, next(numbers))
    return message


def set_time(field: Any, time: float) -> None:
    field.sec, field.nanosec = divmod(round(time * 1e9), 10**9)


def stamp(message: Any, time: float) -> Any:
    set_time(message.header.stamp, time)
    return message


def status_message(status: Status, name: str, robot: str) -> DiagnosticStatus:
    values = {
        "reason": status.reason,
        "run": status.run,
        "distance": f"{status.distance:.6g}",
        "V": f"{status.lyapunov:.6g}",
        "ticks": status.ticks,
        "missed_ticks": status.missed_ticks,
        "model": status.model,
        "goal": " ".join(f"{value:.6g}" for value in status.goal),
        "obstacles": status.obstacles,
    }
    return DiagnosticStatus(
        level=_LEVELS.get(status.state, DiagnosticStatus.OK),
        name=name,
        hardware_id=robot,
        message=status.state,
        values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
    )
