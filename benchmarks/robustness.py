"""Sontag's rho, CLF-DM's rho and plain GMR on noisy LASA, and the residual set's trade."""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from common import table, verdict
from lasa import HARD_FIVE, SHAPES, grid_of, prepare, read
from learners import Gmr
from matplotlib.figure import Figure

import stable_motion as sm
from stable_motion.arrays import norm, resample
from stable_motion.demos.clean import clean
from stable_motion.evaluate.metrics import dtw
from stable_motion.learn.samples import sample

LAWS = ("sontag", "clf_dm", "plain GMR")
NOISES = (0, 1, 3, 5)  # % of the reach: the standard deviation on each coordinate
DISTURBANCE = 0.1  # of the mean taught speed
RHO0 = (0.01, 0.04, 0.1, 0.2, 0.4, 0.8, 0.95)
SIZES = (0.01, 0.03)  # of the mean taught speed, for the residual set
COLUMNS = ("Swept area", "DTW", "Final error")


def swept_area(path, truth):
    """The quadrilaterals between two paths that are cut into equally many even steps."""

    def triangles(a, b, c):
        (p, q), (r, s) = (b - a).T, (c - a).T
        return 0.5 * np.abs(p * s - q * r).sum()

    one, two = resample(path, 1000), resample(truth, 1000)
    return triangles(one[:-1], one[1:], two[:-1]) + triangles(one[1:], two[:-1], two[1:])


def noisy(demos, percent, seed):
    random, reach = np.random.default_rng(seed), max(norm(d["pos"].T).max() for d in demos)
    states = [d["pos"].T + random.normal(0.0, 0.01 * percent * reach, (1000, 2)) for d in demos]
    return sm.Demonstrations([d["t"] for d in demos], states)


def mean_speed(demos):
    return np.mean([norm(d["vel"].T).mean() for d in demos])


def learned(law, given):
    """The goal, what makes points of states, and a step. Plain GMR gets our cleaned samples."""
    if law != "plain GMR":
        model = sm.fit(given, "gmr_sontag", rho=law)
        return model.goal, model.locate, lambda x, dt: model.advance(x, dt)[0]
    samples = sample(clean(given))
    x, v = (values.T * samples.reach for values in samples.flat())
    gmr = Gmr([{"pos": x + samples.space.goal[:, None], "vel": v / samples.duration}], 0)
    return 0.0, np.asarray, lambda x, dt: gmr.rollout(x, dt, 1)[-1]


def follow(learner, starts, dt, steps, push=lambda _: 0.0):
    goal, locate, step = learner
    path = [locate(starts)]
    for index in range(steps):
        path.append(step(path[-1], dt))
        path[-1][:, :2] += dt * push(index * dt)
    return goal + np.stack(path, axis=1)[..., :2]


def score(run):
    """The columns without a disturbance, the same with it, and the share that converges."""
    law, percent, shape = run
    demos = read(shape)
    try:
        learner = learned(law, noisy(demos, percent, SHAPES.index(shape)))
    except sm.StableMotionError as refusal:
        print(*run, refusal, flush=True)
        return [np.nan] * 6 + [0.0]
    truths, duration = [d["pos"].T for d in demos], np.mean([d["t"][-1] for d in demos])
    starts, phases = np.array([truth[0] for truth in truths]), np.arange(len(demos))

    def turning(time):
        angle = phases + 2.0 * np.pi * time / duration
        return DISTURBANCE * mean_speed(demos) * np.column_stack([np.cos(angle), np.sin(angle)])

    row = []
    for push in (lambda _: 0.0, turning):
        paths = follow(learner, starts, duration / 400, 1200, push)
        pairs = []
        for path, demo, truth in zip(paths, demos, truths, strict=True):
            times = np.arange(len(path)) * duration / 400
            timed = np.column_stack([np.interp(demo["t"], times, axis) for axis in path.T])
            pairs.append((swept_area(timed, truth), dtw(timed, truth), norm(path[800:]).max()))
        row += list(np.mean(pairs, axis=0))
    ends = follow(learner, grid_of(demos)[0], duration / 100, 1000)[:, -1]
    row.append(100 * np.mean(norm(ends) < 1.0))
    print(*run, *(f"{value:.2f}" for value in row), flush=True)
    return row


