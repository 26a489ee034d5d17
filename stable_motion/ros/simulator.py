"""A simulated arm in real time, with the topics of a ros2_control robot."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pinocchio as pin
from geometry_msgs.msg import PoseStamped, WrenchStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from stable_motion.control.poses import checked_pose
from stable_motion.control.urdf import read_urdf
from stable_motion.errors import StableMotionError
from stable_motion.loading import load
from stable_motion.ros import messages
from stable_motion.ros.node import LATCHED, STATES, ConfiguredNode
from stable_motion.ros.scene import GUIDE_JOINTS_TOPIC, GUIDE_POSE_TOPIC, HAND_TOPIC, SceneSettings
from stable_motion.sim.guide import Guide
from stable_motion.sim.plant import TIME_STEP, Design, Plant
from stable_motion.sim.robot import SimulatedRobot

_STATE_PERIOD = 0.002
_HAND_PERIOD = 0.02
_PUSH_LIFE = 0.1  # s: a push that is not repeated ends


class Simulator(ConfiguredNode[SceneSettings]):
    """Attributes: `catch_up`, the most steps at a time; a slower process loses time."""

    catch_up: int

    def __init__(self, name: str, plant: Callable[[Design], Plant]) -> None:
        super().__init__(name, SceneSettings)
        settings, joints = self.settings, self.settings.state == "joint_states"
        self.robot = robot = SimulatedRobot(settings, load(settings.model), plant)
        self._pushes: dict[str, float] = {}  # link to the end of its push
        self._simulated = time.monotonic()
        self._state = JointState(name=list(robot.reported))

        topic = settings.states_from
        self._states = self.create_publisher(JointState, topic if joints else "joint_states", 10)
        self._poses = None if joints else self.create_publisher(PoseStamped, topic, 10)
        self._hands = self.create_publisher(PoseStamped, HAND_TOPIC, 10)
        self._description = self.create_publisher(String, "robot_description", LATCHED)
        self._description.publish(String(data=read_urdf(settings)))
        self.create_subscription(
            messages.COMMAND_TYPES[settings.command],
            settings.command_topic,
            self._on_command,
            STATES,
        )
        self._guide = Guide(robot, settings)
        self.create_subscription(JointState, GUIDE_JOINTS_TOPIC, self._on_guide_joints, 1)
        self.create_subscription(WrenchStamped, "pushes", self._on_push, 10)
        self.create_timer(_STATE_PERIOD, self._step)
        if robot.kinematics.has_tip:
            self.create_subscription(PoseStamped, GUIDE_POSE_TOPIC, self._on_guide_pose, 1)
            self.create_timer(_HAND_PERIOD, lambda: self._hands.publish(self._pose(robot.hand())))

    def finish(self) -> None:
        self.robot.arm.close()

    def stepped(self) -> bool:
        """Called after each step. Returns whether to publish the new state."""
        return True

    def _on_command(self, message: Any) -> None:
        self._guide.command(messages.read(message, self.robot.joints))

    def _on_guide_joints(self, message: JointState) -> None:
        self._guide.to_joints(dict(zip(message.name, message.position, strict=False)))

    def _on_guide_pose(self, message: PoseStamped) -> None:
        base = self.robot.kinematics.base_frame
        try:
            if message.header.frame_id not in ("", base):
                raise StableMotionError(f"is not in `base_frame` {base!r}")
            self._guide.to_pose(checked_pose(messages.read(message)))
        except StableMotionError as flaw:
            text = f"A pose on {GUIDE_POSE_TOPIC} is ignored: it {flaw}."
            self.get_logger().warning(text, throttle_duration_sec=5.0)

    def _on_push(self, message: WrenchStamped) -> None:
        link = message.header.frame_id
        try:
            self.robot.push(link, np.nan_to_num(messages.read(message), posinf=0.0, neginf=0.0))
        except StableMotionError as error:
            self.get_logger().warning(f"Push ignored. {error}", throttle_duration_sec=5.0)
            return
        self._pushes[link] = self.seconds() + _PUSH_LIFE

    def _step(self) -> None:
        robot, now = self.robot, self.seconds()
        for link in [link for link, end in self._pushes.items() if not 0.0 < end - now < 1.0]:
            robot.push(link, np.zeros(6))
            del self._pushes[link]
        steps = int((time.monotonic() - self._simulated) / TIME_STEP)
        if not steps:
            return
        self._simulated += steps * TIME_STEP
        steps = min(steps, self.catch_up)
        self._guide.step(steps * TIME_STEP)
        robot.step(steps)
        if not self.stepped():
            return
        positions, velocities = robot.reported_state()
        self._state.velocity = messages.doubles(velocities)
        self._states.publish(messages.write(self._state, positions, "", self.seconds()))
        if self._poses:
            self._poses.publish(self._pose(robot.tip()))

    def _pose(self, pose: pin.SE3) -> PoseStamped:
        frame = self.robot.kinematics.base_frame
        return messages.write(PoseStamped(), pin.SE3ToXYZQUAT(pose), frame, self.seconds())
