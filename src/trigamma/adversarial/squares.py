"""The random changes of the Square attack (Andriushchenko et al., 2020, algorithms 2 and 3).

Each function turns uniform `draws`, a row for each image, into a change.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from trigamma.lazy import torch
from trigamma.models.tensors import per_image

if TYPE_CHECKING:
    from torch import Tensor

PLACING = 5
"""Draws that place two squares and turn one. A sign for each channel follows them."""
TINY = 1e-12


def signs(draws: Tensor) -> Tensor:
    """−1 or 1, evenly."""
    return torch.where(draws < 0.5, -1.0, 1.0)


def window(images: Tensor, side: int, draws: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """An index into N × H × W × C images that picks a square from each."""
    count, height, width, _ = images.shape
    offsets = torch.arange(side, device=images.device)
    top = (draws[:, :1] * (height - side + 1)).long() + offsets
    left = (draws[:, 1:2] * (width - side + 1)).long() + offsets
    return torch.arange(count, device=images.device)[:, None, None], top[..., None], left[:, None]


def repaint(change: Tensor, side: int, radius: float, draws: Tensor) -> Tensor:
    """L∞: set a square to a corner of the budget in each channel."""
    new = change.clone().permute(0, 2, 3, 1)
    square = window(new, side, draws)
    colour = radius * signs(draws[:, None, None, PLACING:])
    # A square that has this colour already would waste the query.
    unchanged = (new[square] * colour >= 0).flatten(1).all(1)
    new[square] = colour.where(~per_image(unchanged), -colour)
    return new.permute(0, 3, 1, 2)


def bumps(side: int, turn: Tensor) -> Tensor:
    """N × side × side × 1: a peak beside a trough, of length one, turned where `turn` < 0.5."""
    halves = []
    for height in (side // 2, side - side // 2):
        down, across = ((torch.arange(n) - n // 2).abs() for n in (height, side))
        rings = torch.arange(side // 2 + 1, 0, -1).pow(2).reciprocal().cumsum(0).flip(0)
        half = rings[down[:, None].maximum(across)]
        halves.append(half / half.norm())
    pair = torch.cat([halves[0], -halves[1]]).to(turn.device)[..., None]
    return pair.where(per_image(turn >= 0.5), pair.transpose(0, 1)) / pair.norm()


def shift_mass(change: Tensor, side: int, radius: float, draws: Tensor) -> Tensor:
    """L2: clear one square, and spend what that frees on a pair of bumps in another."""

    def energy(values: Tensor) -> Tensor:
        return values.square().sum((1, 2), keepdim=True)

    new = change.clone().permute(0, 2, 3, 1)
    unused = (radius**2 - energy(new).sum(3, keepdim=True)).clamp_min(0) / new.shape[3]
    filled, cleared = window(new, side, draws), window(new, side, draws[:, 2:])
    old = new[filled]
    new[filled] = 0
    freed = energy(old) + energy(new[cleared])
    new[cleared] = 0
    shape = bumps(side, draws[:, 4]) * signs(draws[:, None, None, PLACING:])
    shape += old / energy(old).sqrt().clamp_min(TINY)
    new[filled] = shape * ((unused + freed) / energy(shape).clamp_min(TINY)).sqrt()
    return new.permute(0, 3, 1, 2)
