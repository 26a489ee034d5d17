import numpy as np
import pytest
import torch
from conftest import QUICK, taught, trained
from hypothesis import given, settings
from hypothesis import strategies as st

import stable_motion as sm
from stable_motion.cli import main
from stable_motion.learn.metric import Metric, contraction_rates


@settings(max_examples=30)
@given(seed=st.integers(0, 2**32 - 1), size=st.integers(1, 6), spread=st.floats(0.0, 10.0))
def test_any_metric_is_bounded_and_its_last_rate_is_the_worst_direction(seed, size, spread):
    generator = torch.Generator().manual_seed(seed)

    def normal(*shape):
        return torch.randn(shape, generator=generator, dtype=torch.float64)

    metric = Metric(torch.eye(size), size, generator).double().requires_grad_(False)
    for weight in metric.parameters():
        weight += spread * normal(*weight.shape)
    before, after = metric(normal(2, size))
    singular = torch.linalg.eigvalsh(torch.stack([before, after])).sqrt()
    assert 0.0157 < singular.min() <= singular.max() < 4.5

    jacobian, d = torch.eye(size) + 0.1 * normal(size, size), normal(2000, size)
    rates = contraction_rates(jacobian[None], before[None], after[None], 0.1)[0]
    moved = d @ jacobian.T
    each = -0.5 * torch.log((moved @ after * moved).sum(1) / (d @ before * d).sum(1)) / 0.1
    assert rates[-1] - 1e-6 <= each.min()
    assert size > 2 or each.min() < rates[-1] + 0.1


def test_a_motion_of_many_joints_arrives_from_all_over_its_box():
    random, times = np.random.default_rng(0), np.linspace(0.0, 4.0, 100)
    left = (0.5 + 0.5 * np.cos(np.pi * times / 4.0))[:, None]
    start, bow = random.normal(0.0, [[0.3], [0.08]], (2, 24))
    takes = [left * random.normal(start, 0.01) + np.sin(np.pi * left) * bow for _ in range(4)]
    model = sm.fit(sm.Demonstrations([times] * 4, takes, "euclidean"), "contraction", steps=600)
    ends = model.rollout(random.uniform(*model.box, (50, 24)), 0.01, 2000)[:, -1]
    assert np.abs(ends - model.goal).max() < 0.005


def test_the_loss_makes_neighbouring_motions_draw_together_at_the_rate_that_is_asked():
    model = trained("euclidean", "contraction")
    free = sm.fit(taught("euclidean"), **QUICK["contraction"], penalty=0.0)
    found, without = sm.check_contraction(model), sm.check_contraction(free)
    assert np.mean(found.rates > 0.0) > 0.98
    assert np.mean(found.rates <= 0.0) < np.mean(without.rates <= 0.0)
    assert np.mean(found.plain_rates > 0.0) < 0.9  # so the metric matters
    assert np.median(found.rates) > 0.5 / model.duration

    starts = found.states[found.regions == 4][:50]
    one, two = (model.rollout(x, 0.01, 400) for x in (starts, starts + 1e-6))
    gaps = np.linalg.norm(one - two, axis=2)
    assert (gaps.max(axis=1) < found.overshoot * gaps[:, 0]).all()
    assert (gaps[:, -1] < 0.1 * gaps[:, 0]).all()


def test_check_reports_on_a_model_of_another_method_with_two_routes(capsys):
    assert main(["check", "g1_reach", "--contraction"]) == 0
    lines = capsys.readouterr().out.splitlines()
    share, rate = next(line for line in lines if "last quarter" in line).split()[2:4]
    assert float(share.rstrip("%")) > 90.0
    assert float(rate) > 0.0


def test_it_takes_a_model():
    with pytest.raises(sm.StableMotionError, match="`load` opens"):
        sm.check_contraction("g1_reach")
