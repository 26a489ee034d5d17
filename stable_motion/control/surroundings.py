"""Find what is near the arm, and how a motion changes the distance to it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import coal
import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array, norm
from stable_motion.control.body import Gauge, body_of
from stable_motion.control.kinematics import Arm
from stable_motion.control.obstacles import Obstacle
from stable_motion.control.settings import Settings
from stable_motion.control.shapes import Shape

_MOST_CONTACTS = 32  # with obstacles
_OVERLAP = 0.01  # m
_FORESIGHT = 0.5  # s of an obstacle's motion


@dataclass(frozen=True)
class Contact:
    """Two things that are near each other. Vectors are in the base frame."""

    link: str
    other: str  # a link, or an obstacle in words
    distance: float
    room: float  # the distance, less the clearance
    witness: list[float]  # the direction in which `link` gets away, then its nearest point
    moved_by: Array  # the coordinates that move `link` against the other: 1, -1 or 0
    obstacle: Obstacle | None = None

    @property
    def normal(self) -> Array:
        return np.array(self.witness[:3])

    @property
    def point(self) -> Array:
        return np.array(self.witness[3:])

    @property
    def approach(self) -> float:
        """The speed at which an obstacle comes nearer by itself."""
        if self.obstacle is None or not self.obstacle.pace:
            return 0.0
        return self.obstacle.approach(self.point, self.normal)


class Surroundings(ABC):
    """Looks from one state at a time. Rows and Jacobians are by that state's coordinates."""

    _shapes: Sequence[Shape]  # those that move
    _poses: list[pin.SE3]
    _moved_by: Array  # by shape and by column of `_twists`
    _twists: Array  # what each degree of freedom does, at the base's origin
    _spread: Array  # from the state's coordinates to those
    _in_hand: list[int]

    def __init__(self, settings: Settings) -> None:
        self._clearance, self._gauge = settings.clearance, Gauge()

    def look(self, state: Any, obstacles: Sequence[Obstacle], zone: float) -> list[Contact]:
        """The contacts with less room than `zone`, or more for an obstacle that moves."""
        contacts = self._place(state, zone, bool(obstacles))
        if obstacles and self._shapes:
            contacts += self._against(obstacles, self._poses, zone)
        return contacts

    def rows(self, contacts: Sequence[Contact]) -> Array:
        """The gradients of their distances."""
        wrenches = [
            (x, y, z, q * z - r * y, r * x - p * z, p * y - q * x)
            for x, y, z, p, q, r in (contact.witness for contact in contacts)
        ]
        moved_by = np.array([contact.moved_by for contact in contacts])
        return (np.dot(wrenches, self._twists) * moved_by).dot(self._spread)  # type: ignore[no-any-return]

    def jacobian(self, contact: Contact) -> Array:
        """Of the nearest point."""
        linear = self._twists[:3] - pin.skew(contact.point).dot(self._twists[3:])
        return (linear * contact.moved_by).dot(self._spread)  # type: ignore[no-any-return]

    def balls(self, poses: Sequence[pin.SE3] = ()) -> tuple[Array, Array]:
        """The centres and radii of balls that hold the moving shapes."""
        placed = zip(self._shapes, poses or self._poses, strict=True)
        centres = np.array([pose.act(shape.ball[0]) for shape, pose in placed])
        return centres, np.array([shape.ball[1] for shape in self._shapes])

    def covering(self, obstacle: Obstacle, shift: pin.SE3) -> bool:
        """Whether the hand would lack its clearance if it were moved by `shift`."""
        return any(
            self._gauge(
                obstacle.geometry, obstacle.pose, self._shapes[i].geometry, shift * self._poses[i]
            )
            < self._clearance - 0.001
            for i in self._in_hand
        )

    @abstractmethod
    def _place(self, state: Any, zone: float, every: bool) -> list[Contact]:
        """Take a state, and return the robot's contacts with itself. `every` also sets `_poses`."""

    def _against(
        self, obstacles: Sequence[Obstacle], poses: list[pin.SE3], zone: float
    ) -> list[Contact]:
        centres, radii = self.balls(poses)
        frames = np.array([obstacle.pose.homogeneous for obstacle in obstacles])
        halves = 0.5 * np.array([obstacle.sighting.size for obstacle in obstacles])
        ahead = _FORESIGHT * np.array([obstacle.pace for obstacle in obstacles])
        # No shape is nearer to an obstacle than its ball is to that one's box.
        local = (centres - frames[:, None, :3, 3]) @ frames[:, :3, :3]
        least = norm(np.maximum(np.abs(local) - halves[:, None], 0.0)) - radii
        least -= self._clearance + ahead[:, None]
        found: list[tuple[float, Contact]] = []  # each with the room that it will soon have
        for index in np.argsort(least, axis=None)[: np.count_nonzero(least < zone)].tolist():
            which, shape = divmod(index, len(radii))
            if len(found) > _MOST_CONTACTS:
                found.sort(key=itemgetter(0))
                del found[_MOST_CONTACTS:]
                zone = found[-1][0]
            if least[which, shape] > zone:
                break
            obstacle, own = obstacles[which], self._shapes[shape]
            distance = self._gauge(obstacle.geometry, obstacle.pose, own.geometry, poses[shape])
            room = distance - self._clearance
            if room - ahead[which] < zone:
                name, moved_by = f"obstacle {obstacle.sighting.name}", self._moved_by[shape]
                witness = self._gauge.witness()
                contact = Contact(own.link, name, distance, room, witness, moved_by, obstacle)
                found.append((room - _FORESIGHT * contact.approach, contact))
        return [contact for _, contact in found]


