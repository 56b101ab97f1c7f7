"""Choosing and silencing the channels of a network's last convolution."""

import bisect
import copy
from contextlib import ExitStack
from functools import partial

import torch
from torch import Tensor, nn

from trigamma.data.dataset import Dataset
from trigamma.errors import InputError
from trigamma.hardening.measure import accuracy
from trigamma.models.classifier import Classifier


class Pruning:
    """As many of the least active channels as cost no more than `drop` of accuracy."""

    def __init__(self, model: Classifier, data: Dataset, drop: float) -> None:
        self._layer = _last_convolution(model, data)
        totals: list[Tensor] = []
        with model.get_submodule(self._layer).register_forward_hook(
            lambda _layer, _inputs, output: totals.append(output.relu().sum((0, 2, 3)))
        ):
            floor = accuracy(model, data) - drop
        least_active_first = torch.stack(totals).sum(0).argsort(stable=True)

        def too_many(count: int) -> bool:
            trial = copy.deepcopy(model)
            _silence(trial.get_submodule(self._layer), least_active_first[:count])
            return accuracy(trial, data) < floor

        counts = range(1, len(least_active_first))
        self.channels = least_active_first[: bisect.bisect_left(counts, True, key=too_many)]

    def apply(self, model: Classifier) -> None:
        """Make the channels give zero, in this model or a copy of it."""
        _silence(model.get_submodule(self._layer), self.channels)


@torch.no_grad()
def _silence(layer: nn.Module, channels: Tensor) -> None:
    for parameter in layer.parameters(recurse=False):
        parameter[channels] = 0


def _last_convolution(model: Classifier, data: Dataset) -> str:
    """Its name, or that of the batch norm after it, which decides what a channel gives."""
    called: list[str] = []

    def note(name: str, _layer: nn.Module, _inputs: object, output: Tensor) -> None:
        # A convolution of one position is a classifier's head, or a gate.
        if output.shape[2:].numel() > 1:
            called.append(name)

    with ExitStack() as hooks:
        for name, layer in model.named_modules():
            if isinstance(layer, nn.Conv2d | nn.BatchNorm2d) and layer.weight is not None:
                hooks.enter_context(layer.register_forward_hook(partial(note, name)))
        model.score(data.pixels[:2])
    if not called:
        raise InputError("fine_pruning needs a convolution, and the model has none; use unlearning")
    return called[-1]
