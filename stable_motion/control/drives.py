"""The two kinds of drive: one commands joints, the other the tool."""

from typing import Any

import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array
from stable_motion.control.cartesian_task import CartesianTask
from stable_motion.control.constraints import Barrier, Bounds, nearest
from stable_motion.control.drive import Drive
from stable_motion.control.ik import TWIST_WEIGHTS, DifferentialIK
from stable_motion.control.kinematics import Arm
from stable_motion.control.limits import stoppable
from stable_motion.control.poses import moved, pose_difference
from stable_motion.control.settings import Settings
from stable_motion.control.task import Task

_JOINT_MARGIN = 0.002  # rad or m that commands keep from the ends of a joint's range
_TWIST_METRIC = np.diag(TWIST_WEIGHTS**2)


class JointDrive(Drive):
    """Commands joints, from a joint-space model or through the QP from a Cartesian one.

    Attributes:
        forced: A joint that the QP must move, and in which direction.
    """

    forced: tuple[int, float] | None = None

    def __init__(self, task: Task, arm: Arm, settings: Settings) -> None:
        each = arm.per_joint
        speeds, accelerations, jerks = task.derated(
            np.minimum(arm.max_speed, each(settings.max_joint_speed, settings.max_linear_speed)),
            each(settings.max_joint_acceleration, settings.max_linear_acceleration),
            each(settings.max_joint_jerk, settings.max_linear_jerk),
        )
        lead = each(settings.lead, settings.linear_lead)
        super().__init__(task, settings, speeds, accelerations, jerks, lead)
        self._arm = arm
        self._ik = DifferentialIK(arm.lower, arm.upper)
        margin = np.minimum(_JOINT_MARGIN, 0.01 * (arm.upper - arm.lower))
        self._ends = np.array([arm.lower + margin, arm.upper - margin])

    @property
    def _cartesian(self) -> bool:
        return isinstance(self.task, CartesianTask)

    def take_up(self, task: Task, state: Array) -> None:
        self.forced = None
        super().take_up(task, state)

    def in_task(self, state: Array) -> Any:
        return self._arm.tool(state)[0] if self._cartesian else state

    def hand(self, state: Array) -> pin.SE3 | None:
        return self._arm.tool(state)[0] if self._arm.has_tip else None

    def _follow(self, reference: Array, dt: float, speed: float) -> tuple[Array, Array, Array]:
        bounds = self._range(dt)
        jacobian, self._barriers = None, self.barrier
        if self._arm.has_tip:
            hand, jacobian = self._arm.tool(reference)
            self._jacobian = self._arm.with_other_hands(reference, jacobian)
            if walls := self._hand_bounds(hand, dt):
                self._walls = Barrier.between(jacobian[:3], walls)
                self._barriers = self._walls.joined(self.barrier)
        if self._cartesian and jacobian is not None:
            wish = self._wish(hand, dt, speed, self._speed.hand_load)
            velocity = self._ik.solve(
                reference, jacobian, wish, self._forcing(bounds), self._barriers
            )
            self.able = jacobian.dot(velocity)
        else:
            wish = self._wish(reference, dt, speed, lambda v: self._speed.load(v, self._jacobian))
            self.able = velocity = nearest(wish, bounds, self._barriers)
        return velocity, *bounds

    def _forcing(self, bounds: Bounds) -> Bounds:
        if self.forced is None:
            return bounds
        (joint, direction), (lower, upper) = self.forced, np.array(bounds)
        least = 0.6 * direction * self._speed.axes[joint]
        (lower if direction > 0.0 else upper)[joint] = np.clip(least, lower[joint], upper[joint])
        return lower, upper

    def _range(self, dt: float) -> Bounds:
        return stoppable(self._ends - self.position, self._acceleration.axes, dt)

    def difference(self, to: Array, start: Array) -> Array:
        return to - start

    def _moved(self, position: Array, by: Array) -> Array:
        return position + by


class CartesianDrive(Drive):
    """Commands the tool's pose or twist, and leaves the joints to the robot's own controller."""

    def __init__(self, task: Task, settings: Settings) -> None:
        def each(linear: float, angular: float) -> Array:
            return np.repeat([linear, angular], 3)

        share = 3**-0.5  # with which all three axes may brake at once
        super().__init__(
            task,
            settings,
            each(settings.max_linear_speed, settings.max_angular_speed),
            share * each(settings.max_linear_acceleration, settings.max_angular_acceleration),
            share * each(settings.max_linear_jerk, settings.max_angular_jerk),
            each(settings.linear_lead, settings.angular_lead),
        )
        self._jacobian = np.eye(6)

    def in_task(self, state: pin.SE3) -> pin.SE3:
        return state

    def hand(self, state: pin.SE3) -> pin.SE3:
        return state

    def _follow(self, reference: pin.SE3, dt: float, speed: float) -> tuple[Array, Array, Array]:
        bounds = self._range(dt)
        wish, self._barriers = self._wish(reference, dt, speed, self._speed.hand_load), self.barrier
        self.able = nearest(wish, bounds, self.barrier, _TWIST_METRIC)
        return self.able, *bounds

    def _range(self, dt: float) -> Bounds:
        lower, upper = -self._speed.axes, self._speed.axes.copy()
        if bounds := self._hand_bounds(self.position, dt):
            lower[:3], upper[:3] = bounds
        return lower, upper

    def difference(self, to: pin.SE3, start: pin.SE3) -> Array:
        return pose_difference(to, start)

    def _moved(self, position: pin.SE3, by: Array) -> pin.SE3:
        return moved(position, by)


def make_drive(task: Task, arm: Arm | None, settings: Settings) -> Drive:
    if arm is not None and settings.commands_joints:
        return JointDrive(task, arm, settings)
    return CartesianDrive(task, settings)
