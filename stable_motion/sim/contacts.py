"""Ask MuJoCo whether the true arm touched an obstacle or the robot itself."""

from collections.abc import Sequence
from typing import Any

import coal
import mujoco
import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array
from stable_motion.control.body import body_of
from stable_motion.control.kinematics import Arm
from stable_motion.control.obstacles import Sighting
from stable_motion.control.poses import parse_pose
from stable_motion.control.settings import Settings
from stable_motion.sim.mujoco_arm import bare_spec
from stable_motion.sim.robot import SimulatedRobot

_FAR = 0.3  # m; greater distances are not measured
_GEOM = mujoco.mjtGeom
_KINDS = {
    "sphere": _GEOM.mjGEOM_ELLIPSOID,
    "box": _GEOM.mjGEOM_BOX,
    "cylinder": _GEOM.mjGEOM_CYLINDER,
}


class Referee:
    """A model of its own, which is only posed: the arm in motion feels no contact.

    It shares the shapes with the controller, and the choice of links that nest by design. Where
    they are, and whether they touch, is MuJoCo's word.

    Attributes:
        fixed: The shapes that cannot give way.
        palm: The middle of the hand's last shape, in the tool's frame.
    """

    def __init__(self, robot: SimulatedRobot, settings: Settings) -> None:
        arm, design = Arm(robot.kinematics.urdf, settings), robot.design
        self._body = body = body_of(arm, settings)
        self.fixed = sorted(set(range(len(body.shapes))) - set(body.moving))
        last, tip = body.beyond(settings.tip_frame)[-1], body.tree.frame(settings.tip_frame)
        data = body.tree.model.createData()
        pin.forwardKinematics(body.tree.model, data, body.tree.configuration(body.tree.offsets))
        tool = data.oMi[tip.parentJoint] * tip.placement * parse_pose(settings.tool, "tool")
        self.palm = tool.actInv(body.place(data, last).act(body.shapes[last].ball[0]))
        spec = bare_spec(design)
        spec.compiler.discardvisual = False
        for index, shape in enumerate(body.shapes):
            link = spec.worldbody if shape.link == "world" else spec.body(shape.link)
            place = pin.SE3ToXYZQUAT(shape.placement)
            form = _form(spec, shape.geometry, f"shape{index}")
            link.add_geom(name=f"shape{index}", pos=place[:3], quat=np.roll(place[3:], 1), **form)
        for a, b in body.pairs[body.watched(settings.model_copy(update={"self_collision": True}))]:
            spec.add_pair(geomname1=f"shape{a}", geomname2=f"shape{b}")
        for kind, geom in _KINDS.items():
            spec.worldbody.add_geom(name=kind, type=geom, size=[1.0] * 3)
        for geom in spec.geoms:
            geom.contype = geom.conaffinity = 0
        self._model = model = spec.compile()
        self._data = mujoco.MjData(model)
        self._rows = [model.joint(name).qposadr[0] for name in (*design.joints, *design.followers)]
        self._geoms = [model.geom(f"shape{index}").id for index in range(len(body.shapes))]
        self._spread, self._base = design.spread(), robot.kinematics.base_frame

    def pose(self, positions: Array) -> None:
        """Take the positions of the joints that the robot reports."""
        self._data.qpos[self._rows] = self._spread[0].dot(positions) + self._spread[1]
        mujoco.mj_kinematics(self._model, self._data)

    def touching(self) -> str:
        """Two links that touch, if any do."""
        mujoco.mj_collision(self._model, self._data)
        for contact in self._data.contact:
            links = (self._body.shapes[self._geoms.index(geom)].link for geom in contact.geom)
            return " touched ".join(links)
        return ""

    def gap(self, obstacle: Sighting, shapes: Sequence[int] | None = None) -> float:
        """To the nearest of some shapes, by default those that the arm moves."""
        model, data, base = self._model, self._data, self._data.body(self._base)
        geom, half = model.geom(obstacle.shape).id, 0.5 * obstacle.size
        model.geom_size[geom] = [half[0], half[2], 0.0] if obstacle.shape == "cylinder" else half
        pose = pin.SE3(base.xmat.reshape(3, 3), base.xpos) * pin.XYZQUATToSE3(obstacle.pose)
        data.geom_xpos[geom], data.geom_xmat[geom] = pose.translation, pose.rotation.ravel()
        own = [self._geoms[index] for index in (self._body.moving if shapes is None else shapes)]
        gaps = (mujoco.mj_geomDistance(model, data, geom, each, _FAR, None) for each in own)
        return float(min(gaps, default=_FAR))


def _form(spec: mujoco.MjSpec, geometry: Any, name: str) -> dict[str, Any]:
    if isinstance(geometry, coal.Box):
        return {"type": _GEOM.mjGEOM_BOX, "size": geometry.halfSide}
    if isinstance(geometry, coal.Sphere):
        return {"type": _GEOM.mjGEOM_SPHERE, "size": [geometry.radius, 0.0, 0.0]}
    if isinstance(geometry, coal.Cylinder | coal.Capsule):
        kind = _GEOM.mjGEOM_CAPSULE if isinstance(geometry, coal.Capsule) else _GEOM.mjGEOM_CYLINDER
        return {"type": kind, "size": [geometry.radius, geometry.halfLength, 0.0]}
    spec.add_mesh(name=name, uservert=geometry.points().ravel())
    return {"type": _GEOM.mjGEOM_MESH, "meshname": name}