class OfHand(Surroundings):
    """Without joint states only the tool's pose is known, so it counts as a ball."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._shapes = [Shape("the hand", coal.Sphere(settings.hand_radius), pin.SE3.Identity())]
        self._moved_by, self._spread, self._in_hand = np.ones((1, 6)), np.eye(6), [0]

    def _place(self, state: pin.SE3, zone: float, every: bool) -> list[Contact]:
        self._poses = [state]
        self._twists = pin.SE3(np.eye(3), state.translation).action
        return []


class OfArm(Surroundings):
    """A pair of the robot's own shapes is measured again only once it could have come near."""

    def __init__(self, arm: Arm, settings: Settings) -> None:
        super().__init__(settings)
        self._arm, self._body = arm, body_of(arm, settings)
        body = self._body
        self._data, self._spread = body.tree.model.createData(), body.spread
        self._shapes = [body.shapes[index] for index in body.moving]
        self._moved_by = (body.carried - body.carries_base)[body.moving]
        self._in_hand = [body.moving.index(i) for i in body.beyond(settings.tip_frame)]
        self._margins = np.minimum(body.room, settings.self_clearance)
        self._least = np.where(body.watched(settings), -np.inf, np.inf)  # room, by pair
        self._values = np.zeros(body.tree.model.nv)

    def _place(self, state: Array, zone: float, every: bool) -> list[Contact]:
        body, data, tree = self._body, self._data, self._body.tree
        values = tree.values(self._arm.others) + body.spread.dot(state)
        twists = pin.computeJointJacobians(tree.model, data, tree.configuration(values))
        to_base = (data.oMi[body.base.parentJoint] * body.base.placement).inverse()
        self._twists = to_base.action.dot(twists.reshape(6, -1))
        self._least -= body.levers.dot(np.abs(values - self._values))
        self._values = values

        due = np.flatnonzero(self._least < zone)
        pairs = body.pairs[due].tolist()
        needed = {index for pair in pairs for index in pair}.union(body.moving if every else ())
        poses = {index: to_base * body.place(data, index) for index in needed}
        if every:
            self._poses = [poses[index] for index in body.moving]
        contacts = []
        for pair, (a, b) in zip(due.tolist(), pairs, strict=True):
            first, second = body.shapes[a], body.shapes[b]
            distance = self._gauge(first.geometry, poses[a], second.geometry, poses[b])
            self._least[pair] = room = distance - float(self._margins[pair])
            if room < zone:
                moved_by = body.carried[b] - body.carried[a]
                contacts.append(
                    Contact(
                        second.link, first.link, distance, room, self._gauge.witness(), moved_by
                    )
                )
        return contacts


def surroundings_of(arm: Arm | None, settings: Settings) -> Surroundings:
    return OfArm(arm, settings) if arm else OfHand(settings)


def overlap(contacts: Sequence[Contact]) -> str:
    """The deepest, if it is too deep to tell which way is out, or to be only a hull's doing."""
    deepest = min(contacts, key=lambda contact: contact.distance, default=None)
    if deepest is None or deepest.distance > -_OVERLAP:
        return ""
    return f"{deepest.link} overlaps {deepest.other} by {-1000 * deepest.distance:.0f} mm"
