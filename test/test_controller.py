"""The plain controller on the G1 in MuJoCo."""

import numpy as np
import pinocchio as pin
import pytest
from conftest import trained
from recovery import assert_recovered, off
from rig import Rig, every_mode

import stable_motion as sm
from stable_motion.sim.disturbances import Scenario, read_scenario
from stable_motion.sim.outcome import judge

PUSH = read_scenario("push")


@every_mode
def test_a_pushed_arm_arrives_within_its_limits(model, state, command):
    rig = Rig(model, PUSH, state=state, command=command).start()
    assert rig.finish().state == "reached"
    rig.assert_within_limits()
    poses = [pin.SE3ToXYZQUAT(rig.robot.hand(q)) for q in rig.columns()[2][::5]]
    outcome = judge(rig.settings.model_copy(update={"model": model}), poses)
    assert off(outcome.travelled, np.vstack(outcome.taught)).max() > 0.05
    assert outcome.at_goal


def test_the_command_goes_on_from_a_push_where_a_timed_replay_does_not():
    pushed = Rig(scenario=PUSH).start()
    pushed.finish()
    assert_recovered(*pushed.columns()[1:])

    calm, replay = Rig().start(), Rig(scenario=PUSH)
    calm.finish()
    commands = iter(calm.columns()[1])
    replay.controller.tick = lambda now: next(commands, None)
    replay.began = replay.now
    replay.run(len(calm.log) * calm.dt)
    with pytest.raises(AssertionError, match="the command ignored the push"):
        assert_recovered(*replay.columns()[1:])


def test_it_arrives_through_noise_bias_delay_and_dropouts():
    rig = Rig(scenario=read_scenario("rough")).start()
    assert rig.finish().state == "reached"
    rig.assert_within_limits()


@pytest.mark.parametrize(
    "limit", [{"max_joint_speed": 0.1}, {"max_linear_speed": 0.03}, {"max_angular_speed": 0.1}]
)
def test_limits_slow_the_motion_along_its_path(limit):
    usual, slow = (Rig(command="joint_velocity", **given).start() for given in ({}, limit))
    assert (usual.finish().state, slow.finish().state) == ("reached", "reached")
    assert len(slow.log) > 1.5 * len(usual.log)
    assert off(slow.hands(slow.columns()[2][::10]), usual.hands(usual.columns()[2])).max() < 0.004
    slow.assert_within_limits()


def test_speed_lifts_no_limit():
    rig = Rig(speed=10.0, max_linear_speed=0.1).start()
    assert rig.finish().state == "reached"
    rig.assert_within_limits()
    hand = rig.hands(rig.columns()[1])
    assert 0.085 < np.linalg.norm(np.diff(hand, axis=0), axis=1).max() / rig.dt <= 0.1


def test_a_push_does_not_drag_the_command_out_of_the_workspace():
    floor = 0.04
    push = Scenario(pushes=[{"start": 3.0, "duration": 1.5, "force": [0, 0, -38]}])
    rig, lowest = Rig(scenario=push, workspace=[-1, -1, floor, 1, 1, 1]).start(), np.inf
    drive = rig.controller.drive
    while rig.run(0.02).controller.commanding:
        lowest = min(lowest, drive.hand(drive.position - drive.droop).translation[2])
    assert rig.controller.status.state == "reached"
    assert rig.hands(rig.columns()[2])[:, 2].min() < floor - 0.015
    assert floor - 0.003 < lowest


@pytest.mark.parametrize("command", ["joint_position", "joint_velocity", "pose"])
def test_the_hand_stays_in_the_workspace(command):
    ceiling = 0.215
    free = Rig(command=command).start()
    rig = Rig(command=command, workspace=[-1, -1, -1, 1, 1, ceiling]).start()
    assert (free.finish().state, rig.finish().state) == ("reached", "reached")
    assert free.hands(free.columns()[2])[:, 2].max() > ceiling + 0.005
    assert rig.hands(rig.columns()[2])[:, 2].max() < ceiling + 0.002


