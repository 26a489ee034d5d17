"""Keep a drive clear of obstacles and of the robot itself."""

from typing import Any

import numpy as np

from stable_motion.arrays import Array
from stable_motion.control.cartesian_task import CartesianTask
from stable_motion.control.constraints import Barrier
from stable_motion.control.detour import Detour
from stable_motion.control.drive import Drive
from stable_motion.control.ik import DifferentialIK
from stable_motion.control.kinematics import Arm
from stable_motion.control.limits import stoppable
from stable_motion.control.obstacles import Obstacles
from stable_motion.control.settings import Settings
from stable_motion.control.surroundings import Contact, overlap, surroundings_of

PERIOD = 0.02  # s between looks
_GAIN = 5.0  # 1/s: how fast the last of the room is closed
_RETREAT = 0.3  # of the hand's speed limit: the most with which lost clearance is won back
_TOUCHING = 0.02  # m of room, within which a contact can count as in the way


class Avoidance:
    """Each contact bounds the speed at which its distance may shrink, so that the arm can stop.

    Attributes:
        covered: The obstacle that leaves the hand no room at the goal, in words, if one is near.
    """

    def __init__(
        self, drive: Drive, arm: Arm | None, settings: Settings, obstacles: Obstacles | None = None
    ) -> None:
        self._drive, self._arm, self._settings, self._obstacles = drive, arm, settings, obstacles
        self._surroundings = surroundings_of(arm, settings)
        self._ik = DifferentialIK(arm.lower, arm.upper) if arm else None
        # Several contacts may have to brake at once, and the elbow can be faster than the hand.
        self._braking, speed = drive.hand_acceleration / 3.0, 1.3 * settings.max_linear_speed
        self._zone = max(speed / _GAIN, 0.5 * speed**2 / self._braking) + speed / settings.rate
        self._contacts: list[Contact] = []
        self.detour = Detour(drive, self._surroundings)
        self.covered = ""

    @property
    def overlap(self) -> str:
        """With an obstacle. A push may bend the arm into its own hulls, and it comes back."""
        return overlap([contact for contact in self._contacts if contact.obstacle])

    @property
    def waits(self) -> bool:
        """Whether the arm has come up against an obstacle over its goal."""
        return any(c.other == self.covered and c.room < 0.5 * self._zone for c in self._contacts)

    @property
    def blocker(self) -> str:
        """What the arm is up against, if anything."""
        if self.covered:
            return f"{self.covered} covers the goal"
        barrier, drive = self._drive.barrier, self._drive
        if barrier is None:
            return ""
        bounds = self._in_task(self._rows).dot(drive.flow) < barrier.least
        pressed = [
            (bool(contact.obstacle), -contact.room, f"{contact.link} is blocked by {contact.other}")
            for contact, bound in zip(self._contacts, bounds, strict=True)
            if bound and contact.room < _TOUCHING
        ]
        return max(pressed)[2] if pressed else ""

    def update(self, state: Any, dt: float) -> None:
        """Look from the measured joints or, without them, the tool's pose."""
        drive, self._state = self._drive, state
        obstacles = list(self._obstacles.known.values()) if self._obstacles else []
        self._contacts = contacts = self._surroundings.look(state, obstacles, self._zone)
        self.covered = ""
        if not contacts:
            drive.barrier = None
            self.detour.update([], [], self._in_task, dt)
            return
        self._rows = rows = self._surroundings.rows(contacts)
        if self._arm and not self._settings.commands_joints:
            rows, state = self._in_task(rows), self._arm.tool(state)[0]
        closing, closed = np.transpose([self._closing(contact) for contact in contacts])
        room = np.array([contact.room for contact in contacts]) - closed
        room += rows.dot(drive.difference(drive.reference, state))
        braking = np.full(len(room), self._braking)
        least = stoppable(np.array([-room, room]), braking, max(dt, PERIOD), _GAIN)[0]
        least = np.minimum(least, _RETREAT * self._settings.max_linear_speed) + closing
        drive.barrier = Barrier(rows, np.minimum(least, 0.7 * np.abs(rows).dot(drive.speeds)))
        self.detour.update(self._passable(state), obstacles, self._in_task, dt)

    def _closing(self, contact: Contact) -> tuple[float, float]:
        """The speed at which an obstacle comes nearer, and by how much it has since it was seen."""
        if contact.obstacle is None or self._obstacles is None:
            return 0.0, 0.0
        speed = contact.approach
        return speed, speed * max(0.0, self._obstacles.now - contact.obstacle.seen)

    def _passable(self, state: Any) -> list[Contact]:
        """The contacts with obstacles, but for any over the goal: there is no way round those."""
        contacts = [contact for contact in self._contacts if contact.obstacle]
        drive = self._drive
        if not contacts or (hand := drive.hand(state)) is None:
            return contacts
        goal = drive.glide.aim.goal
        goal = goal if isinstance(drive.task, CartesianTask) else drive.hand(goal)
        shift = goal * hand.inverse()
        for name, obstacle in {contact.other: contact.obstacle for contact in contacts}.items():
            if obstacle and self._surroundings.covering(obstacle, shift):
                self.covered = name
                contacts = [contact for contact in contacts if contact.other != name]
        return contacts

    def _in_task(self, rows: Array) -> Array:
        """Rows by the joints, as rows by the twist if that is what the task moves."""
        if self._arm and self._ik and isinstance(self._drive.task, CartesianTask):
            return rows.dot(self._ik.inverse(self._arm.tool(self._state)[1]))
        return rows
