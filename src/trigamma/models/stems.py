"""A quicker input gradient for a strided convolution on pixels.

CPU kernels work on eight or sixteen channels at a time, so the gradient of one to three takes up
to ten times as long as the convolution. It is also a plain convolution that gives each of the
stride² phases of the image as channels of its own, which fills the kernel.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def strided_stems(model: nn.Module) -> list[nn.Conv2d]:
    """The layers that `phased` can take."""
    return [
        layer
        for layer in model.modules()
        if isinstance(layer, nn.Conv2d)
        and type(layer)._conv_forward is nn.Conv2d._conv_forward
        and layer.in_channels <= 4
        and layer.stride[0] == layer.stride[1] > 1
        and (layer.groups, layer.dilation, layer.padding_mode) == (1, (1, 1), "zeros")
        and not isinstance(layer.padding, str)
        and layer.weight.is_cpu
    ]


@contextmanager
def phased(stems: Sequence[nn.Conv2d]) -> Iterator[None]:
    """Within it, these layers give the same outputs, and gradients for their input only."""
    for layer in stems:
        vars(layer)["_conv_forward"] = partial(_Phased.apply, layer)
    try:
        yield
    finally:
        for layer in stems:
            del vars(layer)["_conv_forward"]


class _Phased(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, layer: nn.Conv2d, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        ctx.layer, ctx.weight, ctx.sides = layer, weight, x.shape[2:]
        return F.conv2d(x, weight, bias, layer.stride, layer.padding)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor, None, None]:
        stride, (top, left), (height, width) = ctx.layer.stride[0], ctx.layer.padding, ctx.sides
        outputs, channels, *kernel = ctx.weight.shape
        down, across = (-(-side // stride) for side in kernel)
        weight = F.pad(ctx.weight, (0, across * stride - kernel[1], 0, down * stride - kernel[0]))
        weight = weight.reshape(outputs, channels, down, stride, across, stride).flip(2, 4)
        weight = weight.permute(3, 5, 1, 0, 2, 4).reshape(-1, outputs, down, across)
        weight = weight.contiguous(memory_format=torch.channels_last)
        phases = F.conv2d(gradient, weight, padding=(down - 1, across - 1)).permute(0, 2, 3, 1)
        count, rows, columns, _ = phases.shape
        image = phases.reshape(count, rows, columns, stride, -1).transpose(2, 3)
        image = image.reshape(count, rows * stride, columns * stride, channels)
        image = image[:, top : top + height, left : left + width].permute(0, 3, 1, 2)
        if image.shape[2:] != ctx.sides:
            # The last rows and columns, which no window reaches.
            image = F.pad(image, (0, width - image.shape[3], 0, height - image.shape[2]))
        return None, image, None, None
