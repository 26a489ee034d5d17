"""The state machine: time and measurements in, commands and status out."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array
from stable_motion.control.drive import make_drive
from stable_motion.control.kinematics import Arm
from stable_motion.control.preview import preview
from stable_motion.control.sensing import JointSensor, PoseSensor
from stable_motion.control.settings import Settings
from stable_motion.control.task import CartesianTask, place
from stable_motion.control.watch import Watch
from stable_motion.errors import StableMotionError
from stable_motion.model import Model

State = Literal["waiting", "ready", "running", "reached", "stopped", "stalled", "fault"]

_LONGEST_TICK = 2.0  # periods: a late tick does not make up for lost time with a large step
_REPEAT_STOP = 0.2  # s: a controller holds its last command for ever, and one message can be lost
_EASE_IN = 0.8  # s: the flow gathers pace over this long, while the integral term takes the weight
_UNMOVED = 0.05  # rad or m: this near where a start was checked, the check still holds


@dataclass(frozen=True)
class Status:
    state: State
    reason: str
    run: int = 0
    distance: float = math.nan  # to the goal: metres for the hand, radians for joints
    lyapunov: float = math.nan
    ticks: int = 0  # in this run
    missed_ticks: int = 0


class Controller:
    """Runs a model on an arm. Feed `sensor`, call `tick` at `rate`, and send what it returns.

    Attributes:
        speed: The time scale, which may change at any time.
        heard: Whether anything takes the commands. Without that, no run starts.
        path: The tool's poses that the last start predicted.
    """

    def __init__(self, model: Model, settings: Settings, urdf: str = "") -> None:
        self.settings = settings
        self.speed = settings.speed
        self.heard = True
        self.task = place(model, settings)
        cartesian = isinstance(self.task, CartesianTask)
        self.arm = _arm(urdf, settings, cartesian=cartesian)
        self.base_frame = self.arm.base_frame if self.arm else settings.base_frame
        _check_frames(model, settings, self.base_frame)
        self.sensor = (
            JointSensor(settings, self.arm, locates_hand=cartesian or bool(settings.workspace))
            if self.arm
            else PoseSensor(settings, self.base_frame)
        )
        self.drive = make_drive(self.task, self.arm, settings)
        self.path: list[Array] = []
        self.state: State = "waiting"
        self._reason = self.sensor.problem(0.0)
        self._period = 1.0 / settings.rate
        self._autostart = settings.autostart
        self._watch = Watch(self.task)
        self._phase: Literal["idle", "armed", "moving", "braking"] = "idle"
        self._ending: tuple[State, str] = ("stopped", "")
        self._run = self._ticks = 0
        self._last_tick = self._began = 0.0
        self._armed_at = 0.0  # the first tick after a start; 0 until it comes
        self._at_rest = 0.0  # seconds for which the stop has been repeated
        self._checked_at = np.zeros(0)

    @property
    def commanding(self) -> bool:
        """Whether commands are still due: the motion, its braking, or the repeated stop."""
        return self._phase != "idle"

    @property
    def status(self) -> Status:
        due = round((self._last_tick - self._began) / self._period)
        return Status(
            self.state,
            self._reason,
            self._run,
            self._watch.distance,
            self.task.motion.lyapunov,
            self._ticks,
            max(0, due - self._ticks),
        )

    def start(self, now: float) -> None:
        """Begin a run with the next fresh state, or raise with the reason for refusing."""
        if self.state == "running":
            raise StableMotionError("A motion is running. Stop it, or wait for its end.")
        if self.commanding:
            raise StableMotionError("The last run is still braking. Start again in half a second.")
        if problem := self._unready(now):
            raise StableMotionError(f"Cannot start: {problem}.")
        # Where the joints are known, the reach is checked on them even for Cartesian commands.
        ideal = self.settings.model_copy(
            update={"command": "joint_position" if self.arm else "pose"}
        )
        spare = make_drive(place(self.task.model, ideal), self.arm, ideal)
        self.path = preview(spare, self.sensor.value, self.arm, ideal)
        self.task.route = spare.task.motion.route  # a twitch must not switch to an unchecked one
        self._checked_at = self._snapshot()
        self._autostart, self._phase, self._armed_at = False, "armed", 0.0
        self._run, self._ticks, self._began = self._run + 1, 0, self._last_tick
        self._watch = Watch(self.task)
        self.state, self._reason = "running", ""

    def stop(self, reason: str = "asked to stop") -> None:
        """Brake to rest. This also calls off an autostart that has not happened yet."""
        self._autostart = False
        self.end("stopped", reason)

    def end(self, state: State, reason: str) -> None:
        """End the run. A fault shows at once; other states once the command is at rest."""
        if self._phase == "armed":
            self._phase, self.state, self._reason = "idle", state, reason
        elif self._phase == "moving":
            self._phase, self._ending, self._at_rest = "braking", (state, reason), 0.0
            if state == "fault":
                self.state, self._reason = self._ending

    def tick(self, now: float) -> Array | None:
        """The command to send now, if any: joint values, a pose (x y z qx qy qz qw) or a twist."""
        dt = min(now - self._last_tick, _LONGEST_TICK * self._period)
        if self._phase == "idle":
            self._idle(now)
            return None
        if self._phase == "armed":
            return self._begin(now)
        self._last_tick = now
        if dt < 0.0:
            self.end("fault", "time jumped back")
        if dt <= 0.0:
            return self._command()
        self._ticks += 1
        if self._phase == "moving":
            self._move(now, dt)
        if self._phase == "braking":
            self._brake(dt)
        return self._command()

    def _unready(self, now: float) -> str:
        return self.sensor.problem(now) or ("" if self.heard else "nothing subscribes to commands")

    def _idle(self, now: float) -> None:
        if self.state in ("waiting", "ready"):
            self._reason = self._unready(now)
            self.state = "waiting" if self._reason else "ready"
        if self._autostart and self.state == "ready":
            try:
                self.start(now)
            except StableMotionError as refusal:
                self._autostart, self.state, self._reason = False, "fault", str(refusal)

    def _begin(self, now: float) -> Array | None:
        """States queue up while a start is checked, so the run waits a little for a current one."""
        if not self._armed_at:
            self._armed_at = now
        problem = self.sensor.problem(now)
        if problem or self.sensor.time < self._armed_at:
            if now - self._armed_at > 2.0 * self.settings.state_timeout:
                self.end("fault", problem or f"{self.sensor.topic} stopped")
            return None
        if np.abs(self._snapshot() - self._checked_at).max() > _UNMOVED:
            self.end("fault", "the arm moved while its start was checked; start it from rest")
            return None
        self.drive.begin(self._measured())
        self._phase, self._began, self._last_tick = "moving", now, now
        return self._command()

    def _move(self, now: float, dt: float) -> None:
        if problem := self.sensor.problem(now):
            self.end("fault", problem)
            return
        measured = self._measured()
        try:
            verdict = self._watch.judge(lambda: self.drive.in_task(measured), dt, self.speed)
            if verdict is None:
                ease = min(1.0, (now - self._began + self._period) / _EASE_IN) ** 2
                self.drive.advance(measured, dt, ease * self.speed)
        except StableMotionError as error:
            verdict = "fault", str(error)
        if verdict is not None:
            self.end(*verdict)

    def _brake(self, dt: float) -> None:
        self.drive.brake(dt)
        if np.abs(self.drive.velocity).max() < 1e-9:
            self._at_rest += dt
        if self._at_rest >= _REPEAT_STOP:
            self._phase, (self.state, self._reason) = "idle", self._ending

    def _measured(self) -> Any:
        """The state in the coordinates that are commanded."""
        if self.arm and not self.settings.commands_joints:
            return self.arm.tool(self.sensor.value)[0]
        return self.sensor.value

    def _snapshot(self) -> Array:
        value = self.sensor.value
        return value if self.arm else value.homogeneous

    def _command(self) -> Array:
        drive = self.drive
        if not self.settings.commands_position:
            return drive.velocity
        return drive.position if self.settings.commands_joints else pin.SE3ToXYZQUAT(drive.position)


def _check_frames(model: Model, settings: Settings, base_frame: str) -> None:
    """The taught goal means something only in the frames that it was taught in."""
    frames = {
        "base_frame": (model.metadata.base_frame, base_frame),
        "tip_frame": (model.metadata.tip_frame, settings.tip_frame),
    }
    for name, (taught, given) in frames.items():
        if taught and given and taught != given and not settings.goal:
            raise StableMotionError(
                f"The model was taught with `{name}` {taught!r}, not {given!r}. "
                "Use that frame, or place the motion with `goal`."
            )


def _arm(urdf: str, settings: Settings, *, cartesian: bool) -> Arm | None:
    """The kinematics, which a robot that measures and takes poses does without."""
    if settings.state == "pose":
        if not settings.base_frame:
            raise StableMotionError("Set `base_frame` to the frame that poses are given in.")
        return None
    if not settings.joints:
        raise StableMotionError("Set `joints` to the controller's joints, in its order.")
    if (cartesian or settings.workspace) and not settings.tip_frame:
        raise StableMotionError("Set `tip_frame` to the URDF link of the hand.")
    return Arm(urdf, settings)
