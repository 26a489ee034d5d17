"""What the two simulators share: the arm that they are given, and how it is driven."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol
from xml.etree import ElementTree

import numpy as np

from stable_motion.arrays import Array
from stable_motion.control.settings import Simulation
from stable_motion.control.tree import Joint, Tree
from stable_motion.errors import StableMotionError

TIME_STEP = 0.001
_SPECK = """<inertial><mass value="1e-4"/>
  <inertia ixx="1e-8" ixy="0" ixz="0" iyy="1e-8" iyz="0" izz="1e-8"/></inertial>"""


class Plant(Protocol):
    """An arm with gravity and no contacts, and a torque-limited spring and damper at each joint.

    Attributes:
        target: Where the springs pull to, held until it is set again.
    """

    target: Array

    @property
    def time(self) -> float: ...

    @property
    def positions(self) -> Array: ...

    @property
    def velocities(self) -> Array: ...

    @property
    def bearing(self) -> Array:
        """The target at which the springs would just bear the arm where it is."""

    def reset(self, positions: Array) -> None:
        """Put the arm at rest, its springs bearing its weight."""

    def push(self, link: str, wrench: Array) -> None:
        """Apply a force and torque, in the root's axes, at a link's centre of mass from now on."""

    def step(self, steps: int) -> None: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class Design:
    """A robot with its root and all but `joints` and their `followers` welded."""

    urdf: str
    joints: tuple[str, ...]
    followers: dict[str, Joint]
    stiffness: Array
    damping: Array
    armature: Array
    effort: Array  # the URDF's torque limits; infinite where it has none
    compensated: bool

    def robot(self, *without: str) -> ElementTree.Element:
        """The URDF, less the parts of its links that are named."""
        robot = ElementTree.fromstring(self.urdf)
        for link in robot.findall("link"):
            _remove(link, without)
        return robot

    @cached_property
    def centres(self) -> dict[str, Array]:
        """Each link's centre of mass, in its own frame."""
        centres = {}
        for link in self.robot().findall("link"):
            origin = link.find("inertial/origin")
            words = "" if origin is None else origin.get("xyz", "")
            centres[link.attrib["name"]] = np.array((words or "0 0 0").split(), float)
        return centres

    def spread(self) -> tuple[Array, Array]:
        """The matrix and offsets that take `joints` to `joints` and then `followers`."""
        count, followers = len(self.joints), self.followers.items()
        rows = [joint.multiplier * np.eye(count)[self.leader_slot(n)] for n, joint in followers]
        offsets = [joint.offset for _, joint in followers]
        return np.vstack([np.eye(count), *rows]), np.append(np.zeros(count), offsets)

    def leader_slot(self, joint: str) -> int:
        return self.joints.index(self.followers[joint].leader if joint in self.followers else joint)


def design(urdf: str, joints: tuple[str, ...], settings: Simulation) -> Design:
    tree = Tree(urdf)
    rows = [tree.model.joints[tree.model.getJointId(name)].idx_v for name in joints]
    followers = {
        name: joint
        for name, joint in tree.joints.items()
        if joint.leader in joints and name not in joints
    }
    robot = ElementTree.fromstring(urdf)
    # A user's URDF may load plugins that would command the same joints.
    _remove(robot, ("mujoco", "gazebo", "ros2_control", "transmission"))
    for joint in robot.findall("joint"):
        _remove(joint, ("mimic", "safety_controller"))
        if joint.get("name") not in (*joints, *followers):
            joint.set("type", "fixed")
    # Neither simulator can move a link without mass, and Gazebo cannot merge two.
    for link in robot.findall("link"):
        mass = link.find("inertial/mass")
        if link.get("name") != "world" and (mass is None or not float(mass.get("value", 0.0))):
            _remove(link, ("inertial",))
            link.append(ElementTree.fromstring(_SPECK))

    def each(name: str) -> Array:
        values = np.ravel(getattr(settings, name))
        if len(values) not in (1, len(joints)):
            raise StableMotionError(
                f"The robot file's `{name}` has {len(values)} numbers; give one, or one for each "
                f"of the {len(joints)} joints."
            )
        return np.resize(values, len(joints))

    return Design(
        ElementTree.tostring(robot, encoding="unicode"),
        joints,
        followers,
        each("stiffness"),
        each("damping"),
        each("armature"),
        np.array([effort or np.inf for effort in tree.model.effortLimit[rows]]),
        settings.compensated,
    )


def _remove(parent: ElementTree.Element, tags: tuple[str, ...]) -> None:
    for child in [child for child in parent if child.tag in tags]:
        parent.remove(child)
