"""Gaussian blur."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from trigamma.adversarial.blind import Interference, l2_of
from trigamma.config.fields import Positive
from trigamma.lazy import torch
from trigamma.models.tensors import per_image
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from torch import Tensor

    from trigamma.adversarial.search import Rows
    from trigamma.data.dataset import Shape


class Blur(Interference):
    """Annex A.1 b."""

    signs = 1
    title = Phrase("Blur", "模糊")
    description = Phrase(
        "Blurs the image with Gaussian kernels of rising width, and keeps the most harmful.",
        "用宽度递增的高斯核模糊图像，保留危害最大的一次。",
    )

    norm: Literal["l2"] = Field("l2", description="The norm of the budget.")
    sigma: Positive | None = Field(
        None,
        description="The widest kernel's standard deviation in pixels. The default is 0.7 at a "
        "side of 32, and grows with the side's square root.",
    )

    def bound(self, shape: Shape) -> Phrase:
        return Phrase("σ ≤ {s:.2g} px", "σ ≤ {s:.2g} 像素").fill(s=self.widest(shape))

    def room(self, shape: Shape) -> float:
        return l2_of(0.2 * self.widest(shape) / _usual_sigma(shape), shape)

    def transform(self, rows: Rows, strength: Tensor, shape: Shape) -> Tensor:
        sigma = per_image(strength * self.widest(shape)).clamp_min(1e-3)
        return _kernels(shape[0], sigma) @ rows.original @ _kernels(shape[1], sigma).mT

    def widest(self, shape: Shape) -> float:
        """The standard deviation at full strength, in pixels."""
        return self.sigma or _usual_sigma(shape)


def _usual_sigma(shape: Shape) -> float:
    return max(0.5, 0.7 * math.sqrt(min(shape[:2]) / 32))


def _kernels(size: int, sigma: Tensor) -> Tensor:
    """For each image, the matrix that blurs one axis. Each row sums to one, at the edges too."""
    positions = torch.arange(size, device=sigma.device)
    distance = (positions[:, None] - positions).abs() / sigma
    # The far tail would be subnormal numbers, which are slow.
    return (-0.5 * distance.square()).masked_fill_(distance > 5, -torch.inf).softmax(-1)
