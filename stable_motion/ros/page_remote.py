"""The page's publishers and clients. A page that only watches has none of them."""

import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pinocchio as pin
from geometry_msgs.msg import PoseStamped, WrenchStamped
from rcl_interfaces.srv import SetParameters
from rclpy.node import Node
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from stable_motion.arrays import Array
from stable_motion.control.obstacles import Sighting
from stable_motion.ros import messages
from stable_motion.ros.obstacle_markers import write_markers
from stable_motion.ros.scene import GENERATOR, GUIDE_JOINTS_TOPIC, GUIDE_POSE_TOPIC
from stable_motion.view.sight import Sight
from stable_motion.view.solids import Solid

_PATIENCE = 15.0  # s for an answer; a start is tried on an ideal arm first


class PageRemote:
    """A `view.remote.Remote`. It tells each refusal, and an empty text for each success."""

    def __init__(self, node: Node, sight: Sight, tell: Callable[[str], None]) -> None:
        self._sight, self._tell = sight, tell
        kinds = {"start": Trigger, "stop": Trigger, "set_parameters": SetParameters}
        self._clients = {n: node.create_client(k, f"{GENERATOR}/{n}") for n, k in kinds.items()}
        self._poses = node.create_publisher(PoseStamped, f"{GENERATOR}/goal_pose", 1)
        self._joints = node.create_publisher(JointState, f"{GENERATOR}/goal_joints", 1)
        self._obstacles = node.create_publisher(MarkerArray, f"{GENERATOR}/obstacles", 100)
        self._asked: dict[str, tuple[Any, float]] = {}
        self._unsent: dict[str, Any] = {}

    def call(self, service: str) -> None:
        self._ask(service, Trigger.Request())

    def set(self, parameter: str, value: Any) -> None:
        """Only the latest value waits its turn, so a drag cannot flood the generator."""
        self._unsent[parameter] = value

    def goal_pose(self, pose: pin.SE3) -> None:
        self._poses.publish(_stamped(pose, self._sight.base))

    def goal_joints(self, positions: Mapping[str, float]) -> None:
        self._joints.publish(_named(positions))

    def obstacle(self, name: str, solid: Solid | None) -> None:
        seen = None
        if solid:
            pose, size = pin.SE3ToXYZQUAT(solid.pose), np.array(solid.size)
            seen = Sighting(name, solid.kind, solid.frame, pose, size)
        self._obstacles.publish(write_markers({name: seen}))

    def update(self) -> None:
        for service, (answer, since) in list(self._asked.items()):
            if answer.done():
                self._tell(_refusal(answer.result()))
            elif time.monotonic() > since + _PATIENCE:
                self._clients[service].remove_pending_request(answer)
                self._tell(f"{GENERATOR} did not answer {service}.")
            else:
                continue
            del self._asked[service]
        if self._unsent and "set_parameters" not in self._asked:
            changes = [Parameter(n, value=v).to_parameter_msg() for n, v in self._unsent.items()]
            self._unsent = {}
            self._ask("set_parameters", SetParameters.Request(parameters=changes))

    def _ask(self, service: str, request: Any) -> None:
        """Never kept for later: an arm must not start when a generator turns up."""
        client = self._clients[service]
        if client.service_is_ready():
            self._asked[service] = client.call_async(request), time.monotonic()
        else:
            self._tell(f"{GENERATOR} cannot be reached, so {service} was not sent.")


class PageHands:
    """A `view.remote.Hands`."""

    def __init__(self, node: Node, sight: Sight) -> None:
        self._sight = sight
        self._pushes = node.create_publisher(WrenchStamped, "pushes", 1)
        self._poses = node.create_publisher(PoseStamped, GUIDE_POSE_TOPIC, 1)
        self._joints = node.create_publisher(JointState, GUIDE_JOINTS_TOPIC, 1)

    def push(self, link: str, force: Array) -> None:
        wrench = np.append(force, np.zeros(3))
        self._pushes.publish(messages.write(WrenchStamped(), wrench, link, 0.0))

    def lead(self, pose: pin.SE3) -> None:
        self._poses.publish(_stamped(pose, self._sight.base))

    def lead_joints(self, positions: Mapping[str, float]) -> None:
        self._joints.publish(_named(positions))


def _stamped(pose: pin.SE3, frame: str) -> PoseStamped:
    return messages.write(PoseStamped(), pin.SE3ToXYZQUAT(pose), frame, 0.0)


def _named(positions: Mapping[str, float]) -> JointState:
    return JointState(name=list(positions), position=list(positions.values()))


def _refusal(answer: Any) -> str:
    if isinstance(answer, Trigger.Response):
        return "" if answer.success else str(answer.message)
    return " ".join(result.reason for result in answer.results if not result.successful)
