"""The plain controller in a loop with a plant that a test can silence, hold or replace."""

import numpy as np
import pytest

import stable_motion as sm
from stable_motion.control.settings import Settings, configure
from stable_motion.sim.disturbances import Scenario
from stable_motion.sim.loop import Loop
from stable_motion.sim.violations import exceeded, loads, velocities

MODES = [
    ("g1_place", "joint_states", "joint_position"),
    ("g1_place", "joint_states", "joint_velocity"),
    ("g1_place", "joint_states", "joint_trajectory"),
    ("g1_place", "joint_states", "twist"),
    ("g1_place", "joint_states", "pose"),
    ("g1_place", "pose", "twist"),
    ("g1_place", "pose", "pose"),
    ("g1_pour", "joint_states", "joint_position"),
    ("g1_pour", "pose", "twist"),
    ("g1_raise", "joint_states", "joint_position"),
    ("g1_raise", "joint_states", "joint_velocity"),
]
every_mode = pytest.mark.parametrize(("model", "state", "command"), MODES)


class Rig(Loop):
    """By default the G1 in MuJoCo."""

    def __init__(self, model="g1_place", scenario=None, **parameters):
        given = {"robot": "g1", "model": "given", "rate": 250} | parameters
        super().__init__(
            sm.load(model) if isinstance(model, str) else model, configure(given, Settings)
        )
        self.play(scenario or Scenario())
        self.reporting = self.obeying = True

    def report(self, time):
        if self.reporting:
            super().report(time)

    def move(self, time):
        if self.obeying:
            super().move(time)

    def hold(self):
        """Brake the arm where it is, as an emergency stop does."""
        self.robot.arm.reset(self.robot.arm.positions)
        self.obeying = False
        return self

    def hands(self, positions):
        return np.array([self.robot.hand(q).translation for q in positions])

    def assert_within_limits(self):
        """The commands keep to every limit, and end at rest."""
        assert not (problems := exceeded(loads(self))), problems
        assert np.allclose(velocities(self)[-10:], 0.0, atol=1e-9)
