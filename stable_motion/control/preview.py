"""Try a motion on an ideal arm before the real one moves."""

import math
from typing import Any

import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array, norm
from stable_motion.control.drive import Drive, JointDrive
from stable_motion.control.ik import TWIST_WEIGHTS
from stable_motion.control.kinematics import Arm
from stable_motion.control.settings import Settings
from stable_motion.control.task import CartesianTask
from stable_motion.errors import StableMotionError

_DT = 0.025
_MAX_STEPS = 12_000  # five minutes of motion
_PACE = 6.0  # s: the motion is tried at a pace that takes about this long, limits permitting
_MAX_DEVIATION = 0.03  # m, or rad for joints: the way that the arm may fail to go, added up
_MAX_SIZE = 10.0  # m, beyond any arm
_LEAST_SHARE = 0.05  # of the flow's velocity; an arm that manages less is blocked


def preview(drive: Drive, start: Any, arm: Arm | None, settings: Settings) -> list[Array]:
    """Run a spare drive from `start` to the goal; raise with the reason if it cannot get there.

    Returns the predicted poses of the tool; none for a joint motion without `tip_frame`.
    """
    task = drive.task
    cartesian = isinstance(task, CartesianTask)
    weights = TWIST_WEIGHTS if cartesian else 1.0
    speed = max(1.0, task.model.duration / _PACE)
    size = task.model.metadata.reach * settings.scale
    if cartesian and size > _MAX_SIZE:
        raise StableMotionError(
            f"The motion reaches {size:.0f} m from its goal. If it was taught in millimetres, "
            "set `scale` to 0.001 or so."
        )
    drive.begin(start)
    _check_workspace(drive.hand(start), "The hand", settings)
    _check_workspace(task.goal if cartesian else drive.hand(task.goal), "The goal", settings)

    path, missed = [], 0.0
    for step in range(_MAX_STEPS):
        error = task.error(drive.in_task(drive.position))
        arrived = task.tolerances(error) < 1.0
        if (arrived or step % 2 == 0) and (hand := drive.hand(drive.position)) is not None:
            path.append(pin.SE3ToXYZQUAT(hand))
        if arrived:
            return path
        drive.advance(drive.position, _DT, speed)
        # Going more slowly is following the path; going elsewhere, or nowhere, is not.
        wish, able = weights * drive.wish, weights * drive.able
        share = max(0.0, able.dot(wish)) / (wish.dot(wish) + 1e-300)
        missed += _DT * drive.slowdown * float(norm(able - share * wish))
        if missed > _MAX_DEVIATION or share < _LEAST_SHARE:
            raise StableMotionError(
                f"The arm cannot follow the predicted path: {task.describe(error)} from the goal, "
                f"{_obstacle(drive, arm, settings)}. Change `goal`, `scale` or `tool`, or start "
                "elsewhere."
            )
    raise StableMotionError(
        f"The predicted motion does not arrive within {_MAX_STEPS * _DT:.0f} s; it is still "
        f"{task.describe(error)} from the goal. Check `goal`, `scale` and the data's units."
    )


def _check_workspace(hand: pin.SE3 | None, what: str, settings: Settings) -> None:
    if settings.workspace and hand is not None and _inside_by(hand, settings) < 0.0:
        raise StableMotionError(
            f"{what} is at {hand.translation.round(3).tolist()}, outside `workspace` "
            f"{list(settings.workspace)}."
        )


def _inside_by(hand: pin.SE3, settings: Settings) -> float:
    least, greatest = np.reshape(settings.workspace, (2, 3)) - hand.translation
    return float(min(-least.max(), greatest.min()))


def _obstacle(drive: Drive, arm: Arm | None, settings: Settings) -> str:
    hand = drive.hand(drive.position)
    if settings.workspace and hand is not None and _inside_by(hand, settings) < 0.01:
        return "the hand meets the edge of `workspace`"
    if arm is not None and isinstance(drive, JointDrive):
        room = np.minimum(drive.position - arm.lower, arm.upper - drive.position)
        if room.min() < math.radians(3.0):
            return f"{settings.joints[room.argmin()]} meets its limit"
    if arm is not None and len(settings.joints) < 6 and isinstance(drive.task, CartesianTask):
        return f"{len(settings.joints)} joints cannot set both the hand's position and orientation"
    return "the path leads out of reach or through a singularity"
