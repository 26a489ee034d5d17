"""A model of the hand's motion on a robot."""

import math
from collections.abc import Sequence
from typing import cast

import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array
from stable_motion.control.poses import IDENTITY, moved, parse_pose, pose_difference, to_se3
from stable_motion.control.settings import Settings
from stable_motion.control.task import APPROACH, Task
from stable_motion.model import Model
from stable_motion.spaces import METRES_PER_RADIAN, Pose

_SETTLE = 2.0  # 1/s: how fast the coordinates that a model lacks converge to the goal's


class CartesianTask(Task):
    """A pose, rotation, position or plane model, moved and turned with its goal.

    Coordinates that neither the model nor `goal` gives are held as they are at the start.
    """

    weights = Pose.weights

    def __init__(self, model: Model, settings: Settings) -> None:
        super().__init__(model, settings)
        self._turns = bool(model.geometry.columns)
        self._axes = model.size - 4 * self._turns  # how many of x y z the model has
        taught = np.array(IDENTITY)
        self._slots = np.array([*range(self._axes), *(range(3, 7) if self._turns else ())])
        taught[self._slots] = model.goal
        self._origin = np.append(taught[:3], np.zeros(4))
        self._unscale = np.append(np.full(3, 1.0 / settings.scale), np.ones(4))
        self._taught = taught
        self.set_goal(settings.goal)

    def set_goal(self, values: Sequence[float]) -> None:
        self._placed = parse_pose(values, "goal", default=self._taught.tolist())
        self._given = len(values)
        # From the model's axes to the base's.
        self._rotation = self._placed.rotation @ to_se3(self._taught).rotation.T
        self._aim(self._placed)

    @property
    def goal_values(self) -> list[float]:
        turned = self._turns or self._given == 7  # a held orientation does not turn the motion
        return list(pin.SE3ToXYZQUAT(self.goal).tolist()[: 7 if turned else 3])

    def with_goal(self, values: Sequence[float]) -> Task:
        other = cast(CartesianTask, super().with_goal(values))
        other._hold(self.goal)
        return other

    def way(self, to: "CartesianTask", at: pin.SE3) -> Array:
        way = pose_difference(to.goal, self.goal)
        way[:3] += pin.skew(self._turn(to)).dot(at.translation - self.goal.translation)
        return way

    def shift(self, to: "CartesianTask", share: float) -> None:
        self._rotation = pin.exp3(share * self._turn(to)).dot(self._rotation)
        self._aim(moved(self.goal, share * pose_difference(to.goal, self.goal)))
        self._given = to._given

    def _turn(self, to: "CartesianTask") -> Array:
        return pin.log3(to._rotation.dot(self._rotation.T))  # type: ignore[no-any-return]

    def begin(self, at: pin.SE3) -> None:
        self._hold(at)
        super().begin(at)

    def _hold(self, at: pin.SE3) -> None:
        position, rotation = self._placed.translation.copy(), self._placed.rotation.copy()
        if not self._given:
            position[self._axes :] = at.translation[self._axes :]
        if not self._turns and self._given < 7:
            rotation = at.rotation
        self._aim(pin.SE3(rotation, position))

    def _aim(self, goal: pin.SE3) -> None:
        self.goal = goal
        self._frame = pin.SE3(self._rotation, goal.translation)

    def velocity(self, at: pin.SE3, dt: float, speed: float) -> Array:
        twist = flow = self._flow(at, dt, speed)
        if len(flow) < 6:
            twist = (self.error(at).reshape(2, 3) @ self._rotation).ravel()
            twist *= min(_SETTLE * speed, APPROACH)
            twist[self._slots[: len(flow)]] = flow
        twist[: self._axes] *= self._settings.scale
        return twist.reshape(2, 3).dot(self._rotation.T).ravel()

    def error(self, at: pin.SE3) -> Array:
        return pose_difference(self.goal, at)

    def distance(self, error: Array) -> float:
        return math.hypot(*error[:3].tolist())

    def tolerances(self, error: Array) -> float:
        return max(
            self.distance(error) / self._settings.linear_tolerance,
            math.hypot(*error[3:].tolist()) / self._settings.angular_tolerance,
        )

    def describe(self, error: Array) -> str:
        angle = math.degrees(math.hypot(*error[3:]))
        return f"{1000 * self.distance(error):.1f} mm and {angle:.2f} degrees"

    def from_model(self, state: Array) -> pin.SE3:
        point = self.model.geometry.chart(state)
        offset = np.zeros(6)
        offset[self._slots[: len(point)]] = point
        offset *= np.repeat([self._settings.scale, 1.0 / METRES_PER_RADIAN], 3)
        return moved(self.goal, (offset.reshape(2, 3) @ self._rotation.T).ravel())

    def _to_model(self, at: pin.SE3) -> Array:
        pose = pin.SE3ToXYZQUAT(self._frame.actInv(at))
        return (pose * self._unscale + self._origin)[self._slots]

    def _along(self, axis: int, amount: float) -> str:
        if axis < self._axes:
            return f"{100 * amount * self._settings.scale:.1f} cm along the model's {'xyz'[axis]}"
        return f"{math.degrees(amount):.0f} degrees about the model's {'xyz'[axis - self._axes]}"
