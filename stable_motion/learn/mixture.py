"""Gaussian mixture regression of velocity on state."""

import warnings

import numpy as np
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from torch import Tensor, nn

from stable_motion.arrays import Array, norm
from stable_motion.learn.forms import Lift, centred

_CANDIDATES = (24, 36, 48)  # BIC sees only the data; fewer could not cover its surroundings too
_EM_SAMPLES = 1400
_VELOCITY_WEIGHT = 0.15  # the mean speed counts as this length, so that components stay local
_UNIT = 10.0  # precisions and slopes are stored in this unit, so that one learning rate suits all


class Mixture(nn.Module):
    """f(x) = sum_k g_k(x) (mu_k^v + A_k (x - mu_k^x)), with g the posterior given x.

    The weights are those that the regression depends on: the means, A = S^vx (S^x)^-1, a root of
    (S^x)^-1 and a log weight. Any values of them are a valid mixture. They start from k-means and
    EM, with the number of components that BIC prefers unless one is given.
    """

    def __init__(self, lift: Lift, x: Array, v: Array, components: int | None, seed: int) -> None:
        super().__init__()
        self.lift = lift
        d, weight = x.shape[1], _VELOCITY_WEIGHT / norm(v).mean()
        joint = np.hstack([x, weight * v])[:: max(1, len(x) // _EM_SAMPLES)]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # only a start is wanted of EM
            fits = [
                GaussianMixture(count, max_iter=5, reg_covar=1e-3, random_state=seed).fit(joint)
                for count in ([components] if components else _CANDIDATES)
            ]
        best = min(fits, key=lambda fit: fit.bic(joint))
        precisions = np.linalg.inv(best.covariances_[:, :d, :d])
        roots = np.linalg.cholesky(precisions).transpose(0, 2, 1)
        self.means = _parameter(best.means_[:, :d])
        self.velocities = _parameter(best.means_[:, d:] / weight)
        self.roots = _parameter(roots / _UNIT)
        self.slopes = _parameter(best.covariances_[:, d:, :d] @ precisions / weight / _UNIT)
        self.log_weights = _parameter(np.log(best.weights_) + np.linalg.slogdet(roots)[1])

    def forward(self, x: Tensor) -> Tensor:
        state = self.lift(x)
        whiten = centred(self.roots, self.means)
        exponents = (-0.5 * _UNIT**2) * (whiten.transpose(1, 2) @ whiten).flatten(1)
        gates = torch.softmax(torch.addmm(self.log_weights, state.outer, exponents.T), dim=1)
        maps = (
            centred(_UNIT * self.slopes, self.means) + self.velocities[..., None] * self.lift.last
        )
        return self.lift.times(gates @ (self.lift.head.T @ maps).flatten(1), state)


def _parameter(values: Array) -> nn.Parameter:
    return nn.Parameter(torch.tensor(values).float().contiguous())
