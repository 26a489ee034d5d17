"""Read a goal from a message, as the parameter `goal` would hold it."""

import math
from collections.abc import Mapping, Sequence

import pinocchio as pin

from stable_motion.arrays import Array
from stable_motion.control.poses import checked_pose
from stable_motion.control.settings import Settings
from stable_motion.control.task import CartesianTask, Task
from stable_motion.control.tree import Frames
from stable_motion.errors import StableMotionError


def pose_goal(
    task: Task, frames: Frames, joints: Mapping[str, float], frame: str, pose: Array
) -> list[float]:
    if not isinstance(task, CartesianTask):
        raise StableMotionError("This model moves joints; send its goal to ~/goal_joints.")
    try:
        return list(pin.SE3ToXYZQUAT(frames.to_base(frame, checked_pose(pose), joints)).tolist())
    except StableMotionError as flaw:
        raise StableMotionError(f"It {flaw}.") from None


def joint_goal(
    task: Task, settings: Settings, names: Sequence[str], positions: Sequence[float]
) -> list[float]:
    if isinstance(task, CartesianTask):
        raise StableMotionError("This model moves the hand; send its goal to ~/goal_pose.")
    given = dict(zip(names, positions, strict=True)) if len(names) == len(positions) else {}
    if missing := [name for name in settings.joints if not abs(given.get(name, math.nan)) < 1e6]:
        raise StableMotionError(f"It has no usable position for {', '.join(missing)}.")
    return [given[name] for name in settings.joints]
