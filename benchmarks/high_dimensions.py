"""Gray-Scott images with a U-Net: hard, soft and unconstrained; and the G1's 17 joints."""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from common import example, table, verdict

import stable_motion as sm
from stable_motion.arrays import norm
from stable_motion.evaluate.audit import ARRIVED, audit
from stable_motion.evaluate.metrics import path_error
from stable_motion.learn.fit import fit_once

gray_scott = example("gray_scott")
LEARNERS = ("sfmds_hard", "sfmds_soft", "unconstrained")
UNSEEN = 10  # drops, and as many of each of the five kinds of strange image


def score(name):
    demos, method = gray_scott.taught(), "sfmds_soft" if name == "unconstrained" else name
    options, begin = gray_scott.networks(method), time.process_time()
    if name == "unconstrained":  # no audit, which would refuse it
        model = fit_once(demos, method, 0, options=options | {"penalty": 0.0}, retraces=False)
    else:
        model = sm.fit(demos, method, **options)
    minutes = (time.process_time() - begin) / 60
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    model.save(f"out/gray_scott_{name}.onnx")

    random, dt, reach = np.random.default_rng(1), gray_scott.TIMES[1], model.metadata.reach
    truths = [gray_scott.simulate(random) for _ in range(UNSEEN)]
    strange = np.vstack([gray_scott.strangers(random) for _ in range(UNSEEN)])
    row, shown = [], {}
    for group in (demos.states, truths):
        paths = model.rollout([truth[0] for truth in group], dt, 200)
        errors = [path_error(*pair, reach) for pair in zip(paths, group, strict=True)]
        row += [100 * np.mean(errors), f"{np.sqrt(np.mean((paths - group) ** 2)):.3f}"]
    for starts, label in (([truth[0] for truth in truths], name), (strange, f"{name}, from noise")):
        ends = model.rollout(starts, model.duration, 10)[:, -1]
        left = norm(ends - model.goal) / reach
        row += [100 * np.mean(left < ARRIVED), 100 * left.max()]
        shown[label] = model.rollout(starts[:1], dt, 600)[0]
    return [*row, minutes, memory], {"truth, not taught": truths[0]} | shown


def main():
    with ProcessPoolExecutor(None, get_context("spawn")) as pool:
        rows, pictures = zip(*pool.map(score, LEARNERS), strict=True)
    heads = ["Taught: path error, %", "RMSE", "Unseen: path error, %", "RMSE", "arrived, %"]
    heads += ["worst end, %", "Strange: arrived, %", "worst end, %", "Fit, min", "GB"]
    table(["Learner", *heads], [[name, *row] for name, row in zip(LEARNERS, rows, strict=True)])
    shown = {label: states for each in pictures for label, states in each.items()}
    gray_scott.picture(shown).savefig(Path("out/gray_scott.png"), dpi=70)
    print()
    met = [
        verdict("hard, arrived from strange images, %", rows[0][6], 100, at_least=True),
        verdict("the longer fit, CPU minutes", max(row[-2] for row in rows[:2]), 20),
        verdict("17 joints, path error, %", 100 * audit(sm.load("g1_lift")).path_error, 1.5),
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
