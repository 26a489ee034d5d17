"""Find the recordings among files and folders, and hand each to the reader of its format."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from stable_motion.demos.demonstrations import check_count
from stable_motion.demos.formats.table import KEPT_NUMBERS, Table
from stable_motion.errors import StableMotionError
from stable_motion.files import PathLike, as_path, check_bytes

_MAX_FILE_BYTES = 2**33
_MAX_BAG_BYTES = 2**38
_FILES_IN_FULL = 4  # more files than this share their `KEPT_NUMBERS`
_BAGS = (".bag", ".mcap", ".db3")
_ARRAYS = (".npy", ".npz", ".mat", ".h5", ".hdf5", ".hdf")
_TEXTS = (".csv", ".tsv", ".txt", ".dat")
_SPREADSHEETS = (".xlsx", ".xls", ".ods", ".numbers")
_PICKLES = (".pkl", ".pickle", ".pk", ".pt", ".pth")
_PROSE = re.compile(r"readme|notes?\b|licen[cs]e|changelog|metadata", re.IGNORECASE)


def read_tables(
    source: PathLike | Iterable[PathLike], topic: str, all_joints: bool
) -> Iterator[list[Table]]:
    """For each recording, the tables in it. They can be loaded until the next is asked for."""
    single = isinstance(source, str | bytes) or not isinstance(source, Iterable)
    entries: Iterable[PathLike] = [source] if single else source  # type: ignore[assignment,list-item]
    paths = list(dict.fromkeys(path for entry in entries for path in _inside(as_path(entry))))
    check_count(len(paths), "That")
    for path in paths:
        _check(path)
    budget = KEPT_NUMBERS * _FILES_IN_FULL // max(_FILES_IN_FULL, len(paths))
    # Each library takes a while to import, so only the one that is needed is.
    for path in paths:
        if _is_bag(path):
            from stable_motion.demos.formats.bags import read_bag

            yield read_bag(path, budget, topic, all_joints)
        elif path.suffix.lower() in _ARRAYS:
            from stable_motion.demos.formats.arrays import read_arrays

            yield from read_arrays(path, budget)
        else:
            from stable_motion.demos.formats.text import read_text

            yield [read_text(path, budget)]


def _is_bag(path: Path) -> bool:
    return path.suffix.lower() in _BAGS or os.path.isfile(path / "metadata.yaml")


def _inside(path: Path) -> list[Path]:
    if path.name == "metadata.yaml":
        return [path.parent]
    if not os.path.isdir(path) or (_is_bag(path) and _holds(path, (".mcap", ".db3", ".zstd"))):
        return [path]
    found = [file for file in _holds(path, _BAGS + _ARRAYS + _TEXTS) if not _PROSE.match(file.stem)]
    found += [folder.parent for folder in path.glob("[!.]*/metadata.yaml")]
    if not found:
        raise StableMotionError(
            f"The folder {path} holds no bag, and no {', '.join(_TEXTS + _ARRAYS)} file."
        )
    return sorted(found, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), file.name))


def _holds(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    return [file for file in folder.glob("[!.~]*") if file.suffix.lower() in suffixes]


def _check(path: Path) -> None:
    if path.suffix.lower() in _SPREADSHEETS:
        raise StableMotionError(f"{path} is a workbook. Save its sheet as CSV.")
    if path.suffix.lower() in _PICKLES:
        raise StableMotionError(
            f"{path} is a pickle, which could run any code. Save its arrays with numpy.savez."
        )
    try:
        size = sum(f.stat().st_size for f in (path.iterdir() if path.is_dir() else [path]))
    except (OSError, ValueError) as error:
        raise StableMotionError(
            f"Cannot read {path}: {getattr(error, 'strerror', error)}."
        ) from None
    if not (path.is_file() or path.is_dir()):
        raise StableMotionError(f"{path} is not a plain file. Save the recording to one first.")
    check_bytes(path, size, _MAX_BAG_BYTES if _is_bag(path) else _MAX_FILE_BYTES)
