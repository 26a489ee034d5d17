"""The laws of the exported step, which hold for any weights, trained or not, and any noise."""

from functools import cache

import numpy as np
import pytest
import torch
from conftest import SPACES, taught, trained
from hypothesis import given, settings
from hypothesis import strategies as st

from stable_motion.demos.clean import clean
from stable_motion.learn import contraction, gmr_sontag, sfmds_hard, sfmds_soft
from stable_motion.learn.export import export
from stable_motion.learn.guard import SPEED_CAP
from stable_motion.learn.samples import sample

FIELDS = {
    "sfmds_hard": (sfmds_hard.SfmdsHard, sfmds_hard.Options(width=16)),
    "sfmds_soft": (sfmds_soft.SfmdsSoft, sfmds_soft.Options(width=16)),
    "gmr_sontag": (gmr_sontag.GmrSontag, gmr_sontag.Options(components=5, terms=6)),
    "gmr_learned": (gmr_sontag.GmrSontag, gmr_sontag.Options(components=5, certificate="learned")),
    "contraction": (contraction.Contracting, contraction.Options(width=16)),
}
# A number is the spread of random weights. Trained couplings have a spread of about 0.1.
WEIGHTS = {
    "sfmds_hard": ("trained", 0.03, 0.1, 0.3, 1.0),
    "gmr_sontag": ("trained", 0.03, 0.1, 0.3, 0.6, 1.0, 2.0, 3.0, 5.0),
    "gmr_learned": ("trained", 0.3),
}
PROVED = [(method, weights) for method, each in WEIGHTS.items() for weights in each]
SAMPLED = [("sfmds_soft", 1.0), ("contraction", 1.0)]
proved = pytest.mark.parametrize(("method", "weights"), PROVED)
pytestmark = pytest.mark.parametrize("space", SPACES)
seeds = st.integers(0, 2**32 - 1)
durations = st.floats(-6.0, 3.0).map(lambda power: 10.0**power)


@cache
def model_with(space, method, weights, confined=False, retraces=False):
    if weights == "trained":
        return trained(space, method)
    demos = clean(taught(space))
    samples = sample(demos, retraces=retraces)
    if confined:
        corners = samples.x.min(axis=(0, 1)) - 0.01, samples.x.max(axis=(0, 1)) + 0.01
        samples = sample(demos, workspace=samples.space.readable(samples.reach * np.array(corners)))
    kind, options = FIELDS[method]
    field = kind(samples, options, seed=0)
    generator = torch.Generator().manual_seed(round(100 * weights) + SPACES.index(space))
    for parameter in field.parameters():
        parameter.data = weights * torch.randn(parameter.shape, generator=generator)
    return export(field, demos, samples, method, {}, 0)


def points_around(model, seed, count=64):
    """From a millionth of the reach to a hundred reaches from the goal, and noise of any size."""
    random = np.random.default_rng(seed)
    sizes = model.metadata.reach * 10.0 ** random.uniform(-6.0, 2.0, (count, 1))
    noise = random.normal(size=(count, model.variations.size))
    noise *= 10.0 ** random.uniform(-1.0, 2.0, (count, 1))
    return sizes * random.normal(size=(count, len(model.metadata.box[0]))), noise


@proved
@settings(max_examples=40)
@given(seed=seeds, dt=durations)
def test_v_falls_over_every_step(space, method, weights, seed, dt):
    model = model_with(space, method, weights)
    points, noise = points_around(model, seed)
    after, before = model.advance(points, dt, noise)
    # The speed bound slows only a psi that is far wilder than any trained one.
    slow_down = 1e-6 if (method, weights) == ("sfmds_hard", 1.0) else 1.0
    allowed = np.exp(-model.metadata.decay_rate * slow_down * dt) * before
    assert model.metadata.convergence == "proved"
    assert model.metadata.decay_rate > 0.0
    assert (before > 0.0).all()
    # psi(x) - psi(0) is a difference of numbers near 1, so its rounding error is absolute.
    rounding = 0.0 if method == "gmr_sontag" else 1e-13 * np.sqrt(before)
    assert (model.advance(after, 0.0)[1] <= allowed * (1.0 + 1e-12) + rounding).all()


