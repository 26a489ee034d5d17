"""Make the demonstrations of the shipped models, and train the models again.

    python examples/make_models.py [NAME...] [--recordings FOLDER] [--models FOLDER]

The demonstrations are synthetic: splines through scattered waypoints, with sensor noise, written as
the CSV files that a user would record.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation

import stable_motion as sm
from stable_motion.control.kinematics import Arm
from stable_motion.control.settings import read_robot
from stable_motion.control.urdf import read_urdf
from stable_motion.evaluate.audit import report

ROOT = Path(__file__).resolve().parents[1]
POSE = "x,y,z,qx,qy,qz,qw"

# Lift an object from beside the hip, carry it over an obstacle, and set it down in front.
# Position in the pelvis frame, then a rotation vector.
PLACE = [
    [0.17, -0.33, 0.04, 0.0, 0.25, -0.6],
    [0.22, -0.31, 0.15, 0.0, 0.0, -0.45],
    [0.28, -0.22, 0.22, 0.1, -0.2, -0.1],
    [0.30, -0.12, 0.19, 0.2, -0.1, 0.2],
    [0.30, -0.08, 0.11, 0.2, 0.1, 0.3],
]
# Lift a bottle from beside the hip, carry it over a glass in front, and tip it to the left.
POUR = [
    [0.17, -0.33, 0.04, 0.0, 0.25, -0.6],
    [0.22, -0.32, 0.14, 0.0, 0.05, -0.4],
    [0.28, -0.25, 0.21, -0.1, -0.15, -0.05],
    [0.30, -0.17, 0.21, -0.55, -0.15, 0.2],
    [0.30, -0.11, 0.17, -1.3, -0.15, 0.2],
]
# Come round from the front to the bottle, where the pouring begins.
GRASP = [[0.27, -0.27, 0.12, -0.3, 0.2, 0.0], [0.23, -0.35, 0.09, -0.1, 0.2, -0.4], POUR[0]]
# Lift a flower over a vase, and lower it straight in.
INSERT = [
    POUR[0],
    [0.22, -0.29, 0.17, 0.0, 0.05, -0.35],
    [0.27, -0.17, 0.27, 0.0, 0.0, 0.05],
    [0.282, -0.085, 0.27, 0.0, 0.0, 0.23],
    [0.282, -0.076, 0.2, 0.0, 0.0, 0.25],
]
# Reach forwards, round either side of something that stands in the way. The hand's position.
REACH_OUTSIDE = [[0.17, -0.22, 0.04], [0.21, -0.30, 0.08], [0.29, -0.29, 0.14], [0.34, -0.2, 0.18]]
REACH_INSIDE = [[0.17, -0.22, 0.04], [0.23, -0.13, 0.08], [0.30, -0.12, 0.14], [0.34, -0.2, 0.18]]
# Raise the hanging arm sideways and forwards, as if to greet. Joints as in config/g1.yaml.
RAISE = [
    [0.2, -0.25, 0.0, 1.1, 0.0, 0.0, 0.0],
    [0.1, -0.6, -0.2, 0.7, 0.1, 0.0, -0.1],
    [-0.3, -0.7, -0.3, 0.1, 0.3, -0.1, -0.2],
    [-0.7, -0.45, -0.1, -0.4, 0.6, -0.3, 0.0],
]
# Raise it likewise, swing the forearm from side to side, and let it hang as it did.
INWARDS = [-0.6, -0.55, 0.05, -0.35, 0.6, -0.2, 0.15]
OUTWARDS = [-0.6, -0.55, -0.6, -0.35, 0.6, -0.2, -0.2]
WAVE = [*RAISE[:3], *[INWARDS, OUTWARDS] * 2, INWARDS, *RAISE[2::-1]]
# Bow to a box on the right, close both hands on it, straighten up, and turn to the left with it.
# The waist, then the left arm; the right one mirrors it.
LIFT = [
    [0.0, 0.0, 0.0, 0.2, 0.25, 0.0, 1.1, 0.0, 0.0, 0.0],
    [-0.25, 0.03, 0.15, -0.2, 0.5, 0.1, 0.8, 0.1, 0.0, 0.1],
    [-0.35, 0.05, 0.25, -0.6, 0.25, 0.0, 0.6, 0.0, -0.1, 0.0],
    [-0.05, 0.0, 0.05, -0.6, 0.22, -0.05, 0.0, -0.1, 0.2, -0.1],
    [0.4, -0.04, 0.0, -0.7, 0.22, -0.05, 0.2, -0.1, 0.3, -0.1],
]
# Lift, carry and set down, as postures of the joints in each robot's file.
TALOS_PLACE = [
    [-0.1, -0.45, -0.2, -1.25, 0.0, 0.0, 0.0],
    [0.05, -0.55, -0.2, -1.6, 0.0, 0.1, 0.0],
    [0.3, -0.55, -0.15, -1.8, 0.1, 0.2, 0.0],
    [0.5, -0.45, -0.1, -1.65, 0.2, 0.1, 0.0],
    [0.55, -0.4, -0.05, -1.4, 0.2, 0.0, 0.0],
]
PANDA_PLACE = [
    [-0.45, 0.15, 0.0, -2.3, 0.0, 2.45, 0.5],
    [-0.35, -0.1, 0.0, -2.25, 0.0, 2.15, 0.55],
    [0.0, -0.2, 0.0, -2.15, 0.0, 1.95, 0.8],
    [0.3, 0.0, 0.0, -2.1, 0.0, 2.1, 1.0],
    [0.38, 0.25, 0.0, -2.1, 0.0, 2.35, 1.05],
]


def record(waypoints, scatter, duration, random):
    """Times and states of one take, easing in and out; takes agree more as they near the goal."""
    knots = np.linspace(0.0, 1.0, len(waypoints))
    offsets = random.normal(0.0, scatter) * (1.0 - knots[:, None] ** 2)
    times = np.arange(0.0, duration * random.uniform(0.9, 1.1), 0.01)
    share = times / times[-1]
    states = CubicSpline(knots, waypoints + offsets)(share**2 * (3.0 - 2.0 * share))
    return times, states + random.normal(0.0, 5e-5, states.shape)


def as_pose(states, about=None):
    turns = Rotation.from_rotvec(states[:, 3:])
    return np.hstack([states[:, :3], (turns if about is None else turns * about).as_quat()])


def carried(robot, postures):
    """The tip's waypoints at some postures, and what turns them into poses."""
    settings = read_robot(robot)[0]
    arm = Arm(read_urdf(settings), settings)
    poses = [arm.tool(np.array(posture))[0] for posture in postures]
    last = Rotation.from_matrix(poses[-1].rotation)
    turns = [(Rotation.from_matrix(pose.rotation) * last.inv()).as_rotvec() for pose in poses]
    waypoints = np.hstack([[pose.translation for pose in poses], turns])
    return [waypoints], [0.012] * 3 + [0.05] * 3, POSE, lambda states: as_pose(states, last)


