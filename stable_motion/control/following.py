"""Judge whether the arm follows its commands: it may be held, or its state may be frozen."""

from typing import Any

import numpy as np

from stable_motion.arrays import Array
from stable_motion.control.drive import Drive
from stable_motion.control.governor import Governor
from stable_motion.control.sensing import Sensor
from stable_motion.control.settings import Settings
from stable_motion.control.watch import Verdict

# Shares of the lead.
_ASKED = 0.5  # a command that has travelled this far should have moved the arm
_TAUT = 0.9  # as should one that leads by this much
_STILL = 0.07  # an arm that stays within this, and its sensor's noise, has not moved
_STUCK = 0.06  # s for which an axis must be still before it is suspected of not following
_SAID_MOVING = 0.1  # rad/s or m/s
_CONTRARY = 0.2  # leads a second: a joint that goes against its command faster is not just noisy
_LONGEST_SHOVE = 1.5  # s: doing so for longer than this or `hold_timeout` is no push
_TURNING = 0.5  # s more, in which the arm comes round again
_POSE_AXES = ("x", "y", "z", "the turn about x", "the turn about y", "the turn about z")


class Following:
    """Follows one run, axis by axis in the commanded coordinates, about 50 times a second."""

    def __init__(self, drive: Drive, sensor: Sensor, settings: Settings, measured: Any) -> None:
        self._drive, self._sensor, self._settings = drive, sensor, settings
        self._names = settings.joints if settings.commands_joints else _POSE_AXES
        self._measured, self._travel = measured, drive.travel
        zero = np.zeros(len(drive.lead))
        self._step = self._noise = zero
        # Since the axis last moved: its way, at once and smoothed, the command's, and the time.
        self._away = self._smoothed = self._asked = self._still = zero
        # Since its value last changed at all: the time, and the command's way.
        self._repeated = self._unanswered = zero
        self._opposed = self._backwards = zero  # going against the command: the time, and the way
        # The speeds that the state gave, and for how long it has repeated them without moving.
        self._speeds, self._belied = sensor.claimed_speeds(), 0.0
        self._borne = drive.droop  # the droop when the axis last moved
        self._governor = Governor(len(zero))
        sensor.begin()

    def let_go(self) -> None:
        """The run ends for another reason. If the arm seems held, leave only what bears it."""
        if self._drive.stuck is not None:
            self._drive.drop_lead(self._measured, self._borne)

    def judge(self, measured: Any, dt: float) -> Verdict | None:
        """Also tells the drive its pace, and which axes are stuck."""
        drive, settings = self._drive, self._settings
        # Everything from here on is in leads.
        step = drive.difference(measured, self._measured) / drive.lead
        sent = (drive.travel - self._travel) / drive.lead
        self._measured, self._travel = measured, drive.travel
        taut = np.abs(drive.difference(drive.position, measured)) > _TAUT * drive.lead
        # Second differences of white noise average about twice its standard deviation.
        self._noise = self._noise + 0.1 * (0.5 * np.abs(step - self._step) - self._noise)
        self._step = step
        if not settings.commands_position:
            taut[:] = False
            drive.pace = self._governor.update(step, sent, self._noise, dt)
            if settings.commands_joints and (wrong := self._contrary(dt)).any():
                return "fault", (
                    f"{self._names[wrong.argmax()]} keeps moving against its commands: it is "
                    "dragged, or reversed, or a policy's log is not of this arm"
                )

        if (frozen := self._frozen(step, sent, taut, dt)).any():
            return "fault", (
                f"{self._sensor.topic} repeats unchanged for {self._names[frozen.argmax()]} "
                "where it should move: the state is frozen, or the arm is locked"
            )
        if (held := self._held(step, sent, taut, dt)).any():
            return "stalled", (
                f"{self._names[held.argmax()]} has not followed for {settings.hold_timeout:g} s: "
                "the arm is held, or is too heavy for `lead`, or its controller is not active"
            )
        return None

    def _contrary(self, dt: float) -> Any:
        """Behind a position the lead bounds such a joint; a velocity would take it to its stop."""
        speed = self._governor.against()
        self._opposed = np.maximum(self._opposed + np.where(speed > _CONTRARY, dt, -2.0 * dt), 0.0)
        self._backwards = (self._opposed > 0.0) * (self._backwards + dt * speed)
        patience = min(self._settings.hold_timeout, _LONGEST_SHOVE) + _TURNING
        return (self._opposed > patience) & (self._backwards > 1.0)

    def _frozen(self, step: Array, sent: Array, taut: Any, dt: float) -> Any:
        same: Any = np.abs(step) < 1e-10
        halted = self._sensor.halted()
        if not self._settings.commands_joints:  # a pose comes as a whole
            same, halted = same.all(), halted.all()
        self._repeated = same * (self._repeated + dt)
        self._unanswered = same * (self._unanswered + sent)
        strained = taut | (np.abs(self._unanswered) > _ASKED)
        before, self._speeds = self._speeds, self._sensor.claimed_speeds()
        belied = same.all() and np.array_equal(before, self._speeds) and before.max() > _SAID_MOVING
        self._belied = belied * (self._belied + dt)
        if self._belied > 0.5 * self._settings.state_timeout:
            return np.resize(before == before.max(), len(step))
        # Dry friction can stop one joint dead, and behind a position the lead bounds the harm.
        if self._settings.commands_position and not same.all():
            return (self._repeated > 0.9 * self._settings.hold_timeout) & taut & ~halted
        return (self._repeated > self._settings.state_timeout) & strained & ~halted

    def _held(self, step: Array, sent: Array, taut: Any, dt: float) -> Any:
        band, away = _STILL + 5.0 * self._noise, self._away + step
        smoothed = 0.5 * (self._smoothed + away)
        stayed = np.abs(smoothed) <= band
        self._away, self._smoothed = away - ~stayed * smoothed, stayed * smoothed
        self._asked, self._still = stayed * (self._asked + sent), stayed * (self._still + dt)
        self._borne = np.where(stayed, self._borne, self._drive.droop)
        stuck = (self._still > _STUCK) & (taut | (np.abs(self._asked) > 2.0 * band))
        self._drive.stuck = stuck if stuck.any() else None
        still = self._still >= self._settings.hold_timeout
        asked = np.abs(self._asked) > band * _ASKED / _STILL
        # While other joints move, a position also travels to take up a changing droop.
        if self._settings.commands_position and not still.all():
            return still & taut
        return still & (taut | asked)
