"""The objectives of adversarial training. Images are in levels from 0 to 255."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional as F

from trigamma.adversarial.balls import Ball, LinfBall
from trigamma.models import task
from trigamma.models.classifier import Classifier
from trigamma.models.tensors import per_image
from trigamma.training.trainer import Objective, cross_entropy

FAST_STEP = 1.25
CHECK_EVERY = 25
COLLAPSE = 0.25
"""The share of a batch that resists one step but not several, at which fast training ends."""


def madry(ball: Ball, steps: int) -> Objective:
    """Cross-entropy on the images that PGD finds."""
    return lambda model, images, labels: cross_entropy(
        model, _misleading(model, ball, images, labels, steps), labels
    )


def trades(ball: Ball, steps: int, beta: float) -> Objective:
    """Cross-entropy on clean images, plus `beta` times how far an attack moves the answer."""

    def objective(model: Classifier, images: Tensor, labels: Tensor) -> Tensor:
        scores, images = model(images), images.float()
        start = images + 0.255 * torch.randn_like(images)
        attacked = _climb(model, ball, images, start, steps, lambda z: _moved(z, scores.detach()))
        return F.cross_entropy(scores, labels) + beta * _moved(model(attacked), scores)

    return objective


class Fast:
    """One step from a random start, until a check finds catastrophic overfitting."""

    def __init__(self, ball: Ball, steps: int) -> None:
        self._ball, self._steps, self._step = ball, steps, 0
        self.collapsed_at: int | None = None

    def __call__(self, model: Classifier, images: Tensor, labels: Tensor) -> Tensor:
        """The loss of one batch."""
        self._step += 1
        steps = 1 if self.collapsed_at is None else self._steps
        attacked = _misleading(model, self._ball, images, labels, steps)
        if self.collapsed_at is None and self._step % CHECK_EVERY == 0:
            thorough = _misleading(model, self._ball, images, labels, self._steps)
            with torch.no_grad():
                one, many = (model(x).argmax(1) == labels for x in (attacked, thorough))
            if one.float().mean() - many.float().mean() >= COLLAPSE:
                self.collapsed_at, attacked = self._step, thorough
        return cross_entropy(model, attacked, labels)


def _misleading(
    model: Classifier, ball: Ball, images: Tensor, labels: Tensor, steps: int
) -> Tensor:
    images = images.float()
    if isinstance(ball, LinfBall):
        change = torch.empty_like(images).uniform_(-1, 1)
    else:
        lengths = torch.rand(len(images), device=images.device)
        change = ball.steepest(torch.randn_like(images)) * per_image(lengths)
    start = images + ball.radius * change
    return _climb(model, ball, images, start, steps, lambda z: task.log_odds(z, labels).sum())


def _climb(
    model: Classifier,
    ball: Ball,
    originals: Tensor,
    images: Tensor,
    steps: int,
    loss: Callable[[Tensor], Tensor],
) -> Tensor:
    size = ball.radius * (FAST_STEP if steps == 1 else 2.5 / steps)
    for _ in range(steps):
        images = ball.project(images, originals).requires_grad_()
        [gradient] = torch.autograd.grad(loss(model(images)), images)
        images = images.detach() + size * ball.steepest(gradient.nan_to_num_(0, 0, 0))
    return ball.project(images, originals)


def _moved(scores: Tensor, clean: Tensor) -> Tensor:
    logs = scores.log_softmax(1), clean.log_softmax(1)
    return F.kl_div(*logs, reduction="batchmean", log_target=True)
