"""How to read recordings where their names do not settle it. The command line is made from this."""

import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any

from stable_motion.errors import StableMotionError, unknown

SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0, "h": 3600.0, "days": 86400.0}
METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}
RADIANS = {"rad": 1.0, "deg": math.pi / 180.0}
_SPACES = ("pose", "position", "rotation", "joints", "euclidean", "torus")


def _option(default: Any, metavar: str | None, text: str, choices: Any = None) -> Any:
    return field(default=default, metadata={"metavar": metavar, "help": text, "choices": choices})


@dataclass(frozen=True)
class Reading:
    """Keyword arguments of `read_demos`. An empty one leaves the matter to the recordings."""

    space: str = _option("", None, "what to learn; torus is for continuous joints", _SPACES)
    topic: str = _option("", "NAME", "of a bag or a PlotJuggler export")
    joints: tuple[str, ...] = _option((), "A,B,...", "the joints to learn; * matches anything")
    columns: tuple[str, ...] = _option(
        (),
        "A,B,...",
        "the columns to take, by name or by number from 1, with NAME=COLUMN to rename one; for a "
        "file without a header, a name for each column, with _ to skip one",
    )
    time: str = _option(
        "", "COLUMN", "the clock, if there are several; in a bag, stamp or received"
    )
    rate: float = _option(0.0, "HZ", "samples a second, in place of a clock")
    time_unit: str = _option("", None, "of a clock that names none", SECONDS)
    length_unit: str = _option("", None, "of lengths that name none", METRES)
    angle_unit: str = _option("", None, "of angles that name none", RADIANS)
    quaternion: str = _option("", None, "the order of a numbered quaternion", ("xyzw", "wxyz"))
    euler: str = _option(
        "",
        "AXES",
        "the order of three angles' turns: xyz and the like for fixed axes, ZYX and the like for "
        "moving ones, or rotvec for a rotation vector",
    )
    urdf: str = _option("", "FILE", "turns joints into poses of --tip-frame")
    base_frame: str = _option("", "LINK", "of the poses; with --urdf the default is the root")
    tip_frame: str = _option("", "LINK", "of the poses; the node then refuses to take another")

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "Reading":
        known = {option.name: option for option in fields(cls)}
        values = {}
        for name, value in given.items():
            if name not in known:
                raise unknown("option", name, known)
            if value is not None:
                values[name] = value = _typed(name, value, known[name].default)
                choices = known[name].metadata["choices"]
                if value and choices and value not in choices:
                    raise unknown(name, value, choices)
        return cls(**values)

    def __post_init__(self) -> None:
        sequence = re.fullmatch(r"(?!.*(.)\1)([xyz]{3}|[XYZ]{3})|rotvec|", self.euler)
        if not sequence:
            raise StableMotionError(
                f"--euler is {self.euler!r}; give three axes, such as xyz (fixed) or ZYX (moving), "
                "or rotvec."
            )
        if self.urdf and not self.tip_frame:
            raise StableMotionError("--urdf needs --tip-frame, the link whose pose is learned.")
        if self.urdf and self.space in ("joints", "torus"):
            raise StableMotionError(f"--urdf makes poses; leave it or --space {self.space} out.")


def _typed(name: str, value: Any, default: Any) -> Any:
    if isinstance(default, float):
        if isinstance(value, Real) and 1e-3 <= float(value) <= 1e6:
            return float(value)
        raise StableMotionError(f"--{name} is {value!r}; give 0.001 to 1,000,000 samples a second.")
    if isinstance(default, tuple) and isinstance(value, str | list | tuple):
        words = value.split(",") if isinstance(value, str) else map(str, value)
        return tuple(word.strip() for word in words if word.strip())
    if isinstance(default, str) and isinstance(value, str | int | os.PathLike):
        return str(value)
    raise StableMotionError(f"`{name}` is {value!r:.60}, but should be text.")
