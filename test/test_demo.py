"""The whole simulation, as separate processes over real DDS."""

import signal
import subprocess
from contextlib import ExitStack

import numpy as np
import psutil
import pytest
from conftest import ROOT
from dds import DEMO, SHELL_DOMAIN, SIM_DOMAIN, Peer, running
from recovery import assert_recovered
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from stable_motion.cli import main

POURING = "scale:=0.6 tool:=0,0,0,0.5,0.5,-0.5,0.5 goal:=0.28,-0.36,0.12"
DRAWING = "scale:=0.003 tool:=0,0,0,0.5,0.5,0.5,0.5 goal:=0.3,-0.2,0.15,0.5,0.5,0.5,0.5"
pytestmark = pytest.mark.realtime


def demo(*arguments):
    result = subprocess.run([*DEMO, *arguments], capture_output=True, text=True, timeout=180)
    assert "Traceback" not in result.stderr
    return result.returncode, result.stderr


def test_the_pushed_g1_recovers_and_the_shells_robot_hears_nothing(tmp_path):
    with Peer(SIM_DOMAIN) as observer, Peer(SHELL_DOMAIN) as robot:
        commands = observer.collect(Float64MultiArray, "commands")
        states = observer.collect(JointState, "sim/joint_states")
        overheard = robot.collect(Float64MultiArray, "commands")
        with running([*DEMO, f"picture:={tmp_path / 'run.png'}"]) as process:
            observer.reaches("running")
            states.clear()
            assert robot.node.get_node_names() == ["test_peer"]
            observer.until(lambda: process.poll() is not None)
            assert process.returncode == 0, process.output()
        robot.wait(0.5)
    assert not overheard
    assert not robot.statuses
    sent, measured = [m.data for m in commands], [m.position for m in states]
    assert_recovered(np.array(sent), np.array(measured), "g1_pour")
    assert (tmp_path / "run.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    "arguments",
    [
        "model:=g1_raise command:=joint_velocity disturbance:=rough namespace:=right",
        "state:=pose command:=pose disturbance:=rough",
        "robot:=panda disturbance:=miscalibrated",
        "model:=g1_reach route:=1 seed:=3 command:=twist disturbance:=none",
        "robot:=g1_miscalibrated",
    ],
)
def test_other_models_states_and_commands_arrive(arguments):
    code, output = demo(*arguments.split())
    assert code == 0, output


def test_both_arms_of_the_g1_run_at_once_in_two_namespaces():
    arms = {"right": "g1", "left": "g1_left"}
    with ExitStack() as stack:
        observer = stack.enter_context(Peer(SIM_DOMAIN))
        states = {side: observer.collect(JointState, f"{side}/joint_states") for side in arms}
        processes = [
            stack.enter_context(
                running([*DEMO, f"robot:={robot}", f"namespace:={side}", "rate:=100"])
            )
            for side, robot in arms.items()
        ]
        observer.until(lambda: all(states.values()))
        for process in processes:
            assert process.wait(120) == 0, process.output()
    assert all(messages[0].name[0].startswith(side) for side, messages in states.items())


def test_a_blackout_is_a_fault_and_a_failed_demo():
    code, output = demo("disturbance:=blackout")
    assert code == 1
    assert "fault: joint_states is stale" in output


def test_ctrl_c_leaves_no_process_and_no_traceback():
    with Peer(SIM_DOMAIN) as observer, running(DEMO) as process:
        observer.reaches("running")
        children = psutil.Process(process.pid).children()
        # Opening one of Fast DDS's shared-memory ports can stall a publisher until states go stale.
        assert not [m for c in children for m in c.memory_maps() if "fastrtps_port" in m.path]
        for member in (process, *children):
            member.send_signal(signal.SIGINT)
        assert process.wait(30) != 0
        assert len(children) == 4
        assert not any(child.is_running() for child in children)
        assert "Traceback" not in process.output()


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("model:=nowhere.onnx", "no model file"),
        ("model:={cut}", "truncated, altered"),
        ("joints:=[right_elbow]", "Unknown joint 'right_elbow'"),
        ("tip_frame:=hand", "Unknown frame 'hand'"),
        ("rate:=fast", "`rate` is 'fast'"),
        ("robot:=fr3 model:=panda_place", "only with sim:=none"),
        ("disturbance:=storm", "no disturbance file"),
    ],
)
def test_a_mistake_gives_one_message_before_anything_starts(argument, message, tmp_path):
    cut = tmp_path / "cut: it's #1.onnx"
    cut.write_bytes((ROOT / "models/g1_place.onnx").read_bytes()[:-100])
    code, output = demo(*(word.format(cut=cut) for word in argument.split()))
    (line,) = output.splitlines()
    assert code == 2
    assert message in line


def train_and_run(source, placement, folder):
    page = (ROOT / "docs/examples.md").read_text()
    assert placement in " ".join(page.replace("\\\n", "").split())
    assert main(["train", str(source), "-o", str(folder / "m.onnx")]) == 0
    code, output = demo(f"model:={folder / 'm.onnx'}", *placement.split())
    assert code == 0, output


def test_the_g1_draws_a_lasa_shape(lasa, tmp_path):
    train_and_run(lasa / "GShape.mat", DRAWING + " disturbance:=none", tmp_path)


def test_the_g1_pours_as_a_panda_was_taught(recordings, tmp_path):
    train_and_run(recordings / "pose_robottasks_pouring", POURING, tmp_path)
