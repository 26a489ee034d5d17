"""Free an arm that a push has left in a posture from which the hand cannot go on."""

import math

import numpy as np

from stable_motion.arrays import Array
from stable_motion.control.drives import JointDrive
from stable_motion.control.kinematics import Arm

_AT_LIMIT = 0.01  # of a joint's range
_BACK = 0.25  # of it: the most that the joint is taken back
_PATIENCE = 0.3  # s
_TRIES = 3
_SAME_GOAL = 0.08  # m


class Escape:
    """An elbow that was pushed through its straight position bends the wrong way, into its limit.

    The QP never brings it back, since that first takes the hand further from the path. So a joint
    that blocks the hand at its limit is driven towards where the preview ended, while the QP keeps
    the hand as near to the flow as the other joints can.
    """

    def __init__(self, drive: JointDrive, arm: Arm, posture: Array) -> None:
        self._drive, self._arm, self._posture = drive, arm, posture
        self._range = np.where(arm.continuous, 1.0, arm.upper - arm.lower)
        self._blocked, self._tries, self._until = 0.0, 0, 0.0
        self._goal = drive.task.goal

    def update(self, dt: float) -> None:
        drive, q = self._drive, self._drive.position
        aim = drive.glide.aim
        if aim.goal is not self._goal and aim.distance(aim.error(self._goal)) > _SAME_GOAL:
            drive.forced = None  # the preview no longer shows the way
            return
        if drive.forced is not None:
            joint, direction = drive.forced
            if direction * (q[joint] - self._until) > 0.0:
                drive.forced = None
            return
        room = np.minimum(q - self._arm.lower, self._arm.upper - q) / self._range
        way = (self._posture - q) / self._range
        stuck = (room < _AT_LIMIT) & (np.abs(way) > 0.5 * _BACK)
        blocked = stuck.any() and drive.followed()[0] < 0.9
        self._blocked = blocked * (self._blocked + dt)
        if self._blocked > _PATIENCE and self._tries < _TRIES:
            joint = int((stuck * np.abs(way)).argmax())
            self._until = q[joint] + self._range[joint] * np.clip(way[joint], -_BACK, _BACK)
            drive.forced = joint, math.copysign(1.0, way[joint])
            self._blocked, self._tries = 0.0, self._tries + 1
