"""Losses and starting points that several methods share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from trigamma.models import task
from trigamma.models.tensors import per_image

if TYPE_CHECKING:
    from torch import Tensor

    from trigamma.adversarial.budget import Norm
    from trigamma.adversarial.search import Rows, Search


def cross_entropy(scores: Tensor, rows: Rows) -> Tensor:
    """A loss whose gradient points where cross-entropy's does, and never underflows."""
    return task.log_odds(scores, rows.label)


def unit_sum(gradient: Tensor) -> Tensor:
    """Each gradient, scaled in place so that the sizes of its values sum to one, or to zero."""
    total = gradient.abs().sum((1, 2, 3))
    return gradient.div_(per_image(total.masked_fill_(total == 0, 1)))


def random_start(search: Search, rows: Rows, norm: Norm) -> Tensor:
    """A random valid image within the budget of each row."""
    if norm == "linf":
        change = search.uniform(rows).mul_(2).sub_(1)
    else:
        change = search.ball.steepest(search.normal(rows)) * per_image(search.uniform(rows, 1))
    return search.ball.project(rows.original.add(change, alpha=search.ball.radius), rows.original)
