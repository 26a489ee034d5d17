"""SFMDS on a user's own networks, with a tiny Gray-Scott grid for wide states."""

from functools import cache

import numpy as np
import pytest
import torch
from conftest import example, taught
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

import stable_motion as sm
from stable_motion.cli import main
from stable_motion.demos.clean import clean
from stable_motion.evaluate.metrics import path_error
from stable_motion.learn import sfmds_hard
from stable_motion.learn.export import export
from stable_motion.learn.fit import fit_once
from stable_motion.learn.samples import sample

gray_scott = example("gray_scott")
SIZE = 9


@cache
def images():
    return clean(gray_scott.taught(SIZE, count=3))


@cache
def with_random_weights(spread):
    options = gray_scott.networks("sfmds_hard", SIZE)
    for weight in [*options["flow"].parameters(), *options["psi"].parameters()]:
        nn.init.normal_(weight, std=spread)
    samples = sample(images(), retraces=False)
    field = sfmds_hard.SfmdsHard(samples, sfmds_hard.Options(**options), 0)
    return export(field, images(), samples, "sfmds_hard", {}, 0)


def test_a_u_net_learns_images_and_comes_home_from_strange_ones(tmp_path):
    options = gray_scott.networks("sfmds_hard", SIZE, steps=900)
    before = options["flow"].place.clone()
    sm.fit(images(), **options).save(tmp_path / "m.onnx")
    model, truth = sm.load(tmp_path / "m.onnx"), images().states[0]
    assert (options["flow"].place == before).all()
    assert (model.metadata.settings["flow"], model.metadata.convergence) == ("UNet", "proved")
    starts = [truth[0], *gray_scott.strangers(np.random.default_rng(0), SIZE)]
    paths = model.rollout(starts, model.duration / 50, 500)
    assert path_error(paths[0], truth, model.metadata.reach) < 0.05
    assert np.abs(paths[:, -1] - model.goal).max() < 1e-3
    assert main(["check", str(tmp_path / "m.onnx"), "--disturbance", "1"]) == 2


def test_the_soft_variant_takes_a_psi_without_an_inverse():
    options = gray_scott.networks("sfmds_soft", SIZE, steps=700)
    model, truth = fit_once(images(), "sfmds_soft", 0, options=options), images().states[0]
    path = model.rollout(truth[:1], model.duration / 50, 75)[0]
    assert path_error(path, truth, model.metadata.reach) < 0.08


@pytest.mark.parametrize("spread", [0.03, 0.15])
@settings(max_examples=15)
@given(seed=st.integers(0, 2**32 - 1), power=st.floats(-3.0, 1.0))
def test_v_falls_for_any_weights_within_float32s_rounding(spread, seed, power):
    model, random = with_random_weights(spread), np.random.default_rng(seed)
    points = random.normal(size=(8, model.size)) * model.metadata.reach / model.size**0.5
    points *= 10.0 ** random.uniform(-3.0, 1.0, (8, 1))
    after, before = model.advance(points, 10.0**power, random.normal(size=(8, model.size + 1)))
    assert (model.advance(after, 0.0)[1] < before).all()
    assert not model.advance(0.0 * points, 10.0**power)[0].any()


def test_an_own_flow_alone_serves_a_pose_with_our_psi():
    torch.manual_seed(0)
    flow = nn.Sequential(nn.Linear(6, 64), nn.GELU(), nn.Dropout(), nn.Linear(64, 6))
    assert sm.fit(taught("pose"), flow=flow, steps=450).metadata.audit.path_error < 0.05


class Function(nn.Module):
    def __init__(self, forward, inverse=None):
        super().__init__()
        self.forward, self.inverse = forward, inverse


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"flow": "unet"}, "`flow` is 'unet'"),
        ({"flow": nn.Linear(3, 2)}, r"shape \(n, 2\).*it failed"),
        ({"flow": nn.Linear(2, 3)}, r"gave shape \(16, 3\)"),
        ({"flow": nn.Sequential(nn.Linear(2, 1500), nn.Linear(1500, 1500))}, "over the limit"),
        ({"flow": Function(lambda x: torch.fft.fft(x).real)}, "tracing to ONNX"),
        ({"flow": Function(lambda x: x.reshape(len(x), 2))}, "reshape with -1"),
        ({"flow": nn.LazyLinear(2)}, "Run lazy layers once"),
        ({"psi": nn.Linear(2, 2)}, "needs a method `inverse"),
        ({"psi": Function(lambda x: 2.0 * x, lambda z: 1.0 * z)}, "misses the state"),
    ],
)
def test_a_bad_network_is_refused_before_training(options, message):
    with pytest.raises(sm.StableMotionError, match=message):
        sm.fit(taught("euclidean"), **options)


@pytest.mark.parametrize("method", ["sfmds_hard", "gmr_sontag", "contraction"])
def test_wide_states_ask_for_own_networks(method):
    with pytest.raises(sm.StableMotionError, match=r"162 numbers.*`flow` and `psi`"):
        sm.fit(images(), method)
