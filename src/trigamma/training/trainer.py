"""The one training loop: batches cut from arrays, with no DataLoader."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trigamma.data.dataset import Dataset, Pixels
from trigamma.models import task
from trigamma.models.classifier import Classifier
from trigamma.models.fast import trainable
from trigamma.models.hardware import pixel_batch
from trigamma.models.tensors import to_tensor
from trigamma.randomness import draw_seed, stream
from trigamma.training.augmentation import augment
from trigamma.training.changes import Changes
from trigamma.training.checkpoint import Checkpoint
from trigamma.training.layers import Head, unfreeze
from trigamma.training.optimizers import Optimizer, optimizer_of
from trigamma.training.own_function import train_with_function
from trigamma.training.recipe import Recipe

MOST_KEPT_FEATURES = 2**28

Objective = Callable[[Classifier, Tensor, Tensor], Tensor]
"""The loss of a model on a batch of images, in levels from 0 to 255, and their labels."""
Log = list[dict[str, float]]
_BatchLoss = Callable[[NDArray[np.int64], int], Tensor]
"""The loss on some rows of the data, in the step of this number."""


def cross_entropy(model: Classifier, images: Tensor, labels: Tensor) -> Tensor:
    """The objective of ordinary training."""
    return task.training_loss(model(images), labels)


def train(
    model: Classifier,
    data: Dataset,
    recipe: Recipe,
    rng: np.random.Generator,
    changes: Changes | None = None,
    progress: Callable[[int], object] = lambda _images: None,
    *,
    objective: Objective = cross_entropy,
    companions: Sequence[Optimizer] = (),
    checkpoint: Checkpoint | None = None,
) -> tuple[Classifier, Log]:
    """The model trained on the data with `changes` laid over it, and a log row for each epoch.

    Training stops at the first epoch whose loss is not finite. `companions` step with the model's
    optimiser, for whatever else the objective learns. A `checkpoint` holds them and torch's
    generator, but no other state of the objective. A recipe's own `function` cannot take an
    objective, so with one its other settings are used.
    """
    changes = changes or Changes.none(data)
    seed = draw_seed(rng)
    own = recipe.function and objective is cross_entropy
    model = model.eval() if own else trainable(model, data.pixels)
    kept = None
    if recipe.frozen == "features" and objective is cross_entropy and not own:
        kept = _on_kept_features(model, data, changes, recipe)
    unfreeze(model, recipe, data.pixels)
    torch.manual_seed(seed)
    if own:
        log = train_with_function(model, data, changes, recipe, seed)
    else:
        loss = kept or _on_images(model, data, changes, recipe, objective, seed)
        optimizers = [optimizer_of(model.parameters(), recipe), *companions]
        log = _descend(
            model, loss, changes.size(data), recipe, seed, optimizers, progress, checkpoint
        )
    model.memory_format = torch.contiguous_format
    model.to(memory_format=torch.contiguous_format)
    return model.eval().requires_grad_(False), log


@torch.no_grad()
def has_diverged(model: Classifier, examples: Pixels) -> bool:
    """Whether training has left weights or scores that are not finite."""
    scores = model(to_tensor(examples, model.device))
    return not all(tensor.isfinite().all() for tensor in (scores, *model.parameters()))


def _descend(
    model: Classifier,
    loss_on: _BatchLoss,
    size: int,
    recipe: Recipe,
    seed: int,
    optimizers: list[Optimizer],
    progress: Callable[[int], object],
    checkpoint: Checkpoint | None,
) -> Log:
    # Equal batches: a last one of a single image would stop batch norm.
    batches = max(1, min(math.ceil(size / recipe.batch_size), size // 2))
    total = torch.zeros((), device=model.device)

    def state() -> list[Tensor]:
        learnt = [
            t for each in optimizers for ts in (each.params, *each.state.values()) for t in ts
        ]
        return [total, *model.buffers(), *learnt]

    resumed = checkpoint.restore(state(), model.device) if checkpoint else None
    first, log = (resumed["step"], resumed["log"]) if resumed else (0, [])
    progress(first * size // batches)
    order: list[NDArray[np.int64]] = []
    at_once = size
    for step in range(first, recipe.epochs * batches):
        epoch, batch = divmod(step, batches)
        if not (batch and order):
            order = np.array_split(stream(seed, "order", epoch).permutation(size), batches)
        optimizers[0].lr = recipe.rate_at((step + 0.5) / (recipe.epochs * batches))
        loss, at_once = _backward(loss_on, order[batch], step, at_once, optimizers)
        if recipe.clip_norm:
            torch.nn.utils.clip_grad_norm_(optimizers[0].params, recipe.clip_norm)
        for each in optimizers:
            each.step()
        total += loss * len(order[batch])
        if batch == batches - 1:
            log.append({"epoch": epoch + 1, "loss": total.item() / size})
            if not math.isfinite(log[-1]["loss"]):
                break
            total.zero_()
        if checkpoint and checkpoint.due:
            checkpoint.save(state(), model.device, step=step + 1, log=log)
        progress(len(order[batch]))
    return log


def _backward(
    loss_on: _BatchLoss, rows: NDArray[np.int64], step: int, most: int, optimizers: list[Optimizer]
) -> tuple[Tensor, int]:
    """A batch's loss, its gradients summed over parts, and the size of part that fits in memory."""
    while True:
        try:
            shares = []
            for part in np.array_split(rows, math.ceil(len(rows) / most)):
                share = loss_on(part, step) * (len(part) / len(rows))
                share.backward()
                shares.append(share.detach())
            return sum(shares[1:], shares[0]), most
        except torch.OutOfMemoryError:
            if (most := min(most, len(rows)) // 2) < 2:
                raise
        for parameter in (p for each in optimizers for p in each.params):
            parameter.grad = None


def _on_images(
    model: Classifier,
    data: Dataset,
    changes: Changes,
    recipe: Recipe,
    objective: Objective,
    seed: int,
) -> _BatchLoss:
    def loss(rows: NDArray[np.int64], step: int) -> Tensor:
        batch = changes.batch(data, rows)
        images = to_tensor(batch.pixels, model.device)
        labels = torch.from_numpy(batch.labels).to(model.device)
        if recipe.augmentation:
            rng = stream(seed, "augmentation", step)
            images = augment(images, recipe.augmentation, rng).round_().byte()
        if objective is cross_entropy:
            return _smoothed_loss(model(images), labels, recipe)
        return objective(model, images, labels)

    return loss


def _on_kept_features(
    model: Classifier, data: Dataset, changes: Changes, recipe: Recipe
) -> _BatchLoss | None:
    """Frozen features are the same in every epoch, so they are computed once."""
    head, size = Head(model, data.pixels), changes.size(data)
    if recipe.augmentation or not head.is_linear:
        return None
    if size * head.features_of(data.pixels[:1]).numel() > MOST_KEPT_FEATURES:
        return None
    parts = np.array_split(np.arange(size), math.ceil(size / pixel_batch(data.shape, model.device)))
    batches = (changes.batch(data, rows) for rows in parts)
    pairs = [(head.features_of(b.pixels), torch.from_numpy(b.labels)) for b in batches]
    features, labels = (torch.cat(column).to(model.device) for column in zip(*pairs, strict=True))
    return lambda rows, _step: _smoothed_loss(head.layer(features[rows]), labels[rows], recipe)


def _smoothed_loss(scores: Tensor, labels: Tensor, recipe: Recipe) -> Tensor:
    loss = task.training_loss(scores, labels)
    if not recipe.label_smoothing:
        return loss
    if labels.ndim == 2:
        even = task.training_loss(scores, torch.full_like(scores, 0.5))
    else:
        even = -scores.log_softmax(1).mean()
    return torch.lerp(loss, even, recipe.label_smoothing)
