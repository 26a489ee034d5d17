"""Bags, and files of arrays."""

import pickle

import h5py
import numpy as np
import pytest
from loggers import JOINTS, NAMES, POSES, TIMES, Bag, assert_same
from rosbags.highlevel import AnyReader
from scipy.io import savemat

import stable_motion as sm

every_bag = pytest.mark.parametrize("kind", ["mcap", "sqlite3", "ros1"])


@every_bag
def test_only_the_wanted_topic_of_a_bag_is_decoded(kind, tmp_path, monkeypatch):
    bag = Bag(tmp_path / "take", kind).joints().poses().poses("/link", tip="hand").images().save()
    decoded, deserialize = set(), AnyReader.deserialize
    monkeypatch.setattr(
        AnyReader, "deserialize", lambda *given: decoded.add(given[2]) or deserialize(*given)
    )
    assert_same(demos := sm.read_demos(bag, topic="joint_states"), JOINTS)
    assert (demos.names, decoded) == (NAMES, {"sensor_msgs/msg/JointState"})
    assert_same(sm.read_demos(tmp_path, topic="/ee_pose"), POSES)
    assert_same(demos := sm.read_demos(bag, topic="/link"), POSES)
    assert (demos.base_frame, demos.tip_frame) == ("base", "hand")
    with pytest.raises(sm.StableMotionError, match=r"3 things that move.*--topic /link"):
        sm.read_demos(bag)
    with pytest.raises(sm.StableMotionError, match=r"on /camera. It holds /ee_pose"):
        sm.read_demos(bag, topic="/camera")
    assert not any("Image" in name for name in decoded)


@every_bag
def test_a_bag_that_was_cut_off_is_refused(kind, tmp_path):
    bag = Bag(tmp_path / "take", kind).joints().save()
    (file,) = [bag] if kind == "ros1" else bag.glob("take*")
    assert_same(sm.read_demos(file), JOINTS)
    file.write_bytes(file.read_bytes()[:9000])
    with pytest.raises(sm.StableMotionError, match="reindex"):
        sm.read_demos(bag)


def test_the_one_topic_that_moves_is_taken(tmp_path):
    bag = Bag(tmp_path / "take").joints().poses("/marker", rows=[POSES[0]] * 150).save()
    assert "Took the joints from /joint_states." in sm.read_demos(bag).notes


def test_stamps_win_over_receipt_unless_they_are_empty(tmp_path):
    slow = Bag(tmp_path / "slow").joints(times=1.5 * TIMES, stamps=TIMES + 80.0).save()
    assert_same(demos := sm.read_demos(slow), JOINTS)
    assert "stamp spans 3.0 s, but received 4.5" in " ".join(demos.notes)
    assert sm.read_demos(slow, time="received").times[0][-1] > 4.0
    assert_same(sm.read_demos(Bag(tmp_path / "bare").joints(stamps=0.0 * TIMES).save()), JOINTS)


def test_joints_of_two_publishers_are_merged(tmp_path):
    bag = Bag(tmp_path / "take").joints(names=NAMES[:2], rows=JOINTS[:, :2])
    demos = sm.read_demos(
        bag.joints(names=NAMES[2:], rows=JOINTS[:, 2:], times=TIMES + 0.01).save()
    )
    assert demos.names == NAMES
    assert np.allclose(demos.states[0][[0, -1]], JOINTS[[0, -1]], atol=0.02)


def test_poses_in_different_frames_are_refused(tmp_path):
    bags = [Bag(tmp_path / frame).poses(frame=frame).save() for frame in ("base", "world")]
    with pytest.raises(sm.StableMotionError, match=r"different frames: base in .*, world in"):
        sm.read_demos(bags)
    with pytest.raises(sm.StableMotionError, match="mixes poses of several frames"):
        sm.read_demos(Bag(tmp_path / "tf").poses(tip="hand").poses(tip="elbow").save())


def save_h5(path, arrays):
    with h5py.File(path, "w") as file:
        for name, values in arrays.items():
            file[name] = values.astype(bytes) if values.dtype.kind == "U" else values


SAVERS = {".npz": lambda path, arrays: np.savez(path, **arrays), ".mat": savemat, ".h5": save_h5}


