import numpy as np
import pinocchio as pin
import pytest
from rig import MODES, Rig

import stable_motion as sm
from stable_motion.arrays import norm
from stable_motion.control.poses import parse_pose, to_se3
from stable_motion.sim.disturbances import Scenario

POURS = [("g1_pour", state, command) for model, state, command in MODES if model == "g1_place"]
in_every_mode = pytest.mark.parametrize(
    ("model", "state", "command"), [*POURS, *(mode for mode in MODES if mode[0] == "g1_raise")]
)


def shifted(rig, *offset):
    return rig.model.goal + np.pad(offset, (0, 7 - len(offset)))


def near_its_goal(rig):
    rig.start().run(1.0)
    while rig.controller.status.distance > 0.01:
        rig.run(0.02)
    return rig


@in_every_mode
def test_a_goal_streamed_at_5_cm_a_second_is_tracked_within_5_mm(model, state, command):
    rig = near_its_goal(Rig(model, state=state, command=command, rate=150))

    def circle(time):
        return shifted(rig, 0.0, 0.04 * (np.cos(1.25 * time) - 1.0), 0.04 * np.sin(1.25 * time))

    seen = rig.stream(circle, 5.0)
    goals = np.array([circle(index / 50)[: seen.shape[1]] for index in range(len(seen))])
    assert rig.controller.status.reason == "following a goal that moves"
    assert np.ptp(seen[:, 1]) > 0.07
    assert norm(seen - goals)[100:].max() < 0.005
    assert rig.finish().state == "reached"
    rig.assert_within_limits()


@in_every_mode
def test_a_goal_that_jumps_is_not_overshot(model, state, command):
    rig = near_its_goal(Rig(model, state=state, command=command, rate=150))
    goal = shifted(rig, 0.0, -0.1)
    seen = rig.stream(lambda _: goal, 2.5)
    assert rig.finish().state == "reached"
    assert -0.002 < (goal[1] - seen[:, 1]).max() < 0.002
    rig.assert_within_limits()


@pytest.mark.parametrize("offset", [(0.03, -0.08, 0.0), (0.0, 0.0, 0.06), (0.0, -0.05, -0.05)])
def test_the_hand_keeps_moving_and_keeps_to_the_taught_path_about_the_new_goal(offset):
    rig = Rig("g1_pour", rate=150).start().run(2.0)
    seen = rig.stream(lambda _: shifted(rig, *offset), 2.5, rate=10)
    assert norm(np.diff(seen, axis=0)).min() / 0.1 > 0.015
    taught = np.vstack(rig.model.taught_paths)[:, :3] + rig.model.goal[:3] + offset
    assert max(norm(taught - point).min() for point in seen[15:]) < 0.012


def test_a_goal_that_turns_takes_the_motion_with_it():
    rig = Rig("g1_pour", state="pose", command="pose", rate=150).start().run(3.0)
    goal = to_se3(rig.model.goal)
    goal.rotation = pin.exp3(np.array([0.0, 0.0, -0.4])) @ goal.rotation
    rig.controller.set_goal_pose(rig.now, "pelvis", pin.SE3ToXYZQUAT(goal))
    values = [rig.run(0.2).controller.status.lyapunov for _ in range(10)]
    assert (np.diff(values) < 0.0).all()
    assert rig.finish().state == "reached"
    assert rig.robot.hand().isApprox(goal, 0.005)


def test_a_noisy_goal_that_stands_still_is_reached():
    rig, random = near_its_goal(Rig("g1_pour", rate=150)), np.random.default_rng(0)
    rig.stream(lambda _: shifted(rig, *random.normal(0.0, 0.0005, 3)), 4.0, rate=30)
    assert rig.controller.status.state == "reached"


@pytest.mark.parametrize("command", ["joint_position", "joint_velocity", "twist"])
def test_the_flower_goes_into_the_moving_vase_and_stays_within_5_mm(command):
    noisy = Scenario(states=[{"noise": 0.0005}])
    rig = Rig("g1_insert", noisy, robot="g1_vase", command=command, rate=150).start()
    assert rig.finish().state == "reached"
    tree, held = rig.robot.kinematics.tree, parse_pose(rig.settings.goal, "goal")
    joints = [dict(zip(rig.robot.reported, each, strict=True)) for each in rig.postures[::15]]
    vases = np.array(
        [(tree.pose("pelvis", "left_rubber_hand", q) * held).translation for q in joints]
    )
    errors = rig.hands(rig.columns()[2][::15]) - vases
    assert norm(np.diff(vases[80:], axis=0)).max() / 0.1 > 0.05
    assert norm(errors[80:]).max() < 0.005
    entering = (errors[:, 2] < 0.03) & (np.arange(len(errors)) > errors[:, 2].argmax())
    assert norm(errors[entering, :2]).max() < 0.015  # from above, within the vase's mouth
    assert not rig.contacts()[0]
    rig.assert_within_limits()


def test_an_attached_goal_needs_its_frames_joints():
    rig = Rig("g1_insert", robot="g1_vase").start().run(2.0)
    observe, joints = rig.controller.sensor.observe, rig.robot.joints
    rig.report = lambda _: observe(rig.now, joints, rig.robot.arm.positions)
    status = rig.finish()
    assert (status.state, "left_elbow_joint" in status.reason) == ("fault", True)
    rig.assert_within_limits()
    with pytest.raises(sm.StableMotionError, match="no fresh state"):
        rig.start()


def test_a_jump_of_the_goals_frame_is_a_fault():
    rig = Rig("g1_insert", robot="g1_vase").start().run(2.0)
    true = rig.robot.reported_state
    rig.robot.reported_state = lambda: (true()[0] + 0.3 * np.eye(14)[7], true()[1])
    status = rig.finish()
    assert (status.state, status.reason) == ("fault", "`goal_frame` left_rubber_hand jumps")


def test_a_goal_that_is_sent_stays_attached():
    rig = Rig("g1_insert", robot="g1_vase").start().run(1.0)
    higher = np.add(rig.controller.status.goal, 0.02 * np.eye(7)[2])
    rig.controller.set_goal_pose(rig.now, "pelvis", higher)
    assert np.allclose(rig.controller.status.goal, higher, atol=0.001)
    assert rig.run(1.5).controller.status.goal[2] > higher[2] + 0.03


@pytest.mark.parametrize(
    ("model", "frame", "message"),
    [
        ("g1_place", "right_elbow_link", "make it `base_frame`"),
        ("g1_place", "vase", "Unknown frame"),
        ("g1_raise", "torso_link", "has no frame"),
    ],
)
def test_a_goal_frame_that_cannot_work_is_refused(model, frame, message):
    with pytest.raises(sm.StableMotionError, match=message):
        Rig(model, goal_frame=frame)


def test_a_goal_that_comes_between_a_start_and_its_first_command_is_taken():
    rig = Rig("g1_reach", rate=100).start()
    goal = pin.SE3ToXYZQUAT(rig.robot.hand())
    goal[:3] = rig.model.goal - 0.03
    rig.controller.set_goal_pose(rig.now, "pelvis", goal)
    assert rig.finish().state == "reached"
    assert rig.robot.hand().isApprox(to_se3(goal), 0.005)
