"""Conversions between the package's pose arrays (x y z qx qy qz qw) and Pinocchio's."""

from collections.abc import Sequence

import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array
from stable_motion.errors import StableMotionError
from stable_motion.spaces import Pose

IDENTITY = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)


def to_se3(pose: Array) -> pin.SE3:
    return pin.SE3(pin.Quaternion(pose[3:]).normalized().matrix(), pose[:3])


def parse_pose(values: Sequence[float], name: str, default: Sequence[float] = IDENTITY) -> pin.SE3:
    """A parameter that holds nothing, a position or a pose; the rest comes from `default`."""
    if len(values) not in (0, 3, 7):
        raise StableMotionError(
            f"`{name}` has {len(values)} numbers; give x y z, or x y z qx qy qz qw."
        )
    return to_se3(Pose.checked([*values, *default[len(values) :]], 7, f"`{name}`"))


def checked_pose(values: Array) -> pin.SE3:
    """The pose of a message."""
    if not (values.dot(values) < 1e12 and abs(values[3:].dot(values[3:]) - 1.0) < 0.1):
        raise StableMotionError("holds NaN, or a quaternion that is not of length 1")
    return to_se3(values)


def pose_difference(to: pin.SE3, start: pin.SE3) -> Array:
    """Translation and rotation vector, in the base frame, that take `start` to `to`."""
    turn = pin.log3(to.rotation @ start.rotation.T)
    return np.concatenate([to.translation - start.translation, turn])


def moved(pose: pin.SE3, by: Array) -> pin.SE3:
    """The inverse of `pose_difference`."""
    return pin.SE3(pin.exp3(by[3:]) @ pose.rotation, pose.translation + by[:3])
