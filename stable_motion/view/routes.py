"""A model's paths as the hand travels them: those that were taught, and those that it predicts."""

from typing import Any

import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array
from stable_motion.control.kinematics import Arm
from stable_motion.control.placing import place
from stable_motion.control.poses import moved
from stable_motion.control.settings import Settings
from stable_motion.model import Model
from stable_motion.sim.hand_paths import hand_path, places_of

_POINTS = 60  # of a path, and steps in the taught duration
_LONGEST = 3  # taught durations
_NEAR = 2.0  # tolerances
_MOST_TAUGHT = 12


class Routes:
    """A model placed as the generator has it. A place is a pose of the tool, or the joints."""

    def __init__(self, model: Model, settings: Settings, arm: Arm | None, at: Any) -> None:
        self._task, self._arm, self._at = place(model, settings, arm), arm, at
        self._task.begin(at)

    def taught(self) -> list[Array]:
        paths = self._task.model.taught_paths[:_MOST_TAUGHT]
        return [hand_path(places_of(self._task, _thinned(path)), self._arm) for path in paths]

    def predicted(self) -> list[Array]:
        """The flow alone on each route: it knows nothing of joint limits or obstacles."""
        task = self._task
        routes = range(task.model.routes) if task.route is None else [task.route]
        return [self._follow(route) for route in routes]

    def _follow(self, route: int) -> Array:
        task, places = self._task, [self._at]
        dt = min(0.2, task.model.duration / _POINTS)
        task.route = route
        task.begin(self._at)
        for _ in range(round(_LONGEST * task.model.duration / dt)):
            at = places[-1]
            if task.finished and task.tolerances(task.error(at)) < _NEAR:
                break
            step = dt * task.velocity(at, dt, 1.0)
            places.append(moved(at, step) if isinstance(at, pin.SE3) else at + step)
        return hand_path(places, self._arm)


def _thinned(path: Array) -> Array:
    return path[np.unique(np.linspace(0, len(path) - 1, _POINTS).astype(int))]
