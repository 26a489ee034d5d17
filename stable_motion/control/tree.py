"""A whole URDF: its joints, which of them follow others, and where its frames are."""

from collections.abc import Mapping
from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np
import pinocchio as pin

from stable_motion.errors import StableMotionError, unknown

_MOVABLE = ("revolute", "continuous", "prismatic")


@dataclass(frozen=True)
class Joint:
    """Its position is `multiplier` times `leader`'s, plus `offset`. Most lead themselves."""

    kind: str
    leader: str
    multiplier: float = 1.0
    offset: float = 0.0


class Tree:
    """Attributes: `joints`, the movable ones by name; `model`, with mimic joints as free ones."""

    def __init__(self, urdf: str) -> None:
        try:
            robot = ElementTree.fromstring(urdf)
            if robot.find("joint") is None:
                raise StableMotionError(
                    "The URDF has no joints. If it is a xacro file, expand it first."
                )
            self.model = pin.buildModelFromXML(urdf)
            self.joints = _movable(robot)
        except ElementTree.ParseError as error:
            raise StableMotionError(f"The URDF is not well-formed XML: {error}.") from None
        except ValueError as error:
            raise StableMotionError(f"The URDF is not valid: {error}") from None
        self.links = {f.name: i for i, f in enumerate(self.model.frames) if f.type == pin.BODY}
        self.root = next(iter(self.links))
        self._frames = {f.name: i for i, f in enumerate(self.model.frames) if i} | self.links
        self._data = self.model.createData()

    def __contains__(self, frame: str) -> bool:
        return frame in self._frames

    def between(self, base: str, frame: str) -> list[str]:
        """The leading joints on which one frame's pose in another depends."""
        first, second = (
            {self.model.names[i] for i in self.model.supports[self.frame(name).parentJoint]}
            for name in (base, frame)
        )
        return sorted({self.joints[name].leader for name in (first ^ second) & set(self.joints)})

    def check_link(self, name: str) -> None:
        if name not in self.links:
            raise unknown("link", name, self.links)

    def frame(self, name: str) -> pin.Frame:
        if name not in self._frames:
            raise unknown("frame", name, self.links)
        return self.model.frames[self._frames[name]]

    def pose(self, base: str, frame: str, positions: Mapping[str, float]) -> pin.SE3:
        """Of `frame` in `base`; joints without a position count as 0."""
        model, values = self.model, np.zeros(self.model.nv)
        for name, joint in self.joints.items():
            position = joint.multiplier * positions.get(joint.leader, 0.0) + joint.offset
            values[model.joints[model.getJointId(name)].idx_v] = position
        configuration = pin.integrate(model, pin.neutral(model), values)
        pin.framesForwardKinematics(model, self._data, configuration)
        return self._data.oMf[self._frames[base]].actInv(self._data.oMf[self._frames[frame]])


def _movable(robot: ElementTree.Element) -> dict[str, Joint]:
    elements = {j.attrib["name"]: j for j in robot.findall("joint") if j.get("type") in _MOVABLE}
    joints = {}
    for name, element in elements.items():
        leader, multiplier, offset = name, 1.0, 0.0
        for _ in range(len(elements)):
            mimic = elements[leader].find("mimic")
            if mimic is None or mimic.get("joint") not in elements:
                break
            offset += multiplier * float(mimic.get("offset", 0.0))
            multiplier *= float(mimic.get("multiplier", 1.0))
            leader = mimic.attrib["joint"]
        else:
            raise ValueError(f"the mimic joints around {name} follow each other in a circle.")
        joints[name] = Joint(element.attrib["type"], leader, multiplier, offset)
    return joints


class Frames:
    """Takes poses from any frame of the URDF, if there is one, to the base frame."""

    def __init__(self, base: str, tree: Tree | None) -> None:
        self.base, self.tree = base, tree
        self._fixed: dict[str, pin.SE3] = {}

    def to_base(self, frame: str, pose: pin.SE3, positions: Mapping[str, float]) -> pin.SE3:
        """`positions` are those of the joints that are known. An error continues a sentence."""
        if frame == self.base:
            return pose
        if frame in self._fixed:
            return self._fixed[frame] * pose
        if self.tree is None or self.base not in self.tree:
            raise StableMotionError(
                f"is in frame {frame!r}, and must be in `base_frame` {self.base!r}"
            )
        if frame not in self.tree:
            raise StableMotionError(
                f"is in frame {frame!r}, which is not in the URDF; "
                f"use {self.base!r} or another of its links"
            )
        joints = self.tree.between(self.base, frame)
        if missing := [name for name in joints if name not in positions]:
            raise StableMotionError(
                f"is in frame {frame!r}, which moves with {', '.join(missing)}, of which there is "
                f"no fresh state; use {self.base!r}"
            )
        placement = self.tree.pose(self.base, frame, positions)
        if not joints:
            self._fixed[frame] = placement
        return placement * pose
