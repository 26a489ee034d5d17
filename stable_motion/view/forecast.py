"""Keep a model's paths up to date beside the thread that draws, since they take several frames."""

import math
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

from stable_motion.arrays import Array
from stable_motion.control.kinematics import Arm
from stable_motion.control.settings import Settings
from stable_motion.errors import StableMotionError
from stable_motion.model import Model
from stable_motion.view.routes import Routes

_PERIOD = 0.3  # s


class Forecast:
    """Of one model. `taught` and `predicted` are replaced as they change."""

    def __init__(self, model: Model, arm: Arm | None) -> None:
        """Nothing else may use `arm`."""
        self._model, self._arm = model, arm
        self.taught: list[Array] = []
        self.predicted: list[Array] = []
        self._worker = ThreadPoolExecutor(1)
        self._work: Future[None] | None = None
        self._case: Any = None
        self._placed: Settings | None = None
        self._asked_at = -math.inf

    def update(
        self,
        now: float,
        running: bool,
        moved: float,
        settings: Settings,
        at: Any,
        joints: Mapping[str, float],
    ) -> None:
        """Predict from `at`, if anything has changed; `moved` is when the arm last did."""
        case = running, moved, settings
        if self._work and self._work.done():
            work, self._work = self._work, None
            work.result()
        if not self._work and case != self._case and now >= self._asked_at + _PERIOD:
            self._case, self._asked_at = case, now
            self._work = self._worker.submit(self._compute, running, settings, at, dict(joints))

    def finish(self) -> None:
        """Wait for the paths, and be ready for the next at once."""
        wait([self._work] if self._work else [])
        self._asked_at = -math.inf

    def _compute(
        self, running: bool, settings: Settings, at: Any, joints: Mapping[str, float]
    ) -> None:
        if self._arm:
            self._arm.set_passive([joints.get(name, 0.0) for name in self._arm.passive])
        try:
            routes = Routes(self._model, settings, self._arm, at)
            if settings != self._placed:
                self._placed, self.taught = settings, routes.taught()
            # In mid-run, only the generator knows how far along a motion that retraces itself is.
            self.predicted = [] if running and self._model.has_progress else routes.predicted()
        except StableMotionError:  # the generator refuses it too, and its status says why
            self.predicted = []
