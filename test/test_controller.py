"""The plain controller on the G1 in MuJoCo."""

import numpy as np
import pinocchio as pin
import pytest
from conftest import trained
from recovery import assert_recovered, off
from rig import Rig

import stable_motion as sm
from stable_motion.control.poses import pose_difference, to_se3
from stable_motion.sim.disturbances import Scenario, read_scenario
from stable_motion.sim.outcome import judge

PUSH = read_scenario("push")
MODES = [
    ("g1_place", "joint_states", "joint_position"),
    ("g1_place", "joint_states", "joint_velocity"),
    ("g1_place", "joint_states", "twist"),
    ("g1_place", "joint_states", "pose"),
    ("g1_place", "pose", "twist"),
    ("g1_place", "pose", "pose"),
    ("g1_pour", "joint_states", "joint_position"),
    ("g1_pour", "pose", "twist"),
    ("g1_raise", "joint_states", "joint_position"),
    ("g1_raise", "joint_states", "joint_velocity"),
]
every_mode = pytest.mark.parametrize(("model", "state", "command"), MODES)


def velocities(rig):
    """The commanded velocities, from rest."""
    commands = rig.columns()[1]
    if rig.settings.command == "pose":
        poses = [to_se3(pose) for pose in commands]
        commands = np.cumsum(
            [pose_difference(*pair) for pair in zip(poses[1:], poses, strict=False)], 0
        )
        commands = np.vstack([np.zeros(6), commands])
    if rig.settings.commands_position:
        commands = np.diff(commands, axis=0) / rig.dt
    return np.vstack([0.0 * commands[0], commands])


def assert_within_limits(rig):
    limits, speeds = rig.settings, velocities(rig)
    accelerations = np.diff(speeds, axis=0) / rig.dt
    slack = 1.0 + 1e-6
    if limits.commands_joints:
        assert np.abs(speeds).max() <= limits.max_joint_speed * slack
        assert np.abs(accelerations).max() <= limits.max_joint_acceleration * slack
    else:
        linear, angular = np.linalg.norm(speeds.reshape(-1, 2, 3), axis=2).max(axis=0)
        assert linear <= limits.max_linear_speed * slack
        assert angular <= limits.max_angular_speed * slack
        linear, angular = np.linalg.norm(accelerations.reshape(-1, 2, 3), axis=2).max(axis=0)
        assert linear <= limits.max_linear_acceleration * slack
        assert angular <= limits.max_angular_acceleration * slack
    assert np.allclose(speeds[-10:], 0.0, atol=1e-9)


@every_mode
def test_a_pushed_arm_arrives_within_its_limits(model, state, command):
    rig = Rig(model, PUSH, state=state, command=command).start()
    assert rig.finish().state == "reached"
    assert_within_limits(rig)
    poses = [pin.SE3ToXYZQUAT(rig.robot.kinematics.tool(q)[0]) for q in rig.columns()[2][::5]]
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
    assert_within_limits(rig)


@pytest.mark.parametrize(
    "limit", [{"max_joint_speed": 0.1}, {"max_linear_speed": 0.03}, {"max_angular_speed": 0.1}]
)
def test_limits_slow_the_motion_along_its_path(limit):
    usual, slow = (Rig(command="joint_velocity", **given).start() for given in ({}, limit))
    assert (usual.finish().state, slow.finish().state) == ("reached", "reached")
    assert len(slow.log) > 1.5 * len(usual.log)
    assert off(slow.hands(slow.columns()[2][::10]), usual.hands(usual.columns()[2])).max() < 0.004
    assert_within_limits(slow)


def test_speed_lifts_no_limit():
    rig = Rig(speed=10.0, max_linear_speed=0.1).start()
    assert rig.finish().state == "reached"
    assert_within_limits(rig)
    hand = rig.hands(rig.columns()[1])
    assert 0.09 < np.linalg.norm(np.diff(hand, axis=0), axis=1).max() / rig.dt < 0.103


def test_nothing_is_commanded_before_a_start_and_a_full_fresh_state():
    rig = Rig()
    controller, joints = rig.controller, rig.settings.joints
    controller.sensor.observe(rig.now, joints[:-1], rig.robot.arm.positions[:-1])
    assert controller.tick(rig.now) is None
    assert controller.status.state == "waiting"
    with pytest.raises(sm.StableMotionError, match=f"joint_states yet for {joints[-1]}"):
        controller.start(rig.now)
    assert rig.run(1.0).controller.status.state == "ready"
    with pytest.raises(sm.StableMotionError, match="stale"):
        controller.start(rig.now + 0.2)
    assert not rig.log


def test_the_first_command_is_the_measured_state_and_a_resumed_one_is_continuous():
    rig = Rig().start().run(1.5)
    assert np.array_equal(*rig.log[0][1:])
    rig.controller.stop()
    assert rig.finish().state == "stopped"
    rig.run(0.5).start()
    assert rig.finish().state == "reached"
    assert rig.controller.status.run == 2
    assert_within_limits(rig)


@pytest.mark.parametrize("command", ["joint_velocity", "twist"])
def test_a_restart_after_a_fault_cannot_cut_the_stop_short(command):
    rig = Rig(command=command).start().run(2.0)
    rig.reporting = False
    assert rig.run(0.11).controller.status.state == "fault"
    rig.reporting = True
    with pytest.raises(sm.StableMotionError, match="still braking"):
        rig.start()
    assert rig.run(1.5).start().finish().state == "reached"
    assert_within_limits(rig)


