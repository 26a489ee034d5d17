"""Arms that are held, slow or badly placed, and clocks that misbehave, on the plain controller."""

import numpy as np
import pinocchio as pin
import pytest
from plants import FlawedArm
from recovery import off
from rig import Rig, every_mode

from stable_motion.control.poses import pose_difference, to_se3
from stable_motion.control.watchdog import Watchdog
from stable_motion.ros.arguments import SIMULATED
from stable_motion.sim.disturbances import Scenario
from stable_motion.sim.violations import exceeded, loads, velocities

ROBOTS = [
    ("g1", "g1_place"),
    ("g1", "g1_raise"),
    ("panda", "panda_place"),
    ("talos", "talos_place"),
]
joint_modes = pytest.mark.parametrize("command", ["joint_position", "joint_velocity"])


def held(rig, seconds):
    """Hold the arm, and return the lead of each command meanwhile."""
    before = len(rig.log)
    rig.hold().run(seconds)
    _, commands, positions = rig.columns()
    return np.abs(commands - positions)[before:].max(axis=1)


@pytest.mark.parametrize(("robot", "model"), ROBOTS)
def test_in_simulation_a_held_arm_is_led_by_the_lead_at_most_and_goes_on(robot, model):
    rig = Rig(model, robot=robot, **SIMULATED)
    FlawedArm(rig, gain=20.0 * rig.dt)  # a position loop of 20/s
    leads = held(rig.start().run(2.0), 3.0)
    assert 0.9 * rig.settings.lead < leads.max() <= rig.settings.lead + 1e-9 <= 0.1 + 1e-9
    rig.obeying, released, where = True, len(rig.log), rig.robot.arm.positions
    rig.run(0.1)
    assert np.abs(rig.robot.arm.positions - where).max() < rig.settings.lead + 0.02
    assert rig.finish().state == "reached"
    assert len(rig.log) > released + 1.0 / rig.dt
    rig.assert_within_limits()


def test_a_sensors_error_does_not_take_the_true_lead_past_its_limit():
    scenario = Scenario(states=[{"noise": 0.001, "bias": 0.002}])
    rig = Rig(scenario=scenario, **SIMULATED).start().run(2.0)
    assert 0.09 < held(rig, 3.0).max() <= 0.1


@pytest.mark.parametrize("noise", [0.0, 0.003])
@every_mode
def test_a_held_arm_stalls_after_a_second_and_loses_its_lead(model, state, command, noise):
    if state == "pose":  # it has no velocities, so only its noise tells it from a frozen one
        noise = 0.3 * noise + 1e-6
    scenario = Scenario(states=[{"noise": noise}])
    rig = Rig(model, scenario, state=state, command=command).start().run(2.0).hold()
    assert rig.run(0.9).controller.status.state == "running"
    assert rig.run(0.4).controller.status.state == "stalled"
    assert "held" in rig.run(1.7).controller.status.reason
    rig.assert_within_limits()
    _, last, positions = rig.log[-1]
    if command == "pose":
        assert np.abs(pose_difference(to_se3(last), rig.robot.tip())).max() < 0.002 + 4 * noise
    elif rig.settings.commands_position:
        assert np.abs(last - positions).max() < 0.002 + 4 * noise
    rig.obeying, sent = True, len(rig.log)
    assert rig.run(2.0).controller.status.state == "stalled"
    assert len(rig.log) == sent
    assert rig.start().finish().state == "reached"


@pytest.mark.parametrize("ending", ["a stop", "silence"])
def test_a_held_arm_loses_its_lead_however_the_run_ends(ending):
    rig = Rig().start().run(2.0).hold().run(0.7)
    where = rig.robot.hand().translation
    if ending == "a stop":
        rig.controller.stop()
    rig.reporting = ending == "a stop"
    assert rig.finish().state == ("stopped" if rig.reporting else "fault")
    rig.assert_within_limits()
    rig.obeying = True
    assert np.linalg.norm(rig.run(2.0).robot.hand().translation - where) < 0.012


@pytest.mark.parametrize("robot", ["g1", "panda"])
def test_an_arm_that_was_held_near_its_goal_is_not_thrown_past_it(robot):
    rig = Rig(f"{robot}_place", robot=robot).start()
    goal = rig.model.goal[:3]
    while np.linalg.norm(way := goal - rig.robot.hand().translation) > 0.02:
        rig.tick()
    rig.hold().run(0.85).obeying, released = True, len(rig.log)
    assert rig.finish().state == "reached"
    assert ((rig.hands(rig.columns()[2][released:]) - goal) @ way / 0.02).max() < 0.012


