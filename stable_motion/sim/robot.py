"""A simulated robot as the generator sees it: an arm behind a controller that takes commands."""

from collections.abc import Callable

import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array, norm
from stable_motion.control.cadence import horizon
from stable_motion.control.cartesian_task import CartesianTask
from stable_motion.control.goals import in_base
from stable_motion.control.ik import TWIST_WEIGHTS, DifferentialIK
from stable_motion.control.kinematics import Arm
from stable_motion.control.limits import clip
from stable_motion.control.placing import place
from stable_motion.control.poses import parse_pose, pose_difference, to_se3
from stable_motion.control.settings import Settings, Simulation, read_robot
from stable_motion.control.tree import Frames, Tree
from stable_motion.control.urdf import read_urdf
from stable_motion.errors import StableMotionError, require, unknown
from stable_motion.model import Model
from stable_motion.sim.plant import TIME_STEP, Design, Plant, design
from stable_motion.sim.sway import Swaying

_POSE_GAIN = 20.0  # 1/s, with which a commanded pose is tracked
_WIND_UP = 0.8  # of the lead: how far velocity commands stretch a spring, beyond bearing the arm


def in_mujoco(design: Design) -> Plant:
    require("sim")
    from stable_motion.sim.mujoco_arm import MujocoArm

    return MujocoArm(design)


def simulation_of(settings: Settings) -> tuple[tuple[str, ...], Simulation]:
    """The joints and the simulation that the robot file gives."""
    robot, simulation = read_robot(settings.robot)
    if simulation is None or len(simulation.home) != len(robot.joints) or not read_urdf(settings):
        raise StableMotionError(
            f"To be simulated, the robot {settings.robot!r} needs a `urdf`, and a `simulation` "
            "whose `home` has a position for each of `joints`. It can run only with sim:=none."
        )
    rows = simulation.velocity_response
    if rows and {len(rows), *map(len, rows)} != {len(robot.joints)}:
        raise StableMotionError("`velocity_response` must have a row and a column for each joint.")
    if settings.commands_joints and settings.joints != robot.joints:
        raise StableMotionError(
            f"`joints` must be the simulated controller's, in order: {', '.join(robot.joints)}."
        )
    return robot.joints, simulation


def at_home(settings: Settings, tree: Tree) -> Settings:
    """With an attached goal where it is before and after any sway."""
    sway, joints = simulation_of(settings)[1].sway, dict.fromkeys(tree.joints, 0.0)
    for name in sway.joints if sway else ():
        if name not in joints or name in settings.joints:
            raise unknown("joint to sway", name, sorted(set(joints) - set(settings.joints)))
    joints |= zip(sway.joints, sway.home, strict=True) if sway else ()
    return in_base(settings, Frames(settings.base_frame or tree.root, tree), joints)


