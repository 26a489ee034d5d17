"""Serve the browser page."""

import math
import sys
import time

from geometry_msgs.msg import PoseStamped

from stable_motion.control.settings import read_robot
from stable_motion.errors import StableMotionError, require
from stable_motion.files import as_path
from stable_motion.ros.node import STEADY
from stable_motion.ros.observer import Observer, run_meekly
from stable_motion.ros.page_remote import PageHands, PageRemote
from stable_motion.ros.recorder import QUEUE, row_of
from stable_motion.ros.scene import HAND_TOPIC, SceneSettings
from stable_motion.sim.disturbances import read_scenario

_PERIOD = 0.04
_PATIENCE = 3.0  # s
_GENTLE = 25.0  # N


class Viewer(Observer):
    def __init__(self) -> None:
        require("view")
        from stable_motion.view.page import Page

        super().__init__("viewer")
        settings, simulated = self.settings, self.settings.sim != "none"
        self._page = page = Page(self.sight, settings.port)
        self._remote: PageRemote | None = None
        if not settings.control:
            page.say("This page only watches. Launch with control:=true to command from it.")
        else:
            self._remote = PageRemote(self, self.sight, self._tell)
            page.control(self._remote, simulated)
            if simulated and settings.tip_frame:
                hands = PageHands(self, self.sight)
                page.handle(hands, _strength(settings), as_path(settings.folder))
                self.create_subscription(PoseStamped, HAND_TOPIC, self._on_hand, QUEUE)
        page.update(time.monotonic())  # the meshes take a while
        self._announce_by = time.monotonic() + _PATIENCE
        self.create_timer(_PERIOD, self._update, clock=STEADY)

    def finish(self) -> None:
        self._page.close()

    def _tell(self, text: str) -> None:
        self._page.panel.note = text

    def _on_hand(self, message: PoseStamped) -> None:
        try:
            if self._page.teaching:
                self._page.teaching.lesson.add(row_of(message))
        except StableMotionError as error:
            self._tell(str(error))

    def _update(self) -> None:
        now = time.monotonic()
        self.sight.update(now)
        self._page.update(now)
        if self._remote:
            self._remote.update()
        # The camera is aimed at the motion, so nobody is told to look before that is known.
        if self._announce_by < math.inf and (self.sight.taught or now > self._announce_by):
            self._announce_by = math.inf
            self.get_logger().info(f"The page is at {self._page.server.url}")


def _strength(settings: SceneSettings) -> float:
    """A push that shows on this robot: the hardest of its usual scenario."""
    simulation = read_robot(settings.robot)[1]
    try:
        pushes = read_scenario(simulation.disturbance).pushes if simulation else ()
    except StableMotionError:
        return _GENTLE
    return max((math.hypot(*push.force) // 1 for push in pushes), default=0.0) or _GENTLE


def main() -> int:
    return run_meekly(Viewer)


if __name__ == "__main__":
    sys.exit(main())
