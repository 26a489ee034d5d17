import numpy as np
import pytest
from conftest import trained
from rig import Rig

import stable_motion as sm
from stable_motion.control.controller import Controller
from stable_motion.control.kinematics import Arm
from stable_motion.control.poses import pose_difference
from stable_motion.control.settings import Settings

TURNTABLE = """<robot name="turntable">
  <link name="floor"/><link name="table"/><link name="disc"/>
  <joint name="lower" type="continuous">
    <parent link="floor"/><child link="table"/><axis xyz="0 0 1"/>
  </joint>
  <joint name="upper" type="continuous">
    <parent link="table"/><child link="disc"/><origin xyz="0.2 0 0"/><axis xyz="0 0 1"/>
  </joint>
</robot>"""


@pytest.mark.parametrize("base", ["pelvis", "torso_link", "right_hip_roll_link", "d435_link"])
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
    hand = robot.arm._data.xpos[robot.arm.link("right_rubber_hand")]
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