def test_a_restart_after_the_arm_was_moved_begins_where_it_is():
    rig = Rig().start().run(1.5)
    rig.controller.stop()
    rig.finish()
    rig.robot.arm.reset(rig.robot.arm.positions + 0.03)
    rig.obeying = False
    rig.log.clear()
    rig.start().run(0.1)
    assert np.array_equal(*rig.log[0][1:])


def test_a_state_from_before_the_clock_jumped_back_is_not_fresh():
    rig = Rig().run(0.1)
    rig.reporting, rig.now = False, rig.now - 50.0
    with pytest.raises(sm.StableMotionError, match="no state"):
        rig.start()


def test_a_turned_waist_is_not_taken_for_a_straight_one():
    rig = Rig()
    rig.controller.sensor.observe(rig.now, ["left_knee_joint", "waist_yaw_joint"], [1.0, 0.5])
    with pytest.raises(sm.StableMotionError, match="waist_yaw_joint away from 0"):
        rig.start()
    rig.controller.sensor.observe(rig.now, ["waist_yaw_joint"], [0.0])
    assert rig.start().controller.status.state == "running"


def test_noise_does_not_hide_that_the_arm_is_held():
    rig = Rig(scenario=Scenario(states=[{"noise": 0.005}])).start().run(1.5)
    rig.obeying = False
    assert rig.finish(within=10.0).state == "stalled"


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


@every_mode
def test_a_stale_state_brakes_and_stays_stopped(model, state, command):
    rig = Rig(model, state=state, command=command, autostart=True).run(2.0)
    assert np.abs(velocities(rig)[-1]).max() > 0.02
    rig.reporting = False
    assert rig.run(0.12).controller.status.state == "fault"
    assert "stale" in rig.finish(within=0.5).reason
    assert_within_limits(rig)
    rig.reporting, sent = True, len(rig.log)
    assert rig.run(1.0).controller.status.state == "fault"
    assert len(rig.log) == sent


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda names, q, now: (names, q * np.nan, now), "no usable number"),
        (lambda names, q, now: (names, q, now - 1.0), "old stamps"),
        (lambda names, q, now: (names[1:], q[1:], now), "for right_shoulder_pitch_joint"),
    ],
)
def test_unusable_states_are_a_fault(spoil, reason):
    rig = Rig().start().run(1.0)
    rig.reporting = False
    for _ in range(100):
        rig.controller.sensor.observe(
            rig.now, *spoil(rig.robot.joints, rig.robot.arm.positions, rig.now)
        )
        rig.tick()
    assert rig.controller.status.state == "fault"
    assert reason in rig.controller.status.reason
    assert_within_limits(rig)


def test_a_held_arm_is_led_by_a_bounded_amount_and_then_reported():
    rig = Rig().start().run(1.5)
    rig.obeying = False
    assert rig.finish().state == "stalled"
    _, commands, positions = rig.columns()
    assert 0.09 < np.abs(commands - positions)[-1000:].max() <= rig.settings.lead + 1e-9


def test_a_late_tick_takes_no_large_step_and_is_counted():
    rig = Rig().start().run(2.0)
    rig.now += 0.2
    rig.tick()
    assert np.abs(rig.log[-1][1] - rig.log[-2][1]).max() <= 2 * rig.dt * 0.5 + 1e-9
    assert rig.controller.status.missed_ticks == round(0.2 / rig.dt)


def test_a_joint_dragged_to_its_limit_is_not_commanded_past_it():
    rig = Rig("g1_raise").start().run(1.0)
    rig.obeying, upper = False, rig.robot.kinematics.upper
    rig.robot.arm.reset(upper + 0.3)
    rig.finish()
    assert -0.05 < (rig.columns()[1] - upper).max() <= 0.0
    assert_within_limits(rig)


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
        ("g1_place", {"goal": [0.7, -0.1, 0.1]}, "cannot follow"),
        ("g1_place", {"goal": [0.7, -0.1, 0.1], "command": "twist"}, "cannot follow"),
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
        ("g1_place", {"base_frame": "right_elbow_link"}, "is moved by"),
        ("g1_place", {"urdf": "", "robot_description": "<robot"}, "not well-formed"),
        ("g1_place", {"base_frame": "torso_link"}, "taught with `base_frame` 'pelvis'"),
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


def test_commands_follow_the_order_of_joints_whatever_the_order_of_states():
    rig = Rig("g1_raise")
    joints, q = rig.settings.joints, rig.robot.arm.positions
    backwards = rig.settings.model_copy(update={"joints": joints[::-1]})
    twin = type(rig.controller)(rig.model, backwards, rig.urdf)
    for step in range(200):
        now = 1.0 + step * rig.dt
        for controller in (rig.controller, twin):
            controller.sensor.observe(now, ["other", *joints[3:]], [9.0, *q[3:]])
            controller.sensor.observe(now, joints[:3], q[:3])
            if not step:
                controller.start(now)
        first, second = rig.controller.tick(now), twin.tick(now)
    assert np.abs(first - q).max() > 0.01
    assert np.allclose(first, second[::-1])
