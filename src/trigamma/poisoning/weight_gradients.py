"""The gradient that training would take from some images, as a function of their pixels."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from trigamma.models import task
from trigamma.models.fast import trainable
from trigamma.poisoning.poison import Access
from trigamma.training.layers import unfreeze


class Learner:
    """A copy of the model in evaluation mode, with the weights that the recipe would train."""

    def __init__(self, access: Access) -> None:
        examples = access.data.pixels[:2]
        self.model = trainable(access.model, examples)
        unfreeze(self.model, access.recipe, examples)
        self.model.eval()
        for module in self.model.modules():
            if type(module) is nn.BatchNorm2d and module.affine and module.track_running_stats:
                module.__class__ = _FixedNorm
        self.weights = [p for p in self.model.parameters() if p.requires_grad]

    def loss(self, levels: Tensor, labels: Tensor) -> Tensor:
        """The training loss."""
        # The fused attention kernels have no second derivative.
        with sdpa_kernel(SDPBackend.MATH):
            return task.training_loss(self.model(levels), labels)

    def gradient(self, loss: Tensor, differentiable: bool = False) -> Sequence[Tensor]:
        """One tensor for each of `weights`."""
        return torch.autograd.grad(
            loss, self.weights, create_graph=differentiable, materialize_grads=True
        )


class _FixedNorm(nn.BatchNorm2d):
    """Batch norm's own second derivative makes many passes that fixed statistics do not need."""

    def forward(self, x: Tensor) -> Tensor:
        assert self.running_mean is not None
        assert self.running_var is not None
        scale = self.weight * (self.running_var + self.eps).rsqrt()
        shift = self.bias - self.running_mean * scale
        return torch.addcmul(shift[:, None, None], x, scale[:, None, None])


def dot(first: Sequence[Tensor], second: Sequence[Tensor]) -> Tensor:
    """The inner product of two gradients."""
    return torch.stack([(a * b).sum() for a, b in zip(first, second, strict=True)]).sum()


def length(gradient: Sequence[Tensor]) -> Tensor:
    """Never quite zero. That of a well-learnt batch is tiny, so no usual epsilon is added."""
    return dot(gradient, gradient).clamp_min(1e-30).sqrt()


def cosine(first: Sequence[Tensor], second: Sequence[Tensor]) -> Tensor:
    """How well two gradients agree."""
    return dot(first, second) / length(first) / length(second)
