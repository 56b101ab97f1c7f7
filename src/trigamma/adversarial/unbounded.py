"""For methods whose images may lie beyond the budget, where they guide but never count."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from trigamma.models import task

if TYPE_CHECKING:
    from torch import Tensor

    from trigamma.adversarial.search import Loss, Rows, Search


def within(search: Search, rows: Rows, images: Tensor) -> Tensor:
    """Which images are within budget, as exactly as the judge measures it."""
    return search.ball.length((images - rows.original).double()) <= search.ball.radius


def record_within(search: Search, rows: Rows, images: Tensor, scores: Tensor) -> Tensor:
    """Remember those images on the grid that are within budget, and say which they are."""
    inside = within(search, rows, images)
    if inside.any():
        search.record(rows[inside], images[inside], scores[inside])
    return inside


def ascend_freely(search: Search, rows: Rows, images: Tensor, loss: Loss) -> tuple[Tensor, Tensor]:
    """The margin and the gradient of `loss` at valid images of any length, put on the grid.

    One that fools the model from beyond the budget is also tried shortened to it, so a row
    costs three passes at most.
    """
    images = type(search.ball)(math.inf).snap(images, rows.original)
    scores, gradient = search.gradients(rows, images, loss)
    margin = task.margin(scores, rows.label)
    too_far = ~record_within(search, rows, images, scores) & (margin > 0)
    if too_far.any():
        search.evaluate(rows[too_far], images[too_far])
    return margin, gradient


def steepness(search: Search, gradient: Tensor) -> Tensor:
    """How much a change of length one can raise a function: its gradient's dual norm."""
    return (gradient * search.ball.steepest(gradient)).sum((1, 2, 3))
