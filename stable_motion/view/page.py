"""The whole page. What it is not given a way to do, it does not offer."""

from pathlib import Path

from stable_motion.errors import StableMotionError
from stable_motion.view.controls import Controls
from stable_motion.view.events import Events
from stable_motion.view.panel import Panel, paragraph
from stable_motion.view.remote import Hands, Remote
from stable_motion.view.server import Server
from stable_motion.view.sight import Sight
from stable_motion.view.stage import Stage
from stable_motion.view.teaching import Teaching
from stable_motion.view.touch import Touch


class Page:
    """It only watches, until `control` and then perhaps `handle` are called."""

    def __init__(self, sight: Sight, port: int) -> None:
        self._sight, self._events = sight, Events()
        self.server = Server(port)
        self._stage = Stage(self.server, sight)
        self.panel = Panel(self.server.gui, sight)
        self._controls: Controls | None = None
        self._touch: Touch | None = None
        self.teaching: Teaching | None = None

    def say(self, text: str) -> None:
        self.server.gui.add_html(paragraph("advice", text, "opacity:.65"))

    def control(self, remote: Remote, simulated: bool) -> None:
        self._remote = remote
        self._controls = Controls(
            self.server.gui, self._stage, self._sight, remote, self._events, simulated
        )

    def handle(self, hands: Hands, strength: float, folder: Path) -> None:
        """Let the hand be pushed, with `strength` newtons at first, and be taught."""
        gui, sight, events = self.server.gui, self._sight, self._events
        self._touch = touch = Touch(gui, sight, hands, events, strength)
        if sight.settings.scale == 1.0:
            self.teaching = Teaching(gui, self._stage, sight, self._remote, touch, events, folder)
        else:
            self.say("To teach, leave `scale` out: it would resize the new motion too.")
        events.on_drag(self._stage.hand, lambda: sight.hand, (self.teaching or touch).drag)

    def update(self, now: float) -> None:
        while action := self._events.next():
            try:
                action()
            except StableMotionError as error:
                self.panel.note = str(error)
        parts = [part for part in (self._touch, self.teaching) if part]
        for part in parts:
            part.update(now)
        if self._controls:
            self._controls.busy = any(part.busy for part in parts)
            self._controls.update()
        self._stage.draw(with_model=not (self.teaching and self.teaching.active))
        self.panel.draw()

    def close(self) -> None:
        if self.teaching:
            self.teaching.close()
        self.server.stop()
