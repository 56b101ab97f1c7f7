"""The one training loop: batches cut from arrays, with no DataLoader."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch

from trigamma.data.dataset import Dataset
from trigamma.models import task
from trigamma.models.classifier import Classifier
from trigamma.models.fast import attempt, channels_last
from trigamma.models.tensors import to_tensor
from trigamma.training.changes import Changes
from trigamma.training.optimizers import SGD, Adam, Optimizer
from trigamma.training.recipe import Recipe

WARM_UP = 0.3

Objective = Callable[[Classifier, torch.Tensor, torch.Tensor], torch.Tensor]
"""The loss of a model on a batch of images, in levels from 0 to 255, and their labels."""


def cross_entropy(model: Classifier, images: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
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
) -> tuple[Classifier, list[dict[str, float]]]:
    """The model trained on the data with `changes` laid over it, and a log row for each epoch.

    Training stops at the first epoch whose loss is not finite. `companions` step with the model's
    optimiser, for whatever else the objective learns.
    """
    model = _in_fastest_layout(model.eval(), data).train().requires_grad_(True)
    optimizer = _optimizer(model, recipe)
    changes = changes or Changes.none(data)
    size = changes.size(data)
    # Equal batches: a last one of a single image would stop batch norm.
    batches = max(1, min(math.ceil(size / recipe.batch_size), size // 2))
    torch.manual_seed(int(rng.integers(2**63)))
    log = []
    for epoch in range(recipe.epochs):
        total = torch.zeros((), device=model.device)
        for step, rows in enumerate(np.array_split(rng.permutation(size), batches)):
            done = (epoch * batches + step + 0.5) / (recipe.epochs * batches)
            optimizer.lr = recipe.learning_rate * _schedule(recipe, done)
            batch = changes.batch(data, rows)
            labels = torch.from_numpy(batch.labels).to(model.device)
            loss = objective(model, to_tensor(batch.pixels, model.device), labels)
            loss.backward()
            for each in (optimizer, *companions):
                each.step()
            total += loss.detach() * len(rows)
            progress(len(rows))
        log.append({"epoch": epoch + 1, "loss": total.item() / size})
        if not math.isfinite(log[-1]["loss"]):
            break
    model.memory_format = torch.contiguous_format
    model.to(memory_format=torch.contiguous_format)
    return model.eval().requires_grad_(False), log


def _in_fastest_layout(model: Classifier, data: Dataset) -> Classifier:
    levels = to_tensor(data.pixels[:2], model.device).float()
    with torch.no_grad():
        expected = model(levels)
    return attempt(channels_last, model, levels, expected) or model


def _optimizer(model: Classifier, recipe: Recipe) -> Optimizer:
    rate, decay = recipe.learning_rate, recipe.weight_decay
    if recipe.optimizer == "sgd":
        return SGD(model.parameters(), rate, recipe.momentum, decay)
    betas = (recipe.momentum, 0.999)
    return Adam(model.parameters(), rate, betas, decay, decoupled=recipe.optimizer == "adamw")


def _schedule(recipe: Recipe, done: float) -> float:
    if recipe.schedule == "constant":
        return 1.0
    if recipe.schedule == "one_cycle":
        if done < WARM_UP:
            return done / WARM_UP
        done = (done - WARM_UP) / (1 - WARM_UP)
    return (1 + math.cos(math.pi * done)) / 2
