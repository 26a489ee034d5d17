"""Roll the exported graph out from the taught starts and from all over its box, and judge it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stable_motion.arrays import Array, Indices, norm
from stable_motion.evaluate.metrics import path_error
from stable_motion.model import Model
from stable_motion.model_file import Audit
from stable_motion.policy import Policy
from stable_motion.spaces import MAX_SIZE

DURATIONS = 10  # a motion has this many mean durations to arrive
ARRIVED = 0.005  # of the reach
MAX_SPEED = 2.0  # times the top taught speed
MAX_PATH_ERROR = 0.08  # of the reach
_MAX_REVERSALS = 8  # from one step to the next; a sharp corner makes a few
_STARTS = 384
_WIDE_STARTS = 48
_AT_ONCE = 32_768  # numbers in the states of one sweep, which keeps every step of each
_NEARER_HALF = 0.98  # of a policy's starts that are nearer the goal than the median must arrive


@dataclass(frozen=True)
class Sweep:
    """Rollouts in the chart, with any progress. A path stays where it is once it has arrived."""

    paths: Array  # (n, steps + 1, d)
    v_rises: int


def sweep(
    model: Model, starts: Array, dt: float, variations: Array, arrived: float = ARRIVED
) -> Sweep:
    """Follow (n, d) chart points until all are within `arrived` reaches, or their time is up."""
    radius = arrived * model.metadata.reach
    history, values, rises = [starts], np.full(len(starts), np.inf), 0
    active = np.arange(len(starts))
    for _ in range(round(DURATIONS * model.duration / dt)):
        points = history[-1].copy()
        points[active], value = model.advance(points[active], dt, variations[active])
        rises += int((value > values[active]).sum())
        values[active] = value
        history.append(points)
        active = active[~(norm(points[active]) < radius)]
        if not len(active):
            break
    return Sweep(np.stack(history, axis=1), rises)


def reproduce(model: Model, taught: Sequence[Array]) -> Array:
    """The typical motion from the start of each chart path, on its route, with any progress."""
    starts, routes = _taught_starts(model, taught)
    return sweep(model, starts, model.max_dt, model.variations.along(routes)).paths


def audit(model: Model, taught: Sequence[Array] | None = None) -> Audit:
    """Judge a model against chart paths; by default the demonstrations that it carries."""
    if isinstance(model, Policy):
        return _audit_policy(model)
    taught = model.taught_paths if taught is None else taught
    reach = model.metadata.reach
    lower, upper = np.array(model.metadata.box)
    first = _taught_starts(model, taught)[0]
    dt = 4.0 * model.max_dt  # longer than any step that is run, which only makes arriving harder
    everywhere = np.vstack([first, _box_starts(lower, upper)])
    # Every route, with noise and without, must lead home from wherever a push has left the arm.
    routes = np.random.default_rng(0).integers(model.routes, size=len(everywhere))
    variations = model.variations.along(routes, seed=0)
    variations[::4, model.routes :] = 0.0
    parts = np.array_split(np.arange(len(everywhere)), -(-everywhere.size // _AT_ONCE))
    swept = [_outcome(model, everywhere[rows], dt, variations[rows]) for rows in parts]
    ends, beyond, strides, rises = map(np.concatenate, zip(*swept, strict=True))
    v_rises = int(rises.sum())

    late = ~(norm(ends) < ARRIVED * reach)
    trapped = int((late & (np.minimum(ends - lower, upper - ends).min(-1) < 0.01 * reach)).sum())
    left_box = int((beyond > 1e-9 * reach).sum())
    speed = strides.max() / dt / model.metadata.top_speed
    points = reproduce(model, taught)
    reproduced = points[..., : model.dimension]
    errors = [path_error(*pair, reach) for pair in zip(reproduced, taught, strict=True)]
    route, strays = _worst_route(model, reproduced, taught, errors)
    which = f" on route {route}" if model.routes > 1 else ""
    reversals = _reversals(points) - model.has_progress * _reversals(np.array(model.taught_paths))

    checks = [
        (
            late.any(),
            f"{late.sum()} of {len(late)} starts did not arrive within {DURATIONS} times the "
            f"taught duration ({trapped} of them trapped on the box's faces)",
        ),
        (
            v_rises and model.metadata.convergence == "proved",
            f"V rose over {v_rises} steps",
        ),
        (left_box, f"{left_box} motions left the box around the data"),
        (speed > MAX_SPEED, f"it moves at up to {speed:.1f} times the top taught speed"),
        (
            strays > MAX_PATH_ERROR,
            f"it strays from the demonstrations by {strays:.1%} of the reach{which}, and "
            f"{MAX_PATH_ERROR:.0%} is the most allowed",
        ),
        (reversals > _MAX_REVERSALS, f"it shakes, reversing {reversals} times along a taught path"),
    ]
    return Audit(
        starts=len(late),
        converged=float(1.0 - late.mean()),
        trapped=trapped,
        v_rises=v_rises,
        left_box=left_box,
        top_speed=float(speed),
        path_error=float(np.mean(errors)),
        problems=[problem for failed, problem in checks if failed],
    )


def report(result: Audit, model: Model | None = None) -> str:
    verdict = "passed" if result.passed else "FAILED: " + "; ".join(result.problems)
    if isinstance(model, Policy):
        lower, upper = (model.goal + model.box).round(4).tolist()
        return (
            f"Audit {verdict}\n"
            f"  covers       {lower} to {upper}\n"
            f"  arrived      {result.converged:.1%} of {result.starts} logged states, on the plant "
            "as it was learned\n"
            f"  final error  about {model.control.final_error:.2%} of that range, on the true plant"
        )
    return (
        f"Audit {verdict}\n"
        f"  arrived      {result.converged:.1%} of {result.starts} starts\n"
        f"  V rose       on {result.v_rises} steps\n"
        f"  left box     {result.left_box} motions\n"
        f"  top speed    {result.top_speed:.2f} times the top taught speed\n"
        f"  path error   {result.path_error:.2%} of the reach"
    )


def _outcome(
    model: Model, starts: Array, dt: float, variations: Array
) -> tuple[Array, Array, Array, Indices]:
    """Each motion's end, its way out of the box and its longest step; and how often V rose."""
    result, (lower, upper) = sweep(model, starts, dt, variations), model.metadata.box
    beyond = np.maximum(
        np.minimum(lower, starts) - result.paths.min(axis=1),
        result.paths.max(axis=1) - np.maximum(upper, starts),
    )
    strides = norm(np.diff(result.paths, axis=1)).max(axis=1)
    return result.paths[:, -1].copy(), beyond.max(axis=1), strides, np.array([result.v_rises])


