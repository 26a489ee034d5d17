"""NumPy, MATLAB and HDF5 files: trees of named arrays, which are laid side by side as tables."""

import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from stable_motion.arrays import Array
from stable_motion.demos.demonstrations import MAX_DEMONSTRATIONS, check_count
from stable_motion.demos.formats.table import MAX_COLUMNS, Table, check_size, parsing, stride
from stable_motion.demos.headings import Heading
from stable_motion.errors import StableMotionError
from stable_motion.files import check_bytes

MAX_UNPACKED = 2**30  # .npz and .mat files are read whole
_ADVICE = "Save plain arrays of numbers; pickled objects are never loaded."
_DEMO = re.compile(
    r"((demo(nstration)?|episode|ep|traj(ectory)?|trial|take|run|arr)[_ -]?)?\d+", re.IGNORECASE
)
_NAMES = re.compile(r"(.*/)?((joint|column)?_?names|columns|joints|labels)", re.IGNORECASE)
_RATE = re.compile(r"(.*/)?(dt|(sampl(e|ing)_?)?(rate|freq(uency)?)|fps|fs|hz)", re.IGNORECASE)
_OF_THE_HAND = {"pose", "poses", "tcp", "ee", "eef", "cartesian", "quat", "orientation", "xyz"}
_LASA = {f"demos/{name}" for name in ("pos", "t", "vel", "acc", "dt")}
_WIDEST_STACKED = 32  # columns; a wider array of three axes holds images

Leaves = dict[str, Any]
"""Arrays by their path; those of HDF5 and .npy files are still on disk."""


def read_arrays(path: Path, budget: int) -> Iterator[list[Table]]:
    """For each demonstration, a table for each length that its arrays have."""
    with ExitStack() as stack:
        with parsing(path, "arrays", _ADVICE):
            demos = _by_demonstration(dict(_leaves(_open(path, stack), "")))
            check_count(len(demos), path)
            every = [
                _tables(f"{path} ({key})" if len(demos) > 1 else str(path), leaves, budget)
                for key, leaves in demos.items()
            ]
        yield from every


def _open(path: Path, stack: ExitStack) -> Any:
    suffix = path.suffix.lower()
    if suffix == ".npy":
        return np.load(path, mmap_mode="r", allow_pickle=False)
    if suffix == ".npz":
        with zipfile.ZipFile(path) as archive:
            check_bytes(
                f"{path}, unpacked,", sum(m.file_size for m in archive.filelist), MAX_UNPACKED
            )
        return stack.enter_context(np.load(path, allow_pickle=False))
    import h5py

    if suffix == ".mat" and not h5py.is_hdf5(path):  # MATLAB's version 7.3 is HDF5
        from scipy.io import loadmat

        check_bytes(path, path.stat().st_size, MAX_UNPACKED)
        return loadmat(path, simplify_cells=True)
    file = stack.enter_context(h5py.File(path, "r"))
    found = dict(file.attrs)

    def visit(name: str, item: Any) -> None:
        found.update({f"{name}/{key}": value for key, value in item.attrs.items()})
        if isinstance(item, h5py.Dataset) and item.shape is not None:
            words = h5py.check_string_dtype(item.dtype)
            if not words:
                found[name] = item
            elif item.size <= MAX_COLUMNS:
                found[name] = np.array(item.asstr()[()], str)

    file.visititems(visit)  # which follows no link to another file
    return found


