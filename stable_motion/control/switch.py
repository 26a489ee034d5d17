"""Check a new model while the old one goes on running."""

from dataclasses import dataclass
from typing import Any

from stable_motion.control.assembly import build_task
from stable_motion.control.kinematics import Arm
from stable_motion.control.preview import Prediction, preview
from stable_motion.control.settings import Settings
from stable_motion.errors import StableMotionError
from stable_motion.loading import load
from stable_motion.model import Model

CLEARED: dict[str, Any] = {"goal": (), "goal_frame": "", "route": -1}
"""What belonged to the old model."""


@dataclass
class Switch:
    """It shares nothing that moves with the controller, so another thread may `check` it."""

    settings: Settings
    placed: Settings | None  # with the goal in the base frame, if the motion is to begin at once
    arm: Arm | None
    state: Any
    prediction: Prediction | None = None
    _outcome: Model | str = "Its check did not finish."  # or why it is refused

    def check(self) -> None:
        try:
            model = load(self.settings.model)
            build_task(model, self.settings, self.arm)
            if self.placed:
                self.prediction = preview(model, self.state, self.arm, self.placed)
            self._outcome = model
        except StableMotionError as refusal:
            self._outcome = str(refusal)

    def result(self) -> Model:
        if isinstance(self._outcome, str):
            raise StableMotionError(self._outcome)
        return self._outcome
