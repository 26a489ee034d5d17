"""motion_generator alone, over real DDS, with the test as its robot."""

import signal
import subprocess
import sys

import numpy as np
import pytest
from dds import SHELL_DOMAIN, Peer, running
from nav_msgs.msg import Path
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rig import Rig
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String
from std_srvs.srv import Trigger

from stable_motion.ros.node import LATCHED, STATES


def generator(*parameters):
    given = ["robot:=g1", "model:=g1_place", "command:=joint_velocity", "rate:=200", *parameters]
    options = [word for parameter in given for word in ("-p", parameter)]
    return running(
        [sys.executable, "-m", "stable_motion.ros.motion_generator", "--ros-args", *options]
    )


@pytest.fixture
def robot():
    """An arm that stands at the taught start, and reports best-effort in another order."""
    rig = Rig()
    state = JointState(
        name=rig.settings.joints[::-1], position=rig.robot.arm.positions[::-1].tolist()
    )
    with Peer(SHELL_DOMAIN) as peer:
        states = peer.node.create_publisher(JointState, "joint_states", STATES)
        peer.reports = peer.node.create_timer(0.01, lambda: states.publish(state))
        peer.commands = peer.collect(Float64MultiArray, "commands")
        peer.urdf = rig.urdf
        yield peer


def start(robot):
    robot.reaches("ready")
    robot.wait(0.3)
    assert not robot.commands
    assert robot.call(Trigger, "start").success
    robot.until(lambda: robot.commands and np.abs(robot.commands[-1].data).max() > 0.05)


def assert_stopped(robot):
    robot.wait(0.5)
    assert not np.any([message.data for message in robot.commands[-10:]])


def test_start_stop_speed_and_path(robot):
    paths = robot.collect(Path, "motion_generator/path", LATCHED)
    with generator():
        start(robot)
        assert "is running" in robot.call(Trigger, "start").message
        for name, value, accepted in [
            ("speed", 0.5, True),
            ("speed", -1.0, False),
            ("lead", 0.01, False),
        ]:
            change = [Parameter(name, value=value).to_parameter_msg()]
            answer = robot.call(SetParameters, "set_parameters", parameters=change)
            assert answer.results[0].successful == accepted
        assert robot.call(Trigger, "stop").success
        assert robot.reaches("stopped")["run"] == "1"
        assert_stopped(robot)
    end = paths[0].poses[-1].pose.position
    assert np.allclose([end.x, end.y, end.z], Rig().model.goal[:3], atol=0.003)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_told_to_end_it_stops_the_arm_first(robot, number):
    with generator() as process:
        start(robot)
        process.send_signal(number)
        robot.until(lambda: process.poll() is not None)
        assert_stopped(robot)
        assert process.returncode == 0
        assert "Traceback" not in process.output()


def test_it_waits_for_the_urdf_topic_and_stops_when_states_cease(robot):
    with generator('urdf:=""'):
        assert "robot_description" in robot.reaches("waiting")["reason"]
        assert not robot.call(Trigger, "start").success
        description = robot.node.create_publisher(String, "robot_description", LATCHED)
        description.publish(String(data=robot.urdf))
        start(robot)
        robot.reports.cancel()
        assert "stale" in robot.reaches("fault")["reason"]
        assert_stopped(robot)


@pytest.mark.parametrize(
    "parameter", ["model:=nowhere", "tip_frame:=hand", "joints:=[elbow]", "speed:=-1", "sped:=1"]
)
def test_a_bad_parameter_is_one_line_and_no_command(robot, parameter):
    with generator("autostart:=true", parameter) as process:
        robot.until(lambda: process.poll() is not None)
        assert process.returncode == 2
        assert len(process.output().splitlines()) == 1
    assert not robot.commands


def test_a_node_that_cannot_keep_up_still_ends_when_told():
    script = """
import os, signal, time
from stable_motion.control.settings import Settings
from stable_motion.ros.node import ConfiguredNode, run

def overloaded():
    node = ConfiguredNode("overloaded", Settings)
    node.create_timer(0.001, lambda: time.sleep(0.005))
    node.create_timer(0.3, lambda: os.kill(os.getpid(), signal.SIGTERM))
    node.finish = lambda: print("finished")
    return node

run(overloaded)
"""
    command = [sys.executable, "-c", script, "--ros-args", "-p", "model:=g1_place"]
    assert subprocess.check_output(command, text=True, timeout=30).strip() == "finished"
