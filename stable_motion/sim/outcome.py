"""Judge a simulated run by where the hand really went."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stable_motion.arrays import Array, norm
from stable_motion.control.cartesian_task import CartesianTask
from stable_motion.control.kinematics import Arm
from stable_motion.control.placing import place
from stable_motion.control.poses import pose_difference, to_se3
from stable_motion.control.settings import Settings
from stable_motion.control.urdf import read_urdf
from stable_motion.loading import load
from stable_motion.sim.hand_paths import hand_at, hand_path, places_of

_ALLOWANCE = 2.0  # times the tolerances, which the generator judges through its sensors


@dataclass(frozen=True)
class Outcome:
    """Paths are (n, 3) positions of the hand."""

    taught: list[Array]
    travelled: Array
    goal: Array
    at_goal: bool
    summary: str

    def draw(self, title: str, path: str) -> None:
        from stable_motion.evaluate.plots import plot_run, save

        save(plot_run(self.taught, self.travelled, self.goal, title), path)


def judge(settings: Settings, poses: Sequence[Array]) -> Outcome:
    """Compare the tool's true poses over a run with what was taught."""
    task, arm = place(load(settings.model), settings), None
    if isinstance(task, CartesianTask):
        task.begin(to_se3(poses[0]))
    else:
        arm = Arm(read_urdf(settings), settings)
    places = [places_of(task, path) for path in task.model.taught_paths]
    taught, goal = [hand_path(each, arm) for each in places], hand_at(places[0][-1], arm)
    travelled = np.array(poses)[:, :3]
    distance, angle = norm(pose_difference(goal, to_se3(poses[-1])).reshape(2, 3))
    points = np.vstack(taught)
    strayed = max(norm(points - position).min() for position in travelled)
    return Outcome(
        taught,
        travelled,
        taught[0][-1],
        distance < _ALLOWANCE * settings.linear_tolerance
        and angle < _ALLOWANCE * settings.angular_tolerance,
        f"The hand was up to {100 * strayed:.1f} cm from the taught paths, and ended "
        f"{1000 * distance:.1f} mm and {math.degrees(angle):.2f} degrees from the goal.",
    )
