"""Make the demonstrations of the shipped G1 models, and train the models again.

    python examples/make_g1_models.py [--recordings FOLDER] [--models FOLDER]

The demonstrations are synthetic: splines through scattered waypoints, with sensor noise, written as
the CSV files that a user would record.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation

import stable_motion as sm
from stable_motion.control.settings import read_robot
from stable_motion.evaluate.audit import report

ROOT = Path(__file__).resolve().parents[1]
ROBOT = read_robot("g1")[0]

# Lift an object from beside the hip, carry it over an obstacle, and set it down in front.
# Position in the pelvis frame, then a rotation vector.
PLACE = [
    [0.17, -0.33, 0.04, 0.0, 0.25, -0.6],
    [0.22, -0.31, 0.15, 0.0, 0.0, -0.45],
    [0.28, -0.22, 0.22, 0.1, -0.2, -0.1],
    [0.30, -0.12, 0.19, 0.2, -0.1, 0.2],
    [0.30, -0.08, 0.11, 0.2, 0.1, 0.3],
]
# Raise the hanging arm sideways and forwards, as if to greet. Joints as in config/g1.yaml.
RAISE = [
    [0.2, -0.25, 0.0, 1.1, 0.0, 0.0, 0.0],
    [0.1, -0.6, -0.2, 0.7, 0.1, 0.0, -0.1],
    [-0.3, -0.7, -0.3, 0.1, 0.3, -0.1, -0.2],
    [-0.7, -0.45, -0.1, -0.4, 0.6, -0.3, 0.0],
]


def record(waypoints, scatter, duration, random):
    """Times and states of one take, easing in and out; takes agree more as they near the goal."""
    knots = np.linspace(0.0, 1.0, len(waypoints))
    offsets = random.normal(0.0, scatter) * (1.0 - knots[:, None] ** 2)
    times = np.arange(0.0, duration * random.uniform(0.9, 1.1), 0.01)
    share = times / times[-1]
    states = CubicSpline(knots, waypoints + offsets)(share**2 * (3.0 - 2.0 * share))
    return times, states + random.normal(0.0, 5e-5, states.shape)


def as_pose(states):
    return np.hstack([states[:, :3], Rotation.from_rotvec(states[:, 3:]).as_quat()])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--recordings", type=Path, default=ROOT / "out" / "recordings")
    parser.add_argument("--models", type=Path, default=ROOT / "models")
    args = parser.parse_args()
    motions = {
        "g1_place": (PLACE, [0.012] * 3 + [0.05] * 3, "x,y,z,qx,qy,qz,qw", as_pose),
        "g1_raise": (RAISE, [0.05] * 7, ",".join(ROBOT.joints), np.asarray),
    }
    for name, (waypoints, scatter, columns, convert) in motions.items():
        random = np.random.default_rng(0)
        folder = args.recordings / name
        folder.mkdir(parents=True, exist_ok=True)
        for take in range(6):
            times, states = record(np.array(waypoints), scatter, 5.0, random)
            rows = np.column_stack([times, convert(states)])
            path = folder / f"demo_{take}.csv"
            np.savetxt(path, rows, "%.6f", ",", header=f"t,{columns}", comments="")
        model = sm.fit(sm.read_demos(folder), "gmr_sontag", seed=0)
        if model.space == "pose":
            frames = {"base_frame": ROBOT.base_frame, "tip_frame": ROBOT.tip_frame}
            model.metadata = model.metadata.model_copy(update=frames)
        model.save(args.models / f"{name}.onnx")
        print(f"{name}: {report(model.metadata.audit)}")


if __name__ == "__main__":
    main()
