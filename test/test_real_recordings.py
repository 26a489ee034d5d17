"""Other people's recordings, where they lie beside this checkout."""

import numpy as np
import pytest

import stable_motion as sm


@pytest.mark.parametrize(
    ("raw", "converted", "options"),
    [
        ("kinova_rostopic_echo", "pose_kinova_hammer", {}),
        ("reem/wave.bag", "joint7_reem_wave", {"joints": "arm_right_*"}),
        ("reem/wave_mcap", "joint7_reem_wave", {"joints": "arm_right_*"}),
    ],
)
def test_raw_files_give_the_motions_of_their_converted_sets(recordings, raw, converted, options):
    first = sm.read_demos(recordings.parent / "raw" / raw, **options)
    second = sm.read_demos(recordings / converted)
    assert first.names == second.names
    for ours, theirs in zip(first.times + first.states, second.times + second.states, strict=True):
        assert np.allclose(ours, theirs, rtol=0.0, atol=1e-4)


def test_without_options_the_reem_gives_both_arms_as_both_move(recordings):
    demos = sm.read_demos(recordings.parent / "raw/reem/wave.bag")
    assert demos.names[7:] == sm.read_demos(recordings / "joint7_reem_wave").names
    assert len(demos.names) == 14


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        ("kuka_lbr_ros2/rosbag2_2023_02_01-11_21_54", "Nothing moves"),
        ("ur_rtde", "Nothing moves"),
        ("kuka_lbr_ros2/joint_states.csv", "--rate HZ"),
        ("kuka_lbr_ros2/poses.csv", "--columns x,y,z,qx,qy,qz,qw.*--rate HZ"),
    ],
)
def test_the_other_raw_files_get_their_message(recordings, raw, message):
    with pytest.raises(sm.StableMotionError, match=message):
        sm.read_demos(recordings.parent / "raw" / raw)


def test_the_fragment_among_the_two_roads_is_named(recordings):
    demos = sm.read_demos(recordings / "plane_two_roads")
    assert len(demos) == 13
    assert any("demo_2.csv: a fragment" in note for note in demos.notes)
