"""A simulated arm in real time, with the topics of a ros2_control robot."""

import sys
import time

import numpy as np
import pinocchio as pin
from geometry_msgs.msg import PoseStamped, WrenchStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from stable_motion.control.task import place
from stable_motion.control.urdf import read_urdf
from stable_motion.errors import StableMotionError
from stable_motion.model import load
from stable_motion.ros import messages
from stable_motion.ros.node import LATCHED, STATES, ConfiguredNode, run
from stable_motion.ros.scene import HAND_TOPIC, SceneSettings
from stable_motion.sim.robot import SimulatedRobot

_STATE_PERIOD = 0.002
_HAND_PERIOD = 0.02
_PUSH_LIFE = 0.1  # s: a push that is not repeated ends
_MAX_CATCH_UP = 50  # steps; after a longer stall of the process, the simulation loses time


class MujocoSim(ConfiguredNode[SceneSettings]):
    def __init__(self) -> None:
        super().__init__("mujoco_sim", SceneSettings)
        settings = self.settings
        self._robot = robot = SimulatedRobot(settings, place(load(settings.model), settings))
        self._pushes: dict[int, float] = {}  # link to the end of its push
        self._simulated = time.monotonic()
        self._state = JointState(name=list(robot.joints))

        self._states = self.create_publisher(JointState, "joint_states", 10)
        self._poses = self.create_publisher(PoseStamped, "ee_pose", 10)
        self._hands = self.create_publisher(PoseStamped, HAND_TOPIC, 10)
        self._description = self.create_publisher(String, "robot_description", LATCHED)
        self._description.publish(String(data=read_urdf(settings)))
        self.create_subscription(
            messages.COMMAND_TYPES[settings.command],
            "commands",
            lambda message: robot.command(messages.read(message)),
            STATES,
        )
        self.create_subscription(WrenchStamped, "pushes", self._on_push, 10)
        self.create_timer(_STATE_PERIOD, self._step)
        if robot.kinematics.has_tip:
            self.create_timer(_HAND_PERIOD, lambda: self._hands.publish(self._hand()))

    def _on_push(self, message: WrenchStamped) -> None:
        try:
            link = self._robot.arm.link(message.header.frame_id)
        except StableMotionError as error:
            self.get_logger().warning(f"Push ignored. {error}", throttle_duration_sec=5.0)
            return
        self._robot.arm.push(link, np.nan_to_num(messages.read(message), posinf=0.0, neginf=0.0))
        self._pushes[link] = time.monotonic() + _PUSH_LIFE

    def _step(self) -> None:
        robot, now = self._robot, time.monotonic()
        for link in [link for link, end in self._pushes.items() if end < now]:
            robot.arm.push(link, np.zeros(6))
            del self._pushes[link]
        steps = int((now - self._simulated) / robot.time_step)
        if not steps:
            return
        self._simulated += steps * robot.time_step
        robot.step(min(steps, _MAX_CATCH_UP))
        self._state.position = messages.doubles(robot.arm.positions)
        self._state.velocity = messages.doubles(robot.arm.velocities)
        self._states.publish(messages.stamp(self._state, self.seconds()))
        if self.settings.state == "pose":
            self._poses.publish(self._hand())

    def _hand(self) -> PoseStamped:
        pose, frame = pin.SE3ToXYZQUAT(self._robot.hand()), self._robot.kinematics.base_frame
        return messages.write(PoseStamped(), pose, frame, self.seconds())


def main() -> int:
    return run(MujocoSim)


if __name__ == "__main__":
    sys.exit(main())
