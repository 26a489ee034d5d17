"""One run, from its first command to the last repeat of its stop."""

from typing import Any, Literal

from stable_motion.control.cadence import Cadence
from stable_motion.control.drive import Drive
from stable_motion.control.drives import JointDrive
from stable_motion.control.escape import Escape
from stable_motion.control.following import Following
from stable_motion.control.kinematics import Arm
from stable_motion.control.preview import Prediction, is_blocked, obstacle
from stable_motion.control.sensing import Sensor
from stable_motion.control.settings import Settings
from stable_motion.control.task import CartesianTask
from stable_motion.control.watch import Watch
from stable_motion.control.watchdog import patience, share_left
from stable_motion.errors import StableMotionError

State = Literal["waiting", "ready", "running", "reached", "stopped", "stalled", "fault"]

_REPEAT_STOP = 0.2  # s: a controller holds its last command for ever, and one message can be lost
_EASE_IN = 0.8  # s: the flow gathers pace over this long, while the integral term takes the weight
_JUDGE_PERIOD = 0.02  # s: looking more often would only cost time in the tick
_HUNG = 0.5  # s: after a longer gap, people no longer expect the arm to move


class Run:
    """Moves the drive until something ends the run, then brakes it.

    Attributes:
        ending: The state and reason that it ends with, once it is braking.
    """

    def __init__(
        self,
        drive: Drive,
        sensor: Sensor,
        arm: Arm | None,
        settings: Settings,
        prediction: Prediction,
        now: float,
    ) -> None:
        self._drive, self._sensor, self._arm, self._settings = drive, sensor, arm, settings
        self._patience = patience(settings.rate)
        self.cadence = Cadence(settings, now)
        self.watch = Watch(drive.task, settings.hold_timeout)
        self.ending: tuple[State, str] | None = None
        drive.begin(self._measured())
        self._following = Following(drive, sensor, settings, self._measured())
        self._judged = self._at_rest = 0.0  # seconds into the run; seconds of the repeated stop
        self._seen = sensor.time
        self._was_late = False
        self._told = ""  # why to stop
        self._escape = None
        if arm and isinstance(drive, JointDrive) and isinstance(drive.task, CartesianTask):
            self._escape = Escape(drive, arm, prediction.end)

    @property
    def over(self) -> bool:
        return self._at_rest >= _REPEAT_STOP

    def end(self, state: State, reason: str) -> None:
        if self.ending is None:
            self.ending = state, reason
            if state != "reached":
                self._following.let_go()

    def goal_moved(self) -> None:
        """An arrival that was still braking is none."""
        self.watch.goal_moved()
        if self._escape:
            self._escape.call_off()
        if self.ending and self.ending[0] == "reached" and not self.over:
            self.ending, self._at_rest, self._judged = None, 0.0, self.cadence.elapsed
            if self._told:
                self.end("stopped", self._told)

    def stop(self, reason: str) -> None:
        self._told = reason
        self.end("stopped", reason)

    def tick(self, now: float, speed: float) -> None:
        gap = now - self.cadence.last
        late, was_late = gap > self._patience, self._was_late
        self._was_late = late
        if late:
            self._resume(gap)
        if gap < 0.0:
            self.end("fault", "time jumped back")
            self.cadence.skip(now - 1.0 / self._settings.rate)
        # After one late tick, fresh states may still be queued behind it.
        if late and not was_late:
            self.cadence.skip(now)
            return
        steps = self.cadence.steps(now)
        if steps and not self.ending:
            self._move(now, steps, speed)
        if steps and self.ending:
            self._drive.brake(steps)
            self._at_rest += self._drive.at_rest * steps / self._settings.rate

    def _resume(self, gap: float) -> None:
        """Without commands a position stood still, and a velocity met the watchdog."""
        settings = self._settings
        if settings.commands_position:
            self._drive.resume(0.0)
        elif settings.watchdog:
            self._drive.resume(share_left(gap, settings.rate))
        if gap > _HUNG:
            self.end("fault", f"no tick for {gap:.1f} s: the process hung, or the clock jumped")

    def _move(self, now: float, steps: int, speed: float) -> None:
        if problem := self._sensor.problem(now):
            self.end("fault", problem)
            return
        measured, elapsed = self._measured(), self.cadence.elapsed
        try:
            # Only on news: an old state would look like an arm that stands still.
            if elapsed - self._judged >= _JUDGE_PERIOD and self._sensor.time != self._seen:
                self._judge(measured, elapsed - self._judged, speed)
                self._judged, self._seen = elapsed, self._sensor.time
            if not self.ending:
                self._drive.advance(measured, steps, min(1.0, elapsed / _EASE_IN) ** 2 * speed)
        except StableMotionError as error:
            self.end("fault", str(error))

    def _judge(self, measured: Any, dt: float, speed: float) -> None:
        drive = self._drive
        verdict = self.watch.judge(drive.in_task(measured), dt, speed)
        lost = None if verdict else self._following.judge(measured, dt)
        if verdict := verdict or lost:
            state, reason = verdict
            if state == "stalled" and is_blocked(drive):
                reason += f"; {obstacle(drive, self._arm, self._settings)}"
            self.end(state, reason)
            if lost:
                drive.drop_lead(measured, 0.0 * drive.droop)
        elif self._escape and self.cadence.elapsed > _EASE_IN:
            self._escape.update(dt)

    def _measured(self) -> Any:
        """The state in the coordinates that are commanded."""
        if self._arm and not self._settings.commands_joints:
            return self._arm.tool(self._sensor.value)[0]
        return self._sensor.value
