"""Where the hand is along a placed model's paths, whether the model moves it or the joints."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array
from stable_motion.control.kinematics import Arm
from stable_motion.control.task import Task


def places_of(task: Task, path: Array) -> list[Any]:
    """For each point of a chart path, the pose of the tool, or the joints."""
    return [task.from_model(state) for state in task.model.geometry.unchart(path)]


def hand_at(place: Any, arm: Arm | None) -> pin.SE3:
    """Only joints need the arm."""
    if isinstance(place, pin.SE3):
        return place
    assert arm
    return arm.tool(place)[0]


def hand_path(places: Iterable[Any], arm: Arm | None) -> Array:
    """Its (n, 3) positions."""
    return np.array([hand_at(place, arm).translation for place in places])
