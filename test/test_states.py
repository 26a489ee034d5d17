"""Starts, stops and bad states, on the plain controller."""

import re

import numpy as np
import pinocchio as pin
import pytest
from rig import Rig, every_mode

import stable_motion as sm
from stable_motion.control.poses import pose_difference, to_se3
from stable_motion.sim.disturbances import Scenario
from stable_motion.sim.violations import velocities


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
    rig.assert_within_limits()


@pytest.mark.parametrize("command", ["joint_velocity", "twist"])
def test_a_restart_after_a_fault_cannot_cut_the_stop_short(command):
    rig = Rig(command=command).start().run(2.0)
    rig.reporting = False
    assert rig.run(0.11).controller.status.state == "fault"
    rig.reporting = True
    with pytest.raises(sm.StableMotionError, match="still braking"):
        rig.start()
    assert rig.run(1.5).start().finish().state == "reached"
    rig.assert_within_limits()


def test_a_state_from_before_the_clock_jumped_back_is_not_fresh():
    rig = Rig().run(0.1)
    rig.reporting, rig.now = False, rig.now - 50.0
    with pytest.raises(sm.StableMotionError, match="no state"):
        rig.start()


@every_mode
def test_a_stale_state_brakes_and_stays_stopped(model, state, command):
    rig = Rig(model, state=state, command=command, autostart=True).run(2.0)
    assert np.abs(velocities(rig)[-1]).max() > 0.02
    rig.reporting = False
    assert rig.run(0.12).controller.status.state == "fault"
    assert "stale" in rig.finish(within=0.5).reason
    rig.assert_within_limits()
    rig.reporting, sent = True, len(rig.log)
    assert rig.run(1.0).controller.status.state == "fault"
    assert len(rig.log) == sent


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


@pytest.mark.parametrize("command", ["joint_position", "joint_trajectory", "pose"])
def test_a_restart_after_the_arm_was_moved_begins_where_it_is(command):
    rig = Rig(command=command, tool=[0.03, 0.0, 0.02]).start().run(1.5)
    rig.controller.stop()
    rig.finish()
    rig.hold().robot.arm.reset(rig.robot.arm.positions + 0.05)
    rig.log.clear()
    first = rig.run(0.2).start().run(0.1).log[0][1]
    if command == "pose":  # of the tip: the robot's controller knows nothing of the tool
        assert np.allclose(pose_difference(to_se3(first), rig.robot.tip()), 0.0, atol=1e-9)
    else:
        assert np.array_equal(first, rig.robot.arm.positions)


@pytest.mark.parametrize(
    ("model", "joint", "reason"),
    [("g1_place", 4, "degrees about the model's"), ("g1_raise", 4, "at right_wrist_roll_joint")],
)
def test_a_start_outside_the_audited_box_is_refused(model, joint, reason):
    rig = Rig(model)
    rig.robot.arm.reset(rig.robot.arm.positions + np.eye(7)[joint] * 1.2)
    with pytest.raises(sm.StableMotionError, match=f"outside the box .*{reason}"):
        rig.start()
    assert not rig.run(0.2).log


@every_mode
@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"nan": True, "duration": 0.011}, "no usable number|holds NaN"),
        ({"bias": 0.15}, "jumps by"),
        ({"freeze": True}, "repeats unchanged"),
        ({"delay": 0.3}, "stale"),
    ],
)
def test_a_bad_state_brakes_and_stays_stopped(model, state, command, fault, reason):
    scenario = Scenario(states=[{"start": 2.0, "duration": 1.0} | fault])
    rig = Rig(model, scenario, state=state, command=command, autostart=True, rate=100)
    rig.began = rig.now
    status = rig.run(3.8).controller.status
    assert (status.state, rig.controller.commanding) == ("fault", False)
    assert re.search(reason, status.reason)
    assert np.abs(velocities(rig)[round(1.9 / rig.dt)]).max() > 0.02
    rig.assert_within_limits()
    sent = len(rig.log)
    assert rig.run(1.5).controller.status.state == "fault"
    assert len(rig.log) == sent


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda names, q, now: (names, q, now - 1.0), "old stamps"),
        (lambda names, q, now: (names[1:], q[1:], now), "for right_shoulder_pitch_joint"),
        (lambda names, q, now: ([n.replace("right", "left") for n in names], q, now), "stale"),
    ],
)
def test_states_that_keep_coming_but_do_not_tell_are_a_fault(spoil, reason):
    rig = Rig().start().run(1.0)
    rig.reporting = False
    for _ in range(150):
        state = spoil(rig.robot.joints, rig.robot.arm.positions, rig.now)
        rig.controller.sensor.observe(rig.now, *state)
        rig.tick()
    assert rig.controller.status.state == "fault"
    assert reason in rig.controller.status.reason
    rig.assert_within_limits()


@pytest.mark.parametrize("velocity", [0.0, np.nan])
def test_one_frozen_joint_is_named_whatever_velocities_the_driver_makes_up(velocity):
    rig = Rig("g1_raise", command="joint_velocity")
    seen = rig.robot.arm.positions

    def report(time):
        live = (np.arange(7) != 3) | (time < 1.5)
        seen[live] = rig.robot.arm.positions[live]
        rig.controller.sensor.observe(rig.now, rig.robot.joints, seen, 0.0, [velocity] * 7)

    rig.report = report
    rig.start().run(2.1)
    assert "repeats unchanged for right_elbow_joint" in rig.controller.status.reason


