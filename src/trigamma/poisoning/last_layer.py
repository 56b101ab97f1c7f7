"""The last layer as a convex problem, on which influence functions are exact."""

from typing import Any

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.sparse.linalg import LinearOperator, cg
from torch import Tensor
from torch.nn import functional as F

MOST_ITERATIONS = 200


def with_bias(features: Tensor) -> Tensor:
    """The features in double precision, and a last one that is always 1."""
    return F.pad(features.double(), (0, 1), value=1)


def residuals(weights: Tensor, features: Tensor, labels: Tensor) -> Tensor:
    """N × K: the gradient of each image's cross-entropy with respect to its scores."""
    return (features @ weights).softmax(1) - F.one_hot(labels, weights.shape[1])


class LastLayer:
    """Softmax regression that is held near its starting weights, as a short fine-tuning is.

    The loss is the mean cross-entropy plus `damping` / 2 times the squared distance moved.
    """

    def __init__(self, weights: Tensor, features: Tensor, labels: Tensor, damping: float) -> None:
        self.start = self.weights = weights
        """(D + 1) × K."""
        self.features, self.labels, self.damping = features, labels, damping

    def fit(self) -> None:
        """Move the weights to the optimum for the present features."""

        def loss(flat: Any) -> tuple[float, Any]:
            weights = self._tensor(flat)
            moved = weights - self.start
            value = F.cross_entropy(self.features @ weights, self.labels)
            slope = self._mean(residuals(weights, self.features, self.labels))
            value += self.damping / 2 * moved.square().sum()
            return value.item(), _flat(slope + self.damping * moved)

        options = {"maxiter": MOST_ITERATIONS, "gtol": 1e-7, "ftol": 1e-13}
        found = minimize(loss, _flat(self.weights), jac=True, method="L-BFGS-B", options=options)
        self.weights = self._tensor(found.x)

    def solve(self, gradient: Tensor) -> Tensor:
        """The inverse Hessian times a gradient, by conjugate gradients."""
        chances = (self.features @ self.weights).softmax(1)

        def times_hessian(flat: Any) -> Any:
            direction = self._tensor(flat)
            change = chances * (self.features @ direction)
            change -= chances * change.sum(1, keepdim=True)
            return _flat(self._mean(change) + self.damping * direction)

        hessian = LinearOperator((gradient.numel(),) * 2, times_hessian, dtype=np.float64)
        return self._tensor(cg(hessian, _flat(gradient), rtol=1e-3, maxiter=MOST_ITERATIONS)[0])

    def influence(self, solved: Tensor, features: Tensor, labels: Tensor) -> Tensor:
        """For each image, how fast the loss behind `solved` changes with the image's weight."""
        return -((features @ solved) * residuals(self.weights, features, labels)).sum(1)

    def _mean(self, per_score: Tensor) -> Tensor:
        return self.features.T @ per_score / len(self.features)

    def _tensor(self, flat: Any) -> Tensor:
        return torch.tensor(flat).to(self.start).view(self.start.shape)


def _flat(tensor: Tensor) -> Any:
    return tensor.cpu().numpy().ravel()
