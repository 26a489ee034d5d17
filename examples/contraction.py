"""Learn a snake with and without the contraction loss, and map where neighbouring motions part.

python examples/contraction.py [--output FOLDER]
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import stable_motion as sm


def snakes(count=5):
    times, random = np.linspace(0.0, 5.0, 300), np.random.default_rng(0)
    left = 0.5 + 0.5 * np.cos(np.pi * times[:, None] / 5.0)
    path = np.hstack([0.3 * left, 0.1 * np.sin(3.0 * np.pi * left)])
    takes = [path + left * random.normal(0.0, 0.008, 2) for _ in range(count)]
    return sm.Demonstrations([times] * count, takes)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--output", type=Path, default=Path("out"))
    folder, demos = parser.parse_args().output, snakes()
    figure = Figure(figsize=(11, 4.8), layout="constrained")
    for axes, method in zip(figure.subplots(1, 2), ("contraction", "sfmds_hard"), strict=True):
        model = sm.fit(demos, method)
        found = sm.check_contraction(model)
        print(f"{method}, with a path error of {model.metadata.audit.path_error:.2%}\n{found}\n")
        dots = axes.scatter(*found.states.T, 9, found.rates, cmap="RdBu", vmin=-1.0, vmax=1.0)
        axes.set(title=method, aspect="equal")
    figure.colorbar(dots, label="rate of contraction (1/s); red parts")
    folder.mkdir(parents=True, exist_ok=True)
    figure.savefig(folder / "contraction.png", dpi=80)
    print(f"Saved {folder / 'contraction.png'}.")


if __name__ == "__main__":
    main()
