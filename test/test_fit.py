import subprocess
import sys
from importlib import import_module

import numpy as np
import pytest
from conftest import QUICK, SPACES, difference, taught, trained

import stable_motion as sm
from stable_motion.demos.clean import clean
from stable_motion.evaluate.metrics import path_error
from stable_motion.learn.samples import sample

every_method = pytest.mark.parametrize("method", QUICK)


@every_method
@pytest.mark.parametrize("space", SPACES)
def test_the_taught_motion_is_reproduced_the_long_way_round(space, method):
    model, demos = trained(space, method), taught(space)
    chart = model.geometry.chart_path
    paths = model.rollout([states[0] for states in demos.states], 0.01, 600)
    for path, states in zip(paths, demos.states, strict=True):
        assert path_error(chart(path), chart(states), model.metadata.reach) < 0.02
        assert np.abs(difference(space, path[-1], states[-1])).max() < 0.005
    assert model.metadata.audit.passed
    sampled = method in ("sfmds_soft", "contraction")
    assert model.metadata.convergence == ("sampled" if sampled else "proved")


@pytest.mark.parametrize("method", ["sfmds_hard", "sfmds_soft", "contraction"])
def test_the_flow_keeps_the_taught_timing_and_comes_home_from_far_away(method):
    model, states = trained("euclidean", method), taught("euclidean").states[0]
    path = model.rollout(states[:1], 3.0 / 149, 149)[0]
    assert np.linalg.norm(path - states, axis=1).mean() < 0.08 * model.metadata.reach
    far = model.goal + np.random.default_rng(0).normal(0.0, 2.0 * model.metadata.reach, (20, 2))
    assert np.allclose(model.rollout(far, 0.03, 1000, seed=0)[:, -1], model.goal, atol=1e-4)


@pytest.mark.parametrize(
    ("method", "space"),
    [("sfmds_hard", "pose"), ("sfmds_soft", "torus"), ("gmr_sontag", "rotation")],
)
def test_motions_arrive_inside_a_workspace_that_hugs_the_data(method, space):
    free = trained(space, method)
    points = free.geometry.readable(np.vstack(free.taught_paths))[:, :3]
    margin = 0.03 * np.ptp(points, axis=0)
    least, greatest = points.min(axis=0) - margin, points.max(axis=0) + margin
    model = sm.fit(taught(space), workspace=[least, greatest], **QUICK[method])
    box = model.geometry.readable(np.array(model.metadata.box))[:, :3]
    assert np.allclose(box, [least, greatest])
    assert model.metadata.audit.passed


@every_method
@pytest.mark.parametrize("space", SPACES)
def test_step_velocity_and_rollout_are_one_flow(space, method):
    model = trained(space, method)
    state = model.starts[0]
    motion, twin = model.start(state, 3), model.start(state, 3)
    for expected in model.rollout([state], 0.02, 100, seed=3)[0, 1:]:
        velocity, after = twin.velocity(state, 0.02), motion.step(state, 0.02)
        assert np.allclose(after, expected)
        assert np.allclose(0.02 * velocity, difference(space, after, state))
        state = after


def test_a_quaternion_and_its_negative_move_alike():
    model = trained("rotation")
    assert np.allclose(
        model.rollout(model.starts, 0.01, 50), -model.rollout(-model.starts, 0.01, 50)
    )


@pytest.mark.parametrize("method", ["sfmds_hard", "sfmds_soft", "gmr_sontag"])
def test_a_fit_is_reproducible_and_independent_of_units(method):
    demos, model, shares = taught("euclidean"), trained("euclidean", method), []
    assert sm.fit(demos, progress=shares.append, **QUICK[method]).graph == model.graph
    assert len(shares) > 10
    assert shares == sorted(shares)
    assert shares[-1] == pytest.approx(1.0)
    large = sm.Demonstrations(demos.times, [1024.0 * states for states in demos.states])
    paths = sm.fit(large, **QUICK[method]).rollout(1024.0 * model.starts, 0.01, 300)
    assert np.allclose(paths / 1024.0, model.rollout(model.starts, 0.01, 300), atol=1e-6)


@every_method
def test_training_keeps_every_tensor_on_its_device(method):
    """torch's `meta` device computes nothing, but refuses to mix with the CPU as a GPU does."""
    options = QUICK[method] | {"steps": 12}
    module = import_module(f"stable_motion.learn.{options.pop('method')}")
    field = module.learn(sample(clean(taught("pose"))), module.Options(**options), 0, id, "meta")
    assert {weight.device.type for weight in field.state_dict().values()} == {"meta"}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: sm.fit(taught("torus"), "dmp"), "Choose from: .*gmr_sontag"),
        (lambda m: sm.fit(taught("torus"), "gmr_sontag", rho0=2), "rho0"),
        (lambda m: sm.fit(taught("torus"), seed=-1), "seed"),
        (lambda m: sm.fit(taught("torus"), device="gpu"), "Choose from: cpu, cuda"),
        (lambda m: sm.fit(taught("torus"), device="cuda:99"), "no CUDA GPU|Choose from"),
        (lambda m: sm.fit(taught("pose"), workspace=[0, 1]), "3 least values"),
        (lambda m: sm.fit(taught("euclidean"), workspace=[1, 1, 0, np.nan]), "below its greatest"),
        (lambda m: sm.fit(taught("euclidean"), workspace=[0, -1, 0.5, 1]), "must hold the goal"),
        (lambda m: m.start(m.goal, route=1), "routes are 0 to 0"),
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
from importlib import import_module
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
