"""A joint-space model on a robot."""

import math
from collections.abc import Sequence

import numpy as np

from stable_motion.arrays import Array
from stable_motion.control.kinematics import Arm
from stable_motion.control.settings import Settings
from stable_motion.control.task import Task
from stable_motion.errors import StableMotionError
from stable_motion.model import Model
from stable_motion.spaces import Space, Torus


class JointTask(Task):
    """A joint-space model, matched to `joints` by name."""

    _space: Space

    def __init__(self, model: Model, settings: Settings, arm: Arm | None) -> None:
        super().__init__(model, settings)
        joints = settings.joints
        # A spreadsheet may have changed the names' case.
        spelt = {name.casefold(): name for name in joints}
        names = [n if n in joints else spelt.get(n.casefold(), n) for n in model.names or []]
        if set(names) != set(joints) or not names:
            raise StableMotionError(
                f"The model moves {', '.join(names) or 'unnamed columns'}, but `joints` is "
                f"{', '.join(joints) or 'empty'}. Train it with columns named as the robot's "
                "joints, or x y z for the hand; `train --joints` chooses among them."
            )
        if not settings.commands_joints:
            raise StableMotionError(
                "A joint-space model needs `command` joint_position, joint_velocity or "
                "joint_trajectory."
            )
        self._model_order = np.array([joints.index(name) for name in names])
        self._robot_order = np.argsort(self._model_order)
        self._taught_goal = model.goal
        torus = isinstance(model.geometry, Torus)
        if torus and settings.scale != 1.0:
            raise StableMotionError("A torus model cannot be scaled; leave `scale` at 1.")
        self._continuous = arm.continuous if arm and not torus else False
        self._at: Array | None = None  # where the arm was last seen
        self.set_goal(settings.goal)

    def set_goal(self, values: Sequence[float]) -> None:
        if len(values) not in (0, len(self._robot_order)):
            raise StableMotionError(
                f"`goal` has {len(values)} numbers; give one for each of the "
                f"{len(self._robot_order)} joints."
            )
        self.goal = np.array(values or self._taught_goal[self._robot_order])
        self._wind()

    @property
    def goal_values(self) -> list[float]:
        return list(self.goal.tolist())

    def way(self, to: "JointTask", at: Array) -> Array:
        return self._space.chart(to.goal)

    def shift(self, to: "JointTask", share: float) -> None:
        self.goal = self.goal + share * self._space.chart(to.goal)
        self._space = type(self._space)(self.goal)

    def begin(self, at: Array) -> None:
        self._at = at
        self._wind()
        super().begin(at)

    def _wind(self) -> None:
        """Count a continuous joint's goal in the turn that has the arm nearest the taught box."""
        if self._at is not None:
            middle = self.from_model(self._taught_goal + self.model.box.mean(axis=0))
            turns = np.rint((self._at - middle) / math.tau)
            self.goal = self.goal + math.tau * turns * self._continuous
        self._space = type(self.model.geometry)(self.goal)

    def velocity(self, at: Array, dt: float, speed: float) -> Array:
        self._at = at
        return self._flow(at, dt, speed)[self._robot_order] * self._settings.scale

    def error(self, at: Array) -> Array:
        return -self._space.chart(at)

    def distance(self, error: Array) -> float:
        return max(map(abs, error.tolist()))

    def tolerances(self, error: Array) -> float:
        return self.distance(error) / self._settings.joint_tolerance

    def describe(self, error: Array) -> str:
        return f"{self.distance(error):.3f} rad"

    def from_model(self, state: Array) -> Array:
        return self.goal + (state - self._taught_goal)[self._robot_order] * self._settings.scale

    def _to_model(self, at: Array) -> Array:
        return self._taught_goal + (at - self.goal)[self._model_order] / self._settings.scale

    def _along(self, axis: int, amount: float) -> str:
        name = self._settings.joints[self._model_order[axis]]
        return f"{amount * self._settings.scale:.2f} at {name}"
