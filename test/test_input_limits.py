"""Input past a limit is refused within a memory cap, and long input is thinned."""

import subprocess
import sys

import h5py
import numpy as np
import pytest
from loggers import JOINTS, NAMES, TIMES, Bag, write_table

import stable_motion as sm

CAPPED = """
import resource, sys
from stable_motion.cli import main
import h5py, pandas, stable_motion.demos.read
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**28,) * 2)
print(*(main(["train", path, "-o", "m.onnx"]) for path in sys.argv[1:]))
"""


def test_input_past_each_limit_is_refused_within_a_quarter_of_a_gigabyte(tmp_path):
    for name, size in (("huge.csv", 2**33 + 1), ("huge.mat", 2**30 + 1), ("one_line.csv", 2**31)):
        with (tmp_path / name).open("wb") as file:
            file.truncate(size)
    (tmp_path / "long.csv").write_bytes(b"t,x\n" + b"0,1\n" * 20_000_001)
    write_table(tmp_path / "wide.csv", "", np.ones((5, 5000)))
    with h5py.File(tmp_path / "long.h5", "w") as file:
        file.create_dataset("q", (10**10, 7), float, chunks=(1000, 7))
    np.save(tmp_path / "many.npy", np.zeros((1001, 9, 2)))
    (tmp_path / "many").mkdir()
    for number in range(1001):
        (tmp_path / "many" / f"{number}.csv").touch()
    expected = {
        "huge.csv": "limit of 8 GB",
        "huge.mat": "limit of 1 GB",
        "one_line.csv": "line of over 1 MB",
        "long.csv": "limit of 20,000,000 rows",
        "wide.csv": "limit of 4,096 columns",
        "long.h5": "limit of 20,000,000 rows",
        "many.npy": "1,001 demonstrations",
        "many": "1,001 demonstrations",
    }
    command = [sys.executable, "-c", CAPPED, *expected]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.stdout.split() == ["2"] * len(expected), result.stderr
    for line, message in zip(result.stderr.splitlines(), expected.values(), strict=True):
        assert message in line


@pytest.mark.parametrize("kind", ["table", "rate", "array", "bag"])
def test_a_long_recording_is_thinned_and_keeps_its_motion(kind, tmp_path, monkeypatch):
    times = np.linspace(0.0, 3.0, 3001)
    rows = np.column_stack([np.interp(times, TIMES, column) for column in JOINTS.T])
    if kind == "bag":  # a gripper's publisher takes every other turn
        Bag(tmp_path / "a").joints(rows=rows, times=times).joints(
            names=["finger"], rows=rows[:, :1], times=times + 1e-4
        ).save()
    elif kind == "array":
        np.savez(tmp_path / "a.npz", t=times, q=rows)
    else:
        write_table(tmp_path / "a.csv", ",".join(["t", *NAMES]), times, rows)
    options = {"rate": 1000} if kind == "rate" else {}
    whole = sm.read_demos(tmp_path, **options)
    monkeypatch.setattr("stable_motion.demos.formats.sources.KEPT_NUMBERS", 4000)
    thinned = sm.read_demos(tmp_path, **options)
    assert len(thinned.times[0]) < len(whole.times[0]) / 4
    assert thinned.times[0][-1] == pytest.approx(whole.times[0][-1], abs=0.05)
    assert np.allclose(thinned.states[0][[0, -1]], whole.states[0][[0, -1]], atol=0.01)
    assert "Thinned" in " ".join(thinned.notes)