@pytest.mark.parametrize(
    ("model", "parameters", "reason"),
    [
        ("g1_place", {"goal": [0.53, -0.1, 0.1]}, "cannot follow"),
        ("g1_place", {"goal": [0.53, -0.1, 0.1], "command": "twist"}, "cannot follow"),
        ("g1_place", {"scale": 100.0}, "millimetres"),
        ("g1_place", {"workspace": [-1, -1, -1, 0.25, 1, 1]}, "The goal .* outside `workspace`"),
        ("g1_place", {"workspace": [-1, -1, -1, 1, 1, 0.12]}, "edge of `workspace`"),
        ("g1_raise", {"goal": [0, -0.5, 0, -1.4, 0, 0, 0]}, "right_elbow_joint meets its limit"),
    ],
)
def test_a_start_that_the_arm_cannot_follow_is_refused(model, parameters, reason):
    rig = Rig(model, **parameters)
    with pytest.raises(sm.StableMotionError, match=reason):
        rig.start()
    assert not rig.run(0.2).log


@pytest.mark.parametrize(
    ("model", "parameters", "message"),
    [
        ("g1_place", {"joints": ["right_elbow"]}, "Did you mean right_elbow_joint"),
        ("g1_place", {"tip_frame": "right_hand"}, "Did you mean right_rubber_hand"),
        ("g1_place", {"tip_frame": "left_rubber_hand"}, "None of `joints` moves"),
        ("g1_place", {"urdf": "", "robot_description": "<robot"}, "not well-formed"),
        ("g1_place", {"base_frame": "torso_link"}, "taught with `base_frame` 'pelvis'"),
        ("g1_place", {"tip_frame": "right_wrist_yaw_link"}, "taught with `tip_frame` 'right_rub"),
        ("g1_place", {"robot": "g1_left", "goal": [0.3, 0.3, 0.1]}, "both `goal` and `tool`"),
        ("g1_place", {"goal": [1, 2]}, "`goal` has 2 numbers"),
        ("g1_place", {"tool": [0] * 7}, "not of length 1"),
        ("g1_reach", {"route": 2}, "routes are 0 to 1"),
        ("g1_place", {"rate": 0}, "`rate` is 0"),
        ("g1_place", {"speed": float("nan")}, "`speed`"),
        ("g1_place", {"max_joint_sped": 0.1}, "`max_joint_sped` is not a known name"),
        ("g1_place", {"state": "pose"}, "twist or pose"),
        ("g1_raise", {"joints": ["right_elbow_joint"]}, "The model moves"),
        ("g1_raise", {"command": "twist"}, "joint-space model needs"),
    ],
)
def test_a_bad_setup_is_refused_with_its_cause(model, parameters, message):
    with pytest.raises(sm.StableMotionError, match=message):
        Rig(model, **parameters)


def test_the_motion_moves_turns_and_scales_with_its_goal():
    usual = Rig(command="twist", state="pose").start()
    turn = pin.exp3(np.array([0.1, 0.0, -0.3]))
    goal = pin.SE3(turn @ usual.controller.task.goal.rotation, np.array([0.31, -0.15, 0.1]))
    placed = Rig(command="twist", state="pose", goal=pin.SE3ToXYZQUAT(goal).tolist(), scale=0.6)
    assert (usual.finish().state, placed.start().finish().state) == ("reached", "reached")
    expected = usual.hands(usual.columns()[2]) - usual.controller.task.goal.translation
    expected = goal.translation + 0.6 * expected @ turn.T
    assert off(placed.hands(placed.columns()[2][::5]), expected).max() < 0.004


def test_a_plane_model_draws_in_the_goal_frame_and_converges_to_that_plane():
    upright = [0.5, 0.5, 0.5, 0.5]
    rig = Rig(
        trained("euclidean"), scale=0.5, goal=[0.3, -0.2, 0.1, *upright], tool=[0, 0, 0, *upright]
    )
    rig.robot.arm.reset(rig.robot.arm.positions + np.eye(7)[0] * 0.15)
    assert abs(rig.robot.hand().translation[0] - 0.3) > 0.015
    assert rig.start().finish().state == "reached"
    assert np.allclose(rig.robot.hand().translation, [0.3, -0.2, 0.1], atol=0.002)
