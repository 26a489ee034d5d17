"""Lead a simulated arm by the hand, as a person leads a real one that is in free drive."""

from collections.abc import Mapping

import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array, norm
from stable_motion.control.ik import TWIST_WEIGHTS, DifferentialIK
from stable_motion.control.kinematics import Arm
from stable_motion.control.limits import clip
from stable_motion.control.poses import parse_pose, pose_difference
from stable_motion.control.settings import Settings
from stable_motion.sim.robot import SimulatedRobot

_GAIN = 6.0  # 1/s
_HAND_SPEED = 0.5  # m/s
_JOINT_SPEED = 1.5  # rad/s
_EASING = 0.06  # s over which the velocity changes, so that the springs do not ring
_MARGIN = 0.1  # rad from a joint's limit: a motion that is taught there can still be run
_ARRIVED = 2e-3  # rad/s


class Reach:
    """Joint velocities that bring an arm's tool to a pose, or as near as it gets."""

    def __init__(self, arm: Arm) -> None:
        self._arm, self._ik = arm, DifferentialIK(arm.lower, arm.upper)
        margin = np.minimum(_MARGIN, 0.1 * (arm.upper - arm.lower))
        self._range = arm.lower + margin, arm.upper - margin

    def velocity(self, q: Array, pose: pin.SE3) -> Array:
        now, jacobian = self._arm.tool(q)
        twist = _GAIN * pose_difference(pose, now)
        twist /= max(1.0, float(norm(TWIST_WEIGHTS * twist)) / _HAND_SPEED)
        lower, upper = (np.clip(_GAIN * (e - q), -_JOINT_SPEED, _JOINT_SPEED) for e in self._range)
        return self._ik.solve(q, jacobian, twist, (lower, upper))

    def posture(self, q: Array, pose: pin.SE3) -> Array:
        """Where a second of that leads from `q`."""
        for _ in range(20):
            q = q + 0.05 * self.velocity(q, pose)
        return q


class Guide:
    """Moves the springs' targets with the arm, so that it stays wherever it is left."""

    def __init__(self, robot: SimulatedRobot, settings: Settings) -> None:
        self._robot, self._mode = robot, settings.command
        self._reach = Reach(robot.kinematics)
        self._to_tip = parse_pose(settings.tool, "tool").inverse()
        self._first = robot.arm.positions.copy()
        self._aim: pin.SE3 | Array | None = None
        self._led, self._last_command = False, np.zeros(0)

    def to_pose(self, pose: pin.SE3) -> None:
        """Of the tool, in the base frame."""
        self._take(pose * self._to_tip)

    def to_joints(self, positions: Mapping[str, float]) -> None:
        """Joints that are not named go to where the simulation began."""
        arm, first = self._robot.kinematics, zip(self._robot.joints, self._first, strict=True)
        aim = np.array([positions.get(name, value) for name, value in first])
        if np.isfinite(aim).all():
            self._take(clip(aim, arm.lower, arm.upper))

    def command(self, values: Array) -> None:
        """Pass a command on. A new one ends the guiding; a repeat must not pull the arm back."""
        if self._led and np.array_equal(values, self._last_command):
            return
        self._aim, self._led, self._last_command = None, False, values
        self._robot.command(values)

    def step(self, dt: float) -> None:
        """Call it before the robot's own step."""
        if self._aim is None:
            return
        if isinstance(self._aim, np.ndarray):
            wish = _GAIN * (self._aim - self._at)
            wish /= max(1.0, np.abs(wish).max() / _JOINT_SPEED)
        else:
            wish = self._reach.velocity(self._at, self._aim)
        self._velocity += min(1.0, dt / _EASING) * (wish - self._velocity)
        self._at += dt * self._velocity
        self._hold(self._at + self._robot.arm.bearing - self._robot.arm.positions)
        if max(np.abs(wish).max(), np.abs(self._velocity).max()) < _ARRIVED:
            self._aim = None

    def _take(self, aim: pin.SE3 | Array) -> None:
        if self._aim is None:
            self._at = self._robot.arm.positions.copy()
            self._velocity = np.zeros(len(self._at))
        self._aim, self._led = aim, True

    def _hold(self, target: Array) -> None:
        """The controller keeps its last command, so that must become one that holds the arm."""
        robot = self._robot
        robot.arm.target = target
        if self._mode == "pose":
            robot.command(pin.SE3ToXYZQUAT(robot.kinematics.tool(target)[0]))
        elif self._mode in ("joint_velocity", "twist"):
            robot.command(np.zeros(robot.command_size))
        else:
            robot.command(target)
