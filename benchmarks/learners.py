"""The methods that the LASA benchmark compares, behind one interface."""

import numpy as np
from gmr import GMM
from movement_primitives.dmp import DMP

import stable_motion as sm
from stable_motion.evaluate.audit import sweep
from stable_motion.learn.fit import fit_once

AT_REST = 1e-5  # of the reach, under a micrometre: a grid start is followed until it is this near


class Ours:
    """A method of `sm.fit`, with its defaults."""

    def __init__(self, method, demos, seed):
        self.model = sm.fit(self.given(demos), method, seed)

    def given(self, demos):
        return sm.Demonstrations([d["t"] for d in demos], [d["pos"].T for d in demos])

    def reproduce(self, demo):
        return self.model.rollout([demo["pos"][:, 0]], demo["dt"], 999)[0]

    def travel(self, starts, duration):
        """(starts, steps, 2) paths and their dt: the typical motions, then each with a draw."""
        model = self.model
        begun = [model.variations.begin(starts, seed) for seed in [None, 0][: 1 + model.varies]]
        points, variations = map(np.vstack, zip(*begun, strict=True))
        return sweep(model, points, model.max_dt, variations, AT_REST).paths, model.max_dt

    def stepper(self, x):
        motion = self.model.start(x)
        return lambda: motion.step(x, 0.001)


class Unconstrained(Ours):
    """The ablation: the same flow and data with no certificate, and no audit to refuse it."""

    def __init__(self, demos, seed):
        self.model = fit_once(self.given(demos), "sfmds_soft", seed, options={"penalty": 0.0})


class OnTorus(Ours):
    """`sfmds_hard` on shapes that cross the torus's seams, and begin beyond half a turn."""

    RADIANS = np.pi / 35.0  # to the millimetre
    GOAL = np.array([2.5, -2.0])

    def __init__(self, demos, seed):
        states = [self.wrapped(d["pos"].T) for d in demos]
        given = sm.Demonstrations([d["t"] for d in demos], states, "torus")
        self.model = sm.fit(given, "sfmds_hard", seed)

    def wrapped(self, millimetres):
        return (self.GOAL + self.RADIANS * millimetres + np.pi) % (2 * np.pi) - np.pi

    def reproduce(self, demo):
        first = demo["pos"][:, 0]
        path = self.model.rollout([self.wrapped(first)], demo["dt"], 999)[0]
        return first + (path - path[0]) / self.RADIANS

    def travel(self, starts, duration):
        paths, dt = super().travel(self.wrapped(starts), duration)
        return paths / self.RADIANS, dt


class Gmr:
    """Plain regression of velocity on state, with no stability."""

    def __init__(self, demos, seed):
        data = np.vstack([np.vstack([d["pos"], d["vel"]]).T for d in demos])
        self.gmm = GMM(n_components=10, random_state=seed).from_samples(
            data, init_params="kmeans++"
        )

    def rollout(self, x, dt, steps):
        path = [x]
        for _ in range(steps):
            velocity = np.nan_to_num(self.gmm.predict(np.array([0, 1]), path[-1]))
            path.append(np.clip(path[-1] + dt * velocity, -1e6, 1e6))
        return np.array(path)

    def reproduce(self, demo):
        return self.rollout(demo["pos"][None, :, 0], demo["dt"], 999)[:, 0]

    def travel(self, starts, duration):
        return self.rollout(starts, duration / 100, 1000).swapaxes(0, 1), duration / 100

    def stepper(self, x):
        return lambda: x + 0.001 * self.gmm.predict(np.array([0, 1]), x[None])[0]


class Dmp:
    """One primitive for the mean demonstration. It follows a clock, and is told each duration."""

    def __init__(self, demos, seed):
        self.dmp = DMP(2, execution_time=1.0, dt=1 / 999, n_weights_per_dim=30, int_dt=1 / 999)
        self.dmp.imitate(np.linspace(0, 1, 1000), np.mean([d["pos"].T for d in demos], axis=0))

    def run(self, start, durations):
        self.dmp.configure(start_y=start.copy(), goal_y=np.zeros(2))
        return self.dmp.open_loop(run_t=durations)[1]

    def reproduce(self, demo):
        return self.run(demo["pos"][:, 0], 1.0)[:1000]

    def travel(self, starts, duration):
        sample = starts[::57]  # it is slow
        return np.array([self.run(start, 10.0) for start in sample]), duration / 999

    def stepper(self, x):
        self.dmp.reset()
        return lambda: self.dmp.step(x, np.zeros(2))
