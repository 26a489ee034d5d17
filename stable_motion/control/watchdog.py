"""Stop an arm whose velocity commands have ceased, since its controller would hold the last."""

from collections import deque

from stable_motion.arrays import Array

_STOPPED = 0.165  # s of silence by which the velocity is 0, which leaves the arm time within 0.2
_REPEATED = 0.4  # s until which the stop is repeated, since one message can be lost


def patience(rate: float) -> float:
    """The seconds without a command that are still only a late tick."""
    return max(0.04, 1.5 / rate)


def share_left(silence: float, rate: float) -> float:
    """Of the last velocity. The generator resumes from this too, if it was only late."""
    return min(1.0, max(0.0, (_STOPPED - silence) / (_STOPPED - patience(rate))))


class Watchdog:
    """Listens beside the controller, not in front of it, so its own death cannot block a stop."""

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._last: Array | None = None  # None while the arm is at rest
        self._heard = 0.0
        self._own: deque[bytes] = deque(maxlen=200)  # what it sends comes back to it

    @property
    def guarding(self) -> bool:
        return self._last is not None

    def hear(self, now: float, velocity: Array) -> None:
        if velocity.tobytes() not in self._own:
            self._last, self._heard = velocity if velocity.any() else None, now
        elif not velocity.any() and share_left(now - self._heard, self._rate) > 0.0:
            self._last = None  # too early to be our own stop

    def tick(self, now: float) -> Array | None:
        """The velocity to send, if the generator is silent."""
        self._heard = min(self._heard, now)  # simulated time can jump back
        silence = now - self._heard
        if self._last is None or silence <= patience(self._rate):
            return None
        velocity = share_left(silence, self._rate) * self._last + 0.0  # no negative zeros
        self._own.append(velocity.tobytes())
        if silence > _REPEATED:
            self._last = None
        return velocity
