"""The real `ros2 launch`, on a colcon build of this checkout."""

import shlex
import subprocess
import sys

import pytest
from conftest import ROOT
from dds import SIM_DOMAIN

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
