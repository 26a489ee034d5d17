"""Turn ticks, which come early, late or not at all, into whole periods."""

from stable_motion.control.settings import Settings

_LONGEST_VELOCITY_STEP = 0.04  # s


class Cadence:
    """The command advances by whole periods, never faster than the clock.

    A position makes up for one missed tick and loses the rest, so it takes no large step. A
    velocity has been acting all the while, so its braking keeps up with the clock.

    Attributes:
        ticks: How many there were since the run began. A bunch that comes at once counts as one.
    """

    def __init__(self, settings: Settings, now: float) -> None:
        self._period = 1.0 / settings.rate
        longest = 0.0 if settings.commands_position else _LONGEST_VELOCITY_STEP
        self._most = max(2, round(longest * settings.rate))
        self.last, self._due = now, now + self._period
        self.ticks, self.elapsed = 0, 0.0

    @property
    def missed(self) -> int:
        return max(0, round(self.elapsed / self._period) - self.ticks)

    def steps(self, now: float) -> int:
        """The periods to advance by at this tick."""
        late = (now - self._due) / self._period
        steps = 0 if late < -0.5 else 1 + int(max(0.0, late + 0.01))
        self._due += steps * self._period
        self._count(now, steps > 0)
        return min(steps, self._most)

    def skip(self, now: float) -> None:
        """Go on from `now`, after a gap or a jump of the clock."""
        self._due = now + self._period
        self._count(now, True)

    def _count(self, now: float, of_use: bool) -> None:
        if now > self.last:
            self.ticks, self.elapsed = self.ticks + of_use, self.elapsed + now - self.last
        self.last = now


def horizon(rate: float) -> float:
    """The seconds that a trajectory gives its one point: enough that the next arrives before."""
    return max(0.02, 2.0 / rate)
