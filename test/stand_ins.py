"""Controllers on an ideal arm, each accepting what its real counterpart's Jazzy source accepts.

They take their parameters from the files that we ship. `refused` collects what the real one would
have dropped, or deactivated itself for.
"""

import numpy as np
import pinocchio as pin
import rclpy
import yaml
from geometry_msgs.msg import PoseStamped, TwistStamped
from rclpy.time import Time
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from stable_motion.control.poses import pose_difference, to_se3
from stable_motion.files import shipped
from stable_motion.ros import messages
from stable_motion.ros.node import STATES

PERIOD = 0.005


def configuration(file, *keys):
    values = yaml.safe_load((shipped("config") / "controllers" / file).read_text())
    for key in (*keys, "ros__parameters"):
        values = values[key]
    return values


class StandIn:
    def __init__(self, peer, rig, name, parameters, states="joint_states"):
        self.rig, self.parameters = rig, parameters
        self.node = node = rclpy.create_node(name, context=peer.context)
        for key, value in parameters.items():
            entries = value.items() if isinstance(value, dict) else [("", value)]
            for inner, each in entries:
                if not isinstance(each, dict):
                    node.declare_parameter(f"{key}.{inner}".strip("."), each)
        self.joints, self.q = list(rig.robot.joints), rig.robot.arm.positions
        self.command, self.refused, self.accepted = None, [], 0
        self._states = node.create_publisher(JointState, states, STATES)
        node.create_subscription(self.kind, f"~/{self.topic}", self._take, STATES)
        node.create_timer(PERIOD, self._update)
        peer.executor.add_node(node)

    def _take(self, message):
        if problem := self.problem(message):
            self.refused.append(problem)
        else:
            self.command, self.received = message, self.now()
            self.accepted += 1

    def _update(self):
        if self.command is not None:
            self.q = self.q + PERIOD * self.velocity(self.command)
        state = JointState(name=self.joints[::-1])
        self._states.publish(messages.write(state, self.q[::-1].copy(), "", self.now()))

    def now(self):
        return self.node.get_clock().now().nanoseconds * 1e-9

    def ours(self, values, names):
        return np.array([values[list(names).index(name)] for name in self.joints])

    def joint_velocity(self, twist):
        return np.linalg.pinv(self.rig.robot.kinematics.tool(self.q)[1]) @ twist

    def towards(self, message):
        tip = self.rig.robot.kinematics.tool(self.q)[0]
        return self.joint_velocity(30.0 * pose_difference(to_se3(messages.read(message)), tip))


class Forward(StandIn):
    """Holds its last command for ever."""

    kind, topic = Float64MultiArray, "commands"

    def problem(self, message):
        if len(message.data) != len(self.parameters["joints"]):
            return "wrong length"
        return "" if np.isfinite(message.data).all() else "not finite"

    def velocity(self, message):
        values = self.ours(message.data, self.parameters["joints"])
        if self.parameters["interface_name"] == "velocity":
            return values
        return (values - self.q) / PERIOD


class Trajectory(StandIn):
    kind, topic = JointTrajectory, "joint_trajectory"

    def problem(self, message):
        if sorted(message.joint_names) != sorted(self.parameters["joints"]):
            return "joints differ"
        if not message.points:
            return "empty"
        last, stamp = message.points[-1], Time.from_msg(message.header.stamp).nanoseconds * 1e-9
        if any(last.velocities):
            return "ends with a velocity"
        if stamp and stamp + messages.seconds(last.time_from_start) < self.now():
            return "ends in the past"
        for point in message.points:
            sizes = {len(point.velocities), len(point.accelerations)} - {0}
            if {len(point.positions), *sizes} != {len(message.joint_names)} or point.effort:
                return "wrong fields"
        return ""

    def velocity(self, message):
        (point,) = message.points
        left = self.received + messages.seconds(point.time_from_start) - self.now()
        return (self.ours(point.positions, message.joint_names) - self.q) / max(left, PERIOD)


class Servo(StandIn):
    def is_stale(self, message):
        age = self.now() - messages.seconds(message.header.stamp)
        return age >= self.parameters["moveit_servo"]["incoming_command_timeout"]

    def problem(self, message):
        if message.header.frame_id != self.rig.settings.base_frame:
            return "no such frame"
        return "no stamp" if not messages.seconds(message.header.stamp) else ""


class TwistServo(Servo):
    kind, topic = TwistStamped, "delta_twist_cmds"

    def velocity(self, message):
        servo = self.parameters["moveit_servo"]
        twist, scale = messages.read(message).reshape(2, 3), np.c_[[*servo["scale"].values()]]
        if servo["command_in_type"] == "unitless":
            twist = twist * scale
        elif (np.linalg.norm(twist, axis=1, keepdims=True) > scale).any():
            self.refused.append("capped")
        return self.joint_velocity(twist.ravel() * (not self.is_stale(message)))


class PoseServo(Servo):
    kind, topic = PoseStamped, "pose_target_cmds"

    def velocity(self, message):
        return self.towards(message) * (not self.is_stale(message))


class CartesianMotion(StandIn):
    kind, topic = PoseStamped, "target_frame"

    def problem(self, message):
        if message.header.frame_id != self.parameters["robot_base_link"]:
            return "wrong frame"
        return "NaN" if np.isnan(messages.read(message)).any() else ""

    def velocity(self, message):
        return self.towards(message)


def hand(stand_in):
    return pin.SE3ToXYZQUAT(stand_in.rig.robot.hand(stand_in.q))
