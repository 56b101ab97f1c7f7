"""AdvGAN's generator and discriminator, for images of any size."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from trigamma.adversarial.balls import Ball, LinfBall
from trigamma.models.tensors import per_image

SMALLEST_SIDE = 16
"""Instance norm needs more than one position, even after three halvings."""


def _normed(convolution: nn.Conv2d | nn.ConvTranspose2d) -> list[nn.Module]:
    # Instance norm, in the form that has a channels-last kernel.
    return [convolution, nn.GroupNorm(convolution.out_channels, convolution.out_channels)]


def _padded(levels: Tensor) -> Tensor:
    """Pixels in [-1, 1], with sides that the generator can halve twice."""
    down, right = (max(SMALLEST_SIDE - side, -side % 4) for side in levels.shape[2:])
    padded = F.pad(levels / 127.5 - 1, (0, right, 0, down))
    return padded.contiguous(memory_format=torch.channels_last)


class Residual(nn.Sequential):
    """Two convolutions beside a shortcut."""

    def __init__(self, width: int) -> None:
        first, second = (_normed(nn.Conv2d(width, width, 3, 1, 1, bias=False)) for _ in range(2))
        super().__init__(*first, nn.ReLU(), *second)

    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


class Generator(nn.Sequential):
    """From an image in levels to a change, in units that `perturb` scales to the budget."""

    def __init__(self, channels: int) -> None:
        layers: list[nn.Module] = []
        for before, after, stride in ((channels, 8, 1), (8, 16, 2), (16, 32, 2)):
            layers += [*_normed(nn.Conv2d(before, after, 3, stride, 1, bias=False)), nn.ReLU()]
        layers += [Residual(32) for _ in range(4)]
        for before, after in ((32, 16), (16, 8)):
            layers += [
                *_normed(nn.ConvTranspose2d(before, after, 3, 2, 1, 1, bias=False)),
                nn.ReLU(),
            ]
        super().__init__(*layers, nn.Conv2d(8, channels, 3, 1, 1))

    def forward(self, levels: Tensor) -> Tensor:
        return super().forward(_padded(levels))[:, :, : levels.shape[2], : levels.shape[3]]


class Discriminator(nn.Sequential):
    """Near 1 for an image that looks untouched and 0 for a perturbed one, patch by patch."""

    def __init__(self, channels: int) -> None:
        layers: list[nn.Module] = [nn.Conv2d(channels, 8, 4, 2, 1), nn.LeakyReLU(0.2)]
        for before, after in ((8, 16), (16, 32)):
            layers += [*_normed(nn.Conv2d(before, after, 4, 2, 1, bias=False)), nn.LeakyReLU(0.2)]
        super().__init__(*layers, nn.Conv2d(32, 1, 1))

    def forward(self, levels: Tensor) -> Tensor:
        return super().forward(_padded(levels))


def size(change: Tensor) -> Tensor:
    """The L2 length of each change, as a root mean square."""
    return torch.linalg.vector_norm(change, dim=(1, 2, 3)) / math.sqrt(change[0].numel())


def perturb(levels: Tensor, change: Tensor, ball: Ball) -> Tensor:
    """Valid images within the budget, differentiable in the generator's output."""
    if isinstance(ball, LinfBall):
        bounded = change.tanh()
    else:
        bounded = change / per_image(size(change).clamp_min(1) * math.sqrt(change[0].numel()))
    return (levels + ball.radius * bounded).clamp(0, 255)
