"""One run, from its first command to the last repeat of its stop."""

from typing import Any, Literal

from stable_motion.control.avoidance import PERIOD, Avoidance
from stable_motion.control.cadence import Cadence
from stable_motion.control.cartesian_task import CartesianTask
from stable_motion.control.drive import Drive
from stable_motion.control.drives import JointDrive
from stable_motion.control.escape import Escape
from stable_motion.control.following import Following
from stable_motion.control.kinematics import Arm
from stable_motion.control.obstacles import Obstacles
from stable_motion.control.pacing import can_pace
from stable_motion.control.preview import Prediction, hindrance
from stable_motion.control.sensing import Sensor
from stable_motion.control.settings import Settings
from stable_motion.control.task import Task
from stable_motion.control.watch import Watch
from stable_motion.control.watchdog import patience, share_left
from stable_motion.errors import StableMotionError

State = Literal["waiting", "ready", "running", "reached", "stopped", "stalled", "fault"]

_REPEAT_STOP = 0.2  # s: a controller holds its last command for ever, and one message can be lost
_EASE_IN = 0.8  # s: the flow gathers pace over this long, while the integral term takes the weight
_JUDGE_PERIOD = 0.02  # s: looking more often would only cost time in the tick
_COVERED = 3.0  # s that the arm waits for an obstacle to leave its goal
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
        obstacles: Obstacles,
        now: float,
    ) -> None:
        self._drive, self._sensor, self._arm, self._settings = drive, sensor, arm, settings
        self._patience = patience(settings.rate)
        self.cadence = Cadence(settings, now)
        self.ending: tuple[State, str] | None = None
        drive.begin(self._measured())
        self._following = Following(drive, sensor, settings, self._measured())
        self._judged = self._at_rest = 0.0  # seconds into the run; seconds of the repeated stop
        self._seen = sensor.time
        self._was_late = False
        self._told = ""  # why to stop
        self._obstacles = obstacles
        self._take_up(prediction)

    @property
    def over(self) -> bool:
        return self._at_rest >= _REPEAT_STOP

    @property
    def doing(self) -> str:
        """What it does beside following the model, if anything."""
        if self.ending:
            return ""
        if self._covered:
            return f"waiting, since {self._avoidance.covered} covers the goal"
        if around := self._avoidance.detour.around:
            return f"going round {around}"
        return "following a goal that moves" if self.watch.goal_moves else ""

    def switch(self, task: Task, prediction: Prediction) -> None:
        self._drive.take_up(task, self._drive.reference)
        self._take_up(prediction)

    def _take_up(self, prediction: Prediction) -> None:
        drive, arm = self._drive, self._arm
        self.watch = Watch(drive.glide, self._settings.hold_timeout)
        self._avoidance = Avoidance(drive, arm, self._settings, self._obstacles)
        self._looked, self._covered = self.cadence.elapsed, 0.0
        self._avoidance.update(self._sensor.value, PERIOD)
        self._escape = None
        if arm and isinstance(drive, JointDrive) and isinstance(drive.task, CartesianTask):
            self._escape = Escape(drive, arm, prediction.end)

    def end(self, state: State, reason: str) -> None:
        if self.ending is None:
            self.ending = state, reason
            if state != "reached":
                self._following.let_go()

    def goal_moved(self) -> None:
        """An arrival that was still braking is none."""
        if self.ending and self.ending[0] == "reached" and not self.over:
            self.watch.goal_moved()
            self.ending, self._at_rest = None, 0.0
            self._judged = self._looked = self.cadence.elapsed - PERIOD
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

    def prepare(self, speed: float) -> None:
        """Do what can be done of the next tick before its state has come."""
        if self.ending or not can_pace(self._settings.rate):
            return
        elapsed = self.cadence.elapsed + 1.0 / self._settings.rate
        try:
            self._look(elapsed)
            self._drive.prepare(_eased(elapsed) * speed)
        except StableMotionError as error:
            self.end("fault", str(error))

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
        if problem := self._sensor.problem(now) or self._obstacles.problem:
            self.end("fault", problem)
            return
        measured, elapsed = self._measured(), self.cadence.elapsed
        try:
            # Only on news: an old state would look like an arm that stands still.
            if elapsed - self._judged >= _JUDGE_PERIOD and self._sensor.time != self._seen:
                self._judge(measured, elapsed - self._judged, speed)
                self._judged, self._seen = elapsed, self._sensor.time
            self._look(elapsed)
            if not self.ending:
                self._drive.advance(measured, steps, _eased(elapsed) * speed)
        except StableMotionError as error:
            self.end("fault", str(error))

    def _look(self, elapsed: float) -> None:
        if elapsed - self._looked >= 0.99 * PERIOD:
            self._avoidance.update(self._sensor.value, elapsed - self._looked)
            self._looked = elapsed

    def _judge(self, measured: Any, dt: float, speed: float) -> None:
        drive = self._drive
        verdict = self.watch.judge(drive.in_task(measured), dt, speed)
        lost = None if verdict else self._following.judge(measured, dt)
        self._covered = (self._covered + dt) * self._avoidance.waits
        if self._covered > _COVERED:
            self.end("stalled", f"{self._avoidance.covered} covers the goal")
        if overlap := self._avoidance.overlap:
            self.end("stalled", overlap)
        if verdict := verdict or lost:
            state, reason = verdict
            touching = self._avoidance.blocker
            if state == "stalled" and (touching or drive.followed()[0] < 0.5):
                reason += f"; {hindrance(drive, self._arm, self._settings, touching)}"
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


def _eased(elapsed: float) -> float:
    return min(1.0, elapsed / _EASE_IN) ** 2
