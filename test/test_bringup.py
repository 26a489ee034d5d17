import subprocess
import sys

import pytest
from conftest import ROOT

import stable_motion as sm
from stable_motion.control.settings import Settings
from stable_motion.ros.arguments import ARGUMENTS, SIMULATION_DOMAIN
from stable_motion.ros.bringup import plan

SHELL = {
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
    "ROS_STATIC_PEERS": "robot.invalid",
    "ROS_DISCOVERY_SERVER": "robot.invalid",
    "FASTRTPS_DEFAULT_PROFILES_FILE": "robot.xml",
    "CYCLONEDDS_URI": "robot.xml",
}


@pytest.mark.parametrize("domain", ["", "5", str(SIMULATION_DOMAIN), f"0{SIMULATION_DOMAIN}"])
def test_a_simulation_leaves_the_shells_discovery_and_domain_behind(domain):
    planned = plan({}, SHELL | {"ROS_DOMAIN_ID": domain, "HOME": "kept"})
    environment = planned.environment
    assert not set(SHELL.items()) & set(environment.items())
    assert environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
    assert int(environment["ROS_DOMAIN_ID"]) != int(domain or 0)
    assert f"ROS_DOMAIN_ID={environment['ROS_DOMAIN_ID']}" in planned.notice
    assert environment["HOME"] == "kept"


def test_a_real_robot_gets_no_autostart_and_no_default_model():
    (generator,) = plan({"sim": "none", "model": "m.onnx"}, SHELL).processes
    assert not any("autostart" in word for word in generator.ros_arguments)
    with pytest.raises(sm.StableMotionError, match="model:="):
        plan({"sim": "none"}, SHELL)


@pytest.mark.parametrize("sim", ["mujoco", "gazebo", "none"])
@pytest.mark.parametrize("command", ["joint_position", "joint_velocity", "twist", "pose"])
@pytest.mark.parametrize("source", ["argument", "robot file"])
def test_a_watchdog_stands_behind_every_velocity_mode(sim, command, source, tmp_path):
    (tmp_path / "arm.yaml").write_text(f"parameters: {{command: {command}}}")
    given = {"command": command} if source == "argument" else {"robot": str(tmp_path / "arm.yaml")}
    planned = plan({"sim": sim, "model": "m.onnx"} | given, {})
    processes = {process.executable: process.ros_arguments for process in planned.processes}
    needed = command in ("joint_velocity", "twist")
    assert ("watchdog" in processes) == needed
    assert ("watchdog:=true" in processes["motion_generator"]) == needed


@pytest.mark.parametrize(
    "arguments",
    [
        {"domain": "5"},
        {"sim": "x"},
        {"namespace": "a b"},
        {"once": "soon"},
        {"gui": "true"},
        {"port": "8081"},
        {"port": "http", "view": "true"},
        {"port": "70000", "view": "true"},
        {"control": "yes", "view": "true"},
    ],
)
def test_bad_arguments_are_named(arguments):
    with pytest.raises(sm.StableMotionError, match=next(iter(arguments))):
        plan(arguments, {"ROS_DOMAIN_ID": "5"})


@pytest.mark.parametrize(
    ("arguments", "control"),
    [
        ({}, True),
        ({"control": "false"}, False),
        ({"sim": "none"}, False),
        ({"sim": "none", "control": "true"}, True),
    ],
)
def test_the_page_commands_a_real_robot_only_if_asked(arguments, control):
    planned = plan({"view": "true", "model": "m.onnx"} | arguments, {})
    (viewer,) = (process for process in planned.processes if process.executable == "viewer")
    assert f"control:={str(control).lower()}" in viewer.ros_arguments
    assert "port:=8080" in viewer.ros_arguments


def test_every_parameter_is_a_launch_argument_and_documented():
    assert set(Settings.model_fields) - set(ARGUMENTS) == {"robot_description", "watchdog"}
    manual = "".join((ROOT / f"docs/{page}.md").read_text() for page in ("ros", "view"))
    assert [
        name for name in (*Settings.model_fields, *ARGUMENTS) if f"`{name}`" not in manual
    ] == []


def test_the_plan_needs_none_of_the_packages_that_ros_lacks():
    script = """
import sys
sys.modules.update(dict.fromkeys(["numpy", "pydantic", "onnxruntime", "rclpy"]))
from stable_motion.ros.bringup import plan
print(plan({}, {}))
"""
    assert "g1_pour" in subprocess.check_output([sys.executable, "-c", script], text=True)
