"""Move a running motion to a new goal, and the arm along with it."""

import math
from collections import deque
from collections.abc import Callable
from copy import copy
from typing import Any

from stable_motion.arrays import Array, norm
from stable_motion.control.limits import Limit
from stable_motion.control.task import APPROACH, Task

_SHARE = 0.6  # of the speed limits; the rest is for the motion itself
_QUICKEST = 0.04  # s: the least time constant, which smooths a sensor's noise
_LEAD = 0.025  # s, beyond the lag of waiting for each goal; more would overshoot a sudden stop
_SLOWEST = 0.1  # s: a stream with longer intervals is led no further
_SPACING = 0.025  # s, at least, over which a stream's velocity is taken
_STREAM = 0.25  # s: goals that are farther apart are single ones
_OVERDUE = 1.4  # intervals, after which a stream has ceased


class Glide:
    """The goal that the model sees closes in on the one that was given, at a limited speed.

    Its velocity is known exactly, and is added to the flow. So in the goal's frame the hand moves
    as if the goal stood still: it keeps its place on the taught path, and V goes on falling.

    A stream is led by most of the lag that this adds, but only as far as its last two steps agree.
    So a jump or noise is not extrapolated, and is approached as gently as any goal.

    Attributes:
        aim: The task with the goal that was given last.
    """

    def __init__(self, task: Task, speed: Limit, acceleration: Limit) -> None:
        self._task = self.aim = self._ahead = self._towards = task
        self._braking = 0.5 * speed.quickness(acceleration)
        self._time, self._given, self._interval = 0.0, -math.inf, math.inf
        self._past: deque[tuple[float, Task]] = deque(maxlen=3)
        self._slowdown = 1.0
        self._pace = 0.0  # the stream's recent speed
        self._rate = 0.0  # the share of the way to `_towards`, a second

    def head_for(self, aim: Task) -> None:
        since, streaming = self._time - self._given, self._interval < _STREAM
        self._interval = max(since, 0.7 * self._interval) if streaming else since  # some come early
        self.aim, self._ahead, self._given = aim, self._led(aim), self._time
        if not self._past or self._time - self._past[-1][0] >= _SPACING:
            self._past.append((self._time, aim))

    def carried(self, flow: Array, at: Any, dt: float, load: Callable[[Array], float]) -> Array:
        """The flow at a state, plus the velocity with which the goal carries that along."""
        self._rate = 0.0
        if self.aim is self._task:
            return flow
        if self._time - self._given > _OVERDUE * self._interval + dt:
            self._ahead = self.aim
        way = self._task.way(self._ahead, at)
        seconds = load(way) + 1e-12  # at the speed limits
        if seconds < 1e-6 and self._ahead is self.aim:
            self.aim = self._task
            return flow
        lag = min(max(0.7 * self._interval, _QUICKEST), 1.0 / APPROACH)
        rate = min(
            1.0 / max(lag, 2.0 * dt),
            APPROACH + 1.5 * self._pace / (float(norm(self._task.weights * way)) + 1e-300),
            math.sqrt(2.0 * self._braking / seconds),
        )
        self._rate = min(rate / self._slowdown, _SHARE / seconds)  # the goal does not wait for us
        self._towards = self._ahead  # a goal may come before this step is taken
        return flow + self._rate * way

    def advance(self, dt: float, slowdown: float) -> None:
        """`slowdown` is the share of that velocity which the arm was given."""
        self._time, self._pace = self._time + dt, self._pace * math.exp(-APPROACH * dt)
        self._slowdown = max(slowdown, 0.5)
        if self._rate:
            self._task.shift(self._towards, self._rate * dt * slowdown)

    def _led(self, aim: Task) -> Task:
        past = [(time, task) for time, task in self._past if self._time - time >= _SPACING]
        if len(past) < 2 or self._time - past[-2][0] > 2.0 * _STREAM:
            return aim
        (early, first), (late, second) = past[-2:]
        before = aim.weights * second.error(first.goal) / (late - early)
        now = aim.weights * aim.error(second.goal) / (self._time - late)
        agreement = min(1.0, before.dot(now) / (now.dot(now) + 1e-300))
        if agreement <= 0.0:
            return aim
        self._pace = max(self._pace, agreement * float(norm(now)))
        ahead, lead = copy(second), _LEAD + 1.2 * min(self._interval, _SLOWEST)
        ahead.shift(aim, 1.0 + agreement * lead / (self._time - late))
        return ahead
