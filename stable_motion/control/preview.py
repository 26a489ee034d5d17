"""Try a motion on an ideal arm before the real one moves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array
from stable_motion.control.avoidance import Avoidance
from stable_motion.control.cartesian_task import CartesianTask
from stable_motion.control.drive import Drive
from stable_motion.control.drives import JointDrive, make_drive
from stable_motion.control.ik import leverage
from stable_motion.control.kinematics import Arm
from stable_motion.control.placing import place
from stable_motion.control.settings import Settings
from stable_motion.control.task import Task
from stable_motion.errors import StableMotionError
from stable_motion.model import Model

_DT = 0.025
_MAX_STEPS = 12_000  # five minutes of motion
_PACE = 6.0  # s: the motion is tried at a pace that takes about this long, limits permitting
_MAX_DEVIATION = 0.03  # m, or rad for joints: the way that the arm may fail to go, added up
_MAX_SIZE = 10.0  # m, beyond any arm
_LEAST_SHARE = 0.05  # of the flow's velocity; an arm that manages less is blocked
_STRETCHED = 0.01  # m of leverage
_OUT_OF_REACH = "the path leads out of reach or through a singularity"


@dataclass(frozen=True)
class Prediction:
    path: Sequence[Array] = ()  # the tool's poses; none for a joint motion without `tip_frame`
    route: int = 0
    duration: float = 0.0  # seconds, roughly
    end: Any = None  # the joints at the goal, where they are known


def preview(model: Model, start: Any, arm: Arm | None, settings: Settings) -> Prediction:
    """Run a spare drive from `start` to the goal; raise with the reason if it cannot get there."""
    drive = _spare_drive(model, start, arm, settings)
    check_goal(drive, drive.task, settings)
    check_box(drive.task, drive.in_task(start))
    _check_workspace(drive.hand(start), "The hand", settings)
    task, speed = drive.task, max(1.0, model.duration / _PACE)
    avoidance = Avoidance(drive, arm, _ideal(settings, arm))
    path, missed = [], 0.0
    for step in range(_MAX_STEPS):
        error = task.error(drive.in_task(drive.position))
        arrived = task.tolerances(error) < 1.0 and task.finished
        if (arrived or step % 2 == 0) and (hand := drive.hand(drive.position)) is not None:
            path.append(pin.SE3ToXYZQUAT(hand))
        if arrived:
            return Prediction(path, task.motion.route, step * _DT, drive.position if arm else None)
        avoidance.update(drive.position, _DT)
        drive.advance(drive.position, 1, speed)
        share, astray = drive.followed()
        missed += _DT * drive.slowdown * astray
        if missed > _MAX_DEVIATION or share < _LEAST_SHARE:
            raise StableMotionError(
                f"The arm cannot follow the predicted path: {task.describe(error)} from the goal, "
                f"{hindrance(drive, arm, settings, avoidance.blocker)}. Change `goal`, `scale` "
                "or `tool`, or start elsewhere."
            )
    raise StableMotionError(
        f"The predicted motion does not arrive within {_MAX_STEPS * _DT:.0f} s; it is still "
        f"{task.describe(error)} from the goal. Check `goal`, `scale` and the data's units."
    )


def _ideal(settings: Settings, arm: Arm | None) -> Settings:
    """The joints are moved if they are known, whatever is commanded."""
    command = "joint_position" if arm else "pose"
    return settings.model_copy(update={"command": command, "rate": 1.0 / _DT})


def _spare_drive(model: Model, start: Any, arm: Arm | None, settings: Settings) -> Drive:
    task = place(model, settings, arm)
    cartesian, size = isinstance(task, CartesianTask), model.metadata.reach * settings.scale
    if cartesian and size > _MAX_SIZE:
        raise StableMotionError(
            f"The motion reaches {size:.0f} m from its goal. If it was taught in millimetres, "
            "set `scale` to 0.001 or so."
        )
    drive = make_drive(task, arm, _ideal(settings, arm))
    drive.begin(start)
    return drive


def check_goal(drive: Drive, task: Task, settings: Settings) -> None:
    if settings.workspace:
        cartesian = isinstance(task, CartesianTask)
        _check_workspace(task.goal if cartesian else drive.hand(task.goal), "The goal", settings)


def check_box(task: Task, at: Any) -> None:
    if beyond := task.beyond_box(at):
        raise StableMotionError(
            f"The arm is outside the box in which the model was audited, by {beyond}. "
            "Bring it nearer to the taught motion, or check `goal`, `scale` and `tool`."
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


def hindrance(drive: Drive, arm: Arm | None, settings: Settings, touching: str) -> str:
    """What blocks a drive. `touching` is what its avoidance says of that."""
    hand, cause = drive.hand(drive.position), ""
    reaching = arm is not None and isinstance(drive.task, CartesianTask)
    if settings.workspace and hand is not None and _inside_by(hand, settings) < 0.01:
        cause = "the hand meets the edge of `workspace`"
    elif arm is not None and isinstance(drive, JointDrive):
        room = np.minimum(drive.position - arm.lower, arm.upper - drive.position)
        if room.min() < math.radians(3.0):
            cause = f"{settings.joints[room.argmin()]} meets its limit"
        elif reaching and leverage(arm.tool(drive.position)[1]) < _STRETCHED:
            cause = _OUT_OF_REACH
    if not (cause or touching) and reaching and len(settings.joints) < 6:
        return f"{len(settings.joints)} joints cannot set both the hand's position and orientation"
    return ", and ".join(filter(None, [touching, cause])) or _OUT_OF_REACH
