"""The real Gazebo server. `make gazebo` installs one."""

import os
import signal
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import psutil
import pytest
from dds import DEMO, SIM_DOMAIN, Peer, running
from recovery import assert_recovered
from rig import Rig
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from urdfs import gantry_file

import stable_motion as sm
from stable_motion.control.settings import read_robot
from stable_motion.control.urdf import read_urdf
from stable_motion.ros import messages
from stable_motion.sim.gazebo_arm import GazeboArm
from stable_motion.sim.gazebo_install import CHOICE, find_gazebo
from stable_motion.sim.mujoco_arm import MujocoArm
from stable_motion.sim.plant import design

pytestmark = pytest.mark.realtime


@pytest.fixture(scope="module")
def gazebo():
    try:
        return find_gazebo(os.environ)
    except sm.StableMotionError as error:
        pytest.skip(str(error))


@pytest.mark.usefixtures("gazebo")
def test_the_pushed_g1_recovers_on_simulated_time():
    with Peer(SIM_DOMAIN) as observer:
        commands = observer.collect(Float64MultiArray, "commands")
        states = observer.collect(JointState, "sim/joint_states")
        clock = observer.collect(Clock, "/clock")
        with running([*DEMO, "sim:=gazebo"]) as process:
            observer.reaches("running")
            states.clear()
            observer.until(lambda: process.poll() is not None, timeout=180.0)
            assert process.returncode == 0, process.output()
    times = [messages.seconds(message.header.stamp) for message in states]
    assert 6.0 < times[-1] < 200.0
    assert times[-1] == pytest.approx(messages.seconds(clock[-1].clock), abs=0.5)
    sent, measured = [m.data for m in commands], [m.position for m in states]
    assert_recovered(np.array(sent), np.array(measured), "g1_pour")


@pytest.mark.usefixtures("gazebo")
def test_velocities_arrive_through_poor_sensors_in_a_namespace():
    arguments = "model:=g1_raise command:=joint_velocity disturbance:=rough namespace:=right"
    with running([*DEMO, "sim:=gazebo", "rate:=250", *arguments.split()]) as process:
        assert process.wait(180) == 0, process.output()


@pytest.mark.usefixtures("gazebo")
@pytest.mark.parametrize("robot", ["g1", "talos", "panda", "gantry"])
def test_gazebo_and_mujoco_agree_on_droop_and_on_a_push(robot, tmp_path):
    settings, simulation = read_robot(gantry_file(tmp_path) if robot == "gantry" else robot)
    plan, ends = design(read_urdf(settings), settings.joints, simulation), []
    for simulator in (MujocoArm, GazeboArm):
        with closing(simulator(plan)) as arm:
            arm.reset(np.array(simulation.home))
            arm.target = np.array(simulation.home)
            arm.push(settings.tip_frame, np.array([12.0, 10.0, -10.0, 0.0, 0.0, 0.3]))
            for _ in range(300):
                arm.step(10)
            ends.append(arm.positions - simulation.home)
    assert np.abs(ends[1]).max() > 0.008
    assert np.allclose(*ends, atol=0.006 if robot == "talos" else 0.002)  # it has dry friction


def test_pausing_and_resetting_the_world_show_in_its_time(gazebo):
    rig = Rig()
    with closing(GazeboArm(rig.robot.design)) as arm:

        def control(request):
            words = "service -s /world/stable_motion/control --timeout 5000 --reqtype"
            words += " gz.msgs.WorldControl --reptype gz.msgs.Boolean --req"
            environment = gazebo.environment | {"GZ_PARTITION": arm.partition}
            with subprocess.Popen(["gz", *words.split(), request], env=environment) as call:
                while call.poll() is None:
                    time.sleep(0.002)
                    arm.step(1)
            for _ in range(50):
                arm.step(1)
            return arm.time

        arm.reset(rig.robot.arm.positions)
        arm.step(15_000)
        assert control("pause: true") == control("pause: true") < control("pause: false")
        if gazebo.module == "gz.sim8":  # its reset drops a system that Python has added
            with pytest.raises(sm.StableMotionError, match="Harmonic does this"):
                control("reset: {all: true}")
            return
        assert control("reset: {all: true}") < 15.0
        assert np.allclose(arm.positions, rig.robot.arm.positions, atol=0.005)


@pytest.mark.usefixtures("gazebo")
@pytest.mark.parametrize("ending", ["ctrl-c", "the bridge is killed", "the server is killed"])
def test_no_process_and_no_traceback_is_left(ending):
    with (
        Peer(SIM_DOMAIN) as observer,
        running([*DEMO, "sim:=gazebo"], start_new_session=True) as demo,
    ):
        observer.reaches("running")
        family = psutil.Process(demo.pid).children(recursive=True)
        (server,) = [each for each in family if "gazebo_server" in " ".join(each.cmdline())]
        folder = server.cmdline()[-1]
        if ending == "ctrl-c":
            os.killpg(demo.pid, signal.SIGINT)
        else:
            (server if "server" in ending else server.parent()).kill()
        assert demo.wait(30) != 0
        alive = psutil.wait_procs(family, timeout=5)[1]
        assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)
        assert "Traceback" not in demo.output()
    assert not os.path.exists(folder)


def test_without_gazebo_the_message_says_how_to_get_it(tmp_path):
    environment = os.environ | {CHOICE: str(tmp_path)}
    result = subprocess.run([*DEMO, "sim:=gazebo"], env=environment, capture_output=True, text=True)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 2
    assert "make gazebo" in line


@pytest.mark.parametrize("conda", [False, True])
def test_gazebo_runs_on_loopback_and_clear_of_a_sourced_ros(conda, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python3").write_text("#!/bin/sh\necho gz.sim8")
    (tmp_path / "bin/python3").chmod(0o755)
    if conda:
        (tmp_path / "conda-meta").mkdir()
    shell = {
        CHOICE: str(tmp_path),
        "AMENT_PREFIX_PATH": "/opt/ros/jazzy",
        "LD_LIBRARY_PATH": "/opt/ros/jazzy/opt/gz_sim_vendor/lib:/opt/gz/lib",
        "PYTHONPATH": f"/opt/ros/jazzy/lib/python3.12/site-packages:{sys.prefix}",
        "GZ_CONFIG_PATH": "/opt/ros/jazzy/opt/gz_sim_vendor/share/gz",
        "PATH": "/opt/ros/jazzy/opt/gz_tools_vendor/bin:/usr/bin",
        "GZ_IP": "192.0.2.1",
        "GZ_RELAY": "192.0.2.2",
    }
    found, again = find_gazebo(shell), find_gazebo(shell)
    assert (found.module, found.environment["GZ_IP"]) == ("gz.sim8", "127.0.0.1")
    assert found.environment["GZ_PARTITION"] != again.environment["GZ_PARTITION"]
    assert not [
        value for value in found.environment.values() if "jazzy" in value or "192." in value
    ]
    assert found.environment.get("LD_LIBRARY_PATH") == (None if conda else "/opt/gz/lib")
