"""Read a shape of the LASA handwriting set: a .mat file with `demos{i}.t` and `demos{i}.pos`."""

import io
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from stable_motion.arrays import Array
from stable_motion.errors import StableMotionError


def read_lasa(path: Path, content: bytes) -> list[tuple[Array, dict[str, Array]]]:
    """Each demonstration's times and columns, in the file's own unit (LASA's is millimetres)."""
    try:
        demos = loadmat(io.BytesIO(content), variable_names=["demos"], simplify_cells=True)["demos"]
        return [
            (np.asarray(demo["t"], float), dict(zip("xy", demo["pos"].astype(float), strict=True)))
            for demo in np.atleast_1d(demos)
        ]
    except Exception:  # SciPy's parser raises many unrelated types on a damaged file
        raise StableMotionError(
            f"{path} is not a whole .mat file in LASA's layout: a cell array `demos` of structs "
            "with `t` (1 x n) and `pos` (2 x n). Other data can be given as CSV."
        ) from None
