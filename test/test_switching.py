import numpy as np
import pytest
from rig import Rig

import stable_motion as sm
from stable_motion.files import shipped
from stable_motion.sim.violations import velocities


def switch(rig, model, meanwhile=0.2, **changes):
    proposal = rig.controller.propose(rig.now, {"model": str(model), **changes})
    proposal.check()
    rig.run(meanwhile).controller.switch(rig.now)


@pytest.mark.parametrize(
    ("state", "command"),
    [("joint_states", "joint_position"), ("joint_states", "joint_velocity"), ("pose", "pose")],
)
def test_a_running_model_is_switched_without_a_stop_and_its_goal_is_cleared(state, command):
    rig = Rig("g1_place", state=state, command=command, goal=[0.3, -0.12, 0.13]).start().run(2.0)
    switch(rig, "g1_pour")
    switched, status = len(rig.log), rig.finish()
    assert (status.state, status.model, status.run) == ("reached", "g1_pour", 2)
    assert np.allclose(rig.robot.hand().translation, sm.load("g1_pour").goal[:3], atol=0.003)
    assert np.abs(velocities(rig)[switched - 20 : switched + 100]).max(axis=1).min() > 0.02
    rig.assert_within_limits()


def test_a_joint_model_takes_over_from_one_of_the_hand():
    rig = Rig("g1_place").start().run(2.0)
    goal = rig.robot.arm.positions - sm.load("g1_raise").box.mean(axis=0)
    switch(rig, "g1_raise", goal=tuple(goal))
    assert rig.finish().state == "reached"
    assert np.allclose(rig.robot.arm.positions, goal, atol=0.005)
    rig.assert_within_limits()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("damaged", "damaged.onnx"),
        ("panda_place", "tip_frame"),
        ("g1_lift", "The model moves"),
        ("g1_policy", "A policy needs"),
    ],
)
def test_a_bad_file_leaves_the_old_model_and_its_goal_running(model, message, tmp_path):
    if model == "damaged":
        model = tmp_path / "damaged.onnx"
        model.write_bytes((shipped("models") / "g1_pour.onnx").read_bytes()[:-999])
    rig = Rig("g1_place", goal=[0.3, -0.12, 0.13]).start().run(1.0)
    with pytest.raises(sm.StableMotionError, match=message):
        switch(rig, model)
    status = rig.finish()
    assert (status.state, status.run, "model refused" in status.reason) == ("reached", 1, True)
    assert np.allclose(rig.robot.hand().translation, [0.3, -0.12, 0.13], atol=0.003)


def test_a_model_that_cannot_be_run_from_here_is_refused():
    rig = Rig().start().run(1.0)
    with pytest.raises(sm.StableMotionError, match="outside the box"):
        switch(rig, "g1_pour", goal=(0.3, -0.1, 0.7))


def test_a_switch_starts_nothing_and_undoes_no_stop():
    rig = Rig().start().run(2.0)
    proposal = rig.controller.propose(rig.now, {"model": "g1_pour"})
    proposal.check()
    rig.controller.stop()
    rig.run(0.02).controller.switch(rig.now)
    assert (rig.finish().state, rig.run(1.0).controller.commanding) == ("stopped", False)
    rig.assert_within_limits()
    assert rig.start().finish().model == "g1_pour"


def test_nothing_starts_while_a_model_is_being_checked():
    rig = Rig().run(0.1)
    rig.controller.propose(rig.now, {"model": "g1_pour"})
    with pytest.raises(sm.StableMotionError, match="still being checked"):
        rig.start()


def test_a_goal_that_comes_during_the_check_is_the_new_models():
    rig, goal = Rig().start().run(2.0), (0.3, -0.15, 0.15)
    proposal = rig.controller.propose(rig.now, {"model": "g1_pour"})
    rig.controller.change(rig.now, {"goal": goal})
    proposal.check()
    rig.run(0.1).controller.switch(rig.now)
    assert (rig.finish().state, rig.controller.status.model) == ("reached", "g1_pour")
    assert np.allclose(rig.robot.hand().translation, goal, atol=0.003)


@pytest.mark.parametrize("change", ["model while braking", "model", "goal", "the same goal"])
def test_reached_is_never_said_of_a_model_or_goal_that_has_not_run(change):
    rig = Rig(rate=100).start().run(1.0)
    while rig.controller.steering:
        rig.tick()
    if change != "model while braking":
        assert rig.finish().state == "reached"
    if "model" in change:
        switch(rig, "g1_pour", meanwhile=0.0)
    else:
        rig.controller.set_goal_pose(rig.now, "pelvis", rig.model.goal + 0.02 * (change == "goal"))
    assert rig.finish().state == ("reached" if change == "the same goal" else "ready")
