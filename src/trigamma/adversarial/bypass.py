"""A view of a network without what hides its gradients (Athalye et al., ICML 2018)."""

import copy
from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn

from trigamma.models.classifier import Classifier
from trigamma.models.tensors import per_image


class Bypass(nn.Module):
    """Gives the last layer's output, and differentiates as if the first layer saw the input.

    So rounding before the first layer and squashing after the last lose their effect. It can be
    wrong about a network, so it only proposes images.
    """

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network
        self.layers = [m for m in network.modules() if isinstance(m, nn.Conv2d | nn.Linear)]

    def forward(self, inputs: Tensor) -> Any:
        """Scores before any squashing."""
        last: Tensor | None = None

        def before(_layer: nn.Module, given: tuple[Tensor, ...]) -> tuple[Tensor, ...] | None:
            if last is None and given and given[0].shape in (inputs.shape, inputs.flatten(1).shape):
                return (_straight_through(inputs, given[0].detach()), *given[1:])
            return None

        def after(_layer: nn.Module, _given: object, output: Tensor) -> None:
            nonlocal last
            # The network may go on to squash it in place.
            last = output.flatten(1).clone() if output.shape[2:].numel() == 1 else output

        with ExitStack() as hooks:
            for layer in self.layers:
                hooks.enter_context(layer.register_forward_pre_hook(before))
                hooks.enter_context(layer.register_forward_hook(after))
            scores = self.network(inputs)
        plain = isinstance(scores, Tensor) and last is not None and last.shape == scores.shape
        return last if plain else scores


def _straight_through(inputs: Tensor, prepared: Tensor) -> Tensor:
    """The values of `prepared`, with the gradient of a rescaling of `inputs`."""
    if not inputs.requires_grad:
        return prepared
    scale = prepared.flatten(1).std(1) / inputs.detach().flatten(1).std(1)
    scale = torch.where(scale.isfinite() & (scale > 0), scale, 1)
    return prepared + ((inputs - inputs.detach()) * per_image(scale)).reshape(prepared.shape)


def bypassed(model: Classifier) -> Classifier:
    """The same weights, seen through `Bypass`."""
    view = copy.copy(model)
    view._modules = {**model._modules, "network": Bypass(model.network)}
    return view