class SimulatedRobot:
    """Holds its last command for ever, like ros2_control's forward controllers.

    The robot is as its file says, whatever joints the generator was told of. It starts at the
    model's first taught state. Twists and poses go through a differential IK, as with a servo node.

    Attributes:
        kinematics: Of the tip, without the tool.
        reported: The commanded joints, and then those that sway.
        task: The model, placed on this robot.
        response: Takes joint velocity commands to what the joints do.
    """

    def __init__(
        self, settings: Settings, model: Model, simulator: Callable[[Design], Plant] = in_mujoco
    ) -> None:
        self.joints, simulation = simulation_of(settings)
        urdf = read_urdf(settings)
        self.kinematics = Arm(urdf, settings.model_copy(update={"joints": self.joints, "tool": ()}))
        self._tool = parse_pose(settings.tool, "tool")
        self._ik = DifferentialIK(self.kinematics.lower, self.kinematics.upper)
        self._mode, self._horizon = settings.command, horizon(settings.rate)
        self.leads = self.kinematics.per_joint(settings.lead, settings.linear_lead)
        self._wind_up = _WIND_UP * self.leads
        self.command_size = {"pose": 7, "twist": 6}.get(self._mode, len(self.joints))

        self.response = np.eye(len(self.joints))
        if self._mode == "joint_velocity" and simulation.velocity_response:
            self.response = np.array(simulation.velocity_response)
        self._home = np.array(simulation.home)
        sway = simulation.sway
        self.reported = (*self.joints, *(sway.joints if sway else ()))
        self.task = task = place(model, at_home(settings, self.kinematics.tree))
        if isinstance(task, CartesianTask):
            task.begin(self.hand(self._home))
        self.design = design(urdf, self.reported, simulation)
        self.arm = simulator(self.design)
        if sway:
            self.arm = Swaying(self.arm, sway)
        self.reset(model.starts[0])

    def reset(self, state: Array) -> None:
        """Put the arm at rest at a state of the model, or as near as it gets."""
        start, arm = self.task.from_model(state), self.kinematics
        if isinstance(self.task, CartesianTask):
            start = self._posture(start * self._tool.inverse(), self._home)
        self.arm.reset(clip(start, arm.lower, arm.upper))
        self._command: Array | None = None
        self._time_left = 0.0  # of a trajectory

    def reported_state(self) -> tuple[Array, Array]:
        """The positions and velocities of `reported`."""
        whole = self.arm.whole if isinstance(self.arm, Swaying) else self.arm
        return whole.positions, whole.velocities

    def tip(self) -> pin.SE3:
        return self.kinematics.tool(self.arm.positions)[0]

    def hand(self, positions: Array | None = None) -> pin.SE3:
        """The tool's pose, by default where the arm is."""
        positions = self.arm.positions if positions is None else positions
        return self.kinematics.tool(positions)[0] * self._tool

    def push(self, link: str, wrench: Array) -> None:
        self.kinematics.tree.check_link(link)
        self.arm.push(link, wrench)

    def command(self, values: Array) -> None:
        """Take a command; one with NaN or of the wrong length is dropped."""
        if len(values) == self.command_size and np.isfinite(values).all():
            self._command, self._time_left = values, self._horizon

    def step(self, steps: int) -> None:
        if self._command is not None:
            self.arm.target = self._target(self._command, steps * TIME_STEP)
        self.arm.step(steps)

    def _target(self, command: Array, dt: float) -> Array:
        if self._mode == "joint_position":
            return command
        target, q = self.arm.target, self.arm.positions
        if self._mode == "joint_trajectory":
            share, self._time_left = dt / max(dt, self._time_left), self._time_left - dt
            return target + share * (command - target)
        if self._mode == "joint_velocity":
            command = self.response.dot(command)
        else:
            pose, jacobian = self.kinematics.tool(target if self._mode == "pose" else q)
            if self._mode == "pose":
                command = _POSE_GAIN * pose_difference(to_se3(command), pose)
            command = self._ik.solve(q, jacobian, command, self._bounds(q, 10.0))
        bearing = self.arm.bearing
        return clip(target + dt * command, bearing - self._wind_up, bearing + self._wind_up)

    def _bounds(self, q: Array, gain: float) -> tuple[Array, Array]:
        lower, upper = self.kinematics.lower, self.kinematics.upper
        margin = np.minimum(0.05, 0.1 * (upper - lower))
        return gain * (lower + margin - q), gain * (upper - margin - q)

    def _posture(self, pose: pin.SE3, q: Array) -> Array:
        """Joint positions near `q` that bring the tip to `pose`, or as near as it gets."""
        for _ in range(200):
            now, jacobian = self.kinematics.tool(q)
            error = pose_difference(pose, now)
            stride = error * min(0.5, 0.01 / (float(norm(TWIST_WEIGHTS * error)) + 1e-12))
            step = self._ik.solve(q, jacobian, stride, self._bounds(q, 0.5))
            q = q + step / max(1.0, np.abs(step).max() / 0.1)
        return q
