"""Gather recordings from files and folders into one cleaned set of demonstrations."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from stable_motion.arrays import Array
from stable_motion.demos.clean import clean
from stable_motion.demos.demonstrations import MAX_DEMONSTRATIONS, Demonstrations
from stable_motion.demos.lasa import read_lasa
from stable_motion.demos.table import read_table
from stable_motion.errors import StableMotionError
from stable_motion.files import PathLike, as_path, read_bytes
from stable_motion.spaces import Pose, Rotation, space_named

MAX_FILE_BYTES = 2**30
_SUFFIXES = (".csv", ".mat")


def read_demos(source: PathLike | Iterable[PathLike], space: str | None = None) -> Demonstrations:
    """Read and clean a file, a folder of files, or a list of either.

    Columns x y z qx qy qz qw make a `pose` and qx qy qz qw a `rotation`, in any order. Anything
    else is `euclidean`, unless `space` says `torus`.
    """
    recordings = [recording for path in _files(source) for recording in _read(path)]
    first_label, _, first = recordings[0]
    for label, _, columns in recordings:
        if set(columns) != set(first):
            raise StableMotionError(
                f"{label} has columns {', '.join(columns)}, but {first_label} has "
                f"{', '.join(first)}. All demonstrations of a motion need the same columns."
            )
    space, names = _layout(list(first), space, first_label)
    demos = Demonstrations(
        [times for _, times, _ in recordings],
        [np.column_stack([columns[name] for name in names]) for _, _, columns in recordings],
        space,
        names,
        labels=[label for label, _, _ in recordings],
    )
    return clean(demos)


def _files(source: PathLike | Iterable[PathLike]) -> list[Path]:
    files: list[Path] = []
    for entry in (
        source if isinstance(source, Iterable) and not isinstance(source, str) else [source]
    ):
        path = as_path(entry)
        if not os.path.isdir(path):
            files.append(path)
            continue
        inside = [file for file in path.glob("[!.]*") if file.suffix.lower() in _SUFFIXES]
        if not inside:
            raise StableMotionError(f"The folder {path} holds no {' or '.join(_SUFFIXES)} file.")
        files += sorted(
            inside, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), file.name)
        )
    if not 1 <= len(files) <= MAX_DEMONSTRATIONS:
        raise StableMotionError(f"Got {len(files)} recordings; give 1 to {MAX_DEMONSTRATIONS}.")
    return files


def _read(path: Path) -> Iterator[tuple[str, Array, dict[str, Array]]]:
    content = read_bytes(path, MAX_FILE_BYTES)
    if path.suffix.lower() == ".mat":
        for index, (times, columns) in enumerate(read_lasa(path, content)):
            yield f"{path} (demonstration {index})", times, columns
    else:
        yield str(path), *read_table(path, content)


def _layout(columns: Sequence[str], space: str | None, label: str) -> tuple[str, Sequence[str]]:
    """The space, and the columns in that space's order."""
    found = set(columns)
    if space is None:
        space = "euclidean"
        if found & set(Rotation.columns):
            space = Rotation.name if found <= set(Rotation.columns) else Pose.name
    needed = space_named(space).columns
    if needed and found != set(needed):
        raise StableMotionError(
            f"{label} has columns {', '.join(columns)}, but a {space} needs exactly "
            f"{', '.join(needed)} beside the time."
        )
    return space, needed or (sorted(columns) if found <= set("xyz") else columns)
