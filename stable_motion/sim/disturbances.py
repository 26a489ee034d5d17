"""Seeded scenarios of pushes and sensor faults. Times count from the start of the motion."""

import math
from collections import deque
from typing import Generic, TypeVar

import numpy as np
from pydantic import Field

from stable_motion.arrays import Array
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


class StateFault(Span):
    """Noise and bias are radians on each joint, or metres on each axis of a pose's position."""

    noise: float = Field(0.0, ge=0.0)  # standard deviation
    bias: float = 0.0
    delay: float = Field(0.0, ge=0.0, le=10.0)  # seconds
    dropout: float = Field(0.0, ge=0.0, le=1.0)  # chance that a message is lost


class Scenario(Record):
    seed: int = Field(0, ge=0)
    pushes: tuple[Push, ...] = ()
    states: tuple[StateFault, ...] = ()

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
    """Carries state messages through a scenario's faults, in order."""

    def __init__(self, scenario: Scenario) -> None:
        self._faults = scenario.states
        self._random = np.random.default_rng(scenario.seed)
        self._queue: deque[tuple[float, Message, Array]] = deque()

    def send(self, now: float, time: float, message: Message, size: int) -> None:
        """Take a message of `size` values; `time` is the scenario's, and `now` any clock's."""
        error, delay = np.zeros(size), 0.0
        for fault in self._faults:
            if fault.covers(time):
                if self._random.random() < fault.dropout:
                    return
                error += self._random.normal(fault.bias, fault.noise, size)
                delay += fault.delay
        self._queue.append((now + delay, message, error))

    def receive(self, now: float) -> list[tuple[Message, Array]]:
        """The messages that are due, each with the error to add to its values."""
        due = []
        while self._queue and self._queue[0][0] <= now:
            due.append(self._queue.popleft()[1:])
        return due
