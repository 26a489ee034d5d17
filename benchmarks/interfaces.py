"""Wall time of the Python calls and the commands, on small and large synthetic pose recordings."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import baseline_network, example, side_by_side, table
from scipy.spatial.transform import Rotation

import stable_motion as sm

SIZES = {"10 x 500 rows": (10, 500), "100 x 5,000 rows": (100, 5000)}


def write_recordings(folder, count, rows):
    random = np.random.default_rng(1)
    times = np.linspace(0.0, 5.0, rows)
    left = 0.5 + 0.5 * np.cos(np.pi * times / 5.0)[:, None]
    for index in range(count):
        arc = left * random.normal([0.3, 0.1, 0.0], 0.02) + np.sin(np.pi * left) * [0, 0.05, 0.1]
        data = np.column_stack([times, arc, Rotation.from_rotvec(4.0 * arc).as_quat()])
        header = "t,x,y,z,qx,qy,qz,qw"
        np.savetxt(folder / f"{index}.csv", data, "%.6f", ",", header=header, comments="")


def write_log(folder, count):
    folder.mkdir()
    rows = np.hstack(example("policies").PLANTS["two_links"].log(count))
    header = "a,b,p,q,u1,u2,next_a,next_b,next_p,next_q"
    np.savetxt(folder / "log.csv", rows, "%.9g", ",", header=header, comments="")


def seconds(call):
    begin = time.perf_counter()
    call()
    return time.perf_counter() - begin


def measure(folder):
    def command(*words):
        line = [sys.executable, "-m", "stable_motion", *words]
        return seconds(lambda: subprocess.run(line, cwd=folder, check=True, capture_output=True))

    times = {
        "stable-motion --help": command("--help"),
        "stable-motion train": command("train", ".", "-o", "m.onnx"),
        "stable-motion check": command("check", "m.onnx"),
        "check --contraction": command("check", "m.onnx", "--contraction"),
        "check --disturbance": command("check", "m.onnx", "--disturbance", "0.003"),
        "stable-motion train-policy": command(
            "train-policy", "log/log.csv", "--goal", "1,-0.5,0,0", "-o", "p.onnx"
        ),
        "stable-motion rollout": command("rollout", "m.onnx", "-o", "out/m.csv"),
        "stable-motion plot": command("plot", "m.onnx", "-o", "m.png"),
    }
    demos, model = sm.read_demos(folder), sm.load(folder / "m.onnx")
    starts = np.resize(model.starts, (1000, 7))
    sm.fit(demos)  # takes the imports out of the timed fit
    return times | {
        "read_demos": seconds(lambda: sm.read_demos(folder)),
        "fit": seconds(lambda: sm.fit(demos)),
        "load": seconds(lambda: sm.load(folder / "m.onnx")),
        "rollout, 1,000 starts x 500 steps": seconds(lambda: model.rollout(starts, 0.01, 500)),
    }


def stepper(name):
    model = sm.load(name)
    state = model.starts[0]
    motion = model.start(state)
    return lambda: motion.step(state, 0.001)


if __name__ == "__main__":
    columns = []
    for size in SIZES.values():
        with tempfile.TemporaryDirectory() as folder:
            write_recordings(Path(folder), *size)
            write_log(Path(folder) / "log", size[0] * size[1])
            columns.append(measure(Path(folder)))
    table(["Seconds", *SIZES], [[name, *(c[name] for c in columns)] for name in columns[0]])
    calls = {
        name: stepper(name) for name in ("g1_pour", "g1_reach", "g1_lift", "g1_place", "g1_raise")
    }
    steps = side_by_side(calls | {"baseline network": baseline_network()})
    rows = [[name, value, value / steps["baseline network"]] for name, value in steps.items()]
    table(["One step", "us", "Of the baseline"], rows)
