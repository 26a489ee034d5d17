import numpy as np
import pytest
from conftest import trained
from rig import Rig
from urdfs import GANTRY, TURNTABLE, gantry_file

import stable_motion as sm
from stable_motion.control.controller import Controller
from stable_motion.control.kinematics import Arm
from stable_motion.control.poses import pose_difference
from stable_motion.control.settings import Settings
from stable_motion.sim.disturbances import Scenario


@pytest.mark.parametrize(
    "base", ["pelvis", "torso_link", "right_hip_roll_link", "d435_link", "right_elbow_link"]
)
def test_the_jacobian_is_the_derivative_of_the_pose_in_any_base(base):
    rig = Rig()
    changes = {"base_frame": base, "joints": rig.settings.joints[::-1], "tool": (0.1, 0.0, 0.05)}
    arm = Arm(rig.urdf, rig.settings.model_copy(update=changes))
    q = np.random.default_rng(0).uniform(arm.lower, arm.upper)
    pose, jacobian = arm.tool(q)
    slopes = [pose_difference(arm.tool(q + step)[0], pose) / 1e-7 for step in 1e-7 * np.eye(7)]
    assert np.allclose(np.transpose(slopes), jacobian, atol=1e-5)


def test_mujoco_and_pinocchio_agree_on_the_hand():
    robot = Rig().robot
    hand = robot.arm._data.body("right_rubber_hand").xpos
    assert np.allclose(hand, robot.hand().translation, atol=1e-6)


def test_the_simulated_arm_droops_and_its_torque_is_limited():
    arm = Rig().robot.arm
    arm.target = start = arm.positions
    arm.step(2000)
    assert 0.02 < np.abs(arm.positions - start).max() < 0.1
    arm.target = start + 1.0
    arm.step()
    assert np.allclose(arm._data.qfrc_actuator, [25, 25, 25, 25, 25, 5, 5])


def wrap(angles):
    return (angles + np.pi) % (2 * np.pi) - np.pi


def test_continuous_joints_run_a_torus_model_through_wrapped_feedback():
    torus = trained("torus")
    model = sm.Model(torus.graph, torus.metadata.model_copy(update={"names": ["lower", "upper"]}))
    settings = Settings(joints=("lower", "upper"), rate=100, autostart=True)
    controller, path = Controller(model, settings, TURNTABLE), [wrap(model.starts[0])]
    for step in range(2000):
        controller.sensor.observe(1.0 + step / 100, settings.joints, wrap(path[-1]))
        command = controller.tick(1.0 + step / 100)
        path.append(path[-1] if command is None else command)
    assert controller.status.state == "reached"
    assert np.abs(np.diff(path, axis=0)).max() <= 0.005 + 1e-9
    assert np.abs(path).max() > np.pi


@pytest.mark.parametrize("reverse", [False, True])
def test_mimic_joints_move_with_their_leaders_and_bound_them(reverse):
    ends = ["hand", "floor"] if reverse else ["floor", "hand"]
    arm = Arm(
        GANTRY, Settings(joints=("spin", "extend", "slide"), base_frame=ends[0], tip_frame=ends[1])
    )
    q = np.array([0.7, 0.2, -0.3])
    pose, jacobian = arm.tool(q)
    expected = [-0.3 + 0.1 * np.cos(0.7), 1.5 * 0.2 + 0.05 + 0.1 * np.sin(0.7), 0.0]
    assert np.allclose((pose.inverse() if reverse else pose).translation, expected)
    assert np.allclose(pose.rotation, np.eye(3))
    slopes = [pose_difference(arm.tool(q + step)[0], pose) / 1e-7 for step in 1e-7 * np.eye(3)]
    assert np.allclose(np.transpose(slopes), jacobian, atol=1e-5)
    assert np.allclose([arm.lower[1], arm.upper[1], arm.max_speed[1]], [-0.8, 0.4, 0.1])
    with pytest.raises(sm.StableMotionError, match="telescope mimics extend"):
        Arm(GANTRY, Settings(joints=("telescope",)))


