"""A set of columns that could be the motion."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from stable_motion.demos.headings import Heading


@dataclass(frozen=True)
class Candidate:
    """Joints, or a position, an orientation or both.

    Attributes:
        form: Of the `turn` columns: `xyzw`, `wxyz`, `rotvec`, `matrix`, Euler axes, or empty.
        lettered: Whether those are three angles about x, y and z, in this order.
        vague: Whether nothing in their names says that `joints` are joints.
        flaw: Why the columns make no whole orientation.
    """

    position: Sequence[Heading] = ()
    turn: Sequence[Heading] = ()
    form: str = ""
    lettered: bool = False
    joints: Sequence[Heading] = ()
    vague: bool = False
    flaw: str = ""

    @property
    def headings(self) -> list[Heading]:
        return [*self.position, *self.turn, *self.joints]

    @property
    def kind(self) -> str:
        if self.joints:
            return "joints"
        return "position" if not self.turn else "pose" if self.position else "rotation"

    @property
    def topic(self) -> str:
        """Of a PlotJuggler export."""
        first = self.headings[0].text
        ends = r"/[^/]+/position|(/pose|/transform)*/(position|translation|orientation|rotation)/\w"
        return re.sub(rf"(?i)({ends}|/[^/]*)$", "", first) if first.startswith("/") else ""
