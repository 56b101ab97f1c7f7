"""Between stored images (N × H × W × C arrays) and what models take (N × C × H × W tensors)."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from trigamma.lazy import torch

if TYPE_CHECKING:
    from torch import Tensor

    from trigamma.data.dataset import Pixels


def to_tensor(pixels: Pixels, device: torch.device) -> Tensor:
    """A uint8 copy, whose memory is channels-last."""
    return torch.from_numpy(np.array(pixels)).to(device).permute(0, 3, 1, 2)


def to_pixels(levels: Tensor) -> Pixels:
    """Images in levels from 0 to 255, rounded and clipped."""
    if levels.is_floating_point():
        levels = levels.detach().round().clamp_(0, 255).to(torch.uint8)
    return levels.permute(0, 2, 3, 1).contiguous().cpu().numpy()


def per_image(values: Tensor) -> Tensor:
    """One value an image, shaped to broadcast over its pixels."""
    return values.reshape(-1, 1, 1, 1)
