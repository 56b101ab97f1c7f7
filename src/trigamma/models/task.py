"""What it means for scores to be right or wrong.

Scores are N × K logits. The labels' shape gives the task: N class indices, or N × K booleans
for a multi-label model, whose scores are shifted so that a class is present above zero.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from trigamma.lazy import torch

if TYPE_CHECKING:
    from torch import Tensor


def rivals(scores: Tensor, labels: Tensor) -> Tensor:
    """N × K: how far each way of being wrong is past its boundary. The true class gets -inf."""
    if labels.ndim == 2:
        return torch.where(labels, -scores, scores)
    own = labels[:, None]
    return (scores - scores.gather(1, own)).scatter(1, own, -torch.inf)


def margin(scores: Tensor, labels: Tensor) -> Tensor:
    """Positive where the prediction is wrong."""
    return rivals(scores, labels).amax(1)


def log_odds(scores: Tensor, labels: Tensor) -> Tensor:
    """The log-odds of being wrong.

    Cross-entropy is the softplus of this, so each image's gradient has the same direction. Unlike
    that of cross-entropy, it does not underflow to zero when the model is very sure.
    """
    return rivals(scores, labels).logsumexp(1)


def training_loss(scores: Tensor, labels: Tensor) -> Tensor:
    """Mean cross-entropy."""
    if labels.ndim == 2:
        return torch.nn.functional.binary_cross_entropy_with_logits(scores, labels.to(scores.dtype))
    return torch.nn.functional.cross_entropy(scores, labels)
