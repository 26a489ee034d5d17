"""Time and memory of reading long and many recordings, each in a process of its own."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import table, verdict
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

HOUR = 3_600_000  # samples at 1 kHz
# The peak from /proc, since getrusage would count this process's too.
READ = """
import re, sys, time
import pandas, stable_motion as sm
read = sm.read_demos
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
before, begin = peak(), time.perf_counter()
read(sys.argv[1])
print(time.perf_counter() - begin, peak(), peak() - before)
"""


def blocks(samples, joints, seed=0):
    """Times and positions of a slow, noisy motion, a stretch at a time."""
    random = np.random.default_rng(seed)
    for first in range(0, samples, 100_000):
        times = 1e-3 * np.arange(first, min(samples, first + 100_000))
        positions = np.sin(times[:, None] * np.linspace(0.1, 0.3, joints))
        yield times, positions + random.normal(0.0, 1e-4, positions.shape)


def as_table(path, samples, joints, seed=0):
    parts = ("", "_velocity", "_effort")
    path.write_text(",".join(["t", *(f"joint{i}{p}" for p in parts for i in range(joints))]) + "\n")
    for times, positions in blocks(samples, joints, seed):
        rows = pd.DataFrame(np.column_stack([times, *[positions] * 3]).round(6))
        rows.to_csv(path, mode="a", header=False, index=False)
    return path


def as_arrays(path, samples, joints):
    times, positions = map(np.concatenate, zip(*blocks(samples, joints), strict=True))
    np.savez(path, t=times, q=positions, dq=positions, effort=positions)
    return path


def as_bag(path, samples, joints):
    store, kind = get_typestore(Stores.ROS2_JAZZY), "sensor_msgs/msg/JointState"
    stamp, header = store.types["builtin_interfaces/msg/Time"], store.types["std_msgs/msg/Header"]
    names = [f"arm_joint_{i}" for i in range(joints)]
    with Writer(path, version=8, storage_plugin=StoragePlugin.MCAP) as writer:
        connection = writer.add_connection("/joint_states", kind, typestore=store)
        for times, positions in blocks(samples, joints):
            for time, row in zip(np.rint(1e9 * times).astype(int).tolist(), positions, strict=True):
                head = header(stamp(*divmod(time, 10**9)), "")
                message = store.types[kind](head, names, row, row, row)
                writer.write(connection, time, store.serialize_cdr(message, kind))
    return path


def measure(name, path):
    """The best of some runs: seconds, peak MB, and MB beyond the imports."""
    command = [sys.executable, "-c", READ, path]
    runs = [subprocess.check_output(command).split() for _ in range(1 if "hour" in name else 3)]
    size = sum(file.stat().st_size for file in (path.rglob("*") if path.is_dir() else [path]))
    return [name, size / 2**20, *np.array(runs, float).min(axis=0).tolist()]


def main():
    rows = []
    for name, write, file, joints in [
        ("CSV, 7 joints", as_table, "hour.csv", 7),
        (".npz, 7 joints", as_arrays, "hour.npz", 7),
        ("MCAP, 29 joints", as_bag, "hour", 29),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            rows.append(measure(f"An hour, {name}", write(Path(folder) / file, HOUR, joints)))
    with tempfile.TemporaryDirectory() as folder:
        for count in (10, 100):
            for seed in range(count):
                as_table(Path(folder) / f"{seed}.csv", 5000, 7, seed)
            rows.append(measure(f"{count} CSV files of 5 s", Path(folder)))
    table(["At 1 kHz", "On disk, MB", "Time, s", "Peak, MB", "Beyond imports, MB"], rows)
    print()
    met = [verdict(f"{row[0]}, peak MB", row[3], 1000) for row in rows[:3]]
    few, many = rows[3:]
    met.append(verdict("100 files against 10, time", many[2] / few[2], 12))
    met.append(verdict("100 files against 10, memory", many[4] / few[4], 12))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
