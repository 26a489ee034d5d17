"""The checked container of recordings that every method learns from."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from stable_motion.arrays import Array, as_array
from stable_motion.errors import StableMotionError
from stable_motion.spaces import space_named

MAX_DEMONSTRATIONS = 1000
MAX_WIDE_SIZE = 4096  # numbers in a state, such as an image
MAX_WIDTH = 2**17  # those, times the demonstrations
MIN_SAMPLES = 4


class Demonstrations:
    """Recordings of one motion, in seconds, metres and radians.

    Args:
        times: For each demonstration, its (n,) increasing times.
        states: For each demonstration, its (n, size) states.
        space: `euclidean`, `torus`, `rotation` (qx qy qz qw) or `pose` (x y z qx qy qz qw).
        names: The columns' labels; for a joint-space motion, the joint names.
        labels: What messages call each demonstration, such as its file.
    """

    def __init__(
        self,
        times: Sequence[ArrayLike],
        states: Sequence[ArrayLike],
        space: str = "euclidean",
        names: Sequence[str] | None = None,
        *,
        labels: Sequence[str] | None = None,
    ) -> None:
        kind = space_named(space)
        if not (hasattr(times, "__len__") and hasattr(states, "__len__")):
            raise StableMotionError("Give `times` and `states` as lists, one array for each demo.")
        if len(times) != len(states) or not 1 <= len(states) <= MAX_DEMONSTRATIONS:
            raise StableMotionError(
                f"Got {len(times)} arrays of times and {len(states)} of states. Give one of each "
                f"for every demonstration, for 1 to {MAX_DEMONSTRATIONS} demonstrations."
            )
        self.space = space
        self.labels = list(labels or (f"demonstration {i}" for i in range(len(states))))
        if len(self.labels) != len(states):
            raise StableMotionError("Give one of `labels` for each demonstration.")
        self.times = [as_array(t, f"Times of {n}") for t, n in zip(times, self.labels, strict=True)]
        self.states = [as_array(x, label) for x, label in zip(states, self.labels, strict=True)]
        for t, x, label in zip(self.times, self.states, self.labels, strict=True):
            _check_samples(t, x, label)
            kind.checked(x, len(kind.columns) or self.size, label)
        if len(self) * self.size > MAX_WIDTH:
            raise StableMotionError(
                f"With {self.size} numbers in a state, give at most {MAX_WIDTH // self.size} "
                f"demonstrations, not {len(self)}."
            )
        self.names = (
            kind.columns or None if names is None else checked_names(names, self.size, kind.columns)
        )
        self.base_frame = self.tip_frame = ""  # of poses, where they are known
        self.cleaned = False  # once true, every demonstration starts at t = 0 and ends at the goal
        self.notes: list[str] = []  # what reading and cleaning did, for the user

    @property
    def size(self) -> int:
        return int(self.states[0].shape[1])

    def __len__(self) -> int:
        return len(self.states)

    def __repr__(self) -> str:
        return f"Demonstrations({len(self)} in {self.space} space, {self.names or self.size})"


def check_count(count: int, source: object) -> None:
    if not 1 <= count <= MAX_DEMONSTRATIONS:
        raise StableMotionError(
            f"{source} holds {count:,} demonstrations; give 1 to {MAX_DEMONSTRATIONS:,}."
        )


def are_axes(names: Sequence[str] | None) -> bool:
    """Whether the columns are some of x, y and z, and so no joints."""
    return bool(names and set(names) <= set("xyz"))


def checked_names(
    given: Sequence[str], size: int, columns: tuple[str, ...] = (), what: str = "names"
) -> tuple[str, ...]:
    names = tuple(map(str, given)) if isinstance(given, Iterable) else ()
    if not len(names) == len(set(names)) == size:
        raise StableMotionError(f"`{what}` must be {size} different labels, not {given!r}.")
    shuffled = names != columns and set(names) == set(columns)
    if columns and (shuffled or names[-4].lower().endswith("w")):
        raise StableMotionError(f"Put the columns in the order {' '.join(columns)}, not {names}.")
    return names


def _check_samples(times: Array, states: Array, label: str) -> None:
    if states.ndim != 2 or times.shape != states.shape[:1]:
        raise StableMotionError(
            f"{label} has times of shape {times.shape} and states of shape {states.shape}; "
            "they must be (n,) and (n, size)."
        )
    if len(times) < MIN_SAMPLES or not 1 <= states.shape[1] <= MAX_WIDE_SIZE:
        raise StableMotionError(
            f"{label} has {len(times)} samples of {states.shape[1]} numbers; it needs at least "
            f"{MIN_SAMPLES} samples of 1 to {MAX_WIDE_SIZE} numbers."
        )
    finite = np.isfinite(states).all(axis=1) & np.isfinite(times)
    if not finite.all():
        raise StableMotionError(
            f"{label} holds NaN or infinity at sample {finite.argmin()}. Remove or mend it."
        )
    forward = np.diff(times) > 0.0
    if not forward.all():
        index = forward.argmin() + 1
        raise StableMotionError(
            f"Time does not increase in {label} at sample {index} (t = {times[index]:g}). "
            "Give each demonstration by itself, with every sample later than the last."
        )
