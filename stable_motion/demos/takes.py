"""Write demonstrations to a folder while they are made."""

import csv
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TextIO

from stable_motion.errors import StableMotionError
from stable_motion.files import as_cell


class Takes:
    """Each row goes to the system as it comes, so even a killed process loses none.

    Attributes:
        path: The file of the take that is running, or of the last.
        rows: How many it has.
    """

    path: Path

    def __init__(self, folder: Path) -> None:
        self.folder, self.rows = folder, 0
        self._file: TextIO | None = None
        self._columns: dict[str, None] = {}
        with self._writing():
            folder.mkdir(parents=True, exist_ok=True)

    @property
    def running(self) -> bool:
        return self._file is not None

    def start(self) -> None:
        with self._writing():
            names = (re.fullmatch(r"demo_(\d+)\.csv", name) for name in os.listdir(self.folder))
            for number in count(1 + max((int(name[1]) for name in names if name), default=0)):
                self.path = self.folder / f"demo_{number}.csv"
                try:
                    self._file = self.path.open("x", buffering=1, encoding="utf-8", newline="")
                    break
                except FileExistsError:  # another recorder took it
                    continue
            assert self._file
            self._header, self.rows = list(self._columns), 0
            self._writer = csv.writer(self._file, lineterminator="\n")
            self._writer.writerow(map(as_cell, self._header))

    def add(self, row: Mapping[str, float | str]) -> list[str]:
        """Returns the columns that came too late for the running take; later takes have them."""
        new = [name for name in row if name not in self._columns]
        self._columns.update(dict.fromkeys(new))
        if not self.running:
            return []
        with self._writing():
            self._writer.writerow(row.get(name, "") for name in self._header)
        self.rows += 1
        return new

    def stop(self) -> None:
        """A take without a row leaves no file."""
        file, self._file = self._file, None
        if file:
            with self._writing(), file:
                os.fsync(file.fileno())
                if not self.rows:
                    self.path.unlink()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StableMotionError(f"Cannot write in {self.folder}: {error.strerror}.") from None
