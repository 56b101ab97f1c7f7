"""Training with the function that a recipe names."""

import inspect
import random
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from trigamma import references
from trigamma.data.dataset import Dataset
from trigamma.errors import InputError
from trigamma.models import task
from trigamma.models.classifier import Classifier
from trigamma.models.tensors import to_tensor
from trigamma.training.changes import Changes
from trigamma.training.recipe import Recipe

LOSS_IMAGES = 32


class TrainingSet(torch.utils.data.Dataset[tuple[Tensor, Any]]):
    """Pairs of an image, normalised as the network takes it, and its label."""

    def __init__(self, model: Classifier, data: Dataset, changes: Changes) -> None:
        self._data, self._changes = data, changes
        self._mean, self._std, self._bgr = model.mean.cpu(), model.std.cpu(), model.bgr
        self.transform: Callable[[Tensor], Tensor] | None = None
        """If set, it augments each C × H × W image in [0, 1], before normalisation."""
        self._size = changes.size(data)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, index: int) -> tuple[Tensor, Any]:
        row = self._changes.batch(self._data, np.array([range(self._size)[index]]))
        image = to_tensor(row.pixels, torch.device("cpu"))[0].contiguous() / 255
        image = ((self.transform(image) if self.transform else image) - self._mean) / self._std
        label = torch.tensor(row.labels[0]).float() if row.labels.ndim == 2 else int(row.labels[0])
        return image.flip(0) if self._bgr else image, label


def function_of(recipe: Recipe, seed: int, device: torch.device) -> Callable[..., Any]:
    """The function, given its `arguments` and whichever of the recipe's numbers it names."""
    assert recipe.function
    try:
        function = references.load(recipe.function)
        signature = inspect.signature(function)
        offered: dict[str, Any] = {k: v for k, v in recipe if isinstance(v, int | float)}
        offered |= {"seed": seed % 2**32, "device": device}
        keywords = {key: value for key, value in offered.items() if key in signature.parameters}
        keywords |= recipe.arguments or {}
        signature.bind("network", "dataset", **keywords)
    except InputError as error:
        raise InputError(f"function: {error}") from None
    except TypeError as error:
        name = recipe.function.rpartition(":")[2]
        raise InputError(
            f"function: {name} is called as {name}(network, dataset, **arguments), but: {error}"
        ) from None
    return partial(function, **keywords)


def train_with_function(
    model: Classifier, data: Dataset, changes: Changes, recipe: Recipe, seed: int
) -> list[dict[str, float]]:
    """Train the network in place. The log holds the losses that it returns, or the last."""
    function = function_of(recipe, seed, model.device)
    before = [p.detach().clone() for p in model.parameters()]
    random.seed(seed)
    np.random.seed(seed % 2**32)
    returned = function(model.network, TrainingSet(model, data, changes))
    if isinstance(returned, torch.nn.Module) and returned is not model.network:
        model.network.load_state_dict(returned.state_dict())
    model.to(model.device)
    if all(map(torch.equal, before, model.parameters())):
        raise InputError(f"{recipe.function} changed no weight; it should train `network` in place")
    listed = isinstance(returned, list) and all(isinstance(x, float | Tensor) for x in returned)
    if listed and returned:
        return [{"epoch": epoch, "loss": float(loss)} for epoch, loss in enumerate(returned, 1)]
    with torch.no_grad():
        scores = model.eval()(to_tensor(data.pixels[:LOSS_IMAGES], model.device))
    loss = task.training_loss(scores.cpu(), torch.tensor(data.labels[:LOSS_IMAGES]))
    return [{"epoch": recipe.epochs, "loss": loss.item()}]
