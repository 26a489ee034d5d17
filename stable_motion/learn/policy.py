"""A policy that makes a learned plant contract, and end at the goal.

After Rezazadeh, Kolarich, Kia and Mehr. Units are those of `plant`, and time is in logged steps.
"""

import numpy as np
import torch
from pydantic import Field
from scipy.linalg import solve_discrete_are
from torch import Tensor, nn

from stable_motion.arrays import Array
from stable_motion.errors import StableMotionError
from stable_motion.learn.forms import dot
from stable_motion.learn.layers import perceptron
from stable_motion.learn.metric import Metric, contraction_loss
from stable_motion.learn.optimise import Progress, Rates, minimise
from stable_motion.learn.plant import LearnedPlant
from stable_motion.learn.region import Region
from stable_motion.schema import Record

MAX_FINAL_ERROR = 0.03  # of a state's range
_WIDTH = 48
_EFFORT = 0.1  # the cost of an input's half range, beside that of a state's
_STRIDE = 0.15  # half ranges: what the fastest axis typically moves in one step of a rollout
_HORIZON = (20, 50)  # steps of a rollout, at least and at most
_WAY = 3.0  # half ranges: what the slowest axis typically moves in a rollout
_STARTS = 128
_END_WEIGHT = 3.0
_RATE_SHARE = 0.3  # of the slowest rate at the goal, is asked for everywhere
_ASTRAY = 4.0  # half ranges: a rollout that runs away is held here


class Options(Record):
    """Keyword arguments of `fit_policy`."""

    penalty: float = Field(0.1, ge=0.0, le=1e4)  # the contraction loss's weight; 0 leaves it out
    steps: int = Field(
        600, ge=10, le=100_000
    )  # of the policy's optimiser; the plant's takes 10 times


class ClosedLoop(nn.Module):
    """u = tanh(c - K x + n(x) - n(0)) on a plant. c holds the goal, and K starts as the LQR gain.

    Attributes:
        stride: The logged steps that one step of a rollout stands for.
        slowest: The lowest rate at which that gain brings a state back, near the goal.
        final_error: How far from the goal the true plant may be expected to end, in ranges.
    """

    rest: Tensor
    gain: Tensor
    cost: Tensor  # P of the regulator's cost x'Px

    def __init__(self, plant: LearnedPlant, pace: float, generator: torch.Generator) -> None:
        super().__init__()
        self.plant = plant
        rest, a, b = plant.at_goal()
        self.stride = max(1.0, min(_STRIDE / pace, 0.5 / (_radius(a) + 1e-9)))
        a, b = np.eye(len(a)) + self.stride * a, self.stride * b
        effort = _EFFORT * np.eye(len(rest))
        try:
            cost = solve_discrete_are(a, b, np.eye(len(a)), effort)
        except (np.linalg.LinAlgError, ValueError):
            raise StableMotionError(
                "In this log the inputs cannot steer every state at the goal. Leave out states "
                "that no input moves, and log all of the plant's inputs."
            ) from None
        gain = np.linalg.solve(effort + b.T @ cost @ b, b.T @ cost @ a)
        self.slowest = -np.log(np.clip(_radius(a - b @ gain), 0.5, 0.9999)) / self.stride
        self._sensitivity = self.stride * np.linalg.inv(np.eye(len(a)) - a + b @ gain).T
        self.final_error = 0.0
        self.network = perceptron([len(a), _WIDTH, _WIDTH, len(rest)], generator, 2.0)
        for name, values in {"rest": rest, "gain": gain.T / (1 - rest**2), "cost": cost}.items():
            self.register_buffer(name, torch.tensor(values).float())

    def settle(self, misses: Array) -> None:
        """Make the goal the learned plant's rest, unless the log speaks against that.

        A steady error e in x+ - x moves the rest by (I - A + B K)^-1 e. The plant's `misses` near
        the goal tell how large e may be: their mean, and its standard error.
        """
        drift = self.plant(torch.zeros_like(self.cost[:1]), self.rest[None])[0]
        offsets = 0.5 * misses @ self._sensitivity
        doubt = float(np.sqrt(offsets.mean(0) ** 2 + offsets.var(0) / len(offsets)).max())
        if doubt > MAX_FINAL_ERROR:
            raise StableMotionError(
                f"The log predicts too little near the goal: the plant could end {doubt:.0%} of "
                "its range away. Log short episodes that start near it, with every state that "
                "matters (velocities too), and hold each input long enough to show over noise "
                "and lag."
            )
        away = float(np.abs(0.5 * drift.numpy() @ self._sensitivity).max())
        if away > MAX_FINAL_ERROR:
            raise StableMotionError(
                f"No logged input holds the goal: the plant would end {away:.0%} of its range "
                "away. Choose a goal at which the plant can rest, or log larger inputs."
            )
        self.plant.offset -= drift
        self.final_error = max(doubt, away)

    def offset(self) -> Tensor:
        """c - n(0)."""
        c = 0.5 * torch.log((1.0 + self.rest) / (1.0 - self.rest))
        return c - self.network(torch.zeros_like(self.cost[:1]))  # type: ignore[no-any-return]

    def forward(self, x: Tensor, offset: Tensor) -> tuple[Tensor, Tensor]:
        """x+ - x, and u."""
        lower, upper = self.plant.trusted[:, : len(self.cost)]
        added = self.network(torch.minimum(torch.maximum(x, lower), upper))
        u = torch.tanh(torch.addmm(added + offset, x, self.gain, alpha=-1.0))
        return self.plant(x, u), u

    def value(self, x: Tensor) -> Tensor:
        return dot(x, x @ self.cost)


