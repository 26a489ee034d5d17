"""g1_adapter over real DDS, with Unitree's own message types and the test as the robot."""

import signal
import sys

import numpy as np
import pytest
from dds import DEMO, SHELL_DOMAIN, Peer, running
from diagnostic_msgs.msg import DiagnosticStatus
from rig import Rig
from std_srvs.srv import SetBool, Trigger

from stable_motion.ros.node import LATCHED, STATES

unitree = pytest.importorskip("unitree_hg.msg", reason="unitree_hg comes with unitree_ros2")
pytestmark = pytest.mark.realtime

ADAPTER = [sys.executable, "-m", "stable_motion.ros.g1_adapter", "--ros-args", "-p", "arms:=both"]
LAUNCH = [*DEMO[:4], "sim:=none", "model:=g1_place", "namespace:=right", "rate:=100", "speed:=2"]


def test_it_engages_runs_one_of_two_arms_goes_limp_and_releases_on_ctrl_c():
    rig, state = Rig(), unitree.LowState()
    for motor, q in zip(state.motor_state[22:29], rig.robot.arm.positions.tolist(), strict=True):
        motor.q = q
    with Peer(SHELL_DOMAIN) as robot, running(ADAPTER) as adapter, running(LAUNCH):
        sent = robot.collect(unitree.LowCmd, "/arm_sdk")
        states = robot.node.create_publisher(unitree.LowState, "/lowstate", STATES)
        robot.statuses = robot.collect(DiagnosticStatus, "right/motion_generator/status", LATCHED)

        def report():
            for slot in range(12, 29) if sent else ():
                state.motor_state[slot].q = sent[-1].motor_cmd[slot].q
            state.tick += 10
            states.publish(state)

        robot.node.create_timer(0.01, report)
        robot.until(lambda: "nothing subscribes" in robot.reaches("waiting")["reason"])
        assert not sent
        assert robot.call(Trigger, "engage", "g1_adapter").success
        robot.reaches("ready")
        assert robot.call(Trigger, "start", "right/motion_generator").success
        robot.reaches("reached")
        assert robot.call(SetBool, "limp", "right/arm_controller", data=True).success
        robot.until(lambda: sent[-1].motor_cmd[22].kp == 0.0)
        adapter.send_signal(signal.SIGINT)
        robot.until(lambda: adapter.poll() is not None)
        assert adapter.returncode == 0, adapter.output()
    targets = np.array([[motor.q for motor in message.motor_cmd] for message in sent])
    hand = rig.robot.hand(targets[-1, 22:29]).translation
    assert np.allclose(hand, rig.model.goal[:3], atol=0.003)
    assert not targets[:, :22].any()
    assert (targets[:, 29].max(), targets[-1, 29]) == (1.0, 0.0)
    assert np.abs(np.diff(targets[:, 29])).max() < 0.1
