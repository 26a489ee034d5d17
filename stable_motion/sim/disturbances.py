"""Seeded scenarios of pushes, obstacles and faulty signals, timed from the motion's start."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Generic, Literal, TypeVar

import numpy as np
import pinocchio as pin
from pydantic import Field

from stable_motion.arrays import Array
from stable_motion.control.obstacles import Sighting
from stable_motion.control.settings import Positive
from stable_motion.files import find
from stable_motion.schema import Record

Message = TypeVar("Message")
Vector = tuple[float, float, float]


class Span(Record):
    start: float = Field(0.0, ge=0.0)
    duration: float | None = Field(None, gt=0.0)  # for ever if None

    def covers(self, time: float) -> bool:
        return self.start <= time < self.start + (self.duration or math.inf)


class Push(Span):
    """Newtons and newton-metres, in the axes of the URDF's root, at the link's centre of mass."""

    duration: float = Field(gt=0.0)
    link: str = ""  # the tip if empty
    force: Vector = (0.0, 0.0, 0.0)
    torque: Vector = (0.0, 0.0, 0.0)


class Fault(Span):
    """Noise and bias are added to each joint's value, or to each linear axis of a pose or twist."""

    noise: float = Field(0.0, ge=0.0)  # standard deviation
    bias: float = 0.0
    delay: float = Field(0.0, ge=0.0, le=10.0)  # seconds
    dropout: float = Field(0.0, ge=0.0, le=1.0)  # chance that a message is lost
    freeze: bool = False  # the last message is repeated, with new stamps
    nan: bool = False


class Intruder(Span):
    """An obstacle, in the base frame. It moves at `velocity` for `travel` seconds, then stands."""

    shape: Literal["sphere", "box", "cylinder"] = "sphere"
    size: Positive | tuple[Positive, Positive, Positive]  # from side to side
    position: Vector
    turn: Vector = (0.0, 0.0, 0.0)  # a rotation vector
    velocity: Vector = (0.0, 0.0, 0.0)
    travel: float = Field(1.0, ge=0.0)

    def sighting(self, name: str, frame: str, time: float) -> Sighting:
        moved = min(max(time - self.start, 0.0), self.travel) * np.array(self.velocity)
        pose = pin.SE3ToXYZQUAT(pin.SE3(pin.exp3(np.array(self.turn)), moved + self.position))
        return Sighting(name, self.shape, frame, pose, np.resize(self.size, 3))


class Scenario(Record):
    seed: int = Field(default=0, ge=0)
    pushes: tuple[Push, ...] = ()
    states: tuple[Fault, ...] = ()
    commands: tuple[Fault, ...] = ()
    obstacles: tuple[Intruder, ...] = ()

    def sightings(self, time: float, frame: str) -> dict[str, Sighting | None]:
        """By name, each obstacle as it is now, or None while it is not there."""
        named = {f"scenario/{index}": each for index, each in enumerate(self.obstacles)}
        return {
            name: each.sighting(name, frame, time) if each.covers(time) else None
            for name, each in named.items()
        }

    def wrenches(self, time: float, tip: str) -> dict[str, Array]:
        """The sum of the pushes on each link that is ever pushed."""
        total = {push.link or tip: np.zeros(6) for push in self.pushes}
        for push in self.pushes:
            if push.covers(time):
                total[push.link or tip] += (*push.force, *push.torque)
        return total


def read_scenario(name: str) -> Scenario:
    return Scenario.from_yaml(find(name, "disturbance", "config/disturbances", ".yaml"))


class Channel(Generic[Message]):
    """Carries messages through faults, in order. Each comes with the numbers that can be spoilt."""

    def __init__(self, faults: Sequence[Fault], seed: int) -> None:
        self._faults = faults
        self._random = np.random.default_rng(seed)
        self._queue: deque[tuple[float, Message, Array, float]] = deque()
        self._last: tuple[Message, Array] | None = None

    def send(self, now: float, time: float, message: Message, values: Array) -> None:
        """`time` is the scenario's, and `now` any clock's."""
        delay = 0.0
        for fault in self._faults:
            if fault.covers(time):
                if self._random.random() < fault.dropout:
                    return
                values = values + self._random.normal(fault.bias, fault.noise, len(values))
                values = values * math.nan if fault.nan else values
                delay += fault.delay
        if self._last and any(fault.freeze and fault.covers(time) for fault in self._faults):
            message, values = self._last
        self._last = message, values
        self._queue.append((now + delay, message, values, now))

    def receive(self, now: float) -> list[tuple[Message, Array, float]]:
        """The messages that are due, each with its spoilt numbers and the `now` of its sending."""
        due = []
        while self._queue and self._queue[0][0] <= now:
            due.append(self._queue.popleft()[1:])
        return due
