"""Arms that are not MuJoCo's: ideal but for the flaws that a test gives them."""

from collections import deque

import numpy as np


class FlawedArm:
    """Takes the place of a rig's arm, for joint commands."""

    def __init__(self, rig, lag=0.0, droop=0.0, top_speed=np.inf, gain=1.0):
        self._rig, self._droop, self.top_speed, self._gain = rig, droop, top_speed, gain
        self._queue, self._command = deque([None] * round(lag / rig.dt)), None
        self.reset(rig.robot.arm.positions)
        rig.robot.arm, rig.robot.command, rig.move = self, self._take, self._move

    def reset(self, positions):
        self.positions, self.velocities = positions, 0.0 * positions

    def _take(self, command):
        self._command = command

    def _move(self, _):
        self._queue.append(self._command)
        command, rig = self._queue.popleft(), self._rig
        if command is None or not rig.obeying:
            return
        if rig.settings.commands_position:
            command = (command - self._droop - self.positions) / rig.dt
        self.velocities = np.clip(self._gain * command, -self.top_speed, self.top_speed)
        self.positions = self.positions + rig.dt * self.velocities
