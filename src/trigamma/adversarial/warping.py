"""Moving pixels about, for the geometric kinds of interference."""

from __future__ import annotations

from typing import TYPE_CHECKING

from trigamma.lazy import torch

if TYPE_CHECKING:
    from torch import Tensor


def coordinates(images: Tensor) -> tuple[Tensor, Tensor]:
    """Pixels right of the centre (1 × W) and below it (H × 1)."""
    down, right = (torch.arange(n, device=images.device) - (n - 1) / 2 for n in images.shape[2:])
    return right[None, :], down[:, None]


def resample(images: Tensor, right: Tensor, down: Tensor) -> Tensor:
    """Read each pixel from the given coordinates, bilinearly. The edges extend outwards."""
    height, width = images.shape[2:]
    grid = torch.stack(torch.broadcast_tensors(2 * right / width, 2 * down / height), dim=-1)
    return torch.nn.functional.grid_sample(images, grid, padding_mode="border", align_corners=False)
