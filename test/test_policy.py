"""Policies: learned from a log, judged on the true plant, and run on the miscalibrated G1."""

from functools import cache

import numpy as np
import pytest
from conftest import example
from hypothesis import given, settings
from hypothesis import strategies as st
from rig import Rig

import stable_motion as sm
from stable_motion.cli import main
from stable_motion.demos.logs import read_log
from stable_motion.demos.transitions import Transitions
from stable_motion.sim.disturbances import Scenario

PLANTS = example("policies").PLANTS
PLANT = PLANTS["van_der_pol"]
X, U, AFTER = PLANT.log(3000)
UNITS = np.array([1000.0, 0.01])


@cache
def learned():
    """In odd units, and about a goal that is not 0."""
    return sm.fit_policy(X * UNITS + 5.0, U[:, 0] + 3.0, AFTER * UNITS + 5.0, [5, 5], steps=120)


def test_it_brings_home_a_plant_that_runs_away_without_it():
    held = free = PLANT.states(200, np.random.default_rng(5))
    for _ in range(400):
        held = PLANT.step(held, learned().command(held * UNITS + 5.0) - 3.0)
        free = PLANT.step(free, 0.0 * held).clip(-5.0, 5.0)
    assert np.mean(np.abs(free).max(axis=1) > 2.5) > 0.2
    assert np.abs(held).max() < 0.05


@settings(max_examples=50)
@given(x=st.lists(st.floats(-1e11, 1e11), min_size=2, max_size=2))
def test_any_state_gets_an_input_that_the_log_covers(x):
    (command,) = learned().command(x)
    assert U.min() + 3.0 <= command <= U.max() + 3.0


def test_a_saved_policy_commands_alike_and_predicts_the_plant(tmp_path, capsys):
    learned().save(path := tmp_path / "p.onnx")
    policy, x = sm.load(path), X[:50] * UNITS + 5.0
    assert np.array_equal(policy.command(x), learned().command(x))
    predicted = (policy.rollout(x, 1.0, 1)[:, 1] - 5.0) / UNITS
    assert np.abs(predicted - PLANT.step(X[:50], policy.command(x) - 3.0)).max() < 0.05
    assert main(["check", str(path)]) == main(["plot", str(path), "-o", f"{path}.png"]) == 0
    assert "100.0% of 384 logged states" in capsys.readouterr().out


def test_a_goal_at_which_the_plant_cannot_rest_is_refused():
    with pytest.raises(sm.StableMotionError, match="goal at which the plant can rest"):
        sm.fit_policy(X, U, AFTER, [0.0, 1.0], steps=30)


def test_a_log_that_is_mostly_far_away_serves_the_goal_all_the_same():
    plant = PLANTS["two_links"]._replace(episode=100)
    log = plant.log(10_000)
    policy = sm.fit_policy(*log, plant.goal, dt=plant.dt, steps=200)
    assert (np.ptp(policy.box, axis=0) < 0.7 * np.ptp(log[0], axis=0)).any()
    assert np.median(plant.errors(policy, starts=50, seconds=8.0)) < 0.02


def test_a_log_that_is_mostly_noise_is_refused():
    noisy = AFTER + np.random.default_rng(0).normal(0.0, 0.4, AFTER.shape)
    with pytest.raises(sm.StableMotionError, match="predicts too little near the goal"):
        sm.fit_policy(X, U, noisy, [0.0, 0.0], steps=10)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"inputs": U[1:]}, r"must be \(N, n\), \(N, m\)"),
        ({"states": X[:9], "inputs": U[:9], "next_states": AFTER[:9]}, "at least 60"),
        ({"states": np.where(X > 2.49, np.nan, X)}, "NaN"),
        ({"next_states": X}, "same as `states`"),
        ({"inputs": 0.0 * U}, "input 0 never changes"),
        ({"inputs": X @ [1.0, 2.0]}, "Add random noise"),
        ({"goal": [0.0, 9.0]}, "within the logged states"),
        ({"goal": [0.0]}, "2 numbers"),
        ({"dt": 0}, "`dt`"),
        ({"names": ["a"]}, "2 different labels"),
        ({"step": 5}, "`step` is not a known name"),
    ],
)
def test_a_bad_log_names_its_flaw(changes, message):
    given = {"states": X, "inputs": U, "next_states": AFTER, "goal": [0.0, 0.0]}
    with pytest.raises(sm.StableMotionError, match=message):
        sm.fit_policy(**given | changes)


def test_an_angle_that_wraps_round_is_no_transition():
    x, u, after = PLANTS["pendulum"].log(1000)
    wrapped = np.column_stack([(after[:, 0] + np.pi) % (2 * np.pi) - np.pi, after[:, 1]])
    assert len(Transitions(x, u, wrapped).states) == np.sum(np.abs(after[:, 0]) < np.pi) < 990