def test_shuffled_states_among_others_and_with_nan_velocities_give_the_same_commands():
    plain, shuffled, random = Rig(), Rig(), np.random.default_rng(0)

    def report(_):
        names = np.array([*shuffled.robot.joints, "left_elbow_joint", "finger"])
        positions, order = np.append(shuffled.robot.arm.positions, [1, 2]), random.permutation(9)
        for part in np.split(order, [4]):
            state = names[part].tolist(), positions[part], shuffled.now, [np.nan] * len(part)
            shuffled.controller.sensor.observe(shuffled.now, *state)

    shuffled.report = report
    assert plain.start().finish().state == shuffled.start().finish().state == "reached"
    assert np.array_equal(plain.columns()[1], shuffled.columns()[1])


def test_a_turned_waist_is_taken_into_account_and_must_stay_fresh():
    late = Rig().run(0.1)
    assert "taking waist_pitch_joint, waist_roll" in late.controller.status.reason
    late.start().run(1.0).controller.sensor.observe(late.now, ["waist_yaw_joint"], [0.6])
    assert "jumps by 0.60 at waist_yaw_joint" in late.finish().reason

    rig, waist = Rig(), {"waist_yaw_joint": 0.15, "waist_pitch_joint": -0.05}
    observe, report = rig.controller.sensor.observe, rig.report
    rig.report = lambda time: (observe(rig.now, [*waist], [*waist.values()]), report(time))
    assert rig.start().finish().state == "reached"
    joints = waist | dict(zip(rig.robot.joints, rig.robot.arm.positions, strict=True))
    hand = rig.robot.kinematics.tree.pose("pelvis", "right_rubber_hand", joints)
    assert np.allclose(hand.translation, rig.model.goal[:3], atol=0.003)
    rig.report = report
    with pytest.raises(sm.StableMotionError, match=r"stale.*waist_pitch_joint"):
        rig.run(0.2).start()


@pytest.mark.parametrize(
    ("frame", "reason"),
    [("", "frame ''"), ("map", "frame 'map'"), ("left_elbow_link", "moves with left_elbow_joint")],
)
def test_a_pose_in_an_unknown_frame_is_refused_by_name(frame, reason):
    rig = Rig(state="pose", command="twist").run(0.02)
    controller, goal = rig.controller, rig.controller.task.goal.copy()
    controller.set_goal_pose(rig.now, frame, np.array([0.3, -0.1, 0.1, 0, 0, 0, 1.0]))
    assert "goal refused" in controller.status.reason
    assert reason in controller.status.reason
    assert controller.task.goal.isApprox(goal)
    controller.sensor.observe(rig.now, frame, pin.SE3ToXYZQUAT(rig.robot.tip()))
    with pytest.raises(sm.StableMotionError, match=f"ee_pose is in .*{reason}"):
        rig.start()


def test_a_state_in_another_frame_of_the_urdf_is_transformed():
    rig = Rig(state="pose", command="twist", base_frame="torso_link", goal=[0.3, -0.1, 0.1])
    camera = rig.robot.kinematics.tree.pose("torso_link", "d435_link", {})
    seen = pin.SE3ToXYZQUAT(camera.actInv(rig.robot.tip()))
    rig.controller.sensor.observe(rig.now, "d435_link", seen)
    assert not camera.isIdentity(0.1)
    assert rig.controller.sensor.value.isApprox(rig.robot.tip())


@pytest.mark.parametrize("frame", ["d435_link", "left_rubber_hand", "right_elbow_link"])
def test_a_goal_in_another_frame_of_the_urdf_is_transformed(frame):
    rig = Rig().run(0.02)
    tree, goal = rig.robot.kinematics.tree, to_se3(rig.model.goal + np.eye(7)[1] * -0.04)
    joints = {name: 0.3 * ("left" in name) for name in tree.joints}
    joints |= dict(zip(rig.robot.joints, rig.robot.arm.positions, strict=True))
    rig.controller.sensor.observe(rig.now, [*joints], [*joints.values()])
    seen = tree.pose("pelvis", frame, joints).actInv(goal)
    rig.controller.set_goal_pose(rig.now, frame, pin.SE3ToXYZQUAT(seen))
    observe, report = rig.controller.sensor.observe, rig.report
    waist = [name for name in joints if "waist" in name]
    rig.report = lambda time: (report(time), observe(rig.now, waist, [0.0] * 3))
    assert rig.start().finish().state == "reached"
    assert np.allclose(pose_difference(goal, rig.robot.hand()), 0.0, atol=0.003)


def test_a_state_that_belies_its_own_speeds_is_frozen_even_under_a_command_that_hardly_moves():
    rig = Rig(speed=0.05, hold_timeout=10.0).start().run(1.5)
    observe, positions, began = rig.controller.sensor.observe, rig.robot.arm.positions, rig.now
    rig.report = lambda _: observe(rig.now, rig.robot.joints, positions, 0.0, [0.6] * 7)
    while rig.run(0.01).controller.steering:
        assert rig.now < began + 0.2
    assert "repeats unchanged" in rig.controller.status.reason
