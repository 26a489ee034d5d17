"""What it means to recover from a push. The same judge sees the plain controller and real DDS."""

import numpy as np
from rig import Rig

from stable_motion.control.poses import pose_difference


def off(points, path):
    """The distance of each point from a path."""
    return np.array([np.linalg.norm(path - point, axis=1).min() for point in points])


def assert_recovered(commands, positions, model="g1_place"):
    """Judge a pushed run by its joint commands and true joint positions."""
    calm = Rig(model).start()
    calm.finish()
    _, calm_commands, calm_positions = calm.columns()
    assert off(calm.hands(positions[::4]), calm.hands(calm_positions)).max() >= 0.05, "not pushed"

    # A replay's commands stay on their path, wherever the arm is. Ours go where the arm was pushed,
    # and from there head for the goal by another way.
    hands, usual = calm.hands(commands[::4]), calm.hands(calm_commands)
    away = off(hands, usual)
    assert away.max() >= 0.05, "the command ignored the push"
    afterwards = slice(away.argmax(), None)
    left = np.linalg.norm(hands[afterwards] - usual[-1], axis=1)
    assert left[away[afterwards] > 0.01].min() < left[0] - 0.05, "the command only sprang back"

    tool, goal = calm.robot.kinematics.tool, calm.controller.task.goal
    error = pose_difference(
        tool(goal)[0] if isinstance(goal, np.ndarray) else goal, tool(positions[-1])[0]
    )
    assert np.linalg.norm(error[:3]) <= 0.005
    assert np.linalg.norm(error[3:]) <= np.radians(1.0)
