"""Tables as text: spreadsheets' CSV, PlotJuggler exports, RTDE logs and `rostopic echo -p`."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, TextIO
from zlib import crc32

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from stable_motion.arrays import Array
from stable_motion.demos.formats.dialect import (
    CLOCK_TIME,
    MISSING,
    SWITCHES,
    Dialect,
    find_dialect,
    is_number,
)
from stable_motion.demos.formats.messages import Message, joint_table
from stable_motion.demos.formats.table import Table, check_size, parsing, stride
from stable_motion.demos.headings import Heading
from stable_motion.errors import StableMotionError

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_TOP_LINES = 200
_BLOCK = 2**20  # bytes; no line may be as long
_CHUNK_CELLS = 1_000_000
_ADVICE = "Save it again as CSV."


def read_text(path: Path, budget: int) -> Table:
    with parsing(path, "a table", _ADVICE):
        rows, top = _scan(path)
        text = from_bytes(top, cp_isolation=_ENCODINGS, threshold=1.0).best()
        if text is None:
            raise StableMotionError(f"{path} is not text in UTF-8 or UTF-16. {_ADVICE}")
        with _opened(path, text.encoding, 0) as file:
            lines = file.readlines(_BLOCK)[:_TOP_LINES]
    dialect = find_dialect(path, lines)
    if dialect is None:
        return Table(str(path), [], lambda _: np.empty((0, 0)), lambda _: 1)
    body = partial(_opened, path, text.encoding, dialect.skip)
    lowered = [name.lower() for name in dialect.names]
    if "field.name0" in lowered:
        first = lowered.index("field.name0")
        step = stride(rows, budget, 2 + sum(name.startswith("field.name") for name in lowered))
        with parsing(path, "the joint states of rostopic echo -p", _ADVICE), body() as file:
            return joint_table(str(path), _joint_states(file, dialect, first, step), step)

    given = dict(zip(lowered, dialect.first_row, strict=False))
    base, tip = (
        next((given[name] for name in given if name.rpartition(".")[2] == key), "")
        for key in ("frame_id", "child_frame_id")
    )
    names = _names(dialect)

    def load(wanted: list[int]) -> Array:
        step, parts = stride(rows, budget, len(wanted)), [np.empty((0, len(wanted)))]
        with parsing(path, "a table", _ADVICE), body() as file:
            for chunk in _chunks(file, dialect, len(names), wanted):
                kept = chunk[wanted][chunk.index % step == 0]
                parts.append(_numbers(kept, dialect, path))
        return np.concatenate(parts)

    return Table(str(path), names, load, partial(stride, rows, budget), frames=(base, tip))


def _names(dialect: Dialect) -> list[str] | list[None]:
    if not dialect.names:
        return [None] * len(dialect.numeric)
    columns = zip_longest(dialect.names, dialect.numeric, dialect.first_row)
    return [
        (name or (cell and f"unnamed {index + 1}") or "")
        if numeric is not False or _labels_takes(name)
        else ""
        for index, (name, numeric, cell) in enumerate(columns)
    ]


def _labels_takes(name: str | None) -> bool:
    return Heading.parse(0, name or "").numbers_takes


def _scan(path: Path) -> tuple[int, bytes]:
    """The number of lines and the first few, in a pass that is far quicker than parsing."""
    rows = 0
    with path.open("rb") as file:
        top = block = file.read(_BLOCK)
        while block:
            count = block.count(b"\n") or block.count(b"\r")
            if not count and len(block) == _BLOCK:
                raise StableMotionError(f"{path} is no table: it has a line of over 1 MB.")
            rows, block = rows + count, file.read(_BLOCK)
            check_size(path, rows=rows)
    return rows + 1, top[:16384]


@contextmanager
def _opened(path: Path, encoding: str, skip: int) -> Iterator[TextIO]:
    with path.open(encoding=encoding, errors="replace") as file:
        for _ in range(skip):
            file.readline()
        yield file


def _chunks(file: TextIO, dialect: Dialect, width: int, wanted: list[int]) -> Any:
    return pd.read_csv(
        file,
        sep=r"\s+" if dialect.separator == " " else dialect.separator,
        decimal=dialect.decimal,
        header=None,
        names=range(width),
        usecols=set(wanted),
        index_col=False,
        skipinitialspace=True,
        skip_blank_lines=False,  # so that a row's number is its line's
        chunksize=_CHUNK_CELLS // width,
        low_memory=False,
    )


def _numbers(table: pd.DataFrame, dialect: Dialect, path: Path) -> Array:
    """A row of words alone is a comment or a repeated header; a word among numbers is a mistake."""
    values, words = np.empty(table.shape), np.zeros(table.shape, dtype=bool)
    for column, (index, given) in enumerate(table.items()):
        if pd.api.types.is_numeric_dtype(given):
            values[:, column] = given
            continue
        text = given.fillna("").astype(str).str.strip().str.lower().str.replace("\u2212", "-")
        if dialect.names and _labels_takes(dialect.names[index]) and not dialect.numeric[index]:
            values[:, column] = text.map(lambda word: crc32(word.encode()) if word else np.nan)
            continue
        pointed = text.str.translate({44: ".", 46: ","}) if dialect.decimal == "," else text
        numbers = pd.to_numeric(pointed, errors="coerce").fillna(text.map(SWITCHES))
        if text.str.contains(":").any():
            clock = text.str.replace(",", ".").str.extract(CLOCK_TIME).astype(float)
            numbers = numbers.fillna(3600.0 * clock[0].fillna(0.0) + 60.0 * clock[1] + clock[2])
        values[:, column] = numbers
        words[:, column] = numbers.isna() & ~text.isin(MISSING)
    among_numbers = words & ~np.isnan(values).all(axis=1, keepdims=True)
    for row, column in np.argwhere(among_numbers)[:1].tolist():
        index = table.columns[column]
        raise StableMotionError(
            f"{path}, line {table.index[row] + dialect.skip + 1}: column "
            f"{dialect.names[index] if dialect.names else index + 1!r} holds "
            f"{str(table.iloc[row, column])[:40]!r}, where a number like 0{dialect.decimal}25 is "
            "needed. Mend or remove that row."
        )
    return values[~np.isnan(values).all(axis=1)]


def _joint_states(file: TextIO, dialect: Dialect, first: int, step: int) -> Iterator[Message]:
    """A row has as many positions as names, whatever the first message, and so the header, had."""
    stamp = [name.lower() for name in dialect.names].index("field.header.stamp")
    for row in csv.reader(islice(file, 0, None, step), delimiter=dialect.separator):
        end = next((i for i in range(first, len(row)) if is_number(row[i].strip())), None)
        if end is not None:
            numbers = (row[stamp], row[0], *row[end : 2 * end - first])
            sent, received, *positions = (
                float(cell.replace(",", ".") or "nan") for cell in numbers
            )
            yield 1e-9 * sent, 1e-9 * received, row[first:end], positions
