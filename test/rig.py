"""The plain controller in a loop with a plant that a test can silence, hold or replace."""

import numpy as np
import pytest

import stable_motion as sm
from stable_motion.control.placing import moves_hand
from stable_motion.control.settings import Settings, configure
from stable_motion.sim.contacts import Referee
from stable_motion.sim.course import contacts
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

    def stream(self, goal, seconds, rate=50):
        """Send `goal(t)`, a pose or the joints. Returns the true hand or joints before each."""
        seen, began = [], self.now
        for index in range(round(seconds * rate)):
            values = goal(index / rate)
            if moves_hand(self.controller.task.model):
                seen.append(self.robot.hand().translation)
                self.controller.set_goal_pose(self.now, self.settings.base_frame, values)
            else:
                seen.append(self.robot.arm.positions)
                self.controller.set_goal_joints(self.settings.joints, values)
            while self.now < began + (index + 1) / rate - 1e-9:
                self.tick()
        return np.array(seen)

    def contacts(self):
        """The first contact as MuJoCo judges it, if any, and the least distance to an obstacle."""
        return contacts(self, Referee(self.robot, self.settings))

    def hands(self, positions):
        return np.array([self.robot.hand(q).translation for q in positions])

    def assert_within_limits(self):
        """The commands keep to every limit, and end at rest."""
        assert not (problems := exceeded(loads(self))), problems
        assert np.allclose(velocities(self)[-10:], 0.0, atol=1e-9)
