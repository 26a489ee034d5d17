import numpy as np
import pytest
from conftest import difference
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from stable_motion.spaces import METRES_PER_RADIAN, SPACES

seeds = st.integers(0, 2**32 - 1)
every_space = pytest.mark.parametrize("kind", SPACES.values(), ids=SPACES)


def draw(kind, seed, count=6):
    states = np.random.default_rng(seed).normal(0.0, 3.0, (count, len(kind.columns) or 3))
    if kind.columns:
        states[:, -4:] /= np.linalg.norm(states[:, -4:], axis=1, keepdims=True)
    return kind(states[0]), states[1:]


@every_space
@given(seed=seeds)
def test_unchart_inverts_chart_on_any_branch(kind, seed):
    space, states = draw(kind, seed)
    near = 3.0 * space.chart(states)[::-1]
    for state, back in zip(states, space.unchart(space.chart(states, near)), strict=True):
        assert np.allclose(difference(kind.name, back, state), 0.0, atol=1e-9)
    assert np.allclose(space.chart(space.goal), 0.0)


@every_space
@given(seed=seeds)
def test_one_state_and_a_batch_agree(kind, seed):
    space, states = draw(kind, seed)
    points = space.chart(states)
    assert np.allclose([space.chart(state) for state in states], points)
    assert np.allclose([space.unchart(point) for point in points], space.unchart(points))


@every_space
@given(seed=seeds)
def test_a_path_past_half_a_turn_is_continuous(kind, seed):
    space, states = draw(kind, seed)
    way = space.chart(states[0])
    way *= 5.0 / np.linalg.norm(way / space.weights)
    line = np.linspace(way, 0.0 * way, 60)
    path = space.unchart(line)
    if kind.columns:
        path[::3, -4:] *= -1.0
    elif kind.name == "torus":
        path %= 2 * np.pi
    assert np.allclose(space.chart_path(path), line, atol=1e-9)


@given(seed=seeds)
def test_the_rotation_chart_is_the_rotation_vector_in_base_axes(seed):
    space, states = draw(SPACES["rotation"], seed)
    turns = (Rotation.from_quat(states) * Rotation.from_quat(space.goal).inv()).as_rotvec()
    assert np.allclose(space.chart(states), METRES_PER_RADIAN * turns)
    assert np.allclose(space.chart(-states), space.chart(states))
