"""Disturbed motions end in the residual set."""

from functools import cache

import numpy as np
import pytest
from conftest import QUICK, example, taught, trained

import stable_motion as sm
from stable_motion.cli import main


@cache
def firm():
    return sm.fit(taught("euclidean"), **QUICK["gmr_sontag"], rho0=0.5)


@cache
def checked(model, share):
    return sm.check_disturbance(model, share * model.metadata.top_speed)


def disturbed(model, size, kind):
    """The chart points of motions from all over the box, over the last of three durations."""
    random, dt = np.random.default_rng(1), model.max_dt / 2
    x = random.uniform(*model.box, (12, model.dimension))
    push, path = random.normal(size=x.shape), []
    probes = 1e-7 * np.eye(model.dimension + 1)[:, None, 1:]
    for _ in range(2400):
        if kind == "worst":
            values = model.advance((x + probes).reshape(-1, x.shape[1]), dt)[1].reshape(-1, len(x))
            push = (values[1:] - values[0]).T
        x = model.advance(x, dt)[0] + size * dt * push / np.linalg.norm(push, axis=1)[:, None]
        path.append(x)
    return np.vstack(path[-800:])


@pytest.mark.parametrize("kind", ["steady", "worst"])
@pytest.mark.parametrize("method", ["gmr_sontag", "sfmds_hard"])
def test_disturbed_motions_end_inside_a_set_that_is_small(method, kind):
    model = firm() if method == "gmr_sontag" else trained("euclidean", method)
    found, reach = checked(model, 0.005), model.metadata.reach
    ends = disturbed(model, found.size, kind)
    farthest = np.linalg.norm(ends, axis=1).max()
    assert 0.2 * found.worst_seen < farthest <= found.near.radius <= found.sure.radius < 0.3 * reach
    assert model.advance(ends, 0.0)[1].max() <= found.near.level
    assert (found.by_law is None) == (method == "sfmds_hard")
    assert found.by_law is None or found.sure.level <= found.by_law.level


def test_the_set_grows_with_the_disturbance_and_shrinks_with_rho0():
    cases = (firm(), 0.005), (firm(), 0.01), (trained("euclidean"), 0.005)
    least, *larger = (checked(*case).by_law.radius for case in cases)
    assert min(larger) > 1.2 * least


def test_a_disturbance_that_outruns_the_flow_gets_no_bound(capsys):
    assert main(["check", "g1_place", "--disturbance", "5"]) == 0
    assert "sure to end within     no bound" in capsys.readouterr().out
    assert main(["check", "g1_place", "--disturbance", "-1"]) == 2
    assert "a speed above 0" in capsys.readouterr().err


def test_the_control_term_alone_holds_an_unstable_goal():
    case = example("sontag_robustness")
    runs = case.unstable(False), case.unstable(True), case.unstable(True, case.DISTURBANCE)
    free, held, pushed = (np.linalg.norm(paths[:, -1], axis=1) for paths in runs)
    bound = case.DISTURBANCE / (2.0 * case.RHO0)
    assert free.min() > 100.0
    assert held.max() < 1e-6
    assert 0.8 * bound < pushed.min() <= pushed.max() < bound


def test_clf_dms_rho_is_another_law_with_the_same_proof():
    model = sm.fit(taught("euclidean"), **QUICK["gmr_sontag"], rho="clf_dm")
    assert model.metadata.convergence == "proved"
    assert not np.allclose(*(m.rollout(m.starts, 0.01, 300) for m in (model, trained("euclidean"))))
