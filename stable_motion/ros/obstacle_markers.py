"""Obstacles as RViz's markers, which are known by namespace and id."""

from collections.abc import Mapping

import numpy as np
from geometry_msgs.msg import PoseStamped
from visualization_msgs.msg import Marker, MarkerArray

from stable_motion.control.obstacles import Obstacles, Sighting
from stable_motion.ros import messages

_TYPES = {"sphere": Marker.SPHERE, "box": Marker.CUBE, "cylinder": Marker.CYLINDER}
_SHAPES = {kind: shape for shape, kind in _TYPES.items()}
_ANNOTATIONS = (Marker.TEXT_VIEW_FACING, Marker.ARROW)


def read_markers(
    array: MarkerArray, obstacles: Obstacles, now: float, joints: Mapping[str, float]
) -> None:
    for marker in array.markers:
        name = f"{marker.ns}/{marker.id}"
        if marker.action == Marker.DELETEALL:
            obstacles.clear(f"{marker.ns}/" if marker.ns else "")
        elif marker.action == Marker.DELETE or marker.type in _ANNOTATIONS:
            obstacles.remove(name)
        else:
            obstacles.put(now, _sighting(name, marker), joints)


def write_markers(sightings: Mapping[str, Sighting | None]) -> MarkerArray:
    """Names are namespace/id. None deletes."""
    array = MarkerArray()
    for name, seen in sightings.items():
        namespace, _, number = name.rpartition("/")
        marker = Marker(ns=namespace, id=int(number), action=Marker.ADD if seen else Marker.DELETE)
        if seen:
            placed = messages.write(PoseStamped(), seen.pose, seen.frame, 0.0)
            marker.header, marker.pose, marker.type = placed.header, placed.pose, _TYPES[seen.shape]
            marker.scale.x, marker.scale.y, marker.scale.z = seen.size.tolist()
            marker.color.r, marker.color.g, marker.color.b, marker.color.a = 0.9, 0.4, 0.1, 0.8
        array.markers.append(marker)
    return array


def _sighting(name: str, marker: Marker) -> Sighting:
    place, turn, scale = marker.pose.position, marker.pose.orientation, marker.scale
    return Sighting(
        name,
        _SHAPES.get(marker.type, f"marker of type {marker.type}"),
        marker.header.frame_id,
        np.array([place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w]),
        np.array([scale.x, scale.y, scale.z]),
        messages.seconds(marker.lifetime),
        marker.frame_locked,
    )
