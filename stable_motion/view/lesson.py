"""The demonstrations of one motion, and its models, in a folder that is new."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np

from stable_motion.arrays import Array, norm
from stable_motion.demos.takes import Takes
from stable_motion.errors import StableMotionError
from stable_motion.view.training import Training

Row = Mapping[str, float | str]
_SHORTEST = 0.03  # m: anything less was a slip of the mouse


@dataclass(frozen=True)
class Take:
    file: Path
    path: Array


class Lesson:
    """Attributes: `takes`, the finished ones; `folder`, from the first take on."""

    def __init__(self, parent: Path) -> None:
        self._parent = parent
        self.takes: list[Take] = []
        self._writer: Takes | None = None
        self._last: Row = {}
        self._points: list[list[float]] = []

    @property
    def folder(self) -> Path | None:
        return self._writer.folder if self._writer else None

    @property
    def recording(self) -> bool:
        return bool(self._writer and self._writer.running)

    @property
    def path(self) -> Array:
        """Of the take that is running."""
        return np.reshape(self._points, (-1, 3))

    def add(self, row: Row) -> None:
        """Give it every pose of the hand, whether or not a take is running."""
        self._last = row
        if self._writer and self._writer.running:
            self._writer.add(row)
            self._points.append([float(row[axis]) for axis in "xyz"])

    def begin(self) -> None:
        if not self._last:
            raise StableMotionError("The simulation has not reported the hand yet.")
        self._writer = self._writer or Takes(self._new_folder())
        self._writer.add(self._last)  # which tells it the columns
        self._writer.start()

    def end(self, keep: bool = True) -> bool:
        """Returns whether the take was kept."""
        if not (self._writer and self._writer.running):
            return False
        self._writer.stop()
        path, self._points = self.path, []
        if keep and len(path) and norm(path - path[0]).max() >= _SHORTEST:
            self.takes.append(Take(self._writer.path, path))
            return True
        self._writer.path.unlink(missing_ok=True)
        return False

    def undo(self) -> None:
        if self.takes:
            self.takes.pop().file.unlink(missing_ok=True)

    def train(self, tip_frame: str) -> Training:
        if not self.takes or self.folder is None:
            raise StableMotionError("Record a demonstration first.")
        names = (self.folder / f"model_{number}.onnx" for number in count(1))
        model = next(n for n in names if not (n.exists() or n.with_suffix(".png").exists()))
        # The page gets poses late and in bursts, so their stamps are the clock.
        options = "--time=stamp", f"--tip-frame={tip_frame}"
        return Training([take.file for take in self.takes], model, *options)

    def _new_folder(self) -> Path:
        try:
            self._parent.mkdir(parents=True, exist_ok=True)
            for number in count(1):
                try:
                    (folder := self._parent / f"motion_{number}").mkdir()
                    break
                except FileExistsError:
                    continue
        except OSError as error:
            raise StableMotionError(
                f"Cannot write in {self._parent}: {error.strerror}. Give another with folder:=."
            ) from None
        return folder