def learn(region: Region, options: Options, seed: int, progress: Progress) -> ClosedLoop:
    generator, random = torch.Generator().manual_seed(seed), np.random.default_rng(seed)
    x, paces = region.x, np.sqrt(np.mean(region.changes**2, axis=0)) + 1e-12
    misses = region.misses(max(len(x) // 16, 100))
    region.plant.offset += torch.tensor(misses.mean(axis=0)).float()  # it matters most at the goal
    loop = ClosedLoop(region.plant, float(paces.max()), generator)
    loop.settle(misses)
    metric = Metric(torch.linalg.cholesky(loop.cost).T, x.shape[1], generator)
    horizon = int(np.clip(_WAY / (loop.stride * paces.min()), *_HORIZON))
    logged = torch.tensor(x).float()

    def loss() -> Tensor:
        starts = logged[torch.from_numpy(random.integers(len(x), size=_STARTS))]
        starts[::4] *= starts.new_tensor(random.random((len(starts[::4]), 1)))  # nearer the goal
        offset = loop.offset()
        cost = _rollout_cost(loop, starts, offset, horizon)
        if not options.penalty:
            return cost
        least = _RATE_SHARE * loop.slowest
        hinge = contraction_loss(lambda x: loop(x, offset)[0], metric, starts, loop.stride, least)
        return cost + options.penalty * hinge

    rates: Rates = [(list(loop.network.parameters()), 0.005), *metric.rates()]
    minimise(loss, rates, options.steps, progress)
    return loop


def _rollout_cost(loop: ClosedLoop, x: Tensor, offset: Tensor, horizon: int) -> Tensor:
    """The regulator's cost, with more weight on the end; as a logarithm, so all starts count."""
    states, inputs = [x], []
    for _ in range(horizon):
        change, u = loop(states[-1], offset)
        states.append(torch.add(states[-1], change, alpha=loop.stride).clamp(-_ASTRAY, _ASTRAY))
        inputs.append(u)
    effort = (torch.stack(inputs) - loop.rest).square().sum((0, 2))
    cost = torch.stack(states).square().sum((0, 2)) + _EFFORT * effort
    return torch.log(cost + _END_WEIGHT * loop.value(states[-1])[:, 0] + 0.01).mean()


def _radius(matrix: Array) -> float:
    return float(np.abs(np.linalg.eigvals(matrix)).max())
