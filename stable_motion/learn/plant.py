"""A plant, learned from its log. States are in half ranges from the goal, and inputs in ±1."""

import numpy as np
import torch
from scipy.optimize import least_squares
from torch import Tensor, nn

from stable_motion.arrays import Array
from stable_motion.learn.layers import perceptron
from stable_motion.learn.optimise import Progress, minimise

_WIDTH = 64
_BATCH = 256
_HELD_OUT = 10  # one transition in so many
_TRUSTED = 1.3  # times the logged range: beyond it, only the linear part goes on changing


class LearnedPlant(nn.Module):
    """x+ - x: the least-squares affine map of (x, u), plus a network for what that leaves."""

    slopes: Tensor
    offset: Tensor
    spread: Tensor  # of what the network adds to each axis
    trusted: Tensor  # (2, n + m) corners

    def __init__(self, given: Array, changes: Array, generator: torch.Generator) -> None:
        super().__init__()
        affine = np.linalg.lstsq(np.pad(given, ((0, 0), (0, 1)), constant_values=1.0), changes)[0]
        left = changes - given @ affine[:-1] - affine[-1]
        sizes = [given.shape[1], _WIDTH, _WIDTH, _WIDTH, changes.shape[1]]
        self.network = perceptron(sizes, generator, 2.0)
        corners = np.array([given.min(axis=0), given.max(axis=0)])
        buffers = {
            "slopes": affine[:-1],
            "offset": affine[-1],
            "spread": left.std(axis=0) + 1e-12,
            "trusted": corners.mean(axis=0) + _TRUSTED * (corners - corners.mean(axis=0)),
        }
        for name, values in buffers.items():
            self.register_buffer(name, torch.tensor(values).float())

    def forward(self, x: Tensor, u: Tensor) -> Tensor:
        given = torch.cat([x, u], dim=1)
        added = self.network(torch.minimum(torch.maximum(given, self.trusted[0]), self.trusted[1]))
        return torch.addmm(self.offset, given, self.slopes) + self.spread * added  # type: ignore[no-any-return]

    def fit(
        self,
        given: Array,
        changes: Array,
        steps: int,
        random: np.random.Generator,
        progress: Progress,
    ) -> None:
        """Then the network is scaled to what it predicts of held-out data, so noise is not kept."""
        order = random.permutation(len(given))
        inputs = torch.tensor(given[order]).float()
        left = torch.tensor(changes[order]).float() - torch.addmm(self.offset, inputs, self.slopes)
        left, held_out = left / self.spread, len(given) // _HELD_OUT

        def loss() -> Tensor:
            rows = torch.from_numpy(random.integers(held_out, len(given), size=_BATCH))
            return torch.sqrt((self.network(inputs[rows]) - left[rows]).square() + 1e-3).mean()

        minimise(loss, [(list(self.parameters()), 0.01)], steps, progress)
        self.requires_grad_(False)
        added = self.network(inputs[:held_out])
        share = (added * left[:held_out]).sum(0) / (added.square().sum(0) + 1e-12)
        self.spread *= torch.where(share > 0.9, 1.0, share.clamp(min=0.0))

    def at_goal(self) -> tuple[Array, Array, Array]:
        """The input that best holds the goal, and there the slopes of x+ - x by x and by u."""
        size = len(self.offset)
        origin = torch.zeros(1, size)

        def change(u: Array) -> Array:
            return np.asarray(self(origin, torch.tensor(u[None]).float())[0].double())

        def slopes(u: Array) -> list[Array]:
            parts = torch.autograd.functional.jacobian(
                self, (origin, torch.tensor(u[None]).float())
            )
            return [part[0, :, 0].double().numpy() for part in parts]

        start = np.zeros(len(self.slopes) - size)
        rest = least_squares(change, start, lambda u: slopes(u)[1], (-0.98, 0.98), gtol=None).x
        by_state, by_input = slopes(rest)
        return rest, by_state, by_input
