"""A user's own torch network, in the place of one of ours."""

from copy import deepcopy

import torch
from torch import Tensor, nn

from stable_motion.learn.optimise import Rates

_RATE = 0.003


class Given(nn.Module):
    """A copy that takes and gives (n, d) rows, scaled so that each number is of order 1.

    It stays in float32, since ONNX Runtime lacks Conv and others in float64, and in evaluation
    mode, since V must be a function of one state alone.
    """

    precision = torch.float32

    def __init__(self, network: nn.Module, dimension: int) -> None:
        super().__init__()
        self.network = deepcopy(network).cpu().float().eval()
        for weight in self.network.parameters():
            weight.data = weight.data.contiguous()  # as the fused optimiser needs
        self._scale = dimension**0.5

    def forward(self, x: Tensor) -> Tensor:
        return self._unscaled(self.network((x * self._scale).float()), x)

    def inverse(self, z: Tensor) -> Tensor:
        return self._unscaled(self.network.inverse((z * self._scale).float()), z)  # type: ignore[operator]

    def rates(self) -> Rates:
        return [([weight for weight in self.parameters() if weight.requires_grad], _RATE)]

    def _unscaled(self, result: Tensor | tuple[Tensor, ...], like: Tensor) -> Tensor:
        """Normalising flows give a log-determinant as well."""
        return (result[0] if isinstance(result, tuple) else result).to(like.dtype) / self._scale