@pytest.mark.parametrize("model", ["g1_pour", "g1_raise"])
def test_dry_friction_and_coarse_encoders_are_no_fault(model):
    rig = Rig(model)
    rig.robot.arm._model.dof_frictionloss[:4] = 1.5
    observe, joints = rig.controller.sensor.observe, rig.robot.joints
    rig.report = lambda _: observe(rig.now, joints, rig.robot.arm.positions.round(4))
    assert rig.start().finish().state == "reached"


@joint_modes
def test_an_elbow_that_was_pushed_the_wrong_way_round_comes_back(command):
    rig = Rig(command=command, **SIMULATED)
    arm = FlawedArm(rig, top_speed=2.0)
    rig.start().run(1.0).hold()
    ticks = 900 if command == "joint_position" else 400  # a longer drag faults a velocity mode
    wrong = [-0.89, -0.16, -0.94, 2.0, -0.93, -0.68, -0.12]
    for positions in np.linspace(arm.positions, wrong, ticks):
        arm.reset(positions)
        rig.tick()
    rig.obeying, released = True, len(rig.log)
    assert rig.finish().state == "reached", rig.controller.status.reason
    assert rig.columns()[2][released:, 3].max() > 2.05
    assert arm.positions[3] < 1.0


@pytest.mark.parametrize("stopped", [False, True])
def test_a_goal_that_comes_as_the_run_ends_is_not_reported_as_reached_before_it_is(stopped):
    rig = Rig().start().run(1.0)
    while rig.controller.steering:
        rig.tick()
    goal = rig.model.goal - 0.05 * np.eye(7)[1]
    if stopped:
        rig.controller.stop()
    rig.controller.set_goal_pose(rig.now, "pelvis", goal)
    assert rig.finish().state == ("stopped" if stopped else "reached")
    assert np.allclose(rig.robot.hand().translation, goal[:3], atol=0.003) != stopped


@joint_modes
def test_one_blocked_joint_stalls_the_arm(command):
    rig = Rig("g1_raise", command=command)
    arm = FlawedArm(rig)
    rig.start().run(1.5)
    arm.top_speed = np.where(np.arange(7) == 3, 0.0, np.inf)
    assert rig.run(2.0).controller.status.state == "stalled"
    assert "right_elbow_joint has not followed" in rig.controller.status.reason


@joint_modes
@pytest.mark.parametrize("model", ["g1_pour", "g1_raise"])
@pytest.mark.parametrize("flaw", ["lags and droops", "tops out at a fifth", "does a fifth"])
def test_a_poor_arm_keeps_to_the_path_arrives_and_does_not_creep(command, model, flaw):
    ideal, rig = (Rig(model, command=command, rate=100) for _ in range(2))
    FlawedArm(ideal)
    ideal.start().finish()
    usual = ideal.columns()[2]
    flaws = {
        "lags and droops": {"lag": 0.05, "droop": np.array([0.04, 0.01, 0, 0.03, 0, 0.01, 0])},
        "tops out at a fifth": {"top_speed": 0.2 * np.abs(np.diff(usual, axis=0)).max() / rig.dt},
        "does a fifth": {"gain": 0.2 if command == "joint_velocity" else 1.5 * rig.dt},
    }
    FlawedArm(rig, **flaws[flaw])
    assert rig.start().finish().state == "reached"
    assert "lags" in flaw or len(rig.log) > 2 * len(ideal.log)
    rig.assert_within_limits()
    borne = rig.columns()[2][round(1.0 / rig.dt) :]  # the first command lets a drooping arm dip
    assert off(rig.hands(borne[::5]), ideal.hands(usual)).max() < 0.02
    arrived = rig.run(6.0).robot.arm.positions
    rig.dt = 0.05  # nothing is commanded any more, so the minute can pass in longer ticks
    assert np.abs(rig.run(60.0).robot.arm.positions - arrived).max() < 1e-4
    assert np.linalg.norm(np.diff(rig.hands([usual[-1], arrived]), axis=0)) < 0.005