def _audit_policy(policy: Policy) -> Audit:
    """A log may hold far states that no input brings back, so only the nearer ones must arrive."""
    points = starts = policy.starts - policy.goal
    for _ in range(round(DURATIONS * policy.duration / policy.max_dt)):
        points = policy.advance(points, policy.max_dt)[0].clip(-1e15, 1e15)
    arrived = np.abs(points / policy.scales).max(axis=1) < 2.0 * ARRIVED
    distances = norm(starts / policy.scales)
    share = arrived[distances <= np.median(distances)].mean()
    problem = f"only {share:.0%} of the logged states in the half nearer the goal end there"
    return Audit(
        starts=len(starts),
        converged=float(arrived.mean()),
        problems=[problem] if share < _NEARER_HALF else [],
    )


def _reversals(paths: Array) -> int:
    """The most times that one of (n, steps, d) paths turns back from one step to the next."""
    moves = np.diff(paths, axis=1)
    return int(((moves[:, 1:] * moves[:, :-1]).sum(axis=2) < 0.0).sum(axis=1).max())


def _taught_starts(model: Model, taught: Sequence[Array]) -> tuple[Array, Indices]:
    """The point at which a motion from each chart path's start begins, and the path's route."""
    routes = np.array([model.variations.route_of(path) for path in taught])
    return model.variations.with_progress(np.array([path[0] for path in taught]), routes), routes


def _worst_route(
    model: Model, reproduced: Array, taught: Sequence[Array], errors: list[float]
) -> tuple[int, float]:
    """The route with the largest mean path error, and that error."""
    if model.routes == 1:
        # Of two routes from one start, such a model can follow only one; that is no failure.
        errors = [
            min(path_error(path, demo, model.metadata.reach) for demo in taught)
            if error > MAX_PATH_ERROR
            else error
            for path, error in zip(reproduced, errors, strict=True)
        ]
    routes = np.array([model.variations.route_of(path) for path in taught])
    means = np.bincount(routes, errors) / np.maximum(np.bincount(routes), 1)
    return int(means.argmax()), float(means.max())


def _box_starts(lower: Array, upper: Array) -> Array:
    """Starts all over the box; a third lie on its faces, where the proof rules out no trap."""
    random = np.random.default_rng(0)
    count = _STARTS if len(lower) <= MAX_SIZE + 1 else _WIDE_STARTS
    shares = random.random((count, len(lower)))
    on_face = np.arange(count // 3)
    shares[on_face, on_face // 2 % len(lower)] = on_face % 2
    return lower + shares * (upper - lower)
