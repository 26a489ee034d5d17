"""The obstacles that the arm has been told of, and how fast they move."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import coal
import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array, norm
from stable_motion.control.poses import checked_pose, pose_difference
from stable_motion.control.tree import Frames
from stable_motion.errors import StableMotionError

MAX_OBSTACLES = 200
_SMOOTHING = 0.08  # s, of a velocity
_SILENCE = 0.3  # s after which an obstacle is taken to stand still
_LEAP = 3.0  # m/s: one that seems faster was put elsewhere
_FLIP = 6.0  # rad/s: or had its axes swapped
_CARRY_PERIOD = 0.019  # s


@dataclass(frozen=True)
class Sighting:
    """What a marker says. `size` is the full extent along each of the obstacle's own axes."""

    name: str
    shape: str  # sphere, box or cylinder
    frame: str
    pose: Array
    size: Array
    lifetime: float = 0.0  # s; for ever if 0
    locked: bool = False  # whether it moves with its frame


@dataclass
class Obstacle:
    """In the base frame. `seen` is when it was at `pose`; `twist` is linear, then angular."""

    sighting: Sighting
    geometry: Any
    pose: pin.SE3
    seen: float
    twist: Array = field(default_factory=lambda: np.zeros(6))
    pace: float = 0.0  # the most at which any of its surface may move

    def move(self, pose: pin.SE3, now: float) -> None:
        elapsed, step = now - self.seen, pose_difference(pose, self.pose)
        self.pose, self.seen = pose, now
        if not 0.0 <= elapsed < _SILENCE:
            self.halt()
            return
        way, turn = norm(step.reshape(2, 3)).tolist()
        step[:3] *= way < _LEAP * max(elapsed, 0.02)
        step[3:] *= turn < _FLIP * max(elapsed, 0.02)
        self.twist = (_SMOOTHING * self.twist + step) / (_SMOOTHING + elapsed)
        speed, spin = norm(self.twist.reshape(2, 3)).tolist()
        self.pace = speed + 0.5 * spin * math.hypot(*self.sighting.size.tolist())

    def halt(self) -> None:
        self.twist, self.pace = np.zeros(6), 0.0

    def approach(self, point: Array, direction: Array) -> float:
        """The speed along a direction of the part of it that is at a point; 0 if it recedes."""
        turning = pin.skew(self.twist[3:]).dot(point - self.pose.translation)
        return max(0.0, float(direction.dot(self.twist[:3] + turning)))

    def extent(self, directions: Array) -> Array:
        """How far it reaches along each of (n, 3) unit vectors."""
        half = 0.5 * self.sighting.size * directions.dot(self.pose.rotation)
        reach = norm(half) if self.sighting.shape == "sphere" else np.abs(half).sum(axis=1)
        return directions.dot(self.pose.translation) + reach


class Obstacles:
    """An obstacle that cannot be avoided is not ignored: it is a `problem` until it is removed.

    None can be if the arm has no known shape, which `avoidable` tells.
    """

    def __init__(self, frames: Frames, avoidable: bool = True) -> None:
        self._frames, self._avoidable = frames, avoidable
        self.known: dict[str, Obstacle] = {}
        self._flaws: dict[str, str] = {}
        self._ends: dict[str, float] = {}
        self._gone: dict[str, Obstacle] = {}  # some publishers delete all before they add again
        self._carried: dict[str, dict[str, pin.SE3]] = {}  # by frame and name, poses in the frame
        self._crowded = -math.inf  # until when an obstacle that found no room would have stayed
        self.now = self._carried_at = 0.0

    @property
    def problem(self) -> str:
        if self.now < self._crowded:
            return f"there are over {MAX_OBSTACLES} obstacles; send DELETEALL, then fewer"
        return next(iter(self._flaws.values()), "")

    def put(self, now: float, sighting: Sighting, joints: Mapping[str, float]) -> None:
        name, frame, end = sighting.name, sighting.frame, now + (sighting.lifetime or math.inf)
        if name not in self._ends and len(self._ends) >= MAX_OBSTACLES:
            self._crowded = max(self._crowded, end)
            return
        self.remove(name)
        self._ends[name] = end
        try:
            if not self._avoidable:
                raise StableMotionError("cannot be avoided by an arm of no shape; set `tip_frame`")
            own, geometry = checked_pose(sighting.pose), _geometry(sighting)
            pose = self._frames.to_base(frame, own, joints)
        except StableMotionError as flaw:
            self._flaws[name] = f"obstacle {name} {flaw}"
            return
        obstacle = self._gone.pop(name, None) or Obstacle(sighting, geometry, pose, now)
        obstacle.sighting, obstacle.geometry, self.known[name] = sighting, geometry, obstacle
        obstacle.move(pose, now)
        if self._frames.moves(frame) and (sighting.locked or self._frames.bears_base(frame)):
            self._carried.setdefault(frame, {})[name] = own

    def remove(self, name: str) -> None:
        if name in self.known:
            self._gone[name] = self.known[name]
        kept: list[dict[str, Any]] = [self.known, self._flaws, self._ends, *self._carried.values()]
        for each in kept:
            each.pop(name, None)

    def clear(self, prefix: str = "") -> None:
        self._crowded = -math.inf
        for name in [name for name in self._ends if name.startswith(prefix)]:
            self.remove(name)

    def update(self, now: float, joints: Mapping[str, float]) -> None:
        self.now = now
        for name in [name for name, end in self._ends.items() if end < now]:
            self.remove(name)
        self._gone = {
            n: each for n, each in self._gone.items() if 0.0 <= now - each.seen < _SILENCE
        }
        if not 0.0 <= now - self._carried_at < _CARRY_PERIOD:
            self._carried_at = now
            for frame, poses in self._carried.items():
                self._carry(frame, poses, joints)
        for obstacle in self.known.values():
            if obstacle.pace and not 0.0 <= now - obstacle.seen < _SILENCE:
                obstacle.halt()

    def _carry(self, frame: str, poses: dict[str, pin.SE3], joints: Mapping[str, float]) -> None:
        try:
            placement = self._frames.to_base(frame, pin.SE3.Identity(), joints)
        except StableMotionError as flaw:
            self._flaws |= {name: f"obstacle {name} {flaw}" for name in poses}
            return
        for name, pose in poses.items():
            self.known[name].move(placement * pose, self.now)
            self._flaws.pop(name, None)


def _geometry(sighting: Sighting) -> Any:
    x, y, z = size = sighting.size.tolist()
    if sighting.shape not in ("sphere", "box", "cylinder"):
        raise StableMotionError(f"is a {sighting.shape}; send spheres, cubes and cylinders")
    if not all(0.0 < length < 1e3 for length in size):
        raise StableMotionError(f"has the scale {size}; give three lengths in metres, above 0")
    if sighting.shape == "box":
        return coal.Box(x, y, z)
    if sighting.shape == "cylinder":
        return coal.Cylinder(0.5 * max(x, y), z)
    return coal.Sphere(0.5 * x) if x == y == z else coal.Ellipsoid(0.5 * x, 0.5 * y, 0.5 * z)
