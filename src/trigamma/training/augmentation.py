"""Augmenting a whole batch with one resampling, which gradients can pass through."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from trigamma.training.recipe import Augmentation


def augment(levels: Tensor, settings: Augmentation, rng: np.random.Generator) -> Tensor:
    """Float images, black where they show what lay outside the original."""
    count, _, height, width = levels.shape
    sides = np.array([width, height])
    mirror = np.where(
        (rng.random((count, 2)) < 0.5) & [settings.flip, settings.vertical_flip], -1, 1
    )
    scale = np.sqrt(rng.uniform(settings.crop, 1, (count, 1)))
    angle = np.radians(rng.uniform(-settings.rotation, settings.rotation, count))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    # The grid runs from -1 to 1 along both sides, so a turn is scaled to stay a turn in pixels.
    linear = turn.transpose(2, 0, 1) * (sides / sides[:, None]) * (mirror * scale)[:, None]
    offset = 2 * rng.integers(-settings.shift, settings.shift + 1, (count, 2)) / sides
    offset += (1 - scale) * rng.uniform(-1, 1, (count, 2))
    theta = torch.from_numpy(np.dstack([linear, offset])).float().to(levels.device)
    grid = F.affine_grid(theta, list(levels.shape), align_corners=False)
    moved = F.grid_sample(levels.float(), grid, align_corners=False)
    if not settings.cutout:
        return moved
    across, down = (_span(count, side, settings.cutout, rng) for side in sides)
    return moved * torch.from_numpy(~(down[:, None, :, None] & across[:, None, None])).to(moved)


def _span(count: int, side: int, length: int, rng: np.random.Generator) -> np.ndarray:
    position = np.arange(side) - rng.integers(side, size=(count, 1)) + length // 2
    return (position >= 0) & (position < length)
