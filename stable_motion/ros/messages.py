"""Conversions between ROS messages and arrays."""

import array
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from geometry_msgs.msg import PoseStamped, TwistStamped
from std_msgs.msg import Float64MultiArray

from stable_motion.arrays import Array
from stable_motion.control.controller import Status

COMMAND_TYPES = {
    "joint_position": Float64MultiArray,
    "joint_velocity": Float64MultiArray,
    "twist": TwistStamped,
    "pose": PoseStamped,
}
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


def read(message: Any) -> Array:
    """The numbers of an array, pose, twist or wrench message."""
    if isinstance(message, Float64MultiArray):
        return np.array(message.data)
    return np.array([getattr(part, field) for part, fields in _parts(message) for field in fields])


def write(message: Any, values: Array, frame: str, time: float) -> Any:
    """Fill such a message in, and return it."""
    if isinstance(message, Float64MultiArray):
        message.data = doubles(values)
        return message
    stamp(message, time).header.frame_id = frame
    numbers = iter(values.tolist())
    for part, fields in _parts(message):
        for field in fields:
            setattr(part, field, next(numbers))
    return message


def stamp(message: Any, time: float) -> Any:
    message.header.stamp.sec, message.header.stamp.nanosec = int(time), int(time % 1.0 * 1e9)
    return message


def status_message(status: Status, name: str, robot: str) -> DiagnosticStatus:
    values = {
        "reason": status.reason,
        "run": status.run,
        "distance": f"{status.distance:.6g}",
        "V": f"{status.lyapunov:.6g}",
        "ticks": status.ticks,
        "missed_ticks": status.missed_ticks,
    }
    return DiagnosticStatus(
        level=_LEVELS.get(status.state, DiagnosticStatus.OK),
        name=name,
        hardware_id=robot,
        message=status.state,
        values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
    )