def motions():
    """By name: robot, method, routes, scatter, columns, and what turns waypoints into states."""
    pose = [0.012] * 3 + [0.05] * 3, POSE, as_pose
    position = [0.004] * 3, "x,y,z", np.asarray
    joints = [0.05] * 7, ",".join(read_robot("g1")[0].joints), np.asarray
    mirrored = np.multiply(PLACE, [1, -1, 1, -1, 1, -1])
    both = np.hstack([LIFT, np.array(LIFT)[:, 3:] * [1, -1, -1, 1, -1, 1, -1]])
    upper = [0.03] * 17, ",".join(read_robot("g1_upper")[0].joints), np.asarray
    return {
        "g1_pour": ("g1", "sfmds_hard", [POUR], *pose),
        "g1_reach": ("g1", "sfmds_hard", [REACH_OUTSIDE, REACH_INSIDE], *position),
        "g1_place": ("g1", "gmr_sontag", [PLACE], *pose),
        "g1_grasp": ("g1", "gmr_sontag", [GRASP], *pose),
        "g1_return": ("g1", "gmr_sontag", [POUR[::-1]], *pose),
        "g1_insert": ("g1", "sfmds_hard", [INSERT], *pose),
        "g1_raise": ("g1", "gmr_sontag", [RAISE], *joints),
        "g1_wave": ("g1", "sfmds_hard", [WAVE], [0.02] * 7, *joints[1:]),
        "g1_lift": ("g1_upper", "sfmds_hard", [both], *upper),
        "g1_left_place": ("g1_left", "gmr_sontag", [mirrored], *pose),
        "talos_place": ("talos", "gmr_sontag", *carried("talos", TALOS_PLACE)),
        "panda_place": ("panda", "gmr_sontag", *carried("panda", PANDA_PLACE)),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help="the models to make (default: all)")
    parser.add_argument("--recordings", type=Path, default=ROOT / "out" / "recordings")
    parser.add_argument("--models", type=Path, default=ROOT / "models")
    args = parser.parse_args()
    for name, (robot, method, routes, scatter, columns, convert) in motions().items():
        if args.names and name not in args.names:
            continue
        random = np.random.default_rng(0)
        folder = args.recordings / name
        folder.mkdir(parents=True, exist_ok=True)
        for take in range(6):
            waypoints = np.array(routes[take % len(routes)])
            times, states = record(waypoints, scatter, max(5.0, 1.5 * len(waypoints) - 2.5), random)
            rows = np.column_stack([times, convert(states)])
            path = folder / f"demo_{take}.csv"
            np.savetxt(path, rows, "%.6f", ",", header=f"t,{columns}", comments="")
        frames = read_robot(robot)[0].model_dump(include={"base_frame", "tip_frame"})
        model = sm.fit(sm.read_demos(folder, **frames), method, seed=0)
        model.save(args.models / f"{name}.onnx")
        print(f"{name}: {report(model.metadata.audit)}")


if __name__ == "__main__":
    main()
