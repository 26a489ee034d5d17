"""Start, stop, speed, the goal and obstacles: what a real robot can be asked too."""

from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import pinocchio as pin
import viser

from stable_motion.arrays import norm
from stable_motion.control.placing import moves_hand
from stable_motion.sim.guide import Reach
from stable_motion.view.events import Events
from stable_motion.view.remote import Remote
from stable_motion.view.sight import Sight
from stable_motion.view.solids import OBSTACLE, Solid
from stable_motion.view.stage import Stage

_NAMESPACE = "view/"
_SIZE = 0.08  # m, of a new obstacle
_ASIDE = 0.2  # m from the taught path, so that it never appears inside the arm


class Controls:
    """Attributes: `busy`, while a simulated arm is being led; a start waits for the end of that."""

    def __init__(
        self,
        gui: viser.GuiApi,
        stage: Stage,
        sight: Sight,
        remote: Remote,
        events: Events,
        simulated: bool,
    ) -> None:
        self._sight, self._remote, self._events = sight, remote, events
        self._simulated, self.busy = simulated, False
        self._start_due = False
        self._start = gui.add_button("Start", color="green", disabled=True)
        self._start.on_click(events.later(self._on_start))
        gui.add_button("Stop", color="red").on_click(events.later(self._on_stop))
        first = sight.settings.speed
        speed = gui.add_slider("Speed", min(0.1, first), max(3.0, first), 0.05, first)
        speed.on_update(events.later(lambda: remote.set("speed", float(speed.value))))
        shapes = {"Sphere": "sphere", "Box": "box"}
        actions = {label: partial(self._add_obstacle, kind) for label, kind in shapes.items()}
        events.buttons(gui, "Obstacle", {**actions, "Clear": self._clear_obstacles})
        events.on_drag(stage.goal, lambda: sight.goal, self._drag_goal)
        stage.on_obstacle = self._hold_obstacle

    def update(self) -> None:
        self._start.disabled = self.busy or self._sight.state in ("running", "waiting", "unknown")
        if self._start_due and not self.busy:
            self._start_due = False
            self._remote.call("start")

    def _on_start(self) -> None:
        self._start_due = True

    def _on_stop(self) -> None:
        self._start_due = False
        self._remote.call("stop")

    def _drag_goal(self, _: str, pose: pin.SE3) -> None:
        sight = self._sight
        if sight.model is None:
            return
        if not moves_hand(sight.model):
            if sight.arm and sight.goal_values:
                q = Reach(sight.arm).posture(np.array(sight.goal_values), pose)
                self._remote.goal_joints(dict(zip(sight.settings.joints, q.tolist(), strict=True)))
        elif len(sight.goal_values) == 7:
            self._remote.goal_pose(pose)
        else:  # a whole pose would fix the orientation, which this motion leaves free
            if (holder := sight.locate(sight.settings.goal_frame)) is not None:
                self._remote.set("goal", holder.actInv(pose).translation.tolist())

    def _clear_obstacles(self) -> None:
        """Only the page's own: another may stand for something real."""
        for key in self._sight.obstacles:
            if key.startswith(_NAMESPACE):
                self._remote.obstacle(key, None)

    def _add_obstacle(self, kind: str) -> None:
        sight = self._sight
        if sight.taught:
            number = next(n for n in count() if f"{_NAMESPACE}{n}" not in sight.obstacles)
            middle = sight.taught[0].mean(axis=0)
            outwards = middle * [1.0, 1.0, 0.0] / (norm(middle[:2]) + 1e-9)
            position = middle + _ASIDE * outwards + [0.0, 0.0, 1.25 * _SIZE * number]
            solid = Solid(kind, sight.base, pin.SE3(np.eye(3), position), (_SIZE,) * 3, OBSTACLE)
            self._remote.obstacle(f"{_NAMESPACE}{number}", solid)

    def _hold_obstacle(self, key: str, handle: Any) -> None:
        sight = self._sight

        def where() -> pin.SE3 | None:
            return sight.obstacles[key].pose if key in sight.obstacles else None

        def drag(_: str, pose: pin.SE3) -> None:
            if key in sight.obstacles:
                self._remote.obstacle(key, replace(sight.obstacles[key], pose=pose))

        if key.startswith(_NAMESPACE) or self._simulated:  # a real thing stays, if its marker moves
            self._events.on_drag(handle, where, drag)
