"""A model placed on a robot: its goal, its size, and which of the arm's coordinates it moves."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np

from stable_motion.arrays import Array
from stable_motion.control.settings import Settings
from stable_motion.model import Model

APPROACH = 4.0  # 1/s: speed per distance left; any faster, and an arm that lags would overshoot
_BOX_SLACK = 0.01  # of the reach, for a start on a face of the box and a noisy sensor
_LAST_PROGRESS = 0.05


class Task(ABC):
    """The flow in the robot's coordinates: joint vectors, or poses of the tool."""

    goal: Any
    weights: Array | float = 1.0  # make the parts of a velocity comparable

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

    def with_goal(self, values: Sequence[float]) -> "Task":
        """This execution as it would be with another goal."""
        other = copy(self)
        other.set_goal(values)
        return other

    def derated(self, speeds: Array, *others: Array) -> list[Array]:
        """Limits on the joints' motion under which their commands keep to these limits too."""
        return [speeds, *others]

    def commanded(self, motion: Array) -> Array:
        """The joint command that gives a motion."""
        return motion

    @property
    @abstractmethod
    def goal_values(self) -> list[float]:
        """The goal as the parameter would hold it."""

    @abstractmethod
    def set_goal(self, values: Sequence[float]) -> None:
        """Move the motion so that it ends as the parameter `goal` would have it."""

    @abstractmethod
    def way(self, to: Any, at: Any) -> Array:
        """How far a state would be carried if the motion moved to where `with_goal` put it."""

    @abstractmethod
    def shift(self, to: Any, share: float) -> None:
        """Move the motion by a share of that way."""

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