@every_mode
def test_changes_of_goal_and_speed_and_a_stop_keep_within_the_limits(model, state, command):
    limits = {"max_joint_jerk": 60.0, "max_linear_jerk": 30.0, "max_angular_jerk": 100.0}
    rig = Rig(model, state=state, command=command, rate=100, **limits).start().run(1.5)
    controller, goal = rig.controller, rig.model.goal - 0.04 * np.eye(7)[1]
    for controller.speed in (10.0, 0.05, 3.0, 1.0):
        rig.run(0.3)
    if model == "g1_raise":
        controller.set_goal_joints(rig.settings.joints[::-1], goal[::-1])
    else:
        controller.set_goal_pose(rig.now, "pelvis", goal)
    rig.run(0.3).controller.stop()
    assert rig.finish().state == "stopped"
    assert max(load for name, load in loads(rig).items() if "jerk" in name) > 0.3
    rig.assert_within_limits()
    assert rig.run(1.0).start().finish().state == "reached"
    end = rig.robot.arm.positions if model == "g1_raise" else rig.robot.hand().translation
    assert np.allclose(end[:3], goal[:3], atol=0.005)


def test_after_a_late_tick_a_position_starts_from_the_rest_that_the_arm_came_to():
    rig = Rig().start().run(2.0)
    assert np.abs(velocities(rig)[-1]).max() > 0.1
    rig.log[:], rig.now = rig.log[-1:], rig.now + 0.2
    assert rig.finish().state == "reached"
    rig.assert_within_limits()
    assert rig.controller.status.missed_ticks == round(0.2 / rig.dt)


@pytest.mark.parametrize("command", ["joint_velocity", "twist"])
@pytest.mark.parametrize("gap", [0.1, 0.2])
@pytest.mark.parametrize("watched", [False, True])
def test_after_a_late_tick_a_velocity_goes_on_from_what_the_arm_has(command, gap, watched):
    rig = Rig(command=command, watchdog=watched).start().run(2.0)
    watchdog, last = Watchdog(rig.settings.rate), rig.log[-1]
    watchdog.hear(rig.now - rig.dt, last[1])
    for _ in range(round(gap / rig.dt)):
        rig.now += rig.dt
        slowed = watchdog.tick(rig.now) if watched else None
        in_force = last[1] if slowed is None else slowed
    rig.tick()
    assert np.allclose(rig.log[-1][1], in_force)
    assert rig.finish().state == "reached"
    if not watched:
        rig.assert_within_limits()


@joint_modes
def test_a_generator_that_hung_does_not_move_on_by_itself(command):
    rig = Rig(command=command).start().run(2.0)
    rig.now += 3.0
    assert "hung" in rig.finish().reason
    assert rig.controller.status.state == "fault"


@every_mode
def test_time_that_pauses_or_jumps_back_gives_no_oversized_step(model, state, command):
    rig = Rig(model, state=state, command=command).start().run(2.0)
    rig.tick()
    for _ in range(100):
        assert np.array_equal(rig.controller.tick(rig.now - rig.dt), rig.log[-1][1])
    assert rig.run(0.5).controller.status.state == "running"
    rig.now -= 50.0
    assert (rig.finish().state, rig.controller.status.reason) == ("fault", "time jumped back")
    rig.assert_within_limits()


def test_ticks_that_come_too_often_do_not_speed_the_arm_up():
    usual, eager = Rig().start().run(2.0), Rig()
    eager.dt /= 4
    eager.start().run(2.0)
    assert np.allclose(usual.log[-1][1], eager.log[-1][1], atol=0.01)


