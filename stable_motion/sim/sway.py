"""A limb that the simulation moves by itself, beside the one that is commanded."""

import math

import numpy as np

from stable_motion.arrays import Array
from stable_motion.control.settings import Sway
from stable_motion.sim.plant import Plant


class Swaying:
    """A `Plant` of the commanded joints, over one whose last joints are those that sway."""

    def __init__(self, whole: Plant, sway: Sway) -> None:
        self.whole, self._sway, self._ours = whole, sway, slice(-len(sway.joints))
        self._home, self._way = np.array(sway.home), np.subtract(sway.reach, sway.home)
        self.target = whole.target[self._ours]
        self._began = 0.0

    @property
    def time(self) -> float:
        return self.whole.time

    @property
    def positions(self) -> Array:
        return self.whole.positions[self._ours]

    @property
    def velocities(self) -> Array:
        return self.whole.velocities[self._ours]

    @property
    def bearing(self) -> Array:
        return self.whole.bearing[self._ours]

    def reset(self, positions: Array) -> None:
        self.whole.reset(np.append(positions, self._home))
        self.target, self._began = self.bearing, self.time

    def push(self, link: str, wrench: Array) -> None:
        self.whole.push(link, wrench)

    def step(self, steps: int) -> None:
        whole, sway = self.whole, self._sway
        turns = min((self.time - self._began) / sway.period, sway.times)
        posture = self._home + math.sin(math.pi * turns) ** 2 * self._way
        weight = (whole.bearing - whole.positions)[len(self.target) :]
        whole.target = np.append(self.target, posture + weight)
        whole.step(steps)

    def close(self) -> None:
        self.whole.close()
