"""Two routes from one start: how seeds share them out, and how near the motions come to them."""

import sys

import numpy as np
from common import table, verdict
from scipy.spatial import KDTree

import stable_motion as sm
from stable_motion.arrays import resample
from stable_motion.evaluate.audit import sweep
from stable_motion.evaluate.metrics import path_error

SEEDS = 200
DURATION = 4.0


def demonstrations(dimension):
    """Ten takes from the very same start, which bow to either side of the straight line in turn."""
    random = np.random.default_rng(dimension)
    along, across = np.linalg.qr(random.normal(size=(dimension, 2)))[0].T
    times, states = [], []
    for take in range(10):
        times.append(np.linspace(0.0, DURATION * random.uniform(0.9, 1.1), 400))
        left = 0.5 + 0.5 * np.cos(np.linspace(0.0, np.pi, 400))[:, None]
        bow = 0.35 * (-1) ** take * across + random.normal(0.0, 0.03 / dimension**0.5, dimension)
        states.append(left * along + np.sin(np.pi * left) * bow)
    return sm.Demonstrations(times, states)


def chamfer(paths, taught):
    """The mean distance from each set of points to the other, summed over both ways."""
    first, second = (np.vstack([resample(path, 300) for path in s]) for s in (paths, taught))
    return KDTree(first).query(second)[0].mean() + KDTree(second).query(first)[0].mean()


def score(demos, method, **options):
    """The first route's share, the Chamfer distance, and the typical and worst path errors."""
    try:
        model = sm.fit(demos, method, **options)
    except sm.StableMotionError as refusal:
        print(f"{method} {options}: {refusal}")
        return [np.nan] * 4
    # One batch of the motions that `model.start(start, seed)` gives.
    begun = [model.variations.begin(demos.states[0][:1], seed) for seed in [None, *range(SEEDS)]]
    points, variations = map(np.vstack, zip(*begun, strict=True))
    paths = sweep(model, points, model.max_dt, variations).paths
    errors = np.array([[path_error(p, demo, 1.0) for demo in demos.states] for p in paths])
    share = np.mean(errors[1:].argmin(axis=1) % 2 == 0)
    nearest = errors.min(axis=1)
    return [
        100 * value
        for value in (share, chamfer(paths[1:], demos.states), nearest[0], nearest.max())
    ]


def main():
    rows, met = [], []
    for dimension in (2, 7):
        demos = demonstrations(dimension)
        scores = {name: score(demos, name) for name in ("sfmds_hard", "sfmds_soft", "gmr_sontag")}
        scores["sfmds_hard, routes=1"] = score(demos, "sfmds_hard", routes=1)
        rows += [[f"{dimension}-D", name, *values] for name, values in scores.items()]
        share, distance = scores["sfmds_hard"][:2]
        met += [
            verdict(
                f"{dimension}-D, the rarer route, %", min(share, 100 - share), 35, at_least=True
            ),
            verdict(
                f"{dimension}-D, Chamfer, of gmr_sontag's", distance / scores["gmr_sontag"][1], 0.5
            ),
        ]
    header = ["First route, %", "Chamfer, %", "Path error, %: typical", "worst seed"]
    table(["Data", "Method", *header], rows)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
