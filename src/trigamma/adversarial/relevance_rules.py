"""How one operation hands the relevance of its output to its inputs.

The rules are those of Montavon et al., "Layer-Wise Relevance Propagation: An Overview", 2019.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

EPSILON = 1e-9
"""Only keeps divisions finite, so that the heatmap does not depend on the scale of activations."""


def unchanged(relevance: Tensor) -> list[Tensor]:
    """The rule of a function that acts on each value alone."""
    return [relevance]


@dataclass(frozen=True)
class Epsilon:
    """A linear function's inputs share relevance by what they add. A bias keeps its own share."""

    function: Callable[..., Tensor]
    inputs: Sequence[Tensor]

    def __call__(self, relevance: Tensor) -> list[Tensor]:
        with torch.enable_grad():
            inputs = [x.detach().requires_grad_() for x in self.inputs]
            output = self.function(*inputs)
        divisor = torch.copysign(output.new_tensor(EPSILON), output).add_(output)
        slopes = torch.autograd.grad(output, inputs, torch.div(relevance, divisor, out=divisor))
        return [x * slope for x, slope in zip(inputs, slopes, strict=True)]


@dataclass(frozen=True)
class Convolution:
    """z⁺, or w² for a layer that reads pixels. Biases are left out, so relevance is conserved."""

    inputs: Tensor
    weight: Tensor
    geometry: tuple[Any, ...]
    """What `torch.convolution` takes after the bias."""
    reads_pixels: bool

    def __call__(self, relevance: Tensor) -> list[Tensor]:
        if self.reads_pixels:
            squares = self.weight.square()
            totals = self._forward(torch.ones_like(self.inputs[:1]), squares)
            return [self._backward(relevance / totals.clamp_min_(EPSILON), squares)]
        x, weight = self.inputs, self.weight
        if x.amin() >= 0:
            parts = [(x, weight.clamp_min(0))]
        else:
            parts = [(x.clamp_min(0), weight.clamp_min(0)), (x.clamp_max(0), weight.clamp_max(0))]
        totals = _total([self._forward(*part) for part in parts]).clamp_min_(EPSILON)
        shares = torch.div(relevance, totals, out=totals)
        return [_total([self._backward(shares, weight).mul_(x) for x, weight in parts])]

    def negated(self, channels: Tensor) -> "Convolution":
        """The rule with some output channels negated. A positive factor changes neither rule."""
        flip = channels.view(-1, *[1] * (self.weight.ndim - 1))
        return replace(self, weight=torch.where(flip, -self.weight, self.weight))

    def _forward(self, x: Tensor, weight: Tensor) -> Tensor:
        return torch.convolution(x, weight, None, *self.geometry)

    def _backward(self, shares: Tensor, weight: Tensor) -> Tensor:
        return torch.ops.aten.convolution_backward(
            shares, self.inputs, weight, None, *self.geometry, (True, False, False)
        )[0]


def _total(terms: list[Tensor]) -> Tensor:
    return sum(terms[1:], terms[0])