@pytest.mark.parametrize("method", ["sfmds_hard", "gmr_sontag"])
@settings(max_examples=20)
@given(seed=seeds, dt=durations)
def test_v_falls_with_a_progress_coordinate_too(space, method, seed, dt):
    model = model_with(space, method, 0.3, retraces=True)
    points, noise = points_around(model, seed)
    after, before = model.advance(points, dt, noise)
    allowed = np.exp(-model.metadata.decay_rate * dt) * before * (1.0 + 1e-12)
    assert points.shape[1] == model.dimension + 1
    assert (model.advance(after, 0.0)[1] <= allowed + 1e-13 * np.sqrt(before)).all()


@pytest.mark.parametrize(("method", "weights"), [*PROVED, *SAMPLED])
@settings(max_examples=20)
@given(seed=seeds, dt=durations)
def test_steps_keep_to_the_speed_bound(space, method, weights, seed, dt):
    model = model_with(space, method, weights)
    points, noise = points_around(model, seed)
    speeds = np.linalg.norm(model.advance(points, dt, noise)[0] - points, axis=1) / dt
    cap = 1.5 * SPEED_CAP if method in ("sfmds_hard", "gmr_learned") else SPEED_CAP
    assert (speeds <= cap * model.metadata.top_speed * (1.0 + 1e-6)).all()


@pytest.mark.parametrize("weights", WEIGHTS["gmr_sontag"])
@settings(max_examples=20)
@given(seed=seeds, dt=durations)
def test_a_convex_v_keeps_to_the_box_around_the_data(space, weights, seed, dt):
    model = model_with(space, "gmr_sontag", weights)
    points = points_around(model, seed)[0]
    after = model.advance(points, dt)[0]
    lower, upper = model.metadata.box
    assert (after >= np.minimum(points, lower) - 1e-12).all()
    assert (after <= np.maximum(points, upper) + 1e-12).all()


@pytest.mark.parametrize("method", FIELDS)
@settings(max_examples=30)
@given(seed=seeds, dt=durations)
def test_no_step_leaves_a_workspace_or_goes_farther_out(space, method, seed, dt):
    model = model_with(space, method, 0.3, confined=True)
    lower, upper = model.metadata.workspace
    points, noise = points_around(model, seed)
    points[::2] = points[::2].clip(lower, upper)
    after, before = model.advance(points, dt, noise)
    assert (after != points).any()
    assert (after >= np.minimum(points, lower) - 1e-12).all()
    assert (after <= np.maximum(points, upper) + 1e-12).all()
    if method not in dict(SAMPLED):
        assert (model.advance(after, 0.0)[1] <= before * (1.0 + 1e-9)).all()


@proved
@settings(max_examples=10)
@given(seed=seeds, dt=st.floats(1e-4, 0.1), turn=st.sampled_from([0.3, 0.5, 0.5 + 1e-9, 0.55, 0.9]))
def test_v_falls_along_a_motion_from_half_a_turn_and_beyond(space, method, weights, seed, dt, turn):
    model = model_with(space, method, weights)
    point = np.random.default_rng(seed).normal(size=model.geometry.weights.shape)
    turning = slice(-3, None) if model.geometry.columns else slice(-1, None)
    point[turning] *= 2.0 * np.pi * turn / np.linalg.norm(point[turning])
    state = model.geometry.unchart(point * model.geometry.weights)
    motion, values = model.start(state, seed), []
    for _ in range(12):
        state = motion.step(state, dt)
        values.append(motion.lyapunov)
    assert (np.diff(values) <= 0.0).all()
    assert values[-1] < values[0]


@pytest.mark.parametrize(("method", "weights"), [*PROVED, *SAMPLED])
def test_the_goal_is_at_rest(space, method, weights):
    model = model_with(space, method, weights)
    assert np.allclose(model.start(model.goal, 1).velocity(model.goal, 0.01), 0.0, atol=1e-12)
    assert model.lyapunov([model.goal])[0] < 1e-20


@proved
def test_no_state_is_too_near_or_too_far(space, method, weights):
    model = model_with(space, method, weights)
    points = np.outer(10.0 ** np.arange(-320, 13), np.ones_like(model.geometry.weights))
    for dt in (0.0, 0.001, 1e6):
        after, before = model.advance(points, dt)
        rounding = 1e-320 if method == "gmr_sontag" else 1e-13 * np.sqrt(before)
        assert (model.advance(after, 0.0)[1] <= before * (1.0 + 1e-12) + rounding).all()
