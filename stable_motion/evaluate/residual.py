"""How near the goal a model ends when a bounded disturbance is added to its velocity.

With b the gradient of V, f the flow and |eta| <= e, dV/dt <= b.f + e |b|. So V falls wherever the
flow crosses V's level set faster than e, and motions end in the smallest sublevel set of V that
holds all other states. Sontag's law crosses at rho_0 |b| or faster, which gives a larger set.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

import numpy as np

from stable_motion.arrays import Array, norm
from stable_motion.errors import StableMotionError
from stable_motion.evaluate.audit import DURATIONS
from stable_motion.model import Model, check_narrow

_SAMPLES = 12_000
_CLIMBERS = 400
_ROUNDS = 120
_PUSHED = 64  # motions
_SHORT = 0.01  # of the longest step
_SHELL = 100  # samples in a row, by V, at which V must fall
_MARGIN = 1.05  # on V's level, for what the search leaves and a finite step adds
_PROBE = 1e-5  # of the reach; a user's network runs in float32

Judge = Callable[[Array, Array], tuple[Array, Array]]
"""For points and their variations: what is sought the most of, and what must be at most 0."""


@dataclass(frozen=True)
class ResidualSet:
    """The states in the model's box at which V <= level; the farthest is `radius` from the goal."""

    level: float
    radius: float


@dataclass(frozen=True)
class Residual:
    """Where disturbed motions end. Distances are in the chart: metres, or radians for joints.

    Attributes:
        size: The disturbance's greatest speed.
        sure: The set that follows from the flow itself.
        near: A smaller set, or the same, for motions that have come within `catch` of the goal.
        by_law: For `gmr_sontag`, the set that follows from Sontag's law alone.
        worst_seen: The farthest that a motion ended while pushed steadily, or up V's slope.
    """

    size: float
    sure: ResidualSet
    near: ResidualSet
    catch: float
    by_law: ResidualSet | None
    worst_seen: float
    reach: float

    def __str__(self) -> str:
        def within(distance: float) -> str:
            return f"{distance:.3g} ({distance / self.reach:.1%} of the reach)"

        def bound(found: ResidualSet) -> str:
            useless = found.radius >= self.reach
            return "no bound nearer than the taught starts" if useless else within(found.radius)

        lines = [
            f"With up to {self.size:g} a second added to its velocity, a motion that stays in the "
            "model's box",
            f"  is sure to end within     {bound(self.sure)}",
        ]
        if self.near != self.sure and self.catch > self.near.radius:
            lines.append(
                f"  and within                {bound(self.near)}, once within {self.catch:.3g}"
            )
        if self.by_law:
            lines.append(f"  by Sontag's law alone     {bound(self.by_law)}")
        seen = f"  was seen to end within    {within(self.worst_seen)}, pushed steadily or up V"
        return "\n".join([*lines, seen])


def check_disturbance(model: Model, size: float) -> Residual:
    """Search the model's box for where motions end, with disturbances of up to `size` a second."""
    check_narrow(model, "Checking a disturbance")
    about = model.metadata
    if not (isinstance(size, Real) and 0.0 < size < math.inf):
        raise StableMotionError(
            f"The disturbance's size is {size!r}; give a speed above 0, in the model's units a "
            f"second. Its top taught speed is {about.top_speed:.3g}."
        )
    search, pushes = _Search(model), slice(model.dimension)

    def crossing(points: Array, variations: Array) -> tuple[Array, Array]:
        dt = _SHORT * model.max_dt
        value, slope = _slope(model, points)
        descent = (slope * (points - model.advance(points, dt, variations)[0])).sum(axis=1) / dt
        return value, descent / (norm(slope[:, pushes]) + 1e-300) - size

    def sontag(points: Array, _: Array) -> tuple[Array, Array]:
        value, slope = _slope(model, points)
        gain = about.settings["rho0"] * about.reach**2 / about.duration
        return value, gain * norm(slope) ** 2 / (norm(slope[:, pushes]) + 1e-300) - size

    ends = search.push(size)
    sure = search.sublevel_set(search.most(crossing))
    near, catch = search.inner_set(crossing) or (sure, math.inf)
    lawful = about.method == "gmr_sontag" and about.settings.get("rho") != "clf_dm"
    by_law = search.sublevel_set(search.most(sontag)) if lawful else None
    worst = float(norm(ends[:, pushes]).max())
    return Residual(size, sure, near, catch, by_law, worst, about.reach)


