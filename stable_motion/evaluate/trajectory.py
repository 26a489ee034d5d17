"""A rollout as a trajectory that another controller can play."""

import numpy as np

from stable_motion.arrays import Array
from stable_motion.errors import StableMotionError
from stable_motion.model import Model
from stable_motion.policy import Policy

_EASE = 0.05  # of the duration: time runs up from a standstill over this long
_AT_GOAL = 1e-6  # of the reach
_MAX_DURATIONS = 100
_MAX_ROWS = 2_000_000


def timed_trajectory(
    model: Model, start: Array, dt: float, seed: int | None = None, route: int | None = None
) -> Array:
    """States every `dt` seconds along the flow, easing in, until they rest on the goal."""
    if isinstance(model, Policy):
        raise StableMotionError(
            "A policy gives inputs, not a trajectory to play. `plot` shows what it predicts."
        )
    least = _MAX_DURATIONS * model.duration / _MAX_ROWS / 10
    if not least <= dt <= model.duration:
        raise StableMotionError(
            f"`dt` is {dt:g}; for this model give {least:.1g} to {model.duration:.2g} seconds."
        )
    motion, states = model.start(start, seed, route=route), [start]
    for index in range(min(_MAX_ROWS, round(_MAX_DURATIONS * model.duration / dt))):
        pace = min(1.0, (index + 0.5) * dt / (_EASE * model.duration))
        states.append(motion.step(states[-1], pace * dt))
        if motion.remaining < _AT_GOAL * model.metadata.reach:
            goal = model.geometry.step_from(states[-1], motion.point, 0.0 * motion.point)
            return np.array([*states, goal, goal])
    raise StableMotionError(
        f"From there the motion takes over {(len(states) - 1) * dt:.0f} s to arrive. Check the "
        f"state's units; a taught start is {model.starts[0].round(3).tolist()}."
    )
