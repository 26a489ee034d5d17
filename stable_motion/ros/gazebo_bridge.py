"""The simulated arm in Gazebo, whose time it publishes."""

import sys

from rosgraph_msgs.msg import Clock

from stable_motion.control.urdf import resolve
from stable_motion.ros import messages
from stable_motion.ros.node import run
from stable_motion.ros.simulator import Simulator
from stable_motion.sim.gazebo_arm import GazeboArm
from stable_motion.sim.plant import Design


class GazeboBridge(Simulator):
    """On a busy machine its time slows down, so the generator misses no more ticks than it must."""

    catch_up = 2

    def __init__(self) -> None:
        super().__init__("gazebo_bridge", self._start)
        self._clock_message, self._times = Clock(), self.create_publisher(Clock, "/clock", 1)

    def seconds(self) -> float:
        return self.robot.arm.time

    def stepped(self) -> bool:
        messages.set_time(self._clock_message.clock, self.seconds())
        self._times.publish(self._clock_message)
        return self._arm.visible  # so that the motion does not begin before anyone can see it

    def _start(self, design: Design) -> GazeboArm:
        meshes = resolve(self.settings.urdf).absolute().parent if self.settings.gui else None
        self._arm = arm = GazeboArm(design, meshes)
        self.get_logger().info(f"For `gz`: export GZ_IP=127.0.0.1 GZ_PARTITION={arm.partition}")
        return arm


def main() -> int:
    return run(GazeboBridge)


if __name__ == "__main__":
    sys.exit(main())
