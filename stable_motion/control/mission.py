"""What the arm is to do: a model and its goal, either of which can change while it moves."""

from collections.abc import Mapping
from typing import Any

from stable_motion.control.assembly import build_task
from stable_motion.control.cartesian_task import CartesianTask
from stable_motion.control.drive import Drive
from stable_motion.control.goals import in_base
from stable_motion.control.kinematics import Arm
from stable_motion.control.placing import place
from stable_motion.control.preview import Prediction, check_box, check_goal, preview
from stable_motion.control.sensing import Sensor
from stable_motion.control.settings import Settings
from stable_motion.control.switch import CLEARED, Switch
from stable_motion.control.task import Task
from stable_motion.control.tree import Frames
from stable_motion.errors import StableMotionError
from stable_motion.model import Model
from stable_motion.policy import Policy

_LEAP = 25.0  # tolerances: a goal's step that is too long to be part of a stream


class Mission:
    """A change that raises leaves all as it was. `drive` arguments are None unless one is running.

    Attributes:
        prediction: What the last start or switch expects.
    """

    def __init__(
        self, model: Model, settings: Settings, arm: Arm | None, frames: Frames, sensor: Sensor
    ) -> None:
        self.settings, self.task = settings, build_task(model, settings, arm)
        self.prediction = Prediction()
        self._arm, self._frames, self._sensor = arm, frames, sensor
        self._switch: Switch | None = None  # while it is being checked
        self._later: Settings | None = None  # its settings, if they were changed meanwhile

    @property
    def coming(self) -> Settings:
        """The settings that a change builds on."""
        return self._later or (self._switch.settings if self._switch else self.settings)

    def prepare(self, now: float) -> None:
        """Try the motion from where the arm is, and make its task."""
        self._check_settled()
        model, settings = self.task.model, self._placed(now, self.settings)
        prediction = preview(model, self._sensor.value, self._arm, settings)
        self._take(place(model, settings, self._arm), prediction)

    def change(self, now: float, changes: Mapping[str, Any], drive: Drive | None) -> None:
        """Take a goal at once, and a `seed` or `route` for the next run. `{}` follows a frame."""
        if changes and self._switch:  # what comes after a model is meant for it
            self._later = self.coming.model_copy(update=changes)
            return
        settings = self.settings.model_copy(update=changes) if changes else self.settings
        if set(changes) - {"goal"}:
            build_task(self.task.model, settings, self._arm)
        aim = self.task.with_goal(self._placed(now, settings).goal)
        if drive and drive.task is self.task:
            check_goal(drive, aim, settings)
            if aim.tolerances(aim.error(drive.glide.aim.goal)) > _LEAP:
                if not changes:
                    raise StableMotionError(f"`goal_frame` {settings.goal_frame} jumps")
                check_box(aim, self._at(aim))
            drive.glide.head_for(aim)
        else:
            self.task = aim
        self.settings = settings

    def propose(self, now: float, changes: Mapping[str, Any], moving: bool) -> Switch:
        self._check_settled()
        settings = self.settings.model_copy(update=CLEARED | dict(changes))
        placed = self._placed(now, settings) if moving else None
        self._switch = Switch(settings, placed, self._arm and self._arm.spare(), self._sensor.value)
        return self._switch

    def switch(self, now: float, drive: Drive | None) -> bool:
        """Take the model that was proposed. Returns whether the motion is to go on with it."""
        switch, settings = self._switch, self.coming
        assert switch
        self._switch = self._later = None
        task = build_task(switch.result(), settings, self._arm)
        if drive and switch.prediction:
            if Policy in (type(task.model), type(self.task.model)):
                raise StableMotionError("A run cannot switch to or from a policy; stop it first.")
            task.set_goal(self._placed(now, settings).goal)
            task.begin(self._at(task))
            check_goal(drive, task, settings)
            check_box(task, self._at(task))  # the arm has gone on meanwhile
            self._take(task, switch.prediction)
        self.task, self.settings = task, settings
        return bool(drive and switch.prediction)

    def _check_settled(self) -> None:
        if self._switch:
            raise StableMotionError(
                f"The model {self._switch.settings.model} is still being checked. Try again when "
                "the status names it."
            )

    def _take(self, task: Task, prediction: Prediction) -> None:
        task.route = prediction.route  # a twitch must not switch to an unchecked one
        self.task, self.prediction = task, prediction

    def _at(self, task: Task) -> Any:
        """The measured state in a task's coordinates."""
        state = self._sensor.value
        return self._arm.tool(state)[0] if self._arm and isinstance(task, CartesianTask) else state

    def _placed(self, now: float, settings: Settings) -> Settings:
        joints = self._sensor.joints(now) if settings.goal_frame else {}
        return in_base(settings, self._frames, joints)
