"""Publish what the page shows as markers. All are in the base frame, so RViz needs no TF."""

import sys
import time
from dataclasses import replace

from visualization_msgs.msg import Marker, MarkerArray

from stable_motion.ros import markers
from stable_motion.ros.node import STEADY
from stable_motion.ros.observer import Observer, run_meekly
from stable_motion.view import solids
from stable_motion.view.sight import Sight

_PERIOD = 0.1
_GOAL_SIZE = (0.04,) * 3


class MarkerPublisher(Observer):
    def __init__(self) -> None:
        super().__init__("marker_publisher")
        self._markers = self.create_publisher(MarkerArray, "markers", 1)
        self._shown: set[markers.Key] = set()
        self.create_timer(_PERIOD, self._publish, clock=STEADY)

    def _publish(self) -> None:
        """Each message is the whole picture, so RViz can join at any time."""
        self.sight.update(time.monotonic())
        if self._markers.get_subscription_count():
            drawn = _draw(self.sight)
            shown = {(marker.ns, marker.id) for marker in drawn}
            gone, self._shown = self._shown - shown, shown
            self._markers.publish(MarkerArray(markers=[*map(markers.removal, gone), *drawn]))


def _draw(sight: Sight) -> list[Marker]:
    groups = {"robot": sight.body, "obstacles": list(sight.obstacles.values())}
    if sight.goal is not None:
        groups["goal"] = [solids.Solid("sphere", sight.base, sight.goal, _GOAL_SIZE, solids.GOAL)]
    drawn = [
        markers.solid((name, number), replace(solid, frame=sight.base, pose=pose))
        for name, group in groups.items()
        for number, solid in enumerate(group)
        if (pose := sight.place(solid)) is not None
    ]
    drawn += [
        markers.line((name, number), sight.base, path, colour, 1e-3 * width)
        for name, (colour, width) in solids.PATHS.items()
        for number, path in enumerate(getattr(sight, name))
        if len(path) > 1
    ]
    return drawn + [
        markers.arrow(("pushes", number), sight.base, ends, solids.PUSH)
        for number, ends in enumerate(sight.arrows())
    ]


def main() -> int:
    return run_meekly(MarkerPublisher)


if __name__ == "__main__":
    sys.exit(main())
