"""Keep the latest measured state, and say when it cannot be trusted."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from stable_motion.arrays import Array
from stable_motion.control.kinematics import Arm
from stable_motion.control.poses import checked_pose, parse_pose, pose_difference
from stable_motion.control.settings import Settings
from stable_motion.control.tree import Frames
from stable_motion.errors import StableMotionError

# From one state to the next, the step that noise can make, and the speed that a hard push can.
_ANGULAR_JUMP = (0.06, 8.0)  # rad, rad/s
_LINEAR_JUMP = (0.03, 3.0)  # m, m/s
_MOVING = 0.02  # rad/s or m/s


class Sensor:
    """What the two kinds of state share. Times are seconds on the controller's clock."""

    value: Any = None

    def __init__(self, settings: Settings) -> None:
        self.topic = settings.states_from
        self._timeout = settings.state_timeout
        self.time = -math.inf  # of the oldest part of the state
        self._flaw, self._flawed_at = "", -math.inf
        self._lag = 0.0
        self._now = -math.inf

    def problem(self, now: float) -> str:
        """Why the state cannot be used; empty if it is full and fresh."""
        self._keep_time(now)
        if now - self._flawed_at <= self._timeout:  # a good message does not hide a bad one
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

    def assumption(self) -> str:
        """What it takes for granted, for want of a state."""
        return ""

    def begin(self) -> None:
        """A run begins."""

    def halted(self) -> Any:
        """Which joints say themselves that they have stopped, as a frozen state would not."""
        return np.array(False)

    def claimed_speeds(self) -> Array:
        """The joints' speeds as the state itself gives them; 0 or NaN where it does not."""
        return np.zeros(1)

    def joints(self, now: float) -> dict[str, float]:
        """The fresh positions of all the robot's joints that are reported."""
        return {}

    def _keep_time(self, now: float) -> None:
        if now < self._now:  # the clock jumped back, so how old the state is cannot be known
            self._forget()
        self._now = now

    def _forget(self) -> None:
        self.time = self._flawed_at = -math.inf

    def _reject(self, flaw: str) -> None:
        self._flaw, self._flawed_at = flaw, self._now

    def _taken_at(self, now: float, stamp: float) -> float:
        """A state is as old as its stamp, unless that is missing (0) or in the future."""
        self._lag = max(0.0, now - stamp) if stamp else 0.0
        return now - self._lag

    def _lacking(self, now: float) -> str:
        return ""


class JointSensor(Sensor):
    """Merges joint states by name, from any number of publishers, and ages each joint by itself.

    The arm's passive joints count as 0 until they are reported, and as the others do from then on.
    """

    def __init__(self, settings: Settings, arm: Arm) -> None:
        super().__init__(settings)
        self._arm, self._count = arm, len(settings.joints)
        names = [*settings.joints, *arm.passive]
        kinds = [arm.tree.joints[name].kind for name in names]
        self._slots = {name: slot for slot, name in enumerate(names)}
        self._continuous = [kind == "continuous" for kind in kinds]
        self._jumps = [_LINEAR_JUMP if kind == "prismatic" else _ANGULAR_JUMP for kind in kinds]
        self._positions = [0.0] * len(names)
        self._times = [-math.inf] * self._count + [math.inf] * (len(names) - self._count)
        self._speeds = [math.nan] * len(names)
        self._have_moved = np.zeros(self._count, bool)
        self._others: dict[str, tuple[float, float]] = {}  # position and time

    def observe(
        self,
        now: float,
        names: Sequence[str],
        positions: Sequence[float],
        stamp: float = 0.0,
        velocities: Sequence[float] = (),
    ) -> None:
        if len(names) != len(positions):  # efforts alone, or positions that cannot be matched
            return
        if len(velocities) != len(names):
            velocities = [math.nan] * len(names)
        self._keep_time(now)
        lag, taken = self._lag, self._taken_at(now, stamp)
        ours = passive = False
        for name, position, velocity in zip(names, positions, velocities, strict=True):
            slot = self._slots.get(name)
            if slot is None:
                if name in self._arm.tree.joints:
                    self._others[name] = position, taken
                    if abs(position) < 1e6:
                        self._arm.others[name] = position
                continue
            if not abs(position) < 1e6:
                self._reject(f"gives no usable number for {name}")
                continue
            elapsed, step = abs(taken - self._times[slot]), position - self._positions[slot]
            if self._continuous[slot] and elapsed < 1.0:  # after a longer gap, turns are unknown
                step = math.remainder(step, math.tau)
                position -= math.tau * round((position - self._positions[slot]) / math.tau)
            if self._times[slot] == math.inf and self.time > -math.inf:
                elapsed = 0.0  # it has been taken as 0 until now
            noise, speed = self._jumps[slot]
            # A joint that was already that fast has not jumped. `max` passes over a NaN there.
            if abs(step) > noise + (speed + max(0.0, abs(self._speeds[slot]))) * elapsed:
                self._reject(f"jumps by {abs(step):.2f} at {name}")
            self._positions[slot], self._times[slot], self._speeds[slot] = position, taken, velocity
            ours, passive = True, passive or slot >= self._count
        if not ours:
            self._lag = lag
            return
        self.value, self.time = np.array(self._positions[: self._count]), min(self._times)
        if passive:
            positions = self._positions[self._count :]
            self._arm.set_passive(positions)
            self._arm.others.update(zip(self._arm.passive, positions, strict=True))

    def assumption(self) -> str:
        names = [name for name, slot in self._slots.items() if self._times[slot] == math.inf]
        return f"taking {', '.join(names)} as 0, since they are not reported" if names else ""

    def begin(self) -> None:
        self._have_moved[:] = False

    def halted(self) -> Any:
        speeds = self.claimed_speeds()
        self._have_moved |= speeds > _MOVING  # some drivers report 0 whatever the arm does
        return (speeds <= _MOVING) & self._have_moved.any()

    def claimed_speeds(self) -> Array:
        return np.abs(self._speeds[: self._count])

    def joints(self, now: float) -> dict[str, float]:
        ours = {name: (self._positions[i], self._times[i]) for name, i in self._slots.items()}
        return {
            name: position
            for name, (position, time) in (self._others | ours).items()
            if now - time <= self._timeout and math.isfinite(position)
        }

    def _forget(self) -> None:
        super()._forget()
        self._times = [time if time == math.inf else -math.inf for time in self._times]
        self._others.clear()

    def _lacking(self, now: float) -> str:
        late = [
            name for name, slot in self._slots.items() if now - self._times[slot] > self._timeout
        ]
        return f" for {', '.join(late)}"


class PoseSensor(Sensor):
    """Takes the tip's pose, and keeps the tool's in the base frame."""

    def __init__(self, settings: Settings, frames: Frames) -> None:
        super().__init__(settings)
        self._frames, self._tool = frames, parse_pose(settings.tool, "tool")

    def observe(self, now: float, frame: str, pose: Array, stamp: float = 0.0) -> None:
        self._keep_time(now)
        try:
            value = self._frames.to_base(frame, checked_pose(pose), {}) * self._tool
        except StableMotionError as flaw:
            self._reject(str(flaw))
            return
        taken = self._taken_at(now, stamp)
        if self.value is not None:
            step, elapsed = pose_difference(value, self.value).tolist(), abs(taken - self.time)
            for size, (noise, speed), unit in (
                (math.hypot(*step[:3]), _LINEAR_JUMP, "m"),
                (math.hypot(*step[3:]), _ANGULAR_JUMP, "rad"),
            ):
                if size > noise + speed * elapsed:
                    self._reject(f"jumps by {size:.2f} {unit}")
        self.value, self.time = value, taken
