"""The obstacles that the arm has been told of, and how fast they move."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import coal
import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array, norm
from stable_motion.control.poses import checked_pose
from stable_motion.control.tree import Frames
from stable_motion.errors import StableMotionError

MAX_OBSTACLES = 200
_SMOOTHING = 0.08  # s, of a velocity
_SILENCE = 0.3  # s after which an obstacle is taken to stand still
_LEAP = 3.0  # m/s: one that seems faster was put elsewhere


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
    """In the base frame. `seen` is when it was at `pose`."""

    sighting: Sighting
    geometry: Any
    pose: pin.SE3
    seen: float
    velocity: Array = field(default_factory=lambda: np.zeros(3))

    def follows(self, before: "Obstacle") -> None:
        elapsed = self.seen - before.seen
        step = self.pose.translation - before.pose.translation
        if 0.0 <= elapsed < _SILENCE and norm(step) < _LEAP * max(elapsed, 0.02):
            lag = _SMOOTHING + elapsed
            self.velocity = (_SMOOTHING * before.velocity + step) / lag

    def extent(self, directions: Array) -> Array:
        """How far it reaches along each of (n, 3) unit vectors."""
        half = 0.5 * self.sighting.size * directions.dot(self.pose.rotation)
        reach = norm(half) if self.sighting.shape == "sphere" else np.abs(half).sum(axis=1)
        return directions.dot(self.pose.translation) + reach


class Obstacles:
    """An obstacle that cannot be placed is not ignored: it is a `problem` until it is removed."""

    def __init__(self, frames: Frames) -> None:
        self._frames = frames
        self.known: dict[str, Obstacle] = {}
        self._flaws: dict[str, str] = {}
        self._ends: dict[str, float] = {}
        self.now = 0.0

    @property
    def problem(self) -> str:
        return next(iter(self._flaws.values()), "")

    def put(self, now: float, sighting: Sighting, joints: Mapping[str, float]) -> None:
        name = sighting.name
        if name not in self._ends and len(self._ends) >= MAX_OBSTACLES:
            self._flaws[""] = (
                f"there are over {MAX_OBSTACLES} obstacles; send DELETEALL, then fewer"
            )
            return
        self._ends[name] = now + (sighting.lifetime or math.inf)
        self._place(now, sighting, joints)

    def remove(self, name: str) -> None:
        for kept in (self.known, self._flaws, self._ends):
            kept.pop(name, None)

    def clear(self, prefix: str = "") -> None:
        for name in [name for name in (*self._ends, *self._flaws) if name.startswith(prefix)]:
            self.remove(name)

    def update(self, now: float, joints: Mapping[str, float]) -> None:
        self.now = now
        for name in [name for name, end in self._ends.items() if end < now]:
            self.remove(name)
        for obstacle in list(self.known.values()):
            if obstacle.sighting.locked and obstacle.sighting.frame != self._frames.base:
                self._place(now, obstacle.sighting, joints)
            elif not 0.0 <= now - obstacle.seen < _SILENCE:
                obstacle.velocity = np.zeros(3)

    def _place(self, now: float, sighting: Sighting, joints: Mapping[str, float]) -> None:
        name = sighting.name
        try:
            pose = self._frames.to_base(sighting.frame, checked_pose(sighting.pose), joints)
            obstacle = Obstacle(sighting, _geometry(sighting), pose, now)
        except StableMotionError as flaw:
            self._flaws[name] = f"obstacle {name} {flaw}"
            return
        if name in self.known:
            obstacle.follows(self.known[name])
        self.known[name] = obstacle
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
