"""Export a policy and its learned plant as one ONNX graph, and describe it."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from stable_motion.arrays import Array, norm, resample
from stable_motion.demos.transitions import Transitions
from stable_motion.errors import StableMotionError
from stable_motion.learn.graph import trace
from stable_motion.learn.guard import GUARD_VERSION
from stable_motion.learn.policy import ClosedLoop
from stable_motion.learn.region import Region
from stable_motion.model_file import Control, Metadata
from stable_motion.policy import Policy

_STARTS = 384
_EXAMPLES = 8
_KEPT_POINTS = 150
_LONGEST = 400  # strides that an example may take
_SUBSTEPS = 8  # of a stride, where logged steps are shorter still
_UNBOUNDED = 1e30


class _Step(nn.Module):
    """The closed loop in the log's own units, with states counted from the goal."""

    def __init__(self, loop: ClosedLoop, log: Transitions, scales: Array) -> None:
        super().__init__()
        self.loop, self.dt = loop.double(), log.dt or 1.0
        self.scales = torch.tensor(scales)
        self.lower, self.upper = torch.tensor(log.input_range)

    def forward(self, x: Tensor, dt: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        change, u = self.loop(x / self.scales, self.loop.offset())
        u = self.lower + (u + 1.0) * (0.5 * (self.upper - self.lower))
        after = x + change * (dt * (self.scales / self.dt))
        return after, self.loop.value(x / self.scales), u.maximum(self.lower).minimum(self.upper)


@torch.no_grad()
def export_policy(
    loop: ClosedLoop,
    log: Transitions,
    region: Region,
    goal: Array,
    settings: dict[str, Any],
    seed: int,
) -> Policy:
    """The policy, not yet audited."""
    step = _Step(loop, log, region.scales)
    if not all(weight.isfinite().all() for weight in step.parameters()):
        raise StableMotionError("Training diverged. Try another `seed`, or the default options.")
    scales, points = region.scales, region.x * region.scales
    changes = region.changes * scales
    starts = points[np.random.default_rng(0).permutation(len(points))[:_STARTS]]
    stride = loop.stride * step.dt
    paths = [torch.tensor(starts)]
    for _ in range(_LONGEST):
        after = step(paths[-1], torch.tensor([stride]))[0]
        paths.append(after.clamp(-10.0 * step.scales, 10.0 * step.scales))
    rollouts = torch.stack(paths, dim=1).numpy()
    away = np.abs(rollouts / scales).max(axis=2) > 0.02
    order = np.argsort(away[:, -1], kind="stable")  # examples should be some that arrive
    examples = rollouts[order[:_EXAMPLES]]
    # x+ - x = R u, by least squares, with the state's own effect and a constant beside it.
    given = np.column_stack([log.inputs[region.rows], points, np.ones(len(points))])
    response = np.linalg.lstsq(given, changes)[0][: log.inputs.shape[1]].T
    metadata = Metadata(
        guard_version=GUARD_VERSION,
        method="policy",
        convergence="sampled",
        space="euclidean",
        names=log.names,
        goal=goal.tolist(),
        starts=(goal + starts[order]).tolist(),
        demonstrations=[resample(path, _KEPT_POINTS).tolist() for path in examples],
        routes=[0] * len(examples),
        shares=[1.0 / len(examples)] * len(examples),
        duration=stride * max(1.0, float(np.quantile(away.sum(axis=1), 0.5))),
        reach=float(norm(points).max()),
        top_speed=float(norm(changes).max()) / step.dt,
        box=(points.min(axis=0).tolist(), points.max(axis=0).tolist()),
        workspace=([-_UNBOUNDED] * len(goal), [_UNBOUNDED] * len(goal)),
        decay_rate=0.0,
        settings=settings,
        seed=seed,
        weights={name: weight.tolist() for name, weight in step.state_dict().items()},
        control=Control(
            input_names=log.input_names,
            input_range=tuple(log.input_range.tolist()),
            dt=log.dt,
            max_dt=max(step.dt, stride / _SUBSTEPS),
            final_error=loop.final_error,
            response=(response / step.dt).tolist(),
        ),
    )
    example = {"x": paths[0][:2], "dt": torch.ones(1).double()}
    graph = trace(step, step.forward, example, ["x_next", "v", "u"])
    return Policy(graph.SerializeToString(), metadata)
