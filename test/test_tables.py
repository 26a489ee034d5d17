"""Tables as people and programs really save them."""

import re

import numpy as np
import pytest
from loggers import EPOCH, JOINTS, NAMES, POSE, POSES, TIMES, assert_same, write_table
from scipy.spatial.transform import Rotation

import stable_motion as sm


@pytest.fixture
def table(tmp_path):
    return write_table(tmp_path / "demo.csv", ",".join(["t", *POSE]), TIMES, POSES)


def each_line(change):
    return lambda text: "\n".join(map(change, text.splitlines()))


def european(text):
    return text.replace(",", ";").replace(".", ",")


def quoted(text):
    return each_line(lambda line: '"' + line.replace(";", '","') + '"')(european(text))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize(
    "rewrite",
    [
        european,
        quoted,
        str.upper,
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",", "  "),
        lambda text: text.replace(",", ", "),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", ",\n"),
        lambda text: text.replace("\n", "\n\n,,,,,,,\n"),
        lambda text: 'Gießen, "first time\nrate,50,,,,,,\nmass,2,,,,,,\n\n' + text,
        lambda text: "sep=;\nVersuch 3;;;;;;;\n" + european(text),
        lambda text: "# " + text + "# the end\n",
        lambda text: text.replace("\n", "\ns,m,m,m,-,-,-,-\n", 1),
        lambda text: text.replace("\n", ",a remark\n"),
        lambda text: text + "3.1,0.3,0.0",
        each_line(lambda line: ",".join(line.split(",")[::-1])),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(table, rewrite, encoding):
    table.write_bytes(rewrite(table.read_text()).encode(encoding))
    demos = sm.read_demos(table)
    assert (demos.space, demos.names) == ("pose", POSE)
    assert_same(demos, POSES, atol=1e-12)


def with_row(row):
    return lambda lines: [*lines[:4], row, *lines[4:]]


@pytest.mark.parametrize("row", ["0.05,1,nan,1,0,0,0,1", "0.05,1,,1,0,0,0,1", "0.05,1,1,1,0,0,0,0"])
def test_a_row_with_a_lost_value_is_left_out(table, row):
    table.write_text("\n".join(with_row(row)(table.read_text().splitlines())))
    demos = sm.read_demos(table)
    assert_same(demos, POSES)
    assert "Left out 1 rows with missing values." in demos.notes


@pytest.mark.parametrize(
    ("rewrite", "message"),
    [
        (with_row("0.05,1,1 cm,1,0,0,0,1"), "line 5: column 'y' holds '1 cm'"),
        (
            lambda lines: [re.sub(r"^([\d.]+),([^,]+)", r"\1,(\2)", x) for x in lines],
            "line 2: column 'x'",
        ),
        (with_row("0.05,1,1,1,0,0,0,1,9"), "line 5 has more values"),
        (lambda lines: [line.replace(".", ",") for line in lines], "decimal commas"),
        (lambda lines: lines[1:], "no header.*--columns t,x,y,z,qx,qy,qz,qw"),
        (lambda lines: lines[:1], "no table of numbers"),
        (lambda lines: lines[:3], "2 samples"),
        (lambda lines: [], "no table of numbers"),
        (lambda lines: [lines[0].replace("qw", "x"), *lines[1:]], "two columns named 'x'"),
        (lambda lines: [line.rpartition(",")[0] for line in lines], "needs qx, qy, qz and qw"),
        (lambda lines: [lines[0], *(f"{t},1,1,1,0,0,0,1" for t in range(50))], "Nothing moves"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(table, rewrite, message):
    table.write_text("\n".join(rewrite(table.read_text().splitlines())))
    with pytest.raises(sm.StableMotionError, match=message) as refusal:
        sm.read_demos(table)
    assert table.name in str(refusal.value)


def test_rostopics_joint_states_may_come_from_two_publishers_in_any_order(tmp_path):
    fields = [f"field.{part}{i}" for part in ("name", "position", "velocity") for i in range(4)]
    lines = [",".join(["%time,field.header.seq,field.header.stamp,field.header.frame_id", *fields])]
    for count, (time, row) in enumerate(zip(TIMES, JOINTS, strict=True)):
        order, stamp = np.roll(range(4), count), round(1e9 * (EPOCH + time))
        cells = [*np.array(NAMES)[order], *row[order], *[0.0] * 4]
        lines.append(",".join(map(str, [stamp + 10**6, count, stamp, "", *cells])))
        lines.append(f"{stamp + 10**6},{count},{stamp},,finger_joint,0.04")
    (tmp_path / "echo.txt").write_text("\n".join(lines))
    demos = sm.read_demos(tmp_path)
    assert demos.names == NAMES
    assert_same(demos, JOINTS)
    assert "Left the gripper out of the motion: finger_joint." in demos.notes


def test_a_plotjuggler_export_gives_each_of_its_topics(tmp_path):
    turns = [f"/ee/pose/orientation/{part}" for part in (*"xyzw", "roll", "pitch", "yaw")]
    pose = ["/ee/header/stamp", *(f"/ee/pose/position/{axis}" for axis in "xyz"), *turns]
    joints = [f"/joint_states/{name}/{part}" for part in ("position", "effort") for name in NAMES]
    rows = np.full((300, 21), np.nan)
    rows[::2, 1:12] = np.column_stack([EPOCH + TIMES, POSES, POSES[:, :3]])
    rows[1::2, 12:] = np.column_stack([EPOCH + TIMES, JOINTS, -JOINTS])
    rows[:, 0] = 1.3 * np.linspace(0.0, 3.0, 300)
    header = ",".join(["__time", *pose, "/joint_states/header/stamp", *joints])
    path = write_table(tmp_path / "export.csv", header, rows)
    with pytest.raises(sm.StableMotionError, match=r"--topic /ee for .* --topic /joint_states for"):
        sm.read_demos(path)
    assert_same(sm.read_demos(path, topic="ee"), POSES)
    assert_same(demos := sm.read_demos(path, topic="/joint_states"), JOINTS)
    assert demos.names == NAMES


def test_an_rtde_log_gives_what_was_measured(tmp_path):
    vectors = ("target_q", "actual_q", "actual_qd", "actual_TCP_pose", "target_TCP_pose")
    header = ",".join(["timestamp", *(f"{v}_{i}" for v in vectors for i in range(6)), "robot_mode"])
    joints = np.hstack([JOINTS, -JOINTS[:, :2]])
    tool = np.hstack([POSES[:, :3], Rotation.from_quat(POSES[:, 3:]).as_rotvec()])
    columns = 4029.0 + TIMES, joints + 0.1, joints, -joints, tool, tool + 0.1, 0 * TIMES + 7
    path = write_table(tmp_path / "robot_data.csv", header, *columns, sep=" ")
    with pytest.raises(sm.StableMotionError, match=r"--space pose for .* --space joints for"):
        sm.read_demos(path)
    assert_same(sm.read_demos(path, "pose"), POSES)
    assert_same(demos := sm.read_demos(path, "joints"), joints)
    assert demos.names[::5] == ("shoulder_pan_joint", "wrist_3_joint")


def test_times_of_day_are_a_clock(table):
    lines = table.read_text().splitlines()
    stamps = [f"2026-03-01 09:{59 + int(t >= 2):02}:{(58 + t) % 60:09.6f}" for t in TIMES]
    rows = [
        f"{stamp},{line.partition(',')[2]}" for stamp, line in zip(stamps, lines[1:], strict=True)
    ]
    table.write_text("\n".join([lines[0], *rows]).replace("09:60", "10:00"))
    assert_same(sm.read_demos(table), POSES)