@pytest.mark.parametrize("command", ["joint_velocity", "joint_position", "pose"])
def test_orientation_stays_in_step_when_the_angular_limit_is_halved(command):
    def poses(**limit):
        rig = Rig("g1_pour", command=command, rate=100, **limit).start()
        assert rig.finish().state == "reached"
        return rig, [rig.robot.hand(q) for q in rig.columns()[2][round(1.5 / rig.dt) :]]

    usual, path = poses(max_angular_speed=0.4)
    slow, slowed = poses(max_angular_speed=0.2)
    assert len(slow.log) > 1.4 * len(usual.log)
    slow.assert_within_limits()
    points = np.array([pose.translation for pose in path])
    for pose in slowed[len(slowed) // 5 :: 10]:
        nearest = path[np.linalg.norm(points - pose.translation, axis=1).argmin()]
        error = pose_difference(pose, nearest).reshape(2, 3)
        assert (np.linalg.norm(error, axis=1) < [0.01, np.radians(4.0)]).all()


@joint_modes
def test_a_singular_start_recovers_at_bounded_speeds(command):
    arm, posture = Rig().robot.kinematics, np.array([-0.6, -0.4, 0.0, 0.0, 0.0, 0.0, 0.0])
    elbows = np.linspace(1.0, 1.8, 801)
    least = [np.linalg.svd(arm.tool(posture + np.eye(7)[3] * e)[1])[1][-1] for e in elbows]
    posture[3] = elbows[np.argmin(least)]
    assert min(least) < 0.005
    hand = arm.tool(posture)[0]
    goal = [*(hand.translation + np.array([-0.03, 0.05, 0.08])), *pin.SE3ToXYZQUAT(hand)[3:]]
    rig = Rig(command=command, goal=goal)
    rig.robot.arm.reset(posture)
    assert rig.start().finish().state == "reached"
    rig.assert_within_limits()


@joint_modes
@pytest.mark.parametrize("model", ["g1_place", "g1_raise"])
def test_a_start_just_outside_a_joint_limit_comes_back(command, model, tmp_path):
    start = Rig(model).robot.arm.positions
    head, tail = Rig().urdf.split('<joint name="right_elbow_joint"')
    tail = tail.replace('upper="2.0944"', f'upper="{start[3] - 0.02}"', 1)
    (tmp_path / "g1.urdf").write_text(f'{head}<joint name="right_elbow_joint"{tail}')
    rig = Rig(model, command=command, urdf=str(tmp_path / "g1.urdf"))
    FlawedArm(rig).reset(start)
    assert start[3] > rig.robot.kinematics.upper[3]
    assert rig.start().finish().state == "reached"
    assert rig.columns()[2][:, 3].max() <= start[3]
    rig.assert_within_limits()


@joint_modes
def test_a_goal_that_moves_out_of_reach_stalls_and_says_why(command):
    rig = Rig(command=command).start().run(3.0)
    for forward in np.linspace(0.0, 0.3, 30):
        rig.controller.set_goal_pose(rig.now, "pelvis", rig.model.goal + forward * np.eye(7)[0])
        rig.run(0.1)
    status = rig.finish()
    assert status.state == "stalled"
    assert "out of reach" in status.reason or "meets its limit" in status.reason
    rig.assert_within_limits()


def test_a_goal_that_would_leave_the_arm_outside_the_box_is_refused_and_the_run_goes_on():
    rig = Rig().start().run(1.0)
    rig.controller.set_goal_pose(rig.now, "pelvis", rig.model.goal + np.eye(7)[2])
    assert "outside the box" in rig.controller.status.reason
    assert rig.finish().state == "reached"
    assert np.allclose(rig.robot.hand().translation, rig.model.goal[:3], atol=0.003)


def test_a_joint_dragged_past_its_limit_is_not_commanded_past_it():
    rig = Rig("g1_raise", **SIMULATED).start().run(1.0).hold()
    start, upper = rig.robot.arm.positions, rig.robot.kinematics.upper
    for positions in np.linspace(start, upper + 0.05, 2500):
        rig.robot.arm.reset(positions)
        rig.tick()
    rig.finish()
    assert -0.06 < (rig.columns()[1] - upper).max() <= 0.0
    assert not [name for name in exceeded(loads(rig)) if name.startswith("joint")]


def test_the_watchdog_stops_within_a_fifth_of_a_second_and_ignores_its_own_echo():
    watchdog, sent = Watchdog(500.0), {}
    for _ in range(2):
        watchdog.hear(1.0, np.array([0.5, -0.2]))
        for now in 1.0 + np.arange(200) * 0.005:
            if (velocity := watchdog.tick(now)) is not None:
                sent[now] = velocity
                watchdog.hear(now, velocity)
        speeds = np.array([velocity[0] for velocity in sent.values()])
        assert 1.03 < min(sent) < min(now for now in sent if not sent[now].any()) < 1.175
        assert np.diff(speeds, prepend=0.5).min() >= -4.0 * 0.005 - 1e-9
        assert (speeds == 0.0).sum() > 10
        assert not watchdog.guarding
    watchdog.hear(5.0, np.ones(2))
    watchdog.hear(5.002, np.zeros(2))
    assert watchdog.tick(5.1) is None