def _leaves(item: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(item, Mapping):
        for key in item:
            if not key.startswith(("__", "#")):
                yield from _leaves(item[key], f"{path}/{key}".lstrip("/"))
        return
    array = item if isinstance(item, list) or hasattr(item, "dtype") else np.asarray(item)
    if isinstance(array, list) or (isinstance(array, np.ndarray) and array.dtype == object):
        cells = array if isinstance(array, list) else array.ravel().tolist()
        if all(isinstance(cell, str) for cell in cells):
            yield path, np.array(cells, str)
        elif isinstance(array, list) or array.ndim:
            yield from _leaves({str(i): cell for i, cell in enumerate(cells)}, path)
    elif array.dtype.names:
        yield from _leaves({name: array[name] for name in array.dtype.names}, path)
    elif array.dtype.kind in "fiubSU":
        yield path, array


def _by_demonstration(leaves: Leaves) -> dict[str, Leaves]:
    """Numbered groups, or the first axis of a stack, are demonstrations; all share the rest."""
    demos: dict[str, Leaves] = {}
    shared = {}
    for path, array in leaves.items():
        parts = path.split("/")
        key = next((part for part in parts if _DEMO.fullmatch(part)), None)
        if key is None or (key == path and array.ndim == 1):  # as in savez(file, times, states)
            shared[path] = array
        else:
            parts.remove(key)
            demos.setdefault(key, {})["/".join(parts)] = array
    if len(demos) == 1:
        shared |= demos.popitem()[1]
    stacks = [a.shape[:2] for a in shared.values() if _is_stack(a)]
    if stacks and not demos:
        check_count(stacks[0][0], "The file")
        check_size("The file", rows=stacks[0][0] * stacks[0][1])
        stacked = {path: a for path, a in shared.items() if a.shape[:2] == stacks[0]}
        demos = {str(i): {p: a[i] for p, a in stacked.items()} for i in range(stacks[0][0])}
    in_order = sorted(demos, key=lambda key: (len(key), key))[: MAX_DEMONSTRATIONS + 1]
    return {key: shared | demos[key] for key in in_order} or {"": shared}


def _is_stack(array: Any) -> bool:
    shape = array.shape
    return len(shape) == 3 and array.dtype.kind == "f" and shape[1] > shape[2] <= _WIDEST_STACKED


def _tables(label: str, leaves: Leaves, budget: int) -> list[Table]:
    labels, rate = [], 0.0
    series: dict[int, Leaves] = {}
    for path, array in leaves.items():
        if array.dtype.kind in "SU":
            if _NAMES.fullmatch(path) and array.ndim == 1:
                labels.append([name.strip() for name in np.array(array).astype(str).tolist()])
        elif array.size == 1 and _RATE.fullmatch(path) and (value := np.array(array).item()) > 0:
            rate = 1.0 / value if path.lower().endswith("dt") else value
            rate = rate if rate >= 2.0 else 0.0  # any slower, and its unit is in doubt
        elif array.ndim in (1, 2) and array.size > 1:
            series.setdefault(max(array.shape), {})[path] = array
    if not series:
        raise StableMotionError(f"{label} holds no array of samples, of shape (n,) or (n, size).")

    tables = []
    for rows, arrays in sorted(series.items(), reverse=True):
        check_size(label, rows, sum(array.size // rows for array in arrays.values()))
        columns = [(a, i) for a in arrays.values() for i in range(a.size // rows)]
        unused = list(labels)
        names = [n for path, a in arrays.items() for n in _names(path, a.size // rows, unused)]
        headed: Any = names if all(names) else [None] * len(names)
        unit = "m" if set(leaves) - {"dt"} == _LASA else ""  # its millimetres are kept as they are
        load = partial(_load, label, columns, rows, budget)
        step = partial(stride, rows, budget)
        tables.append(Table(label, headed, load, step, rate=rate, length_unit=unit))
    return tables


def _names(path: str, count: int, labels: list[list[str]]) -> list[str]:
    """Each list of `labels` is used up by the first array of its width that could be joints."""
    if count == 1:
        return [path]
    given = next((names for names in labels if len(names) == count), None)
    heading = Heading.parse(0, path)
    if given and not (heading.is_no_state or heading.commanded or _OF_THE_HAND & {*heading.words}):
        labels.remove(given)
        return given
    return [path and f"{path}_{index}" for index in range(count)]


def _load(label: str, columns: list[Any], rows: int, budget: int, wanted: list[int]) -> Array:
    kept = slice(None, None, stride(rows, budget, len(wanted)))
    thinned = {}
    with parsing(label, "arrays", _ADVICE):
        for array in {id(columns[i][0]): columns[i][0] for i in wanted}.values():
            upright = array.shape[0] == rows
            values = np.array(array[kept] if upright else array[:, kept].T, float)
            thinned[id(array)] = values.reshape(len(values), -1)
    return np.column_stack([thinned[id(columns[i][0])][:, columns[i][1]] for i in wanted])
