"""Slow velocity commands down to what the arm manages, so that it keeps to the path."""

import math

import numpy as np

from stable_motion.arrays import Array, norm

_SMOOTHING = 0.1  # s
_ASTRAY = 0.05  # rad: the angle between the arm's velocity and the command's that is put up with
_RECOVERY = 1.5  # 1/s
_SLOWING = 6.0  # 1/s, at most
_LEAST = 0.1
_DISCERNIBLE = 0.2  # leads a second; of a slower arm, the direction is unknown


class Governor:
    """An arm whose fastest joints cannot keep up goes in another direction than it was told to.

    One that is slower in all joints alike does not, and is left alone. Position commands need none
    of this, since their bounded lead makes them wait.
    """

    def __init__(self, size: int) -> None:
        self.pace = 1.0
        self._moved = self._sent = np.zeros(size)

    def against(self) -> Array:
        """How fast each axis moves against its command, in leads a second."""
        return np.maximum(-self._moved * np.sign(self._sent), 0.0)

    def update(self, moved: Array, sent: Array, noise: Array, dt: float) -> float:
        """Take the arm's and the command's way over `dt`, and the sensor's noise, all in leads."""
        share = min(1.0, dt / _SMOOTHING)
        self._moved = self._moved + share * (moved / dt - self._moved)
        self._sent = self._sent + share * (sent / dt - self._sent)
        speed, asked = float(norm(self._moved)), float(norm(self._sent))
        rate = _RECOVERY
        if _DISCERNIBLE < speed < 0.95 * asked:
            across = self._moved - self._sent * self._moved.dot(self._sent) / asked**2
            angle = (float(norm(across)) - 1.5 * float(norm(noise)) / _SMOOTHING) / speed
            rate = min(_RECOVERY, max(-_SLOWING, 2.0 * (1.0 - angle / _ASTRAY)))
        self.pace = min(1.0, max(_LEAST, self.pace * math.exp(rate * dt)))
        return self.pace
