"""Seeded demonstrations of any size, to which nothing was tuned, and files of them."""

from functools import partial

import h5py
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore
from scipy.interpolate import CubicSpline
from scipy.io import savemat
from scipy.spatial.transform import Rotation

import stable_motion as sm


def demonstrations(space, dimension, count=6, rows=500):
    """Takes of one curve through random waypoints, which lasts 5 s."""
    random = np.random.default_rng([2027, dimension])
    knots = np.linspace(0.0, 1.0, 5)
    left = (1.0 - knots)[:, None]
    waypoints = left * random.normal(0.0, 0.3, dimension)
    waypoints += np.sin(np.pi * left) * random.normal(0.0, 0.08, waypoints.shape)
    times = np.linspace(0.0, 5.0, rows)
    states = []
    for _ in range(count):
        own = waypoints + left * random.normal(0.0, 0.01, waypoints.shape)
        path = CubicSpline(knots, own)(0.5 - 0.5 * np.cos(np.pi * times / 5.0))
        if space == "torus":
            path = (6.0 * path) % (2 * np.pi) - np.pi
        elif space != "euclidean":
            path = np.hstack([path[:, :-3], Rotation.from_rotvec(3.0 * path[:, -3:]).as_quat()])
        states.append(path)
    return sm.Demonstrations([times] * count, states, space)


def as_table(path, times, poses):
    header, rows = "t,x,y,z,qx,qy,qz,qw", np.column_stack([times, poses])
    np.savetxt(path.with_suffix(".csv"), rows, "%.6f", ",", header=header, comments="")


def named(times, poses):
    return {"t": times, "position": poses[:, :3], "quat_xyzw": poses[:, 3:]}


def as_hdf5(path, times, poses):
    with h5py.File(path.with_suffix(".h5"), "w") as file:
        file.update(named(times, poses))


def as_bag(kind, path, times, poses):
    ros1 = kind == "ros1"
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
    if ros1:
        writer, pack = rosbag1.Writer(path.with_suffix(".bag")), store.serialize_ros1
    else:
        plugin = rosbag2.StoragePlugin[kind.upper()]
        writer, pack = rosbag2.Writer(path, version=8, storage_plugin=plugin), store.serialize_cdr

    def new(name, *values):
        return store.types[name.replace("/", "/msg/")](*values)

    with writer:
        link = writer.add_connection("/hand", "geometry_msgs/msg/PoseStamped", typestore=store)
        for time, row in zip(np.rint(1e9 * (times + 1.0)).astype(int).tolist(), poses, strict=True):
            stamp = new("builtin_interfaces/Time", *divmod(time, 10**9))
            parts = new("geometry_msgs/Point", *row[:3]), new("geometry_msgs/Quaternion", *row[3:])
            header = new("std_msgs/Header", *[0] * ros1, stamp, "base")
            message = new("geometry_msgs/PoseStamped", header, new("geometry_msgs/Pose", *parts))
            writer.write(link, time, pack(message, link.msgtype))


# Each takes a path without a suffix, times and poses.
WRITERS = {
    "csv": as_table,
    "npz": lambda path, *take: np.savez(path, **named(*take)),
    "mat": lambda path, *take: savemat(path.with_suffix(".mat"), named(*take)),
    "hdf5": as_hdf5,
    **{kind: partial(as_bag, kind) for kind in ("mcap", "sqlite3", "ros1")},
}
