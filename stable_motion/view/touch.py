"""The simulated hand under the mouse: a drag pushes it during a run, and leads it otherwise."""

import math
from collections.abc import Mapping

import numpy as np
import pinocchio as pin
import viser

from stable_motion.arrays import Array, norm
from stable_motion.view.events import Events
from stable_motion.view.remote import Hands
from stable_motion.view.sight import Sight

_FULL_PULL = 0.1  # m from the hand, at which the pointer pulls with all its strength
_SHOVE = 1.0  # s, downwards
_TO_SET_OFF = 0.5  # s within which a led arm is seen to move


class Touch:
    """Attributes: `start`, where "To start" leads; if empty, where the simulation began."""

    def __init__(
        self, gui: viser.GuiApi, sight: Sight, hands: Hands, events: Events, strength: float
    ) -> None:
        self._sight, self._hands = sight, hands
        self.start: Mapping[str, float] = {}
        self._strength = gui.add_slider("Push (N)", 0.0, 3.0 * strength, 1.0, strength)
        events.buttons(gui, "Hand", {"Push": self._shove, "To start": self.go_back})
        self._pointer: Array | None = None
        self._pushing = self._leading = False
        self._now, self._led_at, self._shoved_at = 0.0, -math.inf, -math.inf

    @property
    def busy(self) -> bool:
        """Whether the arm is held, or still on its way to where it was led."""
        return self._leading or self._led_at > -math.inf

    def drag(self, phase: str, pose: pin.SE3) -> None:
        if phase == "start":
            self._pushing = self._sight.state == "running"
        self._leading = not self._pushing and phase != "end"
        if self._pushing:
            self._pointer = None if phase == "end" else pose.translation.copy()
        else:
            self._hands.lead(pose)
            self._led_at = self._now

    def go_back(self) -> None:
        if self._sight.state != "running" and not self._leading:
            self._hands.lead_joints(self.start)
            self._led_at = self._now

    def update(self, now: float) -> None:
        sight, self._now = self._sight, now
        if now > self._led_at + _TO_SET_OFF and (sight.at_rest or sight.state == "running"):
            self._led_at = -math.inf
        root = sight.locate(sight.tree.root) if sight.tree else None
        if sight.hand is None or root is None:
            return
        if self._pointer is not None:
            pull = root.rotation.T @ (self._pointer - sight.hand.translation) / _FULL_PULL
        elif now < self._shoved_at + _SHOVE:
            pull = np.array([0.0, 0.0, -1.0])
        else:
            return
        strength = np.clip(self._strength.value, 0.0, self._strength.max)
        self._hands.push(sight.settings.tip_frame, strength * pull / max(1.0, float(norm(pull))))

    def _shove(self) -> None:
        self._shoved_at = self._now
