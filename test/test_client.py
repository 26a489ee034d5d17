"""The Python client, switching and obstacles, over real DDS against the simulation."""

import os
import sys

import numpy as np
import pytest
from conftest import ROOT
from dds import DEMO, SIM_DOMAIN, Peer, running
from geometry_msgs.msg import PoseStamped
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger
from visualization_msgs.msg import Marker, MarkerArray

import stable_motion as sm
from stable_motion.control.obstacles import Sighting
from stable_motion.ros import messages
from stable_motion.ros.obstacle_markers import write_markers

pytestmark = pytest.mark.realtime

IDLE = [*DEMO[:4], DEMO[-1], "autostart:=false", "disturbance:=none", "rate:=200", "speed:=2"]


@pytest.fixture(scope="module")
def simulation():
    """The tests follow each other on one arm, and each leaves it where the pouring can begin."""
    with running([*IDLE, "model:=g1_reach"]) as process, Peer(SIM_DOMAIN) as peer:
        peer.hands = peer.collect(PoseStamped, "sim/hand")
        peer.reaches("ready")
        yield peer
        assert "Traceback" not in process.output()


@pytest.fixture
def client(simulation):
    with sm.Client(domain=SIM_DOMAIN) as client:
        yield client


def hand(peer):
    peer.wait(0.3)
    return messages.read(peer.hands[-1])[:3]


def values(peer):
    return {pair.key: pair.value for pair in peer.statuses[-1].values}


def set_model(peer, name):
    change = [Parameter("model", value=name).to_parameter_msg()]
    return peer.call(SetParameters, "set_parameters", parameters=change).results[0]


def test_the_example_chains_reach_grasp_pour_and_return(simulation):
    environment = os.environ | {"ROS_DOMAIN_ID": str(SIM_DOMAIN)}
    with running([sys.executable, ROOT / "examples/chain.py"], env=environment) as script:
        simulation.until(lambda: script.poll() is not None, timeout=120.0)
        assert script.returncode == 0, script.output()
    path = np.array([messages.read(message)[:3] for message in simulation.hands])
    visits = [[0.27, -0.27, 0.12], *(sm.load(f"g1_{n}").goal[:3] for n in ("grasp", "pour"))]
    for goal in visits:  # in this order, so no run was taken for over before it was
        near = np.linalg.norm(path - goal, axis=1) < 0.005
        assert near.any()
        path = path[near.argmax() :]
    assert np.allclose(hand(simulation), sm.load("g1_return").goal[:3], atol=0.005)


def test_a_timeout_stops_the_arm_and_a_refusal_raises_its_reason(simulation, client):
    with pytest.raises(sm.StableMotionError, match="no model file 'g1_dance'"):
        client.run("g1_dance")
    with pytest.raises(sm.StableMotionError, match="outside the box"):
        client.run("g1_pour", [0.3, -0.1, 0.9])
    with pytest.raises(sm.StableMotionError, match=r"within 2 s: running"):
        client.run("g1_pour", timeout=2.0)
    simulation.reaches("stopped")
    assert np.allclose(hand(simulation), hand(simulation), atol=0.002)


def test_a_running_node_switches_models_and_keeps_the_old_one_for_a_bad_file(simulation, tmp_path):
    (tmp_path / "bad.onnx").write_bytes(b"no model")
    assert not set_model(simulation, str(tmp_path / "bad.onnx")).successful
    assert set_model(simulation, "g1_place").successful
    unset = [Parameter("goal").to_parameter_msg()]  # rclpy would undeclare it
    assert (
        not simulation.call(SetParameters, "set_parameters", parameters=unset).results[0].successful
    )
    slow = [Parameter("speed", value=0.3).to_parameter_msg()]
    simulation.call(SetParameters, "set_parameters", parameters=slow)
    assert simulation.call(Trigger, "start").success
    run = int(simulation.reaches("running")["run"])

    assert set_model(simulation, str(tmp_path / "bad.onnx")).successful
    simulation.until(lambda: "model refused" in values(simulation)["reason"])
    asked = simulation.call(GetParameters, "get_parameters", names=["model"])
    assert (asked.values[0].string_value, values(simulation)["model"]) == ("g1_place", "g1_place")

    assert set_model(simulation, "g1_pour").successful
    simulation.until(lambda: values(simulation)["model"] == "g1_pour")
    assert (simulation.statuses[-1].message, int(values(simulation)["run"])) == ("running", run + 1)
    fast = [Parameter("speed", value=2.0).to_parameter_msg()]
    simulation.call(SetParameters, "set_parameters", parameters=fast)
    simulation.reaches("reached")
    assert np.allclose(hand(simulation), sm.load("g1_pour").goal[:3], atol=0.005)


def test_a_marker_over_the_goal_stalls_the_run_until_it_is_deleted(simulation, client):
    markers = simulation.node.create_publisher(MarkerArray, "motion_generator/obstacles", 10)
    simulation.until(markers.get_subscription_count)
    pose = np.append(sm.load("g1_return").goal[:3] + np.array([0.08, -0.05, 0.0]), [0, 0, 0, 1.0])
    crate = write_markers({"crate/3": Sighting("", "box", "pelvis", pose, np.full(3, 0.08))})
    crate.markers.append(Marker(ns="label", type=Marker.TEXT_VIEW_FACING, text="a crate"))
    markers.publish(crate)
    simulation.until(lambda: values(simulation)["obstacles"] == "1")
    with pytest.raises(sm.StableMotionError, match="stalled: obstacle crate/3 covers the goal"):
        client.run("g1_return")
    markers.publish(MarkerArray(markers=[Marker(action=Marker.DELETEALL)]))
    simulation.until(lambda: values(simulation)["obstacles"] == "0")
    assert client.run("g1_return")["state"] == "reached"


def test_without_a_generator_the_error_says_what_to_check():
    refusal = pytest.raises(sm.StableMotionError, match="no status from nobody")
    with sm.Client("nobody", domain=SIM_DOMAIN) as client, refusal:
        client.run("g1_pour", timeout=0.3)