class _Search:
    """Points all over the box, ever more of them near the goal, and climbs from the best."""

    def __init__(self, model: Model) -> None:
        self._model, self._random = model, np.random.default_rng(0)
        self._lower, self._upper = np.array(model.metadata.box)
        points = self._random.uniform(self._lower, self._upper, (_SAMPLES, len(self._lower)))
        points[_SAMPLES // 3 :] *= 10.0 ** self._random.uniform(-4, 0, (2 * _SAMPLES // 3, 1))
        taught = np.array(model.metadata.demonstrations)
        self._points = np.vstack([taught[:, 0], points, *taught[:, 1:-1]])
        routes = self._random.integers(model.routes, size=len(self._points))
        self._variations = model.variations.along(routes, seed=0)

    def push(self, size: float) -> Array:
        """The ends of motions that are pushed up V's slope, or steadily. They join the points."""
        model, dt = self._model, self._model.duration / 200
        points, variations = self._points[:_PUSHED].copy(), self._variations[:_PUSHED]
        moving, steady = np.arange(_PUSHED), self._random.normal(size=points.shape)
        for _ in range(round(DURATIONS * model.duration / dt)):
            before = points[moving]
            slope = np.where(moving[:, None] % 2, steady[moving], _slope(model, before)[1])
            slope[:, model.dimension :] = 0.0
            pushed = before + (size * dt) * slope / (norm(slope)[:, None] + 1e-300)
            pushed = pushed.clip(self._lower, self._upper)
            points[moving] = model.advance(pushed, dt, variations[moving])[0]
            if not len(moving := moving[norm(points[moving] - before) > 1e-3 * size * dt]):
                break
        self._points = np.vstack([self._points, points.clip(self._lower, self._upper)])
        self._variations = np.vstack([self._variations, variations])
        return points

    def sublevel_set(self, level: float) -> ResidualSet:
        model, level = self._model, _MARGIN * level

        def inside(points: Array, _: Array) -> tuple[Array, Array]:
            return norm(points[:, : model.dimension]), _values(model, points) - level

        return ResidualSet(level, self.most(inside))

    def inner_set(self, crossing: Judge) -> tuple[ResidualSet, float] | None:
        """A shell of levels on which V falls catches what is within it, whatever lies beyond."""
        model = self._model
        values, excess = crossing(self._points, self._variations)
        order = values.argsort()
        weak = np.flatnonzero(excess[order] <= 0.0)
        gaps = np.flatnonzero(np.diff(weak) > _SHELL)
        if not len(gaps):
            return None
        middle = values[order][(weak[gaps[0]] + weak[gaps[0] + 1]) // 2]

        def below(points: Array, variations: Array) -> tuple[Array, Array]:
            value, over = crossing(points, variations)
            return value, np.where(value <= middle, over, np.inf)

        def above(points: Array, variations: Array) -> tuple[Array, Array]:
            value, over = crossing(points, variations)
            return 1.0 / (value + 1e-300), np.where(value >= middle, over, np.inf)

        inner, outer = self.sublevel_set(self.most(below)), 1.0 / self.most(above) / _MARGIN

        def outside(points: Array, _: Array) -> tuple[Array, Array]:
            return 1.0 / (norm(points) + 1e-300), outer - _values(model, points)

        return (inner, 1.0 / self.most(outside)) if inner.level < outer else None

    def most(self, judge: Judge) -> float:
        """Random climbs: first into the allowed set without losing height, then up within it."""
        height, excess = judge(self._points, self._variations)
        best = np.where(excess <= 0.0, height, 0.0)
        higher = np.flatnonzero((height >= best.max()) & (excess < np.inf))
        bands = np.array_split(higher[height[higher].argsort()], min(_CLIMBERS, len(higher)))
        rows = np.array([*best.argsort()[-40:], *(band[excess[band].argmin()] for band in bands)])
        points, variations = self._points[rows], self._variations[rows]
        height, excess, floor = height[rows], excess[rows], height[rows]
        strides = 0.1 * norm(points / self._model.scales)[:, None] * self._model.scales
        for _ in range(_ROUNDS):
            moves = strides * self._random.normal(size=points.shape) / points.shape[1] ** 0.5
            tried = (points + moves).clip(self._lower, self._upper)
            new, over = judge(tried, variations)
            climbs, nears = (over <= 0.0) & (new > height), (over < excess) & (new >= floor)
            better = np.where(excess <= 0.0, climbs, nears)
            points[better], height[better], excess[better] = (
                tried[better],
                new[better],
                over[better],
            )
            strides *= np.where(better, 1.5, 0.93)[:, None]
        return float(height[excess <= 0.0].max(initial=best.max()))


def _slope(model: Model, points: Array) -> tuple[Array, Array]:
    """V and its gradient. The probes shrink near the goal, where V is only as large as they are."""
    size = points.shape[1]
    near = np.clip(100.0 * norm(points / model.scales), 1e-6, 1.0)
    probes = _PROBE * near[:, None] * model.scales
    around = points[:, None] + probes[:, None] * np.eye(size + 1)[:, 1:]
    values = _values(model, around.reshape(-1, size)).reshape(-1, size + 1)
    return values[:, 0], (values[:, 1:] - values[:, :1]) / probes


def _values(model: Model, points: Array) -> Array:
    """In small batches and over a short step, with which the graph seldom runs its shrink."""
    parts = np.array_split(points, -(-len(points) // 256))
    return np.concatenate([model.advance(part, _SHORT * model.max_dt)[1] for part in parts])
