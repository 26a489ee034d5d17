"""Read a goal from a message, and find where one that is attached to a frame is now."""

import math
from collections.abc import Mapping, Sequence

import pinocchio as pin

from stable_motion.arrays import Array
from stable_motion.control.cartesian_task import CartesianTask
from stable_motion.control.poses import checked_pose, parse_pose
from stable_motion.control.settings import Settings
from stable_motion.control.task import Task
from stable_motion.control.tree import Frames
from stable_motion.errors import StableMotionError


def pose_goal(
    task: Task,
    settings: Settings,
    frames: Frames,
    joints: Mapping[str, float],
    frame: str,
    pose: Array,
) -> list[float]:
    """As the parameter `goal` would hold it."""
    if not isinstance(task, CartesianTask):
        raise StableMotionError("This model moves joints; send its goal to ~/goal_joints.")
    try:
        goal = frames.to_base(frame, checked_pose(pose), joints)
        holder = frames.to_base(settings.goal_frame or frames.base, pin.SE3.Identity(), joints)
    except StableMotionError as flaw:
        raise StableMotionError(f"It {flaw}.") from None
    return list(pin.SE3ToXYZQUAT(holder.actInv(goal)).tolist())


def joint_goal(
    task: Task, settings: Settings, names: Sequence[str], positions: Sequence[float]
) -> list[float]:
    if isinstance(task, CartesianTask):
        raise StableMotionError("This model moves the hand; send its goal to ~/goal_pose.")
    given = dict(zip(names, positions, strict=True)) if len(names) == len(positions) else {}
    if missing := [name for name in settings.joints if not abs(given.get(name, math.nan)) < 1e6]:
        raise StableMotionError(f"It has no usable position for {', '.join(missing)}.")
    return [given[name] for name in settings.joints]


def in_base(settings: Settings, frames: Frames, joints: Mapping[str, float]) -> Settings:
    """The settings with the goal where `goal_frame` has it now. An error has no full stop."""
    if not settings.goal_frame:
        return settings
    try:
        pose = frames.to_base(settings.goal_frame, parse_pose(settings.goal, "goal"), joints)
    except StableMotionError as flaw:
        raise StableMotionError(f"the goal {flaw}") from None
    goal = pin.SE3ToXYZQUAT(pose).tolist()[: len(settings.goal) or 7]
    return settings.model_copy(update={"goal": tuple(goal), "goal_frame": ""})
