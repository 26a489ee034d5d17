"""Judge whether the arm follows its commands: it may be held, or its state may be frozen."""

from typing import Any

import numpy as np

from stable_motion.control.drive import Drive
from stable_motion.control.governor import Governor
from stable_motion.control.sensing import Sensor
from stable_motion.control.settings import Settings
from stable_motion.control.watch import Verdict

# Shares of the lead.
_ASKED = 0.5  # a command that has travelled this far should have moved the arm
_TAUT = 0.9  # as should one that leads by this much
_STILL = 0.07  # an arm that stays within this, and its sensor's noise, has not moved
_POSE_AXES = ("x", "y", "z", "the turn about x", "the turn about y", "the turn about z")


class Following:
    """Follows one run, in the coordinates that are commanded, about 50 times a second."""

    def __init__(self, drive: Drive, sensor: Sensor, settings: Settings, measured: Any) -> None:
        self._drive, self._sensor, self._settings = drive, sensor, settings
        self._measured, self._travel = measured, drive.travel
        zero = np.zeros(len(drive.lead))
        self._step = self._noise = zero
        # Since the arm last moved: how far it is, at once and smoothed, and the command has gone.
        self._away = self._smoothed = self._asked = zero
        self._still = 0.0
        # For each axis, since its value last changed at all.
        self._repeated = self._unanswered = zero
        self._governor = Governor(len(zero))
        sensor.begin()

    def judge(self, measured: Any, dt: float) -> Verdict | None:
        drive, settings, lead = self._drive, self._settings, self._drive.lead
        step, sent = drive.difference(measured, self._measured), drive.travel - self._travel
        self._measured, self._travel = measured, drive.travel
        taut = np.abs(drive.difference(drive.position, measured)) > _TAUT * lead

        same = np.abs(step) < 1e-12
        self._repeated = same * (self._repeated + dt)
        self._unanswered = same * (self._unanswered + sent)
        halted = self._sensor.halted()
        frozen = (self._repeated > settings.state_timeout) & ~(
            halted if settings.commands_joints else halted.all()
        )
        frozen &= taut | (np.abs(self._unanswered) > _ASKED * lead)
        if frozen.any():
            name = (settings.joints if settings.commands_joints else _POSE_AXES)[frozen.argmax()]
            return "fault", (
                f"{self._sensor.topic} repeats unchanged for {name} under a moving command: "
                "the state is frozen, or the arm is locked"
            )

        # Second differences of white noise average about twice its standard deviation.
        self._noise = self._noise + 0.1 * (0.5 * np.abs(step - self._step) - self._noise)
        if not settings.commands_position:
            drive.pace = self._governor.update(step / lead, sent / lead, self._noise / lead, dt)
        self._step, self._away, self._asked = step, self._away + step, self._asked + sent
        self._smoothed = 0.5 * (self._smoothed + self._away)
        self._still += dt
        if (np.abs(self._smoothed) > _STILL * lead + 3.5 * self._noise).any():
            self._away = self._away - self._smoothed
            self._smoothed = self._asked = np.zeros(len(lead))
            self._still = 0.0
        strained = taut | (np.abs(self._asked) > _ASKED * lead)
        if self._still >= settings.hold_timeout and strained.any():
            return "stalled", (
                f"the arm has not followed its commands for {settings.hold_timeout:g} s: "
                "it is held or stopped, or its controller is not active"
            )
        return None
