"""A whole URDF: its joints, which of them follow others, and where its frames are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array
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
    """Attributes:
    joints: The movable ones, by name.
    model: Pinocchio's, with mimic joints as free ones.
    spread: Takes the positions of `leaders` to the model's degrees of freedom, less `offsets`.
    """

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
        self._data, self._neutral = self.model.createData(), pin.neutral(self.model)
        self.leaders = sorted({joint.leader for joint in self.joints.values()})
        self.spread, self.offsets = spread(self.model, self.joints, self.leaders)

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
        model, data = self.model, self._data
        pin.forwardKinematics(model, data, self.configuration(self.values(positions)))
        first, second = (
            pin.updateFramePlacement(model, data, self._frames[name]) for name in (base, frame)
        )
        return first.actInv(second)

    def values(self, positions: Mapping[str, float]) -> Array:
        """One for each of the model's degrees of freedom."""
        return self.spread.dot([positions.get(name, 0.0) for name in self.leaders]) + self.offsets

    def configuration(self, values: Array) -> Array:
        return pin.integrate(self.model, self._neutral, values)  # type: ignore[no-any-return]

    def slides(self, joint: str) -> bool:
        return joint in self.joints and self.joints[joint].kind == "prismatic"

    def limits(self, leader: str) -> tuple[float, float, float]:
        """The range and speed of a joint within which all that follow it keep to theirs."""
        model, lower, upper, speed = self.model, -np.inf, np.inf, np.inf
        for name, joint in self.joints.items():
            if joint.leader != leader or not joint.multiplier:
                continue
            index = model.joints[model.getJointId(name)]
            if joint.kind != "continuous":
                ends = model.lowerPositionLimit[index.idx_q], model.upperPositionLimit[index.idx_q]
                least, most = sorted((end - joint.offset) / joint.multiplier for end in ends)
                lower, upper = max(lower, least), min(upper, most)
            speed = min(speed, (model.velocityLimit[index.idx_v] or np.inf) / abs(joint.multiplier))
        if not lower < upper:
            raise StableMotionError(
                f"The URDF leaves {leader} no range: check `lower` and `upper` of its limit, and "
                "of any joint that mimics it."
            )
        return lower, upper, speed


def spread(
    model: pin.Model, joints: Mapping[str, Joint], leaders: Sequence[str]
) -> tuple[Array, Array]:
    """The matrix and offsets that take the leaders' positions to a model's degrees of freedom."""
    matrix, offsets = np.zeros((model.nv, len(leaders))), np.zeros(model.nv)
    for name, joint in joints.items():
        row = model.joints[model.getJointId(name)].idx_v
        matrix[row, leaders.index(joint.leader)], offsets[row] = joint.multiplier, joint.offset
    return matrix, offsets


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
        self._moved_by: dict[str, list[str]] = {}

    def moves(self, frame: str) -> bool:
        """Whether a frame that `to_base` has taken moves against the base."""
        return bool(self._moved_by.get(frame))

    def bears_base(self, frame: str) -> bool:
        """Whether it is nearer the root, so that it is the base that moves."""
        tree = self.tree
        assert tree
        return len(tree.between(tree.root, frame)) < len(tree.between(tree.root, self.base))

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
        if frame not in self._moved_by:
            self._moved_by[frame] = self.tree.between(self.base, frame)
        joints = self._moved_by[frame]
        if missing := [name for name in joints if name not in positions]:
            raise StableMotionError(
                f"is in frame {frame!r}, which moves with {', '.join(missing)}, of which there is "
                f"no fresh state; use {self.base!r}"
            )
        placement = self.tree.pose(self.base, frame, positions)
        if not joints:
            self._fixed[frame] = placement
        return placement * pose
