"""Keep the latest measured state, and say when it cannot be trusted."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from stable_motion.arrays import Array
from stable_motion.control.kinematics import Arm
from stable_motion.control.poses import to_se3
from stable_motion.control.settings import Settings

_AT_ZERO = 0.02  # rad or m


class Sensor:
    """What the two kinds of state share. Times are seconds on the controller's clock."""

    topic: str
    value: Any = None

    def __init__(self, settings: Settings) -> None:
        self._timeout = settings.state_timeout
        self.time = -math.inf  # of the oldest part of the state
        self._flaw = ""  # what was wrong with the last message
        self._lag = 0.0
        self._now = -math.inf

    def problem(self, now: float) -> str:
        """Why the state cannot be used; empty if it is full and fresh."""
        self._keep_time(now)
        if self._flaw:
            return f"{self.topic} {self._flaw}"
        if now - self.time <= self._timeout:
            return ""
        if self.time == -math.inf:
            return f"no state on {self.topic} yet{self._lacking(now)}"
        if self._lag > self._timeout:
            return (
                f"{self.topic} is stale: it arrives with old stamps. "
                "Check its delay, the two machines' clocks, and use_sim_time"
            )
        return f"{self.topic} is stale: nothing for over {self._timeout:g} s{self._lacking(now)}"

    def _keep_time(self, now: float) -> None:
        if now < self._now:  # the clock jumped back, so how old the state is cannot be known
            self._forget()
        self._now = now

    def _forget(self) -> None:
        self.time = -math.inf

    def _taken_at(self, now: float, stamp: float) -> float:
        """A state is as old as its stamp, unless that is missing (0) or in the future."""
        self._lag = max(0.0, now - stamp) if stamp else 0.0
        return now - self._lag

    def _lacking(self, now: float) -> str:
        return ""


class JointSensor(Sensor):
    """Merges joint states by name, from any number of publishers, and ages each joint by itself."""

    topic = "joint_states"

    def __init__(self, settings: Settings, arm: Arm, *, locates_hand: bool) -> None:
        super().__init__(settings)
        self._assumed = arm.assumed if locates_hand else set()
        self._slots = {name: slot for slot, name in enumerate(settings.joints)}
        self._continuous = arm.continuous.tolist()
        self._positions = [0.0] * len(self._slots)
        self._times = [-math.inf] * len(self._slots)
        self._flaws: dict[str, str] = {}  # by joint

    def observe(
        self, now: float, names: Sequence[str], positions: Sequence[float], stamp: float = 0.0
    ) -> None:
        if len(names) != len(positions):  # efforts alone, or positions that cannot be matched
            return
        self._keep_time(now)
        for name, position in zip(names, positions, strict=True):
            slot = self._slots.get(name)
            if slot is None:
                if name in self._assumed:
                    self._check_assumed(name, position)
                continue
            if not abs(position) < 1e6:
                self._flaws[name] = f"gives no usable number for {name}"
                continue
            if self._continuous[slot] and self._times[slot] > -math.inf:
                position -= math.tau * round((position - self._positions[slot]) / math.tau)
            self._flaws.pop(name, None)
            self._positions[slot], self._times[slot] = position, self._taken_at(now, stamp)
        self._flaw = next(iter(self._flaws.values()), "")
        self.value, self.time = np.array(self._positions), min(self._times)

    def _check_assumed(self, name: str, position: float) -> None:
        self._flaws.pop(name, None)
        if not abs(position) < _AT_ZERO:
            self._flaws[name] = (
                f"has {name} away from 0, where a joint between `base_frame` and `tip_frame` is "
                "taken to be. Add it to `joints`, or choose a `base_frame` below it"
            )

    def _forget(self) -> None:
        super()._forget()
        self._times = [-math.inf] * len(self._slots)

    def _lacking(self, now: float) -> str:
        late = [
            name for name, slot in self._slots.items() if now - self._times[slot] > self._timeout
        ]
        return f" for {', '.join(late)}"


class PoseSensor(Sensor):
    """The tool's pose, in the base frame."""

    topic = "ee_pose"

    def __init__(self, settings: Settings, base_frame: str) -> None:
        super().__init__(settings)
        self._frame = base_frame

    def observe(self, now: float, frame: str, pose: Array, stamp: float = 0.0) -> None:
        self._keep_time(now)
        if frame != self._frame:
            self._flaw = f"is in frame {frame!r}, and must be in `base_frame` {self._frame!r}"
        elif not (pose.dot(pose) < 1e12 and abs(pose[3:].dot(pose[3:]) - 1.0) < 0.1):
            self._flaw = "holds NaN, or a quaternion that is not of length 1"
        else:
            self._flaw = ""
            self.value, self.time = to_se3(pose), self._taken_at(now, stamp)
