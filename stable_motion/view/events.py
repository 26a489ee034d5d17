"""Clicks and drags in the browser, as actions that wait their turn."""

from collections.abc import Callable, Mapping
from queue import SimpleQueue
from typing import Any

import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array


class Events:
    """Brings viser's callbacks, in their order, to the one thread that owns everything else."""

    def __init__(self) -> None:
        self._queue: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def later(self, action: Callable[[], None]) -> Any:
        async def callback(_: Any) -> None:  # viser would give a plain function to a thread pool
            self._queue.put(action)

        return callback

    def buttons(self, gui: Any, label: str, actions: Mapping[str, Callable[[], None]]) -> None:
        """Add a row of them."""
        row = gui.add_button_group(label, list(actions))

        async def callback(_: Any) -> None:
            if row.value in actions:
                self._queue.put(actions[row.value])

        row.on_click(callback)

    def on_drag(
        self, handle: Any, pose: Callable[[], pin.SE3 | None], action: Callable[[str, Any], None]
    ) -> None:
        """Call `action` with "start", "update" or "end", and the pose that `pose` is dragged to."""
        held: dict[int, tuple[pin.SE3, Array]] = {}

        def drag(client: int, phase: str, grip: Array, pointer: Array) -> None:
            if phase == "start" and not held and (start := pose()) is not None:
                held[client] = start.copy(), grip
            if client in held and np.abs(pointer).max() < 1e3:
                start, grip = held[client]
                action(phase, pin.SE3(start.rotation, start.translation + pointer - grip))
            if phase == "end":
                held.pop(client, None)

        async def callback(event: Any) -> None:
            points = np.array(event.start_position), np.array(event.end_position)
            self._queue.put(lambda: drag(event.client_id, event.phase, *points))

        handle.on_drag(callback)

    def next(self) -> Callable[[], None] | None:
        return None if self._queue.empty() else self._queue.get()
