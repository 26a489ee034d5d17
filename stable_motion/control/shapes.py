"""The convex shapes of a URDF's links."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, fromstring

import coal
import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array
from stable_motion.control.urdf import resolve
from stable_motion.errors import StableMotionError

_FLAT = 1e-5  # m
_LOADER = coal.MeshLoader(coal.BV_AABB)  # only the hull is kept, and this tree is quickest to build


@dataclass(frozen=True, eq=False)
class Shape:
    link: str
    geometry: Any  # coal's
    placement: pin.SE3  # on the link

    @cached_property
    def ball(self) -> tuple[Array, float]:
        """The centre, in the geometry's frame, and the radius of a ball that holds it."""
        self.geometry.computeLocalAABB()
        return self.geometry.aabb_center.copy(), float(self.geometry.aabb_radius)


@lru_cache(maxsize=8)
def link_shapes(urdf: str, folder: Path) -> tuple[Shape, ...]:
    """Each link's collision shapes, or its visual ones if it has none, as the G1's hands.

    A mesh counts as its convex hull. Relative file names are taken from `folder`.
    """
    shapes = []
    for link in fromstring(urdf).findall("link"):
        name = link.attrib["name"]
        for part in link.findall("collision") or link.findall("visual"):
            try:
                shapes += [
                    Shape(name, _geometry(form, folder), origin_of(part))
                    for form in part.findall("geometry/*")
                ]
            except (StableMotionError, ValueError, KeyError, RuntimeError) as error:
                cause = " ".join(str(error).split("message:")[-1].split()).rstrip(".")
                raise StableMotionError(f"The shape of {name} cannot be read: {cause}.") from None
    return tuple(shapes)


def _geometry(form: Element, folder: Path) -> Any:
    if form.tag == "mesh":
        path = folder / resolve(form.attrib["filename"])
        if not path.is_file():
            raise StableMotionError(f"there is no file {path}")
        mesh = _LOADER.load(str(path), vector_of(form, "scale", "1 1 1"))
        points = np.reshape(mesh.vertices(), (-1, 3))
        if not len(points):
            raise StableMotionError(f"{path} has no triangles")
        if np.linalg.eigvalsh(np.cov(points.T))[0] > _FLAT**2:
            mesh.buildConvexHull(False, "Qt")
            return mesh.convex
        corners = coal.StdVec_Vec3s()  # coal crashes on a flat hull, so this one is thickened
        corners.extend(list((points[:, None] + 5.0 * _FLAT * np.eye(4, 3)).reshape(-1, 3)))
        return coal.Convex.convexHull(corners, False, "Qt")
    if form.tag == "box":
        return coal.Box(vector_of(form, "size", ""))
    radius = float(form.attrib["radius"])
    if form.tag == "sphere":
        return coal.Sphere(radius)
    kind = coal.Capsule if form.tag == "capsule" else coal.Cylinder
    return kind(radius, float(form.attrib["length"]))


def origin_of(part: Element) -> pin.SE3:
    origin = part.find("origin")
    if origin is None:
        return pin.SE3.Identity()
    return pin.SE3(pin.rpy.rpyToMatrix(vector_of(origin, "rpy")), vector_of(origin, "xyz"))


def vector_of(element: Element, name: str, default: str = "0 0 0") -> Array:
    return np.array(element.get(name, default).split(), float).reshape(3)
