"""Go round an obstacle that the flow leads straight into."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array, norm
from stable_motion.control.cartesian_task import CartesianTask
from stable_motion.control.constraints import Barrier, Sidestep, nearest
from stable_motion.control.drive import Drive
from stable_motion.control.obstacles import Obstacle
from stable_motion.control.surroundings import Contact, Surroundings

_NEAR = 0.03  # m of room, within which a contact is followed
_BLOCKED = 0.8  # of the flow; an arm that manages more is sliding past by itself
_MEMORY = 0.6  # s for which a way round is kept once nothing is in the way
_STUCK = 0.7  # s without moving by `_MOVED`, after which another side is tried
_MOVED = 0.01  # m
_LONGEST = 0.25  # m beyond the expected way, likewise
_FARTHEST = 0.25  # m from where the arm was first blocked, likewise
_TRIES = 6
_GAP = 0.1  # m that a way round should leave beside other obstacles
_WEDGE = 0.008  # m
_ANY = np.full(3, -1.0), np.full(3, 1.0)
_SIDES = np.linspace(0.0, math.tau, 16, endpoint=False)


class Detour:
    """The barrier alone leaves the arm standing where the flow meets a surface head on.

    So the blocked point is sent along the surface, turning about one axis until the flow leads
    away: a circular field, which has no such resting place. If that gets nowhere, as when a joint
    limit or the body is in the way, another side is tried. Nobody has seen this motion before,
    so it is bounded: in the number of sides, and in the distance from where the arm was blocked.

    Attributes:
        around: The obstacle that is being passed, in words.
    """

    def __init__(self, drive: Drive, surroundings: Surroundings) -> None:
        self._drive, self._surroundings = drive, surroundings
        self.around = ""
        self._axis: Array | None = None
        self._nearest = math.inf  # to the goal, on this side
        self._tried: list[Array] = []
        self._free = self._clear = self._still = self._left = 0.0
        self._anchor = self._origin = np.zeros(3)

    def update(
        self,
        contacts: Sequence[Contact],
        others: Sequence[Obstacle],
        in_task: Callable[[Array], Array],
        dt: float,
    ) -> None:
        drive, self._others = self._drive, others
        drive.sidestep, self._free = None, self._free + dt
        if self._free > _MEMORY:
            self._axis, self.around = None, ""
        contacts = [contact for contact in contacts if contact.room < _NEAR]
        self._clear = (self._clear + dt) * (not contacts)
        if self._clear > 5.0 * _MEMORY:
            self._tried = []
        if not contacts or len(self._tried) > _TRIES:
            return
        approach = -in_task(self._surroundings.rows(contacts)).dot(drive.flow)
        urgency = approach - 5.0 * np.maximum([contact.room for contact in contacts], 0.0)
        if self._axis is None and (urgency.max() <= 0.0 or drive.followed()[0] > _BLOCKED):
            return
        index = int(np.where(approach > 0.0, urgency, -np.inf).argmax())
        contact = contacts[index]
        if approach[index] <= 0.0 or contact.room > self._way_left():
            return
        self._free, self.around = 0.0, contact.other
        jacobian = in_task(self._surroundings.jacobian(contact))
        wanted = jacobian.dot(drive.flow)
        if not self._tried:
            self._origin = self._where()
        if self._axis is None or self._is_stuck(dt):
            self._axis = self._choose(contact, wanted)
        side = pin.skew(self._axis).dot(contact.normal)
        # In a wedge, the way along one surface leads into the other.
        normals = np.array([each.normal for each in contacts if each.room < contact.room + _WEDGE])
        side = nearest(side, _ANY, Barrier(normals, np.zeros(len(normals))))
        side /= max(float(norm(side)), 0.3)
        away = self._where() - self._origin
        if norm(away) > _FARTHEST and side.dot(away) > 0.0:
            self._left = -math.inf  # or the flow would draw it back in, to set out again
            return
        row = side.dot(jacobian)
        if isinstance(drive.task, CartesianTask):
            row = motion = np.append(side, np.zeros(3))
        else:
            motion = jacobian.T.dot(np.linalg.solve(jacobian @ jacobian.T + 1e-3 * np.eye(3), side))
        drive.sidestep = Sidestep(row, motion, float(norm(wanted)))

    def _way_left(self) -> float:
        drive = self._drive
        if not isinstance(drive.task, CartesianTask):
            return math.inf
        return drive.task.distance(drive.task.error(drive.in_task(drive.reference)))

    def _where(self) -> Array:
        return self._surroundings.balls()[0][-1]  # type: ignore[no-any-return]

    def _is_stuck(self, dt: float) -> bool:
        self._still += dt
        if (moved := float(norm(self._where() - self._anchor))) > _MOVED:
            self._anchor, self._still, self._left = self._where(), 0.0, self._left - moved
        if (way := self._way_left()) < self._nearest - _MOVED:  # it is getting somewhere
            self._nearest, self._left = way, max(self._left, 0.5 * _LONGEST)
        return self._still > _STUCK or self._left < 0.0

    def _choose(self, contact: Contact, wanted: Array) -> Array:
        """The axis of the way round that seems shortest, and has not been tried."""
        assert contact.obstacle
        normal, point = contact.normal, contact.point
        across = np.linalg.svd(normal[None])[2][1:]
        sides = np.column_stack([np.cos(_SIDES), np.sin(_SIDES)]).dot(across)
        way = contact.obstacle.extent(sides) - sides.dot(point)
        cost = way - 0.03 * sides.dot(wanted) / (norm(wanted) + 1e-9)
        outward = point - self._surroundings.balls()[0].mean(axis=0)
        cost += 0.5 * np.maximum(sides.dot(outward), 0.0)
        away = self._where() - self._origin
        if norm(away) > _FARTHEST:
            cost += 10.0 * (sides.dot(away) > -0.2 * norm(away))
        for tried in self._tried[-3:]:
            cost += np.maximum(sides.dot(tried), 0.0) ** 2
        for other in self._others:
            if other is not contact.obstacle:
                waypoints = point + (way[:, None] + _NEAR) * sides
                gaps = norm(waypoints - other.pose.translation) - 0.5 * other.sighting.size.min()
                cost += np.maximum(_GAP - gaps, 0.0)
        best, self._nearest = int(cost.argmin()), self._way_left()
        self._tried.append(sides[best])
        self._anchor, self._still, self._left = self._where(), 0.0, 2.0 * way[best] + _LONGEST
        return np.cross(normal, sides[best])
