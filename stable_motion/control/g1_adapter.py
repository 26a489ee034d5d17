"""A position controller for the real G1's arms, between our arrays and Unitree's messages."""

import math
from typing import Any, Literal

import numpy as np
from pydantic import Field

from stable_motion.arrays import Array
from stable_motion.control.unitree import ARMS, JOINTS, WAIST, WEIGHT, checksum
from stable_motion.errors import StableMotionError
from stable_motion.schema import Record

_RAMP = 3.0  # s, of the weight and of going limp
_REPEAT = 0.2  # s for which a weight of 0 is repeated
_STALE = 0.1  # s without a new state, after which commands are ignored
_LOST = 1.0  # and after which the arms are handed back
_COMMAND_TIMEOUT = 0.2
_FARTHEST = 0.15  # rad from the measured position: the generator's lead, and some delay
_WAIST_GAINS = 4.0  # times the arms', as in Unitree's ROS 2 example
_UPPER_BODY = slice(WAIST.start, len(JOINTS))


class AdapterSettings(Record):
    arms: Literal["right", "left", "both"] = Field("right", description="right, left or both.")
    rate: float = Field(50.0, ge=20.0, le=500.0, description="Commands a second.")
    stiffness: float = Field(60.0, gt=0.0, le=100.0, description="kp of the arms, Nm/rad.")
    damping: float = Field(1.5, gt=0.0, le=5.0, description="kd of the arms, Nm s/rad.")
    max_joint_speed: float = Field(1.0, gt=0.0, le=3.0, description="Of a target, rad/s.")

    @property
    def sides(self) -> tuple[str, ...]:
        return tuple(ARMS) if self.arms == "both" else (self.arms,)


class G1Adapter:
    """/arm_sdk takes over the waist and both arms at once, so what is not commanded is held.

    Attributes:
        positions, velocities: Of all `JOINTS`.
        notice: The last thing that went wrong, for the log.
    """

    def __init__(self, settings: AdapterSettings) -> None:
        self._settings = settings
        self.positions, self.velocities = np.zeros(len(JOINTS)), np.zeros(len(JOINTS))
        self.notice = ""
        self._targets, self._wanted = self.positions.copy(), self.positions.copy()
        self._state_time, self._state_tick = -math.inf, None
        self._last_tick = -math.inf
        self._engaged, self._weight, self._repeat = False, 0.0, 0.0
        self._limp = dict.fromkeys(settings.sides, False)
        self._firmness = dict.fromkeys(settings.sides, 1.0)  # share of the stiffness
        self._commanded = dict.fromkeys(settings.sides, -math.inf)

    @property
    def state(self) -> str:
        if self._engaged:
            return "engaged" if self._weight == 1.0 else "engaging"
        return "releasing" if self._weight or self._repeat > 0.0 else "released"

    def accepts(self, side: str) -> bool:
        """Whether commands would move this arm."""
        return self.state == "engaged" and not self._limp[side] and self._firmness[side] == 1.0

    def observe(self, now: float, state: Any) -> bool:
        """Take a LowState. False if it is no news: a repeat of the last, or not numbers."""
        motors = state.motor_state[: len(JOINTS)]
        positions = np.array([motor.q for motor in motors])
        if state.tick == self._state_tick or not np.isfinite(positions).all():
            return False
        self.positions, self.velocities = positions, np.array([motor.dq for motor in motors])
        self._state_time, self._state_tick = now, state.tick
        return True

    def engage(self, now: float) -> None:
        """Take the upper body over where it is."""
        if self.state != "released":
            raise StableMotionError(f"The adapter is {self.state}.")
        if now - self._state_time > _STALE:
            raise StableMotionError(
                "No fresh state on /lowstate. Check the robot's network interface, "
                "RMW_IMPLEMENTATION=rmw_cyclonedds_cpp and ROS_DOMAIN_ID."
            )
        self._targets, self._wanted = self.positions.copy(), self.positions.copy()
        self._engaged, self.notice = True, ""
        for side in self._limp:
            self._limp[side], self._firmness[side] = False, 1.0

    def release(self) -> None:
        """Hand back to the robot's own controller, which then moves the arms to its own posture."""
        self._engaged, self._wanted = False, self._targets.copy()

    def set_limp(self, side: str, limp: bool) -> None:
        """A limp arm has damping alone, and does not bear its weight."""
        if self.state != "engaged":
            raise StableMotionError(f"The adapter is {self.state}; it must be engaged.")
        if self._limp[side] and not limp:
            self._targets[ARMS[side]] = self.positions[ARMS[side]]
        self._limp[side] = limp
        self._wanted[ARMS[side]] = self._targets[ARMS[side]]

    def command(self, now: float, side: str, positions: Array) -> None:
        measured = self.positions[ARMS[side]]
        if not self.accepts(side) or now - self._state_time > _STALE:
            return
        if len(positions) != len(measured) or not np.isfinite(positions).all():
            self.notice = f"dropped a command that is not {len(measured)} numbers"
            return
        near = positions.clip(measured - _FARTHEST, measured + _FARTHEST)
        if now - self._commanded[side] > _COMMAND_TIMEOUT and (near != positions).any():
            self.notice = f"dropped commands that begin over {_FARTHEST} rad from the {side} arm"
            return
        self._wanted[ARMS[side]], self._commanded[side] = near, now

    def tick(self, now: float, command: Any) -> bool:
        """Fill a LowCmd in. False if nothing is to be sent."""
        dt, self._last_tick = min(now - self._last_tick, 2.0 / self._settings.rate), now
        if self.state == "released":
            return False
        age = now - self._state_time
        if self._engaged and age > _LOST:
            self.notice = f"no new state on /lowstate for {_LOST:g} s"
            self.release()
        self._weight = _ramped(self._weight, self._engaged, dt)
        self._repeat = _REPEAT if self._weight else self._repeat - dt

        gains = np.ones((2, len(JOINTS))) * [[self._settings.stiffness], [self._settings.damping]]
        gains[:, WAIST] *= _WAIST_GAINS
        for side, limp in self._limp.items():
            slots = ARMS[side]
            if age > _STALE or now - self._commanded[side] > _COMMAND_TIMEOUT:
                self._wanted[slots] = self._targets[slots]
            # While the stiffness fades, the target stays, so that the arm sinks and does not fall.
            # But a person has their hand on it, so it gives way when they move it.
            if self._firmness[side] < 1.0:
                at, slack = self.positions[slots], _FARTHEST * bool(self._firmness[side])
                near = self._targets[slots].clip(at - slack, at + slack)
                self._targets[slots] = self._wanted[slots] = near
            self._firmness[side] = _ramped(self._firmness[side], not limp, dt)
            gains[0, slots] *= self._firmness[side]
        most = self._settings.max_joint_speed * dt
        self._targets += (self._wanted - self._targets).clip(-most, most)

        rows = np.vstack([self._targets, gains]).T[_UPPER_BODY].tolist()
        for motor, row in zip(command.motor_cmd[_UPPER_BODY], rows, strict=True):
            motor.q, motor.kp, motor.kd = row
        command.motor_cmd[WEIGHT].q = self._weight
        command.crc = checksum(command)
        return True


def _ramped(share: float, up: bool, dt: float) -> float:
    return min(1.0, max(0.0, share + (dt if up else -dt) / _RAMP))
