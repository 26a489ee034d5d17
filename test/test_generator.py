"""motion_generator alone, over real DDS, with the test as its robot."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from dds import DEMO, SHELL_DOMAIN, Peer, running
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rig import Rig
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String
from std_srvs.srv import Trigger

from stable_motion.ros import messages
from stable_motion.ros.node import LATCHED, STATES

pytestmark = pytest.mark.realtime

LAUNCH = [*DEMO[:4], "sim:=none", "model:=g1_place", "command:=joint_velocity", "rate:=200"]


def generator(*parameters):
    given = ["robot:=g1", "model:=g1_place", "command:=joint_velocity", "rate:=200", *parameters]
    options = [word for parameter in given for word in ("-p", parameter)]
    return running(
        [sys.executable, "-m", "stable_motion.ros.motion_generator", "--ros-args", *options]
    )


@pytest.fixture
def robot():
    """An ideal arm at the taught start, which reports best-effort and in another order."""
    rig = Rig()
    positions = rig.robot.arm.positions
    state = JointState(name=["head", *rig.settings.joints[::-1]], velocity=[np.nan] * 8)

    def report():
        positions[:] += 0.01 * np.array(peer.commands[-1].data if peer.commands else 0.0)
        state.position = [0.0, *positions[::-1].tolist()]
        states.publish(state)

    with Peer(SHELL_DOMAIN) as peer:
        states = peer.node.create_publisher(JointState, "joint_states", STATES)
        peer.reports = peer.node.create_timer(0.01, report)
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


@pytest.mark.parametrize("number", ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGTSTP"])
def test_told_to_end_it_stops_the_arm_first(robot, number):
    with generator() as process:
        start(robot)
        process.send_signal(getattr(signal, number))
        robot.until(lambda: process.poll() is not None)
        assert_stopped(robot)
        assert process.returncode == 0
        assert "Traceback" not in process.output()


def test_a_goal_is_refused_by_its_frame_or_followed(robot):
    goals = robot.node.create_publisher(PoseStamped, "motion_generator/goal_pose", 1)
    paths = robot.collect(Path, "motion_generator/path", LATCHED)
    goal = Rig().model.goal + 0.03 * np.eye(7)[2]
    with generator():
        robot.reaches("ready")
        robot.until(goals.get_subscription_count)
        goals.publish(messages.write(PoseStamped(), goal, "camera", 0.0))
        robot.until(lambda: "frame 'camera'" in robot.reaches("ready")["reason"])
        goals.publish(messages.write(PoseStamped(), goal, "pelvis", 0.0))
        robot.until(lambda: "refused" not in robot.reaches("ready")["reason"])
        start(robot)
        robot.until(lambda: paths)
    assert np.allclose(messages.read(paths[0].poses[-1])[:3], goal[:3], atol=0.003)


def test_without_states_the_status_names_the_topic_and_the_joints(robot):
    with generator("state_topic:=arm/states"):
        reason = robot.reaches("waiting")["reason"]
    assert "arm/states" in reason
    assert all(name in reason for name in Rig().settings.joints)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_the_launchs_watchdog_stops_the_arm_when_the_generator_dies_or_hangs(robot, number):
    with running(LAUNCH) as process:
        start(robot)
        robot.wait(0.7)
        children = psutil.Process(process.pid).children()
        (victim,) = [child for child in children if "motion_generator" in child.cmdline()[2]]
        victim.send_signal(number)
        began = time.monotonic()
        assert np.abs(robot.commands[-1].data).max() > 0.1
        robot.until(lambda: not any(robot.commands[-1].data))
        assert time.monotonic() - began < 0.2
        assert_stopped(robot)
        if number == signal.SIGSTOP:
            robot.commands.clear()
            victim.send_signal(signal.SIGCONT)
            assert "hung" in robot.reaches("fault")["reason"]
            robot.wait(0.5)
            assert not np.any([message.data for message in robot.commands[1:]])
        else:
            assert process.wait(10) != 0


def test_ctrl_z_on_the_whole_launch_stops_the_arm(robot):
    with running(LAUNCH, start_new_session=True) as process:
        start(robot)
        os.killpg(process.pid, signal.SIGTSTP)
        robot.until(lambda: process.poll() is not None, timeout=10.0)
        assert_stopped(robot)


def test_no_run_starts_while_the_watchdog_is_missing(robot):
    with generator("watchdog:=true", "autostart:=true"):
        robot.until(lambda: "watchdog is not running" in robot.reaches("waiting")["reason"])
        assert not robot.call(Trigger, "start").success
    assert not robot.commands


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
