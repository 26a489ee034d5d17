"""Build everything once before any node starts, so that a mistake gives one message, not four."""

import os
import sys

from stable_motion.control.controller import Controller
from stable_motion.control.tree import Tree
from stable_motion.control.urdf import read_urdf
from stable_motion.errors import StableMotionError, require
from stable_motion.loading import load
from stable_motion.ros.node import ConfiguredNode, run
from stable_motion.ros.scene import SceneSettings
from stable_motion.sim.disturbances import read_scenario
from stable_motion.sim.gazebo_install import find_gazebo
from stable_motion.sim.robot import simulation_of
from stable_motion.view.port import listen


def check() -> ConfiguredNode[SceneSettings]:
    node = ConfiguredNode("preflight", SceneSettings)
    settings = node.settings
    if settings.sim == "gazebo":
        gazebo = find_gazebo(os.environ)
        if settings.gui:
            gazebo.window()
    else:
        require("sim")
    if settings.view:
        require("view")
        listen(settings.port).close()
    model = load(settings.model)
    urdf = read_urdf(settings)
    if urdf:
        Controller(model, settings, urdf)
    simulation_of(settings)
    if settings.disturbance:
        tree = Tree(urdf)
        for link in read_scenario(settings.disturbance).wrenches(0.0, settings.tip_frame):
            tree.check_link(link)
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
