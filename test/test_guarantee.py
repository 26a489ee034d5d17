"""The laws of the exported step, which hold for any weights, trained or not."""

from functools import cache

import numpy as np
import pytest
import torch
from conftest import SPACES, taught, trained
from hypothesis import given, settings
from hypothesis import strategies as st

from stable_motion.demos.clean import clean
from stable_motion.learn import gmr_sontag
from stable_motion.learn.export import export
from stable_motion.learn.guard import SPEED_CAP
from stable_motion.learn.samples import sample

WEIGHTS = (
    "trained",
    0.03,
    0.1,
    0.3,
    0.6,
    1.0,
    2.0,
    3.0,
    5.0,
)  # otherwise the spread of the random weights
seeds = st.integers(0, 2**32 - 1)
durations = st.floats(-6.0, 3.0).map(lambda power: 10.0**power)
pytestmark = [
    pytest.mark.parametrize("space", SPACES),
    pytest.mark.parametrize("weights", WEIGHTS),
]


@cache
def model_with(space, weights):
    if weights == "trained":
        return trained(space)
    demos = clean(taught(space))
    samples = sample(demos)
    field = gmr_sontag.GmrSontag(samples, gmr_sontag.Options(components=5, terms=6), seed=0)
    generator = torch.Generator().manual_seed(WEIGHTS.index(weights) + 10 * SPACES.index(space))
    for parameter in field.parameters():
        parameter.data = weights * torch.randn(parameter.shape, generator=generator)
    return export(field, demos, samples, "gmr_sontag", {}, 0)


def points_around(model, seed, count=64):
    """From a millionth of the reach to a hundred reaches from the goal."""
    random = np.random.default_rng(seed)
    sizes = model.metadata.reach * 10.0 ** random.uniform(-6.0, 2.0, (count, 1))
    return sizes * random.normal(size=(count, len(model.geometry.weights)))


@settings(max_examples=40)
@given(seed=seeds, dt=durations)
def test_v_falls_over_every_step(space, weights, seed, dt):
    model = model_with(space, weights)
    after, before = model.advance(points_around(model, seed), dt)
    allowed = np.exp(-model.metadata.decay_rate * dt) * before
    assert model.metadata.decay_rate > 0.0
    assert (before > 0.0).all()
    assert (model.advance(after, 0.0)[1] <= allowed * (1.0 + 1e-12)).all()


@settings(max_examples=20)
@given(seed=seeds, dt=durations)
def test_steps_keep_to_the_speed_bound_and_the_box(space, weights, seed, dt):
    model = model_with(space, weights)
    points = points_around(model, seed)
    after = model.advance(points, dt)[0]
    lower, upper = model.metadata.box
    speeds = np.linalg.norm(after - points, axis=1) / dt
    assert (speeds <= SPEED_CAP * model.metadata.top_speed * (1.0 + 1e-6)).all()
    assert (after >= np.minimum(points, lower) - 1e-12).all()
    assert (after <= np.maximum(points, upper) + 1e-12).all()


@settings(max_examples=10)
@given(seed=seeds, dt=st.floats(1e-4, 0.1))
def test_v_never_rises_along_a_motion_from_any_state(space, weights, seed, dt):
    model = model_with(space, weights)
    state = model.geometry.unchart(
        np.random.default_rng(seed).normal(size=model.geometry.weights.shape)
    )
    motion, values = model.start(state), []
    for _ in range(20):
        state = motion.step(state, dt)
        values.append(motion.lyapunov)
    assert (np.diff(values) < 0.0).all()


def test_the_goal_is_at_rest(space, weights):
    model = model_with(space, weights)
    assert np.allclose(model.start(model.goal).velocity(model.goal, 0.01), 0.0, atol=1e-12)
    assert model.lyapunov([model.goal])[0] < 1e-20


def test_no_state_is_too_near_or_too_far(space, weights):
    model = model_with(space, weights)
    points = np.outer(10.0 ** np.arange(-320, 13), np.ones_like(model.geometry.weights))
    for dt in (0.0, 0.001, 1e6):
        after, before = model.advance(points, dt)
        assert (model.advance(after, 0.0)[1] <= before * (1.0 + 1e-12)).all()
