"""Demonstrations that disagree are kept apart, and seeds choose among them."""

import itertools
from functools import cache

import numpy as np
import pytest
from conftest import QUICK
from rig import Rig
from scipy.spatial.transform import Rotation

import stable_motion as sm
from stable_motion.evaluate.audit import audit
from stable_motion.evaluate.metrics import path_error
from stable_motion.evaluate.plots import plot_model
from stable_motion.learn.routes import find_routes
from stable_motion.spaces import Euclidean

LEFT = np.linspace(1.0, 0.0, 400)[:, None]
START = [[1.0, 0.0]]


def bows(sides, shape=lambda left: np.sin(np.pi * left), scatter=0.01):
    """Paths from one start to 0, which bow out by about `sides`."""
    sizes = sides + np.random.default_rng(0).normal(0.0, scatter, len(sides))
    return np.array([np.hstack([LEFT, size * shape(LEFT)]) for size in sizes])


def routes_of(paths, limit):
    return find_routes(paths, limit, Euclidean(np.zeros(2)), 1.0)


def crossing():
    """Two routes from one start that cross each other half-way."""
    return bows([0.25, -0.25] * 3, lambda left: np.sin(2.0 * np.pi * left))


@cache
def model_of_crossing(method="sfmds_hard"):
    times = [np.linspace(0.0, 3.0, 400)] * 6
    return sm.fit(sm.Demonstrations(times, list(crossing())), **QUICK[method])


def errors_by_route(paths):
    return np.array([[path_error(path, demo, 1.0) for demo in crossing()[:2]] for path in paths])


@pytest.mark.parametrize(
    ("sides", "expected"),
    [
        ([0.3] * 5, [0] * 5),
        ([0.3], [0]),
        ([0.3, -0.3], [0, 1]),
        ([0.06, -0.06], [0, 1]),
        ([0.06, -0.06] * 3, [0, 1] * 3),
        ([0.4, 0.0, -0.4] * 2, [0, 1, 2] * 2),
        ([0.3, -0.3] * 50, [0, 1] * 50),
        ([0.3] * 99 + [-0.3], [0] * 99 + [1]),
    ],
)
def test_paths_that_fork_are_different_routes(sides, expected):
    routes = routes_of(bows(sides, scatter=0.005), 8)
    assert routes.labels.tolist() == expected
    shares = np.bincount(routes.labels[routes.examples], routes.shares)
    assert np.allclose(shares, np.bincount(expected) / len(expected))


def test_paths_that_merge_are_one_route_and_the_limit_holds():
    angles = np.linspace(0.0, 6.0, 9)
    rays = np.array([LEFT * [np.cos(angle), np.sin(angle)] for angle in angles])
    assert routes_of(rays, 8).size == 1
    assert routes_of(bows([0.4, 0.0, -0.4]), 2).size == 2
    assert routes_of(bows([0.3] * 30, scatter=0.0), 8).size == 1


@pytest.mark.parametrize("method", ["sfmds_hard", "sfmds_soft"])
def test_seeds_share_the_routes_out_and_keep_to_them_through_a_crossing(method):
    model = model_of_crossing(method)
    paths = model.rollout(START * 100, 0.02, 250, seed=1)
    errors = errors_by_route(paths)
    assert errors.min(axis=1).max() < 0.04
    assert 35 <= errors.argmin(axis=1).sum() <= 65
    assert len(np.unique(paths[:, 50], axis=0)) > 90
    assert errors_by_route(model.rollout(START, 0.02, 250)).min() < 0.02


def test_a_seed_gives_one_motion_through_every_call():
    model = model_of_crossing()
    for seed in (None, 0, 1, 2**32 - 1):
        motion, state = model.start(START[0], seed), START[0]
        for expected in model.rollout(START * 3, 0.05, 10, seed)[0, 1:]:
            state = motion.step(state, 0.05)
            assert np.allclose(state, expected)
    assert {model.start(START[0], seed).route for seed in range(20)} == {0, 1}


@pytest.mark.parametrize("route", [0, 1])
def test_a_motion_pushed_onto_the_other_route_does_not_take_it(route):
    model = model_of_crossing()
    own, other = crossing()[route], crossing()[1 - route]
    motion, path = model.start(own[0], route=route), [other[40]]
    for _ in range(250):
        path.append(motion.step(path[-1], 0.02))
    late = min(path, key=lambda state: abs(state[0] - 0.25))
    assert np.linalg.norm(path[0] - own[40]) > 0.25
    assert np.linalg.norm(own - late, axis=1).min() < 0.08
    assert np.linalg.norm(path[-1]) < 0.005


def test_a_start_part_way_along_a_route_stays_on_it():
    model = model_of_crossing()
    for route in (0, 1):
        assert {model.start(crossing()[route, 100], s).route for s in (None, *range(9))} == {route}


@pytest.mark.parametrize("space", ["torus", "rotation"])
def test_the_two_ways_round_are_two_routes(space):
    turns = [LEFT * (3.0 + shift - way) for shift in (-0.02, 0.02) for way in (0.0, 2.0 * np.pi)]
    if space == "rotation":
        turns = [Rotation.from_rotvec(turn * [0.6, 0.0, 0.8]).as_quat() for turn in turns]
    demos = sm.Demonstrations([np.linspace(0.0, 3.0, 400)] * 4, turns, space)
    model = sm.fit(demos, **QUICK["sfmds_hard"])

    def way(start, **choice):
        motion = model.start(start, **choice)
        return motion.route, np.sign(motion.velocity(start, 0.01)[0])

    assert {way(model.starts[0], seed=seed) for seed in range(20)} == {(0, -1.0), (1, 1.0)}
    assert {way(start, route=1) for start in model.starts} == {(1, 1.0)}


def test_one_bad_route_fails_the_audit_however_good_the_others_are():
    model, (first, second) = model_of_crossing(), crossing()[:2]
    result = audit(model, [first] * 9 + [second * [1.0, 2.0]])
    assert result.path_error < 0.03
    assert "on route 1" in result.problems[0]


def test_a_model_that_shakes_fails_the_audit(monkeypatch):
    model = model_of_crossing()
    shaking, signs = sm.Model(model.graph, model.metadata), itertools.cycle([0.01, -0.01])

    def advance(points, dt, variations):
        after, values = model.advance(points, dt, variations)
        return after + next(signs) * points, values

    monkeypatch.setattr(shaking, "advance", advance)
    assert any("shakes" in problem for problem in audit(shaking).problems)


def test_the_plot_shows_each_route():
    (legend,) = plot_model(model_of_crossing()).legends
    assert {"route 0", "route 1"} <= {text.get_text() for text in legend.texts}


def test_the_g1_reaches_round_either_side_by_its_seed():
    model, sides = sm.load("g1_reach"), []
    seeds = {model.start(model.starts[0], seed).route: seed for seed in range(10)}
    for seed in seeds.values():
        rig = Rig(model, seed=seed).start()
        assert rig.finish().state == "reached"
        hands = rig.hands(rig.columns()[2][::10])
        sides.append(hands[np.abs(hands[:, 0] - 0.26).argmin(), 1] - model.goal[1])
    assert min(sides) < -0.06
    assert max(sides) > 0.06


def test_the_route_that_was_checked_is_the_one_that_runs():
    rig = Rig("g1_reach").start()
    task = rig.controller.task
    other = rig.model.taught_paths[rig.model.metadata.routes.index(1 - task.route)]
    task.begin(task.from_model(rig.model.goal + other[60]))
    assert task.motion.route == task.route
