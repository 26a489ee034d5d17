"""The state machine: time and measurements in, commands and status out."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array
from stable_motion.control.assembly import build_arm
from stable_motion.control.body import body_of
from stable_motion.control.drive import Drive
from stable_motion.control.drives import make_drive
from stable_motion.control.goals import joint_goal, pose_goal
from stable_motion.control.mission import Mission
from stable_motion.control.obstacles import Obstacles
from stable_motion.control.poses import parse_pose
from stable_motion.control.preview import Prediction
from stable_motion.control.run import Run, State
from stable_motion.control.sensing import JointSensor, PoseSensor
from stable_motion.control.settings import Settings
from stable_motion.control.surroundings import overlap, surroundings_of
from stable_motion.control.switch import Switch
from stable_motion.control.task import Task
from stable_motion.control.tree import Frames, Tree
from stable_motion.errors import StableMotionError
from stable_motion.model import Model

_UNMOVED = 0.05  # rad or m: this near where a start was checked, the check still holds
_TRACK_PERIOD = 0.0099  # s
_MOVED = 1.5  # tolerances: a goal that is farther from the old one is more than its noise


@dataclass(frozen=True)
class Status:
    state: State
    reason: str
    run: int = 0
    distance: float = math.nan  # to the goal: metres for the hand, radians for joints
    lyapunov: float = math.nan
    ticks: int = 0  # in this run
    missed_ticks: int = 0
    model: str = ""
    goal: Sequence[float] = ()  # in the base frame
    obstacles: int = 0


class Controller:
    """Runs a model on an arm. Feed `sensor`, call `tick` at `rate`, and send what it returns.

    Attributes:
        speed: The time scale, which may change at any time.
        objection: What is wrong with whatever takes the commands; it keeps a run from starting.
    """

    def __init__(self, model: Model, settings: Settings, urdf: str = "") -> None:
        self.speed = settings.speed
        self.objection = ""
        self.arm = arm = build_arm(settings, urdf)
        self.sensor: JointSensor | PoseSensor
        if arm:
            self.frames = Frames(arm.base_frame, arm.tree)
            self.sensor = JointSensor(settings, arm)
        else:
            self.frames = Frames(settings.base_frame, Tree(urdf) if urdf else None)
            self.sensor = PoseSensor(settings, self.frames)
        self.mission = Mission(model, settings, arm, self.frames, self.sensor)
        self.drive = make_drive(self.task, arm, settings)
        self.obstacles = Obstacles(self.frames, not arm or bool(body_of(arm, settings).moving))
        self.state: State = "waiting"
        self._reason = self.sensor.problem(0.0)
        self._autostart = settings.autostart
        blind = arm and settings.self_collision and len(body_of(arm, settings).shapes) < 2
        self._caveat = "the URDF has no shapes to keep the arm clear of itself" if blind else ""
        self._to_tip = parse_pose(settings.tool, "tool").inverse()
        self._run: Run | None = None
        self._runs = 0
        self._refusals: dict[str, str] = {}  # each shows until the next of its kind, or a start
        self._tracked, self._lost = -math.inf, ""  # why the goal's frame cannot be followed
        self._checked_at: Array | None = None  # the state of a start whose run has yet to begin
        self._armed_at: float | None = None  # the first tick after that start

    @property
    def settings(self) -> Settings:
        return self.mission.settings

    @property
    def task(self) -> Task:
        return self.mission.task

    @property
    def prediction(self) -> Prediction:
        return self.mission.prediction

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
        reasons = self._reason, run.doing if run else "", *self._refusals.values()
        return Status(
            self.state,
            "; ".join(filter(None, reasons)),
            self._runs,
            run.watch.distance if run else math.nan,
            self.task.motion.lyapunov,
            run.cadence.ticks if run else 0,
            run.cadence.missed if run else 0,
            self.settings.model,
            (self.drive.glide.aim if self.task is self.drive.task else self.task).goal_values,
            len(self.obstacles.known),
        )

    def start(self, now: float) -> None:
        """Begin a run with the next fresh state, or raise with the reason for refusing."""
        if self.state == "running":
            raise StableMotionError("A motion is running. Stop it, or wait for its end.")
        if self.commanding:
            raise StableMotionError("The last run is still braking. Start again in a second.")
        self._tracked = -math.inf
        self._track(now)
        if problem := self._problem(now):
            raise StableMotionError(f"Cannot start: {problem}.")
        surroundings = surroundings_of(self.arm, self.settings)
        near = surroundings.look(self.sensor.value, list(self.obstacles.known.values()), 0.0)
        if found := overlap(near):
            raise StableMotionError(
                f"Cannot start: {found}. Move the arm clear, or mend the obstacle, the URDF or "
                "`allowed_contacts`."
            )
        self.mission.prepare(now)
        self._new_drive()
        self._autostart, self._checked_at, self._armed_at = False, self._snapshot(), None
        self._run, self._runs = None, self._runs + 1
        self.state, self._reason, self._refusals = "running", "", {}

    def stop(self, reason: str = "asked to stop") -> None:
        """Brake to rest. This also calls off an autostart that has not happened yet."""
        self._autostart = False
        if self._checked_at is not None:
            self._disarm("stopped", reason)
        elif self._run:
            self._run.stop(reason)

    def set_goal_pose(self, now: float, frame: str, pose: Array) -> None:
        """Move the goal of this run and later ones to a pose of the tool."""
        task, frames, joints = self.task, self.frames, self.sensor.joints(now)
        settings = self.mission.coming
        self._set_goal(now, lambda: pose_goal(task, settings, frames, joints, frame, pose))

    def set_goal_joints(self, names: Sequence[str], positions: Sequence[float]) -> None:
        task, unused_time = self.task, 0.0  # a joint goal has no frame to look up
        self._set_goal(unused_time, lambda: joint_goal(task, self.settings, names, positions))

    def change(self, now: float, changes: Mapping[str, Any]) -> None:
        """Take a new `goal` or `goal_frame` at once, and a `seed` or `route` for the next run."""
        self.mission.change(now, changes, self._running)
        self._refusals.pop("goal", None)
        aim = self.drive.glide.aim
        if self._run and self._running and aim.tolerances(aim.error(self.task.goal)) > _MOVED:
            self._run.goal_moved()
        self._check_arrival()

    def propose(self, now: float, changes: Mapping[str, Any]) -> Switch:
        """Begin to change `model`. Call the result's `check`, on any thread, and then `switch`."""
        return self.mission.propose(now, changes, self._under_way)

    def switch(self, now: float) -> None:
        """Take the model that was proposed. A refusal raises, and leaves the old one running."""
        try:
            goes_on = self.mission.switch(now, self.drive if self._under_way else None)
        except StableMotionError as refusal:
            self._refusals["model"] = f"model refused: {refusal}"
            raise
        self._refusals.clear()
        if goes_on and self._run:
            self._run.switch(self.task, self.prediction)
        elif goes_on:
            self._new_drive()
        self._runs += goes_on
        self._check_arrival()

    def tick(self, now: float) -> Array | None:
        """The command to send now, if any: joint values, or the tip's pose or twist."""
        self._track(now)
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
            self._check_arrival()
        return self._command()

    def prepare(self) -> None:
        """Call it once a command is sent, and the next will follow its state sooner."""
        if self._run:
            self._run.prepare(self.speed)

    def _set_goal(self, now: float, read: Callable[[], list[float]]) -> None:
        """A goal that is refused leaves the old one in place, and the status says why."""
        try:
            self.change(now, {"goal": tuple(read())})
        except StableMotionError as refusal:
            self._refusals["goal"] = f"goal refused: {refusal}"

    @property
    def _under_way(self) -> bool:
        return self._checked_at is not None or self.steering

    @property
    def _running(self) -> Drive | None:
        """The drive, for as long as a goal can still move it."""
        return self.drive if self.state == "running" and self.task is self.drive.task else None

    def _check_arrival(self) -> None:
        """`reached` speaks of the model and goal in force, so it ends when they change."""
        task, ran = self.task, self.drive.task
        if self.state == "reached" and (
            task.model is not ran.model or task.tolerances(task.error(ran.goal)) > 2.0 * _MOVED
        ):
            self.state, self._reason = "ready", ""

    def _new_drive(self) -> None:
        last, self.drive = self.drive, make_drive(self.task, self.arm, self.settings)
        self.drive.position, self.drive.droop = last.position, last.droop

    def _track(self, now: float) -> None:
        """Keep up with the obstacles and the goal that move with frames."""
        if 0.0 <= now - self._tracked < _TRACK_PERIOD:
            return
        self._tracked, self._lost = now, ""
        self.obstacles.update(now, self.sensor.joints(now) if self.obstacles.known else {})
        try:
            if self.settings.goal_frame and not self.sensor.problem(now):
                self.mission.change(now, {}, self._running)
        except StableMotionError as flaw:
            self._lost = str(flaw).rstrip(".")
            if self._run:
                self._run.end("fault", self._lost)

    def _problem(self, now: float) -> str:
        return self.sensor.problem(now) or self.objection or self.obstacles.problem or self._lost

    def _idle(self, now: float) -> None:
        if self.state in ("waiting", "ready"):
            problem = self._problem(now)
            self.state = "waiting" if problem else "ready"
            self._reason = problem or "; ".join(
                filter(None, [self.sensor.assumption(), self._caveat])
            )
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
        self._run = Run(
            self.drive, self.sensor, self.arm, self.settings, self.prediction, self.obstacles, now
        )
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
            return self.drive.task.commanded(command)
        if self.settings.commands_position:
            return pin.SE3ToXYZQUAT(command * self._to_tip)
        lever = self.drive.position.rotation.dot(self._to_tip.translation)
        return np.concatenate([command[:3] + pin.skew(command[3:]).dot(lever), command[3:]])
