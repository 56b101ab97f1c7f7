"""Signed steps of one size often go round in circles, and then have nothing new to try."""

from functools import cache

import torch
from torch import Tensor

from trigamma.adversarial.search import Rows, Search, take

NEAR = 0.03
"""A row is near the boundary with this share of its first margin left."""
MOVED = 0.25


def leave_cycles(search: Search, rows: Rows) -> None:
    """Drop the rows that are back at an earlier image.

    That is safe only where the next image follows from the present one alone. A row that stalls
    near the boundary goes on instead, with most of its values put back to those of its best image.
    """
    circling = _seen_before(rows)
    margin = search.best_margin[rows.sample]
    if rows.marks.shape[1] <= 2:
        rows.first_margin = margin
    near = margin > NEAR * rows.first_margin
    stalled = near & (margin == vars(rows).get("last_margin", 0))
    rows.last_margin = margin
    if len(part := rows[stalled]):
        best = take(search.best, part.sample)
        rows.image[stalled] = part.image.where(search.uniform(part) < MOVED, best)
    rows.keep(near | ~circling)


def _seen_before(rows: Rows) -> Tensor:
    """Going by random projections of each image so far."""
    values = rows.image.permute(0, 2, 3, 1).flatten(1)
    marks = (values @ _directions(values.shape[1], values.device))[:, None]
    earlier = vars(rows).get("marks", marks[:, :0])
    rows.marks = torch.cat([earlier, marks], 1)
    return (earlier == marks).all(2).any(1)


@cache
def _directions(size: int, device: torch.device) -> Tensor:
    return torch.randn(size, 8, generator=torch.Generator().manual_seed(0)).to(device)
