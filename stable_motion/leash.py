"""Keep a motion's progress coordinate from running away from the arm."""

import math

import numpy as np

from stable_motion.arrays import Array

_SLACK = 0.01  # of the reach


class Leash:
    """Counts each step's progress only as far as the arm has followed the step.

    With e the way by which the arm has fallen behind and u the step's direction, the share is
    s = 1 - e.u / slack, where e includes s times this step. So an arm that follows gets all of it,
    a slower one its own share, and a held one none once the slack is used up. Summing e keeps a
    sensor's noise from counting as progress, as a step-by-step comparison would let it.
    """

    def __init__(self, dimension: int, reach: float) -> None:
        self._slack, self._behind = _SLACK * reach, np.zeros(dimension)

    def share(self, asked: Array, moved: Array) -> float:
        """Of a step in the chart that was `asked` for, given how the arm has `moved` since."""
        behind, length = self._behind - moved, math.hypot(*asked.tolist())
        along = behind.dot(asked) / (length + 1e-300)
        share = min(1.0, max(0.0, (self._slack - along) / (self._slack + length)))
        behind += share * asked
        self._behind = behind / max(1.0, math.hypot(*behind.tolist()) / (2.0 * self._slack))
        return float(share)
