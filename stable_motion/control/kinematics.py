"""The controlled joints of a URDF: their limits, and the tool's pose and Jacobian."""

from xml.etree import ElementTree

import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array
from stable_motion.control.poses import parse_pose
from stable_motion.control.settings import Settings
from stable_motion.errors import StableMotionError, unknown

_MOVABLE = ("revolute", "continuous", "prismatic")


class Arm:
    """Joint vectors are in the order of `settings.joints`; the URDF's other joints count as 0.

    Attributes:
        lower, upper, max_speed: The URDF's limits, infinite where it has none.
        continuous: Which joints turn without end.
        assumed: The other joints between base and tip, on which the tool's pose depends too.
    """

    def __init__(self, urdf: str, settings: Settings) -> None:
        kinds = _joint_kinds(urdf)
        movable = [name for name, kind in kinds.items() if kind in _MOVABLE]
        for name in settings.joints:
            if name not in movable:
                raise unknown("joint", name, movable)
        try:
            full = pin.buildModelFromXML(urdf)
        except ValueError as error:
            raise StableMotionError(f"The URDF is not valid: {error}") from None
        locked = [i for i in range(1, full.njoints) if full.names[i] not in settings.joints]
        self._model = model = pin.buildReducedModel(full, locked, pin.neutral(full))
        joints = [model.joints[model.getJointId(name)] for name in settings.joints]
        self._columns = np.array([joint.idx_v for joint in joints])
        self._tree_order = np.argsort(self._columns)
        self._neutral = pin.neutral(model)

        self.continuous = np.array([kinds[name] == "continuous" for name in settings.joints])
        rows = [joint.idx_q for joint in joints]
        self.lower = np.where(self.continuous, -np.inf, model.lowerPositionLimit[rows])
        self.upper = np.where(self.continuous, np.inf, model.upperPositionLimit[rows])
        speeds = model.velocityLimit[self._columns]
        self.max_speed = np.where(speeds > 0.0, speeds, np.inf)

        self.base_frame = settings.base_frame or model.frames[1].name
        base = self._frame(self.base_frame)
        if base.parentJoint != 0:
            raise StableMotionError(
                f"`base_frame` {self.base_frame!r} is moved by the controlled joints. "
                f"Choose one above them, such as {model.frames[1].name!r}."
            )
        # Re-root the tree, so that Pinocchio's world is the base frame.
        for index in range(1, model.njoints):
            if model.parents[index] == 0:
                model.jointPlacements[index] = base.placement.actInv(model.jointPlacements[index])
        self._tool = self._add_tool(settings) if settings.tip_frame else None
        self._data = model.createData()
        ends = (self.base_frame, settings.tip_frame or self.base_frame)
        above_base, above_tip = (_joints_above(full, name) for name in ends)
        self.assumed = (above_base ^ above_tip) - set(settings.joints)

    @property
    def has_tip(self) -> bool:
        return self._tool is not None

    def tool(self, q: Array) -> tuple[pin.SE3, Array]:
        """The tool's pose, and the (6, n) Jacobian of its linear and angular velocity."""
        model, data = self._model, self._data
        configuration = pin.integrate(model, self._neutral, q[self._tree_order])
        jacobian = pin.computeFrameJacobian(
            model, data, configuration, self._tool, pin.LOCAL_WORLD_ALIGNED
        )
        pose = pin.updateFramePlacement(model, data, self._tool)
        return pose, jacobian.reshape(6, -1).take(self._columns, axis=1)

    def _frame(self, name: str) -> pin.Frame:
        for frame in reversed(self._model.frames.tolist()):
            if frame.name == name:
                return frame.copy()
        links = [frame.name for frame in self._model.frames if frame.type == pin.BODY]
        raise unknown("frame", name, links)

    def _add_tool(self, settings: Settings) -> int:
        tip = self._frame(settings.tip_frame)
        if tip.parentJoint == 0:
            raise StableMotionError(
                f"None of `joints` moves `tip_frame` {settings.tip_frame!r}. "
                "Name a link at the end of the controlled arm."
            )
        placement = tip.placement * parse_pose(settings.tool, "tool")
        frame = pin.Frame("stable_motion_tool", tip.parentJoint, 0, placement, pin.OP_FRAME)
        return int(self._model.addFrame(frame))


def _joints_above(model: pin.Model, frame: str) -> set[str]:
    parent = next(each.parentJoint for each in model.frames if each.name == frame)
    return {model.names[index] for index in model.supports[parent]}


def _joint_kinds(urdf: str) -> dict[str, str]:
    try:
        robot = ElementTree.fromstring(urdf)
    except ElementTree.ParseError as error:
        raise StableMotionError(f"The URDF is not well-formed XML: {error}.") from None
    kinds = {joint.get("name", ""): joint.get("type", "") for joint in robot.findall("joint")}
    if not kinds:
        raise StableMotionError("The URDF has no joints. If it is a xacro file, expand it first.")
    return kinds
