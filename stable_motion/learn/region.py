"""Learn the plant on as much of a log as serves the goal.

A plant that is left to random inputs tumbles far from where it will be used, and one network for
all of that is poor at the goal. So ever smaller boxes around the goal are tried too.
"""

from typing import NamedTuple

import numpy as np
import torch

from stable_motion.arrays import Array, Indices
from stable_motion.demos.transitions import Transitions
from stable_motion.learn.optimise import Progress, portion
from stable_motion.learn.plant import LearnedPlant

_SHARES = (1.0, 0.4, 0.16, 0.06)  # of the transitions, that each box holds
_LEAST_PER_COLUMN = 60  # transitions in a box
_GOOD = 0.02  # of the typical change: a plant that errs less near the goal needs no smaller box
_AS_GOOD = 1.5  # times the least error


class Region(NamedTuple):
    """Part of a log in the plant's units, nearest the goal first."""

    plant: LearnedPlant
    rows: Indices
    scales: Array  # half its range
    x: Array
    u: Array
    changes: Array

    def misses(self, count: int) -> Array:
        """By how much the plant misses the nearest transitions."""
        predicted = self.plant(*(torch.tensor(part[:count]).float() for part in (self.x, self.u)))
        return np.asarray(self.changes[:count] - predicted.numpy())


def learn_region(
    log: Transitions, goal: Array, steps: int, seed: int, progress: Progress
) -> Region:
    """The largest box whose plant predicts unseen transitions near the goal about the best."""
    generator, random = torch.Generator().manual_seed(seed), np.random.default_rng(seed)
    points, changes = log.states - goal, log.next_states - log.states
    lower, upper = log.input_range
    inputs = 2.0 * (log.inputs - lower) / (upper - lower) - 1.0
    typical = np.quantile(np.abs(points), 0.5, axis=0) + 1e-3 * np.ptp(points, axis=0)
    order = np.abs(points / typical).max(axis=1).argsort()
    near, least = max(len(order) // 16, 100), _LEAST_PER_COLUMN * (len(goal) + len(lower))
    regions, errors = [], []
    for index, share in enumerate(_SHARES):
        rows = order[: round(share * len(order))]
        scales = 0.5 * np.ptp(points[rows], axis=0)
        if index and (len(rows) < least or not scales.all()):
            break
        x, u, change = points[rows] / scales, inputs[rows], changes[rows] / scales
        seen = (np.arange(len(rows)) >= near) | (np.arange(len(rows)) % 4 > 0)
        given = np.hstack([x, u])[seen]
        plant = LearnedPlant(given, change[seen], generator)
        part = portion(progress, index / len(_SHARES), (index + 1) / len(_SHARES))
        plant.fit(given, change[seen], steps, random, part)
        regions.append(Region(plant, rows, scales, x, u, change))
        errors.append(_rms(regions[-1].misses(near)[::4]) / (_rms(change[:near]) + 1e-12))
        if errors[-1].max() < _GOOD:
            break
    excess = np.max(errors / np.maximum(_AS_GOOD * np.min(errors, axis=0), _GOOD), axis=1)
    return regions[int(np.maximum(excess, 1.0).argmin())]


def _rms(rows: Array) -> Array:
    return np.asarray(np.sqrt(np.mean(rows**2, axis=0)))
