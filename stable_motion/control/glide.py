"""Move a running motion to a new goal, and the arm along with it."""

import math
from collections.abc import Callable
from typing import Any

from stable_motion.arrays import Array
from stable_motion.control.limits import Limit
from stable_motion.control.task import APPROACH, Task

_SHARE = 0.6  # of the speed limits; the rest is for the motion itself
_QUICKEST = 0.03  # s: the least time constant, which smooths a sensor's noise
_SPREAD = 0.7  # of the time between two goals: the time constant for a slower stream


class Glide:
    """The goal that the model sees closes in on the one that was given, and never passes it.

    Its velocity is known exactly, and is added to the flow. So in the goal's frame the hand moves
    as if the goal stood still: it keeps its place on the taught path, and V goes on falling.

    Attributes:
        aim: The task with the goal that was given last.
    """

    def __init__(self, task: Task, speed: Limit, acceleration: Limit) -> None:
        self._task = self.aim = task
        self._braking = 0.5 * speed.quickness(acceleration)
        self._since = self._interval = math.inf
        self._rate = 0.0  # the share of the way that is left, a second

    def head_for(self, aim: Task) -> None:
        self.aim, self._interval, self._since = aim, self._since, 0.0

    def carried(self, flow: Array, at: Any, dt: float, load: Callable[[Array], float]) -> Array:
        """The flow at a state, plus the velocity with which the goal carries that along."""
        if self.aim is self._task:
            return flow
        way = self._task.way(self.aim, at)
        seconds = load(way)  # at the speed limits
        if seconds < 1e-6:
            self.aim = self._task
            return flow
        constant = min(max(_SPREAD * self._interval, _QUICKEST), 1.0 / APPROACH)
        self._rate = min(
            1.0 / max(constant, 2.0 * dt),
            _SHARE / seconds,
            math.sqrt(2.0 * self._braking / seconds),
        )
        return flow + self._rate * way

    def advance(self, dt: float, slowdown: float) -> None:
        """`slowdown` is the share of that velocity which the arm was given."""
        self._since += dt
        if self.aim is not self._task:
            self._task.shift(self.aim, self._rate * dt * slowdown)
