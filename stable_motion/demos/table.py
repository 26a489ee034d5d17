"""Read one demonstration from a CSV table with a header row."""

import csv
import io
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from stable_motion.arrays import Array
from stable_motion.errors import StableMotionError
from stable_motion.spaces import Pose

_TIME_NAMES = ("t", "time", "timestamp", "stamp")
_OUR_NAMES = ("t", *Pose.columns)
_SEPARATORS = ",;\t "
_HEADER_WITHIN = 50  # lines


def read_table(path: Path, content: bytes) -> tuple[Array, dict[str, Array]]:
    """The times, and the other columns by name. Columns of text are left out."""
    try:
        text = io.StringIO(content.decode("utf-8-sig"), newline=None)
    except UnicodeDecodeError:
        raise StableMotionError(f"{path} is not UTF-8 text. Save it as CSV in UTF-8.") from None
    line, separator, header = _find_header(path, text)
    try:
        table = pd.read_csv(
            text,
            sep=separator,
            header=None,
            names=range(len(header) + 1),  # one spare, to notice rows longer than the header
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
        )
    except ValueError as error:
        raise StableMotionError(f"{path}: rows do not match the header: {error}".strip()) from None
    if not isinstance(table.index, pd.RangeIndex):
        raise StableMotionError(f"{path}, line {line + 1} has more values than the header.")
    table.index += line + 1
    table = table.dropna(how="all")

    columns: dict[str, Array] = {}
    for name, (_, cells) in zip([*header, ""], table.items(), strict=True):
        if name in columns:
            raise StableMotionError(f"{path} has two columns named {name!r}. Rename or remove one.")
        if name:
            numbers = _numbers(cells, decimal_comma=separator != ",")
            remarks = np.isnan(numbers).all() and _is_text(cells) and name not in _OUR_NAMES
            if not remarks:
                columns[name] = _finite(numbers, cells, name, path)
        elif cells.notna().any():
            raise StableMotionError(
                f"{path}, line {cells.first_valid_index()} has a value under no heading. "
                "Name that column, or remove it."
            )
    return columns.pop("t"), columns


def _find_header(path: Path, text: io.StringIO) -> tuple[int, str, list[str]]:
    """Read up to the first row that names a time column: its line, separator and names."""
    for line, row in enumerate(islice(text, _HEADER_WITHIN), start=1):
        for separator in _SEPARATORS:
            cells = next(csv.reader([row[:10_000]], delimiter=separator, skipinitialspace=True), [])
            names = [_canonical(cell) for cell in cells]
            prose = separator == " " and len(names) > 1 and names[0] != "t"
            if "t" in names and sum(map(bool, names)) > 1 and not prose:
                return line, separator, names
    raise StableMotionError(
        f"{path} has no header row with a time column ({', '.join(_TIME_NAMES)}; in seconds). "
        "Start it with a row such as t,x,y,z,qx,qy,qz,qw or t followed by the joint names."
    )


def _canonical(cell: str) -> str:
    """Our own column names in any letter case; joint names exactly as written."""
    name = cell.strip().removeprefix("#").strip()
    if name.lower() in _TIME_NAMES:
        return "t"
    return name.lower() if name.lower() in Pose.columns else name


def _is_text(cells: pd.Series) -> bool:
    """Whether a column holds words, such as remarks or a frame's name, rather than lost values."""
    return bool((~cells.dropna().astype(str).str.lower().isin(["nan", "n/a", "na"])).any())


def _numbers(cells: pd.Series, *, decimal_comma: bool) -> Array:
    if decimal_comma and not pd.api.types.is_numeric_dtype(cells):
        cells = cells.astype(str).str.replace(",", ".")
    return np.asarray(pd.to_numeric(cells, errors="coerce"), dtype=np.float64)


def _finite(numbers: Array, cells: pd.Series, name: str, path: Path) -> Array:
    finite = np.isfinite(numbers)
    if not finite.all():
        line = cells.index[finite.argmin()]
        found = "nothing" if pd.isna(cells[line]) else repr(str(cells[line])[:40])
        raise StableMotionError(
            f"{path}, line {line}: column {name!r} holds {found}, where a finite number is needed. "
            "Mend or remove that row."
        )
    return numbers
