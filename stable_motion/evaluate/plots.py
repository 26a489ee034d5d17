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
from stable_motion.evaluate.audit import reproduce, sweep
from stable_motion.files import PathLike, write_atomically
from stable_motion.model import Model
from stable_motion.policy import Policy

_FORMATS = ("png", "svg", "pdf")
_TAUGHT: dict[str, Any] = {"color": "0.45", "linewidth": 1.2, "linestyle": ":", "label": "taught"}
_LEARNED: dict[str, Any] = {"color": "tab:red", "linewidth": 1.3, "label": "reproduced"}
_GOAL: dict[str, Any] = {"marker": "*", "color": "k", "ms": 13, "ls": "", "label": "goal"}
_DRAWN: dict[str, Any] = {"linewidth": 0.7, "alpha": 0.3, "label": "with a seed"}
_COLOURS = (
    "tab:red",
    "tab:green",
    "tab:purple",
    "tab:orange",
    "tab:brown",
    "tab:pink",
    "tab:olive",
)
_DRAWS = 12
_MOST_PANELS = 24  # of columns; those that move most are drawn

Layer = tuple[Sequence[Array], dict[str, Any]]
"""Paths, and their line style."""


def plot_model(model: Model) -> Figure:
    """Demonstrations and reproductions by route; in the plane, each route's field over V."""
    routes = [_layers(model, route) for route in range(model.routes)]
    layers = [layer for each in routes for layer in each]
    names = _axis_names(model)
    goal = model.geometry.readable(np.zeros(len(names)))
    moves = np.ptp(np.vstack(model.taught_paths), axis=0)
    shown = np.sort(np.argsort(-moves)[:_MOST_PANELS])
    flat = len(names) == 2
    views = [(0, 1), (0, 2), (1, 2)] if names[:3] == ["x", "y", "z"] else []
    count = len(routes) if flat else len(views) + len(shown)
    rows, columns = -(-count // 3), min(count, 3)
    size = (2 + 5.5 * columns, 1.5 + 5.5 * rows) if flat else (12, 0.6 + 3.2 * rows)
    figure = Figure(figsize=size, layout="constrained")
    panels = (figure.add_subplot(rows, columns, index + 1) for index in range(count))
    if flat:
        for route, axes in enumerate(panels):
            if not model.has_progress:  # with it, the field in the plane keeps changing
                _field(axes, model, route)
            _view(axes, (0, 1), names, routes[route], goal)
    for pair, axes in zip(views, panels, strict=False):
        _view(axes, pair, names, layers, goal)
    for column, axes in zip(shown, panels, strict=False):
        for paths, style in layers:
            for path in paths:
                length = arc_length(path * model.geometry.weights)
                axes.plot(100 * length / max(length[-1], 1e-300), path[:, column], **style)
        axes.set_xlabel("% of the path")
        axes.set_ylabel(names[column], parse_math=False)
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


def plot_stress(
    errors: Array, allowed: dict[str, float], loads: dict[str, list[float]], title: str
) -> Figure:
    """A histogram for each column of final errors, and each episode's peak loads."""
    figure = Figure(figsize=(13, 4.5), layout="constrained")
    *panels, last = figure.subplots(1, len(allowed) + 1)
    for axes, values, (name, most) in zip(panels, errors.T, allowed.items(), strict=True):
        axes.hist(values, bins=40, range=(0.0, values.max(initial=1.1 * most)), color="steelblue")
        axes.axvline(most, color="tab:red", label="allowed")
        axes.set(xlabel=f"final error ({name})", ylabel="episodes")
    for row, values in enumerate(loads.values()):
        spread = np.linspace(-0.3, 0.3, len(values))
        last.scatter(values, row + spread, s=4, color="steelblue", alpha=0.5)
    last.axvline(1.0, color="tab:red", label="allowed")
    last.set_yticks(range(len(loads)), list(loads))
    last.set_xlabel("an episode's peak, over its limit")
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


def _layers(model: Model, route: int) -> list[Layer]:
    """One route's demonstrations, some seeds' variations, and its typical motions."""
    taught = np.array(model.taught_paths)[model.variations.routes == route]
    style = _LEARNED | {"color": _COLOURS[route % len(_COLOURS)]}
    if model.routes > 1:
        style["label"] = f"route {route}"
    layers = [(taught, _TAUGHT), (reproduce(model, list(taught)), style)]
    if isinstance(model, Policy):
        layers = [(layers[1][0], style | {"label": "predicted"})]
    if model.varies:
        starts = np.resize(taught[:, 0], (_DRAWS, taught.shape[2]))
        routes, variations = np.full(_DRAWS, route), model.variations
        starts = variations.with_progress(starts, routes)
        drawn = sweep(model, starts, model.max_dt, variations.along(routes, seed=0)).paths
        layers.insert(1, (drawn, style | _DRAWN))
    readable = model.geometry.readable
    return [(list(readable(paths[..., : model.dimension])), style) for paths, style in layers]


def _axis_names(model: Model) -> list[str]:
    if model.geometry.columns:
        return [*model.geometry.columns[:-4], *(f"turn about {axis} (rad)" for axis in "xyz")]
    return model.names or [f"column {index}" for index in range(model.size)]


def _view(
    axes: Axes,
    pair: tuple[int, int],
    names: Sequence[str],
    layers: Sequence[Layer],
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


def _field(axes: Axes, model: Model, route: int) -> None:
    across, up = np.linspace(model.box[0], model.box[1], 120).T
    points = np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)
    variations = model.variations.along(np.full(len(points), route))
    after, values = model.advance(points, 0.01 * model.max_dt, variations)
    flow = (after - points) / norm(after - points).max()
    grid = across + model.goal[0], up + model.goal[1]
    levels = np.unique(np.quantile(values, np.linspace(0.0, 1.0, 16) ** 1.5))
    shades = [str(shade) for shade in np.linspace(1.0, 0.8, len(levels))]
    axes.contourf(*grid, values.reshape(120, 120), levels=levels, colors=shades)
    axes.contour(*grid, values.reshape(120, 120), levels=levels, colors="w", linewidths=0.6)
    u, v = flow.T.reshape(2, 120, 120)
    axes.streamplot(*grid, u, v, color="steelblue", linewidth=0.5)


def _finish(figure: Figure, title: str) -> Figure:
    distinct = {str(line.get_label()): line for axes in figure.axes for line in axes.lines}
    figure.legend(distinct.values(), distinct.keys(), loc="outside lower center", ncols=6)
    figure.suptitle(title, parse_math=False)
    return figure
