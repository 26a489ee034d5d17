"""Path error and fit time on folders of CSV recordings, with the default settings.

Without arguments it takes the third-party sets, if they lie beside this checkout.
"""

import sys
import time
from pathlib import Path

import numpy as np
from common import table, verdict

import stable_motion as sm
from stable_motion.evaluate.metrics import path_error
from stable_motion.learn.fit import METHODS

SETS = Path(__file__).resolve().parents[2] / "shared/data/sets"


def row(folder, method):
    """The typical motion from each demonstration's start, against that demonstration."""
    demos, begin = sm.read_demos(folder), time.process_time()
    try:
        model = sm.fit(demos, method)
    except sm.StableMotionError as refusal:
        print(f"{folder.name}, {method}: {refusal}")
        return [folder.name, method, np.nan, time.process_time() - begin]
    seconds, chart = time.process_time() - begin, model.geometry.chart_path
    paths = model.rollout(model.starts, model.duration / 300, 1200)
    errors = [
        path_error(chart(path), chart(states), model.metadata.reach)
        for path, states in zip(paths, demos.states, strict=True)
    ]
    return [folder.name, method, 100 * np.mean(errors), seconds]


if __name__ == "__main__":
    folders = [*map(Path, sys.argv[1:])] or sorted(SETS.glob("*"))
    if not folders:
        print("NOT RUN: no recordings were given, and none lie beside this checkout.")
        sys.exit()
    rows = [row(folder, method) for folder in folders for method in METHODS]
    table(["Recordings", "Method", "Path error, %", "Fit, s"], rows)
    print()
    met = [
        verdict(f"{name}, path error, %", error, 2.0 if name.startswith("plane") else 1.5)
        for name, method, error, _ in rows
        if method == METHODS[0]
    ]
    sys.exit(0 if all(met) else 1)
