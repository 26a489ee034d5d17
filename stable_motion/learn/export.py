"""Export a stable step as one ONNX graph, and describe it."""

from typing import Any

from stable_motion.arrays import resample
from stable_motion.demos.demonstrations import Demonstrations
from stable_motion.errors import StableMotionError
from stable_motion.learn.graph import graph_of
from stable_motion.learn.guard import DECAY_RATE, GUARD_VERSION, Field, StableStep
from stable_motion.learn.samples import Samples
from stable_motion.model import Model
from stable_motion.model_file import Metadata

_KEPT_POINTS = 150
_KEPT_WIDE_POINTS = 40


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
    if not all(weight.isfinite().all() for weight in step.parameters()):
        raise StableMotionError("Training diverged. Try another `seed`, or the default options.")
    routes = samples.routes
    paths = list(samples.x[routes.examples] * samples.reach)
    if not samples.progress:
        paths = [space.chart_path(demos.states[index]) for index in routes.examples]
    (lower, upper), (least, greatest) = samples.box, samples.workspace
    kept = _KEPT_WIDE_POINTS if samples.wide else _KEPT_POINTS
    metadata = Metadata(
        guard_version=GUARD_VERSION,
        method=method,
        convergence="proved" if step.proved else "sampled",
        space=demos.space,  # type: ignore[arg-type]
        names=list(demos.names) if demos.names else None,
        base_frame=demos.base_frame,
        tip_frame=demos.tip_frame,
        progress=samples.progress,
        goal=space.goal.tolist(),
        starts=[states[0].tolist() for states in demos.states],
        demonstrations=[resample(path, kept).tolist() for path in paths],
        routes=routes.labels[routes.examples].tolist(),
        shares=routes.shares.tolist(),
        duration=samples.duration,
        reach=samples.reach,
        top_speed=samples.top_speed * samples.reach / samples.duration,
        box=((lower * samples.reach).tolist(), (upper * samples.reach).tolist()),
        workspace=((least * samples.reach).tolist(), (greatest * samples.reach).tolist()),
        decay_rate=DECAY_RATE / samples.duration if step.proved else 0.0,
        settings=settings,
        seed=seed,
        weights={name: weight.tolist() for name, weight in step.state_dict().items()},
    )
    model = Model(graph_of(step), metadata)
    # A session whose first run is a batch, such as the audit's, is 40 % slower at single steps.
    model.start(model.goal)
    return model
