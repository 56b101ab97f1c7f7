"""A quicker input gradient for a convolution on pixels.

CPU kernels work on eight or sixteen channels at a time, so the gradient of one to three takes up
to ten times as long as the convolution.
"""

import itertools
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Stem:
    """Stands in for a frozen layer's `_conv_forward`. Gradients reach only the input."""

    @staticmethod
    def suits(layer: nn.Conv2d) -> bool:
        """Whether it gives this layer's outputs, and its gradient sooner."""
        even = layer.stride[0] == layer.stride[1]
        return layer.in_channels <= 4 and even and not isinstance(layer.padding, str)

    def __init__(self, layer: nn.Conv2d) -> None:
        self.stride, self.padding = layer.stride[0], layer.padding

    def __call__(self, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        return _Convolution.apply(x, weight, bias, self)


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None, stem: Stem) -> Tensor:
        ctx.stem, ctx.weight, ctx.sides = stem, weight, x.shape[2:]
        return F.conv2d(x, weight, bias, stem.stride, stem.padding)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        stride, (top, left), (height, width) = ctx.stem.stride, ctx.stem.padding, ctx.sides
        if stride == 1:
            padded = _by_taps(gradient, ctx.weight)
        else:
            padded = _by_phases(gradient, ctx.weight, stride)
        image = padded[..., top : top + height, left : left + width]
        if image.shape[2:] != ctx.sides:
            # The last rows and columns, which no window reaches.
            image = F.pad(image, (0, width - image.shape[3], 0, height - image.shape[2]))
        return image, None, None, None


def _by_taps(gradient: Tensor, weight: Tensor) -> Tensor:
    """One matrix product gives what each place in the kernel hands back. These are then summed."""
    count, outputs, rows, columns = gradient.shape
    _, channels, down, across = weight.shape
    taps = weight.reshape(outputs, -1).T @ gradient.permute(0, 2, 3, 1).reshape(-1, outputs).T
    taps = taps.view(channels, down, across, count, rows, columns)
    image = taps.new_zeros(channels, count, rows + down - 1, columns + across - 1)
    for top, left in itertools.product(range(down), range(across)):
        image[..., top : top + rows, left : left + columns] += taps[:, top, left]
    return image.transpose(0, 1)


def _by_phases(gradient: Tensor, weight: Tensor, stride: int) -> Tensor:
    """One convolution gives each of the stride² phases of the image as channels of its own."""
    outputs, channels, *kernel = weight.shape
    down, across = (-(-side // stride) for side in kernel)
    weight = F.pad(weight, (0, across * stride - kernel[1], 0, down * stride - kernel[0]))
    weight = weight.reshape(outputs, channels, down, stride, across, stride).flip(2, 4)
    weight = weight.permute(3, 5, 1, 0, 2, 4).reshape(-1, outputs, down, across)
    weight = weight.contiguous(memory_format=torch.channels_last)
    phases = F.conv2d(gradient, weight, padding=(down - 1, across - 1)).permute(0, 2, 3, 1)
    count, rows, columns, _ = phases.shape
    image = phases.reshape(count, rows, columns, stride, -1).transpose(2, 3)
    return image.reshape(count, rows * stride, columns * stride, channels).permute(0, 3, 1, 2)
