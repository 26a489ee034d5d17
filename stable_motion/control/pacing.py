"""Decide whether a state or the timer sets off the next tick."""

import math

from stable_motion.control.watchdog import patience

_WINDOW = 32  # intervals between states that are judged together
_EVEN = 0.25  # of an interval: how early or late a state may be, and still be on the beat
_MOSTLY = 0.75  # of the states must be so
_MISMATCH = 0.02  # of a period, against a whole number of intervals


def can_pace(rate: float) -> bool:
    """The timer can take two and a half periods to step in, which must not count as a gap."""
    return 3.0 / rate <= patience(rate)


class Pacing:
    """Where states come evenly at the rate, or a multiple of it, they time the ticks.

    A command then answers its state at once, where a timer would keep it waiting for up to a
    period, and drift against the controller's clock. The timer steps in for a state that is late.
    """

    def __init__(self, rate: float) -> None:
        self._period = 1.0 / rate
        self._allowed = can_pace(rate)
        self._intervals: list[float] = []
        self._came = self._taken = self._ticked = -math.inf
        self._every = self._since = 0  # states to a tick, or 0; and how many since the last

    def on_state(self, now: float, taken: float) -> bool:
        """Whether to tick. `taken` is the time of the state's oldest part, so parts count once."""
        if taken == self._taken or not self._allowed:
            return False
        self._intervals.append(now - self._came)
        # States that were lost count too, or each would put all later ticks back.
        due = (taken - self._taken) * max(self._every, 1) / self._period
        self._since += round(min(max(due, 1.0), _WINDOW))
        self._came, self._taken = now, taken
        if len(self._intervals) == _WINDOW:
            self._every = self._beat(self._intervals)
            self._intervals.clear()
        if not 0 < self._every <= self._since:
            return False
        self._since, self._ticked = self._since % self._every, now
        return True

    def on_timer(self, now: float) -> bool:
        """Whether to tick."""
        return not (self._every and 0.0 <= now - self._ticked < (1.0 + _EVEN) * self._period)

    def _beat(self, intervals: list[float]) -> int:
        usual = sorted(intervals)[_WINDOW // 2]
        even = [each for each in intervals if abs(each - usual) < _EVEN * usual]
        if len(even) < _MOSTLY * _WINDOW:
            return 0
        ratio = self._period * len(even) / sum(even)
        return round(ratio) if abs(round(ratio) / ratio - 1.0) < _MISMATCH else 0
