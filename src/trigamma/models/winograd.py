"""3 × 3 convolutions as matrix products, with a quarter of the multiplications.

This is F(4 × 4, 3 × 3) of Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks",
CVPR 2016. torch's CPU kernels convolve directly, which wide layers make the slower way.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

TILE, WINDOW = 4, 6
POINTS = (0, 2 / 3, -2 / 3, 3 / 2, -3 / 2)
"""With infinity, where the polynomials are evaluated. Pairs of reciprocals round least."""
FEWEST_CHANNELS = 128 if torch.backends.cpu.get_cpu_capability() == "AVX512" else 64
"""Below this, moving tiles costs what the products save. Wider vectors speed only the products."""
FEWEST_TILES = 12
"""In a batch, each at least half full. Fewer do not repay reading a kernel four times as big."""


def _powers(count: int) -> np.ndarray:
    return np.vstack([np.vander(POINTS, count, increasing=True), np.eye(count)[-1]])


_KERNEL, _INPUT, _OUTPUT = (
    torch.tensor(np.kron(matrix, matrix)).float()
    for matrix in (_powers(3), np.linalg.inv(_powers(WINDOW)).T, _powers(TILE).T)
)


class Winograd:
    """Stands in for a frozen layer's `_conv_forward`. Gradients reach only the input."""

    @staticmethod
    def suits(layer: nn.Conv2d) -> bool:
        """Whether it gives this layer's outputs, and sooner."""
        geometry = layer.kernel_size, layer.stride, layer.padding
        wide = min(layer.in_channels, layer.out_channels) >= FEWEST_CHANNELS
        return wide and geometry == ((3, 3), (1, 1), (1, 1))

    def __init__(self, layer: nn.Conv2d) -> None:
        self.weight = layer.weight
        taps = layer.weight.detach().permute(2, 3, 1, 0)
        self.kernel = (_KERNEL @ taps.reshape(9, -1)).view(-1, *taps.shape[2:])

    def __call__(self, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        down, across = _tiles(x)
        tiles = down * across
        few = len(x) * tiles < FEWEST_TILES or x.shape[2:].numel() < tiles * TILE**2 / 2
        if few or weight is not self.weight:
            return F.conv2d(x, weight, bias, padding=1)
        return _Product.apply(x, self.kernel, bias)


class _Product(torch.autograd.Function):
    """The backward pass is the forward one transposed, so both read the same kernel."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, kernel: Tensor, bias: Tensor | None) -> Tensor:
        ctx.kernel = kernel
        (count, _, height, width), (down, across) = x.shape, _tiles(x)
        tiles = _OUTPUT @ _through(kernel, _INPUT @ _cut(x, WINDOW))
        sides = count, kernel.shape[2], TILE * down, TILE * across
        output = torch.empty(sides, memory_format=torch.channels_last)
        places = output.permute(0, 2, 3, 1).view(count, down, TILE, across, TILE, -1)
        tiles = tiles.view(TILE, TILE, count, down, across, -1).permute(2, 3, 0, 4, 1, 5)
        torch.add(tiles, 0 if bias is None else bias, out=places)
        if sides[2:] == (height, width):
            return output
        return output[..., :height, :width].clone(memory_format=torch.channels_last)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        (count, _, height, width), (down, across) = gradient.shape, _tiles(gradient)
        windows = _INPUT.T @ _through(ctx.kernel.mT, _OUTPUT.T @ _cut(gradient, TILE))
        windows = windows.view(WINDOW, WINDOW, count, down, across, -1).permute(2, 3, 0, 4, 1, 5)
        total = windows.new_zeros(count, down + 1, TILE, across + 1, TILE, windows.shape[-1])
        # The last two rows and columns of a window are the first two of the next.
        for top, rows in enumerate(windows.split(TILE, 2)):
            for left, part in enumerate(rows.split(TILE, 4)):
                total[:, top:, : part.shape[2], left:, : part.shape[4]][:, :down, :, :across] += (
                    part
                )
        padded = total.flatten(3, 4).flatten(1, 2).permute(0, 3, 1, 2)
        return padded[..., 1 : height + 1, 1 : width + 1], None, None


def _tiles(maps: Tensor) -> tuple[int, int]:
    return -(-maps.shape[2] // TILE), -(-maps.shape[3] // TILE)


def _cut(maps: Tensor, side: int) -> Tensor:
    """side² × (tiles · channels): the square of this side around each tile."""
    edge, (height, width) = (side - TILE) // 2, maps.shape[2:]
    margins = edge, edge + -width % TILE, edge, edge + -height % TILE
    maps = maps.permute(0, 2, 3, 1)
    if any(margins):
        maps = F.pad(maps, (0, 0, *margins))
    squares = maps.unfold(1, side, TILE).unfold(2, side, TILE)
    return squares.permute(4, 5, 0, 1, 2, 3).reshape(side * side, -1)


def _through(kernel: Tensor, values: Tensor) -> Tensor:
    """Mix the channels, at each of a window's positions."""
    return torch.bmm(values.view(len(kernel), -1, kernel.shape[1]), kernel).flatten(1)
