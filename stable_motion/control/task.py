"""A model placed on a robot: its goal, its size, and which of the arm's coordinates it moves."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array
from stable_motion.control.kinematics import Arm
from stable_motion.control.poses import IDENTITY, moved, parse_pose, pose_difference, to_se3
from stable_motion.control.settings import Settings
from stable_motion.errors import StableMotionError
from stable_motion.model import Model
from stable_motion.spaces import METRES_PER_RADIAN, Torus

APPROACH = 4.0  # 1/s: speed per distance left; any faster, and an arm that lags would overshoot
_SETTLE = 2.0  # 1/s: how fast the coordinates that a model lacks converge to the goal's
_BOX_SLACK = 0.01  # of the reach, for a start on a face of the box and a noisy sensor
_LAST_PROGRESS = 0.05


class Task(ABC):
    """The flow in the robot's coordinates: joint vectors, or poses of the tool."""

    goal: Any

    def __init__(self, model: Model, settings: Settings) -> None:
        self.model = model
        self._settings = settings
        self.route = None if settings.route < 0 else settings.route
        self.motion = model.start(model.goal, route=self.route)

    def begin(self, at: Any) -> None:
        """Start a new execution from where the arm is."""
        seed = self._settings.seed
        self.motion = self.model.start(
            self._to_model(at), None if seed < 0 else seed, route=self.route
        )

    @property
    def finished(self) -> bool:
        """Whether being at the goal is arriving; a wave may start there, or pass through it."""
        return (self.motion.progress or 0.0) < _LAST_PROGRESS

    def beyond_box(self, at: Any) -> str:
        """How far a state is outside the box that the audit covered; empty if it is inside."""
        model = self.model
        point = model.geometry.chart(self._to_model(at), self.motion.point)
        lower, upper = model.box
        excess = np.maximum(lower - point, point - upper)
        axis = int(excess.argmax())
        if excess[axis] <= _BOX_SLACK * model.metadata.reach:
            return ""
        return self._along(axis, excess[axis] / model.geometry.weights[axis])

    def derated(self, speeds: Array, *others: Array) -> list[Array]:
        """Limits on the joints' motion under which their commands keep to these limits too."""
        return [speeds, *others]

    def commanded(self, motion: Array) -> Array:
        """The joint command that gives a motion."""
        return motion

    @abstractmethod
    def set_goal(self, values: Sequence[float]) -> None:
        """Move the motion so that it ends as the parameter `goal` would have it."""

    @abstractmethod
    def velocity(self, at: Any, dt: float, speed: float) -> Array:
        """The joint velocity or twist of the flow, at `speed` times the taught pace."""

    @abstractmethod
    def error(self, at: Any) -> Array:
        """The way that is left to the goal."""

    @abstractmethod
    def distance(self, error: Array) -> float:
        """An error as one number for the status: metres for the hand, radians for joints."""

    @abstractmethod
    def tolerances(self, error: Array) -> float:
        """An error in multiples of the tolerance."""

    @abstractmethod
    def describe(self, error: Array) -> str: ...

    @abstractmethod
    def from_model(self, state: Array) -> Any:
        """Where a state of the model lies for the robot."""

    @abstractmethod
    def _to_model(self, at: Any) -> Array: ...

    @abstractmethod
    def _along(self, axis: int, amount: float) -> str:
        """An amount along one of the model's axes, in words."""

    def _flow(self, at: Any, dt: float, speed: float) -> Array:
        """The model's own velocity. Slowing it is a change of time, which keeps the guarantee."""
        velocity = self.motion.velocity(self._to_model(at), dt * speed)
        pace = math.hypot(*(velocity * self.model.geometry.weights).tolist())
        gentle = APPROACH * self.motion.remaining / (pace + 1e-300)
        return velocity * min(speed, gentle)


class JointTask(Task):
    """A joint-space model, matched to `joints` by name."""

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


class CartesianTask(Task):
    """A pose, rotation, position or plane model, moved and turned with its goal.

    Coordinates that neither the model nor `goal` gives are held as they are at the start.
    """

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

    def begin(self, at: pin.SE3) -> None:
        position, rotation = self._placed.translation.copy(), self._placed.rotation.copy()
        if not self._given:
            position[self._axes :] = at.translation[self._axes :]
        if not self._turns and self._given < 7:
            rotation = at.rotation
        self._aim(pin.SE3(rotation, position))
        super().begin(at)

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
