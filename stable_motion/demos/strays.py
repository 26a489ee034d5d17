"""Find the demonstrations that do not belong with the rest: fragments, outliers, other goals."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform

from stable_motion.arrays import Array, Indices, arc_length, norm, resample
from stable_motion.demos.clusters import clusters
from stable_motion.errors import StableMotionError, listed
from stable_motion.spaces import Space

# Shares of the usual length.
_FRAGMENT = 0.2
_FULL = 0.95
# Shares of the reach.
_ONE_GOAL = (0.15, 0.25)  # ends farther apart are different goals: for two ends, and ten or more
_CLEAR_GAP = 0.08  # and so are groups of ends this far apart, if each is `_CONTRAST` times tighter
_ON_PATH = 0.1
_DETOUR = 0.15
_CONTRAST = 3.5
_DETOUR_CONTRAST = 5.0
_FEWEST_TO_OUTVOTE = 4  # demonstrations, for each that is left out as an outlier


def strays(
    states: Sequence[Array], kind: type[Space], labels: Sequence[str], apart: float, hand: bool
) -> dict[int, str]:
    """Why each should be left out, by index. Raises if the others end in different places.

    Ends that are `apart` in the chart differ, however long the motion is. `hand` says that the
    states are not those of joints.
    """
    if len(states) == 1:
        return {}
    ends = np.array([x[-1] for x in states])
    gaps = np.array([norm(kind(end).chart(ends)) for end in ends])
    space = kind(ends[gaps.sum(axis=1).argmin()])
    paths = [space.chart_path(x) for x in states]
    reach = float(np.quantile([norm(path - path[-1]).max() for path in paths], 0.75))
    gaps, shapes = gaps / reach, np.array([resample(path, 60) for path in paths]) / reach

    found = _fragments(paths, shapes, gaps)
    whole = np.array([index for index in range(len(paths)) if index not in found])
    widest = float(np.interp(len(whole), (2, 10), _ONE_GOAL))
    groups = _goals(gaps[np.ix_(whole, whole)], min(widest, apart / reach))
    main, *others = groups = [whole[group] for group in groups]
    if any(len(group) > 1 for group in others) or len(main) < 3 * len(others):
        raise _different_goals(groups, ends, labels, kind, hand)
    for (i,) in others:
        away = gaps[i, main].mean()
        found[int(i)] = f"an outlier that ends {away:.0%} of the reach from the others"
    for i, away in _detours(shapes[main]).items():
        found[int(main[i])] = f"an outlier that strays {away:.0%} of the reach from all others"
    return found


def _fragments(paths: list[Array], shapes: Array, gaps: Array) -> dict[int, str]:
    """Those that cover only a part of longer ones' way: a small part, or not its end."""
    lengths = np.array([arc_length(path)[-1] for path in paths])
    typical = np.quantile(lengths, 0.75, method="higher")
    full = np.flatnonzero(lengths >= _FULL * typical)
    found, way = {}, np.concatenate(shapes[full])
    for i in np.flatnonzero(lengths < _FULL * typical).tolist():
        off_path = cdist(shapes[i, [0, -1]], way).min(axis=1)
        tiny, short_by = lengths[i] < _FRAGMENT * typical, gaps[i, full].min()
        strides = norm(np.diff(paths[i], axis=0))
        # One that slows down and stops there has another goal, unless it has hardly begun.
        in_flight = strides[-3:].mean() > 0.3 * strides.mean()
        cut_off = short_by > _CLEAR_GAP and off_path[-1] < min(_ON_PATH, 0.6 * short_by)
        if (cut_off and in_flight) or (tiny and (short_by > _CLEAR_GAP or off_path[0] < 0.03)):
            found[i] = f"a fragment, {lengths[i] / typical:.0%} as long as the others"
    return found


def _goals(gaps: Array, widest: float) -> list[Indices]:
    """Groups of ends, the largest first."""
    by_chance = max(2, len(gaps) // 2)  # a few ends that agree prove nothing
    numbers = clusters(gaps, widest, _CLEAR_GAP, _CONTRAST, by_chance=by_chance)
    groups = [np.flatnonzero(numbers == number) for number in dict.fromkeys(numbers)]
    return sorted(groups, key=len, reverse=True)


def _detours(shapes: Array) -> dict[int, float]:
    """Paths that start among the others and then go where none of them does, by how far."""
    if len(shapes) <= _FEWEST_TO_OUTVOTE:
        return {}
    gaps = np.zeros((len(shapes), len(shapes)))
    for stage in range(shapes.shape[1]):
        gaps = np.maximum(gaps, squareform(pdist(shapes[:, stage])))
    own = np.diag(np.full(len(shapes), np.inf))
    nearest = (gaps + own).min(axis=1)
    at_start = (squareform(pdist(shapes[:, 0])) + own).min(axis=1)
    odd = nearest > np.maximum(max(_DETOUR, _DETOUR_CONTRAST * np.median(nearest)), 3.0 * at_start)
    if odd.sum() * _FEWEST_TO_OUTVOTE > (~odd).sum():
        return {}
    return {int(i): float(nearest[i]) for i in np.flatnonzero(odd)}


def _different_goals(
    groups: list[Indices], ends: Array, labels: Sequence[str], kind: type[Space], hand: bool
) -> StableMotionError:
    places = [
        f"{listed([labels[i] for i in group])} at {kind.mean(ends[group]).round(2).tolist()}"
        for group in groups[:6]
    ]
    joints = (
        " If these are joints of an arm that reaches one pose in several postures, learn the "
        "pose space instead: add --urdf FILE --tip-frame LINK."
    )
    return StableMotionError(
        f"The demonstrations end in {len(groups)} different places: {'; '.join(places)}. "
        f"Train a model for each group.{'' if hand else joints}"
    )
