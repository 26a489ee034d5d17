"""The base of the nodes that show a run. They listen, in processes that yield to the generator."""

import os
import time
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, WrenchStamped
from nav_msgs.msg import Path
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from stable_motion.control.poses import checked_pose, parse_pose
from stable_motion.control.urdf import read_urdf
from stable_motion.errors import StableMotionError
from stable_motion.ros import messages
from stable_motion.ros.node import LATCHED, STATES, ConfiguredNode, run
from stable_motion.ros.obstacle_markers import read_markers
from stable_motion.ros.scene import GENERATOR, STATUS_TOPIC, SceneSettings
from stable_motion.sim.robot import simulation_of
from stable_motion.view.sight import Sight
from stable_motion.view.solids import prop

_NICENESS = 10


class Observer(ConfiguredNode[SceneSettings]):
    """Attributes: `sight`, which it feeds."""

    def __init__(self, name: str) -> None:
        super().__init__(name, SceneSettings)
        settings, listen = self.settings, self.create_subscription
        self.sight = Sight(settings)
        if urdf := read_urdf(settings):
            self.sight.set_urdf(urdf)
            if settings.sim != "none":
                self.sight.body += map(prop, simulation_of(settings)[1].props)
        else:
            listen(String, "robot_description", self._on_urdf, LATCHED)
        joints = settings.states_from
        if settings.state == "pose":
            joints, self._tool = "joint_states", parse_pose(settings.tool, "tool")
            listen(PoseStamped, settings.states_from, self._on_pose, STATES)
        listen(JointState, joints, self._on_joints, STATES)
        listen(DiagnosticStatus, STATUS_TOPIC, self._on_status, LATCHED)
        listen(Path, f"{GENERATOR}/path", self._on_path, LATCHED)
        listen(MarkerArray, f"{GENERATOR}/obstacles", self._on_obstacles, 100)
        listen(WrenchStamped, "pushes", self._on_push, STATES)

    def _on_urdf(self, message: String) -> None:
        if self.sight.tree is None:
            self.sight.set_urdf(message.data)

    def _on_joints(self, message: JointState) -> None:
        self.sight.see_joints(time.monotonic(), message.name, message.position)

    def _on_pose(self, message: PoseStamped) -> None:
        with suppress(StableMotionError):  # the generator's status says what is wrong with it
            pose = checked_pose(messages.read(message)) * self._tool
            self.sight.see_hand(time.monotonic(), message.header.frame_id, pose)

    def _on_status(self, status: DiagnosticStatus) -> None:
        values = {pair.key: pair.value for pair in status.values}
        self.sight.see_status(time.monotonic(), status.message, values)

    def _on_path(self, path: Path) -> None:
        points = [messages.read(pose)[:3] for pose in path.poses]
        self.sight.planned = [np.array(points)] if points else []

    def _on_push(self, message: WrenchStamped) -> None:
        if np.isfinite(force := messages.read(message)[:3]).all():
            self.sight.see_push(time.monotonic(), message.header.frame_id, force)

    def _on_obstacles(self, message: MarkerArray) -> None:
        read_markers(message, self.sight.sightings, time.monotonic(), self.sight.every_joint)


def run_meekly(make_node: Callable[[], Observer]) -> int:
    """Nice, but not SCHED_IDLE: on a busy machine the page must still answer its Stop button."""
    for thread in map(int, os.listdir("/proc/self/task")):  # later ones inherit it
        with suppress(OSError):  # it has ended, or is nicer already
            os.setpriority(os.PRIO_PROCESS, thread, _NICENESS)
    return run(make_node)
