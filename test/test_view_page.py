"""The page in a real headless Chromium, against the real simulation."""

import socket
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
import yaml
from browser import CHROMIUM, Tab, chromium, until, viewing
from conftest import ROOT
from dds import DEMO, SHELL_DOMAIN, SIM_DOMAIN, Peer
from geometry_msgs.msg import PoseStamped, WrenchStamped
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import JointState
from visualization_msgs.msg import Marker, MarkerArray

import stable_motion as sm
from stable_motion.control.settings import read_robot
from stable_motion.ros import messages
from stable_motion.view.stage import PIN_HEIGHT

pytestmark = [
    pytest.mark.realtime,
    pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on the PATH"),
]
# A browser without a GPU shares the cores, which may be few and slow.
PATIENT = "rate:=100", "state_timeout:=1.0", "hold_timeout:=60"
PIN = np.array([0.0, 0.0, PIN_HEIGHT])


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


class Truth(Peer):
    """What the simulation itself says, whatever the page shows."""

    def __init__(self):
        super().__init__(SIM_DOMAIN)
        self._hands = self.collect(PoseStamped, "sim/hand")

    def hand(self):
        asked = time.time()
        self.until(lambda: self._hands and messages.seconds(self._hands[-1].header.stamp) > asked)
        return messages.read(self._hands[-1])[:3]

    def value(self, key):
        self.hand()
        self.until(lambda: self.statuses)
        return next(pair.value for pair in self.statuses[-1].values if pair.key == key)

    def goal(self):
        return np.array(self.value("goal").split()[:3], float)

    def speed(self):
        return self.call(GetParameters, "get_parameters", names=["speed"]).values[0].double_value

    def rests(self):
        def still():
            before = self.hand()
            self.wait(0.3)
            return distance(self.hand(), before) < 3e-4

        until(still)
        return self.hand()


def distance(first, second):
    return np.linalg.norm(np.subtract(first, second))


def child(launch, word):
    family = psutil.Process(launch.pid).children
    return until(lambda: [each for each in family(recursive=True) if word in each.cmdline()])[0]


def set_speed(tab, truth, speed):
    tab.page.locator("input[inputmode]").first.fill(str(speed))
    until(lambda: truth.speed() == speed)


def test_a_run_is_watched_steered_and_disturbed(browser, tmp_path):
    with Truth() as truth, viewing("g1_pour", *PATIENT) as launch, Tab(browser, launch.url) as tab:
        obstacles = truth.collect(MarkerArray, "motion_generator/obstacles", 100)
        pushes = truth.collect(WrenchStamped, "pushes")
        tab.shows("state", "ready")
        tab.draw_robot(False)
        start, goal = truth.hand(), truth.goal()
        assert distance(tab.where("/hand"), start) < 0.002
        assert distance(tab.where("/goal"), goal) < 0.002
        for name in ("/taught", "/predicted"):
            tab.where(name)
        viewer = child(launch, "stable_motion.ros.viewer")
        assert viewer.nice() >= 10
        listening = [c.laddr.ip for c in viewer.net_connections("tcp") if c.status == "LISTEN"]
        assert listening == ["127.0.0.1"]

        tab.click("Sphere")
        before = tab.where("/obstacles/1_0")
        tab.drag("/obstacles/1_0", [[0.0, 0.0, 0.05], [0.0, 0.0, 0.15]])
        truth.until(
            lambda: obstacles and obstacles[-1].markers[0].pose.position.z > before[2] + 0.1
        )
        until(lambda: tab.where("/obstacles/1_0")[2] > before[2] + 0.1)
        until(lambda: truth.value("obstacles") == "1")
        tab.click("Clear")
        until(lambda: truth.value("obstacles") == "0")

        # So slow that the hand waits for the mouse, however long the browser takes.
        set_speed(tab, truth, 0.1)
        tab.click("Start")
        tab.shows("state", "running")
        with tab.holding("/hand") as pull:
            pull([0.0, 0.0, -0.05])
            pull([0.0, 0.0, -0.15])
            truth.until(lambda: pushes and pushes[-1].wrench.force.z < -15.0)
            until(lambda: truth.hand()[2] < start[2] - 0.02)
            tab.where("/pushes")
        tab.where("/trail")
        tab.click("Stop")
        tab.shows("state", "stopped")
        tab.shows("reason", "asked to stop")
        tab.click("To start")
        until(lambda: distance(truth.hand(), start) < 0.003)

        tab.click("Start")
        tab.shows("state", "running")
        tab.drag("/goal", [[0.0, 0.0, 0.02], [0.0, 0.0, 0.04]], grip=PIN)
        until(lambda: truth.goal()[2] > goal[2] + 0.025)
        set_speed(tab, truth, 2.0)
        tab.shows("state", "reached")
        assert truth.value("run") == "2"
        assert distance(truth.hand(), truth.goal()) < 0.004
        assert 0.025 < distance(truth.hand(), goal) < 0.05
        values = tab.plotted()
        assert len(values) > 5
        assert values[-1] < 0.05 * max(values)
        tab.screenshot(tmp_path / "reached.png")
        assert not tab.errors
        assert all(address.removeprefix("blob:").startswith(launch.url) for address in tab.requests)


