"""Pictures of a model, and of a run on the arm."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stable_motion.arrays import Array, arc_length, norm
from stable_motion.errors import unknown
from stable_motion.evaluate.audit import sweep
from stable_motion.files import PathLike, write_atomically
from stable_motion.model import Model

_FORMATS = ("png", "svg", "pdf")
_TAUGHT: dict[str, Any] = {"color": "0.45", "linewidth": 1.2, "linestyle": ":", "label": "taught"}
_LEARNED: dict[str, Any] = {"color": "tab:red", "linewidth": 1.3, "label": "reproduced"}
_GOAL: dict[str, Any] = {"marker": "*", "color": "k", "ms": 13, "ls": "", "label": "goal"}


def plot_model(model: Model) -> Figure:
    """Demonstrations and reproductions; in the plane, also the field over V's contours."""
    geometry = model.geometry
    taught = [_readable(model, path) for path in model.taught_paths]
    starts = np.array([path[0] for path in model.taught_paths])
    learned = [_readable(model, path) for path in sweep(model, starts, model.max_dt).paths]
    names = _axis_names(model)
    figure = Figure(layout="constrained")
    if len(geometry.weights) == 2:
        figure.set_size_inches(7.5, 7)
        axes = figure.add_subplot()
        _field(axes, model)
        _view(axes, (0, 1), names, [(taught, _TAUGHT), (learned, _LEARNED)], taught[0][-1])
    else:
        views = [(0, 1), (0, 2), (1, 2)] if names[:3] == ["x", "y", "z"] else []
        rows = -(-(len(views) + len(names)) // 3)
        figure.set_size_inches(12, 3.2 * rows)
        panels = (figure.add_subplot(rows, 3, index + 1) for index in range(3 * rows))
        for pair in views:
            _view(
                next(panels), pair, names, [(taught, _TAUGHT), (learned, _LEARNED)], taught[0][-1]
            )
        for column, name in enumerate(names):
            axes = next(panels)
            for paths, style in ((taught, _TAUGHT), (learned, _LEARNED)):
                for path in paths:
                    length = arc_length(path * geometry.weights)
                    axes.plot(100 * length / max(length[-1], 1e-300), path[:, column], **style)
            axes.set_xlabel("% of the path")
            axes.set_ylabel(name, parse_math=False)
    return _finish(figure, f"{model.metadata.method} in {model.space} space")


def plot_run(taught: Sequence[Array], travelled: Array, goal: Array, title: str) -> Figure:
    """The hand's taught and travelled (n, 3) paths, from above, the side and the front."""
    figure = Figure(figsize=(13, 4.8), layout="constrained")
    layers = [(taught, _TAUGHT), ([travelled], _LEARNED | {"label": "travelled", "linewidth": 2})]
    for index, pair in enumerate([(0, 1), (0, 2), (1, 2)]):
        axes = figure.add_subplot(1, 3, index + 1)
        _view(axes, pair, ["x (m)", "y (m)", "z (m)"], layers, goal)
        axes.plot(*travelled[0, list(pair)], "o", color="tab:red", label="start")
    return _finish(figure, title)


def picture_format(path: PathLike) -> str:
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in _FORMATS:
        raise unknown("picture suffix", suffix, _FORMATS)
    return suffix


def save(figure: Figure, path: PathLike) -> None:
    picture = io.BytesIO()
    figure.savefig(picture, format=picture_format(path), dpi=100)
    write_atomically(path, picture.getvalue())


def _readable(model: Model, points: Array) -> Array:
    """Chart points in the user's units: as recorded, but orientations as turns from the goal."""
    offset = model.goal if not model.geometry.columns else np.append(model.goal[:-4], np.zeros(3))
    return points / model.geometry.weights + offset


def _axis_names(model: Model) -> list[str]:
    if model.geometry.columns:
        return [*model.geometry.columns[:-4], *(f"turn about {axis} (rad)" for axis in "xyz")]
    return model.names or [f"column {index}" for index in range(model.size)]


def _view(
    axes: Axes,
    pair: tuple[int, int],
    names: Sequence[str],
    layers: Sequence[tuple[Sequence[Array], dict[str, Any]]],
    goal: Array,
) -> None:
    across, up = pair
    for paths, style in layers:
        for path in paths:
            axes.plot(path[:, across], path[:, up], **style)
    axes.plot(goal[across], goal[up], **_GOAL)
    axes.set_xlabel(names[across], parse_math=False)
    axes.set_ylabel(names[up], parse_math=False)
    axes.set_aspect("equal", adjustable="box" if axes.collections else "datalim")


def _field(axes: Axes, model: Model) -> None:
    across, up = np.linspace(*model.metadata.box, 120).T
    points = np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)
    after, values = model.advance(points, 0.01 * model.max_dt)
    flow = (after - points) / norm(after - points).max()
    grid = across + model.goal[0], up + model.goal[1]
    levels = np.unique(np.quantile(values, np.linspace(0.0, 1.0, 16) ** 1.5))
    shades = [str(shade) for shade in np.linspace(1.0, 0.8, len(levels))]
    axes.contourf(*grid, values.reshape(120, 120), levels=levels, colors=shades)
    axes.contour(*grid, values.reshape(120, 120), levels=levels, colors="w", linewidths=0.6)
    u, v = flow.T.reshape(2, 120, 120)
    axes.streamplot(*grid, u, v, color="steelblue", linewidth=0.5)


def _finish(figure: Figure, title: str) -> Figure:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    distinct = dict(zip(labels, handles, strict=True))
    figure.legend(distinct.values(), distinct.keys(), loc="outside lower center", ncols=4)
    figure.suptitle(title, parse_math=False)
    return figure
