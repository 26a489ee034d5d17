"""The page's parts, without a browser or ROS."""

import time
from http.client import HTTPConnection

import numpy as np
import pinocchio as pin
import pytest
import viser
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import stable_motion as sm
from stable_motion.control.settings import Settings, configure
from stable_motion.control.urdf import read_urdf
from stable_motion.sim.guide import Guide
from stable_motion.sim.plant import TIME_STEP
from stable_motion.sim.robot import SimulatedRobot
from stable_motion.view.lesson import Lesson
from stable_motion.view.meshes import triangles
from stable_motion.view.server import Server
from stable_motion.view.sight import Sight
from stable_motion.view.solids import visuals


@pytest.fixture(scope="module")
def server():
    server = Server(0)
    yield server
    server.stop()


def get(server, path="/", **headers):
    connection = HTTPConnection("127.0.0.1", server.get_port(), timeout=60)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        return response


def test_only_the_pages_own_origin_gets_a_socket(server):
    def join(origin):
        address, protocol = server.url.replace("http", "ws"), f"viser-v{viser.__version__}"
        with connect(address, origin=origin, subprotocols=[protocol], proxy=None) as socket:
            return socket.recv(60)

    assert join(server.url)
    for origin in ("https://site.example", "http://127.0.0.1:1", "null", None):
        with pytest.raises(InvalidStatus, match="403"):
            join(origin)


def test_the_page_cannot_be_renamed_framed_redirected_or_shared(server):
    assert "frame-ancestors 'none'" in get(server).headers["Content-Security-Policy"]
    assert get(server, Host="localhost:9000").status == 200
    assert get(server, Host="site.example").status == 403
    for option in ("websocket", "playbackPath", "fixedDpr=1&%77ebsocket"):
        assert get(server, f"/?{option}=x").status == 403
    assert server.request_share_url() is None


def test_a_taken_port_is_refused_and_not_swapped_for_another(server):
    with pytest.raises(sm.StableMotionError, match="already in use"):
        Server(server.get_port())


def simulated(**parameters):
    settings = configure({"robot": "g1", "model": "g1_pour"} | parameters, Settings)
    return settings, SimulatedRobot(settings, sm.load(settings.model))


@pytest.mark.parametrize(
    "command", ["joint_position", "joint_velocity", "joint_trajectory", "twist", "pose"]
)
def test_a_led_hand_arrives_stays_and_goes_back(command):
    settings, robot = simulated(command=command, tool=(0.05, 0.0, 0.0))
    guide, start = Guide(robot, settings), robot.hand()
    aim = pin.SE3(start.rotation, start.translation + np.array([0.05, 0.05, 0.08]))

    def run(seconds):
        for _ in range(round(seconds / 0.002)):
            guide.step(2 * TIME_STEP)
            robot.step(2)
        return robot.hand().translation

    guide.to_pose(aim)
    assert run(4.0) == pytest.approx(aim.translation, abs=0.002)
    guide.to_joints({})
    assert run(3.0) == pytest.approx(start.translation, abs=0.002)
    guide.to_pose(pin.SE3(start.rotation, np.array([5.0, 0.0, 0.0])))
    run(3.0)
    q, arm = robot.arm.positions, robot.kinematics
    assert (arm.lower < q).all()
    assert (q < arm.upper).all()


def test_a_new_command_takes_the_arm_from_the_guide_and_a_repeat_does_not():
    settings, robot = simulated()
    guide, held = Guide(robot, settings), robot.arm.target.copy()
    guide.command(held)
    guide.to_joints({robot.joints[3]: held[3] + 0.5})
    for command, moved in ((held, 0.5), (held + 1e-6, 0.0)):
        for _ in range(1000):
            guide.command(command)
            guide.step(2 * TIME_STEP)
            robot.step(2)
        assert robot.arm.positions[3] - held[3] == pytest.approx(moved, abs=0.05)


@pytest.mark.parametrize(
    ("robot", "model", "routes"),
    [
        ("g1", "g1_pour", 1),
        ("g1", "g1_reach", 2),
        ("g1", "g1_wave", 1),
        ("panda", "panda_place", 1),
    ],
)
def test_each_predicted_route_leads_from_the_hand_to_the_goal_in_force(robot, model, routes):
    settings, arm = simulated(robot=robot, model=model)
    goal = list(arm.task.goal_values)
    goal[2] += 0.02
    sight = Sight(settings)
    sight.set_urdf(read_urdf(settings))
    sight.see_joints(0.0, arm.joints, arm.arm.positions)
    sight.see_status(0.0, "ready", {"model": model, "goal": " ".join(map(str, goal))})
    sight.update(0.0, wait=True)
    assert len(sight.predicted) == routes
    for path in sight.predicted:
        assert path[0] == pytest.approx(arm.hand().translation, abs=1e-6)
        assert path[-1] == pytest.approx(sight.goal.translation, abs=0.006)
        assert np.ptp(path, axis=0).max() > 0.1
    assert [path[-1] for path in sight.taught] == [
        pytest.approx(sight.goal.translation, abs=1e-3)
    ] * 6
    sight.update(10.0)
    assert (sight.state, sight.stale) == ("unknown", True)


def test_a_urdfs_shapes_are_drawn_and_a_missing_one_is_named(tmp_path):
    (tmp_path / "cut.dae").write_text("<COLLADA")
    forms = '<cylinder radius="0.1" length="0.5"/>', '<mesh filename="gone.stl"/>'
    forms += ('<mesh filename="cut.dae"/>',)
    links = (
        f'<link name="{i}"><visual><geometry>{form}</geometry></visual></link>'
        for i, form in enumerate(forms)
    )
    (cylinder, cut), (problem,) = visuals(f"<robot>{''.join(links)}</robot>", tmp_path)
    assert triangles(cylinder)[0][0].extents == pytest.approx([0.2, 0.2, 0.5])
    assert "gone.stl" in problem
    with pytest.raises(sm.StableMotionError, match=r"cut\.dae cannot be read"):
        triangles(cut)


def record(lesson, end):
    def row(index):
        position = np.multiply(end, 0.5 - 0.5 * np.cos(np.pi * index / 100))
        pose = dict(
            zip(["x", "y", "z", "qx", "qy", "qz", "qw"], [*position, 0, 0, 0, 1], strict=True)
        )
        return {"stamp": 1.0 + 0.02 * index, **pose}

    lesson.add(row(0))
    lesson.begin()
    for index in range(101):
        lesson.add(row(index))
    return lesson.end()


def test_a_lesson_drops_slips_and_passes_the_trainers_refusal_on(tmp_path):
    lesson = Lesson(tmp_path)
    assert not record(lesson, [0.01, 0.0, 0.0])
    for end in ([0.2, 0.0, 0.0], [0.0, 0.2, 0.0], [0.0, 0.0, 0.2]):
        assert record(lesson, end)
    lesson.undo()
    assert sorted(file.name for file in lesson.folder.iterdir()) == ["demo_1.csv", "demo_2.csv"]
    (lesson.folder / "model_1.onnx").write_text("the user's")
    training = lesson.train("hand")
    assert training.model.name == "model_2.onnx"

    def finish():
        while not training.done():
            time.sleep(0.05)

    with pytest.raises(sm.StableMotionError, match=r"^The demonstrations end in 2 different"):
        finish()


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(sm.StableMotionError, match="folder:="):
        record(Lesson(tmp_path / "file/taught"), [0.2, 0.0, 0.0])
