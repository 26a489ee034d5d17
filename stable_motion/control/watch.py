"""Judge from the measurements whether a motion has arrived, or is going nowhere."""

import math
from typing import Any, Literal

import numpy as np

from stable_motion.arrays import Array
from stable_motion.control.glide import Glide

_SMOOTHING = 0.1  # s: sensor noise is averaged over about this long
_SETTLED = 0.25  # s within the tolerance, so that passing through the goal is not arriving
_GOAL_SETTLED = 1.0  # s for which a goal that has moved must stand, since it may be turning round
_STILL = 4.0  # s at the taught pace without moving, beyond the time that the arm may be held
_WANDERING = 25.0  # or moving, without V reaching a new low

Verdict = tuple[Literal["reached", "stalled", "fault"], str]
"""The state and the reason that a run ends with."""


class Watch:
    """Follows one run, in the task's coordinates, about 50 times a second."""

    def __init__(self, glide: Glide, hold_timeout: float) -> None:
        self._glide, self._task, self._patience = glide, glide.aim, _STILL + hold_timeout
        self._goal, self._drift = self._task.goal, np.zeros(1)  # where it last stood, and its way
        self._goal_still = math.inf
        self._error: Array | None = None
        self._anchor: Array | None = None
        self._settled = self._still = self._wandering = 0.0
        self._noise = 0.0  # in tolerances
        self._lowest = math.inf

    @property
    def distance(self) -> float:
        return math.nan if self._error is None else self._task.distance(self._error)

    @property
    def goal_moves(self) -> bool:
        return self._goal_still < _GOAL_SETTLED

    def goal_moved(self) -> None:
        self._lowest, self._settled, self._still, self._goal_still = math.inf, 0.0, 0.0, 0.0
        self._goal, self._drift = self._glide.aim.goal, np.zeros(1)

    def judge(self, measured: Any, dt: float, speed: float) -> Verdict | None:
        task, share = self._glide.aim, min(1.0, dt / _SMOOTHING)
        self._goal_still += dt
        if task.goal is not self._goal:
            self._drift = self._drift + share * (task.error(self._goal) - self._drift)
            if task.tolerances(self._drift) > 1.0 + 1.5 * self._noise:
                self.goal_moved()
        error = task.error(measured)
        if self._error is not None:
            surprise = error - self._error
            self._noise += share * (task.tolerances(surprise) - self._noise)
            error = self._error + share * surprise
        self._error = error
        there = task.tolerances(error) < 1.0 and task.finished
        self._settled = self._settled + dt if there else 0.0
        if self._settled >= _SETTLED and not self.goal_moves:
            return "reached", f"{task.describe(error)} from the goal"

        self._still += dt * min(speed, 1.0)
        self._wandering += dt * min(speed, 1.0)
        if self._anchor is None or task.tolerances(error - self._anchor) > 0.5 + 1.5 * self._noise:
            self._anchor, self._still = error, 0.0
        if 0.0 < task.motion.lyapunov < 0.99 * self._lowest:
            self._lowest, self._wandering = task.motion.lyapunov, 0.0
        if self._still > self._patience or self._wandering > _WANDERING + self._patience:
            return "stalled", f"the arm gets no nearer than {task.describe(error)} from the goal"
        return None
