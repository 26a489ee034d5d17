"""What Sontag's law adds: it holds an unstable goal, and bounds where disturbed motions end.

python examples/sontag_robustness.py [--output FOLDER]
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure

import stable_motion as sm
from stable_motion.learn.gmr_sontag import sontag

RHO0, DISTURBANCE, DT = 0.8, 0.3, 0.005


def unstable(controlled, disturbance=0.0, steps=2000):
    """Paths of the paper's x' = x + u, with a swirl added and V = |x|^2; pushed straight outwards.

    Only the law acts here. A model also has its guard, and an attractor close to the goal.
    """
    angles = torch.arange(8, dtype=torch.float64) * (np.pi / 4)
    path = [(1.0 if controlled else 0.05) * torch.stack([angles.cos(), angles.sin()], dim=1)]
    for _ in range(steps):
        x = path[-1]
        field = x + 2.0 * x.flip(1) * torch.tensor([-1.0, 1.0])
        velocity = sontag(field, 2.0 * x, RHO0) if controlled else field
        path.append(x + DT * (velocity + disturbance * torch.nn.functional.normalize(x)))
    return torch.stack(path, dim=1).numpy()


def picture():
    figure = Figure(figsize=(12, 4.3), layout="constrained")
    cases = {
        "The field alone: the goal repels": unstable(False, steps=700),
        "With Sontag's control term": unstable(True),
        "Disturbed too, with the residual set": unstable(True, DISTURBANCE),
    }
    for axes, (title, paths) in zip(figure.subplots(1, 3), cases.items(), strict=True):
        axes.plot(*paths.T, color="tab:red", linewidth=1.0)
        axes.plot(*paths[:, 0].T, "o", color="tab:red")
        axes.plot(0.0, 0.0, "k*", markersize=12)
        axes.set(title=title, xlim=(-1.2, 1.2), ylim=(-1.2, 1.2), aspect="equal")
    edge = DISTURBANCE / (2.0 * RHO0) * np.exp(1j * np.linspace(0.0, 2.0 * np.pi))  # |b| = e / rho0
    axes.fill(edge.real, edge.imag, color="steelblue", alpha=0.3)
    return figure


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--output", type=Path, default=Path("out"))
    folder = parser.parse_args().output
    folder.mkdir(parents=True, exist_ok=True)
    picture().savefig(folder / "unstable_goal.png", dpi=80)
    print(f"Saved {folder / 'unstable_goal.png'}.")

    times = np.linspace(0.0, 4.0, 200)
    left = 0.5 + 0.5 * np.cos(np.pi * times / 4.0)
    arcs = [np.column_stack([0.3 * left, bow * np.sin(np.pi * left)]) for bow in (0.09, 0.1, 0.11)]
    for rho0 in (0.04, 0.4):
        model = sm.fit(sm.Demonstrations([times] * 3, arcs), "gmr_sontag", rho0=rho0)
        print(f"\nrho0 = {rho0}: the path error is {model.metadata.audit.path_error:.2%}.")
        print(sm.check_disturbance(model, 0.002))


if __name__ == "__main__":
    main()
