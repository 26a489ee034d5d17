"""Build everything once before any node starts, so that a mistake gives one message, not four."""

import sys

from stable_motion.control.controller import Controller
from stable_motion.control.urdf import read_urdf
from stable_motion.errors import StableMotionError
from stable_motion.model import load
from stable_motion.ros.node import ConfiguredNode, run
from stable_motion.ros.scene import SceneSettings
from stable_motion.sim.disturbances import read_scenario
from stable_motion.sim.robot import SimulatedRobot


def check() -> ConfiguredNode[SceneSettings]:
    node = ConfiguredNode("preflight", SceneSettings)
    settings = node.settings
    controller = Controller(load(settings.model), settings, read_urdf(settings))
    robot = SimulatedRobot(settings, controller.task)
    if settings.disturbance:
        for link in read_scenario(settings.disturbance).wrenches(0.0, settings.tip_frame):
            robot.arm.link(link)
    if settings.picture:
        from stable_motion.evaluate.plots import picture_format

        picture_format(settings.picture)
        if not settings.tip_frame:
            raise StableMotionError("`picture` shows the path of the hand, so set `tip_frame`.")
    node.exit_code = 0
    return node


def main() -> int:
    return run(check)


if __name__ == "__main__":
    sys.exit(main())
