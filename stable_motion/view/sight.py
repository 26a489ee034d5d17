"""What an onlooker knows of a robot and its run. It is a plain object, fed by whoever listens."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array
from stable_motion.control.kinematics import Arm
from stable_motion.control.obstacles import Obstacle, Obstacles
from stable_motion.control.placing import moves_hand
from stable_motion.control.poses import parse_pose
from stable_motion.control.settings import Settings
from stable_motion.control.switch import CLEARED
from stable_motion.control.tree import Frames, Tree
from stable_motion.control.urdf import resolve
from stable_motion.errors import StableMotionError
from stable_motion.loading import load
from stable_motion.model import Model
from stable_motion.view.forecast import Forecast
from stable_motion.view.solids import OBSTACLE, Solid, visuals

NO_PATHS: list[Array] = []
_SILENCE = 2.0  # s after which what was last heard is no longer shown as the truth
_STRIDE = 0.002  # m or rad: less is no movement worth drawing a path for
_GOAL_STRIDE = 5e-4
_AT_REST = 0.3  # s without such a movement
_PUSH_LIFE = 0.2  # s
_ARROW = (0.21, 0.05)  # m from the link
_MOST_POINTS = 2000


class Sight:
    """Poses and paths are in the base frame. A list of paths is replaced when it changes.

    Attributes:
        state, reason, values: The generator's status.
        goal: The pose of the tool at the goal; `goal_values` is the goal as the status gives it.
        taught, predicted, planned, trail: The demonstrations, the flow from the hand on each
            route, the path that the generator checked at the start, and the one travelled.
        lyapunov: Seconds into the run, and V.
        sightings: The generator's own record of obstacles, to be fed; `obstacles` draws them.
        pushes: Each pushed link's force, in the root's axes, and when that lapses.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings, self.base = settings, settings.base_frame
        self.tree: Tree | None = None
        self.arm: Arm | None = None
        self.body: list[Solid] = []
        self.problems: list[str] = []
        self.joints: dict[str, float] = {}
        self.hand: pin.SE3 | None = None
        self.goal: pin.SE3 | None = None
        self.goal_values: tuple[float, ...] = ()
        self.state, self.reason = "waiting", "no status from motion_generator yet"
        self.values: Mapping[str, str] = {}
        self.planned: list[Array] = []
        self.trail: list[Array] = []
        self.lyapunov: deque[tuple[float, float]] = deque(maxlen=_MOST_POINTS)
        self.sightings = Obstacles(Frames(self.base, None))
        self.obstacles: dict[str, Solid] = {}
        self.pushes: dict[str, tuple[Array, float]] = {}
        self.stale = self.at_rest = False
        self.model_name = settings.model
        self.model: Model | None = load(settings.model)
        self._frames: dict[str, tuple[list[str], list[float], pin.SE3]] = {}
        self._status_at = self._state_at = math.inf
        self._began = self._moved_at = -math.inf
        self._rested: Array = np.zeros(0)
        self._forecast: Forecast | None = None

    def set_urdf(self, urdf: str) -> None:
        settings = self.settings
        self.tree, self._forecast = Tree(urdf), None
        self.base = self.base or self.tree.root
        self.sightings = Obstacles(Frames(self.base, self.tree))
        self.arm = Arm(urdf, settings) if settings.joints else None
        self.body, self.problems = visuals(urdf, resolve(settings.urdf).parent)

    def see_joints(self, now: float, names: Sequence[str], positions: Sequence[float]) -> None:
        if len(names) == len(positions) and math.isfinite(sum(positions)):
            self.joints.update(zip(names, positions, strict=True))
            if self.settings.state == "joint_states":
                self._state_at = now

    def see_hand(self, now: float, frame: str, pose: pin.SE3) -> None:
        """For a robot that reports poses."""
        if (placement := self.locate(frame)) is not None:
            self.hand, self._state_at = placement * pose, now

    def see_status(self, now: float, state: str, values: Mapping[str, str]) -> None:
        if new_run := values.get("run") != self.values.get("run"):
            self._began, self.trail = now, []
            self.lyapunov.clear()
        value = float(values.get("V", "nan"))
        # Before a run's first tick, V is still the last run's.
        if "running" in (state, self.state) and values.get("ticks") != "0" and math.isfinite(value):
            self.lyapunov.append((now - self._began, value))
        self.state, self.reason, self.values = state, values.get("reason", ""), values
        self._status_at = now
        if (name := values.get("model") or self.model_name) != self.model_name:
            self._switch(name)
        goal = tuple(map(float, values.get("goal", "").split()))
        if goal and not _near(goal, self.goal_values, _GOAL_STRIDE):
            if self.goal_values and not new_run:
                self.planned = []
            self.goal_values = goal

    def see_push(self, now: float, link: str, force: Array) -> None:
        self.pushes[link] = force, now + _PUSH_LIFE

    def locate(self, frame: str) -> pin.SE3 | None:
        """Where a frame is: the same object for as long as it stays. None if it is unknown."""
        frame, tree = frame or self.base, self.tree
        if frame not in self._frames:
            if frame == self.base:
                self._frames[frame] = [], [], pin.SE3.Identity()
            elif tree and frame in tree and self.base in tree:
                self._frames[frame] = tree.between(self.base, frame), [math.nan], None
            else:
                return None
        names, before, pose = self._frames[frame]
        positions = [self.joints.get(name, 0.0) for name in names]
        if tree and not _near(positions, before, 2e-4):
            pose = tree.pose(self.base, frame, self.joints)
            self._frames[frame] = names, positions, pose
        return pose

    @property
    def taught(self) -> list[Array]:
        return self._forecast.taught if self._forecast else NO_PATHS

    @property
    def predicted(self) -> list[Array]:
        return self._forecast.predicted if self._forecast else NO_PATHS

    @property
    def every_joint(self) -> dict[str, float]:
        """As the robot is drawn: at 0, unless reported."""
        return dict.fromkeys(self.tree.joints if self.tree else (), 0.0) | self.joints

    @property
    def posture(self) -> Array | None:
        """The controlled joints, once all are known."""
        if self.arm is None or not all(name in self.joints for name in self.settings.joints):
            return None
        return np.array([self.joints[name] for name in self.settings.joints])

    def place(self, solid: Solid) -> pin.SE3 | None:
        frame = self.locate(solid.frame)
        return None if frame is None else frame * solid.pose

    def arrows(self) -> list[Array]:
        """For each push, the tail and the head of an arrow that points at its link."""
        root = self.locate(self.tree.root) if self.tree else None
        return [
            link.translation - np.outer(_ARROW, root.rotation @ force / math.hypot(*force))
            for name, (force, _) in self.pushes.items()
            if root is not None and force.any() and (link := self.locate(name)) is not None
        ]

    def update(self, now: float, wait: bool = False) -> None:
        """Work out what follows from the news; with `wait`, the predictions too."""
        if now > self._status_at + _SILENCE:
            self.state, self.reason = "unknown", "motion_generator has stopped reporting"
        self.stale = now > self._state_at + _SILENCE
        self.sightings.update(now, self.every_joint)
        self.obstacles = {name: self._solid(each) for name, each in self.sightings.known.items()}
        self.pushes = {link: each for link, each in self.pushes.items() if each[1] > now}
        posture, arm = self.posture, self.arm
        if arm and arm.has_tip and posture is not None:
            arm.set_passive([self.joints.get(name, 0.0) for name in arm.passive])
            self.hand = arm.tool(posture)[0]
        if self.hand is None:
            return
        here = self.hand.homogeneous.ravel() if posture is None else posture
        if not _near(here, self._rested):
            self._rested, self._moved_at = here, now
        self.at_rest = self._state_at > self._moved_at + _AT_REST  # no news is not rest
        path = self.trail[0] if self.trail else np.zeros((0, 3))
        if self.state == "running" and not _near(self.hand.translation, path[-1:].ravel()):
            self.trail = [np.vstack([path[-_MOST_POINTS:], self.hand.translation])]
        if self.model:
            self._foresee(now, self.model, wait)

    def _solid(self, obstacle: Obstacle) -> Solid:
        seen = obstacle.sighting
        return Solid(seen.shape, self.base, obstacle.pose, tuple(seen.size.tolist()), OBSTACLE)

    def _switch(self, name: str) -> None:
        self.model_name, self.model, self.goal, self._forecast = name, None, None, None
        self.goal_values, self.planned, self.trail = (), [], []
        self.settings = self.settings.model_copy(update=CLEARED)
        try:
            self.model = load(name)
        except StableMotionError as error:
            self.problems = [*self.problems, f"The model's paths are not drawn. {error}"]

    def _foresee(self, now: float, model: Model, wait: bool) -> None:
        of_hand, goal, arm = moves_hand(model), self.goal_values, self.arm
        at = self.hand if of_hand else self.posture
        if at is None or len(goal) not in ((3, 7) if of_hand else (len(at),)):
            return
        if of_hand:
            self.goal = parse_pose(goal, "goal")
        elif arm:
            self.goal = arm.tool(np.array(goal))[0]
        if self._forecast is None:
            self._forecast = Forecast(model, arm and arm.spare())
        placed = self.settings.model_copy(update={"goal": goal, "goal_frame": ""})
        self._forecast.update(now, self.state == "running", self._moved_at, placed, at, self.joints)
        if wait:
            self._forecast.finish()


def _near(first: Any, second: Any, within: float = _STRIDE) -> bool:
    return len(first) == len(second) and all(
        abs(a - b) < within for a, b in zip(first, second, strict=True)
    )