def trade(run):
    """DTW; and for each size the law's radius, the two others, the farthest end, and V there."""
    rho0, shape = run
    demos = read(shape)
    try:
        model = sm.fit(noisy(demos, 0, 0), "gmr_sontag", rho0=rho0)
    except sm.StableMotionError as refusal:
        print(*run, refusal, flush=True)
        return [np.nan] * (1 + 5 * len(SIZES))
    paths = [(model.rollout([d["pos"][:, 0]], d["dt"], 999)[0], d["pos"].T) for d in demos]
    row = [np.mean([dtw(*pair) for pair in paths])]
    for size in SIZES:
        speed, dt = size * mean_speed(demos), model.max_dt / 2
        found = sm.check_disturbance(model, speed)
        x = grid_of(demos)[0][::7]
        for _ in range(8000):  # straight up V's slope, for ten durations
            values = [model.lyapunov(x + shift) for shift in 1e-6 * np.eye(3, 2, -1)]
            slope = np.column_stack(values[1:]) - values[0][:, None]
            x = x + speed * dt * slope / (norm(slope)[:, None] + 1e-300)
            x = model.goal + model.advance(x - model.goal, dt)[0]
        inside = model.lyapunov(x).max() / min(found.sure.level, found.by_law.level)
        row += [found.by_law.radius, found.sure.radius, found.near.radius]
        row += [norm(x - model.goal).max(), inside]
    return row


def plot_trade(rows, path):
    figure = Figure(figsize=(12, 3.8), layout="constrained")
    first, *others = figure.subplots(1, 1 + len(SIZES))
    first.semilogx(RHO0, rows[:, 0], "o-", color="k")
    first.set(
        xlabel="rho0", ylabel="DTW (mm)", ylim=(0, 1.2 * np.nanmax(rows[:, 0])), title="Accuracy"
    )
    labels = ("by Sontag's law alone", "sure", "sure, once near", "worst end seen")
    for axes, size, columns in zip(others, SIZES, np.hsplit(rows[:, 1:], len(SIZES)), strict=True):
        axes.loglog(RHO0, columns[:, :4], "o-", label=labels)
        axes.set(xlabel="rho0", ylabel="mm", title=f"Disturbed by {size:.0%} of the mean speed")
    figure.legend(others[0].lines, labels, loc="outside lower right", ncols=len(labels))
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=80)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES, metavar="SHAPE")
    parser.add_argument("--jobs", type=int, help="processes (default: one for each core)")
    args = parser.parse_args()
    runs, trades = list(product(LAWS, NOISES, args.shapes)), list(product(RHO0, HARD_FIVE))
    with ProcessPoolExecutor(args.jobs, get_context("spawn"), prepare) as pool:
        scores = np.array(list(pool.map(score, runs)))
        traded = np.array(list(pool.map(trade, trades))).reshape(len(RHO0), len(HARD_FIVE), -1)
    scores = scores.reshape(len(LAWS), len(NOISES), len(args.shapes), -1)
    # Plain GMR runs away on some shapes, which would leave its means without meaning.
    means, medians = np.nanmean(scores, axis=2), np.nanmedian(scores, axis=2)
    means[2, :, :-1] = medians[2, :, :-1]
    heads = [*COLUMNS, *(f"{name}, disturbed" for name in COLUMNS), "Converged, %"]
    cases = zip(product(LAWS, NOISES), means.reshape(-1, len(heads)), strict=True)
    table(["Law", "Noise, %", *heads], [[*case, *values] for case, values in cases])

    rows = np.nanmean(traded, axis=1)
    rows[:, 5::5] = np.nanmax(traded, axis=1)[:, 5::5]
    names = ("by the law", "sure", "once near", "worst end", "its V, of the level")
    heads = [f"{size:.0%}: {name}" for size in SIZES for name in names]
    table(["rho0", "DTW", *heads], [[rho0, *row] for rho0, row in zip(RHO0, rows, strict=True)])
    plot_trade(rows, Path("out/rho0.png"))
    print()
    met = [
        verdict("converged at the worst noise level, %", means[0, :, -1].min(), 100, at_least=True),
        verdict("DTW at 5 % noise, of that without", means[0, -1, 1] / means[0, 0, 1], 1.5),
        verdict("V at the worst end, of the residual set's level", rows[:, 5::5].max(), 1),
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
