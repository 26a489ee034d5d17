"""Play a scenario: publish its pushes and obstacles, and pass signals on through its faults."""

import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, WrenchStamped
from sensor_msgs.msg import JointState
from visualization_msgs.msg import MarkerArray

from stable_motion.control.tree import Tree
from stable_motion.control.urdf import read_urdf
from stable_motion.ros import messages
from stable_motion.ros.arguments import behind_injector
from stable_motion.ros.node import LATCHED, STATES, ConfiguredNode, run
from stable_motion.ros.obstacle_markers import write_markers
from stable_motion.ros.scene import STATUS_TOPIC, SceneSettings
from stable_motion.sim.disturbances import Channel, Fault, read_scenario

_PERIOD = 0.01
_SIGHTING_PERIOD = 1.0 / 30.0


class Relay:
    """Republishes one kind of message through faults."""

    def __init__(self, publisher: Any, faults: Sequence[Fault], seed: int) -> None:
        self._publisher = publisher
        self._channel: Channel[Any] = Channel(faults, seed)
        self.last: tuple[float, Any] | None = None

    def pass_on(self, now: float, time: float, message: Any) -> None:
        self.last = now, message
        values, framed = messages.read(message), isinstance(message, messages.CARTESIAN)
        count = 3 if framed else len(values)
        self._channel.send(now, time, (message, values[count:]), values[:count])
        for (due, rest), spoilt, sent in self._channel.receive(now):
            frame = due.header.frame_id if framed else ""
            clean = messages.read(due)
            self._publisher.publish(messages.write(due, np.append(spoilt, rest), frame, sent))
            messages.write(due, clean, frame, sent)  # it may be sent again


class DisturbanceInjector(ConfiguredNode[SceneSettings]):
    """The scenario plays once, from the moment the generator first reports `running`."""

    def __init__(self) -> None:
        super().__init__("disturbance_injector", SceneSettings)
        settings = self.settings
        self._scenario = scenario = read_scenario(settings.disturbance)
        self._began = math.inf
        self._pushing: set[str] = set()
        self._pushes = self.create_publisher(WrenchStamped, "pushes", 10)
        self._commands: Relay | None = None

        kind = JointState if settings.state == "joint_states" else PoseStamped
        topic = settings.states_from
        if scenario.states:
            self._relay(kind, behind_injector(topic), topic, scenario.states, scenario.seed)
        else:
            states = self.create_publisher(kind, topic, 10)
            self.create_subscription(kind, behind_injector(topic), states.publish, STATES, raw=True)
        if scenario.commands:
            kind, topic = messages.COMMAND_TYPES[settings.command], settings.command_topic
            self._commands = self._relay(
                kind, topic, behind_injector(topic), scenario.commands, scenario.seed + 1
            )
        self.create_subscription(DiagnosticStatus, STATUS_TOPIC, self._on_status, LATCHED)
        self.create_timer(_PERIOD, self._tick)
        if scenario.obstacles:
            self._frame = settings.base_frame or Tree(read_urdf(settings)).root
            self._obstacles = self.create_publisher(MarkerArray, "motion_generator/obstacles", 10)
            self.create_timer(_SIGHTING_PERIOD, self._show)

    def _show(self) -> None:
        time = self.seconds() - self._began
        self._obstacles.publish(write_markers(self._scenario.sightings(time, self._frame)))

    def _relay(self, kind: Any, source: str, to: str, faults: Sequence[Fault], seed: int) -> Relay:
        relay = Relay(self.create_publisher(kind, to, 10), faults, seed)

        def on_message(message: Any) -> None:
            now = self.seconds()
            relay.pass_on(now, now - self._began, message)

        self.create_subscription(kind, source, on_message, STATES)
        return relay

    def _on_status(self, status: DiagnosticStatus) -> None:
        if status.message == "running":
            self._began = min(self._began, self.seconds())

    def _tick(self) -> None:
        now, commands = self.seconds(), self._commands
        # A fault comes and goes on a held command too.
        if commands and commands.last and now - commands.last[0] > _PERIOD:
            commands.pass_on(now, now - self._began, commands.last[1])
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
