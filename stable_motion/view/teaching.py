"""Teach on the page: each drag of the hand is a demonstration, and Train makes them the model."""

from pathlib import Path
from typing import Any

import numpy as np
import pinocchio as pin
import viser

from stable_motion.arrays import Array, norm
from stable_motion.errors import StableMotionError
from stable_motion.view import solids
from stable_motion.view.events import Events
from stable_motion.view.lesson import Lesson
from stable_motion.view.panel import paragraph
from stable_motion.view.remote import Remote
from stable_motion.view.sight import Sight
from stable_motion.view.stage import Stage, put
from stable_motion.view.touch import Touch
from stable_motion.view.training import Training

_SNAP = 0.04  # m: a take that is let go this near the first one's end is led there
_SETTLING = 3.0  # s at most, for which a take goes on after the hand is let go


class Teaching:
    """Attributes: `lesson`, which wants the hand's poses."""

    def __init__(
        self,
        gui: viser.GuiApi,
        stage: Stage,
        sight: Sight,
        remote: Remote,
        touch: Touch,
        events: Events,
        folder: Path,
    ) -> None:
        self._stage, self._sight, self._remote, self._touch = stage, sight, remote, touch
        self._folder, self.lesson = folder, Lesson(folder)
        with gui.add_folder("Teach"):
            self._record: Any = gui.add_checkbox("Record", False)
            self._train = gui.add_button("Train", disabled=True)
            events.buttons(gui, "Takes", {"Undo last": self._on_undo, "New set": self._on_new})
            self._bar: Any = gui.add_progress_bar(0.0, visible=False)
            self._words = gui.add_html("")
        self._train.on_click(events.later(self._on_train))
        self._end = stage.ball("/lesson_end", _SNAP, solids.GOAL, 0.3)
        self._paths: list[Array] = []
        self._training: Training | None = None
        self._outcome = ""  # of the last thing done
        self._now, self._let_go = 0.0, np.inf

    @property
    def busy(self) -> bool:
        return self.lesson.recording

    @property
    def active(self) -> bool:
        """Whether the takes are on show, in place of the old model."""
        return bool(self._record.value or self._training)

    def drag(self, phase: str, pose: pin.SE3) -> None:
        lesson, sight = self.lesson, self._sight
        if phase == "start" and self._record.value and sight.state != "running":
            self._finish()
            lesson.begin()
            self._outcome = ""
            self._touch.start = {n: sight.joints[n] for n in sight.settings.joints}
        if phase == "end" and lesson.recording:
            self._let_go = self._now
            if lesson.takes and norm(pose.translation - lesson.takes[0].path[-1]) < _SNAP:
                pose = pin.SE3(pose.rotation, lesson.takes[0].path[-1])
        self._touch.drag(phase, pose)

    def update(self, now: float) -> None:
        self._now, lesson = now, self.lesson
        try:
            if self._sight.state == "running":  # started from elsewhere: that is no demonstration
                lesson.end(keep=False)
                self._record.value, self._let_go = False, np.inf
            elif self._let_go < now and (not self._touch.busy or now > self._let_go + _SETTLING):
                self._finish()
                self._touch.go_back()
            # A run that is under way keeps its model.
            if self._training and self._training.done() and self._sight.state != "running":
                self._use(self._training)
        except StableMotionError as error:
            self._training, self._outcome = None, str(error)
        self._draw()

    def close(self) -> None:
        self.lesson.end(keep=False)
        if self._training:
            self._training.cancel()

    def _finish(self) -> None:
        self._let_go = np.inf
        if self.lesson.recording and not self.lesson.end():
            self._outcome = "That drag was too short to keep."

    def _on_train(self) -> None:
        if not self._training and not self.busy:
            self._training = self.lesson.train(self._sight.settings.tip_frame)
            self._record.value, self._outcome = False, ""

    def _on_undo(self) -> None:
        if not self._training:
            self.lesson.undo()
            self._outcome = ""

    def _on_new(self) -> None:
        if not self._training and not self.busy:
            self.lesson, self._outcome = Lesson(self._folder), ""
            self._record.value = True

    def _use(self, training: Training) -> None:
        self._training = None
        self._outcome = "\n".join([f"Saved {training.model}.", *training.left_out()])
        self._remote.set("model", str(training.model.absolute()))
        self._touch.go_back()

    def _draw(self) -> None:
        lesson, training = self.lesson, self._training
        paths = [take.path for take in lesson.takes] if self.active else []
        if lesson.recording:
            self._paths = [*paths, lesson.path]
        elif list(map(id, paths)) != list(map(id, self._paths)):
            self._paths = paths
        self._stage.paths("/lesson", self._paths, solids.TRAIL, 3.0)
        put(self._end, pin.SE3(np.eye(3), paths[0][-1]) if paths else None)
        idle = bool(lesson.takes) and not training and not self.busy
        self._train.disabled = not idle
        self._record.disabled = bool(training) or self._sight.state == "running"
        self._bar.visible = bool(training)
        self._bar.value = float((training and training.percent) or 0.0)
        self._words.content = paragraph("lesson", self._outcome or self._advice())

    def _advice(self) -> str:
        count, training = len(self.lesson.takes), self._training
        if training:
            if training.percent is None:
                return "Training: reading the demonstrations."
            return f"Training: {training.percent} %."
        if self.lesson.recording:
            return f"Recording demonstration {count + 1}."
        if not self._record.value:
            return "Tick Record, then drag the hand along a motion, about three times."
        if not count:
            return "Drag the orange ball at the hand to where the motion ends, and let go."
        return f"{count} recorded in {self.lesson.folder}. End each in the green ball, then Train."
