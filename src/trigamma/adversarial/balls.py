"""The geometry of each norm, in levels from 0 to 255."""

import math
from abc import ABC, abstractmethod

import torch
from torch import Tensor

from trigamma.adversarial.budget import SLACK, Budget
from trigamma.config.levels import whole_levels
from trigamma.data.dataset import Shape
from trigamma.models.tensors import per_image

TINY = 1e-30


class Ball(ABC):
    """The valid images within `radius` of an original."""

    def __init__(self, radius: float) -> None:
        self.radius = radius

    @abstractmethod
    def length(self, change: Tensor) -> Tensor:
        """The norm of each image's change."""

    @abstractmethod
    def steepest(self, gradient: Tensor) -> Tensor:
        """The change of length one that raises a function with this gradient most."""

    @abstractmethod
    def project(self, images: Tensor, originals: Tensor) -> Tensor:
        """The images, brought within the budget and the range of pixels."""

    def snap(self, images: Tensor, originals: Tensor) -> Tensor:  # noqa: ARG002
        """Projected images on the 8-bit grid, still within the budget."""
        return images.round()


class LinfBall(Ball):
    """Each value may move by `radius` whole levels."""

    def length(self, change: Tensor) -> Tensor:
        return change.abs().amax((1, 2, 3))

    def steepest(self, gradient: Tensor) -> Tensor:
        return gradient.sign()

    def project(self, images: Tensor, originals: Tensor) -> Tensor:
        change = (images - originals).clamp_(-self.radius, self.radius)
        return change.add_(originals).clamp_(0, 255)


class L2Ball(Ball):
    """The change has a Euclidean length of at most `radius` levels."""

    BINS = 256

    def length(self, change: Tensor) -> Tensor:
        return torch.linalg.vector_norm(change, dim=(1, 2, 3))

    def steepest(self, gradient: Tensor) -> Tensor:
        # Squares of a very small gradient would underflow.
        scaled = gradient / per_image(gradient.abs().amax((1, 2, 3)).clamp_min(TINY))
        return scaled.div_(per_image(self.length(scaled).clamp_min(TINY)))

    def project(self, images: Tensor, originals: Tensor) -> Tensor:
        change = images.clamp(0, 255).sub_(originals)
        shrink = (self.radius / self.length(change).clamp_min(TINY)).clamp_max(1)
        return change.mul_(per_image(shrink)).add_(originals).clamp_(0, 255)

    def snap(self, images: Tensor, originals: Tensor) -> Tensor:
        """Round so that the change keeps its length.

        Rounding to the nearest level can exceed the budget, or erase a change that is spread
        thinly. So truncate, then round up the largest remainders while the length allows it.
        """
        change = (images - originals).permute(0, 2, 3, 1)
        size = change.abs().flatten(1)
        whole = size.floor()
        rank = (size - whole).mul_(-self.BINS).add_(self.BINS).clamp_(max=self.BINS - 1).long()
        cost = size.new_zeros(len(size), self.BINS).scatter_add_(1, rank, 2 * whole + 1)
        allowed = (size.square().sum(1).double() + 0.5).clamp(max=self.radius**2 + SLACK)
        spare = allowed - whole.square().sum(1, dtype=torch.float64)
        # The last bin holds the values that are whole already.
        affordable = (cost[:, :-1].double().cumsum(1) <= spare[:, None]).sum(1, keepdim=True)
        snapped = whole.add_(rank < affordable).view(change.shape).copysign_(change)
        return snapped.permute(0, 3, 1, 2) + originals


class L0Ball(Ball):
    """At most `radius` pixel positions change, by any amount."""

    def length(self, change: Tensor) -> Tensor:
        return change.ne(0).any(1).sum((1, 2)).float()

    def steepest(self, gradient: Tensor) -> Tensor:
        return 255 * gradient.sign() * self._largest(gradient, 1)

    def project(self, images: Tensor, originals: Tensor) -> Tensor:
        images = images.clamp(0, 255)
        return torch.where(self._largest(images - originals, int(self.radius)), images, originals)

    @staticmethod
    def _largest(change: Tensor, count: int) -> Tensor:
        size = change.abs().sum(1, keepdim=True)
        order = size.flatten(1).argsort(dim=1, descending=True, stable=True)
        mask = torch.zeros_like(order, dtype=torch.bool).scatter_(1, order[:, :count], True)
        return mask.view(size.shape)


def ball_of(budget: Budget, shape: Shape) -> Ball:
    """A budget's geometry for images of a shape."""
    if budget.norm == "linf":
        return LinfBall(whole_levels(budget.epsilon))
    if budget.norm == "l2":
        return L2Ball(budget.epsilon * 255)
    return L0Ball(math.floor(budget.epsilon * shape[0] * shape[1] + SLACK))
