"""A small rotation."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from trigamma.adversarial.blind import Interference, l2_of
from trigamma.adversarial.warping import coordinates, resample
from trigamma.config.fields import Positive
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from torch import Tensor

    from trigamma.adversarial.search import Rows
    from trigamma.data.dataset import Shape


class Rotation(Interference):
    """Annex A.1 b."""

    signs = 2
    title = Phrase("Rotation", "旋转")
    description = Phrase(
        "Turns the image either way about its centre, and keeps the most harmful angle.",
        "绕中心向两个方向旋转图像，保留危害最大的角度。",
    )

    norm: Literal["l2"] = Field("l2", description="The norm of the budget.")
    degrees: Positive = Field(10, le=180, description="The largest angle.")

    def bound(self, shape: Shape) -> Phrase:  # noqa: ARG002
        return Phrase(f"±{self.degrees:g}°", f"±{self.degrees:g}°")

    def room(self, shape: Shape) -> float:
        return l2_of(0.12 * math.sqrt(self.degrees), shape)

    def transform(self, rows: Rows, strength: Tensor, shape: Shape) -> Tensor:  # noqa: ARG002
        angle = strength[:, None, None] * math.radians(self.degrees)
        right, down = coordinates(rows.original)
        cos, sin = angle.cos(), angle.sin()
        return resample(rows.original, cos * right - sin * down, sin * right + cos * down)