def test_a_log_reads_alike_as_pairs_as_episodes_and_as_arrays(tmp_path):
    x, u, after = X[:100], U[:100], AFTER[:100]
    np.savez(tmp_path / "a.npz", states=x, inputs=u, next_states=after, dt=0.05)
    rows, header = np.column_stack([np.arange(100), after, u, x]), "step;Next_A;b_next;U;A;b"
    np.savetxt(tmp_path / "b.csv", rows, delimiter=";", header=f"My log\n{header}", comments="")
    # Episodes of two rows: time that starts again, or a new number, parts them.
    pairs = np.stack([np.hstack([x, u]), np.hstack([after, 0.0 * u])], axis=1).reshape(200, 3)
    index = np.arange(200)
    for name, column in {"t (ms)": index % 2 * 50, "episode": index // 2}.items():
        rows, header = np.column_stack([column, pairs]), f"{name},a,b,torque"
        np.savetxt(tmp_path / f"{name[0]}.csv", rows, delimiter=",", header=header, comments="")
    logs = [read_log(tmp_path / name) for name in ("a.npz", "b.csv")]
    logs += [read_log(tmp_path / name, inputs=["TORQ*"]) for name in ("t.csv", "e.csv")]
    assert [log.dt for log in logs] == [0.05, None, pytest.approx(0.05), None]
    for log in logs:
        assert np.allclose(np.hstack([log.states, log.inputs, log.next_states]), np.c_[x, u, after])
    with pytest.raises(sm.StableMotionError, match="--inputs"):
        read_log(tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("header", "clock"),
    [
        ("t", lambda t: [t.round(2)]),
        ("timestamp", lambda t: [1.7e12 + 1000.0 * t]),
        ("sec,nanosec", lambda t: [1.7e9 + t // 1.0, 1e9 * (t % 1.0)]),
    ],
)
def test_any_clock_gives_the_step_and_a_lost_row_is_no_transition(header, clock, tmp_path):
    rows = np.delete(np.column_stack([*clock(np.arange(300) / 60), X[:300], U[:300]]), 99, axis=0)
    np.savetxt(tmp_path / "a.csv", rows, "%.6f", ",", header=f"{header},a,b,u", comments="")
    log = read_log(tmp_path / "a.csv")
    assert (log.dt, log.left_out) == (pytest.approx(1 / 60, rel=0.01), 1)


def test_arrays_may_hold_one_more_state_than_inputs(tmp_path):
    np.savez(tmp_path / "a.npz", x=X[:101], u=U[:100])
    assert np.array_equal(read_log(tmp_path / "a.npz").next_states, X[1:101])


def miscalibrated(model="g1_policy", **parameters):
    return Rig(model, **{"robot": "g1_miscalibrated", "rate": 100} | parameters)


def test_from_the_g1s_log_to_the_goal_where_a_taught_model_fails(tmp_path):
    g1 = example("g1_policy")
    g1.write_log(log := tmp_path / "log.csv", count=500)
    lines = [line.split(",") for line in log.read_text().splitlines()]
    log.write_text("\n".join(",".join(line[:8] + line[:7:-1]) for line in lines))  # inputs reversed
    goal, path = ",".join(map(str, g1.GOAL)), str(tmp_path / "p.onnx")
    assert main(["train-policy", str(log), "--goal", goal, "-o", path]) == 0
    rig = miscalibrated(path)
    assert np.abs(rig.robot.arm.positions - g1.GOAL).max() > 0.1
    assert rig.start().finish().state == "reached"
    assert np.abs(rig.robot.arm.positions - g1.GOAL).max() < 0.005
    rig.assert_within_limits()
    assert miscalibrated("g1_raise").start().finish().state == "fault"


def test_on_an_arm_that_is_not_as_logged_it_stops_long_before_a_joints_limit():
    rig = Rig("g1_policy", robot="g1", command="joint_velocity", rate=100).start()
    first, status = rig.robot.arm.positions, rig.finish()
    assert status.state == "fault"
    assert "right_wrist_roll_joint keeps moving against" in status.reason
    assert 0.1 < abs(rig.robot.arm.positions - first)[4] < 0.6
    rig.assert_within_limits()


def test_the_commands_are_the_policys_own_slowed_down():
    rig = miscalibrated().start()
    rig.finish()
    _, commands, positions = (column[100:200] for column in rig.columns())
    own = rig.model.command(positions)
    cosines = (
        (own * commands).sum(1) / np.linalg.norm(own, axis=1) / np.linalg.norm(commands, axis=1)
    )
    assert np.median(cosines) > 0.99
    assert (np.abs(rig.columns()[1]) <= np.abs(rig.model.input_range).min(axis=0)).all()


def test_a_pushed_arm_recovers():
    push = Scenario(pushes=[{"start": 1.0, "duration": 1.0, "force": (0.0, -30.0, 20.0)}])
    calm, pushed = miscalibrated().start().run(2.0), miscalibrated(scenario=push).start().run(2.0)
    assert np.abs(calm.robot.arm.positions - pushed.robot.arm.positions).max() > 0.1
    assert pushed.finish().state == "reached"
    pushed.assert_within_limits()


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"command": "joint_position"}, "needs `command` joint_velocity"),
        ({"goal": [0.0] * 7}, "only to the goal that it was learned for"),
        ({"model": "a plant's"}, "velocity commands"),
    ],
)
def test_a_policy_runs_only_as_it_was_logged(parameters, message):
    model = learned() if "model" in parameters else "g1_policy"
    with pytest.raises(sm.StableMotionError, match=message):
        miscalibrated(**parameters | {"model": model})
