"""The two forms of trigger that are searched for, many at a time, each held to a size of its own.

Every form changes an image to `image * (1 - opacity) + offset`, in levels from 0 to 255.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from trigamma.backdoor.scan.recovered import ZERO, FormName, Recovered
from trigamma.data.dataset import Shape
from trigamma.models.tensors import per_image, to_pixels
from trigamma.training.optimizers import Adam


class Form(ABC):
    """Triggers under search. `size` is their budget: the search moves them only within it."""

    name: ClassVar[FormName]
    size: Tensor

    @abstractmethod
    def __init__(
        self, count: int, shape: Shape, device: torch.device, rng: np.random.Generator
    ): ...

    @abstractmethod
    def _pictures(self) -> tuple[Tensor, Tensor]:
        """The `picture` and `mask` of `Recovered`, in levels."""

    def keep(self, targets: Sequence[int]) -> list[Recovered]:
        """The triggers as 8-bit images."""
        pictures, masks = map(to_pixels, self._pictures())
        return [
            Recovered(form=self.name, target=target, size=size).having({"picture": p, "mask": m})
            for target, size, p, m in zip(targets, self.size.tolist(), pictures, masks, strict=True)
        ]

    @abstractmethod
    def layers(self) -> tuple[Tensor, Tensor]:
        """Each trigger's opacity and offset."""

    @abstractmethod
    def step(self, pace: float) -> None:
        """Follow the gradient of a loss of `layers`. `pace` falls from 1 as the search settles."""


class Patches(Form):
    """A picture behind a mask. The size is the share of the image that the mask covers.

    The mask is a softmax over positions, so its steps are multiplicative: it starts spread over
    the whole image and gathers where it pays, with no penalty weight to tune.
    """

    name = "patch"

    def __init__(self, count: int, shape: Shape, device: torch.device, rng: np.random.Generator):
        height, width, channels = shape
        self.size = torch.full((count,), 0.2, device=device)
        self.weights = torch.zeros((count, 1, height, width), device=device, requires_grad=True)
        start = rng.uniform(0.4, 0.6, (count, channels, height, width))
        self.picture = torch.tensor(start, dtype=torch.float32, device=device, requires_grad=True)
        self._optimizers = [Adam([p], 0, (0.5, 0.9)) for p in (self.weights, self.picture)]

    def layers(self) -> tuple[Tensor, Tensor]:
        spread = self.weights.flatten(1).softmax(1).view_as(self.weights)
        opacity = torch.tanh(spread * per_image(self.size * spread[0].numel()))
        return opacity, opacity * self.picture * 255

    def _pictures(self) -> tuple[Tensor, Tensor]:
        return 255 * self.picture, 255 * self.layers()[0]

    @torch.no_grad()
    def step(self, pace: float) -> None:
        for optimizer, rate in zip(self._optimizers, (0.6, 0.3), strict=True):
            [values] = optimizer.params
            values.grad = _unit(values.grad)
            optimizer.lr = rate * pace
            optimizer.step()
        self.picture.clamp_(0, 1)
        # A position that was given up early must be able to come back.
        floor = self.weights.amax((2, 3), keepdim=True) - math.log(self.weights[0].numel()) - 2
        self.weights.clamp_(min=floor)


class Patterns(Form):
    """A pattern added to the whole image. The size is its root mean square on the [0, 1] scale."""

    name = "pattern"

    def __init__(self, count: int, shape: Shape, device: torch.device, rng: np.random.Generator):
        height, width, channels = shape
        self.size = torch.full((count,), 0.05, device=device)
        start = 0.1 * rng.standard_normal((count, channels, height, width))
        self.pattern = torch.tensor(start, dtype=torch.float32, device=device, requires_grad=True)
        self._momentum = torch.zeros_like(self.pattern)

    def layers(self) -> tuple[Tensor, Tensor]:
        offset = self.pattern * per_image(255 * self.size)
        return torch.zeros_like(offset[:, :1]), offset

    def _pictures(self) -> tuple[Tensor, Tensor]:
        opacity, offset = self.layers()
        return ZERO + offset, opacity

    @torch.no_grad()
    def step(self, pace: float) -> None:
        self._momentum.lerp_(_unit(self.pattern.grad), 0.5)
        self.pattern.copy_(_unit(self.pattern - 0.4 * pace * _unit(self._momentum)))
        self.pattern.grad = None


def stamped(images: Tensor, opacity: Tensor, offset: Tensor) -> Tensor:
    """The images under a trigger each."""
    return (images * (1 - opacity) + offset).clamp(0, 255)


def amplified(opacity: Tensor, offset: Tensor, factor: Tensor | float) -> tuple[Tensor, Tensor]:
    """The layers of a trigger so many times as strong, but nowhere more than opaque."""
    scale = factor / (factor * opacity).clamp(min=1)
    return opacity * scale, offset * scale


def _unit(values: Tensor | None) -> Tensor:
    """Each trigger's values with a root mean square of 1."""
    assert values is not None
    values = values.nan_to_num(0, 0, 0)
    values = values / values.abs().amax((1, 2, 3), keepdim=True).clamp_min(1e-30)
    return values / values.square().mean((1, 2, 3), keepdim=True).sqrt().clamp_min(1e-12)


FORMS: dict[FormName, type[Form]] = {"patch": Patches, "pattern": Patterns}
