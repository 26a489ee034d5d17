"""What columns mean: where names settle it reading proceeds, and otherwise it names an option."""

import re
import shlex

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from loggers import EPOCH, JOINTS, NAMES, POSE, POSES, TIMES, Bag, assert_same, write_table
from rig import Rig
from scipy.spatial.transform import Rotation

import stable_motion as sm
from stable_motion.cli import main
from stable_motion.control.settings import read_robot

XYZ, TURN = POSES[:, :3], Rotation.from_quat(POSES[:, 3:])
W_FIRST, RPY = POSES[:, [6, 3, 4, 5]], TURN.as_euler("xyz")
COLUMN_MAJOR = np.tile(np.eye(4), (150, 1, 1))
COLUMN_MAJOR[:, :3, :3], COLUMN_MAJOR[:, 3, :3] = TURN.inv().as_matrix(), XYZ
COLUMN_MAJOR = COLUMN_MAJOR.reshape(150, 16)
J = ",".join(NAMES)
SETTLED = [
    ("t,x,y,z,qw,qx,qy,qz", [TIMES, XYZ, W_FIRST], POSES),
    ("Time (s),posX,posY,posZ,quatW,quatX,quatY,quatZ", [TIMES, XYZ, W_FIRST], POSES),
    ("t,current_pose.x,current_pose.y,current_pose.z,vx,vy,vz", [TIMES, XYZ, -XYZ], XYZ),
    ("t,hand_x,hand_y,hand_z,target_x,target_y,target_z", [TIMES, XYZ, -XYZ], XYZ),
    ("t_ms,x_mm,y_mm,z [cm]", [1e3 * TIMES, XYZ * [1e3, 1e3, 1e2]], XYZ),
    ("t,x,y,z,roll,pitch,yaw,pressure", [TIMES, XYZ, RPY, TIMES**2], POSES),
    ("t,x,y,z,Roll (°),Pitch (°),Yaw (°)", [TIMES, XYZ, np.degrees(RPY)], POSES),
    ("t,x,y,z,w", [TIMES, POSES[:, 3:]], POSES[:, 3:]),
    (f",timestamp,{J},gripper", [np.arange(150), 1e3 * (EPOCH + TIMES), JOINTS, TIMES], JOINTS),
    (f"sec,nanosec,{J}", [EPOCH + TIMES // 1, 1e9 * (TIMES % 1), JOINTS], JOINTS),
    ("t,j1_pos,j2_pos,j1_vel,j2_torque", [TIMES, JOINTS], JOINTS[:, :2]),
    ("t,joint_1_s,joint_2_l,joint_x,joint_6_t", [TIMES, JOINTS], JOINTS),
    ("t,lift,wrist_roll,wrist_pitch,wrist_yaw", [TIMES, JOINTS], JOINTS),
    ("t,current_x,current_y,current_z,target_x,target_y,target_z", [TIMES, XYZ, -XYZ], XYZ),
    ("time (min),X (world),Y (world),Z (world)", [TIMES / 60, XYZ], XYZ),
    ("stamp_s,stamp_ns,x,y,z,q0,qx,qy,qz", [TIMES // 1, 1e9 * (TIMES % 1), XYZ, W_FIRST], POSES),
    (f"t,{','.join(f'O_T_EE_{i}' for i in range(16))}", [TIMES, COLUMN_MAJOR], POSES),
    ("time,S,L,U,R,B,T", [TIMES, JOINTS, -JOINTS[:, :2]], np.c_[JOINTS, -JOINTS[:, :2]]),
    ("t,linear_rail,J1 (base),J2,J3,drive_joint", [TIMES, JOINTS, TIMES], JOINTS),
    ("t,pos_a_joint,pos_b_joint,vel_a_joint,vel_b_joint", [TIMES, JOINTS], JOINTS[:, :2]),
    ("t,q_0,q_1,q_d_0,q_d_1", [TIMES, JOINTS], JOINTS[:, :2]),
    ("t,a,b", [TIMES, JOINTS[:, :2]], JOINTS[:, :2]),
]
UNSETTLED = [
    ("t,x,y,z", [TIMES, 1e3 * XYZ], "--length-unit mm", XYZ),
    (f"t,{J}", [TIMES, np.degrees(JOINTS)], "--angle-unit deg", JOINTS),
    (f"t,{J}", [1e3 * TIMES, JOINTS], "--time-unit ms", JOINTS),
    (f"t,{J}", [TIMES / 60, JOINTS], "--time-unit min", JOINTS),
    (J, [JOINTS], "--rate HZ", JOINTS),
    (f"delta_time,{J}", [0.02 + 0.001 * np.sin(99 * TIMES), JOINTS], "--rate HZ", JOINTS),
    ("t,q1,q2,theta1,theta2", [TIMES, JOINTS], "--columns q1,q2", JOINTS[:, :2]),
    (
        "t,c,d,e,f",
        [TIMES, XYZ[:, :2], np.gradient(XYZ[:, :2], TIMES, axis=0)],
        "--columns c,d",
        XYZ[:, :2],
    ),
    ("t,X,Y,Z,W,P,R", [TIMES, XYZ, RPY], "--euler xyz", POSES),
    (f"time,timestamp,{J}", [2.0 * TIMES, TIMES, JOINTS], "--time timestamp", JOINTS),
    ("t,x,y,z,q0,q1,q2,q3", [TIMES, XYZ, W_FIRST], "--quaternion wxyz", POSES),
    ("t,x,y,z,rx,ry,rz", [TIMES, XYZ, TURN.as_rotvec()], "--euler rotvec", POSES),
    (
        "t,X,Y,Z,A,B,C",
        [TIMES, 1e3 * XYZ, TURN.as_euler("ZYX", degrees=True)],
        "--length-unit mm --euler ZYX --angle-unit deg",
        POSES,
    ),
    (f"t,{','.join(POSE)},{J}", [TIMES, POSES, JOINTS], "--space pose", POSES),
    (f"t,{','.join(POSE)},{J}", [TIMES, POSES, JOINTS], "--space joints", JOINTS),
    (f"t,{J},battery", [TIMES, JOINTS, -TIMES], f"--columns {J}", JOINTS),
    ("t,left_x,left_y,b_x,b_y", [TIMES, JOINTS], "--columns b_x,b_y", JOINTS[:, 2:]),
    ("t,c,d,e,f,g,h,i", [TIMES, POSES], "--columns c,d,e,f,g,h,i --quaternion xyzw", POSES),
    ("", [XYZ, W_FIRST], "--columns x,y,z,qw,qx,qy,qz --rate HZ", POSES),
]


@pytest.mark.parametrize(("header", "columns", "states"), SETTLED)
def test_names_that_settle_it_need_no_option(header, columns, states, tmp_path):
    assert_same(sm.read_demos(write_table(tmp_path / "a.csv", header, *columns)), states)


@pytest.mark.parametrize(("header", "columns", "words", "states"), UNSETTLED)
def test_otherwise_the_refusal_prints_options_that_work(header, columns, words, states, tmp_path):
    path, pairs = (
        write_table(tmp_path / "a.csv", header, *columns),
        re.findall(r"--(\S+) (\S+)", words),
    )
    with pytest.raises(sm.StableMotionError) as refusal:
        sm.read_demos(path)
    assert all(
        f"--{name} " in str(refusal.value) and value in str(refusal.value) for name, value in pairs
    )
    options = {name.replace("-", "_"): 149 / 3 if value == "HZ" else value for name, value in pairs}
    assert_same(sm.read_demos(path, **options), states)


@pytest.mark.parametrize("names", ["roll,pitch,yaw", "rx,ry,rz"])
@pytest.mark.parametrize("order", [[0, 1, 2], [2, 1, 0]])
def test_a_named_angle_keeps_its_axis_in_any_sequence(names, order, tmp_path):
    header = ",".join(["t,x,y,z", *np.array(names.split(","))[order]])
    path = write_table(tmp_path / "a.csv", header, TIMES, XYZ, RPY[:, order])
    assert_same(sm.read_demos(path, euler="ZYX"), POSES)


def test_a_trackers_zeros_are_no_goal(tmp_path):
    near = XYZ - XYZ[-1] + 0.03
    rows = np.vstack([near, np.zeros((10, 3))])
    assert_same(sm.read_demos(write_table(tmp_path / "a.csv", "t,x,y,z", LONG[:160], rows)), near)


def test_slips_among_the_takes_are_named_and_left_out(tmp_path):
    for name, count in (("good", 150), ("short", 2), ("empty", 0), ("still", 4)):
        write_table(tmp_path / f"{name}.csv", f"t,{J}", TIMES[:count], JOINTS[:count])
    assert_same(demos := sm.read_demos(tmp_path), JOINTS)
    assert all(f"{name}.csv" in " ".join(demos.notes) for name in ("short", "empty", "still"))


def test_columns_can_be_renamed_and_a_part_of_a_pose_taken(tmp_path):
    path = write_table(tmp_path / "a.csv", "zeit_roh,u,v,w", TIMES, XYZ)
    assert_same(demos := sm.read_demos(path, columns="t=1,z=w,x=2,y=V"), XYZ)
    assert demos.names == ("x", "y", "z")
    path = write_table(path, ",".join(["t", *POSE]), TIMES, POSES)
    assert_same(sm.read_demos(path, "position"), XYZ)
    assert_same(sm.read_demos(path, "rotation"), POSES[:, 3:])


@settings(max_examples=25)
@given(order=st.permutations(range(5)), upper=st.booleans())
def test_joints_are_matched_by_name_across_files(order, upper, tmp_path_factory):
    folder, names = tmp_path_factory.mktemp("takes"), np.array(["t", *NAMES])
    write_table(folder / "take2.csv", ",".join(names), TIMES, JOINTS)
    header = ",".join(names[order])
    write_table(
        folder / "take10.CSV", header.upper() if upper else header, np.c_[TIMES, JOINTS][:, order]
    )
    assert_same(demos := sm.read_demos(folder), JOINTS)
    assert (len(demos), demos.names) == (2, NAMES)


def swapped(rows):
    rows[[60, 61, 90, 92]] = rows[[61, 60, 92, 90]]
    return rows


def stamped(change):
    return lambda rows: np.c_[change(rows[:, 0].copy()), rows[:, 1:]]


@pytest.mark.parametrize(
    ("spoil", "note"),
    [
        (swapped, "backwards"),
        (lambda rows: rows[::-1], "backwards"),
        (stamped(lambda t: t - 50.0 * (t > 1.5)), "backwards"),
        (stamped(lambda t: (EPOCH + t) * (np.arange(150) != 70)), "backwards"),
        (stamped(lambda t: (EPOCH + t) * (np.arange(150) // 5 != 14)), "backwards"),
        (lambda rows: np.repeat(rows, 2, axis=0), "repeated"),
        (stamped(lambda t: np.repeat(t[::3], 3)), "repeated"),
    ],
)
def test_stamps_are_mended(spoil, note, tmp_path):
    demos = sm.read_demos(write_table(tmp_path / "a.csv", f"t,{J}", spoil(np.c_[TIMES, JOINTS])))
    assert_same(demos, JOINTS)
    assert note in " ".join(demos.notes)


@pytest.mark.parametrize("numbered", [True, False])
def test_one_file_may_hold_several_demonstrations(numbered, tmp_path):
    rows = np.vstack([np.c_[TIMES + 5.0 * n * numbered, JOINTS, 0 * TIMES + n] for n in range(3)])
    demos = sm.read_demos(
        write_table(tmp_path / "a.csv", f"t,{J},{'demo' if numbered else 'id'}", rows)
    )
    assert_same(demos, JOINTS)
    assert len(demos) == 3


def test_wrapped_joints_are_unwrapped_to_one_turn(tmp_path):
    for name, shift in (("a", -0.01), ("b", 0.01)):
        angles = JOINTS - JOINTS[-1] + np.pi + shift
        write_table(tmp_path / f"{name}.csv", f"t,{J}", TIMES, np.angle(np.exp(1j * angles)))
    demos = sm.read_demos(tmp_path)
    assert np.allclose(demos.states[1][0] - demos.states[1][-1], JOINTS[0] - JOINTS[-1], atol=0.02)
    assert any(note.startswith("Unwrapped joint1") for note in demos.notes)


def test_postures_a_radian_apart_are_refused_however_long_the_motion(tmp_path):
    for take in range(2):
        write_table(tmp_path / f"{take}.csv", f"t,{J}", TIMES, 3.0 * JOINTS + [take, 0, 0, 0])
    with pytest.raises(sm.StableMotionError, match=r"0\.csv at .*1\.csv at .*pose space"):
        sm.read_demos(tmp_path, angle_unit="rad")


def test_of_a_whole_robot_the_limb_that_moves_is_learned_and_runs(tmp_path):
    model = sm.load("g1_raise")
    arm = model.rollout(model.starts[:1], 0.04, 149)[0]
    arm[:, 4] = 0.3
    still = ["waist_yaw_joint", "wheel", *(name.replace("right", "left") for name in model.names)]
    rest = np.random.default_rng(0).normal(0.0, 0.001, (150, 9)) + 90.0 * (np.arange(9) == 1)
    header = ",".join(["t", *still, *model.names, "right_hand_index_0_joint"]).upper()
    demos = sm.read_demos(write_table(tmp_path / "a.csv", header, 2 * TIMES, rest, arm, TIMES))
    assert [name.lower() for name in demos.names] == model.names
    assert "posture: RIGHT_WRIST_ROLL_JOINT" in " ".join(demos.notes)
    assert Rig(sm.fit(demos, "gmr_sontag", steps=300), rate=100).start().finish().state == "reached"


def test_a_urdf_turns_joints_into_the_poses_that_the_controller_sees(tmp_path):
    rig, robot = Rig("g1_raise"), read_robot("g1")[0]
    arm = rig.model.rollout(rig.model.starts[:1], 0.04, 149)[0]
    path = write_table(tmp_path / "a.csv", ",".join(["t", *robot.joints]), TIMES, arm)
    options = {"urdf": robot.urdf, "tip_frame": robot.tip_frame}
    with pytest.raises(sm.StableMotionError, match=r"lacks waist_pitch_joint.*--base-frame"):
        sm.read_demos(path, **options)
    demos = sm.read_demos(path, base_frame="torso_link", **options)
    assert (demos.space, demos.base_frame, demos.tip_frame) == (
        "pose",
        "torso_link",
        robot.tip_frame,
    )
    way, hands = demos.states[0][-1] - demos.states[0][0], rig.hands(arm[[0, -1]])
    assert np.allclose(way[:3], hands[1] - hands[0], atol=0.002)


THERE_AND_BACK = np.vstack([POSES, [POSES[-1]] * 50, POSES[::-1], [POSES[0]] * 50])
GRIP = np.interp(np.arange(400), [160, 190, 360, 390], [0.08, 0.06, 0.06, 0.08])
GRIP[70], GRIP[395:] = 0.0, 0.0  # a stray sample, and a last full closing
LONG = TIMES[1] * np.arange(400)


@pytest.mark.parametrize("where", ["table", "bag"])
def test_a_gripper_splits_a_recording(where, tmp_path):
    if where == "bag":
        bag = Bag(tmp_path / "take").poses(rows=THERE_AND_BACK, times=LONG)
        path = bag.joints(names=["finger_joint1"], rows=GRIP[::5, None], times=LONG[::5]).save()
    else:
        path = write_table(
            tmp_path / "a.csv", f"t,{','.join(POSE)},gripper", LONG, THERE_AND_BACK, GRIP
        )
    there, back = sm.read_motions(path)
    assert_same(there, POSES)
    assert_same(back, POSES[::-1])
    assert len(sm.read_demos(path)) == 1


def test_train_and_check_split_at_the_gripper(tmp_path, capsys):
    path = write_table(tmp_path / "a.csv", "t,x,y,z,grip", LONG, 1e3 * THERE_AND_BACK[:, :3], GRIP)
    words = f"{path} --split --length-unit mm"
    assert main(shlex.split(f"train {words} -o {tmp_path}/m.onnx --method gmr_sontag")) == 0
    assert "Converted x, y, z from mm." in capsys.readouterr().out
    for number, goal in ((1, XYZ[-1]), (2, XYZ[0])):
        assert np.allclose(sm.load(tmp_path / f"m_{number}.onnx").goal, goal, atol=0.002)
    assert main(shlex.split(f"check {tmp_path}/m_2.onnx {words}")) == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"units": "mm"}, "Unknown option 'units'"),
        ({"length_unit": "yard"}, "Choose from: m, cm, mm, in"),
        ({"rate": -1}, "--rate is -1"),
        ({"euler": "xxy"}, "three axes"),
        ({"joints": "elbow"}, "Unknown joint 'elbow'. Choose from: joint1"),
        ({"columns": "x=9"}, "Unknown column '9'"),
        ({"urdf": "robot.urdf"}, "--tip-frame"),
        ({"space": "pose"}, "holds no pose.*--urdf"),
    ],
)
def test_a_bad_option_is_refused(options, message, tmp_path):
    with pytest.raises(sm.StableMotionError, match=message):
        sm.read_demos(write_table(tmp_path / "a.csv", f"t,{J}", TIMES, JOINTS), **options)
