"""What there is to draw of a robot and of its obstacles, and in which colours."""

from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring

import numpy as np
import pinocchio as pin

from stable_motion.control.settings import Prop
from stable_motion.control.shapes import origin_of, vector_of
from stable_motion.control.urdf import resolve
from stable_motion.errors import StableMotionError

Colour = tuple[int, int, int]

TRAIL: Colour = (253, 126, 20)
GOAL: Colour = (47, 178, 88)
PUSH: Colour = (230, 40, 50)
OBSTACLE: Colour = (232, 100, 100)
UNPAINTED: Colour = (190, 190, 195)
_PROP: Colour = (120, 180, 220)
PATHS: dict[str, tuple[Colour, float]] = {
    "taught": ((130, 142, 165), 1.5),
    "planned": ((132, 94, 247), 1.5),
    "predicted": ((34, 139, 230), 3.0),
    "trail": (TRAIL, 4.0),
}
"""The paths that a `Sight` has, with their widths: pixels on the page, millimetres in RViz."""


@dataclass(frozen=True)
class Solid:
    """`size` is the extent along each axis, or a mesh's scale. `pose` is in `frame`."""

    kind: str  # sphere, box, cylinder or mesh
    frame: str
    pose: pin.SE3
    size: tuple[float, ...]
    colour: Colour | None = None
    file: Path | None = None


def prop(given: Prop) -> Solid:
    pose = pin.SE3(np.eye(3), np.array(given.position))
    return Solid(given.shape, given.link, pose, given.size, _PROP)


def visuals(urdf: str, folder: Path) -> tuple[list[Solid], list[str]]:
    """A URDF's visual shapes, and why any are missing. Relative files are taken from `folder`."""
    robot, solids, problems = fromstring(urdf), [], []
    paints = {
        material.get("name"): paint.get("rgba", "")
        for material in robot.iter("material")
        if (paint := material.find("color")) is not None
    }
    for link in robot.findall("link"):
        name = link.attrib["name"]
        for visual in link.findall("visual"):
            try:
                solids += [
                    _solid(name, visual, form, paints, folder)
                    for form in visual.findall("geometry/*")
                ]
            except (StableMotionError, ValueError, KeyError) as error:
                problems.append(f"{name} is not drawn: {error}")
    return solids, problems


def _solid(
    link: str, visual: Element, form: Element, paints: dict[str | None, str], folder: Path
) -> Solid:
    pose, material, colour = origin_of(visual), visual.find("material"), None
    if material is not None:
        own = material.find("color")
        rgba = paints.get(material.get("name")) if own is None else own.get("rgba")
        if rgba:
            red, green, blue = (round(255 * float(word)) for word in rgba.split()[:3])
            colour = red, green, blue
    if form.tag == "mesh":
        file = (folder / resolve(form.attrib["filename"])).absolute()
        if not file.is_file():
            raise StableMotionError(f"there is no file {file}.")
        scale = vector_of(form, "scale", "1 1 1")
        return Solid("mesh", link, pose, tuple(scale.tolist()), colour, file)
    if form.tag == "box":
        return Solid("box", link, pose, tuple(vector_of(form, "size", "").tolist()), colour)
    width = 2.0 * float(form.attrib["radius"])
    if form.tag == "sphere":
        return Solid("sphere", link, pose, (width,) * 3, colour)
    return Solid("cylinder", link, pose, (width, width, float(form.attrib["length"])), colour)
