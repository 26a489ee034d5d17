"""Turn solids into triangles, few enough for a browser that has no GPU."""

import numpy as np
import trimesh

from stable_motion.errors import StableMotionError
from stable_motion.view.solids import UNPAINTED, Colour, Solid

_MOST_FACES = 6000  # of one part; the G1 comes with 290,000 in all


def triangles(solid: Solid) -> list[tuple[trimesh.Trimesh, Colour]]:
    """Its parts in its own frame, each of one colour."""
    if solid.kind == "mesh":
        parts = [(_simplified(part), _colour(part)) for part in _read(solid)]
    elif solid.kind == "box":
        parts = [(trimesh.creation.box(), None)]
    elif solid.kind == "sphere":
        parts = [(trimesh.creation.icosphere(3, 0.5), None)]
    else:
        parts = [(trimesh.creation.cylinder(0.5, 1.0), None)]
    return [(part.apply_scale(solid.size), own or solid.colour or UNPAINTED) for part, own in parts]


def _read(solid: Solid) -> list[trimesh.Trimesh]:
    try:
        scene = trimesh.load_scene(solid.file)
        if scene.units:
            scene = scene.convert_units("meters")
        parts = scene.dump()
    except Exception as error:  # each format's reader has its own
        raise StableMotionError(f"{solid.file} cannot be read: {error}.") from None
    return [part for part in parts if isinstance(part, trimesh.Trimesh) and len(part.faces)]


def _simplified(part: trimesh.Trimesh) -> trimesh.Trimesh:
    mesh = trimesh.Trimesh(part.vertices, part.faces)  # this joins the faces at their corners
    if len(mesh.faces) <= _MOST_FACES:
        return mesh
    return mesh.simplify_quadric_decimation(face_count=_MOST_FACES, aggression=3)


def _colour(part: trimesh.Trimesh) -> Colour | None:
    material = getattr(part.visual, "material", None)
    if material is None:
        return None
    red, green, blue = np.asarray(material.main_color)[:3].tolist()
    return red, green, blue
