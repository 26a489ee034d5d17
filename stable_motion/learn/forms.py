"""Quadratic forms and affine maps as plain matrix products.

A step costs its number of graph nodes, not its arithmetic. With h = (x, 1), any number of forms
h'Mh is one product of the flattened h h' with the flattened matrices, and ONNX Runtime folds
everything that builds those matrices into constants when it loads the model.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

# Keeps divisions defined at the goal. Were it 0 as a float32, it would be optimised away.
TINY = 1e-30


class Lifted(NamedTuple):
    """A batch of states, with what forms and affine maps are linear in."""

    x: Tensor  # (n, d)
    tiled: Tensor  # (n, (d + 1)^2): h, repeated
    outer: Tensor  # (n, (d + 1)^2): h h', flattened


class Lift(nn.Module):
    """Lifts states of one dimension."""

    head: Tensor  # (d, d + 1): takes h to x
    last: Tensor  # (d + 1,): takes h to 1
    tile: Tensor
    repeat: Tensor
    row_sums: Tensor

    def __init__(self, dimension: int) -> None:
        super().__init__()
        eye = torch.eye(dimension + 1)
        repeat = eye.repeat_interleave(dimension + 1, dim=1)
        self.register_buffer("head", eye[:-1].clone(), persistent=False)
        self.register_buffer("last", eye[-1].clone(), persistent=False)
        self.register_buffer("tile", eye.repeat(1, dimension + 1), persistent=False)
        self.register_buffer("repeat", repeat, persistent=False)
        self.register_buffer("row_sums", repeat[:-1].T.contiguous(), persistent=False)

    def forward(self, x: Tensor) -> Lifted:
        tiled = torch.addmm(self.tile[-1], x, self.tile[:-1])
        return Lifted(x, tiled, tiled * torch.addmm(self.repeat[-1], x, self.repeat[:-1]))

    def times(self, matrices: Tensor, state: Lifted) -> Tensor:
        """The first d entries of M h, for a flattened (d + 1, d + 1) matrix M for each state."""
        return (matrices * state.tiled) @ self.row_sums


def centred(matrices: Tensor, centres: Tensor) -> Tensor:
    """(k, d, d + 1) matrices that take h to A (x - c)."""
    return torch.cat([matrices, -(matrices * centres[:, None]).sum(2, keepdim=True)], dim=2)


def dot(first: Tensor, second: Tensor) -> Tensor:
    """Row by row, as (n, 1)."""
    return (first * second).sum(dim=1, keepdim=True)


def dot_plus(first: Tensor, second: Tensor, plus: Tensor | float, times: float = 1.0) -> Tensor:
    """`times` the dot product, plus a number or an (n, 1) tensor, in two nodes and not four.

    In float32, ONNX Runtime takes a ReLU that follows into them as well.
    """
    plus = plus if isinstance(plus, Tensor) else first.new_tensor([plus])
    return torch.addmm(plus, first * second, first.new_tensor([[times]] * int(first.shape[1])))


def at_least(values: Tensor, floor: float) -> Tensor:
    """`clamp(min=)`, with the floor exported in the precision of the values."""
    return torch.maximum(values, values.new_tensor(floor))
