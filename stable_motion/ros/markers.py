"""What is drawn, as RViz's markers."""

import numpy as np
import pinocchio as pin
from geometry_msgs.msg import Point, PoseStamped
from visualization_msgs.msg import Marker

from stable_motion.arrays import Array
from stable_motion.ros import messages
from stable_motion.view.solids import UNPAINTED, Colour, Solid

Key = tuple[str, int]  # namespace and id
_TYPES = {
    "sphere": Marker.SPHERE,
    "box": Marker.CUBE,
    "cylinder": Marker.CYLINDER,
    "mesh": Marker.MESH_RESOURCE,
}


def solid(key: Key, shape: Solid) -> Marker:
    marker = _marker(key, shape.frame, _TYPES[shape.kind], shape.size, shape.colour or UNPAINTED)
    marker.pose = messages.write(PoseStamped(), pin.SE3ToXYZQUAT(shape.pose), "", 0.0).pose
    if shape.file:
        marker.mesh_resource = f"file://{shape.file}"
        marker.mesh_use_embedded_materials = shape.colour is None
    return marker


def line(key: Key, frame: str, points: Array, colour: Colour, width: float) -> Marker:
    marker = _marker(key, frame, Marker.LINE_STRIP, (width, 0.0, 0.0), colour)
    marker.points = _points(points)
    return marker


def arrow(key: Key, frame: str, ends: Array, colour: Colour) -> Marker:
    marker = _marker(key, frame, Marker.ARROW, (0.016, 0.044, 0.05), colour)
    marker.points = _points(ends)
    return marker


def removal(key: Key) -> Marker:
    return Marker(ns=key[0], id=key[1], action=Marker.DELETE)


def _marker(key: Key, frame: str, kind: int, size: tuple[float, ...], colour: Colour) -> Marker:
    """Its stamp stays 0, which means the latest, on any clock."""
    marker = Marker(ns=key[0], id=key[1], type=kind)
    marker.header.frame_id = frame
    marker.scale.x, marker.scale.y, marker.scale.z = map(float, size)
    paint = marker.color
    paint.r, paint.g, paint.b, paint.a = np.divide([*colour, 255], 255).tolist()
    return marker


def _points(points: Array) -> list[Point]:
    return [Point(x=x, y=y, z=z) for x, y, z in points.tolist()]
