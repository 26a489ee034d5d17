"""sim:=none over real DDS, with the shipped configuration, against stand-ins of the controllers."""

import subprocess
import sys

import numpy as np
import pytest
import stand_ins
from dds import DEMO, SHELL_DOMAIN, Peer, running
from rig import Rig
from stand_ins import configuration
from std_msgs.msg import String
from std_srvs.srv import Trigger

from stable_motion.control.acceptance import objection
from stable_motion.ros.node import LATCHED

pytestmark = pytest.mark.realtime

BRISK = "speed:=3", "rate:=200", "max_joint_speed:=1", "max_linear_speed:=0.35"

POSITION, VELOCITY, TRAJECTORY = (
    configuration("ros2_control.yaml", f"{kind}_controller")
    for kind in ("position", "velocity", "trajectory")
)
SERVO = configuration("moveit_servo.yaml", "/**")
CARTESIAN = configuration("cartesian_controllers.yaml", "cartesian_motion_controller")


def launch(*arguments):
    return running([*DEMO[:4], "sim:=none", "once:=true", *BRISK, *arguments])


def assert_arrives(peer, controller, process, goal):
    peer.reaches("ready")
    assert not controller.accepted
    assert peer.call(Trigger, "start").success
    peer.until(lambda: process.poll() is not None)
    assert process.returncode == 0, process.output()
    assert not controller.refused
    assert np.allclose(stand_ins.hand(controller)[:3], goal, atol=0.003)


@pytest.mark.parametrize(
    ("robot", "command", "kind", "name", "parameters"),
    [
        ("g1", "joint_position", stand_ins.Forward, "position_controller", POSITION),
        ("g1", "joint_velocity", stand_ins.Forward, "velocity_controller", VELOCITY),
        ("g1", "joint_trajectory", stand_ins.Trajectory, "trajectory_controller", TRAJECTORY),
        ("panda", "twist", stand_ins.TwistServo, "servo_node", SERVO),
        ("panda", "pose", stand_ins.PoseServo, "servo_node", SERVO),
        ("panda", "pose", stand_ins.CartesianMotion, "cartesian_motion_controller", CARTESIAN),
    ],
)
def test_a_controller_accepts_every_command_and_arrives(robot, command, kind, name, parameters):
    rig = Rig(f"{robot}_place", robot=robot, tool=[0.0, 0.0, 0.02])
    arguments = f"robot:={robot}", f"model:={robot}_place", f"command:={command}", "tool:=0,0,0.02"
    with Peer(SHELL_DOMAIN) as peer:
        controller = kind(peer, rig, name, parameters)
        with launch(*arguments, f"command_topic:={name}/{kind.topic}") as process:
            assert_arrives(peer, controller, process, rig.model.goal[:3])


def test_the_fr3s_settings_take_its_live_states_and_its_published_urdf():
    rig = Rig("panda_place", robot="panda")  # the same geometry, under other names
    joints = [name.replace("panda", "fr3") for name in rig.robot.joints]
    parameters = configuration("fr3.yaml", "/**", "fr3_arm_controller") | {"joints": joints}
    goal = ",".join(map(str, rig.model.goal))
    arguments = "robot:=fr3", "model:=panda_place", "tip_frame:=fr3_hand_tcp", "tool:=0,0,0"
    with Peer(SHELL_DOMAIN) as peer, launch(*arguments, f"goal:={goal}") as process:
        arm = stand_ins.Trajectory(
            peer, rig, "fr3_arm_controller", parameters, "franka/joint_states"
        )
        arm.joints = joints
        description = peer.node.create_publisher(String, "robot_description", LATCHED)
        description.publish(String(data=rig.urdf.replace('"panda_', '"fr3_')))
        assert_arrives(peer, arm, process, rig.model.goal[:3])


@pytest.mark.parametrize(
    ("kind", "parameters", "reason"),
    [
        (
            stand_ins.Forward,
            POSITION | {"joints": POSITION["joints"][::-1]},
            "`joints` must be as /arm has them: right_wrist_yaw_joint",
        ),
        (stand_ins.Forward, VELOCITY, "/arm takes velocity commands"),
        (stand_ins.Trajectory, TRAJECTORY, "takes trajectory_msgs/msg/JointTrajectory"),
    ],
)
def test_a_controller_that_would_misread_the_commands_gets_none(kind, parameters, reason):
    arguments = "model:=g1_place", "autostart:=true", f"command_topic:=arm/{kind.topic}"
    with Peer(SHELL_DOMAIN) as peer, launch(*arguments):
        controller = kind(peer, Rig(), "arm", parameters)
        peer.until(lambda: reason in peer.reaches("waiting")["reason"])
        answer = peer.call(Trigger, "start")
        peer.wait(0.3)
    assert not answer.success
    assert reason in answer.message
    assert not controller.accepted


@pytest.mark.parametrize(
    ("command", "theirs", "reason"),
    [
        ("joint_trajectory", {"joints": TRAJECTORY["joints"][::-1]}, ""),
        ("joint_trajectory", {"joints": TRAJECTORY["joints"][1:]}, "`joints` must be"),
        ("joint_trajectory", {"interpolate_from_desired_state": False}, "follows a stream only"),
        ("joint_trajectory", {"open_loop_control": True}, ""),
        ("joint_velocity", {"interface_name": "effort"}, "takes effort commands"),
        ("twist", {"moveit_servo.command_in_type": "unitless"}, "speed_units"),
        ("pose", {"robot_base_link": "torso_link"}, "`base_frame` must be 'torso_link'"),
        ("pose", {"end_effector_link": "tool0"}, "`tip_frame` must be 'tool0'"),
    ],
)
def test_each_controllers_parameters_are_compared_with_ours(command, theirs, reason):
    found = objection("/arm", theirs, Rig(command=command).settings, "pelvis")
    assert reason in found
    assert bool(found) == bool(reason)


def test_the_g1_adapter_says_which_messages_it_lacks():
    script = "import sys; sys.modules['unitree_hg'] = None\n"
    script += "from stable_motion.ros.g1_adapter import main; sys.exit(main())"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 2
    assert "unitree_ros2" in line
