"""One motion, written as the loggers that people use would write it."""

import numpy as np
import pandas as pd
from conftest import taught
from rosbags.rosbag1 import Writer as Writer1
from rosbags.rosbag2 import StoragePlugin
from rosbags.rosbag2 import Writer as Writer2
from rosbags.typesys import Stores, get_typestore

import stable_motion as sm
from stable_motion.demos.clean import clean

TIMES, POSES = taught("pose").times[0], taught("pose").states[0]
JOINTS = POSES[:, :3] @ [[3.0, 0.0, -2.0, 1.0], [0.0, 4.0, 1.0, 0.0], [1.0, 0.0, 0.0, 9.0]]
NAMES = ("joint1", "joint2", "joint3", "joint4")
POSE = ("x", "y", "z", "qx", "qy", "qz", "qw")
EPOCH = 1.7e9


def assert_same(demos, states, atol=1e-6):
    """What was read is what cleaning makes of the states themselves."""
    expected = clean(sm.Demonstrations([TIMES], [states], demos.space))
    for times, read in zip(demos.times, demos.states, strict=True):
        assert read.shape == expected.states[0].shape
        if demos.space in ("pose", "rotation"):
            read[:, -4:] *= np.sign(read[0, -4:] @ expected.states[0][0, -4:])
        assert np.allclose(read, expected.states[0], rtol=0.0, atol=atol)
        assert np.allclose(times, expected.times[0], rtol=0.0, atol=1e-4)


def write_table(path, header, *columns, **options):
    rows = pd.DataFrame(np.column_stack(columns))
    rows.to_csv(path, header=header.split(",") if header else False, index=False, **options)
    return path


class Bag:
    """`kind` is mcap, sqlite3 or ros1."""

    def __init__(self, path, kind="mcap"):
        self.ros1 = kind == "ros1"
        self.path = path.with_suffix(".bag") if self.ros1 else path
        self.store = get_typestore(Stores.ROS1_NOETIC if self.ros1 else Stores.ROS2_JAZZY)
        self.kind, self.messages = kind, []

    def new(self, name, *values):
        return self.store.types[name.replace("/", "/msg/")](*values)

    def add(self, topic, time, name, *values, frame="", stamp=None):
        stamp = EPOCH + time if stamp is None else stamp
        stamp = self.new("builtin_interfaces/Time", *divmod(round(stamp * 1e9), 10**9))
        header = self.new("std_msgs/Header", *[0] * self.ros1, stamp, frame)
        self.messages.append((round((EPOCH + time) * 1e9), topic, self.new(name, header, *values)))

    def joints(self, topic="/joint_states", names=NAMES, rows=JOINTS, times=TIMES, stamps=None):
        none, stamps = np.zeros(0), [None] * len(times) if stamps is None else stamps
        for time, row, stamp in zip(times, rows, stamps, strict=True):
            values = list(names), np.array(row), none, none
            self.add(topic, time, "sensor_msgs/JointState", *values, stamp=stamp)
        return self

    def poses(self, topic="/ee_pose", rows=POSES, times=TIMES, frame="base", tip=None):
        point, body = ("Vector3", "Transform") if tip else ("Point", "Pose")
        for time, row in zip(times, rows, strict=True):
            position = self.new(f"geometry_msgs/{point}", *row[:3])
            turn = self.new("geometry_msgs/Quaternion", *row[3:])
            values = [tip] * bool(tip) + [self.new(f"geometry_msgs/{body}", position, turn)]
            self.add(topic, time, f"geometry_msgs/{body}Stamped", *values, frame=frame)
        return self

    def images(self):
        for time in TIMES[::10]:
            self.add("/camera", time, "sensor_msgs/CompressedImage", "png", np.zeros(10**5, "u1"))
        return self

    def save(self):
        if self.ros1:
            writer, pack = Writer1(self.path), self.store.serialize_ros1
        else:
            writer = Writer2(self.path, version=8, storage_plugin=StoragePlugin[self.kind.upper()])
            pack = self.store.serialize_cdr
        with writer:
            kinds = {topic: message.__msgtype__ for _, topic, message in self.messages}
            links = {t: writer.add_connection(t, k, typestore=self.store) for t, k in kinds.items()}
            for time, topic, message in sorted(self.messages, key=lambda entry: entry[0]):
                writer.write(links[topic], time, pack(message, kinds[topic]))
        return self.path
