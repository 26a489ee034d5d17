"""A controller that was learned from a plant's log."""

import numpy as np
from numpy.typing import ArrayLike

from stable_motion.arrays import Array
from stable_motion.model import Model
from stable_motion.model_file import Metadata


class Policy(Model):
    """Get one from `fit_policy` or `load`; threads may share it.

    As a `Model` it is the closed loop on the plant that was learned from the log: `rollout`
    predicts what the true plant will do.
    """

    def __init__(self, graph: bytes, metadata: Metadata) -> None:
        super().__init__(graph, metadata)
        assert metadata.control is not None
        self.control = metadata.control
        self.max_dt = self.control.max_dt
        self.scales = 0.5 * (self.box[1] - self.box[0])
        self._no_time = np.zeros(1)

    @property
    def input_range(self) -> Array:
        """The (2, m) least and greatest inputs in the log."""
        return np.array(self.control.input_range)

    def command(self, x: ArrayLike) -> Array:
        """The (m,) input for a state, or (n, m) for (n, size) states; within `input_range`."""
        points = self._rows(x, "The state") - self.geometry.goal
        inputs: Array = self._session.run(["u"], {"x": points, "dt": self._no_time})[0]
        return inputs if np.ndim(x) == 2 else inputs[0]
