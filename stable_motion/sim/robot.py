"""A simulated robot as the generator sees it: an arm behind a controller that takes commands."""

import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array, norm
from stable_motion.control.ik import TWIST_WEIGHTS, DifferentialIK
from stable_motion.control.kinematics import Arm
from stable_motion.control.limits import clip
from stable_motion.control.poses import pose_difference, to_se3
from stable_motion.control.settings import Settings, read_robot
from stable_motion.control.task import CartesianTask, Task
from stable_motion.control.urdf import read_urdf
from stable_motion.errors import StableMotionError, require

_POSE_GAIN = 20.0  # 1/s, with which a commanded pose is tracked
_WIND_UP = 0.08  # rad by which velocity commands stretch a spring, beyond bearing the arm


class SimulatedRobot:
    """Holds its last command for ever, like ros2_control's forward controllers.

    The robot is as its file says, whatever joints the generator was told of. It starts at the
    task's first taught state. Twists and poses go through a differential IK, as with a servo node.
    """

    def __init__(self, settings: Settings, task: Task) -> None:
        require("sim")
        from stable_motion.sim.mujoco_arm import TIME_STEP, MujocoArm

        robot, simulation = read_robot(settings.robot)
        if simulation is None or len(simulation.home) != len(robot.joints):
            raise StableMotionError(
                f"The robot file {settings.robot!r} needs a `simulation` section, "
                "whose `home` has a position for each of `joints`."
            )
        self.joints, self.time_step = robot.joints, TIME_STEP
        if settings.commands_joints and settings.joints != self.joints:
            raise StableMotionError(
                f"`joints` must be the simulated controller's, in order: {', '.join(self.joints)}."
            )
        urdf = read_urdf(settings)
        self.kinematics = Arm(urdf, settings.model_copy(update={"joints": self.joints}))
        self.arm = MujocoArm(urdf, self.joints, simulation)
        self._ik = DifferentialIK(self.kinematics.lower, self.kinematics.upper)
        self._mode = settings.command
        self._command: Array | None = None
        self.command_size = {"pose": 7, "twist": 6}.get(self._mode, len(self.joints))

        home = np.array(simulation.home)
        if isinstance(task, CartesianTask):
            task.begin(self.kinematics.tool(home)[0])
            self.arm.reset(self._posture(task.from_model(task.model.starts[0]), home))
        else:
            start = task.from_model(task.model.starts[0])
            self.arm.reset(clip(start, self.kinematics.lower, self.kinematics.upper))

    def hand(self) -> pin.SE3:
        return self.kinematics.tool(self.arm.positions)[0]

    def command(self, values: Array) -> None:
        """Take a command; one with NaN or of the wrong length is dropped."""
        if len(values) == self.command_size and np.isfinite(values).all():
            self._command = values

    def step(self, steps: int) -> None:
        if self._command is not None:
            self.arm.target = self._target(self._command, steps * self.time_step)
        self.arm.step(steps)

    def _target(self, command: Array, dt: float) -> Array:
        if self._mode == "joint_position":
            return command
        target, q = self.arm.target, self.arm.positions
        if self._mode != "joint_velocity":
            pose, jacobian = self.kinematics.tool(target if self._mode == "pose" else q)
            if self._mode == "pose":
                command = _POSE_GAIN * pose_difference(to_se3(command), pose)
            command = self._ik.solve(q, jacobian, command, self._bounds(q, 10.0))
        bearing = self.arm.bearing
        return clip(target + dt * command, bearing - _WIND_UP, bearing + _WIND_UP)

    def _bounds(self, q: Array, gain: float) -> tuple[Array, Array]:
        return gain * (self.kinematics.lower + 0.05 - q), gain * (self.kinematics.upper - 0.05 - q)

    def _posture(self, pose: pin.SE3, q: Array) -> Array:
        """Joint positions near `q` that bring the tool to `pose`, or as near as it gets."""
        for _ in range(200):
            now, jacobian = self.kinematics.tool(q)
            error = pose_difference(pose, now)
            stride = error * min(0.5, 0.01 / (float(norm(TWIST_WEIGHTS * error)) + 1e-12))
            step = self._ik.solve(q, jacobian, stride, self._bounds(q, 0.5))
            q = q + step / max(1.0, np.abs(step).max() / 0.1)
        return q
