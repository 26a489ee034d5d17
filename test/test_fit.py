import subprocess
import sys

import numpy as np
import pytest
from conftest import SPACES, difference, taught, trained

import stable_motion as sm
from stable_motion.evaluate.metrics import path_error


@pytest.mark.parametrize("space", SPACES)
def test_the_taught_motion_is_reproduced_the_long_way_round(space):
    model, demos = trained(space), taught(space)
    chart = model.geometry.chart_path
    paths = model.rollout([states[0] for states in demos.states], 0.01, 600)
    for path, states in zip(paths, demos.states, strict=True):
        assert path_error(chart(path), chart(states), model.metadata.reach) < 0.02
        assert np.abs(difference(space, path[-1], states[-1])).max() < 0.005
    assert model.metadata.audit.passed


@pytest.mark.parametrize("space", SPACES)
def test_step_velocity_and_rollout_are_one_flow(space):
    model = trained(space)
    state = model.starts[0]
    motion, twin = model.start(state), model.start(state)
    for expected in model.rollout([state], 0.02, 100)[0, 1:]:
        velocity, after = twin.velocity(state, 0.02), motion.step(state, 0.02)
        assert np.allclose(after, expected)
        assert np.allclose(0.02 * velocity, difference(space, after, state))
        state = after


def test_a_quaternion_and_its_negative_move_alike():
    model = trained("rotation")
    assert np.allclose(
        model.rollout(model.starts, 0.01, 50), -model.rollout(-model.starts, 0.01, 50)
    )


def test_a_fit_is_reproducible_and_independent_of_units():
    demos, model = taught("euclidean"), trained("euclidean")
    assert sm.fit(demos, "gmr_sontag", steps=500).graph == model.graph
    large = sm.Demonstrations(demos.times, [1024.0 * states for states in demos.states])
    paths = sm.fit(large, "gmr_sontag", steps=500).rollout(1024.0 * model.starts, 0.01, 300)
    assert np.allclose(paths / 1024.0, model.rollout(model.starts, 0.01, 300), atol=1e-6)


def test_a_motion_that_no_field_can_follow_is_refused():
    times = np.linspace(0.0, 4.0, 300)
    angle = 3.0 * np.pi * times / 4.0
    eight = np.column_stack([np.cos(angle), np.sin(2.0 * angle)])
    with pytest.raises(sm.StableMotionError, match="crosses or retraces"):
        sm.fit(sm.Demonstrations([times], [eight]), "gmr_sontag", steps=100)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: sm.fit(taught("torus"), "dmp"), "Choose from: .*gmr_sontag"),
        (lambda m: sm.fit(taught("torus"), "gmr_sontag", rho0=2), "rho0"),
        (lambda m: sm.fit(taught("torus"), seed=-1), "seed"),
        (lambda m: sm.fit("recordings"), "read_demos"),
        (lambda m: sm.fit(sm.Demonstrations([range(0, 3000, 20)], m.taught_paths[:1])), "seconds"),
        (lambda m: sm.load(None), "name of a file"),
        (lambda m: sm.read_demos(None), "name of a file"),
        (lambda m: m.start([0.0, np.nan]), "NaN"),
        (lambda m: m.start([0.0, 1.0, 2.0]), "2 numbers"),
        (lambda m: m.start(m.goal).step([np.inf, 0.0], 0.01), "infinity"),
        (lambda m: m.start(m.goal).step(m.goal, -0.01), "dt"),
        (lambda m: m.start(m.goal).step(m.goal, np.nan), "dt"),
        (lambda m: m.rollout([m.goal], 0.01, 10**12), "steps"),
        (lambda m: trained("rotation").start([0.0] * 4), "length 1"),
    ],
)
def test_bad_calls_name_their_cause(call, message):
    with pytest.raises(sm.StableMotionError, match=message):
        call(trained("euclidean"))


def test_running_a_model_needs_no_torch_and_training_names_its_install_command():
    script = """
import sys
sys.modules.update(dict.fromkeys(["torch", "onnx", "sklearn", "rclpy"]))
import stable_motion as sm
model = sm.load("g1_raise")
path = model.rollout(model.starts, 0.01, 500)[0]
try:
    sm.fit(sm.Demonstrations([[step / 100 for step in range(501)]], [path]))
except sm.StableMotionError as error:
    print(error)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert 'pip install ".[train]"' in result.stdout, result.stderr
