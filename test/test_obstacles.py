import numpy as np
import pytest
from rig import Rig, every_mode

import stable_motion as sm
from stable_motion.arrays import norm
from stable_motion.control.controller import Controller
from stable_motion.control.obstacles import MAX_OBSTACLES, Obstacles, Sighting
from stable_motion.control.poses import to_se3
from stable_motion.control.tree import Frames
from stable_motion.sim.contacts import Referee
from stable_motion.sim.course import run_course
from stable_motion.sim.disturbances import Scenario


def palm_at(rig, share):
    """Where the middle of the hand is predicted, at a share of its way."""
    palm = Referee(rig.robot, rig.settings).palm * (rig.settings.state != "pose")
    path = np.array([to_se3(pose).act(palm) for pose in rig.controller.prediction.path])
    way = np.append(0.0, np.cumsum(norm(np.diff(path, axis=0))))
    return path[np.searchsorted(way, share * way[-1])]


def among(rig, *obstacles):
    rig.play(Scenario(obstacles=obstacles))
    return rig


def sighting(name="cup/0", shape="sphere", frame="pelvis", at=(1.0, 0, 0), size=0.1, **more):
    return Sighting(name, shape, frame, np.array([*at, 0, 0, 0, 1.0]), np.resize(size, 3), **more)


@every_mode
@pytest.mark.parametrize("shape", ["sphere", "box"])
def test_an_obstacle_dead_ahead_is_passed(model, state, command, shape):
    model = "g1_pour" if model == "g1_place" else model
    rig = Rig(model, state=state, command=command, rate=100, hand_radius=0.04).start()
    centre, predicted = palm_at(rig, 0.42), np.array(rig.controller.prediction.path)[:, :3]
    among(rig, {"shape": shape, "size": 0.04, "position": centre.tolist()})
    assert rig.finish().state == "reached", rig.controller.status.reason
    hands = rig.hands(rig.columns()[2])
    assert max(norm(predicted - hand).min() for hand in hands) > 0.03
    if state == "pose":
        assert norm(hands - centre).min() > 0.04 + 0.02 + 0.012
    else:
        assert rig.contacts()[1] > 0.012
    rig.assert_within_limits()


def test_the_hand_rejoins_the_taught_path_before_the_goal():
    rig = Rig("g1_pour", state="pose", command="pose", rate=100, hand_radius=0.01).start()
    among(rig, {"size": 0.03, "position": palm_at(rig, 0.3).tolist()}).finish()
    hands = rig.hands(rig.columns()[2]) - rig.model.goal[:3]
    taught = np.vstack(rig.model.taught_paths)[:, :3]
    astray = np.array([norm(taught - hand).min() for hand in hands])
    assert astray.max() > 0.025
    assert astray[norm(hands) < 0.07].max() < 0.01


@pytest.mark.parametrize("command", ["joint_position", "joint_velocity"])
def test_the_elbow_gives_way_to_an_obstacle_that_comes_at_it(command):
    def run(told):
        rig = Rig("g1_pour", command=command, rate=100, speed=0.5).start()
        coming = {"size": 0.08, "position": [0.02, -0.46, 0.12], "velocity": [0.0, 0.08, 0.0]}
        among(rig, coming | {"travel": 2.4, "duration": 4.0})
        rig.show = rig.show if told else lambda _: None
        return rig.finish().state, rig.contacts()[0]

    assert run(told=True) == ("reached", "")
    assert "touched" in run(told=False)[1]


@every_mode
def test_an_obstacle_over_the_goal_stalls_the_run_with_that_reason(model, state, command):
    rig = Rig(model, state=state, command=command, rate=100).start()
    status = among(rig, {"size": 0.06, "position": palm_at(rig, 1.0).tolist()}).finish()
    assert (status.state, "scenario/0 covers the goal" in status.reason) == ("stalled", True)
    assert state == "pose" or not rig.contacts()[0]
    rig.assert_within_limits()


def test_the_arm_waits_a_while_for_an_obstacle_to_leave_its_goal():
    rig = Rig(rate=100).start()
    among(rig, {"size": 0.06, "position": palm_at(rig, 1.0).tolist()})
    while "waiting" not in rig.run(0.1).controller.status.reason:
        assert rig.controller.commanding
    rig.run(1.5).play(Scenario())
    rig.controller.obstacles.clear()
    assert rig.finish().state == "reached"


@pytest.mark.parametrize(("robot", "model"), [("g1", "g1_reach"), ("panda", "panda_place")])
def test_seeded_courses_are_free_of_contact_only_with_avoidance(robot, model, monkeypatch):
    rig = Rig(model, robot=robot, rate=100, hold_timeout=10.0)
    for episode in (run_course(rig, 0, index) for index in range(4)):
        assert not episode.failures
        assert episode.state == ("stalled" if episode.stopping_fault else "reached")
    monkeypatch.setattr(Obstacles, "put", lambda *_: None)
    assert sum(bool(run_course(rig, 0, index).contact) for index in range(4)) >= 3


