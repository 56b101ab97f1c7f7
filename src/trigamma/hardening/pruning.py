"""Choosing and silencing the channels of a network's last convolution."""

import bisect
import copy
from contextlib import ExitStack

import torch
from torch import Tensor, nn

from trigamma.data.dataset import Dataset
from trigamma.errors import InputError
from trigamma.models.classifier import Classifier


class Pruning:
    """As many of the least active channels as cost no more than `drop` of accuracy."""

    def __init__(self, model: Classifier, data: Dataset, drop: float) -> None:
        self._layer = _last_convolution(model, data)
        totals: list[Tensor] = []
        with model.get_submodule(self._layer).register_forward_hook(
            lambda _layer, _inputs, output: totals.append(output.relu().sum((0, 2, 3)))
        ):
            floor = (model.predict(data.pixels) == data.labels).mean() - drop
        order, trial = torch.stack(totals).sum(0).argsort(stable=True), copy.deepcopy(model)

        def too_many(count: int) -> bool:
            trial.load_state_dict(model.state_dict())
            self.channels = order[:count]
            self.apply(trial)
            return bool((trial.predict(data.pixels) == data.labels).mean() < floor)

        self.channels = order[: bisect.bisect_left(range(1, len(order)), True, key=too_many)]

    @torch.no_grad()
    def apply(self, model: Classifier) -> None:
        """Make the channels give zero, in this model or a copy of it."""
        for parameter in model.get_submodule(self._layer).parameters(recurse=False):
            parameter[self.channels] = 0


def _last_convolution(model: Classifier, data: Dataset) -> str:
    """Its name, or that of the batch norm after it, which decides what a channel gives."""
    called: list[str] = []
    with ExitStack() as hooks:
        for name, layer in model.named_modules():
            if isinstance(layer, nn.Conv2d | nn.BatchNorm2d) and layer.weight is not None:

                def note(
                    _layer: nn.Module, _inputs: object, output: Tensor, name: str = name
                ) -> None:
                    # A convolution of one position is a classifier's head, or a gate.
                    if output.shape[2:].numel() > 1:
                        called.append(name)

                hooks.enter_context(layer.register_forward_hook(note))
        model.score(data.pixels[:2])
    if not called:
        raise InputError("fine_pruning needs a convolution, and the model has none; use unlearning")
    return called[-1]
