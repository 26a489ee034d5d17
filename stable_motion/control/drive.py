"""One tick of command generation: the flow, the arm's limits, and a bounded lead."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array
from stable_motion.control.ik import DifferentialIK
from stable_motion.control.kinematics import Arm
from stable_motion.control.limits import Limit, clip, share_within, stoppable, within
from stable_motion.control.poses import moved, pose_difference
from stable_motion.control.settings import Settings
from stable_motion.control.task import CartesianTask, Task
from stable_motion.errors import StableMotionError

_DROOP_GAIN = 3.0  # 1/s, of the integral term
_DROOP_SHARE = 0.85  # of the lead that the integral term may take; the rest is for moving
_TAUT = 20.0  # 1/s: how fast the last of the lead is used up, and an excess given back
_JOINT_MARGIN = 0.002  # rad or m that commands keep from the ends of a joint's range

Bounds = tuple[Array, Array]


class Drive(ABC):
    """Integrates a command towards the goal, within the limits.

    With position commands the flow is taken at the last command less the droop, where the arm
    should be: taken at the measurement, it would sag. The command may lead the measurement only so
    far, so a push drags it along, within its own speed limits, and the flow goes on from there.
    With velocity commands the arm does the integrating, and the flow is taken at the measurement.

    Attributes:
        position: The command: joint positions, or the tool's pose.
        velocity: Its rate of change: joint velocities, or a twist.
        droop: The integral term, by which the command exceeds where the arm should be.
        wish: The velocity that the flow asked for, in the task's coordinates.
        able: What the arm's geometry and the workspace left of it, before any slowing down.
        slowdown: The share of that which the speed limits allowed.
    """

    position: Any = None
    wish: Array
    able: Array
    slowdown: float

    def __init__(
        self, task: Task, settings: Settings, speed: Limit, acceleration: Limit, lead: Array
    ) -> None:
        self.task = task
        self._speed, self._acceleration = speed, acceleration
        self._leads = np.array([-lead, lead])
        self._most_droop = tuple(_DROOP_SHARE * self._leads)
        self._integrates = settings.commands_position
        self._workspace = np.reshape(settings.workspace, (2, 3)) if settings.workspace else None
        # A third, since several faces and the joints' limits may all have to brake at once.
        self._hand_braking = np.full(3, settings.max_linear_acceleration / 3.0)
        self._jacobian: Array | None = None
        self._zero = np.zeros(len(lead))
        self.velocity = self.droop = self._zero

    def begin(self, measured: Any) -> None:
        """Start at rest from the measured state, or from the last command if that bears the arm.

        It does if the arm is where the droop puts it. An arm that was moved is not, nor is one that
        stalled, since the droop never takes the whole lead.
        """
        bears = self._integrates and self.position is not None
        if bears:
            strain = self._difference(self.position, measured) - self.droop
            bears = bool((np.abs(strain) < 0.9 * (1.0 - _DROOP_SHARE) * self._leads[1]).all())
        if not bears:
            self.position = measured
        self.velocity, self.droop = self._zero, self._difference(self.position, measured)
        self.task.begin(self.in_task(measured))

    def advance(self, measured: Any, dt: float, speed: float) -> None:
        """Follow the flow for `dt` seconds, at `speed` times the taught pace."""
        if not self._integrates:
            self.position = measured
        wanted, lower, upper = self._follow(self._moved(self.position, -self.droop), dt, speed)
        if not math.isfinite(wanted.dot(wanted)):
            raise StableMotionError("the model gave a velocity that is not a number")
        self.slowdown = 1.0 / max(1.0, self._speed.load(wanted, self._jacobian))
        wanted, correction = self.slowdown * wanted, self._zero
        if self._integrates:
            lead = self._difference(self.position, measured)
            backward, forward = stoppable(self._leads - lead, self._acceleration.axes, dt, _TAUT)
            lower, upper = clip(backward, lower, upper), clip(forward, lower, upper)
        bounds = self._or_rest(lower, upper)
        if self._integrates:
            correction = self._integrate_droop(lead, dt, bounds)
        target = wanted + correction
        if not within(target, lower, upper):
            share = share_within(wanted, lower - correction, upper - correction)
            target = clip(share * wanted + correction, lower, upper)
        self._accelerate(self._confined(target), dt, bounds)

    def brake(self, dt: float) -> None:
        """Slow down along the current direction; needs no measurement."""
        self._accelerate(self._zero, dt, self._or_rest(*self._range(dt)))

    @abstractmethod
    def in_task(self, state: Any) -> Any:
        """A measured or commanded state in the task's coordinates."""

    @abstractmethod
    def hand(self, state: Any) -> pin.SE3 | None:
        """The tool's pose at a state, where it is known."""

    @abstractmethod
    def _follow(self, reference: Any, dt: float, speed: float) -> tuple[Array, Array, Array]:
        """The velocity that follows the flow, and the bounds from position limits."""

    @abstractmethod
    def _range(self, dt: float) -> Bounds:
        """Bounds on each axis's velocity that keep the command inside its position limits."""

    @abstractmethod
    def _difference(self, to: Any, start: Any) -> Array: ...

    @abstractmethod
    def _moved(self, position: Any, by: Array) -> Any: ...

    def _confined(self, velocity: Array) -> Array:
        """Without the part that would take the hand out of the workspace."""
        return velocity  # a Cartesian command's own bounds see to that

    def _integrate_droop(self, lead: Array, dt: float, bounds: Bounds) -> Array:
        """The integral term's rate. A held arm uses up the lead, whose bounds then freeze it."""
        rate = _DROOP_GAIN * (clip(lead, *self._most_droop) - self.droop)
        rate = clip(rate, *bounds)
        self.droop = self.droop + dt * rate
        return rate

    def _accelerate(self, target: Array, dt: float, bounds: Bounds) -> None:
        """Axes that near a bound brake first; what acceleration is left goes towards the target."""
        jacobian, velocity, budget = self._jacobian, self.velocity, dt
        if not within(velocity, *bounds):
            step = self._acceleration.axes * dt
            change = clip(clip(velocity, *bounds) - velocity, -step, step)
            velocity = velocity + change
            budget = max(0.0, dt - self._acceleration.load(change, jacobian))
        change = self._speed.scaled(target, jacobian) - velocity
        self.velocity = velocity + self._acceleration.scaled(change, jacobian, budget)
        self.position = self._moved(self.position, dt * self.velocity)

    def _or_rest(self, lower: Array, upper: Array) -> Bounds:
        """Bounds widened to allow standing still, where they would force the way back."""
        return np.minimum(lower, self._zero), np.maximum(upper, self._zero)

    def _hand_bounds(self, hand: pin.SE3, dt: float) -> Bounds | None:
        if self._workspace is None:
            return None
        return stoppable(self._workspace - hand.translation, self._hand_braking, dt)


