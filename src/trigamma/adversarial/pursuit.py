"""Gradient ascent that gives up on a line of attack as soon as it cannot reach the boundary.

A line is a row that aims at one rival class, or at any. Every rule compares a line's margin with
its own progress and slope, so none depends on the scale of the scores or of the budget.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

from trigamma.adversarial.balls import Ball, LinfBall
from trigamma.adversarial.search import Loss, Rows, Search
from trigamma.models import task
from trigamma.models.tensors import per_image

ANY = -1
"""The target of a line that aims at every rival at once."""
SHARPNESS = 10
"""The mean margin of the original's rivals, in the units of that line's soft maximum."""
SHRINK, GROW = 0.7, 1.2
"""Factors of each value's step in L∞, as in Rprop (Riedmiller and Braun, 1993)."""
DECAY = 0.9
"""The factor of the step in L2, where values do not move independently."""


def aim(search: Search, rows: Rows, target: Tensor, images: Tensor, stride: float = 2) -> Rows:
    """Lines that start from `images`, with a first step of `stride` budgets.

    `rows.clean` holds each rival's margin on the original.
    """
    lines = Rows(sample=rows.sample, original=rows.original, label=rows.label, target=target)
    lines.start = _margin(rows.clean, target)
    lines.temperature = _temperature(rows.clean)
    lines.peak = torch.full_like(lines.start, -torch.inf)
    lines.promise = torch.zeros_like(lines.start)
    lines.image = search.ball.project(images, rows.original)
    sized = images if isinstance(search.ball, LinfBall) else per_image(lines.start)
    lines.size = torch.full_like(sized, stride * search.ball.radius)
    lines.heading = torch.zeros_like(sized)
    return lines


def set_out(search: Search, rows: Rows) -> Rows:
    """Lines towards any rival, one step from the originals. Fills in `rows.clean`."""

    def loss(scores: Tensor, part: Rows) -> Tensor:
        rivals = task.rivals(scores, part.label)
        return _soft_maximum(rivals, _temperature(rivals.detach()))

    trial, gradient = search.ascend(rows, rows.original, loss, projected=True)
    rows.clean = task.rivals(trial.scores, rows.label)
    lines = aim(search, rows, torch.full_like(rows.sample, ANY), rows.original)
    _step(search.ball, lines, trial.images, gradient)
    return lines


def advance(search: Search, lines: Rows, steps: range) -> None:
    """Take the steps of these numbers. Lines that lose hope leave."""
    loss = _loss_of(lines)
    for index in search.steps(lines, len(steps)):
        trial, gradient = search.ascend(lines, lines.image, loss, projected=True)
        margin = _margin(task.rivals(trial.scores, lines.label), lines.target)
        lines.peak = lines.peak.maximum(margin)
        _step(search.ball, lines, trial.images, gradient)
        if steps[index]:
            pace = (lines.peak - lines.start).clamp_min(0) / steps[index]
            lines.keep(lines.peak + pace + 2 * lines.promise > 0)


def race(search: Search, lines: Rows, heats: Iterable[tuple[int, int]], step: int) -> None:
    """From `step` on, advance each sample's leading lines: in each heat so many, so far."""
    for count, end in heats:
        lines = leaders(lines, count)
        advance(search, lines, range(step, end))
        step = end


def leaders(lines: Rows, count: int) -> Rows:
    """Each sample's `count` most hopeful lines."""
    order = (lines.peak + lines.promise).argsort(descending=True, stable=True)
    samples, regrouped = lines.sample[order].sort(stable=True)
    place = torch.arange(len(lines), device=order.device) - torch.searchsorted(samples, samples)
    return lines[order[regrouped][place < count]]


def from_outside(search: Search, rows: Rows, target: Tensor, steps: int) -> Rows:
    """Lines that climb from noise in a larger budget, while that shrinks to the real one.

    Out there, units that are silent throughout the neighbourhood of the original have gradients.
    Noise in L2 is spread thinly, so it has to start much farther out.
    """
    ball = search.ball
    excess = 0.5 if isinstance(ball, LinfBall) else 5
    lines = aim(search, rows, target, rows.original, stride=0.4)
    loss, heading = _loss_of(lines), ball.steepest(search.normal(rows))
    images = rows.original.add(heading, alpha=(1 + excess) * ball.radius)
    for step in range(steps):
        wider = type(ball)(ball.radius * (1 + excess * (1 - step / steps) ** 2))
        images = wider.project(images, rows.original)
        heading = _heading(ball, rows.original, search.gradients(lines, images, loss)[1])
        images.add_(heading, alpha=wider.radius * 0.8 * (1 - 0.7 * step / steps))
    lines.image = ball.project(images, rows.original)
    return lines


def _margin(rivals: Tensor, target: Tensor) -> Tensor:
    chosen = rivals.gather(1, target.clamp_min(0)[:, None])[:, 0]
    return chosen.where(target != ANY, rivals.amax(1))


def _temperature(clean: Tensor) -> Tensor:
    return clean.nan_to_num(0, 0, 0).abs().mean(1).clamp_min(1e-20) / SHARPNESS


def _soft_maximum(rivals: Tensor, temperature: Tensor) -> Tensor:
    return (rivals / temperature[:, None]).logsumexp(1) * temperature


def _loss_of(lines: Rows) -> Loss:
    general = lines.target == ANY
    some, every = bool(general.any()), bool(general.all())

    def loss(scores: Tensor, part: Rows) -> Tensor:
        rivals = task.rivals(scores, part.label)
        if every:
            return _soft_maximum(rivals, part.temperature)
        aimed = rivals.gather(1, part.target.clamp_min(0)[:, None])[:, 0]
        if not some:
            return aimed
        return aimed.where(part.target != ANY, _soft_maximum(rivals, part.temperature))

    return loss


def _heading(ball: Ball, originals: Tensor, gradient: Tensor) -> Tensor:
    if isinstance(ball, LinfBall):
        return gradient.sign()
    # A value that cannot leave the range of pixels must not take a share of the length.
    free = gradient.sign().add_(originals).clamp_(0, 255).sub_(originals).abs_()
    return ball.steepest(free.mul_(gradient))


def _step(ball: Ball, lines: Rows, tried: Tensor, gradient: Tensor) -> None:
    """Move on, and note the promise: what a linear model would still gain (Frank–Wolfe's gap)."""
    heading = _heading(ball, lines.original, gradient)
    farthest = lines.original.add(heading, alpha=ball.radius).clamp_(0, 255)
    lines.promise = farthest.sub_(tried).mul_(gradient).sum((1, 2, 3)).clamp_min(0)
    if isinstance(ball, LinfBall):
        factor = lines.heading.mul_(heading).clamp_(SHRINK - 1, GROW - 1).add_(1)
        lines.size.mul_(factor).clamp_(max=2 * ball.radius)
        lines.heading = heading
    else:
        lines.size.mul_(DECAY)
    lines.image = ball.project(lines.image.addcmul_(heading, lines.size), lines.original)
