"""Work out from the top of a text file how its table is laid out."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, zip_longest
from pathlib import Path

from stable_motion.demos.formats.table import check_size
from stable_motion.demos.headings import is_unit
from stable_motion.errors import StableMotionError

CLOCK_TIME = r"(?:(\d+):)?(\d+):(\d+(?:[.,]\d+)?)"
SWITCHES = {"true": 1.0, "false": 0.0, "open": 1.0, "closed": 0.0}
MISSING = ("", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-")

_SEPARATORS = ";\t,| "
_SAMPLE = 20  # rows, taken from as far down as was read
_NUMBER = re.compile(
    rf"[-+\u2212]?((\d+([.,]\d+|\.)?|\.\d+)(e[-+]?\d+)?|inf)|{'|'.join(SWITCHES)}"
    rf"|(\d\S{{7,9}}[ t]|\d+ days )?{CLOCK_TIME}(z|[-+][\d:]+)?",
    re.IGNORECASE,
)
# Such as (1.5), 1.5 mm or #DIV/0!. A column of these is no text, to be passed over in silence.
_MISSPELT = re.compile(r"(?!\d+([-/.])\d+\1)\W{0,2}\d[\d\W]*\w{0,3}|#[A-Z/0]+[!?]")


@dataclass(frozen=True)
class Dialect:
    """Attributes: `skip`, the lines above the values; `names`, empty without a header."""

    separator: str
    decimal: str
    skip: int
    names: list[str]
    numeric: list[bool]
    first_row: list[str]


def is_number(cell: str) -> bool:
    return len(cell) < 64 and bool(_NUMBER.fullmatch(cell))


def find_dialect(path: Path, lines: Sequence[str]) -> Dialect | None:
    """None if there are no numbers. The separator is the one that gives the most."""
    separator = max(
        _SEPARATORS, key=lambda s: sum(is_number(c) for x in lines[-_SAMPLE:] for c in _cells(x, s))
    )
    rows = {n: row for n, line in enumerate(lines) if any(row := _cells(line, separator))}
    check_size(path, columns=max(map(len, rows.values()), default=0))
    counted = {n: row for n, row in rows.items() if any(map(is_number, row))}
    if not counted:
        return None
    sample = list(counted.values())[len(counted) // 2 :][-_SAMPLE:]
    numeric = [_holds_numbers(column) for column in zip_longest(*sample, fillvalue="")]
    skip, names = _header(rows, numeric)
    values = {n: row for n, row in counted.items() if n >= skip}
    if "field.name0" not in [name.lower() for name in names]:  # whose rows differ in length
        _check_widths(path, values, len(names or numeric))
    cells = [cell for row in sample for cell in row if is_number(cell)]
    commas = sum("," in cell for cell in cells) > sum("." in cell for cell in cells)
    first = next(iter(values.values()), [])
    return Dialect(separator, "," if commas else ".", skip, names, numeric, first)


def _holds_numbers(column: Sequence[str]) -> bool:
    words = sum(_is_word(cell) and not _MISSPELT.fullmatch(cell) for cell in column)
    return 2 * words <= sum(map(bool, column))


def _header(rows: dict[int, list[str]], numeric: list[bool]) -> tuple[int, list[str]]:
    """The first line of values, and the names: the last row of words above two of numbers."""
    wordy, plain = [], 0
    for line, row in rows.items():
        plain = 0 if any(map(_is_word, compress(row, numeric))) else plain + 1
        if plain == 2:
            break
        wordy += [] if plain else [line]
    above = [line for line in wordy if _could_head(rows[line], sum(numeric))]
    if not above:
        first = next((n for n in rows if n not in wordy), min(rows))
        cells = [cell for cell in rows[first] if cell]
        return first + (cells == [*map(str, range(len(cells)))]), []  # as pandas numbers columns
    names = rows[above[-1]]
    if len(above) > 1 and all(is_unit(cell) for cell in names if cell):
        units = [cell and f" [{cell.strip('[]()')}]" for cell in names]
        names = [a + b for a, b in zip_longest(rows[above[-2]], units, fillvalue="")]
    return above[-1] + 1, names


def _cells(line: str, separator: str) -> list[str]:
    line = line.strip("\r\n\ufeff").removeprefix("#").replace("\0", "")
    if separator == " ":
        line = re.sub(r" +(?=[\[(]\D)", "", line.replace("\t", " ")).strip()  # x [m] is one name
    try:
        row = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:  # one overlong cell
        return [line]
    return [cell.strip() for cell in row]


def _is_word(cell: str) -> bool:
    return not is_number(cell) and cell.lower() not in MISSING


def _could_head(row: list[str], width: int) -> bool:
    """Whether it has enough cells, and no numbers other than ones that count columns."""
    numbers = [cell for cell in row if is_number(cell)]
    counting = numbers in ([str(i + first) for i in range(len(numbers))] for first in (0, 1))
    return counting and 2 * sum(map(bool, row)) >= max(width, 3 * (width > 1))


def _check_widths(path: Path, rows: dict[int, list[str]], width: int) -> None:
    for line, row in rows.items():
        if any(map(is_number, row[width:])):
            raise StableMotionError(
                f"{path}, line {line + 1} has more values than its {width} columns. Name every "
                "column; with decimal commas, separate the columns by semicolons."
            )
