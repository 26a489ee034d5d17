"""`stable-motion record`, over real DDS."""

import signal
import subprocess
import sys

import numpy as np
import pytest
from dds import SHELL_DOMAIN, Peer, running
from geometry_msgs.msg import PoseStamped
from loggers import EPOCH, JOINTS, NAMES, POSES, TIMES, assert_same
from sensor_msgs.msg import JointState

import stable_motion as sm
from stable_motion.demos.takes import Takes
from stable_motion.ros import messages


def teach(peer, process, publisher, message, rows):
    """Press Enter, and play a motion."""
    begun = process.output().count("Recording")
    press_enter(process)
    peer.until(lambda: process.output().count("Recording") > begun)
    for time, row in zip(TIMES, rows, strict=True):
        publisher.publish(messages.write(message, row, "base", EPOCH + time))
        peer.wait(0.001)
    peer.wait(0.5)


def press_enter(process):
    process.stdin.write(b"\n")
    process.stdin.flush()


@pytest.mark.realtime
@pytest.mark.parametrize(
    ("message", "rows", "ending"),
    [(JointState(name=NAMES), JOINTS, signal.SIGINT), (PoseStamped(), POSES, signal.SIGKILL)],
)
def test_takes_follow_the_old_ones_and_an_interrupted_one_is_kept(message, rows, ending, tmp_path):
    (tmp_path / "demo_1.csv").write_text("old")
    command = [sys.executable, "-m", "stable_motion", "record", tmp_path, "--topic", "arm"]
    with Peer(SHELL_DOMAIN) as peer, running(command, stdin=subprocess.PIPE) as process:
        publisher = peer.node.create_publisher(type(message), "arm", 200)
        while "Ready" not in process.output():
            assert process.poll() is None, process.output()
            publisher.publish(messages.write(message, rows[-1], "base", EPOCH))
            peer.wait(0.1)
        peer.wait(0.2)
        teach(peer, process, publisher, message, rows)
        press_enter(process)
        teach(peer, process, publisher, message, rows)
        process.send_signal(ending)
        assert process.wait(30) == (0 if ending == signal.SIGINT else -ending)
        assert "Traceback" not in process.output()
    assert (tmp_path / "demo_1.csv").read_text() == "old"
    demos = sm.read_demos([tmp_path / "demo_2.csv", tmp_path / "demo_3.csv"])
    assert_same(demos, rows)
    assert len(demos) == 2
    assert demos.base_frame == ("base" if rows is POSES else "")


def test_names_stay_text_and_an_empty_take_leaves_no_file(tmp_path):
    takes, names = Takes(tmp_path / "new"), ["t", "=1+1/position", 'a,"b/position']
    takes.add(dict.fromkeys(names, 0.0))
    for rows in ([], np.c_[TIMES, JOINTS[:, :2]]):
        takes.start()
        for row in rows:
            takes.add(dict(zip(names, row, strict=True)))
        takes.stop()
    (path,) = takes.folder.iterdir()
    assert path.read_text().startswith("t,'=1+1")
    assert sm.read_demos(path).names == ("=1+1", 'a,"b')
