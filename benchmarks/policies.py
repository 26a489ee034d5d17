"""Policies on the true plants, with and without the contraction loss; and the one for the G1."""

import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context

import numpy as np
from common import example, side_by_side, table, verdict

import stable_motion as sm
from stable_motion.demos.transitions import Transitions
from stable_motion.evaluate.audit import audit
from stable_motion.learn.fit_policy import fit_policy_once

plants = example("policies")
TARGETED = tuple(plants.PLANTS)
PLANTS = plants.PLANTS | {
    # Its motor cannot lift it in one go, which would take 9.81 Nm.
    "weak pendulum": plants.PLANTS["pendulum"]._replace(effort=(7,)),
    "tumbling two_links": plants.PLANTS["two_links"]._replace(episode=100),
}
COUNTS = (1000, 10_000)
LOSSES = {"with": {}, "without": {"penalty": 0.0}}
SEEDS = (0, 1, 2)  # of the log and the fit


def score(run):
    """One attempt, so that a policy that `fit_policy` would refuse is measured too."""
    name, count, loss, seed = run
    plant = PLANTS[name]
    log, begin = Transitions(*plant.log(count, seed), plant.dt), time.process_time()
    try:
        policy = fit_policy_once(log, plant.goal, seed, options=LOSSES[loss])
    except sm.StableMotionError as refusal:
        print(*run, refusal)
        return 0.0, np.nan, np.nan, False, time.process_time() - begin
    passed, seconds = audit(policy).passed, time.process_time() - begin
    errors = plant.errors(policy)
    contracting = np.mean(sm.check_contraction(policy).rates > 0.0)
    return 100 * np.mean(errors < 0.01), 100 * np.median(errors), 100 * contracting, passed, seconds


def main():
    cases = [c for c in product(PLANTS, COUNTS, LOSSES) if c[0] in TARGETED or c[1] == COUNTS[-1]]
    runs = [(*case, seed) for case in cases for seed in SEEDS]
    with ProcessPoolExecutor(None, get_context("spawn")) as pool:
        scores = np.array(list(pool.map(score, runs))).reshape(len(cases), len(SEEDS), -1)
    scores = dict(zip(cases, scores, strict=True))
    heads = ["Within 1 %", "worst seed", "Median error, %", "Contracting, %", "Audits passed", "s"]
    rows = [
        [
            *case,
            s[:, 0].mean(),
            s[:, 0].min(),
            *s[:, 1:3].mean(0),
            int(s[:, 3].sum()),
            s[:, 4].max(),
        ]
        for case, s in scores.items()
    ]
    table(["Plant", "Transitions", "Contraction loss", *heads], rows)
    policy = sm.load("g1_policy")
    start = policy.starts[0]
    micros = side_by_side({"command": lambda: policy.command(start)})["command"]
    print(f"\npolicy.command for the G1: {micros:.0f} us")
    met = []
    for name in TARGETED:
        results = scores[name, COUNTS[-1], "with"]
        arrived = (results[:, 0] * results[:, 3]).min()
        met.append(verdict(f"{name}, % of starts, worst seed", arrived, 99, at_least=True))
        met.append(verdict(f"{name}, fit, s", results[:, 4].max(), 120))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
