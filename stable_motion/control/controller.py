"""The state machine: time and measurements in, commands and status out."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array
from stable_motion.control.assembly import build_arm
from stable_motion.control.drives import make_drive
from stable_motion.control.goals import joint_goal, pose_goal
from stable_motion.control.placing import moves_hand, place
from stable_motion.control.poses import parse_pose
from stable_motion.control.preview import Prediction, check_goal, preview
from stable_motion.control.run import Run, State
from stable_motion.control.sensing import JointSensor, PoseSensor
from stable_motion.control.settings import Settings
from stable_motion.control.tree import Frames, Tree
from stable_motion.errors import StableMotionError
from stable_motion.model import Model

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
        objection: What is wrong with whatever takes the commands; it keeps a run from starting.
        prediction: What the last start expects.
    """

    def __init__(self, model: Model, settings: Settings, urdf: str = "") -> None:
        self.settings = settings
        self.speed = settings.speed
        self.objection = ""
        self.arm = arm = build_arm(model, settings, urdf)
        self.task = place(model, settings, arm)
        self.sensor: JointSensor | PoseSensor
        if arm:
            self.frames = Frames(arm.base_frame, arm.tree)
            locates_hand = moves_hand(model) or bool(settings.workspace)
            self.sensor = JointSensor(settings, arm, locates_hand=locates_hand)
        else:
            self.frames = Frames(settings.base_frame, Tree(urdf) if urdf else None)
            self.sensor = PoseSensor(settings, self.frames)
        self.drive = make_drive(self.task, arm, settings)
        self.prediction = Prediction()
        self.state: State = "waiting"
        self._reason = self.sensor.problem(0.0)
        self._autostart = settings.autostart
        self._to_tip = parse_pose(settings.tool, "tool").inverse()
        self._run: Run | None = None
        self._runs = 0
        self._refusal = ""  # of the last goal; it shows until the next goal or start
        self._checked_at: Array | None = None  # the state of a start whose run has yet to begin
        self._armed_at: float | None = None  # the first tick after that start

    @property
    def commanding(self) -> bool:
        """Whether commands are still due: the motion, its braking, or the repeated stop."""
        return self._checked_at is not None or (self._run is not None and not self._run.over)

    @property
    def steering(self) -> bool:
        """Whether the commands follow the flow, and have not begun to brake."""
        return self._run is not None and self._run.ending is None

    @property
    def status(self) -> Status:
        run = self._run
        return Status(
            self.state,
            "; ".join(filter(None, [self._reason, self._refusal])),
            self._runs,
            run.watch.distance if run else math.nan,
            self.task.motion.lyapunov,
            run.cadence.ticks if run else 0,
            run.cadence.missed if run else 0,
        )

    def start(self, now: float) -> None:
        """Begin a run with the next fresh state, or raise with the reason for refusing."""
        if self.state == "running":
            raise StableMotionError("A motion is running. Stop it, or wait for its end.")
        if self.commanding:
            raise StableMotionError("The last run is still braking. Start again in a second.")
        if problem := self.sensor.problem(now) or self.objection:
            raise StableMotionError(f"Cannot start: {problem}.")
        self.prediction = preview(self.task.model, self.sensor.value, self.arm, self.settings)
        self.task.route = self.prediction.route  # a twitch must not switch to an unchecked one
        self._autostart, self._checked_at, self._armed_at = False, self._snapshot(), None
        self._run, self._runs = None, self._runs + 1
        self.state, self._reason, self._refusal = "running", "", ""

    def stop(self, reason: str = "asked to stop") -> None:
        """Brake to rest. This also calls off an autostart that has not happened yet."""
        self._autostart = False
        if self._checked_at is not None:
            self._disarm("stopped", reason)
        elif self._run:
            self._run.stop(reason)

    def set_goal_pose(self, now: float, frame: str, pose: Array) -> None:
        """Move the goal of this run and later ones to a pose of the tool."""
        joints = self.sensor.joints(now)
        self._set_goal(lambda: pose_goal(self.task, self.frames, joints, frame, pose))

    def set_goal_joints(self, names: Sequence[str], positions: Sequence[float]) -> None:
        self._set_goal(lambda: joint_goal(self.task, self.settings, names, positions))

    def tick(self, now: float) -> Array | None:
        """The command to send now, if any: joint values, or the tip's pose or twist."""
        if self._checked_at is not None:
            return self._begin(now, self._checked_at)
        run = self._run
        if run is None or run.over:
            self._idle(now)
            return None
        run.tick(now, self.speed)
        # Trouble shows at once; the other endings when the command is at rest.
        if run.ending and (run.over or run.ending[0] in ("fault", "stalled")):
            self.state, self._reason = run.ending
        return self._command()

    def _set_goal(self, read: Callable[[], list[float]]) -> None:
        """A goal that is refused leaves the old one in place, and the status says why."""
        try:
            settings = self.settings.model_copy(update={"goal": tuple(read())})
            if self.state == "running":
                check_goal(self.task.model, self.sensor.value, self.arm, settings)
        except StableMotionError as refusal:
            self._refusal = f"goal refused: {refusal}"
            return
        self.settings, self._refusal = settings, ""
        task, before = self.task, self.task.goal
        task.set_goal(settings.goal)
        if self._run and task.tolerances(task.error(before)) > 0.5:  # not a repeat, or its noise
            self._run.goal_moved()

    def _idle(self, now: float) -> None:
        if self.state in ("waiting", "ready"):
            problem = self.sensor.problem(now) or self.objection
            self.state = "waiting" if problem else "ready"
            self._reason = problem or self.sensor.assumption()
        if self._autostart and self.state == "ready":
            try:
                self.start(now)
            except StableMotionError as refusal:
                self._autostart, self.state, self._reason = False, "fault", str(refusal)

    def _begin(self, now: float, checked_at: Array) -> Array | None:
        """States queue up while a start is checked, so the run waits a little for a current one."""
        if self._armed_at is None or now < self._armed_at:
            self._armed_at = now
        problem = self.sensor.problem(now)
        if problem or self.sensor.time < self._armed_at:
            if now - self._armed_at > 2.0 * self.settings.state_timeout:
                self._disarm("fault", problem or f"{self.sensor.topic} stopped")
            return None
        if np.abs(self._snapshot() - checked_at).max() > _UNMOVED:
            self._disarm("fault", "the arm moved while its start was checked; start it from rest")
            return None
        self._checked_at = None
        self._run = Run(self.drive, self.sensor, self.arm, self.settings, self.prediction, now)
        return self._command()

    def _disarm(self, state: State, reason: str) -> None:
        self._checked_at, self.state, self._reason = None, state, reason

    def _snapshot(self) -> Array:
        value = self.sensor.value
        return value if self.arm else value.homogeneous

    def _command(self) -> Array:
        """A Cartesian controller moves a link, and knows nothing of our tool."""
        command = self.drive.command
        if self.settings.commands_joints:
            return self.task.commanded(command)
        if self.settings.commands_position:
            return pin.SE3ToXYZQUAT(command * self._to_tip)
        lever = self.drive.position.rotation.dot(self._to_tip.translation)
        return np.concatenate([command[:3] + pin.skew(command[3:]).dot(lever), command[3:]])
