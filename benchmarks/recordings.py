"""Path error and fit time on folders of CSV recordings, with the default settings."""

import sys
import time
from pathlib import Path

from common import table

import stable_motion as sm


def row(folder):
    begin = time.process_time()
    try:
        error = 100 * sm.fit(sm.read_demos(folder)).metadata.audit.path_error
    except sm.StableMotionError as refusal:
        error = f"refused: {refusal}"
    return [folder.name, error, time.process_time() - begin]


if __name__ == "__main__":
    table(["Recordings", "Path error, %", "Fit, s"], (row(Path(name)) for name in sys.argv[1:]))
