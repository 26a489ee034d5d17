"""What a page can ask of a robot."""

from collections.abc import Mapping
from typing import Any, Protocol

import pinocchio as pin

from stable_motion.arrays import Array
from stable_motion.view.solids import Solid


class Remote(Protocol):
    """Nothing here waits for an answer. Poses are in the base frame."""

    def call(self, service: str) -> None: ...

    def set(self, parameter: str, value: Any) -> None: ...

    def goal_pose(self, pose: pin.SE3) -> None: ...

    def goal_joints(self, positions: Mapping[str, float]) -> None: ...

    def obstacle(self, name: str, solid: Solid | None) -> None:
        """Add or move the one named namespace/id; with None, remove it."""


class Hands(Protocol):
    """What only a simulation allows."""

    def push(self, link: str, force: Array) -> None: ...

    def lead(self, pose: pin.SE3) -> None: ...

    def lead_joints(self, positions: Mapping[str, float]) -> None:
        """Joints that are not named go to where the simulation began."""
