"""The status in words, and V over time."""

import math
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import viser

from stable_motion.control.placing import moves_hand
from stable_motion.view import solids
from stable_motion.view.sight import Sight

_COLOURS = {
    "running": "#1c7ed6",
    "reached": "#2f9e44",
    "ready": "#2f9e44",
    "stopped": "#495057",
    "fault": "#e03131",
}
_FLAT = (
    np.arange(2.0),
    np.full(2, np.nan),
)  # with fewer than two points, the plot loses its scale for good
_WARNING = "#e8590c"
_LEGEND = {name: colour for name, (colour, _) in solids.PATHS.items()} | {"goal": solids.GOAL}


def paragraph(name: str, text: str, style: str = "") -> str:
    """The one way by which text gets onto the page, where it stays text."""
    return (
        f'<div id="{name}" style="padding:0 .75em .4em;font-size:.8em;overflow-wrap:anywhere;'
        f'white-space:pre-line;{style}">{escape(text)}</div>'
    )


class Panel:
    """Attributes: `note`, the answer to what was last asked on the page."""

    def __init__(self, gui: viser.GuiApi, sight: Sight) -> None:
        self._sight, self.note = sight, ""
        # Of a fixed height: as words come and go, no button may move from under the pointer.
        self._state = gui.add_html("", order=-3)
        series: Any = (
            {"label": "s"},
            {"label": "V", "stroke": _COLOURS["running"], "width": 2, "points": {"show": False}},
        )
        scales: Any = {"x": {"time": False}, "y": {"range": (0.0, None)}}
        self._plot = gui.add_uplot(
            _FLAT,
            series,
            title="V over time (s)",
            scales=scales,
            axes=({"size": 30}, {"size": 46}),
            legend={"show": False},
            height=130,
            padding=(6, 12, 0, 0),
            order=-2,
        )
        dots = (f'<span style="color:rgb{c}">●</span>&nbsp;{name}' for name, c in _LEGEND.items())
        style = "padding:0 1em .6em;font-size:.7em"
        gui.add_html(f'<div style="{style}">{" ".join(dots)}</div>', order=-1)
        self._problems = gui.add_html("", order=1e9)
        self._plotted: Any = None

    def draw(self) -> None:
        sight = self._sight
        colour = _COLOURS.get(sight.state, _WARNING)
        facts, distance = Path(sight.model_name).name, float(sight.values.get("distance", "nan"))
        if sight.state == "running" and math.isfinite(distance) and sight.model:
            way = f"{100 * distance:.1f} cm" if moves_hand(sight.model) else f"{distance:.2f} rad"
            facts += f" · {way} to go"
        warning = f"{sight.settings.states_from} is silent: the picture is old." * sight.stale
        self._state.content = "".join(
            [
                paragraph("state", sight.state, f"color:{colour};font:700 1.3em sans-serif"),
                paragraph("model", facts, "opacity:.65;height:1.9em;overflow:hidden"),
                '<div style="height:3.4em;overflow-y:auto">',
                paragraph("note", warning or self.note, f"color:{_WARNING};padding-bottom:0"),
                paragraph("reason", sight.reason),
                "</div>",
            ]
        )
        problems = sight.problems[-3:]
        self._problems.content = paragraph("problems", "\n".join(problems), f"color:{_WARNING}")
        last = sight.lyapunov[-1] if len(sight.lyapunov) > 1 else None
        if last is not self._plotted:
            self._plotted = last
            self._plot.data = tuple(np.array(sight.lyapunov).T.copy()) if last else _FLAT
