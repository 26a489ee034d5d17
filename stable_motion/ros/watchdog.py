"""The node that stops the arm when velocity commands cease. `control.watchdog` decides."""

import sys
import time
from typing import Any

from std_msgs.msg import UInt32

from stable_motion.control.settings import Settings
from stable_motion.control.watchdog import Watchdog
from stable_motion.errors import StableMotionError
from stable_motion.ros import messages
from stable_motion.ros.listeners import REACH_TOPIC, WATCHDOG, Listeners
from stable_motion.ros.node import STATES, STEADY, ConfiguredNode, run

_PERIOD = 0.005


class WatchdogNode(ConfiguredNode[Settings]):
    def __init__(self) -> None:
        super().__init__(WATCHDOG, Settings)
        settings = self.settings
        if settings.commands_position:
            raise StableMotionError(
                f"`command` is {settings.command}; only joint_velocity and twist need a watchdog."
            )
        self._watchdog = Watchdog(settings.rate)
        self._message: Any = None
        self._told = False
        kind = messages.COMMAND_TYPES[settings.command]
        self._commands = self.create_publisher(kind, settings.command_topic, 1)
        self.create_subscription(kind, settings.command_topic, self._on_command, STATES)
        self.create_timer(_PERIOD, self._tick, clock=STEADY)
        self._listeners = Listeners(self, self._commands, settings, settings.base_frame)
        self._reach = self.create_publisher(UInt32, REACH_TOPIC, 1)
        self.create_timer(0.1, self._report, clock=STEADY)

    @property
    def needed(self) -> bool:
        """When the generator dies, the launch tells everything else to end, this node too."""
        return self._watchdog.guarding

    def _now(self) -> float:
        return self.seconds() if self.sim_time else time.monotonic()

    def _on_command(self, message: Any) -> None:
        self._message = message
        self._watchdog.hear(self._now(), messages.read(message))

    def _report(self) -> None:
        listeners = self._listeners
        self._reach.publish(UInt32(data=0 if listeners.objection() else listeners.count))

    def _tick(self) -> None:
        velocity = self._watchdog.tick(self._now())
        if velocity is not None:
            frame = self._message.header.frame_id if self.settings.command == "twist" else ""
            self._commands.publish(messages.write(self._message, velocity, frame, self.seconds()))
        stopped = velocity is not None and not velocity.any()
        if stopped and not self._told:
            self.get_logger().error("The commands ceased while the arm moved; stopped it.")
        self._told = stopped


def main() -> int:
    return run(WatchdogNode)


if __name__ == "__main__":
    sys.exit(main())
