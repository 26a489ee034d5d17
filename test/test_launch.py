"""The real `ros2 launch`, on a colcon build of this checkout."""

import os
import shlex
import subprocess
import sys

import psutil
import pytest
from conftest import ROOT
from dds import SIM_DOMAIN

import stable_motion as sm
from stable_motion.sim.gazebo_install import find_gazebo

pytest.importorskip("launch_ros", reason="launch_ros is not installed; it comes with ROS 2")
pytestmark = pytest.mark.realtime


@pytest.fixture(scope="module")
def launch(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("workspace")
    build = [sys.executable, "-m", "colcon", "build", "--paths", str(ROOT)]
    subprocess.run(build, cwd=workspace, check=True)

    def run(*arguments):
        words = ["stable_motion", "humanoid.launch.py", "once:=true", f"domain:={SIM_DOMAIN}"]
        script = f". install/setup.sh && ros2 launch {shlex.join([*words, *arguments])} 2>&1"
        return subprocess.run(
            ["sh", "-c", script], cwd=workspace, capture_output=True, text=True, timeout=180
        )

    return run


def test_the_default_launch_is_pushed_and_arrives(launch):
    result = launch()
    assert result.returncode == 0, result.stdout
    assert "pushing right_rubber_hand" in result.stdout
    assert "Outcome: reached" in result.stdout


@pytest.mark.parametrize(
    ("argument", "message"),
    [("model:=nowhere", "no model file"), ("disturbance:=blackout", "Outcome: fault")],
)
def test_a_failure_shows_in_the_exit_code(launch, argument, message):
    result = launch(argument)
    assert result.returncode != 0
    assert result.stdout.count(message) == 1
    assert "Traceback" not in result.stdout


def test_gazebo_runs_velocities_behind_the_watchdog(launch):
    try:
        gazebo = find_gazebo(os.environ)
    except sm.StableMotionError as error:
        pytest.skip(str(error))
    result = launch("sim:=gazebo", "command:=joint_velocity", "model:=g1_raise", "rate:=200")
    assert result.returncode == 0, result.stdout
    assert "[watchdog-" in result.stdout
    assert "Outcome: reached" in result.stdout
    assert not [
        each for each in psutil.process_iter(["cmdline"]) if gazebo.module in each.info["cmdline"]
    ]