@pytest.mark.parametrize("suffix", SAVERS)
@pytest.mark.parametrize(
    ("arrays", "options", "count", "states"),
    [
        ({"t": TIMES, "q": JOINTS, "dq": -JOINTS, "names": np.array(NAMES)}, {}, 1, JOINTS),
        ({"time": TIMES[None], "qpos": JOINTS.T, "qvel": -JOINTS.T}, {}, 1, JOINTS),
        ({"dt": TIMES[1], "joint_positions": np.stack([JOINTS] * 3)}, {}, 3, JOINTS),
        ({"t": TIMES, "pos": POSES[:, :3], "quat_xyzw": POSES[:, 3:]}, {}, 1, POSES),
        (
            {"t": TIMES, "ee_pose": POSES[:, [0, 1, 2, 6, 3, 4, 5]]},
            {"quaternion": "wxyz"},
            1,
            POSES,
        ),
        ({"demo_0": JOINTS, "demo_1": JOINTS}, {"rate": 149 / 3, "joints": NAMES}, 2, JOINTS),
    ],
)
def test_arrays_are_found_by_their_names(suffix, arrays, options, count, states, tmp_path):
    SAVERS[suffix](tmp_path / f"data{suffix}", arrays)
    assert_same(demos := sm.read_demos(tmp_path, **options), states)
    assert len(demos) == count
    assert "names" not in arrays or demos.names == NAMES


def test_groups_of_an_hdf5_file_are_demonstrations_and_images_are_passed_over(tmp_path):
    each = {"obs/joint_pos": JOINTS, "actions": -JOINTS, "time": TIMES}
    each["obs/image"] = np.zeros((150, 8, 8, 3), "u1")
    save_h5(
        tmp_path / "a.hdf5", {f"data/demo_{i}/{k}": v for i in range(12) for k, v in each.items()}
    )
    assert_same(demos := sm.read_demos(tmp_path), JOINTS)
    assert demos.labels[10].endswith("(demo_10)")


def test_a_bare_array_needs_names_and_a_structured_one_has_them(tmp_path):
    rows = np.column_stack([TIMES, JOINTS])
    np.save(tmp_path / "bare.npy", rows)
    with pytest.raises(sm.StableMotionError, match="--columns t,joint1,joint2,joint3,joint4 if"):
        sm.read_demos(tmp_path / "bare.npy")
    with pytest.raises(sm.StableMotionError, match="like a time"):
        sm.read_demos(tmp_path / "bare.npy", "joints", rate=50)
    assert_same(sm.read_demos(tmp_path / "bare.npy", columns=["t", *NAMES]), JOINTS)
    assert_same(sm.read_demos(tmp_path / "bare.npy", "joints", time=1), JOINTS)
    np.save(tmp_path / "named.npy", np.rec.fromarrays(rows.T, names=["t", *NAMES]))
    assert_same(sm.read_demos(tmp_path / "named.npy"), JOINTS)


class Trap:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return open, (self.path, "w")


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.pkl", "b.npy"])
def test_nothing_is_unpickled(name, tmp_path):
    trap, path = np.array([Trap(tmp_path / "sprung")] * 9), tmp_path / name
    savers = {"a.npy": np.save, "a.npz": np.savez}
    savers.get(name, lambda path, trap: path.write_bytes(pickle.dumps(trap)))(path, trap)
    with pytest.raises(sm.StableMotionError, match="pickle"):
        sm.read_demos(path)
    assert not (tmp_path / "sprung").exists()


def test_lasa_is_read_as_it_is_stored_and_a_damaged_file_is_not(lasa, tmp_path):
    demos, metres = (
        sm.read_demos(lasa / "Angle.mat"),
        sm.read_demos(lasa / "Angle.mat", length_unit="mm"),
    )
    assert (len(demos), demos.names) == (7, ("x", "y"))
    assert np.allclose(demos.states[0], 1000 * metres.states[0])
    (tmp_path / "half.mat").write_bytes((lasa / "Angle.mat").read_bytes()[:5000])
    with pytest.raises(sm.StableMotionError, match="Cannot read"):
        sm.read_demos(tmp_path / "half.mat")
