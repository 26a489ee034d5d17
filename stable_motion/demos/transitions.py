"""The checked container of a plant's log, which a policy is learned from."""

from collections.abc import Sequence
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from stable_motion.arrays import Array, as_array
from stable_motion.demos.demonstrations import checked_names
from stable_motion.errors import StableMotionError

MAX_TRANSITIONS = 2_000_000
MAX_COLUMNS = 32  # of states, and of inputs
_LEAST_PER_COLUMN = 20  # transitions
_LEAP = 10.0  # times the typical change
_LEAST_FREEDOM = 0.01  # of an input's spread must not follow from the states and other inputs


class Transitions:
    """Rows of (state, input, next state). Leaps, as when an angle wraps round, are left out.

    Attributes:
        input_range: The (2, m) least and greatest inputs.
        left_out: How many rows gave no transition.
    """

    def __init__(
        self,
        states: ArrayLike,
        inputs: ArrayLike,
        next_states: ArrayLike,
        dt: float | None = None,
        names: Sequence[str] | None = None,
        input_names: Sequence[str] | None = None,
    ) -> None:
        x, u = _rows(states, "`states`"), _rows(inputs, "`inputs`")
        after = _rows(next_states, "`next_states`")
        if x.shape != after.shape or len(x) != len(u):
            raise StableMotionError(
                f"`states`, `inputs` and `next_states` have shapes {x.shape}, {u.shape} and "
                f"{after.shape}; they must be (N, n), (N, m) and (N, n)."
            )
        if len(x) < (least := _LEAST_PER_COLUMN * (x.shape[1] + u.shape[1])):
            raise StableMotionError(f"The log has {len(x)} transitions; it needs at least {least}.")
        if dt is not None and not (isinstance(dt, Real) and 1e-9 < dt < 1e6):
            raise StableMotionError(f"`dt` is {dt!r}; give the seconds from a state to the next.")
        self.dt = None if dt is None else float(dt)
        self.names = None if names is None else list(checked_names(names, x.shape[1]))
        self.input_names = (
            None
            if input_names is None
            else list(checked_names(input_names, u.shape[1], what="input_names"))
        )
        changes = np.abs(after - x)
        bound = np.maximum(0.5 * np.ptp(x, axis=0), _LEAP * np.median(changes, axis=0))
        kept = (changes <= bound).all(axis=1)
        self.states, self.inputs, self.next_states = x[kept], u[kept], after[kept]
        self.left_out = int((~kept).sum())
        self._check_variety()
        self.input_range = np.array([self.inputs.min(axis=0), self.inputs.max(axis=0)])

    def checked_goal(self, goal: ArrayLike) -> Array:
        values = np.atleast_1d(as_array(goal, "`goal`"))
        lower, upper = self.states.min(axis=0), self.states.max(axis=0)
        if values.shape != lower.shape or not ((lower <= values) & (values <= upper)).all():
            raise StableMotionError(
                f"`goal` must be {len(lower)} numbers within the logged states, which reach from "
                f"{lower.round(4).tolist()} to {upper.round(4).tolist()}."
            )
        return values

    def _check_variety(self) -> None:
        """A log cannot show the effect of what never varies by itself."""
        size, both = self.states.shape[1], np.hstack([self.states, self.inputs])
        labels = [
            *(self.names or (f"state {i}" for i in range(size))),
            *(self.input_names or (f"input {i}" for i in range(both.shape[1] - size))),
        ]
        if (self.states == self.next_states).all():
            raise StableMotionError("`next_states` are the same as `states`; give those a step on.")
        if (constant := np.ptp(both, axis=0) == 0.0).any():
            raise StableMotionError(
                f"In the log, {labels[constant.argmax()]} never changes. Leave that column out."
            )
        both = (both - both.mean(axis=0)) / both.std(axis=0)
        precision = np.linalg.inv(both.T @ both / len(both) + 1e-12 * np.eye(both.shape[1]))
        if (tied := np.diag(precision)[size:] > _LEAST_FREEDOM**-2).any():
            raise StableMotionError(
                f"In the log, {labels[size + tied.argmax()]} follows from the other columns, so "
                "its own effect is unknown. Add random noise to each input while logging."
            )


def _rows(values: ArrayLike, what: str) -> Array:
    rows = as_array(values, what)
    rows = rows[:, None] if rows.ndim == 1 else rows
    if rows.ndim != 2 or len(rows) > MAX_TRANSITIONS or not 1 <= rows.shape[1] <= MAX_COLUMNS:
        raise StableMotionError(
            f"{what} has shape {rows.shape}; give a row for each of up to {MAX_TRANSITIONS:,} "
            f"transitions, with 1 to {MAX_COLUMNS} numbers."
        )
    if not (usable := (np.abs(rows) < 1e12).all(axis=1)).all():
        raise StableMotionError(
            f"{what} holds NaN, infinity or a huge number in row {usable.argmin()}. Remove that "
            "transition."
        )
    return rows
