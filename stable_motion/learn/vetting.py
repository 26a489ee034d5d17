"""Try a user's network before minutes are spent on training it."""

from collections.abc import Callable

import numpy as np
import onnxruntime as ort
import torch
from torch import Tensor, nn

from stable_motion.errors import StableMotionError
from stable_motion.learn.given import Given
from stable_motion.learn.graph import trace
from stable_motion.learn.samples import Samples

MAX_WEIGHTS = 2_000_000
_TOLERANCE = 1e-4  # of the reach


def vetted(network: nn.Module, name: str, samples: Samples, invertible: bool = False) -> Given:
    """The network, once it has run and been exported; `name` is the option that it came as."""
    try:
        count = sum(map(torch.numel, network.state_dict().values()))
        given = Given(network, samples.dimension)
    except Exception as error:  # the user's code may raise anything
        raise StableMotionError(
            f"`{name}` cannot be copied: {_brief(error)}. Run lazy layers once first, and take "
            "`weight_norm` from torch.nn.utils.parametrizations."
        ) from error
    if count > MAX_WEIGHTS:
        raise StableMotionError(
            f"`{name}` has {count:,} weights, over the limit of {MAX_WEIGHTS:,}. Make it smaller."
        )
    if invertible and not callable(getattr(network, "inverse", None)):
        raise StableMotionError(
            f"The `{name}` of sfmds_hard needs a method `inverse(z)`; sfmds_soft takes any network."
        )
    _check_function(given, given.forward, f"`{name}`", _states(samples))
    if invertible:
        _check_function(given, given.inverse, f"`{name}.inverse`", _states(samples))
        check_inverse(given, samples)
    return given


@torch.no_grad()
def check_inverse(psi: Given, samples: Samples) -> None:
    """The proof rests on it. Untrained layers often do nothing, so check after training too."""
    x = _states(samples).to(next(psi.parameters(), torch.ones(())).device)
    if not (error := float((psi.inverse(psi(x)) - x).norm(dim=1).max())) < _TOLERANCE:
        raise StableMotionError(
            f"`psi.inverse` misses the state that `psi` was given by {error:.2g} of the reach. "
            "It must undo `psi` for any weights; sfmds_soft needs no inverse."
        )


def _states(samples: Samples) -> Tensor:
    lower, upper = samples.box
    anywhere = np.random.default_rng(0).uniform(lower, upper, (8, samples.dimension))
    return torch.tensor(np.vstack([samples.x[0, ::50], anywhere]))


@torch.no_grad()
def _check_function(
    owner: nn.Module, function: Callable[[Tensor], Tensor], name: str, x: Tensor
) -> None:
    rule = f"{name} must take a float32 tensor of shape (n, {x.shape[1]}) to one of that shape"
    try:
        result = function(x)
    except Exception as error:  # the user's code may raise anything
        raise StableMotionError(f"{rule}, but it failed: {_brief(error)}.") from error
    if result.shape != x.shape or not result.isfinite().all():
        flaw = "NaN or infinity" if result.shape == x.shape else f"shape {tuple(result.shape)}"
        raise StableMotionError(f"{rule}, but for n = {len(x)} it gave {flaw}.")
    try:
        graph = trace(owner, function, {"x": x[:2]}, ["y"]).SerializeToString()
        session = ort.InferenceSession(graph, providers=["CPUExecutionProvider"])
        exported = session.run(None, {"x": x.numpy()}, _quiet())[0]
        np.testing.assert_allclose(exported, result, rtol=_TOLERANCE, atol=_TOLERANCE)
    except Exception as error:
        raise StableMotionError(
            f"{name} does not survive tracing to ONNX: {_brief(error)}. It may use only operations "
            "of opset 17, and no randomness, no branch on values and no `len(x)`: reshape with -1."
        ) from error


def _quiet() -> ort.RunOptions:
    options = ort.RunOptions()
    options.log_severity_level = 4
    return options


def _brief(error: Exception) -> str:
    return " ".join(str(error).split())[:200].rstrip(".")