@pytest.mark.parametrize(
    ("flaw", "message"),
    [
        ({"frame": "camera"}, "cup/0 is in frame 'camera'"),
        ({"frame": "left_elbow_link"}, "no fresh state"),
        ({"shape": "marker of type 10"}, "send spheres, cubes and cylinders"),
        ({"size": 0.0}, "give three lengths"),
        ({"size": np.nan}, "give three lengths"),
        ({"at": (np.nan, 0, 0)}, "holds NaN"),
    ],
)
def test_an_obstacle_that_cannot_be_placed_stops_the_arm_until_it_is_removed(flaw, message):
    rig = Rig(rate=100).start().run(1.5)
    rig.controller.obstacles.put(rig.now, sighting(**flaw), {})
    status = rig.finish()
    assert (status.state, message in status.reason) == ("fault", True)
    with pytest.raises(sm.StableMotionError, match=message):
        rig.start()
    rig.controller.obstacles.remove("cup/0")
    assert rig.start().controller.state == "running"


def test_obstacles_expire_follow_their_frame_and_are_limited_in_number():
    rig = Rig("g1_insert", robot="g1_vase", rate=100).run(0.1)
    obstacles, joints = rig.controller.obstacles, rig.controller.sensor.joints(rig.now)
    for name, more in {"a/0": {}, "a/1": {"locked": True}, "b/0": {"lifetime": 1.0}}.items():
        obstacles.put(
            rig.now, sighting(name, frame="left_rubber_hand", at=(0, 0, 0), **more), joints
        )
    rig.run(2.0)
    heights = {name: each.pose.translation[2] for name, each in obstacles.known.items()}
    assert set(heights) == {"a/0", "a/1"}
    assert heights["a/1"] > heights["a/0"] + 0.05
    for index in range(MAX_OBSTACLES):
        obstacles.put(rig.now, sighting(f"c/{index}"), {})
    assert "DELETEALL" in obstacles.problem
    obstacles.clear("a/")
    assert len(obstacles.known) == MAX_OBSTACLES - 2
    obstacles.clear()
    assert not obstacles.problem


def test_motion_is_known_through_a_delete_all_and_includes_turning():
    obstacles = Obstacles(Frames("pelvis", None))
    for time in np.arange(0.0, 1.0, 0.05):
        obstacles.clear()
        turn = [0.0, 0.0, np.sin(0.25 * time), np.cos(0.25 * time)]
        bar = Sighting("bar/0", "box", "pelvis", np.array([0.1 * time, 0, 0, *turn]), np.ones(3))
        obstacles.put(time, bar, {})
    bar, (x, y, _) = obstacles.known["bar/0"], np.eye(3)
    assert bar.approach(bar.pose.translation, x) == pytest.approx(0.1, abs=0.002)
    assert bar.approach(bar.pose.translation + 0.4 * x, y) == pytest.approx(0.2, abs=0.004)


def test_an_obstacle_in_the_arm_stalls_the_run_and_refuses_a_start():
    rig = Rig(rate=100).start().run(1.5)
    person = sighting("person/0", at=rig.robot.hand().translation, size=0.25)
    rig.controller.obstacles.put(rig.now, person, {})
    status = rig.finish()
    assert (status.state, "overlaps obstacle person/0" in status.reason) == ("stalled", True)
    with pytest.raises(sm.StableMotionError, match="overlaps obstacle person/0"):
        rig.start()


def test_the_search_for_a_way_round_a_wall_is_bounded():
    rig = Rig("g1_pour", state="pose", command="pose", rate=100).start()
    wall = {"shape": "box", "size": [3.0, 0.01, 3.0], "position": [0.3, -0.22, 0.1]}
    status = among(rig, wall).finish()
    assert (status.state, "blocked by obstacle scenario/0" in status.reason) == ("stalled", True)
    path = np.array(rig.controller.prediction.path)[:, :3]
    assert 0.1 < max(norm(path - hand).min() for hand in rig.hands(rig.columns()[2][::10])) < 0.3


def test_an_arm_of_no_shape_does_not_pass_over_obstacles():
    rig = Rig("g1_raise", tip_frame="", self_collision=False)
    urdf = rig.urdf.replace("package://example-robot-data", "package://not-here")
    obstacles = Controller(rig.model, rig.settings, urdf).obstacles
    obstacles.put(0.0, sighting(), {})
    assert "set `tip_frame`" in obstacles.problem
