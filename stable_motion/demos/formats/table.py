"""What every format is read into, and the limits on its size."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from stable_motion.arrays import Array
from stable_motion.errors import StableMotionError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 4096
KEPT_NUMBERS = 8_000_000  # of one file; a longer one is thinned as it is read
_LOST = 1e30


@dataclass(frozen=True)
class Table:
    """Columns of numbers, which are only read when they are asked for.

    Attributes:
        names: One for each column, and empty for a column of text. All are None without a header.
        load: Gives the (rows, n) values of n columns, with NaN where one is missing.
        step: For n columns, how many of the file's rows each one that `load` gives stands for.
        frames: The base and the tip of its poses, where the file names them.
        rate: Samples a second, if the file says so.
        length_unit: That of its lengths, if the format fixes it.
    """

    label: str
    names: list[str] | list[None]
    load: Callable[[list[int]], Array]
    step: Callable[[int], int]
    topic: str = ""
    frames: tuple[str, str] = ("", "")
    rate: float = 0.0
    length_unit: str = ""

    def values(self, columns: list[int]) -> Array:
        """What `load` gives, with NaN for the huge numbers that loggers write for lost ones too."""
        values = self.load(columns)
        values[~(np.abs(values) < _LOST)] = np.nan
        return values


def check_size(label: object, rows: int = 0, columns: int = 0) -> None:
    for count, limit, what in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")):
        if count > limit:
            raise StableMotionError(
                f"{label} is over the limit of {limit:,} {what}. Export only the motion."
            )


def stride(rows: int, budget: int, columns: int) -> int:
    """Keeping every so many rows keeps at most `budget` numbers.

    It has no small factor, or it could always miss one of several publishers that take turns.
    """
    step = max(1, math.ceil(rows * columns / budget))
    while math.gcd(step, 30) > 1:
        step += 1
    return step


@contextmanager
def parsing(path: Path | str, what: str, advice: str) -> Iterator[None]:
    """Parsers raise many unrelated types on a damaged file."""
    try:
        yield
    except StableMotionError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
        raise StableMotionError(f"Cannot read {path} as {what}: {cause}. {advice}") from None