def test_a_motion_is_taught_trained_and_run(browser, tmp_path):
    (tmp_path / "taught/motion_1").mkdir(parents=True)
    (earlier := tmp_path / "taught/motion_1/demo_1.csv").write_text("the user's")
    folder = f"folder:={tmp_path / 'taught'}"
    with Truth() as truth, viewing(folder, *PATIENT) as launch, Tab(browser, launch.url) as tab:
        opened = time.monotonic()
        tab.shows("state", "ready")
        tab.draw_robot(False)
        start = truth.hand()
        tab.page.get_by_role("checkbox").click(force=True)
        tab.shows("lesson", "Drag the orange ball")
        share = np.linspace(0.0, 1.0, 9)[1:, None]
        for number, height in enumerate((0.06, 0.07, 0.05), start=1):
            arc = share * [0.09, 0.14, 0.03] + np.sin(np.pi * share) * [0.0, 0.0, height]
            until(lambda: distance(tab.where("/hand"), start) < 0.003)
            tab.drag("/hand", arc, pause=0.15)
            tab.shows("lesson", f"{number} recorded")
        tab.click("Train")
        trainer = child(launch, "train")

        def shows_progress():
            """A slow browser must not miss the whole of it."""
            time.sleep(0.5)
            trainer.suspend()
            try:
                return "%" in tab.text("lesson")
            finally:
                trainer.resume()

        until(shows_progress)
        assert trainer.nice() == 19
        tab.shows("lesson", "Saved")
        tab.shows("model", "model_1.onnx")
        assert distance(truth.rests(), start) < 0.003
        tab.click("Start")
        tab.shows("state", "reached")
        print(f"Taught, trained and run in {time.monotonic() - opened:.0f} s.")
        tab.screenshot(tmp_path / "run.png")
        end = truth.hand()

    files = tmp_path / "taught/motion_2"
    model, demos = sm.load(files / "model_1.onnx"), sm.read_demos(files)
    assert len(demos) == 3
    assert distance(end, model.goal[:3]) < 0.004
    assert distance(end, start + arc[-1]) < 0.03
    assert earlier.read_text() == "the user's"


def test_a_real_robot_is_only_watched_and_its_words_stay_text(browser):
    hostile = '<img src=x onerror="document.title=1">**bold**'
    joints = read_robot("g1")[0].joints
    arguments = "g1_pour", "sim:=none", "markers:=true", "state_timeout:=1.0", "rate:=50"
    with (
        Peer(SHELL_DOMAIN) as robot,
        viewing(*arguments) as launch,
        Tab(browser, launch.url) as tab,
    ):
        drawn = robot.collect(MarkerArray, "markers", 1)
        states = robot.node.create_publisher(JointState, "joint_states", 1)
        goals = robot.node.create_publisher(PoseStamped, "motion_generator/goal_pose", 1)
        obstacles = robot.node.create_publisher(MarkerArray, "motion_generator/obstacles", 1)
        goal, box = PoseStamped(), Marker(ns=hostile, type=Marker.CUBE)
        goal.header.frame_id, box.header.frame_id = hostile, "torso_link"
        box.scale.x = box.scale.y = box.scale.z = 0.1
        box.pose.position.x, box.pose.orientation.w = 0.6, 1.0
        state = JointState(name=[*joints, "left_elbow_joint"], position=[0.0] * 7 + [1.0])

        def seen(condition):
            def report():
                states.publish(state)
                goals.publish(goal)
                obstacles.publish(MarkerArray(markers=[box]))
                robot.wait(0.05)
                return condition()

            until(report)

        def markers(name):
            return [m for m in drawn[-1].markers if m.ns == name and m.action == m.ADD]

        seen(lambda: hostile in tab.text("reason"))
        assert not tab.page.locator("#reason *").count()
        tab.shows("advice", "only watches")
        assert not tab.button("Start").count()
        assert not tab.button("Stop").count()
        node = robot.node
        robot.until(lambda: "viewer" in node.get_node_names())
        published = {name for name, _ in node.get_publisher_names_and_types_by_node("viewer", "/")}
        assert published <= {"/rosout", "/parameter_events"}
        assert not node.get_client_names_and_types_by_node("viewer", "/")

        seen(lambda: tab.shown("/obstacles/1_0"))
        seen(lambda: drawn and all(map(markers, ("robot", "taught", "goal", "obstacles"))))
        assert markers("goal")[0].pose.position.x == pytest.approx(sm.load("g1_pour").goal[0], 0.01)
        assert markers("obstacles")[0].pose.position.x == pytest.approx(0.6, abs=0.01)
        assert all(m.mesh_resource.startswith("file:///") for m in markers("robot"))
        config = yaml.safe_load((ROOT / "config/stable_motion.rviz").read_text())
        manager = config["Visualization Manager"]
        assert manager["Displays"][0]["Topic"]["Value"] == "markers"
        frames = {m.header.frame_id for m in drawn[-1].markers if m.action == m.ADD}
        assert frames == {manager["Global Options"]["Fixed Frame"]}
        box.lifetime.sec = 1
        obstacles.publish(MarkerArray(markers=[box]))
        robot.until(lambda: not markers("obstacles"))
        tab.shows("note", "joint_states is silent")


def test_a_port_in_use_gives_one_message_before_anything_starts():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [*DEMO, "view:=true", f"port:={taken.getsockname()[1]}"]
        result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 2
    assert "already in use" in line
    assert "port:=" in line


def test_the_generator_imports_neither_viser_nor_torch():
    script = "import sys, stable_motion.ros.motion_generator; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"viser", "torch"} & set(modules)
