"""What an episode came to: how far from the goal the true arm ended, and which rules it broke."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from stable_motion.arrays import Array, norm
from stable_motion.control.cartesian_task import CartesianTask
from stable_motion.control.controller import Status
from stable_motion.control.goals import in_base
from stable_motion.sim.loop import Loop
from stable_motion.sim.violations import exceeded, loads

HAND_ERRORS = {"mm": 5.0, "degrees": 1.0}
JOINT_ERRORS = {"rad": 0.01}
_AT_REST = 0.01  # rad/s or m/s


@dataclass(frozen=True)
class Episode:
    index: int
    refused: int  # starts that were drawn, and that the controller refused, before this one
    start: list[float]
    seed: int
    scenario: dict[str, Any]
    stopping_fault: str  # empty if there was none, or the run was over before it
    state: str
    reason: str
    seconds: float
    errors: dict[str, float]
    loads: dict[str, float]
    violations: list[str]
    failures: list[str]  # those, and whatever else went wrong
    contact: str = ""  # judged only among obstacles
    nearest: float | None = None  # m, to any of them


def allowed_errors(loop: Loop) -> dict[str, float]:
    return HAND_ERRORS if isinstance(loop.controller.task, CartesianTask) else JOINT_ERRORS


def shortfalls(loop: Loop, status: Status) -> list[str]:
    """In what a run that should have arrived did not."""
    errors = _errors(loop)
    return [f"it ended as {status.state}"] * (status.state != "reached") + [
        f"it ended {errors[unit]:.3g} {unit} from the goal"
        for unit, most in allowed_errors(loop).items()
        if errors[unit] > most
    ]


def conclude(loop: Loop, failures: list[str], **fields: Any) -> Episode:
    """Add what is asked of every episode: it keeps to the limits, and ends at rest."""
    peaks, status = loads(loop), loop.controller.status
    restless = bool(np.abs(loop.robot.arm.velocities).max() > _AT_REST)
    return Episode(
        seed=loop.controller.settings.seed,
        scenario=loop.scenario.model_dump(exclude_defaults=True),
        state=status.state,
        reason=status.reason,
        errors=_errors(loop),
        loads=peaks,
        violations=exceeded(peaks),
        failures=exceeded(peaks) + failures + ["the arm did not end at rest"] * restless,
        **fields,
    )


def _errors(loop: Loop) -> dict[str, float]:
    """Of the true arm, which the sensor's faults do not reach."""
    task, settings = loop.controller.task, loop.controller.settings
    if settings.goal_frame:
        true = dict(zip(loop.robot.reported, loop.robot.reported_state()[0], strict=True))
        joints = dict.fromkeys(loop.robot.kinematics.tree.joints, 0.0) | true
        task = task.with_goal(in_base(settings, loop.controller.frames, joints).goal)
    if not isinstance(task, CartesianTask):
        return {"rad": task.distance(task.error(loop.robot.arm.positions))}
    error: Array = norm(task.error(loop.robot.hand()).reshape(2, 3))
    return {"mm": 1000.0 * float(error[0]), "degrees": math.degrees(error[1])}
