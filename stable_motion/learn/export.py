"""Export a stable step as one ONNX graph, and describe it."""

import io
import warnings
from typing import Any

import torch

from stable_motion.arrays import resample
from stable_motion.demos.demonstrations import Demonstrations
from stable_motion.learn.guard import DECAY_RATE, GUARD_VERSION, Field, StableStep
from stable_motion.learn.samples import Samples
from stable_motion.model import Model
from stable_motion.model_file import Metadata

_KEPT_DEMONSTRATIONS = 20
_KEPT_POINTS = 150


def export(
    field: Field,
    demos: Demonstrations,
    samples: Samples,
    method: str,
    settings: dict[str, Any],
    seed: int,
) -> Model:
    """The model, not yet audited."""
    step, space = StableStep(field, samples), samples.space
    kept = demos.states[:: -(-len(demos) // _KEPT_DEMONSTRATIONS)]
    lower, upper = samples.box
    metadata = Metadata(
        guard_version=GUARD_VERSION,
        method=method,
        convergence="proved",
        space=demos.space,  # type: ignore[arg-type]
        names=list(demos.names) if demos.names else None,
        goal=space.goal.tolist(),
        starts=[states[0].tolist() for states in demos.states],
        demonstrations=[resample(space.chart_path(x), _KEPT_POINTS).tolist() for x in kept],
        duration=samples.duration,
        reach=samples.reach,
        top_speed=samples.top_speed * samples.reach / samples.duration,
        box=((lower * samples.reach).tolist(), (upper * samples.reach).tolist()),
        decay_rate=DECAY_RATE / samples.duration,
        settings=settings,
        seed=seed,
        weights={name: weight.tolist() for name, weight in step.state_dict().items()},
    )
    return Model(_graph(step, samples.dimension), metadata)


def _graph(step: StableStep, dimension: int) -> bytes:
    """The tracing exporter takes 0.2 s, where the one built on torch.export takes several."""
    example = (torch.ones(2, dimension).double(), torch.ones(1).double())
    graph = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        warnings.simplefilter("ignore", torch.jit.TracerWarning)  # literals are meant as constants
        torch.onnx.export(
            step.eval(),
            example,
            graph,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=17,
            input_names=["x", "dt"],
            output_names=["x_next", "v"],
            dynamic_axes={name: {0: "n"} for name in ("x", "x_next", "v")},
        )
    return graph.getvalue()
