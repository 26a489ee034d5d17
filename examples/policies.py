"""Learn controllers for three plants from their logs alone, and try them on the true plants.

    python examples/policies.py [NAME...] [--output FOLDER]

Each log is also saved as a table, which `stable-motion train-policy` reads.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

import stable_motion as sm

GRAVITY = 9.81


class Plant(NamedTuple):
    """Episodes start within `extent` of the goal, with random inputs of up to `effort`."""

    slope: Callable
    goal: tuple
    extent: tuple
    effort: tuple
    dt: float
    episode: int = 1  # steps

    def step(self, x, u):
        """One Runge-Kutta step of (n, size) states."""
        a = self.slope(x, u)
        b = self.slope(x + 0.5 * self.dt * a, u)
        c = self.slope(x + 0.5 * self.dt * b, u)
        return x + self.dt / 6.0 * (a + 2.0 * b + 2.0 * c + self.slope(x + self.dt * c, u))

    def states(self, count, random):
        return self.goal + self.extent * random.uniform(-1.0, 1.0, (count, len(self.goal)))

    def log(self, count, seed=0):
        """States, inputs and next states."""
        random, rows = np.random.default_rng(seed), []
        x = self.states(count // self.episode, random)
        for _ in range(self.episode):
            u = self.effort * random.uniform(-1.0, 1.0, (len(x), len(self.effort)))
            rows.append((x, u, x := self.step(x, u)))
        return tuple(map(np.vstack, zip(*rows, strict=True)))

    def errors(self, policy, starts=1000, seconds=20.0):
        """From new starts, the largest error in the last second, as a share of the range."""
        x, errors = self.states(starts, np.random.default_rng(99)), []
        for _ in range(round(seconds / self.dt)):
            x = self.step(x, policy.command(x)).clip(
                -10.0 * max(self.extent), 10 * max(self.extent)
            )
            errors.append(np.abs((x - self.goal) / self.extent).max(axis=1) / 2.0)
        return np.max(errors[-round(1.0 / self.dt) :], axis=0)


def pendulum(x, u):
    """1 kg on 1 m, upright at 0, with a little friction."""
    angle, speed = x.T
    return np.column_stack([speed, GRAVITY * np.sin(angle) - 0.1 * speed + u[:, 0]])


def van_der_pol(x, u):
    """In reversed time: whatever starts outside its cycle runs away."""
    a, b = x.T
    return np.column_stack([-b, a + (a * a - 1.0) * b + u[:, 0]])


def two_links(x, u):
    """1 kg at the end of each 0.5 m link, under gravity; angles count from the horizontal."""
    first, second, p, q = x.T
    cos, sin = 0.25 * np.cos(second), 0.25 * np.sin(second)
    inertia = np.array([[0.75 + 2.0 * cos, 0.25 + cos], [0.25 + cos, 0.25 + 0.0 * cos]]).T
    outer = 0.5 * GRAVITY * np.cos(first + second)
    loads = [GRAVITY * np.cos(first) + outer - sin * (2.0 * p + q) * q, outer + sin * p * p]
    torques = u - np.column_stack(loads) - 0.1 * x[:, 2:]
    return np.hstack([x[:, 2:], np.linalg.solve(inertia, torques[..., None])[..., 0]])


PLANTS = {
    "pendulum": Plant(pendulum, (0, 0), (np.pi, 8), (15,), 0.05),
    "van_der_pol": Plant(van_der_pol, (0, 0), (2.5, 2.5), (20,), 0.05),
    "two_links": Plant(two_links, (1, -0.5, 0, 0), (np.pi / 2, np.pi / 2, 3, 3), (25, 10), 0.02),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help=f"of {', '.join(PLANTS)} (default: all)")
    parser.add_argument("--output", type=Path, default=Path("out"))
    args = parser.parse_args()
    for name in args.names or PLANTS:
        plant = PLANTS[name]
        states, inputs, next_states = plant.log(10_000)
        policy = sm.fit_policy(states, inputs, next_states, plant.goal, dt=plant.dt)
        policy.save(args.output / f"{name}.onnx")
        arrived = np.mean(plant.errors(policy) < 0.01)
        print(f"{name}: {arrived:.1%} of starts end within 1 % of the range, on the true plant")

        names = [f"x{i}" for i in range(states.shape[1])]
        header = [*names, *(f"u{i}" for i in range(inputs.shape[1])), *(f"next_{n}" for n in names)]
        rows = np.hstack([states, inputs, next_states])
        np.savetxt(
            args.output / f"{name}.csv", rows, "%.9g", ",", header=",".join(header), comments=""
        )


if __name__ == "__main__":
    main()