class JointDrive(Drive):
    """Commands joints, from a joint-space model or through the QP from a Cartesian one."""

    def __init__(self, task: Task, arm: Arm, settings: Settings) -> None:
        ones = np.ones(len(settings.joints))
        speeds = np.minimum(arm.max_speed, settings.max_joint_speed)
        super().__init__(
            task,
            settings,
            Limit(speeds, settings.max_linear_speed, settings.max_angular_speed),
            Limit(
                settings.max_joint_acceleration * ones,
                settings.max_linear_acceleration,
                settings.max_angular_acceleration,
            ),
            settings.lead * ones,
        )
        self._arm = arm
        self._cartesian = isinstance(task, CartesianTask)
        self._walls: Bounds | None = None  # on the hand's linear velocity
        self._ik = DifferentialIK(arm.lower, arm.upper)
        margin = np.minimum(_JOINT_MARGIN, 0.01 * (arm.upper - arm.lower))
        self._ends = np.array([arm.lower + margin, arm.upper - margin])

    def in_task(self, state: Array) -> Any:
        return self._arm.tool(state)[0] if self._cartesian else state

    def hand(self, state: Array) -> pin.SE3 | None:
        return self._arm.tool(state)[0] if self._arm.has_tip else None

    def _follow(self, reference: Array, dt: float, speed: float) -> tuple[Array, Array, Array]:
        self._ranges = bounds = self._range(dt)
        if self._arm.has_tip:
            hand, self._jacobian = self._arm.tool(reference)
            self._walls = self._hand_bounds(hand, dt)
        jacobian = self._jacobian
        if self._cartesian and jacobian is not None:
            twist = self.task.velocity(hand, dt, speed)
            self.wish = twist / max(1.0, self._speed.hand_load(twist))
            velocity = self._ik.solve(reference, jacobian, self.wish, bounds, self._walls)
            self.able = jacobian.dot(velocity)
        else:
            self.wish = self._speed.scaled(self.task.velocity(reference, dt, speed), jacobian)
            self.able = velocity = clip(self._confined(self.wish), *bounds)
        return velocity, *bounds

    def _confined(self, velocity: Array) -> Array:
        if self._walls is None or self._jacobian is None:
            return velocity
        linear = self._jacobian[:3]
        hand = linear @ velocity
        excess = hand - clip(hand, *self._walls)
        if not excess.any():
            return velocity
        change = linear.T @ np.linalg.solve(linear @ linear.T + 1e-6 * np.eye(3), excess)
        return clip(velocity - change, *self._ranges)

    def _range(self, dt: float) -> Bounds:
        return stoppable(self._ends - self.position, self._acceleration.axes, dt)

    def _difference(self, to: Array, start: Array) -> Array:
        return to - start

    def _moved(self, position: Array, by: Array) -> Array:
        return position + by


class CartesianDrive(Drive):
    """Commands the tool's pose or twist, and leaves the joints to the robot's own controller."""

    def __init__(self, task: Task, settings: Settings) -> None:
        def limit(linear: float, angular: float, axis_share: float = 1.0) -> Limit:
            return Limit(axis_share * np.repeat([linear, angular], 3), linear, angular)

        super().__init__(
            task,
            settings,
            limit(settings.max_linear_speed, settings.max_angular_speed),
            # With this share all three axes may brake at once.
            limit(settings.max_linear_acceleration, settings.max_angular_acceleration, 3**-0.5),
            np.repeat([settings.linear_lead, settings.angular_lead], 3),
        )
        self._jacobian = np.eye(6)

    def in_task(self, state: pin.SE3) -> pin.SE3:
        return state

    def hand(self, state: pin.SE3) -> pin.SE3:
        return state

    def _follow(self, reference: pin.SE3, dt: float, speed: float) -> tuple[Array, Array, Array]:
        bounds = self._range(dt)
        self.wish = self._speed.scaled(self.task.velocity(reference, dt, speed), self._jacobian)
        self.able = clip(self.wish, *bounds)
        return self.able, *bounds

    def _range(self, dt: float) -> Bounds:
        lower, upper = -self._speed.axes, self._speed.axes.copy()
        if bounds := self._hand_bounds(self.position, dt):
            lower[:3], upper[:3] = bounds
        return lower, upper

    def _difference(self, to: pin.SE3, start: pin.SE3) -> Array:
        return pose_difference(to, start)

    def _moved(self, position: pin.SE3, by: Array) -> pin.SE3:
        return moved(position, by)


def make_drive(task: Task, arm: Arm | None, settings: Settings) -> Drive:
    if arm is not None and settings.commands_joints:
        return JointDrive(task, arm, settings)
    return CartesianDrive(task, settings)
