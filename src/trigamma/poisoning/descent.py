"""The search that clean-label methods share."""

from collections.abc import Callable

import torch
from torch import Tensor

from trigamma.data.dataset import Pixels
from trigamma.models.tensors import to_pixels, to_tensor
from trigamma.poisoning.poison import Access
from trigamma.training.optimizers import Adam

LEAST_FIRST_STEP = 0.1
"""As a share of the radius."""
REACH = 8
"""A short search starts with steps of this many radii ÷ its steps, so as to cross the ball."""


def descend(
    access: Access,
    pixels: Pixels,
    radius: int,
    steps: int,
    gradient: Callable[[Tensor], Tensor],
    watermark: Pixels | None = None,
) -> Pixels:
    """Adam on the gradient's sign, in shrinking steps, within `radius` levels of the images.

    Given a `watermark`, the search starts as near to it as it may, and its steps stay short.
    """
    original = to_tensor(pixels, access.model.device).float()
    low, high = (original - radius).clamp_(min=0), (original + radius).clamp_(max=255)
    levels, first = original.clone(), radius * min(1, max(LEAST_FIRST_STEP, REACH / steps))
    if watermark is not None:
        levels.copy_(to_tensor(watermark, levels.device)).clamp_(low, high)
        first = radius * LEAST_FIRST_STEP
    optimizer = Adam([levels.requires_grad_()], 0, betas=(0.7, 0.999))
    for step in range(steps):
        optimizer.lr = first * (1 - step / steps)
        # The fused kernel needs the gradient in the layout of its tensor.
        levels.grad = torch.empty_like(levels).copy_(gradient(levels).nan_to_num().sign())
        optimizer.step()
        levels.detach().clamp_(low, high)
        access.progress(2 * len(levels))
    return to_pixels(levels)


def gradient_of(loss: Callable[[Tensor], Tensor]) -> Callable[[Tensor], Tensor]:
    """The gradient of a loss of images."""
    return lambda levels: torch.autograd.grad(loss(levels), levels)[0]