@pytest.mark.parametrize("command", ["joint_position", "joint_velocity"])
def test_a_users_urdf_with_every_kind_of_joint_needs_only_a_robot_file(command, tmp_path):
    push = Scenario(pushes=[{"start": 1.5, "duration": 0.5, "force": [0, 40, 0]}])
    rig = Rig(trained("euclidean"), push, robot=gantry_file(tmp_path), command=command).start()
    assert rig.finish().state == "reached"
    rig.assert_within_limits()
    assert rig.hands(rig.columns()[2])[:, 1].max() > rig.model.goal[1] + 0.13
    simulated = rig.run(1.0).robot.arm._data.body("hand").xpos
    assert np.allclose(simulated[:2], rig.model.goal, atol=0.003)


def test_the_other_hand_keeps_to_the_speed_limit_too():
    rig = Rig("g1_lift", robot="g1_upper", rate=100, max_linear_speed=0.1)
    assert rig.start().finish().state == "reached"
    for side in ("left", "right"):
        arm = Arm(rig.urdf, rig.settings.model_copy(update={"tip_frame": f"{side}_rubber_hand"}))
        path = [arm.tool(q)[0].translation for q in rig.columns()[1]]
        assert 0.08 < np.linalg.norm(np.diff(path, axis=0), axis=1).max() / rig.dt <= 0.1


def test_one_hand_moves_in_the_frame_of_the_other():
    left, right = Rig("g1_left_place", robot="g1_left"), Rig()
    joints = left.settings.joints + right.settings.joints
    q = np.append(left.robot.arm.positions, right.robot.arm.positions)
    between = right.settings.model_copy(update={"joints": joints, "base_frame": "left_rubber_hand"})
    start = Arm(right.urdf, between).tool(q)[0].translation
    goal = tuple(start + np.array([0.08, 0.1, 0.06]))
    settings = between.model_copy(update={"goal": goal, "scale": 0.6, "autostart": True})
    controller, first = Controller(sm.load("g1_reach"), settings, right.urdf), q
    for now in 1.0 + np.arange(3000) / settings.rate:
        controller.sensor.observe(now, joints, q)
        q = q if (command := controller.tick(now)) is None else command
    assert controller.status.state == "reached"
    hands = left.robot.hand(q[:7]).actInv(right.robot.hand(q[7:]))
    assert np.allclose(hands.translation, goal, atol=0.002)
    assert np.abs(q - first).reshape(2, 7).max(axis=1).min() > 0.05


@pytest.mark.parametrize("space", ["euclidean", "torus"])
@pytest.mark.parametrize("goal", [190.0, -170.0])
@pytest.mark.parametrize("command", ["joint_position", "joint_velocity"])
def test_a_continuous_joint_goes_from_170_to_190_degrees_by_20(space, goal, command):
    taught = trained(space)
    model = sm.Model(taught.graph, taught.metadata.model_copy(update={"names": ["lower", "upper"]}))
    # The Euclidean model comes from above, so it runs backwards: from 190 degrees to 170.
    start, goal, turn = (170.0, goal, 20.0) if space == "torus" else (190.0, goal - 20.0, -20.0)
    settings = Settings(
        joints=("lower", "upper"),
        goal=(np.radians(goal), 0.0),
        scale=1.0 if space == "torus" else 2.0,
        command=command,
        rate=100,
        autostart=True,
    )
    controller, path = Controller(model, settings, TURNTABLE), [wrap(np.radians([start, 0.0]))]
    for now in 1.0 + np.arange(1500) / 100:
        controller.sensor.observe(now, settings.joints, wrap(path[-1]))
        if (sent := controller.tick(now)) is not None:
            path.append(sent if settings.commands_position else path[-1] + sent / 100)
    assert controller.status.state == "reached"
    turned = np.degrees(np.array(path)[:, 0] - path[0][0])
    assert turned[-1] == pytest.approx(turn, abs=0.3)
    assert np.abs(turned).max() < 25.0
