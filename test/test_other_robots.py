"""A robot is one YAML file: the shipped ones, and an arm that nothing was tuned for."""

import numpy as np
import pytest
import yaml
from recovery import off
from rig import Rig

from stable_motion.control.settings import read_robot
from stable_motion.sim.disturbances import Scenario, read_scenario

ROBOTS = "package://example-robot-data/robots"
UR_JOINTS = ["shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3"]
ARMS = {
    "ur5": (
        f"{ROBOTS}/ur_description/urdf/ur5_robot.urdf",
        [f"{name}_joint" for name in UR_JOINTS],
        "tool0",
        [0.0, -1.5, 1.7, -1.7, -1.57, 0.0],
    ),
}


@pytest.mark.parametrize("command", ["joint_position", "joint_velocity", "pose"])
@pytest.mark.parametrize("name", ARMS)
def test_a_heavier_arm_is_pushed_and_arrives(name, command, tmp_path):
    urdf, joints, tip, home = ARMS[name]
    robot = {
        "parameters": {"urdf": urdf, "joints": joints, "tip_frame": tip},
        "simulation": {"home": home, "stiffness": 800, "damping": 60, "armature": 0.1},
    }
    (tmp_path / "arm.yaml").write_text(yaml.safe_dump(robot))
    placed = {"robot": str(tmp_path / "arm.yaml"), "goal": [0.55, 0.15, 0.3], "command": command}
    placed["tool"] = [0, 0, 0, 1, 0, 0, 0]
    push = Scenario(pushes=[{"start": 2.5, "duration": 0.6, "force": [0, 0, -170]}])
    calm, pushed = Rig(**placed).start(), Rig(scenario=push, **placed).start()
    assert (calm.finish().state, pushed.finish().state) == ("reached", "reached")
    paths = [rig.hands(rig.columns()[2][::4]) for rig in (pushed, calm)]
    assert off(*paths).max() > 0.03
    assert np.allclose(paths[0][-1], placed["goal"], atol=0.003)


@pytest.mark.parametrize("robot", ["g1", "g1_left", "talos", "panda"])
def test_a_shipped_robot_runs_its_model_through_its_push(robot):
    settings, simulation = read_robot(robot)
    calm, pushed = (
        Rig(simulation.model, scenario, robot=robot, rate=settings.rate).start()
        for scenario in (None, read_scenario(simulation.disturbance))
    )
    assert (calm.finish().state, pushed.finish().state) == ("reached", "reached")
    pushed.assert_within_limits()
    paths = [rig.hands(rig.columns()[2][::4]) for rig in (pushed, calm)]
    assert off(*paths).max() > 0.04
    assert np.allclose(paths[0][-1], pushed.model.goal[:3], atol=0.003)
