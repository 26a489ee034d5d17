"""Play a scenario: publish its pushes, and pass states from `sim/` on through its faults."""

import math
import sys
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, WrenchStamped
from sensor_msgs.msg import JointState

from stable_motion.arrays import Array
from stable_motion.ros import messages
from stable_motion.ros.node import LATCHED, STATES, ConfiguredNode, run
from stable_motion.ros.scene import STATUS_TOPIC, SceneSettings
from stable_motion.sim.disturbances import Channel, read_scenario


class DisturbanceInjector(ConfiguredNode[SceneSettings]):
    """The scenario plays once, from the moment the generator first reports `running`."""

    def __init__(self) -> None:
        super().__init__("disturbance_injector", SceneSettings)
        self._scenario = read_scenario(self.settings.disturbance)
        self._channel: Channel[Any] = Channel(self._scenario)
        self._began = math.inf
        self._pushing: set[str] = set()
        self._joints = self.settings.state == "joint_states"
        kind, topic = (JointState, "joint_states") if self._joints else (PoseStamped, "ee_pose")
        self._states = self.create_publisher(kind, topic, 10)
        self._pushes = self.create_publisher(WrenchStamped, "pushes", 10)
        if self._scenario.states:
            self.create_subscription(kind, f"sim/{topic}", self._on_state, STATES)
        else:
            self.create_subscription(kind, f"sim/{topic}", self._states.publish, STATES, raw=True)
        self.create_subscription(DiagnosticStatus, STATUS_TOPIC, self._on_status, LATCHED)
        self.create_timer(0.01, self._push)

    def _on_status(self, status: DiagnosticStatus) -> None:
        if status.message == "running":
            self._began = min(self._began, self.seconds())

    def _on_state(self, message: Any) -> None:
        now = self.seconds()
        self._channel.send(
            now, now - self._began, message, len(message.position) if self._joints else 3
        )
        for due, error in self._channel.receive(now):
            self._states.publish(self._corrupted(due, error))

    def _corrupted(self, message: Any, error: Array) -> Any:
        if self._joints:
            message.position = messages.doubles(error + message.position)
            return message
        pose, header = messages.read(message) + np.pad(error, (0, 4)), message.header
        return messages.write(message, pose, header.frame_id, messages.seconds(header.stamp))

    def _push(self) -> None:
        now = self.seconds()
        wrenches = self._scenario.wrenches(now - self._began, self.settings.tip_frame)
        pushing = {link for link, wrench in wrenches.items() if wrench.any()}
        for link in pushing - self._pushing:
            self.get_logger().info(f"pushing {link} with {wrenches[link][:3].tolist()} N")
        for link in pushing | self._pushing:
            self._pushes.publish(messages.write(WrenchStamped(), wrenches[link], link, now))
        self._pushing = pushing


def main() -> int:
    return run(DisturbanceInjector)


if __name__ == "__main__":
    sys.exit(main())
